//! Opens the ledger, and makes it safe to send from.

use std::{sync::Arc, time::Duration};

use super::{
    activity,
    connect::{Connected, connect},
    counts,
    handle::{Ledger, Shared},
    index, installation, purchases,
    queue::Queue,
    recovery::Restored,
    url::DatabaseUrl,
    writer::{Listener, Writer},
};
use crate::{clock::Clock, order::rules::Directory};

#[derive(Clone)]
pub(crate) struct Options {
    pub(crate) clock: Arc<Clock>,
    pub(crate) directory: Arc<dyn Directory>,
    pub(crate) listener: Arc<dyn Listener>,
    /// How long a job that has begun may take to claim its call.
    pub(crate) lease: Duration,
    /// How long a label's file is kept.
    pub(crate) keep_labels: Duration,
    /// Whether the carrier is the built-in sandbox.
    pub(crate) is_sandbox: bool,
    /// Treats the database as restored from a backup, even without evidence of that.
    pub(crate) restored: Option<Restored>,
}

impl Ledger {
    /// Opens the database, creating and migrating it as needed.
    pub(crate) async fn open(url: &DatabaseUrl, options: Options) -> anyhow::Result<Self> {
        let Options { clock, directory, listener, lease, keep_labels, is_sandbox, restored } =
            options;
        let Connected { writes, reads, jobs, home, _lock } = connect(url).await?;
        let installation = installation::enter(&writes, &*directory, is_sandbox).await?.into();
        index::catch_up(&writes).await?;
        purchases::catch_up(&writes, &*directory).await?;
        counts::merge(&writes).await?;
        activity::forget_old(&writes, clock.now()).await?;

        let (queue, url, (panics, known)) =
            (Queue::new(&jobs, lease)?, url.clone(), Default::default());
        let shared = Arc::new(Shared {
            queue,
            panics,
            clock,
            url,
            writes,
            reads,
            home,
            directory,
            installation,
            keep_labels,
            known,
        });
        let ledger = Self { requests: Writer { ledger: shared.clone(), listener }.spawn(), shared };
        ledger.refresh_outages().await?;
        ledger.read_first_version().await?;
        ledger.recover_at_start(restored).await?;
        Ok(ledger)
    }
}
