//! Queues an order again with corrected details: at an operator's word, or once its shipment is void.

use jiff::civil::Date;
use shiponce_domain::PreparedShipment;

use super::{
    attention::Reason,
    details::{Details, Stored},
    edit::{Edit, Refusal},
    model::Effort,
    phase::{Open, Phase, State},
    reading::Reader,
    route::Routing,
};
use crate::retry::doubt::Doubt;

/// An order's details after a correction, and how they would be sent.
pub(crate) struct Corrected {
    stored: Stored,
    /// Whether anything that goes to a carrier differs.
    pub(crate) is_changed: bool,
    routing: Routing,
    request: (PreparedShipment, Date),
    needs_next_key: bool,
}

impl Edit<'_> {
    /// Checks a correction, and changes nothing. Each of its fields replaces that whole field of the order.
    pub(crate) fn correct(&self, correction: &Details) -> Result<Corrected, Refusal> {
        let (world, directory) = (self.world, &self.world.directory);
        Reader { is_strict: true, ..directory.reader() }.normalise(correction)?;
        let before = self.submission.read_details()?;
        let details = directory.reader().normalise(&before.clone().corrected(correction))?;
        let stored = details.to_stored()?;
        if self.submission.is_pruned() {
            self.check_given_again(correction, &details, &stored)?;
        }
        self.store.iter().try_for_each(|link| link.check(&details, directory.reader()))?;
        let sent = Details { metadata: before.metadata, ..details.clone() }.to_stored()?;
        let is_changed = self.submission.details.as_ref() != Some(&sent.json);

        // Nothing is booked, so today's methods, profile and policy apply. One key never has two requests.
        let routing = directory.route(&details, &self.idempotency_key())?;
        let request = world.prepare(&details, self.idempotency_key(), &routing.route)?;
        let needs_next_key = self.keys.is_finished
            || self.shipment().is_some()
            || is_changed
            || routing.route.via != self.route.via
            || self.change_of_host().is_some()
            || self.keys.frozen.as_ref().is_some_and(|frozen| frozen.request != request.0);
        if needs_next_key {
            // A later key's reference is longer, and may not fit.
            world.prepare(&details, self.idempotency_key().next(), &routing.route)?;
        }
        Ok(Corrected { stored, is_changed, routing, request, needs_next_key })
    }

    pub(crate) fn requeue(&mut self, corrected: Corrected) {
        let Corrected { stored, is_changed, routing, request, needs_next_key } = corrected;
        let Routing { route, left_out } = routing;
        if is_changed {
            self.keys.outdate();
        }
        if needs_next_key {
            self.keys.take_next();
        }
        self.keys.last_outdated = self.keys.last_outdated.min(self.keys.current.get() - 1);
        let frozen = self.keys.frozen.take().zip(self.world.directory.terms(&route.via.account));
        self.keys.frozen =
            frozen.map(|(frozen, terms)| terms.rules.freeze(request, frozen.first_sent_at));
        self.keep_details(stored);
        self.effort = Effort { attempts_used: 0, ages_from: None, ..self.effort };
        (self.route, self.is_withdrawn) = (route, false);
        (self.phase, self.reason) = (Phase::Queued(Open::at(self.now)), None);
        self.note_queued_for_store();
        self.note_left_out(left_out);
    }

    /// Goes on with the order's replacement, if it has one and the shipment that it replaces is void.
    pub(crate) fn take_replacement(&mut self) {
        let is_due = self.shipment().is_none_or(|own| self.voided.contains(own));
        let Some(replacement) = self.replacement.clone().filter(|_| is_due) else { return };
        let correction = Details::from_stored(Some(&replacement.correction));
        let corrected = correction.clone().map_err(Refusal::from).and_then(|it| self.correct(&it));
        let (stop, why) = match corrected {
            Ok(corrected) if !self.attention.contains(&Reason::Restored) => {
                self.replacement = None;
                self.requeue(corrected);
                let duplicates: Vec<_> = self.duplicates.iter().map(|it| it.name.clone()).collect();
                return duplicates.iter().for_each(|name| self.void_if_needless(name));
            }
            Ok(_) => (
                Phase::Unknown(Doubt::Open),
                "its replacement may have been bought since the backup".into(),
            ),
            Err(refusal) => {
                self.replacement = None;
                (Phase::Failed, format!("its replacement can no longer be sent: {refusal}"))
            }
        };
        // Whatever happens next, the order must not go to the old address.
        let before = self.submission.read_details();
        let reader = self.world.directory.reader();
        let after =
            before.and_then(|it| reader.normalise(&it.corrected(&correction?))?.to_stored());
        after.into_iter().for_each(|stored| self.keep_details(stored));
        self.settle(stop, Some(format!("its shipment was voided, and {why}")));
    }

    /// Keeps details that a person gave.
    pub(crate) fn keep_details(&mut self, stored: Stored) {
        self.note_edit_for_store(&stored.json);
        self.submission.set_details(stored);
    }

    /// A pruned order must be given each field that it had, or a default would silently take its place.
    fn check_given_again(
        &self,
        correction: &Details,
        details: &Details,
        stored: &Stored,
    ) -> Result<(), Refusal> {
        let had = match &self.submission.given_fields {
            Some(fields) => fields,
            None if self.was_submitted_with(stored) => "",
            None => "parcel",
        };
        let is_lacking =
            |name: &&str| !name.is_empty() && !correction.fields().any(|given| given == *name);
        match details.to.is_none().then_some("to").or(had.split(',').find(is_lacking)) {
            Some(name) => Err(self.conflict(&format!(
                "its details were pruned, so a retry must give `{name}` again"
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn conflict(&self, why: &str) -> Refusal {
        let advice = match self.state() {
            State::Unknown => "; the carrier may have booked it, so check there and resolve it",
            _ => "",
        };
        Refusal::Conflict(format!("the order is {}: {why}{advice}", self.state()))
    }
}
