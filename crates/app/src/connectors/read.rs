//! Reads one order that a poll has found changed. Each has a task of its own, so that one which cannot be
//! read stops no other.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shiponce_domain::{
    ShippingError,
    store::{Change, Standing},
};

use super::{
    reconcile::{Setback, Subject},
    retry::for_ever,
};
use crate::{
    account::{Store, store::READS},
    clock::Time,
    ledger::Scene,
    order::{
        Order,
        answer::{Answer, Response},
    },
    pacing::lane::Lane,
    retry::policy::RetryPolicy,
    tasks::{
        runner::{Job, Runner},
        task::{Next, Owed, Task},
        work::Called,
    },
};

/// An order is shown to a person once this many reads have failed while the store answers its polls.
const MOST_FAILURES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_hours(1);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReadOrder {
    key: String,
    id: String,
    number: String,
    is_open: bool,
    was_there_first: bool,
    failures: u32,
    /// How often it has been read for something that no poll would show.
    rereads: u32,
}

/// When to read the order again although no poll has asked for it, before that wait has grown.
pub(crate) struct Again(Option<Duration>);

impl Response for Again {}

impl ReadOrder {
    pub(super) fn name(key: &str, id: &str) -> String {
        format!("{key}/{id}")
    }

    pub(super) fn owed(
        (store, key): (&Store, &str),
        Change { id, number, is_open, .. }: Change,
        was_there_first: bool,
        due_at: Time,
    ) -> Owed<Self> {
        let (name, key) = (Self::name(key, &id), key.into());
        let task = Self { key, id, number, is_open, was_there_first, failures: 0, rereads: 0 };
        Owed { task, name, account: store.rules.name.clone(), due_at }
    }

    async fn read(&self, runner: &Runner, store: &Store) -> Result<Again, Setback> {
        let Self { key, id, number, was_there_first, .. } = self;
        let subject = Subject { store, key, id, number, was_there_first: *was_there_first };
        let read = subject.read(runner).await;
        if let Err(Setback::Store(error)) = &read
            && self.is_open
            && self.is_to_blame(store, error)
        {
            subject.report_unreadable(runner, error.failure().reason()).await?;
        }
        // A product's weight is no part of an order, so entering it changes no order.
        let theirs = read?.theirs;
        let mut lines = theirs.parts.iter().flat_map(|part| &part.lines);
        let lacks_a_weight = store.rules.buys_at_once && lines.any(|line| line.grams.is_none());
        let may_mend = lacks_a_weight || matches!(theirs.standing, Standing::Unreadable(_));
        let is_draft = |order: &Order| order.phase.draft().is_some();
        let waits = may_mend && runner.ledger.parts_of(key, id).await?.iter().any(is_draft);
        Ok(Again(waits.then_some(store.settings.poll_every)))
    }

    fn is_to_blame(&self, store: &Store, error: &ShippingError) -> bool {
        !error.failure().is_blanket()
            && match error {
                ShippingError::RequestRejected(_) => true,
                ShippingError::RateLimited(_) => false,
                ShippingError::TemporarilyUnavailable(_) => {
                    self.failures + 1 >= MOST_FAILURES && store.poll_failure.lock().is_none()
                }
            }
    }
}

impl Task<Store> for ReadOrder {
    const KIND: &'static str = "store_read";
    const LANE: &'static Lane = &READS;
    const MOST_CALLS: u32 = 4;
    type Request = Self;
    type Response = Again;

    fn retry(settings: &RetryPolicy) -> RetryPolicy {
        for_ever(settings)
    }

    fn claim(&mut self, scene: &mut Scene<'_, '_>) -> Option<Self> {
        scene.world.store(&self.key).map(|_| self.clone())
    }

    async fn call(runner: &Runner, job: &Job<Store>, task: &Self) -> Answer<Again> {
        Setback::answer(task.read(runner, &job.account).await)
    }

    fn apply(_: &mut Scene<'_, '_>, _: &Called<Self, Again>) {}

    fn next(&mut self, scene: &mut Scene<'_, '_>, call: &Called<Self, Again>) -> Next {
        match call.answer {
            Answer::Given(Again(None)) => Next::Done,
            Answer::Given(Again(Some(wait))) => {
                let wait = wait.saturating_mul(2_u32.saturating_pow(self.rereads));
                self.rereads = self.rereads.saturating_add(1);
                Next::At(scene.world.clock.time + wait.min(LONGEST_WAIT))
            }
            _ => {
                self.failures = self
                    .failures
                    .saturating_add(call.answer.error().is_some().into())
                    .min(MOST_FAILURES);
                Next::Retry
            }
        }
    }

    fn give_up(&self, _: &mut Scene<'_, '_>, _: &str) {}
}
