//! What both kinds of store keep.

use std::{collections::BTreeSet, sync::Arc, time::SystemTime};

use jiff::Timestamp;
use tokio::time::Instant;

use super::order::{Item, Order, Status};
use crate::sandbox::fault::Fault;

/// The software that a pretend store imitates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Shopify's GraphQL Admin API.
    Shopify,
    /// WooCommerce's REST API, in the time zone of Tokyo.
    WooCommerce,
}

/// Ids differ from the numbers that customers see, so that confusing the two shows.
const FIRST_ID: u64 = 5001;

pub(super) struct Shop {
    pub(super) kind: Kind,
    pub(super) clock: Arc<dyn Fn() -> SystemTime + Send + Sync>,
    pub(super) faults: Vec<(Fault, f64)>,
    pub(super) dice: fastrand::Rng,
    pub(super) requests: u64,
    pub(super) throttled: u64,
    pub(super) entries: Vec<Entry>,
    /// Each order's latest change and its id.
    pub(super) by_change: BTreeSet<(i64, u64)>,
    /// A product's id is its position, from 1.
    pub(super) products: Vec<Item>,
    pub(super) scopes: Vec<String>,
    /// Shopify's points: how many were left and when, and how many come back each second.
    pub(super) points: (f64, Instant),
    pub(super) restore_rate: f64,
}

/// Times are seconds since 1970.
pub(super) struct Entry {
    pub(super) id: u64,
    pub(super) order: Order,
    pub(super) placed_at: i64,
    pub(super) changed_at: i64,
}

impl Shop {
    pub(super) fn now(&self) -> Timestamp {
        Timestamp::try_from((self.clock)()).unwrap_or_default()
    }

    pub(super) fn place(&mut self, mut order: Order) -> u64 {
        let (count, now) = (self.entries.len() as u64, self.now().as_second());
        if order.number.is_empty() {
            order.number = (1001 + count).to_string();
        }
        let id = FIRST_ID + count;
        self.entries.push(Entry { id, order, placed_at: now, changed_at: now });
        self.change(id, |_| {});
        id
    }

    /// Even one that is deleted.
    pub(super) fn entry(&self, id: u64) -> Option<&Entry> {
        self.entries.get(position(id)?)
    }

    pub(super) fn visible(&self, id: u64) -> Option<&Entry> {
        self.entry(id).filter(|entry| entry.order.status != Status::Deleted)
    }

    /// The orders from a change and an id on, the oldest change first.
    pub(super) fn changed_from(&self, from: (i64, u64)) -> impl Iterator<Item = &Entry> {
        self.by_change.range(from..).filter_map(|(_, id)| self.entry(*id))
    }

    /// For what a store does not count as a change.
    pub(super) fn order_mut(&mut self, id: u64) -> Option<&mut Order> {
        Some(&mut self.entries.get_mut(position(id)?)?.order)
    }

    pub(super) fn change<T>(&mut self, id: u64, edit: impl FnOnce(&mut Order) -> T) -> Option<T> {
        let now = self.now().as_second();
        let entry = self.entries.get_mut(position(id)?)?;
        let result = edit(&mut entry.order);
        self.by_change.remove(&(entry.changed_at, id));
        entry.changed_at = now;
        self.by_change.insert((now, id));
        for item in &entry.order.items {
            match self.products.iter_mut().find(|product| product.name == item.name) {
                Some(product) => *product = item.clone(),
                None => self.products.push(item.clone()),
            }
        }
        Some(result)
    }
}

fn position(id: u64) -> Option<usize> {
    id.checked_sub(FIRST_ID)?.try_into().ok()
}

/// As ISO 8601 writes it in UTC, with its Z.
pub(super) fn iso(second: i64) -> String {
    Timestamp::from_second(second).unwrap_or_default().to_string()
}
