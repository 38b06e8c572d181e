//! Erasing personal data. An order's id, digest, state and shipment id stay for ever.

use std::time::Duration;

use sqlx::{AssertSqlSafe, ConnectOptions, Connection, QueryBuilder, SqlitePool};
use tokio::time::{Instant, sleep};

use super::{
    database::{Either, either},
    error::LedgerError,
    handle::Ledger,
    queue::Queue,
    read::push_list,
};
use crate::clock::Time;

/// An `unknown` order, and one whose shipment is being replaced, still need their address.
const PRUNABLE: &str = "state IN ('shipped', 'rejected', 'failed', 'cancelled') AND details IS NOT NULL AND replacement IS NULL AND updated_at <= $1";

/// The longest that writes wait while one try to empty SQLite's log waits for readers.
const LOG_TRY: Duration = Duration::from_millis(50);
/// How long the tries go on.
const LOG_TRIES: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
pub(crate) enum PruneError {
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    #[error(
        "{count} orders were pruned, but erased data is still in the database's files, because another \
        program, such as a backup, is reading it; prune again when that has finished"
    )]
    StillInLog { count: u64 },
}

impl Ledger {
    /// Prunes the orders that have been settled since `time` or before, and counts them.
    pub(crate) async fn prune(&self, time: Time) -> Result<u64, PruneError> {
        let pruned = self.prune_all(time).await;
        self.url.keep_reserve();
        pruned
    }

    async fn prune_all(&self, time: Time) -> Result<u64, PruneError> {
        let (mut count, mut after) = (0, 0);
        loop {
            let batch = self.guard(self.next_to_prune(time, after)).await?;
            let Some(&last) = batch.last() else { break };
            count += match (self.guard(self.prune_batch(time, &batch)).await, &self.writes) {
                (Err(error), Either::Sqlite(pool)) if error.is_disk_full() => {
                    self.prune_on_full_disk(pool, time, &batch).await?
                }
                (pruned, _) => pruned?,
            };
            after = last;
        }
        self.prune_manifests(time).await?;
        if let Either::Sqlite(pool) = &self.writes
            && !self.guard(empty_log(pool)).await?
        {
            return Err(PruneError::StillInLog { count });
        }
        Ok(count)
    }

    /// Prunes one order at a time, and empties the log before each, so that the reserve is room enough.
    async fn prune_on_full_disk(
        &self,
        pool: &SqlitePool,
        time: Time,
        positions: &[i64],
    ) -> Result<u64, LedgerError> {
        self.url.release_reserve();
        let mut count = 0;
        for position in positions {
            self.guard(empty_log(pool)).await?;
            count += self.guard(self.prune_batch(time, &[*position])).await?;
        }
        Ok(count)
    }

    /// The positions of a batch. The search may pass over every order ever pruned, so it must not
    /// hold the write lock.
    async fn next_to_prune(&self, time: Time, after: i64) -> Result<Vec<i64>, LedgerError> {
        let find = AssertSqlSafe(format!(
            "SELECT position FROM orders WHERE {PRUNABLE} AND position > $2 ORDER BY position LIMIT 256"
        ));
        Ok(
            either!(&self.reads, pool => sqlx::query_scalar(find).bind(time).bind(after).fetch_all(pool).await)?,
        )
    }

    /// One short transaction, so that shipments go on meanwhile.
    async fn prune_batch(&self, time: Time, positions: &[i64]) -> Result<u64, LedgerError> {
        let positions = positions.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
        // The frozen request goes too, so a retry cannot use its key again.
        let erase = format!(
            "UPDATE orders SET details = NULL, request = NULL, label_url = NULL, is_key_finished = TRUE, version = version + 1
            WHERE {PRUNABLE} AND position IN ({positions})
            RETURNING order_id"
        );
        either!(Queue::begin(&self.writes).await?, mut transaction => {
            let query = sqlx::query_scalar(AssertSqlSafe(erase)).bind(time).persistent(false);
            let pruned: Vec<String> = query.fetch_all(&mut *transaction).await?;
            let erasures = [
                "UPDATE history SET carrier_message = NULL WHERE order_id IN ",
                "UPDATE parcels SET places = NULL, is_pruned = TRUE WHERE order_id IN ",
                "DELETE FROM labels WHERE order_id IN ",
            ];
            for erasure in erasures.into_iter().filter(|_| !pruned.is_empty()) {
                let mut query = QueryBuilder::new(erasure);
                push_list(&mut query, pruned.iter().map(String::as_str));
                query.build().execute(&mut *transaction).await?;
                super::index::erase_personal(&pruned).build().execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
            Ok(pruned.len() as u64)
        })
    }
}

/// Moves SQLite's write-ahead log into the database, and says whether it could. Until then the old
/// rows are in one file or the other.
///
/// A checkpoint keeps writers out while it waits for readers, so it is tried often and briefly.
async fn empty_log(writes: &SqlitePool) -> Result<bool, LedgerError> {
    let mut connection =
        (*writes.connect_options()).clone().busy_timeout(LOG_TRY).connect().await?;
    let deadline = Instant::now() + LOG_TRIES;
    let is_empty = loop {
        // This process's writes then queue for their connection, and do not race for the lock.
        let turn = writes.acquire().await?;
        let checkpoint = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)");
        let is_blocked: bool = checkpoint.fetch_one(&mut connection).await?;
        drop(turn);
        if !is_blocked || Instant::now() > deadline {
            break !is_blocked;
        }
        sleep(4 * LOG_TRY).await;
    };
    connection.close().await?;
    Ok(is_empty)
}
