//! An edit works on a copy of an order, and returns the new order with its effects and events as data.
//! The ledger commits them together, and runs the edit again if another process got there first.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{Deref, DerefMut, RangeInclusive},
    sync::Arc,
    time::Duration,
};

use shiponce_domain::{InvalidInput, OrderId};

use super::{
    answer::{Answer, Response},
    attention::Reason,
    binding::Bindings,
    booking::{Booking, LabelContent, LabelName, Printing, ShipmentName},
    details::Stored,
    event::Event,
    history::{Action, Call, Entry, Kind},
    key::{Key, Keys, Via},
    model::{Effort, Order, Submission},
    name::{AccountName, JobId},
    phase::{Draft, Open, Phase, Shipped},
    route::{Route, Routing},
    rules::{Directory, Installation},
};
use crate::{
    clock::{Reading, Time},
    retry::{doubt::Doubt, policy::RetryPolicy},
};

/// A long history keeps this many of its first entries, and this many of its last.
const HISTORY_KEPT: (u32, u32) = (10, 30);

pub(super) const OUTDATED: &str = "it was sent before a correction, a cancel or a void";

/// All that an edit may know besides its order.
#[derive(Clone)]
pub(crate) struct World {
    pub(crate) clock: Reading,
    /// How much of the past each account has spent in outages.
    pub(crate) outages: Arc<BTreeMap<AccountName, Duration>>,
    pub(crate) directory: Arc<dyn Directory>,
    pub(crate) installation: Arc<Installation>,
    pub(crate) bindings: Arc<Bindings>,
}

/// An order in the middle of an edit.
pub(crate) struct Edit<'a> {
    change: Change,
    pub(crate) now: Time,
    pub(crate) world: &'a World,
}

/// An order that an edit changed, and what must be committed with it.
pub(crate) struct Change {
    pub(crate) order: Order,
    pub(crate) effects: Vec<Effect>,
    pub(crate) events: Vec<Event>,
}

pub(crate) enum Effect {
    /// Write this to the order's history, in place of any entry with its number.
    Record(Entry),
    /// Delete the calls in this part of its history, except those that gave a shipment id.
    Forget(RangeInclusive<u32>),
    /// Add a job for its next attempt, and note the job's id in the order.
    AddJob,
    /// Store a label, in place of any that has its name.
    KeepLabel(LabelName, LabelContent),
    EraseLabels(ShipmentName),
}

/// Why a request about an order was not carried out. A refused edit changes nothing.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{0}")]
    Conflict(String),
    #[error(transparent)]
    Invalid(#[from] InvalidInput),
}

impl World {
    pub(crate) fn policy(&self) -> &RetryPolicy {
        self.directory.policy()
    }

    /// The time on a clock that stands still while the account cannot buy. Deadlines are measured on it.
    pub(crate) fn working_time(&self, account: &AccountName) -> Time {
        self.clock.time - self.outages.get(account).copied().unwrap_or_default()
    }

    /// How much working time has passed since `start`, leaving out a step of the clock that is in doubt.
    pub(crate) fn worked_since(&self, start: Time, account: &AccountName) -> Duration {
        let step = self.clock.time.since(self.clock.at_least(self.policy().quiet_period));
        (self.working_time(account) - step).since(start)
    }

    /// Whether a stored time is so far ahead that the clock which gave it was wrong. A process whose own
    /// clock has just stepped cannot tell.
    pub(crate) fn is_absurd(&self, time: Time) -> bool {
        let quiet_period = self.policy().quiet_period;
        time > self.clock.time + quiet_period + Duration::from_hours(24)
            && self.clock.doubted_for(quiet_period).is_zero()
    }

    /// How long until a quiet period that should end at `quiet_at` is over. After the wall clock steps,
    /// stored times prove nothing until a whole quiet period has passed.
    pub(crate) fn quiet_in(&self, quiet_at: Time) -> Duration {
        quiet_at.since(self.clock.time).max(self.clock.doubted_for(self.policy().quiet_period))
    }
}

impl Order {
    /// The change that adds a new order to the ledger.
    pub(crate) fn submit(id: OrderId, details: Stored, routing: Routing, world: &World) -> Change {
        let queued = Phase::Queued(Open::at(world.clock.time));
        let mut edit = Edit::new(Self::new(id, details, routing.route, queued, world), world);
        edit.note_left_out(routing.left_out);
        edit.effect(Effect::AddJob);
        edit.change
    }

    /// The change that adds a draft to the ledger.
    pub(crate) fn submit_draft(
        id: OrderId,
        details: Stored,
        route: Route,
        draft: Draft,
        world: &World,
    ) -> Change {
        let mut order = Self::new(id, details, route, Phase::Draft(draft), world);
        order.attention = order.reasons_that_hold();
        Edit::new(order, world).change
    }

    fn new(id: OrderId, details: Stored, route: Route, phase: Phase, world: &World) -> Self {
        let now = world.clock.time;
        Self {
            submission: Submission::new(&id, details),
            id,
            version: 1,
            phase,
            reason: None,
            is_withdrawn: false,
            attention: BTreeSet::new(),
            replacement: None,
            store: None,
            route,
            keys: Keys::FIRST,
            effort: Effort::default(),
            duplicates: Vec::new(),
            voided: Vec::new(),
            not_ours: Vec::new(),
            last_entry: 0,
            created_at: now,
            updated_at: now,
            announced_at: None,
        }
    }

    /// Runs `edit` on a copy. There is no change if it left the copy as it was.
    pub(crate) fn edit<T>(
        &self,
        world: &World,
        work: impl FnOnce(&mut Edit<'_>) -> T,
    ) -> (T, Option<Change>) {
        let mut edit = Edit::new(self.clone(), world);
        edit.follow_clock_back();
        let result = work(&mut edit);
        let Edit { change: Change { mut order, mut effects, events }, now, .. } = edit;
        if order == *self && effects.is_empty() && events.is_empty() {
            return (result, None);
        }

        let middle = HISTORY_KEPT.0 + 1..=order.last_entry.saturating_sub(HISTORY_KEPT.1);
        if order.last_entry > self.last_entry && !middle.is_empty() {
            effects.push(Effect::Forget(middle));
        }
        let queue = |order: &Order| (order.route.via.account.clone(), order.lane());
        effects.retain(|effect| !matches!(effect, Effect::AddJob));
        if order.phase.open().is_some_and(|open| open.job.is_none() || queue(&order) != queue(self))
        {
            effects.push(Effect::AddJob);
        }
        order.tend_link(world);
        order.attention = order.reasons_that_hold();
        (order.version, order.updated_at) = (order.version + 1, now);
        let mut change = Change { order, effects, events };
        if change.is_news() {
            // Timestamps are shown to the millisecond, and no two of an order's may be equal.
            let earliest = self.announced_at.map(|at| at + Duration::from_millis(1));
            change.order.announced_at = earliest.max(Some(now));
        }
        (result, Some(change))
    }
}

impl Change {
    /// Whether the shop is told about it.
    pub(crate) fn is_news(&self) -> bool {
        self.events.iter().any(Event::is_news)
    }

    /// Whether the order has just entered a final state, or got a new shipment in it.
    pub(crate) fn has_settled(&self) -> bool {
        !self.order.state().is_open() && self.events.iter().any(|it| matches!(it, Event::Settled))
    }
}

impl<'a> Edit<'a> {
    fn new(order: Order, world: &'a World) -> Self {
        let change = Change { order, effects: Vec::new(), events: Vec::new() };
        Self { change, now: world.clock.time, world }
    }

    /// If the last edit seems to lie in the future, the wall clock has been set back, or another machine's
    /// is ahead. A wait for the next attempt then begins again from now. A lease or a quiet period is
    /// shortened only if it is absurd, because that other machine would take it to be over.
    fn follow_clock_back(&mut self) {
        let (now, world) = (self.now, self.world);
        if self.keys.quiet_since.is_some_and(|since| world.is_absurd(since)) {
            self.keys.quiet_since = Some(now);
        }
        let Some(lead) = self.updated_at.lead_over(now) else { return };
        match &mut self.phase {
            Phase::Queued(open) => (open.due_at, open.job) = (open.due_at - lead, None),
            Phase::Sending(open, _) if world.is_absurd(open.due_at) => {
                open.due_at = open.due_at - lead;
            }
            Phase::Sending(..) => return,
            _ => {}
        }
        if let Some(frozen) = &mut self.keys.frozen {
            frozen.first_sent_at = frozen.first_sent_at - lead;
        }
        self.updated_at = now;
    }

    /// Puts the order in a final state. The caller has ended any attempt under way.
    pub(crate) fn settle(&mut self, phase: Phase, reason: Option<String>) {
        // These states say that nothing is booked, which may be untrue.
        if phase.state().can_be_retried() {
            if !self.duplicates.is_empty() {
                let duplicate = self.duplicates.remove(0);
                self.adopt(duplicate, None);
                return self.check_labels();
            }
            if self.effort.keys_left_in_doubt > 0 {
                let why = "an earlier request was left in doubt, and may have booked it";
                let reasons: Vec<_> = reason.as_deref().into_iter().chain([why]).collect();
                return self.settle(Phase::Unknown(Doubt::Open), Some(reasons.join("; ")));
            }
        }
        if phase.state() != self.state() || phase.shipped().is_some() {
            self.emit(Event::Settled);
        }
        (self.phase, self.reason) = (phase, reason);
    }

    pub(crate) fn settle_as_unknown(&mut self, reason: String) {
        self.settle(Phase::Unknown(self.phase.doubt().unwrap_or(Doubt::Open)), Some(reason));
    }

    /// Makes a live shipment the order's own.
    pub(super) fn adopt(&mut self, mut booking: Booking, booked_at: Option<Time>) {
        // It is the customer who prints a return label.
        let printing =
            if self.submission.is_return { Printing::Unrecorded } else { Printing::Waiting };
        (booking.shipped_at, booking.printing) = (Some(self.now), printing);
        let reason = if self.is_outdated(&booking) {
            Some(format!("check its label, because {OUTDATED}"))
        } else {
            let unwanted =
                "it was cancelled, but has a live label: void that unless the parcel has left";
            self.is_withdrawn.then(|| unwanted.into())
        };
        self.route.via =
            Via { account: booking.name.account.clone(), service: booking.service.clone() };
        self.replacement = None;
        self.settle(Phase::Shipped(Shipped { booking, label_url: None, booked_at }.into()), reason);
        self.raise(Reason::Unwanted);
    }

    /// Moves the attempt under way, if any, into the history. The order is then due at once.
    pub(crate) fn end_attempt(&mut self, answer: &Answer<impl Response>) {
        let Phase::Sending(mut open, attempt) = self.phase else { return };
        let during = attempt.started_at..self.now;
        self.write(answer.entry(attempt.entry, attempt.call, &self.current_key(), during));
        match answer {
            _ if !attempt.call.can_spend() => {}
            Answer::NotSent(_) => {}
            // Its worker may send at any time until the lease ends.
            Answer::Interrupted(_) => {
                self.keys.quiet_since = Some(open.due_at);
                open.doubt = match open.doubt {
                    Some(Doubt::Preexisting) => Some(Doubt::Acknowledged),
                    doubt => doubt.or(Some(Doubt::Open)),
                };
            }
            _ => self.keys.quiet_since = Some(self.now),
        }
        self.phase = Phase::Queued(Open { due_at: self.now, ..open });
    }

    /// Ends the attempt under way, if any, without waiting for its answer.
    pub(crate) fn interrupt_attempt(&mut self, why: &'static str) {
        self.end_attempt(&Answer::<std::convert::Infallible>::Interrupted(why));
    }

    /// Asks for a new job in place of one that is lost, and says whether the order still had it.
    pub(crate) fn replace_job(&mut self, lost: Option<JobId>) -> bool {
        match &mut self.phase {
            Phase::Queued(open) if open.job == lost => open.job = None,
            _ => return false,
        }
        self.effect(Effect::AddJob);
        true
    }

    /// Writes to the history that something other than a call was done.
    pub(crate) fn note(&mut self, action: Action, detail: String) {
        let entry =
            Entry::new(self.next_entry(), Kind::Action(action), &self.current_key(), self.now);
        self.write(Entry { detail: Some(detail), ..entry });
    }

    pub(crate) fn note_left_out(&mut self, left_out: Vec<(Via, InvalidInput)>) {
        for (via, why) in left_out {
            self.note(
                Action::LeftOut,
                format!("left out {via}, which cannot send this order: {why}"),
            );
        }
    }

    /// Writes to the history a call that was not one of the order's own attempts.
    pub(crate) fn note_call(
        &mut self,
        call: Call,
        key: &Key,
        started_at: Time,
        answer: &Answer<impl Response>,
    ) {
        let entry = answer.entry(self.next_entry(), call, key, started_at..self.now);
        self.write(entry);
    }

    /// Notes which token did the actions that this edit has written.
    pub(crate) fn sign(&mut self, by: Option<&str>) {
        for effect in &mut self.change.effects {
            if let Effect::Record(entry @ Entry { kind: Kind::Action(_), .. }) = effect {
                entry.by = by.map(Into::into);
            }
        }
    }

    /// The number for a new entry in the history.
    pub(crate) fn next_entry(&mut self) -> u32 {
        self.last_entry += 1;
        self.last_entry
    }

    pub(crate) fn write(&mut self, mut entry: Entry) {
        // A pruned order is not pruned again, and the carrier's words may quote the address.
        entry.carrier_message.take_if(|_| self.submission.is_pruned());
        let is_replaced =
            |effect: &Effect| matches!(effect, Effect::Record(it) if it.number == entry.number);
        self.change.effects.retain(|effect| !is_replaced(effect));
        self.effect(Effect::Record(entry));
    }

    pub(crate) fn effect(&mut self, effect: Effect) {
        self.change.effects.push(effect);
    }

    /// Whether this edit has asked for a look-up of a key.
    pub(crate) fn has_left_a_key(&self) -> bool {
        self.change.events.iter().any(|event| matches!(event, Event::KeyLeftBehind { .. }))
    }

    pub(crate) fn emit(&mut self, event: Event) {
        self.change.events.push(event);
    }
}

impl Deref for Edit<'_> {
    type Target = Order;

    fn deref(&self) -> &Order {
        &self.change.order
    }
}

impl DerefMut for Edit<'_> {
    fn deref_mut(&mut self) -> &mut Order {
        &mut self.change.order
    }
}
