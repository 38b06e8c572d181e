//! A store's first read, and a slow carrier behind a store.

use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use serde_json::Value;
use shiponce_testkit::sandbox::{
    Sandbox,
    store::{Kind, Order, Store},
};
use tokio::time::sleep;

use super::{
    backlog::SLOTS,
    report::Reach::{AtLeast, AtMost},
    shipments::Bench,
};
use crate::service::{Api, Installation, Service, eventually};

/// Five times the rate of Shopify's largest usual plan. That keeps the run short, and the bucket still limits it.
const RESTORE_RATE: u32 = 5000;
const LATENCY: Duration = Duration::from_millis(200);

impl Bench<'_> {
    pub async fn first_read(&self) -> Result<()> {
        let orders = self.rig.scaled(10_000);
        for kind in [Kind::WooCommerce, Kind::Shopify] {
            let mut report =
                self.report(&format!("A first read of {orders} open orders at {kind:?}"));
            for _ in 0..self.rig.rounds {
                let store = Store::new(kind);
                store.set_restore_rate(RESTORE_RATE);
                for age in (0..orders).rev() {
                    store.set_clock(move || {
                        SystemTime::now() - Duration::from_secs(600 + u64::from(age / 300))
                    });
                    store.place(Order::default());
                }
                store.set_clock(SystemTime::now);
                let (server, start) = (store.serve(([127, 0, 0, 1], 0).into())?, Instant::now());
                let (shiponce, _installation) =
                    self.serve(kind, (&server.url(), &server.url()), "").await?;
                let mut most_to_read = 0;
                while shiponce.api.metric(r#"shiponce_orders{state="draft"}"#).await?
                    < orders.into()
                {
                    most_to_read = most_to_read
                        .max(status(&shiponce.api).await?["orders_to_read"].as_u64().unwrap_or(0));
                    sleep(Duration::from_millis(250)).await;
                }
                ensure!(most_to_read > 0, "the status showed no progress");
                report.add("seconds", start.elapsed().as_secs_f64(), None);
                report.add(
                    "requests for each order",
                    store.requests() as f64 / f64::from(orders),
                    None,
                );
                report.add("requests that were throttled", store.throttled() as f64, AtMost(0.0));
                report.add("peak memory, MiB", shiponce.peak_memory()?, AtMost(150.0));
                shiponce.stop().await?;
            }
            report.print();
        }
        Ok(())
    }

    /// The orders are read, checked, bought, tracked and told all at once.
    pub async fn slow_carrier_with_a_store(&self) -> Result<()> {
        let orders = self.rig.scaled(SLOTS * 50) as usize;
        let mut report =
            self.report(&format!("A store's orders, carrier taking {LATENCY:?}, {SLOTS} slots"));
        for _ in 0..self.rig.rounds {
            let (store, carrier) =
                (Store::new(Kind::WooCommerce), Sandbox::builder().latency(LATENCY).build());
            let loopback = ([127, 0, 0, 1], 0).into();
            let servers = (store.serve(loopback)?, carrier.serve(loopback)?);
            let flags = format!("--concurrency {SLOTS}");
            let (shiponce, _installation) =
                self.serve(Kind::WooCommerce, (&servers.0.url(), &servers.1.url()), &flags).await?;
            eventually(
                "the first read",
                async || Ok(status(&shiponce.api).await?["state"] == "ok"),
            )
            .await?;
            let ids: Vec<_> = (0..orders).map(|_| store.place(Order::default())).collect();

            let mut first = None;
            let (bought_before, start) = loop {
                let bought = carrier.bookings().len();
                first = first.or((bought > 0).then(|| (bought, Instant::now())));
                if let Some(first) = first.filter(|_| bought >= orders) {
                    break first;
                }
                sleep(Duration::from_millis(50)).await;
            };
            let rate = (orders - bought_before) as f64 / start.elapsed().as_secs_f64();
            eventually("every mail", async || {
                Ok(ids.iter().all(|id| store.order(*id).mails.len() == 1))
            })
            .await?;
            report.add("shiponce, orders/s", rate, None);
            report.add(
                "shiponce / (slots / latency)",
                rate * LATENCY.as_secs_f64() / f64::from(SLOTS),
                AtLeast(0.94),
            );
            report.add(
                "seconds from the first label to the last mail",
                start.elapsed().as_secs_f64(),
                None,
            );
            shiponce.stop().await?;
        }
        report.print();
        Ok(())
    }

    async fn serve(
        &self,
        kind: Kind,
        (store, carrier): (&str, &str),
        flags: &str,
    ) -> Result<(Service, Installation)> {
        let config = format!(
            "[accounts.main]\nprofile = 'sandbox'\nurl = '{carrier}'\ntoken_file = 'token'\n\
            [[methods]]\nname = 'standard'\nvia = ['main']\n\
            [stores.main]\nkind = '{kind:?}'\nurl = '{store}'\ntoken_file = 'token'\nbuy = 'at_once'\npoll_every = '5s'\ntest = true\n"
        );
        let installation = Installation::new(&self.rig.shiponce, self.cluster)?;
        let shiponce = installation.serve(&installation.configure(&config, flags)?).await?;
        shiponce.api.until_ready().await?;
        Ok((shiponce, installation))
    }
}

async fn status(api: &Api) -> Result<Value> {
    Ok(api.get("/api/status").await?.parse::<Value>()?["stores"][0].take())
}
