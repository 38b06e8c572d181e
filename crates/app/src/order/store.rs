//! What coming from a store means for an order, whichever part of the service edits it.

use std::time::Duration;

use shiponce_domain::InvalidInput;

use super::{
    attention::Reason,
    binding::StoreRules,
    booking::Booking,
    details::{AddressFields, Details},
    edit::{Edit, World},
    link::{Alarm, Link, Sent},
    model::Order,
    phase::State,
    reading::Reader,
};
use crate::clock::Time;

/// A read of the store counts for a key's first send for this long.
pub(crate) const CLEARED_FOR: Duration = Duration::from_mins(1);
const UNREACHABLE_AFTER: Duration = Duration::from_mins(15);
const NOT_TOLD_AFTER: Duration = Duration::from_hours(1);

impl World {
    /// The configured store that has this key, if it may be called.
    pub(crate) fn store(&self, key: &str) -> Option<&StoreRules> {
        let rules = self.directory.store(self.bindings.with_key(key)?.name.as_ref()?)?;
        self.bindings.access(rules).binding().is_some_and(|it| it.key == key).then_some(rules)
    }
}

impl Link {
    /// Refuses details that only a default would complete. A customer has paid for one method, and a
    /// label for the usual parcel would be billed again.
    pub(crate) fn check(&self, details: &Details, reader: Reader) -> Result<(), InvalidInput> {
        let to = details.to.as_ref();
        let lacks = |field: fn(&AddressFields) -> &Option<String>| {
            to.and_then(|to| field(to).as_deref()).is_none_or(|text| text.trim().is_empty())
        };
        let country = to.and_then(|to| to.country.as_ref()?.parse().ok()).unwrap_or(reader.country);
        let missing = [
            ("to.name", lacks(|to| &to.name) && lacks(|to| &to.company)),
            ("to.line1", lacks(|to| &to.line1)),
            ("to.postal_code", lacks(|to| &to.postal_code) && country.needs_postal_code()),
        ];
        if let Some((field, _)) = missing.into_iter().find(|(_, is_missing)| *is_missing) {
            return Err(InvalidInput::new(field, "is required"));
        }
        if details.method.is_none() && details.account.is_none() {
            let cause = match &self.shipping_line {
                Some(line) => format!(
                    "is not known for the shipping line {line:?}; choose one, or add it to `methods` in [stores.{}]",
                    self.name
                ),
                None => "must be chosen, because the store's order has no shipping line".into(),
            };
            return Err(InvalidInput::new("method", cause));
        }
        let parcels = reader.parcels(details)?;
        let weighed = parcels.iter().filter(|parcel| parcel.grams().is_some()).count();
        let items_weigh = parcels.len() <= 1 && details.grams_of_items(Into::into)?.is_some();
        if weighed < parcels.len().max(1) && !items_weigh {
            let cause = "is required, because an item has no weight in the store";
            return Err(InvalidInput::new("parcel.grams", cause));
        }
        Ok(())
    }
}

impl Booking {
    /// What a customer is told. Where the carrier gave no tracking number, that is the shipment's id.
    pub(crate) fn numbers_to_tell(&self) -> Vec<String> {
        let mut numbers: Vec<String> = Vec::new();
        for number in self.tracking_numbers() {
            if numbers.iter().all(|known| known != number) {
                numbers.push(number.into());
            }
        }
        numbers.extend(numbers.is_empty().then(|| self.name.id.clone()));
        numbers
    }
}

impl Order {
    /// Whether the store must be read before its next attempt. A read counts for `fresh_for`, and a request
    /// that has been sent is sent again without one.
    pub(crate) fn needs_store_read(&self, now: Time, fresh_for: Duration) -> bool {
        let is_cleared = |link: &Link| {
            link.cleared.is_some_and(|(key, at)| {
                let is_fresh = at.lead_over(now).is_none() && now < at + fresh_for;
                key == self.keys.current && (self.keys.frozen.is_some() || is_fresh)
            })
        };
        self.state() == State::Queued
            && self.phase.doubt().is_none()
            && self.store.as_deref().is_some_and(|link| link.is_behind() || !is_cleared(link))
    }

    /// The tracking numbers that its store should have and has not. None at all means that its fulfilment
    /// is to be undone.
    pub(crate) fn owed_to_store(&self) -> Option<Vec<String>> {
        let link = self.store.as_deref().filter(|link| !link.is_over())?;
        if self.state() == State::Cancelled {
            return (link.has_written || !link.told.is_empty()).then(Vec::new);
        }
        let is_wanted = !self.attention.contains(&Reason::Unwanted);
        let own = self.shipment().filter(|own| is_wanted && !own.may_be_void())?;
        Some(own.numbers_to_tell()).filter(|numbers| *numbers != link.told)
    }

    /// Ends every change of an order: gives its link the store's current name, and sets or drops its alarm.
    pub(super) fn tend_link(&mut self, world: &World) {
        let (is_owed, is_open) = (self.owed_to_store().is_some(), self.state().is_open());
        let Some(link) = &mut self.store else { return };
        if let Some(name) = world.bindings.with_key(&link.key).and_then(|it| it.name.clone()) {
            link.name = name;
        }
        link.waits_since.take_if(|_| !is_open);
        let is_written = world.directory.store(&link.name).is_none_or(|rules| rules.is_written);
        let due = match link.waits_since {
            Some(since) => Some((Reason::StoreUnreachable, since + UNREACHABLE_AFTER)),
            None if is_owed && is_written => {
                Some((Reason::StoreNotTold, world.clock.time + NOT_TOLD_AFTER))
            }
            None => None,
        };
        link.alarm = due.map(|(reason, at)| {
            link.alarm.filter(|it| it.reason == reason).unwrap_or(Alarm { reason, at: Some(at) })
        });
    }
}

impl Edit<'_> {
    /// Raises the reason for which its store is keeping it waiting.
    pub(crate) fn sound_store_alarm(&mut self) {
        if let Some(alarm) = self.store.as_mut().and_then(|link| link.alarm.as_mut()) {
            let reason = std::mem::replace(alarm, Alarm { at: None, ..*alarm }).reason;
            self.raise(reason);
        }
    }

    /// Notes that a person is giving the order these details. A new address answers the store's latest.
    pub(super) fn note_edit_for_store(&mut self, json: &str) {
        if self.store.is_none() || self.submission.details.as_deref() == Some(json) {
            return;
        }
        let to = |json| serde_json::json!(Details::from_stored(json).ok().and_then(|it| it.to));
        let has_new_address = to(Some(json)) != to(self.submission.details.as_deref());
        let Some(link) = &mut self.store else { return };
        link.is_edited = true;
        if has_new_address {
            link.applied.to.clone_from(&link.seen.to);
        }
    }

    /// The order is being queued, by someone or something that has seen it as it is now.
    pub(crate) fn note_queued_for_store(&mut self) {
        self.attention.remove(&Reason::StoreChanged);
        if let Some(link) = &mut self.store {
            (link.cleared, link.was_queued, link.is_cancelled_by_store) = (None, true, false);
        }
    }

    /// Since the backup, anything may have been written to the store, and a draft may have been bought.
    pub(super) fn doubt_store_after_restore(&mut self) {
        let quiet_at = self.now + self.world.policy().quiet_period;
        if let Some(link) = &mut self.store {
            link.in_doubt = Some(Sent { step: None, quiet_at });
            (link.buys_itself, link.goes_on) = (false, false);
        }
    }
}
