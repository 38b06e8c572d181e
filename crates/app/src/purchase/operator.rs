//! What an operator can do about an order that has no label.

use shiponce_domain::{InvalidInput, Shipment};

use crate::order::{
    AccountName, State,
    booking::ShipmentName,
    details::Details,
    edit::{Edit, Refusal},
    history::Action,
    key::Via,
    link::Obstacle,
    phase::Phase,
};

impl Edit<'_> {
    /// Refuses to act on an order that has changed since the operator saw `version` of it.
    pub(crate) fn expect(&self, version: Option<i64>) -> Result<(), Refusal> {
        match version {
            Some(seen) if seen != self.version => Err(Refusal::Conflict(format!(
                "the order has changed since version {seen}: it is now {}, at version {}; look at it again",
                self.state(),
                self.version
            ))),
            _ => Ok(()),
        }
    }

    /// A field of `correction` replaces that whole field of the order.
    pub(crate) fn retry(&mut self, correction: &Details) -> Result<(), Refusal> {
        if !self.state().can_be_retried() {
            return Err(self.conflict("only a rejected, failed or cancelled order can be retried"));
        }
        if self.replacement.is_some() {
            return Err(
                self.conflict("it has a replacement, which goes on once `restored` is dismissed")
            );
        }
        let corrected = self.correct(correction)?;
        let how = if corrected.is_changed { " with corrected details" } else { "" };
        self.note(Action::Retry, format!("an operator retried it{how}"));
        self.requeue(corrected);
        Ok(())
    }

    /// An operator found `shipment` at the carrier: at `account`, if that is not the order's current one.
    /// This also takes back a wrong "not shipped". It voids nothing, because the parcel may have left.
    pub(crate) fn resolve_as_shipped(
        &mut self,
        shipment: &Shipment,
        account: Option<&AccountName>,
    ) -> Result<(), Refusal> {
        let is_unshipped = matches!(self.state(), State::Failed | State::Cancelled);
        if !is_unshipped && !self.needs_resolving() {
            let why = "only an unknown, failed or cancelled order can be resolved as shipped";
            return Err(self.conflict(why));
        }
        let mut source = self.current_key();
        let account = account.unwrap_or(&source.via.account).clone();
        let host = self.world.directory.terms(&account).map(|terms| terms.rules.host.clone());
        if account != source.via.account {
            let unknown = || InvalidInput::new("account", "is not a configured account");
            source.via = Via { account: account.clone(), service: None };
            source.host = Some(host.ok_or_else(unknown)?);
        } else if self.keys.frozen.is_none() {
            source.host = host;
        }
        if self.lists(&ShipmentName { account, id: shipment.id().into() }) {
            let why = "that is an earlier shipment of this order, which it already lists";
            return Err(Refusal::Conflict(why.into()));
        }
        // A look-up of its last key may bring the label. For an order in doubt, shipping it asks for one.
        if self.phase.doubt().is_none() {
            self.recheck(self.now);
        }
        self.ship(shipment, &source, false);
        self.note(Action::Resolve, format!("an operator found it shipped as {}", shipment.id()));
        Ok(())
    }

    pub(crate) fn resolve_as_not_shipped(&mut self) -> Result<(), Refusal> {
        if !self.needs_resolving() {
            return Err(self.conflict("only an unknown order can be resolved as not shipped"));
        }
        if let Some(wait) = self.quiet_in().filter(|wait| !wait.is_zero()) {
            return Err(Refusal::Conflict(format!(
                "the carrier may still be working on the last request; \
                 look again after the quiet period, which ends at {}",
                self.now + wait
            )));
        }
        let finding = "an operator found that it was not shipped";
        self.interrupt_attempt("an operator resolved it meanwhile");
        self.found_not_shipped(finding);
        self.note(Action::Resolve, finding.into());
        Ok(())
    }

    fn needs_resolving(&self) -> bool {
        self.state() == State::Unknown || self.is_long_in_doubt()
    }

    /// For an order whose shipment is being replaced, this drops the replacement, and the void goes on.
    pub(crate) fn cancel(&mut self) -> Result<(), Refusal> {
        if self.state() == State::Shipped && self.replacement.take().is_some() {
            self.is_withdrawn = true;
            self.note(Action::Cancel, "an operator cancelled its replacement".into());
            return Ok(());
        }
        if !matches!(self.state(), State::Draft | State::Queued | State::Rejected | State::Failed) {
            return Err(self.conflict(
                "only a draft, or a queued, rejected or failed order, can be cancelled",
            ));
        }
        if self.state() == State::Draft {
            self.conflict_while_restored()?;
        }
        self.call_off("an operator cancelled it");
        Ok(())
    }

    /// Cancels it because its store no longer wants it shipped. The store may take that back.
    pub(crate) fn cancel_for_store(&mut self) {
        let Some(link) = self.store.as_mut().filter(|link| link.is_over()) else { return };
        (link.is_cancelled_by_store, link.buys_itself, link.goes_on) = (true, false, false);
        let cause = link.obstacle.as_ref().map(Obstacle::cause).unwrap_or_default();
        self.call_off(&cause);
    }

    /// Stops an order that has no label and no attempt under way.
    fn call_off(&mut self, why: &str) {
        (self.is_withdrawn, self.replacement) = (true, None);
        self.keys.outdate();
        let (phase, reason) = match self.phase.doubt() {
            Some(doubt) => {
                self.keep_looking();
                (Phase::Unknown(doubt), format!("{why}, but an earlier attempt may have booked it"))
            }
            None => (Phase::Cancelled, why.into()),
        };
        self.settle(phase, Some(reason.clone()));
        self.note(Action::Cancel, reason);
    }
}
