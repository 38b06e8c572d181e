//! One configured store.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use shiponce_domain::store::StoreGateway;

use super::gate::Gate;
use crate::{
    clock::Clock,
    order::{binding::StoreRules, rules::Rules},
    pacing::lane::Lane,
};

/// The read before a purchase. The purchase's own job makes it, so it has no queue.
pub(crate) const CHECKS: Lane = Lane::new("store_checks", 0);
pub(crate) const WRITES: Lane = Lane::new("store_writes", 1);
/// A poll is its own trial, so it needs no breaker.
pub(crate) const POLLS: Lane = Lane { has_breaker: false, ..Lane::new("store_polls", 2) };
pub(crate) const READS: Lane = Lane::new("store_reads", 3);
/// The lanes of a store's tasks.
pub(crate) const QUEUED_LANES: [&Lane; 3] = [&WRITES, &POLLS, &READS];

pub(crate) struct Store {
    pub(crate) rules: StoreRules,
    pub(crate) settings: StoreSettings,
    pub(crate) gateway: Box<dyn StoreGateway>,
    pub(crate) gate: Gate,
    /// The calls in flight in each lane.
    pub(crate) slots: usize,
    /// Why this process's latest poll failed, if it did.
    pub(crate) poll_failure: Mutex<Option<String>>,
    /// When a read before a purchase last worked, on the steady clock.
    pub(crate) checked_at: Mutex<Option<Duration>>,
}

pub(crate) struct StoreSettings {
    /// `shopify` or `woocommerce`.
    pub(crate) kind: String,
    pub(crate) poll_every: Duration,
    /// The method for each shipping line, by [`StoreSettings::line_key`].
    pub(crate) methods: BTreeMap<String, String>,
    pub(crate) skips_test_orders: bool,
}

impl StoreSettings {
    /// Case and spacing do not tell shipping lines apart.
    pub(crate) fn line_key(name: &str) -> String {
        name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
    }

    /// The method for a shipping line that has these names.
    pub(crate) fn method_for(&self, names: &[String]) -> Option<&String> {
        names.iter().find_map(|name| self.methods.get(&Self::line_key(name)))
    }
}

impl Store {
    /// A store shares the breakers' setting of `account`, and has a quarter of its slots: a
    /// shop's web server is smaller than a carrier's, and must go on serving customers.
    pub(crate) fn new(
        (rules, settings): (StoreRules, StoreSettings),
        gateway: Box<dyn StoreGateway>,
        account: &Rules,
        clock: Arc<Clock>,
    ) -> Self {
        let slots = account.concurrency.div_ceil(4);
        let as_for_a_store = Rules {
            calls_per_minute: None,
            calls_per_hour: None,
            concurrency: slots,
            ..account.clone()
        };
        let lanes = [&[&CHECKS][..], &QUEUED_LANES].concat();
        let gate = Gate::new(rules.name.as_str(), &as_for_a_store, &lanes, clock);
        let (poll_failure, checked_at) = Default::default();
        Self { rules, settings, gateway, gate, slots, poll_failure, checked_at }
    }
}
