//! The edits that an order's own job makes: claim an attempt, and record its end.

use std::time::Duration;

use shiponce_domain::{Failure, OnDoubt, PreparedShipment, Shipment, ShippingError};

use super::finding::Finding;
use crate::{
    order::{
        AccountName, JobId,
        answer::{Answer, Circumstances},
        edit::Edit,
        history::{Call, Class},
        key::Key,
        phase::{Attempt, Open, Phase},
        rules::Terms,
        store::CLEARED_FOR,
    },
    pacing::lane::Lane,
    retry::{
        doubt::Doubt,
        outcome::{Next, Step, Stop, StopCause},
        policy::is_conflict,
        progress::Progress,
    },
    tasks::work::Claim,
};

/// An attempt that has been committed, and all that its worker needs to make it.
pub(crate) struct Request {
    pub(super) attempt: Attempt,
    pub(super) frozen: PreparedShipment,
    /// If a look-up that finds nothing needs a control, the form that the control must have.
    pub(super) control: Option<String>,
    key: Key,
    /// The key's doubt when the attempt began.
    doubt: Option<Doubt>,
}

impl Request {
    /// Whether this attempt gave a shipment that no send of its key can have bought.
    fn found_anothers(&self, shipment: &Shipment) -> bool {
        let is_found = self.attempt.call == Call::Lookup || shipment.did_already_exist();
        is_found && self.doubt.is_none_or(Doubt::is_after_refusal)
    }
}

impl Edit<'_> {
    /// Begins an attempt, if the order is due, `job` is its job, and the policy allows one. The job has
    /// waited for its turn in that `lane` of `account`.
    pub(super) fn claim(
        &mut self,
        job: JobId,
        (account, lane): (&AccountName, &Lane),
        token: i64,
    ) -> Option<Claim<Request>> {
        let (now, Terms { rules, gateway }) = (self.now, self.world.directory.terms(account)?);
        let Phase::Queued(open) = self.phase else { return None };
        if open.job != Some(job) || open.due_at > now {
            return None;
        }
        if (&self.route.via.account, self.lane()) != (account, lane) {
            self.replace_job(open.job);
            return None;
        }
        // The store was heard while an attempt was under way, and no resend waits for another read.
        if open.doubt.is_some() && self.store.as_ref().is_some_and(|link| link.is_over()) {
            self.cancel_for_store();
            return None;
        }
        if let Some(change) = self.change_of_host() {
            if open.doubt.is_some() {
                self.settle_as_unknown(format!("{change}, so look for it at the first"));
                return None;
            }
            self.keys.take_next();
        }
        self.leave_past_ship_date(rules);
        let step = rules.policy.before_attempt(&self.progress(rules.on_doubt));
        if let Step::Stop(stop) = step {
            self.stop(stop, None, true);
            return None;
        }
        if self.needs_store_read(now, CLEARED_FOR) {
            return None;
        }
        let frozen = match self.freeze(rules) {
            Ok(frozen) => frozen,
            Err(error) => {
                self.keys.is_finished = true;
                self.reason = Some(format!("the profile cannot send it: {error}"));
                self.stop(Stop::Rejected, None, true);
                return None;
            }
        };

        let call = match step {
            Step::Send if gateway.needs_preparing(&frozen.request) => Call::Prepare,
            Step::Send => Call::Send,
            _ => Call::Lookup,
        };
        // A control is a second call.
        let control =
            (step == Step::Confirm).then(|| frozen.look_up_form.clone().unwrap_or_default());
        let lease = if control.is_some() { 2 * rules.lease } else { rules.lease };
        let send_within = if open.doubt.is_some() && call.can_spend() {
            let last_resend =
                frozen.first_sent_at + frozen.key_retention - rules.policy.quiet_period;
            lease.min(last_resend.since(now))
        } else {
            lease
        };
        if step == Step::Send {
            self.reason = None;
        }
        let attempt = Attempt { entry: self.next_entry(), token, call, started_at: now };
        self.effort.ages_from = self.effort.ages_from.or(Some(self.world.working_time(account)));
        self.phase = Phase::Sending(Open { due_at: now + lease, ..open }, attempt);
        let frozen = self.keys.frozen.insert(frozen).request.clone();
        let request =
            Request { attempt, frozen, control, key: self.current_key(), doubt: open.doubt };
        Some(Claim { request, name: call.into(), started_at: now, send_within, lease })
    }

    /// Ends the request's attempt. Recording an answer twice is harmless.
    ///
    /// Once that attempt has been given up for dead, the answer counts only if the carrier says
    /// that it has the shipment.
    pub(super) fn record(
        &mut self,
        request: &Request,
        answer: &Answer<Finding>,
        circumstances: Circumstances,
    ) {
        let (Request { attempt, key, .. }, answer) = (request, answer.about(self, &request.key));
        if self.phase.attempt() == Some(*attempt) {
            self.conclude(answer, circumstances);
        } else if let Some(shipment) = answer.shipment() {
            self.write(answer.entry(
                attempt.entry,
                attempt.call,
                key,
                attempt.started_at..self.now,
            ));
            if request.found_anothers(shipment) {
                self.admit(request, true);
                self.disown(shipment, key);
            } else {
                self.ship(shipment, key, true);
            }
        } else if let Some(failure) = answer.failure().filter(|it| it.is_acknowledged())
            && key.number == self.keys.current
        {
            self.admit(request, is_conflict(failure));
            self.follow_up(answer);
            self.distrust_look_ups();
        }
    }

    /// Takes a late answer's word that the carrier has a shipment under the current key. In a conflict,
    /// that request did not buy it.
    fn admit(&mut self, request: &Request, is_conflict: bool) {
        // Under `resend`, a later request may have bought it.
        let is_only_send = request.doubt.is_none()
            && self.keys.frozen.as_ref().is_some_and(|it| it.on_doubt != OnDoubt::Resend);
        let is_current = request.key.number == self.keys.current;
        if let Some(doubt) = self.phase.doubt_mut().filter(|_| is_current) {
            let is_anothers = doubt.is_after_refusal() || (is_conflict && is_only_send);
            *doubt = if is_anothers { Doubt::Preexisting } else { Doubt::Acknowledged };
        }
    }

    /// Ends an attempt that was committed although its worker was told that the claim had failed.
    pub(super) fn withdraw(&mut self, token: i64) {
        if self.phase.attempt().is_some_and(|attempt| attempt.token == token) {
            let answer = Answer::NotSent("the database did not confirm that the attempt had begun");
            self.conclude(&answer, Circumstances::default());
        }
    }

    /// Gives up an attempt whose lease has run out, and returns it.
    pub(crate) fn expire(&mut self, jitter: f64) -> Option<Attempt> {
        let Phase::Sending(open, dead) = self.phase else { return None };
        if self.now < open.due_at {
            return None;
        }
        self.conclude(&Answer::LEASE_RAN_OUT, Circumstances { jitter, ..Circumstances::default() });
        // Its job may have died with the worker.
        self.replace_job(open.job);
        Some(dead)
    }

    fn conclude(&mut self, answer: &Answer<Finding>, circumstances: Circumstances) {
        let Phase::Sending(Open { job, .. }, Attempt { call, .. }) = self.phase else { return };
        let Circumstances { is_trial, is_refusing_all, jitter } = circumstances;
        self.follow_up(answer);
        let progress =
            self.progress(OnDoubt::Hold).with_trial(is_trial).with_refusing_all(is_refusing_all);
        let decision = if call == Call::Prepare {
            self.world.policy().decide_preparation(&progress, answer.outcome(), jitter)
        } else {
            self.world.policy().decide(&progress, answer.outcome(), jitter)
        };
        self.end_attempt(answer);
        if call != Call::Lookup {
            self.reason = answer.refusal().map(|it| it.reason().into()).or(self.reason.take());
            if is_failure(answer) {
                self.count_failure();
            }
        }
        let (key, doubt) = (self.current_key(), self.phase.doubt());
        if decision.leaves_key_in_doubt() {
            self.keys.is_finished = true;
        } else if decision.needs_next_key() {
            self.keys.is_finished = true;
            if matches!(doubt, Some(Doubt::Open | Doubt::Acknowledged)) {
                self.recheck(self.world.recheck_at());
            }
        }
        self.effort.attempts_used = decision.attempts_used();
        let wait = match (decision.next(), answer.given()) {
            (
                Next::Wait(wait),
                None | Some(Finding::NotFound | Finding::NeverBooked | Finding::Unconfirmed(_)),
            ) => wait,
            // The second step of a purchase follows the first at once.
            _ => Duration::ZERO,
        };
        self.phase = Phase::Queued(Open { due_at: self.now + wait, job, doubt: decision.doubt() });

        match decision.next() {
            Next::Shipped => answer.shipment().into_iter().for_each(|it| self.ship(it, &key, true)),
            Next::Wait(_) if decision.leaves_key_in_doubt() => self.leave_key_in_doubt(),
            Next::Wait(_) => {
                let was_refused = matches!(doubt, None | Some(Doubt::RefusedInOutage))
                    && decision.needs_next_key()
                    && !answer.failure().is_some_and(Failure::is_expired_offer);
                if was_refused {
                    self.move_after_refusal(false);
                } else if answer.class() != Class::RateLimited {
                    self.move_after_failures();
                }
                if self.keys.is_finished {
                    self.keys.take_next();
                }
            }
            Next::Stop(stop) => {
                // Another carrier may check less, and send the parcel to an address that does not exist.
                let may_move = !answer.failure().is_some_and(Failure::is_about_address);
                self.stop(stop, answer.detail(), may_move);
                answer.shipment().into_iter().for_each(|it| self.disown(it, &key));
            }
        }
    }

    /// Takes over what the carrier's answer says to ask next.
    fn follow_up(&mut self, answer: &Answer<Finding>) {
        let Some(frozen) = &mut self.keys.frozen else { return };
        if let Some(Finding::Prepared(request)) = answer.given() {
            frozen.request = request.clone();
        }
        // A purchase under way is asked about and never sent again, whatever the policy.
        if let Some(failure) = answer.failure().filter(|failure| failure.is_under_way()) {
            if frozen.on_doubt != OnDoubt::Reconcile {
                frozen.on_doubt = OnDoubt::Lookup;
            }
            if let Some(request) = failure.follow_up() {
                (frozen.request, frozen.look_up_form) = (request.clone(), None);
            }
        }
    }

    fn stop(&mut self, stop: Stop, last_failure: Option<&str>, may_move: bool) {
        let is_refused = matches!(stop, Stop::Rejected | Stop::Unknown(StopCause::Refused));
        if is_refused && may_move && self.phase.doubt().is_none() && self.move_after_refusal(true) {
            return;
        }
        let is_rebuying = self.keys.frozen.as_ref().is_some_and(|it| it.on_doubt == OnDoubt::Rebuy);
        if is_rebuying && self.phase.doubt().is_some_and(|doubt| !doubt.is_after_refusal()) {
            self.keep_looking();
        }
        let (phase, cause) = match stop {
            Stop::Rejected => (Phase::Rejected, None),
            Stop::Failed(cause) => (Phase::Failed, Some(cause.to_string())),
            Stop::Unknown(cause) => {
                (Phase::Unknown(self.phase.doubt().unwrap_or(Doubt::Open)), Some(cause.to_string()))
            }
        };
        // A refusal says more than the look-up that followed it.
        let failure = self.reason.as_deref().or(last_failure);
        let reason = failure.into_iter().chain(cause.as_deref()).collect::<Vec<_>>().join("; ");
        self.settle(phase, Some(reason));
    }

    /// `on_doubt` is the policy of a key that has not been frozen yet.
    fn progress(&self, on_doubt: OnDoubt) -> Progress {
        let progress = match &self.keys.frozen {
            None => Progress::new(on_doubt),
            Some(frozen) => Progress::new(frozen.on_doubt)
                .with_look_up(frozen.asks_the_carrier())
                .with_key_expires_in((frozen.first_sent_at + frozen.key_retention).since(self.now)),
        };
        let age = |start| self.world.worked_since(start, &self.route.via.account);
        progress
            .with_doubt(self.phase.doubt())
            .with_keys_left_in_doubt(self.effort.keys_left_in_doubt)
            .with_attempts_used(self.effort.attempts_used)
            .with_age(self.effort.ages_from.map(age).unwrap_or_default())
            .with_quiet_in(self.quiet_in().unwrap_or(Duration::MAX))
    }
}

/// Whether the account was asked and did not manage. A 429 or an expired token is no failure, and a
/// clear refusal has its own consequence.
fn is_failure(answer: &Answer<Finding>) -> bool {
    matches!(answer.error(), Some(ShippingError::TemporarilyUnavailable(failure)) if !failure.is_stale_token())
        || (answer.given().is_none() && answer.may_have_happened())
}
