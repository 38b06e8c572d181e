//! What an order knows of the store that it came from. This is stored as JSON, holds nothing personal, and
//! outlasts a prune.

use std::{collections::BTreeMap, num::NonZeroU32};

use serde::{Deserialize, Serialize};

use super::{attention::Reason, name::AccountName};
use crate::clock::Time;

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Link {
    /// The store's key in this database, and its name when the order last changed.
    pub(crate) key: String,
    pub(crate) name: AccountName,
    /// The store's own id for the order, and its page there.
    pub(crate) id: String,
    pub(crate) url: Option<String>,
    /// It is not known while the store's order cannot be read.
    pub(crate) placed_at: Option<Time>,
    /// Which of the orders for that id this is, from 1, and the store's id for the part that it ships.
    pub(crate) part: u32,
    pub(crate) part_id: String,
    /// How many it ships of each of the store's lines, by the line's id.
    pub(crate) covers: BTreeMap<String, u32>,
    /// The name of the customer's shipping line.
    pub(crate) shipping_line: Option<String>,

    /// What the store last said, and what the order's details were last made from.
    pub(crate) seen: Facts,
    pub(crate) applied: Facts,
    pub(crate) obstacle: Option<Obstacle>,
    /// When the read began that last changed the order. An earlier read is out of date.
    pub(crate) read_at: Time,

    /// Whether its store buys at once, so that nobody is watching its drafts.
    pub(crate) is_unwatched: bool,
    /// Whether it may be queued without anyone asking.
    pub(crate) buys_itself: bool,
    /// Whether, as a draft, it is queued once the store has mended its problem.
    pub(crate) goes_on: bool,
    /// Whether it has been queued before.
    pub(crate) was_queued: bool,
    /// Whether a person has changed its details.
    pub(crate) is_edited: bool,
    /// Whether it was cancelled for the store's sake, so that the store can reopen it.
    pub(crate) is_cancelled_by_store: bool,

    /// The key for whose first send the store was read, and when that read began.
    pub(crate) cleared: Option<(NonZeroU32, Time)>,
    /// Since when its purchase has been waiting for such a read.
    pub(crate) waits_since: Option<Time>,

    /// The tracking numbers that the store has, and since when.
    pub(crate) told: Vec<String>,
    pub(crate) told_at: Option<Time>,
    /// The id of the fulfilment that has them, where the store keeps any.
    pub(crate) fulfilment: Option<String>,
    /// How many writes have been begun, and whether any may still stand.
    pub(crate) writes: u32,
    pub(crate) has_written: bool,
    /// The latest write, while nobody knows whether it took effect.
    pub(crate) in_doubt: Option<Sent>,

    pub(crate) alarm: Option<Alarm>,
}

/// Digests of what the store says about an order's part.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Facts {
    pub(crate) to: String,
    /// The shipping line and the place that it leaves from.
    pub(crate) way: String,
    /// Which lines, and how many of each.
    pub(crate) goods: String,
    /// The lines' names, weights and values. A change of these alone concerns only a draft.
    pub(crate) items: String,
    /// The method that the config file gives that shipping line. The same holds for this.
    pub(crate) method: String,
}

/// Why the store's order must not be shipped. Each text completes "the order …".
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Obstacle {
    /// For now.
    Held(String),
    /// It is cancelled, refunded, deleted or fulfilled by others.
    Over(String),
}

/// A write to the store.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sent {
    /// The name of its step, and the tracking numbers that it was for. After a restore they are not known.
    pub(crate) step: Option<(String, Vec<String>)>,
    /// Only a read that begins after this can show that it did not take effect.
    pub(crate) quiet_at: Time,
}

/// The store is keeping the order waiting.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alarm {
    pub(crate) reason: Reason,
    /// When that reason is to be raised, unless it has been.
    pub(crate) at: Option<Time>,
}

impl Facts {
    /// Whether a label that was bought for one would be wrong for the other.
    pub(crate) fn differ_in_substance(&self, other: &Self) -> bool {
        (&self.to, &self.way, &self.goods) != (&other.to, &other.way, &other.goods)
    }
}

impl Obstacle {
    /// As a clause.
    pub(crate) fn cause(&self) -> String {
        let (Self::Held(why) | Self::Over(why)) = self;
        format!("the store's order {why}")
    }
}

impl Link {
    pub(crate) fn is_over(&self) -> bool {
        matches!(self.obstacle, Some(Obstacle::Over(_)))
    }

    /// Whether the store has said something that the order has not been able to follow.
    pub(crate) fn is_behind(&self) -> bool {
        self.obstacle.is_some() || self.seen.differ_in_substance(&self.applied)
    }
}
