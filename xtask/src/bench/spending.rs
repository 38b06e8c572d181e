//! Summing up and listing a year of purchases.

use std::{process::Command, time::Instant};

use anyhow::{Result, ensure};
use serde_json::Value;
use shiponce_testkit::sandbox::Sandbox;

use super::{report::Reach::AtMost, shipments::Bench};
use crate::{
    service::{Api, Installation},
    shell::read,
};

impl Bench<'_> {
    pub async fn spending(&self) -> Result<()> {
        let purchases = self.rig.scaled(1_000_000);
        let mut report = self.report(&format!("A year of {purchases} purchases"));
        let carrier = Sandbox::new().serve(([127, 0, 0, 1], 0).into())?;
        let installation = Installation::new(&self.rig.shiponce, self.cluster)?;
        let start = async || {
            let service = installation.start(&carrier.url(), "").await?;
            service.api.until_ready().await?;
            anyhow::Ok(service)
        };
        start().await?.stop().await?;
        self.store(&installation.database_url, purchases)?;

        let service = start().await?;
        let api = &service.api;
        // What all the rows add up to, as `fill` writes them.
        let cents: u64 =
            (0..u64::from(purchases)).filter(|n| n % 100 != 7).map(|n| 500 + n % 1999).sum();
        for _ in 0..self.rig.rounds {
            let (year, time) = timed(api, "spending?since=2025-01-01&until=2025-12-31").await?;
            let amounts = year["total"]["amounts"].as_array().into_iter().flatten();
            let digits = amounts.map(|it| it["cost"].as_str().unwrap_or_default().replace('.', ""));
            let summed = digits.map(|it| it.parse::<u64>()).sum::<Result<u64, _>>()?;
            ensure!(
                year["total"]["labels"] == purchases && summed == cents,
                "the year came to {}",
                year["total"]
            );
            report.add("totals of the year, ms", time, AtMost(1000.0));
            for (name, path, most) in [
                ("totals of a month", "spending?since=2025-06-01&until=2025-06-30", 200.0),
                ("totals of one account", "spending?account=account-1", 1000.0),
                ("a page from December", "purchases?limit=500&since=2025-12-01", 100.0),
                ("a page of refunds owed", "purchases?limit=500&refund=pending", 100.0),
            ] {
                report.add(&format!("{name}, ms"), timed(api, path).await?.1, AtMost(most));
            }
        }

        let (memory, start) = (service.peak_memory()?, Instant::now());
        let lines = api.count_lines("/api/purchases?format=csv&since=2025-01-01").await?;
        ensure!(lines == purchases as usize + 1, "the export had {lines} lines");
        report.add("export of all, s", start.elapsed().as_secs_f64(), None);
        report.add(
            "growth of peak memory meanwhile, MiB",
            service.peak_memory()? - memory,
            AtMost(64.0),
        );
        service.stop().await?;
        report.print();
        Ok(())
    }

    fn store(&self, url: &str, purchases: u32) -> Result<()> {
        let Some(cluster) = self.cluster else {
            let rows = fill(purchases, "date(1735689600 + seconds, 'unixepoch')");
            let sql = format!("PRAGMA cache_size = -500000; {rows}");
            return read(Command::new("sqlite3").args([url.trim_start_matches("sqlite://"), &sql]))
                .map(drop);
        };
        let rows = fill(
            purchases,
            "to_char(DATE '2025-01-01' + CAST(seconds / 86400 AS INTEGER), 'YYYY-MM-DD')",
        );
        // In a database that grew over time, autovacuum has done this, and the disk has caught up.
        [&rows, "VACUUM ANALYZE", "CHECKPOINT"]
            .into_iter()
            .try_for_each(|sql| cluster.query(url, sql).map(drop))
    }
}

/// An answer, and the milliseconds that it took.
async fn timed(api: &Api, path: &str) -> Result<(Value, f64)> {
    let start = Instant::now();
    let answer = api.get(&format!("/api/{path}")).await?;
    let time = start.elapsed();
    Ok((answer.parse()?, time.as_secs_f64() * 1000.0))
}

/// Spreads purchases over 2025, among three accounts with four services each and in two currencies. One in
/// fifty was voided, and one in a hundred has no known cost. `day` is the SQL for the day of `seconds`.
fn fill(purchases: u32, day: &str) -> String {
    format!(
        r#"INSERT INTO purchases (order_id, account, shipment_id, service, origin, grams, tracking_numbers, cost, currency, refund, bought_at, day)
        WITH RECURSIVE numbers (n) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {purchases})
        SELECT 'order-' || n, 'account-' || (n % 3), 'shp_' || n, 'SERVICE_NUMBER_' || (n % 4), 'main', 500, '["1Z' || n || '"]',
            CASE WHEN n % 100 <> 7 THEN 500 + n % 1999 END,
            CASE WHEN n % 100 = 7 THEN NULL WHEN n % 3 = 0 THEN 'EUR' ELSE 'USD' END,
            CASE WHEN n % 1000 = 0 THEN 'pending' WHEN n % 50 = 0 THEN 'granted' END,
            (1735689600 + seconds) * 1000000, {day}
        FROM (SELECT n, n * 365 * 86400 / {purchases} AS seconds FROM numbers) AS timed"#
    )
}
