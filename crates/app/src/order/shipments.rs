//! What a shipment id does to an order. One is never thrown away, however late it comes.

use shiponce_domain::{Label, LabelFile, OnDoubt, Shipment};

use super::{
    booking::{Booking, LabelContent, LabelEntry, LabelName, Printing, ShipmentName, VoidState},
    edit::{Edit, Effect, OUTDATED},
    event::Event,
    key::Key,
    model::Order,
    phase::State,
};
use crate::retry::outcome::StopCause;

impl Edit<'_> {
    /// Keeps a shipment, whatever the state. A second one is kept beside the first.
    ///
    /// `source` says where it was found, and `is_from_key` whether it is known to be what that key bought.
    pub(crate) fn ship(&mut self, shipment: &Shipment, source: &Key, is_from_key: bool) {
        let key = is_from_key.then_some(source.number);
        let may_be_outdated = !is_from_key && source.number.get() <= self.keys.last_outdated;
        let found = Booking { key, may_be_outdated, ..Booking::new(shipment.id(), source) };
        let name = found.name.clone();
        self.not_ours.retain(|booking| booking.name != name);
        let is_new = !self.holds(&name) && !self.correct_typed_id(shipment, &name);
        if is_new {
            self.add(Booking { tracking: self.new_tracking(&found), ..found });
        }
        // A label that is void was bought all the same, so its cost counts.
        if let Some(voided) = self.voided.iter_mut().find(|booking| booking.name == name) {
            voided.cost = voided.cost.take().or(shipment.cost().map(Into::into));
        }
        // What is known already stays, but an operator may have given only the id.
        let Some(booking) = self.find_live_mut(&name) else { return };
        let gains_number =
            booking.tracking_number.is_none() && shipment.tracking_number().is_some();
        booking.key = booking.key.or(key);
        booking.tracking_number =
            booking.tracking_number.take().or(shipment.tracking_number().map(Into::into));
        if booking.parcel_numbers.is_empty() {
            booking.parcel_numbers = shipment.parcel_numbers().into();
        }
        booking.cost = booking.cost.take().or(shipment.cost().map(Into::into));
        if gains_number && self.is_own(&name) {
            self.emit(Event::Identified);
        }
        if !self.submission.is_pruned() {
            if let Some(own) = self.phase.shipped_mut().filter(|own| own.booking.name == name) {
                own.label_url = own.label_url.take().or(shipment.label_url().map(Into::into));
            }
            self.keep_labels(&name, shipment.labels());
        }
        self.follow_parcels(&name);
        // The look-up that follows an operator's word may yet bring the label.
        if is_new && (is_from_key || !self.has_left_a_key()) {
            self.check_labels();
        }
    }

    /// Notes a shipment that the carrier has under `key`'s reference, although that key did not buy it.
    /// It is neither served nor voided.
    pub(crate) fn disown(&mut self, shipment: &Shipment, key: &Key) {
        let booking = Booking::new(shipment.id(), key);
        if self.holds(&booking.name) {
            return;
        }
        if self.state() == State::Unknown {
            let (id, cause) = (shipment.id(), StopCause::NotOurs);
            self.reason = Some(format!(
                "the carrier has the shipment {id} under this reference, but {cause}"
            ));
        }
        if !self.not_ours.contains(&booking) {
            self.not_ours.push(booking);
        }
    }

    /// An operator may have given a label's tracking number as its id. It then takes its real `name`, or
    /// the one label would count as two. This returns whether that was so.
    fn correct_typed_id(&mut self, shipment: &Shipment, name: &ShipmentName) -> bool {
        let is_the_same =
            |it: &&mut Booking| it.name.account == name.account && it.was_typed_for(shipment);
        let Order { phase, duplicates, voided, .. } = &mut **self;
        let own = phase.shipped_mut().map(|shipped| &mut shipped.booking);
        let Some(typed) = own.into_iter().chain(duplicates).chain(voided).find(is_the_same) else {
            return false;
        };
        typed.labels.clear();
        let typed_name = std::mem::replace(&mut typed.name, name.clone());
        if typed.void_state() == Some(VoidState::Pending) {
            self.emit(Event::VoidRequested { shipment: name.clone(), may_be_void: true });
        }
        self.effect(Effect::EraseLabels(typed_name));
        self.emit(Event::Identified);
        true
    }

    fn add(&mut self, booking: Booking) {
        self.emit(Event::Bought);
        let is_current = booking.key == Some(self.keys.current);
        let mut to_judge = vec![booking.name.clone()];
        let will_be_voided = self.is_outdated(&booking) && self.why_not_void(&booking).is_none();
        let is_unsettled = !self.state().is_settled() || self.state() == State::Unknown;

        if let Some(own) = self.shipment().cloned() {
            // The label with the corrected address wins, unless a newer correction is waiting.
            let is_given_up = own.void.is_some() && self.replacement.is_none();
            if is_given_up && self.is_outdated(&own) && !self.is_outdated(&booking) {
                self.duplicates.push(own);
                self.adopt(booking, None);
            } else {
                self.duplicates.push(booking);
            }
        } else if will_be_voided && !is_current && is_unsettled {
            // The order has moved on to another request, which is the one to ship.
            self.duplicates.push(booking);
        } else {
            self.interrupt_attempt("another answer arrived first");
            let is_doubt_left = !is_current && self.phase.doubt().is_some() && !self.keep_looking();
            // Under `rebuy` the shop has accepted that a label may be wasted.
            let is_rebuying = self.effort.keys_left_in_doubt > 0
                && self.keys.frozen.as_ref().is_none_or(|it| it.on_doubt == OnDoubt::Rebuy);
            let is_doubt_left = is_doubt_left && !is_rebuying;
            if is_doubt_left && booking.key.is_some() {
                self.duplicates.push(booking);
                let why = "an earlier request booked it, and the latest may have booked it again";
                return self.settle_as_unknown(why.into());
            }
            to_judge.extend(self.duplicates.iter().map(|duplicate| duplicate.name.clone()));
            self.adopt(booking, is_current.then_some(self.now));
        }
        for name in &to_judge {
            self.void_if_needless(name);
        }
    }

    pub(super) fn void_if_needless(&mut self, name: &ShipmentName) {
        let Some(booking) = self.find_live(name).filter(|it| it.void.is_none()) else { return };
        let is_needless = match self.shipment() {
            // An id that an operator typed, or one that the same key gave, may name the very same label.
            Some(own) if own.name != *name => {
                own.key.zip(booking.key).is_some_and(|(one, other)| one != other)
            }
            _ => self.is_outdated(booking),
        };
        if is_needless && self.why_not_void(booking).is_none() {
            let why = if self.is_outdated(booking) { OUTDATED } else { "it is a duplicate" };
            self.begin_void(name, format!("shiponce asked to void {}, because {why}", name.id));
        }
    }

    /// Stores the labels that came with a shipment, unless it has some already. Forms that came
    /// alone, as from a look-up, keep their numbers.
    fn keep_labels(&mut self, shipment: &ShipmentName, labels: &[Label]) {
        let Some(booking) = self.find_live_mut(shipment).filter(|it| it.has_only_forms()) else {
            return;
        };
        let kept = booking.labels.len();
        let labels: Vec<_> = labels.iter().filter(|label| kept == 0 || !label.is_form()).collect();
        let entry = |label: &Label| LabelEntry {
            tracking_number: label.tracking_number().map(Into::into),
            file: None,
            problem: label.problem().map(Into::into),
            is_lost: label.file().is_none() && label.link().is_none(),
            is_form: label.is_form(),
        };
        booking.labels.extend(labels.iter().copied().map(entry));
        for (number, label) in (1..=u16::MAX).skip(kept).zip(labels) {
            let name = LabelName { shipment: shipment.clone(), number };
            if let Some(file) = label.file() {
                self.keep_label_file(name, file);
            } else if let Some(link) = label.link() {
                self.effect(Effect::KeepLabel(name.clone(), LabelContent::Link(link.into())));
                self.emit(Event::LabelLinked(name));
            }
        }
    }

    /// Records the first print of this shipment's labels, unless another shipment has taken its place.
    pub(crate) fn mark_printed(&mut self, shipment: &ShipmentName) {
        let now = self.now;
        let own = self.phase.shipped_mut().map(|shipped| &mut shipped.booking);
        if let Some(own) = own.filter(|own| own.name == *shipment && own.printed_at().is_none()) {
            own.printing = Printing::Done(now);
        }
    }

    pub(crate) fn keep_label_file(&mut self, name: LabelName, file: &LabelFile) {
        let now = self.now;
        if let Some(entry) = self.missing_label(&name) {
            (entry.file, entry.problem) = (Some((file.format().content_type().into(), now)), None);
            entry.is_lost = false;
            self.effect(Effect::KeepLabel(name, LabelContent::File(file.clone())));
            self.emit(Event::LabelStored);
        }
    }

    /// The label with this name, if it has no file yet and one is still wanted.
    pub(crate) fn missing_label(&mut self, name: &LabelName) -> Option<&mut LabelEntry> {
        let is_wanted = !self.submission.is_pruned();
        let labels = &mut self.find_live_mut(&name.shipment)?.labels;
        labels
            .get_mut(usize::from(name.number).checked_sub(1)?)
            .filter(|it| is_wanted && it.file.is_none())
    }
}
