//! Finds the labels that are on no manifest.

use std::{
    collections::{BTreeSet, HashMap},
    num::NonZeroU32,
    time::Duration,
};

use shiponce_domain::OrderId;
use sqlx::{AssertSqlSafe, QueryBuilder};

use super::{
    database::either, error::LedgerError, handle::Ledger, read::push_list, row::OrderRow, terms,
};
use crate::{
    manifest::{Manifest, ManifestState, day::Day},
    order::AccountName,
};

const DAY: Duration = Duration::from_hours(24);
/// How many orders one query reads. Each is found by its key, in a query that is planned afresh, so no
/// plan walks the table.
const BATCH: usize = 500;

impl Ledger {
    /// Sorts the account's labels that are on no manifest, from those of `days_back` days ago.
    pub(crate) async fn day(
        &self,
        account: &AccountName,
        days_back: u32,
    ) -> Result<Day, LedgerError> {
        let select = "SELECT position FROM search_terms WHERE term BETWEEN $1 AND $2";
        // Today is at most a day from UTC's anywhere.
        let first = terms::ship_day(account, (self.now() - (days_back + 1) * DAY).date_in_utc());
        let last = terms::ship_day(account, jiff::civil::Date::MAX);
        let _turn = self.guard(async { Ok(self.known.closing.lock().await) }).await?;
        let mut positions: Vec<i64> = self.guard(async {
            Ok(either!(&self.reads, pool => sqlx::query_scalar(select).bind(first).bind(last).persistent(false).fetch_all(pool).await)?)
        }).await?;
        positions.sort_unstable();
        let (world, mut day) = (self.world(), Day::default());
        for positions in positions.chunks(BATCH) {
            let rows = self.guard(self.on_no_manifest(positions)).await?;
            let restored = self.guard(self.keys_at_restore(&rows)).await?;
            for row in rows {
                let (id, restored_key) = (row.order_id.parse(), restored.get(&row.order_id));
                match row.read() {
                    Ok(order) => day.add(&order, restored_key.copied(), &world),
                    Err(error) => day.held_back.extend(id.map(|id| (id, error.to_string()))),
                }
            }
        }
        Ok(day)
    }

    async fn on_no_manifest(&self, positions: &[i64]) -> Result<Vec<OrderRow>, LedgerError> {
        let positions = positions.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
        // PostgreSQL may turn NOT EXISTS into a join that reads every hold. It leaves this form alone.
        let select = AssertSqlSafe(format!(
            "SELECT * FROM orders WHERE position IN ({positions}) AND (SELECT 1 FROM manifest_labels AS held
                WHERE held.order_id = orders.order_id AND held.account = orders.account AND held.shipment_id = orders.shipment_id) IS NULL
            ORDER BY position + 0"
        ));
        Ok(
            either!(&self.reads, pool => sqlx::query_as(select).persistent(false).fetch_all(pool).await)?,
        )
    }

    /// For each of the orders that a restore found open, the key that it then had.
    async fn keys_at_restore(
        &self,
        orders: &[OrderRow],
    ) -> Result<HashMap<String, NonZeroU32>, LedgerError> {
        if orders.is_empty() {
            return Ok(HashMap::new());
        }
        let keys: Vec<(String, i64)> = either!(&self.reads, pool => {
            let mut query = QueryBuilder::new("SELECT order_id, MAX(key_number) FROM history WHERE kind = 'restore' AND order_id IN ");
            push_list(&mut query, orders.iter().map(|row| row.order_id.as_str()));
            query.push(" GROUP BY order_id").build_query_as().persistent(false).fetch_all(pool).await
        })?;
        let read = |(id, key)| Some((id, NonZeroU32::new(u32::try_from(key).ok()?)?));
        Ok(keys.into_iter().filter_map(read).collect())
    }

    /// The orders whose labels have been voided or replaced since they were put on `manifest`.
    pub(crate) async fn withdrawn_from(
        &self,
        manifest: &Manifest,
    ) -> Result<BTreeSet<OrderId>, LedgerError> {
        let mut withdrawn = BTreeSet::new();
        for entries in manifest.entries.chunks(BATCH) {
            let rows: Vec<OrderRow> = self.guard(async {
                Ok(either!(&self.reads, pool => {
                    let mut query = QueryBuilder::new("SELECT * FROM orders WHERE order_id IN ");
                    push_list(&mut query, entries.iter().map(|entry| entry.order_id.as_str()));
                    query.build_query_as().persistent(false).fetch_all(pool).await
                })?)
            }).await?;
            let labels: HashMap<_, _> =
                entries.iter().map(|entry| (&entry.order_id, &entry.shipment_id)).collect();
            for order in rows.into_iter().filter_map(|row| row.read().ok()) {
                let own = order.shipment().filter(|own| !own.may_be_void());
                if own.map(|own| &own.name.id) != labels.get(&order.id).copied() {
                    withdrawn.insert(order.id);
                }
            }
        }
        Ok(withdrawn)
    }

    /// An unfinished manifest may have been sent since the backup. One that was made since is lost, so
    /// an unknown manifest stands in for it, and holds today's labels until a person has checked.
    pub(super) async fn doubt_manifests(&self) -> Result<(), LedgerError> {
        for state in [ManifestState::Pending, ManifestState::Unknown] {
            for (id, _) in self.manifests_in(state).await? {
                match self
                    .rewrite_manifest(&id, true, |it, world| {
                        it.doubt_after_restore(world.clock.time)
                    })
                    .await
                {
                    Err(error) if !error.is_damage() => return Err(error),
                    _ => {}
                }
            }
        }
        for (account, _) in self.directory.hosts() {
            for close in self.day(&account, 0).await?.closes {
                self.insert_manifest(close.into_stand_in(), true).await?;
            }
        }
        Ok(())
    }
}
