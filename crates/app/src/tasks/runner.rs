//! What one process's jobs share.

use std::{collections::HashSet, sync::Arc, time::Duration};

use parking_lot::Mutex;
use shiponce_domain::OrderId;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    account::{Account, Accounts, Owner},
    ledger::{Ledger, LedgerError, Target},
    order::JobId,
    pacing::lane::Lane,
};

/// How long to leave a database that has just failed.
const DATABASE_PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct Runner {
    pub(crate) ledger: Ledger,
    pub(crate) accounts: Arc<Accounts>,
    /// The calls under way, which outlive their jobs if need be.
    pub(crate) under_way: TaskTracker,
    /// The jobs that this process is running. The sweep leaves them alone, however long they take.
    pub(super) running: Mutex<HashSet<JobId>>,
    /// Once this is cancelled, no more calls begin.
    pub(crate) stopping: CancellationToken,
}

/// A job that the queue has handed to this process. It holds no truth, so it is harmless to run one
/// early, late or twice.
pub(crate) struct Job<O = Account> {
    pub(crate) id: JobId,
    pub(crate) target: Target,
    /// These two say which queue it came from.
    pub(crate) account: Arc<O>,
    pub(crate) lane: &'static Lane,
}

/// What the queue does with a job that has run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Then {
    Done,
    RunAfter(Duration),
}

impl From<Option<Duration>> for Then {
    fn from(wait: Option<Duration>) -> Self {
        wait.map_or(Self::Done, Self::RunAfter)
    }
}

/// A damaged row needs a person, so it is tried seldom.
impl From<LedgerError> for Then {
    fn from(error: LedgerError) -> Self {
        Self::RunAfter(if error.is_damage() { Duration::from_mins(1) } else { DATABASE_PAUSE })
    }
}

impl<O> Clone for Job<O> {
    fn clone(&self) -> Self {
        Self { target: self.target.clone(), account: self.account.clone(), ..*self }
    }
}

impl<O> Job<O> {
    /// Its order's id, which is empty if it has none.
    pub(crate) fn subject(&self) -> &str {
        self.target.order_id().map_or("", OrderId::as_str)
    }

    /// What a breaker blames for a failure, so that one bad order or task cannot stop the rest.
    pub(crate) fn suspect(&self) -> &str {
        match &self.target {
            Target::Task(task) if task.order_id.is_none() => &task.name,
            _ => self.subject(),
        }
    }
}

impl Runner {
    pub(crate) fn new(ledger: Ledger, accounts: Arc<Accounts>) -> Self {
        let (under_way, running, stopping) = Default::default();
        Self { ledger, accounts, under_way, running, stopping }
    }

    pub(crate) fn is_running(&self, job: Option<JobId>) -> bool {
        job.is_some_and(|job| self.running.lock().contains(&job))
    }

    /// Repeats a write however long the database takes to accept it. `None` means that a row is damaged.
    pub(crate) async fn persist<T, F>(
        &self,
        account: &impl Owner,
        write: impl Fn() -> F,
    ) -> Option<T>
    where
        F: Future<Output = Result<T, LedgerError>>,
    {
        loop {
            let written = match self.note_outage(account).await {
                Ok(()) => write().await,
                Err(error) => Err(error),
            };
            match written {
                Ok(result) => return Some(result),
                Err(error) if error.is_damage() => return None,
                Err(_) => tokio::time::sleep(DATABASE_PAUSE).await,
            }
        }
    }

    /// Keeps the time in which the account could not buy off its orders' deadlines.
    pub(crate) async fn note_outage(&self, account: &impl Owner) -> Result<(), LedgerError> {
        for outage in account.gate().outages() {
            self.ledger.add_outage(account.name(), outage).await?;
        }
        Ok(())
    }
}
