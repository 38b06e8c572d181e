//! When each reason for attention begins and ends.
//!
//! Some follow from the order as it stands. The others are raised by the edit in which they happen, and
//! last until they are dismissed or no longer hold.

use std::collections::BTreeSet;

use shiponce_domain::OnDoubt;
use strum::VariantArray;

use super::{
    attention::Reason,
    booking::{Booking, VoidState},
    edit::{Edit, Refusal},
    event::Event,
    history::Action,
    model::Order,
    phase::State,
};

enum Rule {
    /// The order has the reason exactly while this is so.
    While(bool),
    /// It keeps a reason that was raised while this is so.
    OnceRaised(bool),
}

impl Order {
    /// Its reasons for attention, as they should be after an edit.
    pub(super) fn reasons_that_hold(&self) -> BTreeSet<Reason> {
        let holds = |reason: &Reason| match self.rule(*reason) {
            Rule::While(is_so) => is_so,
            Rule::OnceRaised(is_so) => is_so && self.attention.contains(reason),
        };
        Reason::VARIANTS.iter().copied().filter(holds).collect()
    }

    fn rule(&self, reason: Reason) -> Rule {
        use Rule::{OnceRaised, While};
        let has_void = |state| self.live().any(|booking| booking.void_state() == Some(state));
        match reason {
            Reason::Unknown => While(self.state() == State::Unknown),
            Reason::Rejected => While(self.state() == State::Rejected),
            Reason::Failed => While(self.state() == State::Failed),
            Reason::CannotBuy => While(self.phase.draft().is_some_and(|draft| draft.cannot_buy)),
            Reason::BookedTwice => While(!self.duplicates.is_empty()),
            Reason::VoidUnknown => While(has_void(VoidState::Unknown)),
            Reason::InDoubt => OnceRaised(self.state().is_open() && self.phase.doubt().is_some()),
            Reason::VoidRefused => OnceRaised(has_void(VoidState::Refused)),
            Reason::Unwanted => OnceRaised(self.shipment().is_some_and(|own| {
                !own.may_be_void()
                    && (self.is_withdrawn || self.is_outdated(own) || own.may_be_outdated)
            })),
            Reason::Restored => {
                OnceRaised(self.replacement.is_some() || self.state() == State::Draft)
            }
            Reason::StoreChanged => OnceRaised(self.state() != State::Cancelled),
            Reason::StoreUnreachable | Reason::StoreNotTold => {
                let alarm = self.store.as_ref().and_then(|link| link.alarm);
                OnceRaised(alarm.is_some_and(|alarm| alarm.reason == reason))
            }
            Reason::NoLabel => OnceRaised(self.printable().is_some_and(Booking::lacks_a_label)),
            Reason::RefundRefused | Reason::VoidedLabelUsed => OnceRaised(true),
            Reason::Exception | Reason::Returning | Reason::Stalled => {
                OnceRaised(self.tracking().is_some_and(|it| it.troubles().contains(&reason)))
            }
        }
    }
}

impl Edit<'_> {
    /// Raises a reason, unless it does not hold once this edit is over.
    pub(crate) fn raise(&mut self, reason: Reason) {
        if matches!(self.rule(reason), Rule::OnceRaised(true)) && self.attention.insert(reason) {
            self.emit(Event::Raised);
        }
    }

    /// Dismissing a reason that the order does not have changes nothing.
    pub(crate) fn dismiss(&mut self, reasons: &[Reason]) -> Result<(), Refusal> {
        if let Some(reason) = reasons.iter().find(|reason| !reason.can_be_dismissed()) {
            let next = reason.explain().1;
            return Err(Refusal::Conflict(format!("{reason} ends only with its cause. {next}")));
        }
        let dismissed = reasons.iter().filter(|reason| self.attention.remove(reason));
        let dismissed: Vec<&str> = dismissed.map(Into::into).collect();
        if dismissed.contains(&Reason::Unwanted.into()) {
            self.emit(Event::StoreUnblocked);
        }
        if !dismissed.is_empty() {
            self.note(Action::Dismiss, format!("an operator dismissed {}", dismissed.join(", ")));
        }
        Ok(())
    }

    /// Whether look-ups have found nothing for a whole quiet period. Under `lookup` they never prove
    /// that nothing was booked, so a person may as well decide now.
    pub(crate) fn is_long_in_doubt(&self) -> bool {
        self.phase.open().is_some_and(|open| open.doubt.is_some())
            && self.keys.frozen.as_ref().is_some_and(|frozen| frozen.on_doubt == OnDoubt::Lookup)
            && self.quiet_in().is_some_and(|wait| wait.is_zero())
    }

    /// Raises `no_label` if one is missing. The caller knows that no look-up will bring it.
    pub(crate) fn check_labels(&mut self) {
        let Some(own) = self.shipment() else { return };
        let terms = self.world.directory.terms(&own.name.account);
        let has_none = own.has_only_forms()
            && self.phase.shipped().is_some_and(|shipped| shipped.label_url.is_none())
            && terms.is_some_and(|terms| terms.rules.gives_labels);
        if has_none || own.labels.iter().any(|label| label.is_lost) {
            self.raise(Reason::NoLabel);
        }
    }
}
