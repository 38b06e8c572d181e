//! Manifests, and the labels that they hold. Each write is a transaction of its own.

use std::collections::BTreeSet;

use sqlx::QueryBuilder;

use super::{
    database::{Transaction, either},
    error::LedgerError,
    handle::Ledger,
    manifest_files::write_files,
    queue::Queue,
    row::storable,
};
use crate::{
    manifest::{Entry, Manifest, ManifestState},
    order::edit::World,
};

/// The record, the carrier's message and the version.
type Row = (String, Option<String>, i64);
/// An order's id and its shipment's.
type Hold = (String, String);

impl Ledger {
    /// Stores a manifest with those of its labels that no other has taken meanwhile, unless that leaves none.
    pub(crate) async fn add_manifest(
        &self,
        manifest: Manifest,
    ) -> Result<Option<Manifest>, LedgerError> {
        self.insert_manifest(manifest, false).await
    }

    pub(super) async fn insert_manifest(
        &self,
        mut manifest: Manifest,
        is_recovery: bool,
    ) -> Result<Option<Manifest>, LedgerError> {
        let insert = "INSERT INTO manifests (id, account, state, record, version, updated_at) VALUES ($1, $2, $3, $4, 1, $5)";
        self.guard(async {
            let _turn = self.known.closing.lock().await;
            let mut transaction = self.begin_at_home(is_recovery).await?;
            let taken = hold(&mut transaction, &manifest, holds(&manifest)).await?;
            manifest.entries.retain(|entry| taken.contains(entry.order_id.as_str()));
            if manifest.entries.is_empty() {
                return Ok(None);
            }
            let (state, record) =
                (<&str>::from(manifest.state()), serde_json::json!(manifest).to_string());
            either!(transaction, mut transaction => {
                let query = sqlx::query(insert).bind(&manifest.id).bind(manifest.account.as_str());
                query.bind(state).bind(record).bind(self.now()).execute(&mut *transaction).await?;
                transaction.commit().await?;
            });
            self.home.check_file()?;
            Ok(Some(manifest))
        })
        .await
    }

    /// Applies `edit` to a manifest, again if another process changes it first. `None` means that there
    /// is no such manifest.
    pub(crate) async fn edit_manifest<T>(
        &self,
        id: &str,
        edit: impl Fn(&mut Manifest, &World) -> T,
    ) -> Result<Option<(T, Manifest)>, LedgerError> {
        self.rewrite_manifest(id, false, edit).await
    }

    pub(super) async fn rewrite_manifest<T>(
        &self,
        id: &str,
        is_recovery: bool,
        edit: impl Fn(&mut Manifest, &World) -> T,
    ) -> Result<Option<(T, Manifest)>, LedgerError> {
        loop {
            let Some((old, version)) = self.versioned_manifest(id).await? else { return Ok(None) };
            let mut new = old.clone();
            let result = edit(&mut new, &self.world());
            if new == old || self.guard(self.swap(&old, &new, version, is_recovery)).await? {
                if new.state() != old.state() && new.state() != ManifestState::Done {
                    tracing::warn!(id, state = %new.state(), reason = new.reason, "a manifest is not made");
                }
                return Ok(Some((result, new)));
            }
        }
    }

    /// It is false if the manifest no longer has that version, and then nothing was written.
    async fn swap(
        &self,
        old: &Manifest,
        new: &Manifest,
        version: i64,
        is_recovery: bool,
    ) -> Result<bool, LedgerError> {
        let update = "UPDATE manifests SET state = $1, record = $2, carrier_message = $3, updated_at = $4, version = version + 1
            WHERE id = $5 AND version = $6";
        let (state, record) = (<&str>::from(new.state()), serde_json::json!(new).to_string());
        let mut transaction = self.begin_at_home(is_recovery).await?;
        let changed = either!(&mut transaction, open => {
            let query = sqlx::query(update).bind(state).bind(record).bind(new.carrier_message.as_deref().map(storable));
            query.bind(self.now()).bind(&new.id).bind(version).execute(&mut **open).await?.rows_affected()
        });
        if changed == 0 {
            return Ok(false);
        }
        let (before, after) = (holds(old), holds(new));
        free(&mut transaction, new, &before - &after).await?;
        hold(&mut transaction, new, &after - &before).await?;
        write_files(&mut transaction, new, self.now()).await?;
        either!(transaction, transaction => transaction.commit().await)?;
        self.home.check_file().map(|()| true)
    }

    /// Until a restored database has been made safe, only that work may write to it.
    async fn begin_at_home(&self, is_recovery: bool) -> Result<Transaction, LedgerError> {
        let transaction = Queue::begin(&self.writes).await?;
        if !is_recovery {
            self.home.check()?;
        }
        Ok(transaction)
    }

    pub(crate) async fn manifest(&self, id: &str) -> Result<Option<Manifest>, LedgerError> {
        Ok(self.versioned_manifest(id).await?.map(|(manifest, _)| manifest))
    }

    async fn versioned_manifest(&self, id: &str) -> Result<Option<(Manifest, i64)>, LedgerError> {
        let select = "SELECT record, carrier_message, version FROM manifests WHERE id = $1";
        self.guard(async {
            let row: Option<Row> = either!(&self.reads, pool => sqlx::query_as(select).bind(storable(id)).fetch_optional(pool).await)?;
            row.map(read).transpose()
        })
        .await
    }

    /// The newest first, from the one before the id `after`.
    pub(crate) async fn manifests(
        &self,
        state: Option<ManifestState>,
        after: Option<&str>,
        limit: u32,
    ) -> Result<Vec<Manifest>, LedgerError> {
        let select = "SELECT record, carrier_message, version FROM manifests
            WHERE id < $1 AND state = COALESCE($2, state) ORDER BY id DESC LIMIT $3";
        self.guard(async {
            let rows: Vec<Row> = either!(&self.reads, pool => {
                let query = sqlx::query_as(select).bind(storable(after.unwrap_or("~"))).bind(state.map(<&str>::from));
                query.bind(i64::from(limit)).fetch_all(pool).await
            })?;
            rows.into_iter().map(|row| Ok(read(row)?.0)).collect()
        })
        .await
    }

    /// The id and the account of each manifest in a state that few are in.
    pub(crate) async fn manifests_in(
        &self,
        state: ManifestState,
    ) -> Result<Vec<(String, String)>, LedgerError> {
        let select = "SELECT id, account FROM manifests WHERE state = $1 ORDER BY id";
        self.guard(async {
            Ok(either!(&self.reads, pool => sqlx::query_as(select).bind(<&str>::from(state)).fetch_all(pool).await)?)
        })
        .await
    }
}

fn read((record, carrier_message, version): Row) -> Result<(Manifest, i64), LedgerError> {
    let mut manifest: Manifest = serde_json::from_str(&record)
        .map_err(|error| LedgerError::damage(format!("a manifest is damaged: {error}")))?;
    manifest.carrier_message = carrier_message;
    Ok((manifest, version))
}

/// They are sorted, since processes that lock rows in the same order cannot deadlock.
fn holds(manifest: &Manifest) -> BTreeSet<Hold> {
    manifest.held().map(|it: &Entry| (it.order_id.to_string(), storable(&it.shipment_id))).collect()
}

/// It returns the ids of the orders whose labels no other manifest held.
async fn hold(
    transaction: &mut Transaction,
    manifest: &Manifest,
    labels: BTreeSet<Hold>,
) -> sqlx::Result<BTreeSet<String>> {
    let mut taken = BTreeSet::new();
    for labels in Vec::from_iter(labels).chunks(500) {
        let ids: Vec<String> = either!(&mut *transaction, open => {
            let mut query = QueryBuilder::new("INSERT INTO manifest_labels (order_id, account, shipment_id, manifest_id) ");
            query.push_values(labels, |mut values, (order_id, shipment_id)| {
                values.push_bind(order_id).push_bind(manifest.account.as_str()).push_bind(shipment_id).push_bind(&manifest.id);
            });
            query.push(" ON CONFLICT DO NOTHING RETURNING order_id");
            query.build_query_scalar().persistent(false).fetch_all(&mut **open).await
        })?;
        taken.extend(ids);
    }
    Ok(taken)
}

async fn free(
    transaction: &mut Transaction,
    manifest: &Manifest,
    labels: BTreeSet<Hold>,
) -> sqlx::Result<()> {
    for labels in Vec::from_iter(labels).chunks(500) {
        either!(&mut *transaction, open => {
            let mut query = QueryBuilder::new("DELETE FROM manifest_labels WHERE manifest_id = ");
            query.push_bind(&manifest.id).push(" AND order_id IN ");
            super::read::push_list(&mut query, labels.iter().map(|(order_id, _)| order_id.as_str()));
            query.build().persistent(false).execute(&mut **open).await.map(drop)
        })?;
    }
    Ok(())
}
