//! All that the ledger knows of an order.

use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shiponce_domain::{Date, IdempotencyKey, InvalidInput, OrderId, Shipment};

use super::{
    attention::Reason,
    booking::{Booking, ShipmentName, Void},
    details::{Details, Stored},
    key::{Frozen, Key, Keys},
    link::Link,
    name::JobId,
    phase::{Phase, State},
    route::Route,
};
use crate::{clock::Time, pacing::lane::Lane};

#[derive(Clone, PartialEq)]
pub(crate) struct Order {
    pub(crate) id: OrderId,
    /// Rises with every change. Each write compares it, and so may an operator's action.
    pub(crate) version: i64,
    pub(crate) submission: Submission,
    pub(crate) phase: Phase,
    /// Why it stopped, or why the carrier refused an order that is still waiting.
    pub(crate) reason: Option<String>,
    /// Whether an operator has cancelled it, or asked to void its shipment, since it was last retried.
    pub(crate) is_withdrawn: bool,
    pub(crate) attention: BTreeSet<Reason>,
    pub(crate) replacement: Option<Replacement>,
    /// Its store, if it came from one.
    pub(crate) store: Option<Box<Link>>,
    pub(crate) route: Route,
    pub(crate) keys: Keys,
    pub(crate) effort: Effort,
    /// Shipments other than its own that are not known to be void.
    pub(crate) duplicates: Vec<Booking>,
    pub(crate) voided: Vec<Booking>,
    /// Shipments that the carrier has under this order's reference, but that it did not buy. Each has
    /// the first key that was shown it.
    pub(crate) not_ours: Vec<Booking>,
    /// The number of the latest entry in its history.
    pub(crate) last_entry: u32,
    pub(crate) created_at: Time,
    pub(crate) updated_at: Time,
    /// The timestamp of its latest webhook.
    pub(crate) announced_at: Option<Time>,
}

/// What the shop asked for.
#[derive(Clone, PartialEq)]
pub(crate) struct Submission {
    /// A hash of the first submission, by which a repeat is recognised even after a prune.
    pub(crate) digest: Vec<u8>,
    /// What is shipped, where to and how, as JSON, until they are pruned.
    pub(crate) details: Option<String>,
    /// The names of the fields in `details`, between commas. The first release kept none.
    pub(crate) given_fields: Option<String>,
    /// A hash of the details with which it was bought, if it began as a draft.
    pub(crate) bought_digest: Option<Vec<u8>>,
    /// These two are in `details` too, and here outlast a prune.
    pub(crate) parent: Option<String>,
    pub(crate) is_return: bool,
}

/// What an order is to be shipped with once its shipment is void. This is stored as JSON.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Replacement {
    /// The fields that the operator gave, as [`Submission::details`] writes them.
    pub(crate) correction: String,
}

/// What an order has used up since it was submitted or retried.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Effort {
    pub(crate) attempts_used: u32,
    /// Its first attempt, in its account's working time.
    pub(crate) ages_from: Option<Time>,
    /// How many keys the policy `rebuy` has left behind. Any of them may have bought a label.
    pub(crate) keys_left_in_doubt: u32,
}

impl Submission {
    pub(crate) fn new(id: &OrderId, details: Stored) -> Self {
        let digest = digest(id, &details);
        Self {
            digest,
            details: Some(details.json),
            given_fields: Some(details.fields),
            bought_digest: None,
            parent: None,
            is_return: false,
        }
    }

    /// Of a pruned order, only what outlasts a prune.
    pub(crate) fn read_details(&self) -> Result<Details, InvalidInput> {
        let (parent, is_return) = (self.parent.clone(), self.is_return.then_some(true));
        Ok(Details { parent, is_return, ..Details::from_stored(self.details.as_deref())? })
    }

    pub(crate) fn set_details(&mut self, Stored { json, fields }: Stored) {
        (self.details, self.given_fields) = (Some(json), Some(fields));
    }

    pub(crate) fn is_pruned(&self) -> bool {
        self.details.is_none()
    }
}

impl Order {
    pub(crate) fn state(&self) -> State {
        self.phase.state()
    }

    pub(crate) fn was_submitted_with(&self, details: &Stored) -> bool {
        self.submission.digest == digest(&self.id, details)
    }

    /// Its `reason` as people see it.
    pub(crate) fn full_reason(&self) -> Option<String> {
        let is_booked_twice = self.shipment().is_some() && !self.duplicates.is_empty();
        let twice = is_booked_twice.then_some("booked more than once: void the extra shipments");
        let parts: Vec<_> = twice.into_iter().chain(self.reason.as_deref()).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    pub(crate) fn idempotency_key(&self) -> IdempotencyKey {
        IdempotencyKey::nth(self.id.clone(), self.keys.current)
    }

    pub(crate) fn current_key(&self) -> Key {
        let host = self.keys.frozen.as_ref().and_then(|frozen| frozen.host.clone());
        let ship_date = self.keys.frozen.as_ref().and_then(|frozen| frozen.ship_date);
        Key { number: self.keys.current, via: self.route.via.clone(), host, ship_date }
    }

    /// The lane of its next attempt.
    pub(crate) fn lane(&self) -> &'static Lane {
        let asks = self.keys.frozen.as_ref().is_some_and(Frozen::asks_the_carrier);
        if asks && self.phase.doubt().is_some() { &Lane::LOOK_UPS } else { &Lane::PURCHASES }
    }

    /// How long until `job` is needed, or `None` if it never will be.
    pub(crate) fn wait_for(&self, job: JobId, now: Time) -> Option<Duration> {
        self.phase.open().filter(|open| open.job == Some(job)).map(|open| open.due_at.since(now))
    }

    /// The shipment that ships it.
    pub(crate) fn shipment(&self) -> Option<&Booking> {
        self.phase.shipped().map(|shipped| &shipped.booking)
    }

    /// The shipment whose labels may be printed: not one that is pruned, or that may be void.
    pub(crate) fn printable(&self) -> Option<&Booking> {
        self.shipment().filter(|own| !self.submission.is_pruned() && !own.may_be_void())
    }

    /// The shipment that the shop hands to a carrier, and the day on which it is to. One that was bought
    /// without a ship date has the day of its purchase, in UTC.
    pub(crate) fn handover(&self) -> Option<(&Booking, Date)> {
        let own = self.shipment().filter(|_| !self.submission.is_return)?;
        Some((own, own.ship_date.or_else(|| Some(own.shipped_at?.date_in_utc()))?))
    }

    /// Its shipment, then its duplicates.
    pub(crate) fn live(&self) -> impl Iterator<Item = &Booking> {
        self.shipment().into_iter().chain(&self.duplicates)
    }

    /// Every shipment that it has or had.
    pub(crate) fn bookings(&self) -> impl Iterator<Item = &Booking> {
        self.live().chain(&self.voided)
    }

    pub(crate) fn find_live(&self, name: &ShipmentName) -> Option<&Booking> {
        self.live().find(|booking| booking.name == *name)
    }

    pub(crate) fn find_live_mut(&mut self, name: &ShipmentName) -> Option<&mut Booking> {
        let own = self.phase.shipped_mut().map(|shipped| &mut shipped.booking);
        own.into_iter().chain(&mut self.duplicates).find(|booking| booking.name == *name)
    }

    pub(crate) fn is_own(&self, name: &ShipmentName) -> bool {
        self.shipment().is_some_and(|own| own.name == *name)
    }

    /// Whether this shipment is or ever was the order's.
    pub(crate) fn holds(&self, name: &ShipmentName) -> bool {
        self.bookings().any(|booking| booking.name == *name)
    }

    /// As [`holds`](Self::holds), for a name that a person typed.
    pub(crate) fn lists(&self, typed: &ShipmentName) -> bool {
        self.bookings().any(|booking| booking.goes_by(typed))
    }

    pub(crate) fn is_outdated(&self, booking: &Booking) -> bool {
        booking.key.is_some_and(|key| key.get() <= self.keys.last_outdated)
    }

    /// Whether `shipment` cannot be what `key` booked, because it is known to belong to another key or
    /// to someone else. A look-up by order id can give such a shipment.
    pub(crate) fn rules_out(&self, shipment: &Shipment, key: &Key) -> bool {
        let is_it = |it: &&Booking| {
            it.name.account == key.via.account
                && (it.name.id == shipment.id() || it.was_typed_for(shipment))
        };
        let mut earlier = self.duplicates.iter().chain(&self.voided).filter(is_it);
        // An earlier key than the one that was shown it may have bought it after all.
        let mut not_ours = self.not_ours.iter().filter(is_it);
        earlier.any(|booking| booking.key != Some(key.number))
            || not_ours.any(|booking| booking.key < Some(key.number))
    }

    /// The void that matters most now: one that is unfinished or went wrong, or else the latest.
    pub(crate) fn void(&self) -> Option<(&ShipmentName, &Void)> {
        let done = self.voided.last().filter(|last| {
            last.void.as_ref().is_some_and(|void| void.during_key == self.keys.current.get())
        });
        self.live().chain(done).find_map(|booking| Some((&booking.name, booking.void.as_ref()?)))
    }
}

pub(crate) fn digest(id: &OrderId, details: &Stored) -> Vec<u8> {
    let hash = Sha256::new().chain_update(id.as_str()).chain_update(" ");
    hash.chain_update(&details.json).finalize().to_vec()
}
