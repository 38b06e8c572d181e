//! The plots with a store: orders are placed, edited, held and cancelled there, while the store, two
//! carriers and the processes all fail. Both ledgers are the judges.

mod people;
mod stage;
mod verdict;

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use fastrand::Rng;
use futures_util::{StreamExt, TryStreamExt, future::try_join_all, stream};
use serde_json::Value;
use shiponce_testkit::sandbox::store::{Item, Kind, Order};
use tokio::{sync::mpsc, time::sleep};

pub use self::verdict::Verdict;
use self::{people::Story, stage::Stage};
use super::customers::Apis;
use crate::{
    postgres::Cluster,
    service::{Api, Installation, eventually},
};

/// A store's task makes several requests, so a third of its tries fail. The usual breaker would take that
/// for an outage every minute.
const FLAGS: &str = "--shipment-timeout 1s --lease 2s --backoff 50ms,200ms,500ms --concurrency 256 \
    --quiet-period 6s --on-doubt reconcile --max-attempts 16 --track-every 0 --breaker-after 20";
/// The store gets more orders only while fewer than this many lack a label, and fewer wait to be told.
const LONGEST_BACKLOG: usize = 1000;
/// Each poll lists the changes of the last two minutes again. In a long run those fill many pages, and a
/// new order is behind them all.
const PATIENCE: Duration = Duration::from_mins(10);

pub struct StoreStorm {
    pub kind: Kind,
    pub seed: u64,
    pub orders: usize,
}

impl StoreStorm {
    pub async fn run(
        &self,
        installation: &Installation,
        mut cluster: Option<&mut Cluster>,
    ) -> Result<Verdict> {
        let stage = Stage::new(self.kind, self.seed);
        let flags = installation.configure(&stage.config(), FLAGS)?;
        let start = async || installation.serve(&flags).await;
        let mut processes =
            try_join_all((0..if cluster.is_some() { 2 } else { 1 }).map(|_| start())).await?;
        let apis = Apis(RefCell::new(processes.iter().map(|it| it.api.clone()).collect()));
        // Only orders that are placed after the first read are bought at once.
        let is_read = async || {
            Ok(store_status(&processes[0].api).await.is_ok_and(|it| it["last_read_at"].is_string()))
        };
        eventually("the first read", is_read).await?;

        let (placed, (tell, mut told)) = (Cell::new(0), mpsc::unbounded_channel());
        let customers = async {
            let (tell, mut moved_at) = (tell, Instant::now());
            while placed.get() < self.orders {
                let is_behind = placed.get() % 100 == 0 && has_many_to_tell(&apis.at(0)).await;
                // Cancelled and refused orders never get a label.
                if is_behind || placed.get() * 9 / 10 > stage.orders_sent() + LONGEST_BACKLOG {
                    ensure!(moved_at.elapsed() < PATIENCE, "the backlog does not shrink");
                } else {
                    for number in placed.get()..self.orders.min(placed.get() + 10) {
                        let mugs = Item { quantity: 2, ..Item::new("Mug & lid", 350) };
                        tell.send((
                            number,
                            stage.store.place(Order { items: vec![mugs], ..Order::default() }),
                        ))?;
                        placed.set(number + 1);
                    }
                    moved_at = Instant::now();
                }
                sleep(Duration::from_millis(25)).await;
            }
            anyhow::Ok(())
        };
        let stories = stream::poll_fn(|context| told.poll_recv(context)).map(Ok);
        let stories = stories.try_for_each_concurrent(None, async |(number, id)| {
            Story::of(self.seed, number).play((number, id), &stage, &apis).await
        });
        let blows = async {
            let (mut dice, kills) = (Rng::with_seed(self.seed), (self.orders / 1000).clamp(2, 20));
            for index in 1..=kills {
                let (moment, since) = (self.orders * 8 / 10 * index / kills, Instant::now());
                while stage.orders_sent() < moment {
                    ensure!(since.elapsed() < 3 * PATIENCE, "too few orders are being bought");
                    sleep(Duration::from_millis(10)).await;
                }
                let victim = dice.usize(..processes.len());
                processes[victim].kill().await?;
                processes[victim] = start().await?;
                apis.0.borrow_mut()[victim] = processes[victim].api.clone();
                if let Some(cluster) = cluster.as_mut().filter(|_| index == 1) {
                    cluster.crash()?;
                    cluster.boot().await?;
                }
            }
            Ok(())
        };
        tokio::try_join!(customers, stories, blows)?;

        let verdict = self.judge(&processes[0].api, &stage).await?;
        try_join_all(processes.into_iter().map(|process| process.stop())).await?;
        Ok(verdict)
    }

    /// No route says when the last poll or re-check is over, so a report is given time to come true.
    async fn judge(&self, api: &Api, stage: &Stage) -> Result<Verdict> {
        let start = Instant::now();
        loop {
            sleep(Duration::from_secs(2)).await;
            let is_idle = |it: Value| it["orders_to_read"] == 0 && it["orders_to_tell"] == 0;
            let is_late = start.elapsed() > PATIENCE;
            if is_late || (store_status(api).await.is_ok_and(is_idle) && api.is_drained(0).await?) {
                let verdict = Verdict::new(self, &api.all().await?, stage);
                if is_late || verdict.problems().is_empty() {
                    return Ok(verdict);
                }
            }
        }
    }
}

/// A process that has just been killed says nothing, and that counts as no.
async fn has_many_to_tell(api: &Api) -> bool {
    let waiting = store_status(api).await.ok().and_then(|it| it["orders_to_tell"].as_u64());
    waiting.is_some_and(|waiting| waiting > LONGEST_BACKLOG as u64)
}

async fn store_status(api: &Api) -> Result<Value> {
    Ok(api.get("/api/status").await?.parse::<Value>()?["stores"][0].take())
}
