//! Makes a database that was restored from a backup safe to send from.

use futures_util::future::join_all;

use super::{
    connect::{connect, lock},
    database::either,
    error::LedgerError,
    handle::Ledger,
    home::NOWHERE,
    request::Header,
    task::Target,
    url::DatabaseUrl,
};

/// When `serve --restored` acts.
#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum Restored {
    /// Unless that was already done for this restore
    Once,
    /// Whatever was done before
    Always,
}

impl Ledger {
    /// Runs at every start, under the migration lock and before anything is sent.
    pub(super) async fn recover_at_start(&self, flag: Option<Restored>) -> Result<(), LedgerError> {
        let is_forced = match flag {
            Some(Restored::Once) => !self.is_marked_copy().await?,
            _ => flag.is_some(),
        };
        // A flag that is added later must act, whatever was restored in between.
        self.unmark_copy().await?;
        if is_forced || self.is_copy().await? {
            self.recover().await?;
        } else if flag.is_some() {
            tracing::warn!(
                "--restored is skipped: it has already acted on this copy of the database. Remove the flag, or force it with --restored=always"
            );
        }
        self.move_in().await?;
        if flag.is_some() { self.mark_copy().await } else { Ok(()) }
    }

    /// Deals with a restore or a failover that a new connection has shown. Until then no order is edited.
    pub(crate) async fn recover_if_restored(&self) -> Result<(), LedgerError> {
        if self.home.is_in_question() {
            // Only one process does it, and the others find it done.
            let lock = async { lock(&self.url).await.map_err(LedgerError::new) };
            let _alone = lock.await.inspect_err(|error| self.log_failure(error))?;
            if self.is_copy().await? {
                self.recover().await?;
            } else {
                self.move_in().await?;
            }
        }
        self.home.check().inspect_err(|error| self.log_failure(error))
    }

    /// Says that the database was only moved to where it is, so that its next start takes it for no copy.
    pub(crate) async fn accept_move(url: &DatabaseUrl) -> anyhow::Result<()> {
        anyhow::ensure!(!url.is_new_file(), "there is no such file");
        let connected = connect(url).await?;
        Ok(connected.home.settle(&connected.writes).await?)
    }

    pub(crate) async fn recover(&self) -> Result<(), LedgerError> {
        // If this is cut short, the next start must finish it.
        self.leave_home().await?;
        self.pause_stores().await?;
        self.raise_versions().await?;
        self.recount().await?;
        let (mut count, mut after) = (0, 0);
        loop {
            let unfinished = self.unfinished(after).await?;
            let Some((last, _)) = unfinished.last() else { break };
            after = *last;
            let doubt = |(_, id)| {
                let header = Header { is_recovery: true, ..Header::new(Target::Order(id), 0) };
                self.edit_order(header, |order| order.doubt_after_restore())
            };
            for edited in join_all(unfinished.into_iter().map(doubt)).await {
                match edited {
                    Ok(edited) => {
                        count += usize::from(edited.is_some_and(|(was_open, _)| was_open))
                    }
                    // Nothing can be sent for it either.
                    Err(error) if error.is_damage() => {}
                    Err(error) => return Err(error),
                }
            }
        }
        self.doubt_manifests().await?;
        self.forget_counts().await;
        self.move_in().await?;
        tracing::warn!(
            count,
            "restored: the open orders are now unknown. Check at the carrier before acting on any other: it may have been shipped or voided since the backup"
        );
        Ok(())
    }

    /// Whether the database is not where it last ran. One that has never stored its home gives no evidence.
    async fn is_copy(&self) -> Result<bool, LedgerError> {
        self.guard(async {
            let stored: Option<String> = either!(&self.writes, pool => {
                sqlx::query_scalar("SELECT home FROM ledger").fetch_one(pool).await
            })?;
            let here = self.home.here(&self.writes).await?;
            Ok(stored.is_some_and(|stored| stored != here))
        })
        .await
    }

    /// Makes every later start, too, take the database for a copy, until [`move_in`](Self::move_in).
    async fn leave_home(&self) -> Result<(), LedgerError> {
        let update = "UPDATE ledger SET home = $1";
        self.guard(async {
            Ok(either!(&self.writes, pool => sqlx::query(update).bind(NOWHERE).execute(pool).await.map(drop))?)
        })
        .await
    }

    async fn move_in(&self) -> Result<(), LedgerError> {
        self.guard(async { Ok(self.home.settle(&self.writes).await?) }).await?;
        self.refresh_bindings().await?;
        self.home.set_in_question(false);
        // A failover may have come in between, and its sign was just cleared.
        let is_copy = self.is_copy().await;
        if !matches!(is_copy, Ok(false)) {
            self.home.set_in_question(true);
        }
        is_copy.map(drop)
    }
}
