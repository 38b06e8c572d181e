//! Finds what a dead worker, a lost job or a clock that was set back left behind. Every process sweeps.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use futures_util::future::{join_all, try_join_all};
use shiponce_domain::OrderId;

use super::kinds::{KINDS, STORE_KINDS};
use crate::{
    account::{
        Account, Owner,
        store::{POLLS, QUEUED_LANES},
    },
    clock::Time,
    ledger::{Due, LedgerError},
    order::{AccountName, Order, State, answer::Answer, attention::Reason, rules::Directory},
    tasks::{runner::Runner, work::log_call},
};

const INTERVAL: Duration = Duration::from_secs(1);
/// What is this overdue has its job checked.
const OVERDUE: Duration = Duration::from_secs(2);
/// How many rows one query of a pass returns. The longest overdue come first, and one without a job
/// rises to the top as the others are done.
const BATCH: u32 = 256;
/// A heartbeat that takes this long shows that the database has stalled.
const STALL: Duration = Duration::from_secs(2);
/// After a stall, workers get this long to record the answers that they have been holding.
const GRACE: Duration = Duration::from_secs(5);
/// Before an order leaves a paused account it is left this long to its own job, so that the account
/// still gets its trials.
const CHANCE: Duration = Duration::from_millis(250);

/// What a process's sweep remembers between passes. Durations are times on the steady clock.
pub(crate) struct Sweep {
    /// Since when the database has been taking writes, as far as this process knows.
    writable_since: Option<Duration>,
    /// For each paused account, how far through its waiting orders the last pass got.
    moved_up_to: HashMap<AccountName, Time>,
    /// When to do the chores that are due only once a minute.
    chores_at: Duration,
}

impl Sweep {
    pub(crate) fn new(now: Duration) -> Self {
        Self { writable_since: Some(now), moved_up_to: HashMap::new(), chores_at: now }
    }
}

impl Runner {
    pub(super) async fn sweep_until_stopped(&self) {
        let mut sweep = Sweep::new(self.ledger.clock.steady());
        let sweeping = async {
            loop {
                // The ledger logs its own failures, and the next pass tries again.
                let mended = self.ledger.panics.contain("the sweep", self.sweep(&mut sweep)).await;
                if !matches!(mended, Some(Ok(1..))) {
                    tokio::time::sleep(INTERVAL).await;
                }
            }
        };
        self.stopping.run_until_cancelled(sweeping).await;
    }

    /// One pass. It returns how many orders and tasks it mended.
    pub(crate) async fn sweep(&self, sweep: &mut Sweep) -> Result<usize, LedgerError> {
        let ledger = &self.ledger;
        let (began, earlier) = (ledger.clock.steady(), sweep.writable_since.take());
        ledger.heartbeat().await?;
        ledger.recover_if_restored().await?;
        let (steady, clock) = (ledger.clock.steady(), ledger.clock.read());
        let writable_since = earlier.filter(|_| steady < began + STALL).unwrap_or(steady);

        let (now, mut mended) = (clock.time, ledger.follow_clock_back(BATCH).await?);
        // What belongs to an account that is no longer configured is left untouched.
        for account in self.accounts.all() {
            let name = &account.name;
            self.note_outage(account).await?;
            // The ledger logs a failure here, which must not keep orders from being mended.
            join_all(KINDS.iter().map(|kind| (kind.add_owed)(ledger, account))).await;
            let mut overdue = ledger.due(name, State::Queued, now - OVERDUE, BATCH).await?;
            for lane in account.gate.lanes() {
                overdue.extend(ledger.due_tasks(name, lane, now - OVERDUE, BATCH).await?);
            }
            mended += self.replace_lost_jobs(overdue).await?;
            mended += self
                .move_from_paused(account, sweep.moved_up_to.entry(name.clone()).or_default())
                .await?;
            // A worker's silence means nothing while the database could not have heard it.
            if writable_since + GRACE <= steady {
                mended += self.end_dead_attempts(name, now).await?;
            }
        }
        mended += self.sweep_stores(now).await?;
        self.raise_long_doubts().await?;
        let has_just_stepped = !clock.doubted_for(GRACE).is_zero();
        if sweep.chores_at <= steady || has_just_stepped {
            ledger.release_jobs_from_the_future().await?;
            if !ledger.erase_old_labels().await? {
                sweep.chores_at = steady + Duration::from_mins(1);
            }
        }
        sweep.writable_since = Some(writable_since);
        Ok(mended)
    }

    async fn sweep_stores(&self, now: Time) -> Result<usize, LedgerError> {
        let (ledger, mut overdue) = (&self.ledger, Vec::new());
        let world = ledger.world();
        for store in self.accounts.stores.iter().filter(|store| !store.is_barred(&POLLS, &world)) {
            join_all(STORE_KINDS.iter().map(|kind| (kind.add_owed)(ledger, store))).await;
            for lane in QUEUED_LANES {
                overdue.extend(ledger.due_tasks(store.name(), lane, now - OVERDUE, BATCH).await?);
            }
        }
        if !world.bindings.stores.is_empty() {
            let sound = |id| {
                ledger.edit(id, |order| {
                    let alarm_at = order.store.as_ref().and_then(|link| link.alarm?.at);
                    if alarm_at.is_some_and(|at| at <= order.now) {
                        order.sound_store_alarm();
                    }
                })
            };
            join_all(ledger.store_alarms(now, BATCH).await?.into_iter().map(sound)).await;
        }
        self.replace_lost_jobs(overdue).await
    }

    /// Nothing is edited at the moment when a quiet period ends, so the sweep must notice it.
    async fn raise_long_doubts(&self) -> Result<(), LedgerError> {
        let sent_by = self.ledger.now() - self.accounts.policy().quiet_period;
        let raise = |id| {
            self.ledger.edit(id, |order| {
                if order.is_long_in_doubt() {
                    order.raise(Reason::InDoubt);
                }
            })
        };
        join_all(self.ledger.long_in_doubt(sent_by, BATCH).await?.into_iter().map(raise)).await;
        Ok(())
    }

    async fn end_dead_attempts(
        &self,
        account: &AccountName,
        now: Time,
    ) -> Result<usize, LedgerError> {
        let expired = self.ledger.due(account, State::Sending, now, BATCH).await?;
        let dead = expired.iter().filter(|due| !self.is_running(due.job));
        let orders = dead.filter_map(|due| due.target.order_id());
        Ok(count(join_all(orders.map(|id| self.end_dead_attempt(id))).await))
    }

    async fn end_dead_attempt(&self, id: &OrderId) -> Result<bool, LedgerError> {
        let jitter = fastrand::f64();
        let expire = self.ledger.edit(id.clone(), move |order| order.expire(jitter));
        let Some((Some(dead), _)) = expire.await? else { return Ok(false) };
        let took = self.ledger.now().since(dead.started_at);
        log_call(id.as_str(), dead.call.into(), &Answer::<Infallible>::LEASE_RAN_OUT, took);
        Ok(true)
    }

    async fn replace_lost_jobs(&self, mut overdue: Vec<Due>) -> Result<usize, LedgerError> {
        overdue.retain(|due| !self.is_running(due.job));
        let alive =
            self.ledger.live_jobs(overdue.iter().filter_map(|due| due.job).collect()).await?;
        let lost =
            overdue.into_iter().filter(|due| due.job.is_none_or(|job| !alive.contains(&job)));
        Ok(count(join_all(lost.map(|due| self.ledger.replace_job(due.target, due.job))).await))
    }

    /// Moves one batch of orders, from `cursor` on, away from an account that is out of action. Their own
    /// jobs cannot, because they may be queued behind others whose orders have nowhere else to go.
    async fn move_from_paused(
        &self,
        account: &Account,
        cursor: &mut Time,
    ) -> Result<usize, LedgerError> {
        if self.accounts.others.is_empty() || !account.gate.is_out_of_action() {
            return Ok(0);
        }
        let waiting =
            self.ledger.movable(&account.name, *cursor..self.ledger.now() - CHANCE, BATCH).await?;
        let last = waiting.get(BATCH as usize - 1).and_then(|last| last.phase.open());
        *cursor = last.map(|open| open.due_at).unwrap_or_default();

        let working = self.accounts.all().filter(|other| !other.gate.is_out_of_action());
        let working: Vec<AccountName> = working.map(|other| other.name.clone()).collect();
        let move_on = |order: Order| {
            let (paused, working) = (account.name.clone(), working.clone());
            self.ledger.edit(order.id, move |order| {
                order.move_from_paused(&paused, |other| working.contains(other))
            })
        };
        let movable = waiting
            .into_iter()
            .filter(|order| order.next_via(|other| working.contains(other)).is_some());
        let edited = try_join_all(movable.map(move_on)).await?;
        Ok(edited.into_iter().flatten().filter(|(has_moved, _)| *has_moved).count())
    }
}

fn count(mended: Vec<Result<bool, LedgerError>>) -> usize {
    mended.into_iter().filter(|mended| matches!(mended, Ok(true))).count()
}
