//! The stores that the database has served, and their orders.

use std::sync::Arc;

use shiponce_domain::OrderId;

use super::{database::either, error::LedgerError, handle::Ledger, queue::Queue, row::OrderRow};
use crate::{
    clock::Time,
    order::{
        AccountName, Order,
        binding::{Binding, Bindings, StoreRules},
    },
    pacing::lane::Lane,
};

type BindingRow = (String, Option<String>, String, Option<Time>, Option<String>, Option<Time>);

impl Ledger {
    /// Reads them again, for this process's edits too.
    pub(crate) async fn refresh_bindings(&self) -> Result<Arc<Bindings>, LedgerError> {
        let select =
            "SELECT store_key, name, host, connected_at, progress, last_read_at FROM stores";
        let pause = "SELECT stores_paused_at, stores_resumed_at FROM ledger";
        self.guard(async {
            let _alone = self.known.reading_bindings.lock().await;
            let rows: Vec<BindingRow> =
                either!(&self.reads, pool => sqlx::query_as(select).fetch_all(pool).await)?;
            let (paused_at, resumed_at): (Option<Time>, _) =
                either!(&self.reads, pool => sqlx::query_as(pause).fetch_one(pool).await)?;
            let binding = |(key, name, host, connected_at, progress, last_read_at): BindingRow| {
                let name = name.and_then(|name| name.parse().ok());
                Binding { key, name, host, connected_at, progress, last_read_at }
            };
            let stores = rows.into_iter().map(binding).collect();
            let bindings =
                Arc::new(Bindings { stores, is_paused: paused_at.is_some(), resumed_at });
            *self.known.bindings.lock() = bindings.clone();
            Ok(bindings)
        })
        .await
    }

    /// Binds a store's name to its host, at its first answer. `at` is the store's own time.
    pub(crate) async fn bind_store(
        &self,
        store: &StoreRules,
        at: Time,
    ) -> Result<Arc<Bindings>, LedgerError> {
        let bind = "INSERT INTO stores (store_key, name, host, connected_at) VALUES ($1, $2, $3, $4)
            ON CONFLICT (name) DO UPDATE SET connected_at = $4 WHERE stores.connected_at IS NULL AND stores.host = $3";
        self.guard(async {
            Ok(either!(&self.writes, pool => {
                sqlx::query(bind).bind(new_key()).bind(store.name.as_str()).bind(&store.host).bind(at).execute(pool).await.map(drop)
            })?)
        })
        .await?;
        self.refresh_bindings().await
    }

    /// Gives a store's name and host to `same`, or to a new store. Any other store loses that name.
    pub(crate) async fn identify_store(
        &self,
        store: &StoreRules,
        same: Option<&Binding>,
        (polls, others): (&Lane, [&Lane; 2]),
    ) -> Result<(), LedgerError> {
        let (name, key) = (store.name.as_str(), same.map_or_else(new_key, |it| it.key.clone()));
        let former = same.and_then(|it| it.name.as_ref()).map_or(name, AccountName::as_str);
        let release = "UPDATE stores SET name = NULL WHERE name = $1";
        let take = "INSERT INTO stores (store_key, name, host) VALUES ($1, $2, $3)
            ON CONFLICT (store_key) DO UPDATE SET name = $2, host = $3";
        // The sweep gives these new jobs, in the queues of their new owner.
        let hand_over = "UPDATE tasks SET owner = $1, job = NULL, version = version + 1 WHERE owner = $2 AND lane IN ($3, $4)";
        let end_polls = "DELETE FROM tasks WHERE owner = $1 AND lane = $2";
        self.guard(async {
            either!(Queue::begin(&self.writes).await?, mut open => {
                sqlx::query(release).bind(name).execute(&mut *open).await?;
                sqlx::query(take).bind(&key).bind(name).bind(&store.host).execute(&mut *open).await?;
                sqlx::query(hand_over).bind(name).bind(former).bind(others[0].name).bind(others[1].name).execute(&mut *open).await?;
                sqlx::query(end_polls).bind(former).bind(polls.name).execute(&mut *open).await?;
                Ok(open.commit().await?)
            })
        })
        .await?;
        self.refresh_bindings().await.map(drop)
    }

    pub(super) async fn pause_stores(&self) -> Result<(), LedgerError> {
        self.set_pause("UPDATE ledger SET stores_paused_at = $1").await
    }

    /// It changes nothing unless they are paused.
    pub(crate) async fn resume_stores(&self) -> Result<(), LedgerError> {
        self.set_pause("UPDATE ledger SET stores_paused_at = NULL, stores_resumed_at = $1 WHERE stores_paused_at IS NOT NULL").await
    }

    async fn set_pause(&self, update: &'static str) -> Result<(), LedgerError> {
        self.guard(async {
            Ok(either!(&self.writes, pool => sqlx::query(update).bind(self.now()).execute(pool).await.map(drop))?)
        })
        .await?;
        self.refresh_bindings().await.map(drop)
    }

    /// The orders here that ship parts of one order of a store, the first part first.
    pub(crate) async fn parts_of(&self, key: &str, id: &str) -> Result<Vec<Order>, LedgerError> {
        let select =
            "SELECT * FROM orders WHERE store_key = $1 AND store_order = $2 ORDER BY position + 0";
        self.guard(async {
            let rows: Vec<OrderRow> = either!(&self.reads, pool => sqlx::query_as(select).bind(key).bind(id).fetch_all(pool).await)?;
            rows.into_iter().map(OrderRow::read).collect()
        })
        .await
    }

    /// The orders that their stores have kept waiting for too long by `time`.
    pub(crate) async fn store_alarms(
        &self,
        time: Time,
        limit: u32,
    ) -> Result<Vec<OrderId>, LedgerError> {
        let select = "SELECT order_id FROM orders WHERE store_alarm_at <= $1 ORDER BY store_alarm_at LIMIT $2";
        self.guard(async {
            let ids: Vec<String> = either!(&self.reads, pool => {
                sqlx::query_scalar(select).bind(time).bind(i64::from(limit)).fetch_all(pool).await
            })?;
            Ok(ids.into_iter().filter_map(|id| id.try_into().ok()).collect())
        })
        .await
    }

    /// How many tasks an owner has in a lane that are due by `time`.
    pub(crate) async fn count_tasks(
        &self,
        owner: &AccountName,
        lane: &Lane,
        time: Time,
    ) -> Result<i64, LedgerError> {
        let count = "SELECT COUNT(*) FROM tasks WHERE owner = $1 AND lane = $2 AND due_at <= $3";
        self.guard(async {
            Ok(either!(&self.reads, pool => {
                sqlx::query_scalar(count).bind(owner.as_str()).bind(lane.name).bind(time).fetch_one(pool).await
            })?)
        })
        .await
    }
}

fn new_key() -> String {
    format!("{:016x}", fastrand::u64(..))
}
