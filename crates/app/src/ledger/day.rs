//! Finds the labels that are on no manifest.

use std::time::Duration;

use super::{database::either, error::LedgerError, handle::Ledger, listing::Listed, terms};
use crate::{
    manifest::{ManifestState, day::Day},
    order::AccountName,
};

const DAY: Duration = Duration::from_hours(24);

impl Ledger {
    /// Sorts the account's labels that are on no manifest, from those of `days_back` days ago.
    pub(crate) async fn day(
        &self,
        account: &AccountName,
        days_back: u32,
    ) -> Result<Day, LedgerError> {
        let select = "SELECT * FROM orders WHERE position IN (SELECT position FROM search_terms WHERE term BETWEEN $1 AND $2 AND position + 0 > $3)
            AND NOT EXISTS (SELECT 1 FROM manifest_labels AS held
                WHERE held.order_id = orders.order_id AND held.account = orders.account AND held.shipment_id = orders.shipment_id)
            ORDER BY position LIMIT 1000";
        let (world, mut day, mut after) = (self.world(), Day::default(), 0_i64);
        // Today is at most a day from UTC's anywhere.
        let first = terms::ship_day(account, (self.now() - (days_back + 1) * DAY).date_in_utc());
        let last = terms::ship_day(account, jiff::civil::Date::MAX);
        loop {
            let rows: Vec<Listed> = self.guard(async {
                Ok(either!(&self.reads, pool => sqlx::query_as(select).bind(&first).bind(&last).bind(after).fetch_all(pool).await)?)
            }).await?;
            let Some(end) = rows.last().map(|row| row.position) else { return Ok(day) };
            for Listed { row, .. } in rows {
                let id = row.order_id.parse();
                match row.read() {
                    Ok(order) => day.add(&order, &world),
                    Err(error) => day.held_back.extend(id.map(|id| (id, error.to_string()))),
                }
            }
            after = end;
        }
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
