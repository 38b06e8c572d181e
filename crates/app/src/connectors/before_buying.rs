//! Reads an order's store once more before a key's first send.
//!
//! The purchase's own job does it, so that no backlog comes between the read and the send. A store that is
//! slow or down must not keep the account's workers from other orders, so the job goes back to the queue
//! unless the store has a slot for it at once, or is answering briskly.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::reconcile::{Reconciled, Setback, Subject};
use crate::{
    account::{Held, Owner, Permit, Store, store::CHECKS},
    clock::Time,
    ledger::Target,
    order::{
        Order, State,
        answer::{Answer, Response},
        edit::Edit,
        link::Link,
        phase::Phase,
        store::CLEARED_FOR,
    },
    tasks::{
        runner::{Job, Runner, Then},
        work::log_call,
    },
};

/// How long a job waits for a slot at a store that has answered within this time.
const PATIENCE: Duration = Duration::from_secs(2);
/// An order that could not be read waits a quarter of the time that it has waited so far, within these.
const SHORTEST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_mins(1);

impl Response for Reconciled {}

/// An error says what to do with the job instead of running it.
pub(crate) async fn read_store_if_needed(runner: &Runner, job: &Job) -> Result<(), Then> {
    let (ledger, Target::Order(id)) = (&runner.ledger, &job.target) else { return Ok(()) };
    let world = ledger.world();
    if world.bindings.stores.is_empty() {
        return Ok(());
    }
    // Half of a read's life is left for the claim, which refuses an older one.
    let is_needed = |order: &Order| {
        order.wait_for(job.id, ledger.now()) == Some(Duration::ZERO)
            && order.needs_store_read(ledger.now(), CLEARED_FOR / 2)
    };
    let Some(link) = ledger.order(id).await?.filter(is_needed).and_then(|it| it.store) else {
        return Ok(());
    };
    let store = world.store(&link.key).and_then(|it| runner.accounts.store_named(it.name.as_str()));
    // Every job of a purchase holds this function's state, and most never get here.
    let read = Box::pin(async { read(runner, job, (store?, &link)).await });
    let read_at =
        runner.stopping.run_until_cancelled(read).await.ok_or(Then::RunAfter(Duration::ZERO))?;

    let (job_id, jitter) = (job.id, fastrand::f64());
    let edited = ledger.edit(id.clone(), move |order| {
        if order.state() == State::Queued && order.wait_for(job_id, order.now).is_some() {
            match read_at {
                Some(read_at) => order.clear_to_buy(read_at),
                None => order.wait_for_store(jitter),
            }
        }
    });
    match edited.await?.and_then(|((), order)| order.wait_for(job.id, ledger.now())) {
        Some(Duration::ZERO) if read_at.is_some() => Ok(()),
        wait => Err(wait.into()),
    }
}

/// When the read began, if it worked.
async fn read(runner: &Runner, job: &Job, (store, link): (&Store, &Link)) -> Option<Time> {
    let clock = &runner.ledger.clock;
    let is_brisk = store.checked_at.lock().is_some_and(|at| clock.steady() < at + PATIENCE);
    let patience = if is_brisk { PATIENCE } else { Duration::ZERO };
    let mut permit = permit(store, job.subject(), Instant::now() + patience).await?;
    store.gate.pacer.wait_for(&mut permit.turn).await;

    let (began, read_at) = (clock.steady(), clock.now());
    let read = timeout(store.lease(), Subject::of(store, link).read(runner)).await;
    let answer = read.map_or(Answer::LEASE_RAN_OUT, Setback::answer);
    permit.report(job.subject(), &answer);
    log_call(job.subject(), "store_check", &answer, clock.steady().saturating_sub(began));
    answer.given()?;
    *store.checked_at.lock() = Some(clock.steady());
    Some(read_at)
}

async fn permit<'a>(store: &'a Store, subject: &str, deadline: Instant) -> Option<Permit<'a>> {
    loop {
        match timeout_at(deadline, store.gate.admit(subject, &CHECKS)).await.ok()? {
            Ok(permit) => return Some(permit),
            Err(Held::ByPace(wait)) if Instant::now() + wait < deadline => sleep(wait).await,
            Err(_) => return None,
        }
    }
}

impl Edit<'_> {
    fn clear_to_buy(&mut self, read_at: Time) {
        let (key, now) = (self.keys.current, self.now);
        let Some(link) = &mut self.store else { return };
        link.cleared = Some((key, read_at));
        let waited = link.waits_since.take().map(|since| now.since(since)).unwrap_or_default();
        self.effort.ages_from = self.effort.ages_from.map(|start| start + waited);
    }

    fn wait_for_store(&mut self, jitter: f64) {
        let now = self.now;
        let Some(link) = &mut self.store else { return };
        let waited = now.since(*link.waits_since.get_or_insert(now));
        let wait = (waited / 4).clamp(SHORTEST_WAIT, LONGEST_WAIT).mul_f64(1.0 + jitter / 2.0);
        if let Phase::Queued(open) = &mut self.phase {
            open.due_at = now + wait;
        }
    }
}
