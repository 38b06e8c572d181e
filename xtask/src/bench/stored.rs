//! A database that the last release filled over a year, upgraded.

use std::{
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::shipments::Bench;
use crate::{service::Installation, shell::read};

pub struct Stored {
    pub installation: Installation,
    /// From the start of today's binary until it was ready.
    pub upgrade: Duration,
}

impl Stored {
    pub async fn new(
        bench: &Bench<'_>,
        released: &Path,
        carrier: &str,
        orders: u32,
    ) -> Result<Self> {
        let mut installation = Installation::new(released, bench.cluster)?;
        let creator = installation.start(carrier, "").await?;
        creator.api.until_ready().await?;
        creator.stop().await?;

        let url = installation.database_url.clone();
        // In a database that grew over time, autovacuum has done this, and the disk has caught up.
        let settle = || {
            for sql in ["VACUUM ANALYZE", "CHECKPOINT"] {
                bench.cluster.map(|cluster| cluster.query(&url, sql)).transpose()?;
            }
            anyhow::Ok(())
        };
        match bench.cluster {
            Some(cluster) => cluster.query(&url, &fill(orders, "''::bytea")),
            None => {
                let sql = format!(
                    "PRAGMA cache_size = -500000; PRAGMA journal_mode = OFF; {}",
                    fill(orders, "x''")
                );
                read(Command::new("sqlite3").args([url.trim_start_matches("sqlite://"), &sql]))
            }
        }?;
        settle()?;

        installation.upgrade_to(&bench.rig.shiponce);
        let start = Instant::now();
        let upgrader = installation.start(carrier, "").await?;
        upgrader.api.until_ready_within(Duration::from_mins(10)).await?;
        let upgrade = start.elapsed();
        upgrader.stop().await?;
        settle()?;
        Ok(Self { installation, upgrade })
    }
}

/// Stores settled orders in the release's format, spread over 2025. Each has an attempt, search terms and a
/// request of the usual size.
/// One in fifty was rejected, and a few have other troubles.
fn fill(orders: u32, no_bytes: &str) -> String {
    let time = format!("1735689600000000 + n * {}", 365 * 86_400_000_000 / u64::from(orders));
    let request = "x".repeat(550);
    format!(
        r#"INSERT INTO orders (order_id, version, state, in_doubt, digest, details, key_number, needs_new_key, attempts_used,
            request, on_doubt, key_retention, first_sent_at,
            ages_from, last_entry, shipment_id, tracking_number, duplicates, created_at, updated_at, booked_at, given_fields)
        WITH RECURSIVE numbers (n) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {orders})
        SELECT 'order-' || n, 3,
            CASE WHEN n % 5000 = 0 THEN 'unknown' WHEN n % 5000 = 1 THEN 'failed' WHEN n % 50 = 2 THEN 'rejected' ELSE 'shipped' END,
            n % 5000 = 0, {no_bytes},
            '{{"to":{{"name":"Desk ' || (n * 31 % 100003) || '","phone":"03' || (n * 7919 % 99999989) || '","postal_code":"1000001"}}}}',
            1, FALSE, 1, '{request}', 'resend', 86400000000, {time},
            {time}, 1, 'shp_' || n, '1Z' || (n * 7919 % 9999991), CASE WHEN n % 9000 = 3 THEN '["shp_0"]' END, {time}, {time},
            CASE WHEN n % 5000 > 1 AND n % 50 <> 2 THEN {time} END, 'to'
        FROM numbers;
        INSERT INTO search_terms SELECT position, term FROM (
            SELECT position, 'a' || account AS term FROM orders
            UNION ALL SELECT position, 'i' || order_id FROM orders
            UNION ALL SELECT position, 'i' || shipment_id FROM orders
            UNION ALL SELECT position, 'i' || tracking_number FROM orders
            UNION ALL SELECT position, 'ndesk' || position FROM orders
            UNION ALL SELECT position, 'p03' || position FROM orders
        ) AS terms ORDER BY position, term;
        INSERT INTO tallies SELECT state, '', COUNT(*) FROM orders GROUP BY state;
        INSERT INTO history (order_id, number, kind, key_number, started_at, ended_at, class, may_have_booked, shipment_id)
        SELECT order_id, 1, 'send', 1, created_at, updated_at, 'success', FALSE, shipment_id FROM orders"#
    )
}
