//! What a restore does to an order. Anything may have been sent between the backup and now.

use super::{attention::Reason, booking::VoidState, edit::Edit, history::Action, phase::Phase};
use crate::retry::doubt::Doubt;

impl Edit<'_> {
    /// It returns whether the order was open.
    pub(crate) fn doubt_after_restore(&mut self) -> bool {
        self.distrust_look_ups();
        self.doubt_store_after_restore();
        // The shipment may since have been kept and used, or the void may have gone through.
        let pending = self.live().filter(|it| it.void_state() == Some(VoidState::Pending));
        for name in pending.map(|booking| booking.name.clone()).collect::<Vec<_>>() {
            let why = "it was pending in a restored backup, so check at the carrier";
            self.fail_void(&name, VoidState::Unknown, why.into());
        }
        self.raise(Reason::Restored);
        let was_open = self.state().is_open();
        if was_open {
            let reason = "it was open in a restored backup, and may have been booked since";
            self.interrupt_attempt("a backup was taken meanwhile");
            // Its key may have been sent since, and this is how it would be looked up.
            let terms = self.world.directory.terms(&self.route.via.account);
            self.keys.frozen = self.keys.frozen.clone().or_else(|| self.freeze(terms?.rules).ok());
            self.keys.quiet_since = Some(self.now);
            let doubt = self.phase.doubt().filter(|doubt| !doubt.is_after_refusal());
            self.settle(Phase::Unknown(doubt.unwrap_or(Doubt::Open)), Some(reason.into()));
            self.note(Action::Restore, reason.into());
        }
        was_open
    }
}
