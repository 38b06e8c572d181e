//! A job waits for its account to take another call.
//!
//! It waits with its worker instead of going back to the queue. That keeps its place, so the job
//! that fell due first goes first.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::runner::{Job, Runner, Then};
use crate::{
    account::{Held, Owner, Permit, Trouble},
    pacing::pace::{LEAD, Turn},
};

const SECOND: Duration = Duration::from_secs(1);
/// The longest that a job waits before it goes back to the queue, while this process can make no call
/// at all and others are running that may be able to.
const LONGEST_SHARED_WAIT: Duration = Duration::from_secs(30);
/// Processes take their turns through the database, unless calls are too close for that.
const SHORTEST_SHARED_GAP: Duration = Duration::from_millis(5);

impl Runner {
    /// The longest that a job waits before it goes back to the queue.
    pub(crate) const LONGEST_WAIT: Duration = Duration::from_hours(1);

    /// A permit, or else what to do with the job.
    pub(super) async fn wait_for_permit<'a>(
        &self,
        job: &'a Job<impl Owner>,
    ) -> Result<Permit<'a>, Then> {
        let patience = async {
            for _ in 0..Self::LONGEST_WAIT.as_secs() / LONGEST_SHARED_WAIT.as_secs() {
                sleep(LONGEST_SHARED_WAIT).await;
                let trouble = job.account.gate().trouble(job.lane);
                if matches!(trouble, Some(Trouble::Paused(_) | Trouble::Held(_)))
                    && self.ledger.has_peers()
                {
                    break;
                }
            }
        };
        tokio::select! {
            biased;
            () = self.stopping.cancelled() => Err(self.hand_over(job).await),
            permit = self.queue_for_permit(job) => permit,
            () = patience => Err(Then::RunAfter(Duration::ZERO)),
        }
    }

    /// Leaves the next process a new job at the front of the queue, since this one could only join
    /// the back. If the database is slow, this one does go to the back, so that the stop is not held up.
    async fn hand_over(&self, job: &Job<impl Owner>) -> Then {
        match timeout(2 * SECOND, self.ledger.replace_job(job.target.clone(), Some(job.id))).await {
            Ok(Ok(true)) => Then::Done,
            _ => Then::RunAfter(Duration::ZERO),
        }
    }

    async fn queue_for_permit<'a>(&self, job: &'a Job<impl Owner>) -> Result<Permit<'a>, Then> {
        let (gate, mut checked_at) = (job.account.gate(), None::<Instant>);
        loop {
            let first = gate.line_up(job.lane).await;
            // A job with nothing to do must not use up a scarce turn, or keep its worker through an
            // outage. Its order may have been cancelled, or moved to another account.
            if gate.is_scarce(job.lane) && checked_at.is_none_or(|at| at.elapsed() >= SECOND) {
                match self.ledger.wait_for(&job.target, job.id).await? {
                    Some(Duration::ZERO) => checked_at = Some(Instant::now()),
                    wait => return Err(wait.into()),
                }
            }
            loop {
                match gate.admit(job.suspect(), job.lane).await {
                    Ok(mut permit) => {
                        self.share_turn(&job.account, &mut permit.turn).await;
                        return Ok(permit);
                    }
                    Err(Held::ByPace(wait)) => sleep(wait.min(SECOND)).await,
                    // It steps out of line, because the breaker may give its trial to another order.
                    Err(Held::ByBreaker) => break,
                }
            }
            drop(first);
            sleep(Duration::from_millis(50)).await;
        }
    }

    /// Waits for the turn of a second call within a job's one permit.
    pub(crate) async fn wait_for_another_turn(&self, job: &Job<impl Owner>) {
        let pacer = &job.account.gate().pacer;
        let mut turn = pacer.with(|pace, now| pace.take(job.lane, now));
        self.share_turn(&job.account, &mut turn).await;
        pacer.wait_for(&mut turn).await;
    }

    /// Moves a turn behind those that other processes have taken, so that together they keep one pace.
    pub(crate) async fn share_turn<O: Owner>(&self, account: &O, turn: &mut Turn) {
        let clock = &self.ledger.clock;
        if O::SHARES_TURNS
            && turn.gap >= SHORTEST_SHARED_GAP
            && self.ledger.has_peers()
            && let Ok(at) =
                self.ledger.take_turn(account.name(), clock.to_wall(turn.at), turn.gap).await
        {
            account.gate().pacer.with(|pace, _| pace.delay(turn, clock.to_steady(at)));
            clock.sleep_until(turn.at.saturating_sub(LEAD)).await;
        }
    }
}
