//! The heartbeat. It shows other processes that this one is alive, and shows this one that the
//! database takes writes.

use std::{collections::HashSet, time::Duration};

use super::{database::either, error::LedgerError, handle::Ledger};
use crate::{clock::Time, order::JobId};

/// A process that was seen this recently is running.
const PRESENT_FOR: Duration = Duration::from_secs(10);
/// A database that is nearly full takes a heartbeat but not an order, so a failed commit counts for this long.
const FAILED_COMMIT_COUNTS_FOR: Duration = Duration::from_secs(10);

impl Ledger {
    pub(crate) async fn heartbeat(&self) -> Result<(), LedgerError> {
        let (id, now) = (self.queue.process_id(), self.now());
        let beat = "INSERT INTO processes (id, seen_at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET seen_at = $2";
        let beat = self.guard(async {
            either!(&self.writes, pool => sqlx::query(beat).bind(id).bind(now).execute(pool).await.map(drop))?;
            let others = "SELECT id, seen_at FROM processes WHERE id <> $1";
            let others: Vec<(String, Time)> = either!(&self.reads, pool => sqlx::query_as(others).bind(id).fetch_all(pool).await)?;
            let (present, gone): (Vec<_>, Vec<_>) = others.into_iter().partition(|(_, seen_at)| (now - PRESENT_FOR..now + PRESENT_FOR).contains(seen_at));
            *self.known.peers.lock() = present.into_iter().map(|(id, _)| id).collect();
            for (id, seen_at) in gone {
                self.forget_process(&id, seen_at).await?;
            }
            Ok(())
        });
        let result = beat.await;
        *self.known.failed_heartbeat.lock() = result.clone().err();
        result?;
        self.refresh_bindings().await?;
        self.refresh_outages().await
    }

    /// Says goodbye, and lets SQLite fold its log into the database file.
    pub(crate) async fn close(&self) {
        let close = async {
            self.renew_mark_at_stop().await;
            let _ = self.forget_process(self.queue.process_id(), self.now()).await;
            for pool in [&self.reads, &self.writes] {
                either!(pool, pool => pool.close().await);
            }
            self.queue.close().await;
        };
        let _ = tokio::time::timeout(Duration::from_secs(4), close).await;
    }

    /// Removes a process's row, unless it has been seen since.
    pub(super) async fn forget_process(&self, id: &str, seen_at: Time) -> sqlx::Result<()> {
        let delete = "DELETE FROM processes WHERE id = $1 AND seen_at <= $2";
        either!(&self.writes, pool => sqlx::query(delete).bind(id).bind(seen_at).execute(pool).await.map(drop))
    }

    /// Whether other processes are running on this database.
    pub(crate) fn has_peers(&self) -> bool {
        !self.known.peers.lock().is_empty()
    }

    /// Checks that the database answers, and that the latest writes succeeded.
    pub(crate) async fn check(&self) -> Result<(), LedgerError> {
        self.read_first_version().await?;
        self.home.check()?;
        let failed_commit = self
            .known
            .failed_commit
            .lock()
            .clone()
            .filter(|(at, _)| self.clock.steady() < *at + FAILED_COMMIT_COUNTS_FOR);
        self.known
            .failed_heartbeat
            .lock()
            .clone()
            .or(failed_commit.map(|(_, error)| error))
            .map_or(Ok(()), Err)
    }

    /// Those of `jobs` that will run soon, have only just begun, or are with another running process.
    pub(crate) async fn live_jobs(&self, jobs: Vec<JobId>) -> Result<HashSet<JobId>, LedgerError> {
        let peers = self.known.peers.lock().clone();
        self.guard(async {
            self.queue.live(jobs, &peers, self.now()).await.map_err(LedgerError::new)
        })
        .await
    }
}
