//! One process's hold on the ledger. The other files add its methods.

use std::{
    collections::{BTreeMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::{
    database::Pool,
    error::{LedgerError, within_deadline},
    home::Home,
    queue::Queue,
    request::Request,
    url::DatabaseUrl,
};
use crate::{
    clock::{Clock, Time},
    order::{
        AccountName, State,
        binding::Bindings,
        edit::World,
        rules::{Directory, Installation},
    },
    panics::Panics,
    throttle::Throttle,
};

/// Its clones share everything. The writer runs until the last is dropped.
#[derive(Clone)]
pub(crate) struct Ledger {
    pub(super) shared: Arc<Shared>,
    pub(super) requests: mpsc::UnboundedSender<Box<dyn Request>>,
}

/// What the ledger and its writer share.
pub(crate) struct Shared {
    pub(crate) queue: Queue,
    pub(crate) panics: Arc<Panics>,
    pub(crate) clock: Arc<Clock>,
    pub(super) url: DatabaseUrl,
    pub(super) writes: Pool,
    pub(super) reads: Pool,
    pub(super) home: Arc<Home>,
    pub(super) directory: Arc<dyn Directory>,
    pub(super) installation: Arc<Installation>,
    pub(super) keep_labels: Duration,
    pub(super) known: Known,
}

/// What this process last learnt from the database, or about it.
#[derive(Default)]
pub(super) struct Known {
    /// The version that a new order begins with.
    pub(super) first_version: AtomicI64,
    /// Whether the database has its accounts' mode.
    pub(super) has_mode: AtomicBool,
    /// How long each account has been out in all, and the end of the last outage in that total.
    pub(super) outage_totals: Mutex<Arc<BTreeMap<AccountName, Duration>>>,
    pub(super) outage_ends: Mutex<BTreeMap<AccountName, Time>>,
    /// The stores that the database has served.
    pub(super) bindings: Mutex<Arc<Bindings>>,
    /// Held while those are read, so that an older reading never replaces a newer.
    pub(super) reading_bindings: tokio::sync::Mutex<()>,
    /// Held while a day's labels are read or taken, so that this work never has more than one of the
    /// connections that orders need.
    pub(super) closing: tokio::sync::Mutex<()>,
    /// The other processes that are running.
    pub(super) peers: Mutex<HashSet<String>>,
    pub(super) failed_heartbeat: Mutex<Option<LedgerError>>,
    /// The writer's latest commit of a change, if that failed, and when on the steady clock.
    pub(super) failed_commit: Mutex<Option<(Duration, LedgerError)>>,
    pub(super) counts: tokio::sync::Mutex<Option<(Time, Counts)>>,
    failures: Throttle,
}

#[derive(Clone)]
pub(crate) struct Counts {
    /// Has every state.
    pub(crate) by_state: BTreeMap<State, i64>,
    pub(crate) booked_twice: i64,
    pub(crate) in_doubt: i64,
    /// Has every reason.
    pub(crate) attention: BTreeMap<crate::order::attention::Reason, i64>,
    /// How many orders are open, for each account that has any.
    pub(crate) open_by_account: BTreeMap<String, i64>,
}

impl Shared {
    pub(crate) fn now(&self) -> Time {
        self.clock.now()
    }

    /// What an edit that is made now may know.
    pub(crate) fn world(&self) -> World {
        World {
            clock: self.clock.read(),
            outages: self.known.outage_totals.lock().clone(),
            directory: self.directory.clone(),
            installation: self.installation.clone(),
            bindings: self.known.bindings.lock().clone(),
        }
    }

    /// Bounds the wait for `work`, and logs its failure.
    pub(super) async fn guard<T>(
        &self,
        work: impl Future<Output = Result<T, LedgerError>>,
    ) -> Result<T, LedgerError> {
        within_deadline(work).await.inspect_err(|error| self.log_failure(error))
    }

    pub(super) fn log_failure(&self, error: &LedgerError) {
        if let Some(count) = self.known.failures.allow() {
            tracing::error!(%error, count, "the database failed");
        }
    }
}

impl std::ops::Deref for Ledger {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}
