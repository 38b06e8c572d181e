//! How fast a backlog drains.

use std::{
    process::Command,
    time::{Duration, Instant},
};

use anyhow::Result;
use shiponce_testkit::sandbox::Sandbox;

use super::{
    Rig,
    backlog::{Backlog, Crew, Drained, SLOTS},
    nginx::Nginx,
    report::{
        Reach::{AtLeast, AtMost},
        Report,
    },
};
use crate::{
    postgres::{Cluster, database_name},
    service::{Api, Installation},
    shell::read,
};

/// The shipment benchmarks on one database: SQLite, unless there is a cluster.
pub struct Bench<'a> {
    pub rig: &'a Rig,
    pub cluster: Option<&'a Cluster>,
}

impl Bench<'_> {
    pub async fn slow_carrier(&self) -> Result<()> {
        self.near_the_limit(Duration::from_millis(200), SLOTS, 50, 0.94).await
    }

    pub async fn many_slots(&self) -> Result<()> {
        self.near_the_limit(Duration::from_secs(1), 1000, 20, 0.9).await
    }

    /// Each slot ships `turns` orders, and the rate should reach `share` of slots / latency.
    async fn near_the_limit(
        &self,
        latency: Duration,
        slots: u32,
        turns: u32,
        share: f64,
    ) -> Result<()> {
        let mut report =
            self.report(&format!("Shipments, carrier taking {latency:?}, {slots} slots"));
        for _ in 0..self.rig.rounds {
            let crew = Crew { slots, ..Crew::default() };
            let Drained { rate, peak_memory, .. } = self.drain_slowly(latency, crew, turns).await?;
            let limit = f64::from(slots) / latency.as_secs_f64();
            report.add("shiponce, orders/s", rate, None);
            report.add("shiponce / (slots / latency)", rate / limit, AtLeast(share));
            report.add("peak memory, MiB", peak_memory, AtMost(200.0));
        }
        report.print();
        Ok(())
    }

    pub async fn processes(&self) -> Result<()> {
        let mut report = self.report("Three processes, carrier taking 200 ms, 64 slots each");
        let rate = async |processes| {
            let crew = Crew { processes, ..Crew::default() };
            anyhow::Ok(self.drain_slowly(Duration::from_millis(200), crew, 50).await?.rate)
        };
        for _ in 0..self.rig.rounds {
            let (one, three) = (rate(1).await?, rate(3).await?);
            report.add("one, orders/s", one, None);
            report.add("three, orders/s", three, None);
            report.add("three / one", three / one, AtLeast(2.7));
        }
        report.print();
        Ok(())
    }

    async fn drain_slowly(&self, latency: Duration, crew: Crew<'_>, turns: u32) -> Result<Drained> {
        let orders = self.rig.scaled(u32::try_from(crew.processes)? * crew.slots * turns);
        let carrier =
            Sandbox::builder().latency(latency).build().serve(([127, 0, 0, 1], 0).into())?;
        self.fill(orders).await?.drain_with(&carrier.url(), crew).await
    }

    pub async fn instant_carrier(&self) -> Result<()> {
        let (mut report, carrier) =
            (self.report("Shipments, instant carrier, 64 slots"), Nginx::carrier().await?);
        let share = if self.cluster.is_some() { 0.55 } else { 0.6 };
        for _ in 0..self.rig.rounds {
            let ours = self.fill(10_000).await?.drain(&carrier.url()).await?.rate;
            let empty = Installation::new(&self.rig.shiponce, self.cluster)?;
            let arguments =
                [empty.database_url.clone(), carrier.url(), SLOTS.to_string(), "10000".into()];
            let theirs: f64 =
                read(Command::new(self.rig.peers.join("bare-river")).args(arguments))?
                    .trim()
                    .parse()?;
            report.add("shiponce, orders/s", ours, None);
            report.add("bare riverqueue, jobs/s", theirs, None);
            report.add("shiponce / bare riverqueue", ours / theirs, AtLeast(share));
        }
        report.print();
        Ok(())
    }

    pub fn report(&self, title: &str) -> Report {
        Report::new(format!("{title}, on {}", database_name(self.cluster)))
    }

    pub async fn fill(&self, orders: u32) -> Result<Backlog> {
        Backlog::fill(&self.rig.shiponce, self.cluster, orders).await
    }
}

pub async fn milliseconds(api: &Api, path: &str) -> Result<f64> {
    let start = Instant::now();
    api.get(path).await?;
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}
