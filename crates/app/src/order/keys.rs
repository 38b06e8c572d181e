//! The edits that begin a key, and those that leave one behind.

use std::time::Duration;

use jiff::civil::Date;
use shiponce_domain::{IdempotencyKey, InvalidInput, OnDoubt, PreparedShipment, ShipmentRequest};

use super::{
    details::Details,
    edit::{Edit, World},
    event::{Event, LeftKey},
    key::Frozen,
    name::AccountName,
    phase::{Phase, State},
    route::Route,
    rules::Rules,
};
use crate::{clock::Time, retry::doubt::Doubt};

/// A key that was found not to have booked is looked up once more, this many quiet periods later.
const RECHECK_AFTER: u32 = 12;

impl World {
    /// Writes the request for the route's current `via`, and gives the ship date that goes with it.
    pub(crate) fn prepare(
        &self,
        details: &Details,
        key: IdempotencyKey,
        route: &Route,
    ) -> Result<(PreparedShipment, Date), InvalidInput> {
        let day = self.directory.ship_day(details, &route.via, self.clock.time)?;
        let request = day.stated_in(ShipmentRequest::new(key).with_mark(self.installation.mark));
        Ok((self.directory.prepare(details, request, &route.via, route.first())?, day.date))
    }

    /// Says so if `account` now leads to another host than the `host` of a key or a shipment. Nothing
    /// about either may be sent there: that carrier never saw the key, and may have given the
    /// shipment's id to another parcel.
    pub(crate) fn change_of_host(
        &self,
        account: &AccountName,
        host: Option<&str>,
    ) -> Option<String> {
        let then = host.or_else(|| Some(self.installation.first_hosts.get(account)?))?;
        let now = &self.directory.terms(account)?.rules.host;
        (then != now)
            .then(|| format!("it was sent to {then}, but the account {account} now leads to {now}"))
    }

    pub(crate) fn recheck_at(&self) -> Time {
        self.clock.time + RECHECK_AFTER * self.policy().quiet_period
    }
}

impl Rules {
    pub(crate) fn freeze(
        &self,
        (request, ship_date): (PreparedShipment, Date),
        first_sent_at: Time,
    ) -> Frozen {
        Frozen {
            request,
            on_doubt: self.on_doubt,
            key_retention: self.key_retention,
            look_up_form: self.look_up_form.clone(),
            first_sent_at,
            host: Some(self.host.clone()),
            ship_date: Some(ship_date),
        }
    }
}

impl Edit<'_> {
    /// What the current key sends: as it was frozen, or else as today's settings write it.
    pub(crate) fn freeze(&self, rules: &Rules) -> Result<Frozen, InvalidInput> {
        let Some(frozen) = self.keys.frozen.clone() else {
            let details = Details::from_stored(self.submission.details.as_deref())?;
            let request = self.world.prepare(&details, self.idempotency_key(), &self.route)?;
            return Ok(rules.freeze(request, self.now));
        };
        // An operator may retry days later. A carrier that has forgotten the key starts afresh.
        let forgotten_at = self.quiet_at().map(|at| at + frozen.key_retention);
        let is_forgotten =
            self.phase.doubt().is_none() && forgotten_at.is_none_or(|at| at <= self.now);
        Ok(if is_forgotten { Frozen { first_sent_at: self.now, ..frozen } } else { frozen })
    }

    /// Leaves a key whose ship date has passed, since a carrier refuses a date in the past. A key in doubt
    /// stays as it is. Where nobody stated a date and the request has none, only the stored one moves on.
    pub(crate) fn leave_past_ship_date(&mut self, rules: &Rules) {
        let date = self.keys.frozen.as_ref().and_then(|frozen| frozen.ship_date);
        let Some(date) = date.filter(|_| self.phase.doubt().is_none()) else { return };
        let details = Details::from_stored(self.submission.details.as_deref()).unwrap_or_default();
        let day = self.world.directory.ship_day(&details, &self.route.via, self.now);
        match day.ok().filter(|day| date < day.today) {
            Some(day) if day.is_stated || details.ship_date.is_some() || rules.sends_today => {
                self.keys.take_next()
            }
            Some(day) => self.keys.frozen.iter_mut().for_each(|it| it.ship_date = Some(day.date)),
            None => {}
        }
    }

    /// Says so if the current key was sent to another host than its account now leads to.
    pub(crate) fn change_of_host(&self) -> Option<String> {
        self.world
            .change_of_host(&self.route.via.account, self.keys.frozen.as_ref()?.host.as_deref())
    }

    /// How long until no request for this order can still be running, if one was ever sent.
    pub(crate) fn quiet_in(&self) -> Option<Duration> {
        self.quiet_at().map(|at| self.world.quiet_in(at))
    }

    fn quiet_at(&self) -> Option<Time> {
        self.keys.quiet_at(self.world.policy().quiet_period)
    }

    /// Goes on looking up the current key, which is in doubt, though the order's own job stops.
    /// It returns whether that is possible.
    pub(crate) fn keep_looking(&mut self) -> bool {
        let quiet_at = self.quiet_at().unwrap_or(self.now);
        let Some((key, frozen)) = self.left_key(quiet_at).zip(self.keys.frozen.as_ref()) else {
            return false;
        };
        let reconciles = frozen.on_doubt == OnDoubt::Reconcile;
        let settles = reconciles
            && self.state() == State::Queued
            && self.is_withdrawn
            && self.effort.keys_left_in_doubt == 0;
        let is_admitted =
            matches!(self.phase.doubt(), Some(Doubt::Acknowledged | Doubt::Preexisting));
        let control = frozen.look_up_form.clone().filter(|_| settles && !is_admitted);
        let look_at = self.phase.open().map_or(self.now, |open| open.due_at).min(quiet_at);
        let owes_recheck = reconciles || frozen.on_doubt == OnDoubt::Rebuy;
        // `rebuy` finishes with a key before it leaves it behind, and drops the order's doubt.
        let is_left_in_doubt = self.keys.is_finished && self.phase.doubt().is_none();
        let key = LeftKey { settles, control, owes_recheck, is_left_in_doubt, ..key };
        self.emit(Event::KeyLeftBehind { key, look_at });
        true
    }

    /// If the order is cancelled and waits for a look-up to find nothing, that no longer ends its doubt.
    /// Only a shipment or an operator does.
    pub(crate) fn distrust_look_ups(&mut self) {
        if self.state() == State::Unknown && self.is_withdrawn {
            self.keep_looking();
        }
    }

    /// Looks up the current key, which is thought not to have booked, at `look_at` and long after.
    pub(crate) fn recheck(&mut self, look_at: Time) {
        if let Some(key) = self.left_key(self.world.recheck_at()).filter(|key| !key.was_refused) {
            self.emit(Event::KeyLeftBehind { key, look_at });
        }
    }

    /// Ends an unknown order's doubt.
    pub(crate) fn found_not_shipped(&mut self, finding: &str) {
        self.recheck(self.world.recheck_at());
        (self.keys.is_finished, self.effort.keys_left_in_doubt) = (true, 0);
        if self.is_withdrawn {
            self.settle(Phase::Cancelled, Some(format!("it was cancelled, and {finding}")));
        } else {
            self.settle(Phase::Failed, Some(finding.into()));
        }
    }

    /// The current key's look-up, without the address.
    pub(crate) fn current_look_up(&self) -> Option<String> {
        let terms = self.world.directory.terms(&self.route.via.account)?;
        Some(terms.gateway.strip_for_look_up(&self.keys.frozen.as_ref()?.request).as_str().into())
    }

    /// The current key as one whose look-up settles nothing, if its policy looks keys up.
    fn left_key(&self, quiet_at: Time) -> Option<LeftKey> {
        self.keys.frozen.as_ref().filter(|frozen| frozen.asks_the_carrier())?;
        let met_another = self.not_ours.iter().any(|it| it.key == Some(self.keys.current));
        Some(LeftKey {
            key: self.current_key(),
            look_up: self.current_look_up()?,
            quiet_at,
            settles: false,
            owes_recheck: false,
            control: None,
            is_left_in_doubt: false,
            last_answer: None,
            was_refused: met_another || self.phase.doubt().is_some_and(Doubt::is_after_refusal),
        })
    }
}
