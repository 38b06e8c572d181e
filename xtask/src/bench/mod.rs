//! Each figure beside its peer's, in one run. `docs/performance.md` gives the method.

mod fee;
mod nginx;
mod report;
mod shipments;
mod testkit;
mod wrk;

use std::{env, path::PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::{
    postgres::{Cluster, Tls},
    service::build_release,
    shell::{self, cargo, target_folder},
};

#[derive(Args)]
pub struct Bench {
    /// What to measure [default: all]
    parts: Vec<Part>,
    /// How often to measure each
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Fee,
    Hang,
    SlowCarrier,
    InstantCarrier,
    Backlog,
    Testkit,
}

/// What every part needs.
struct Rig {
    shiponce: PathBuf,
    /// The folder of the peers' programs.
    peers: PathBuf,
    rounds: u32,
}

impl Bench {
    pub async fn run(self) -> Result<()> {
        // This program makes load and plays a carrier, so it must be optimised too.
        if cfg!(debug_assertions) {
            return shell::run(
                cargo("run --locked --release -p xtask --").args(env::args_os().skip(1)),
            );
        }
        let target = target_folder()?;
        shell::run(
            cargo("build --locked --release --manifest-path xtask/peers/Cargo.toml --target-dir")
                .arg(&target),
        )?;
        let rig =
            Rig { shiponce: build_release()?, peers: target.join("release"), rounds: self.rounds };
        rustix::process::setrlimit(rustix::process::Resource::Nofile, {
            let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
            rustix::process::Rlimit { current: limit.maximum, ..limit }
        })?;
        println!(
            "\nEach figure is the median of {} rounds, with the least and the greatest.",
            rig.rounds
        );

        let wants = |part| self.parts.is_empty() || self.parts.contains(&part);
        if wants(Part::Fee) {
            fee::throughput(&rig).await?;
        }
        if wants(Part::Hang) {
            fee::while_the_carrier_hangs(&rig).await?;
        }
        if [Part::SlowCarrier, Part::InstantCarrier, Part::Backlog].into_iter().any(wants) {
            let cluster = Cluster::start("the benchmarks on PostgreSQL", Tls::Off).await?;
            let databases = [None].into_iter().chain(cluster.as_ref().map(Some));
            let databases = databases.map(|cluster| shipments::Bench { rig: &rig, cluster });
            // Part by part, so that the backlog's heavy writing comes after the others' disk syncs.
            for shipments in databases.clone().filter(|_| wants(Part::SlowCarrier)) {
                shipments.slow_carrier().await?;
            }
            for shipments in databases.clone().filter(|_| wants(Part::InstantCarrier)) {
                shipments.instant_carrier().await?;
            }
            for shipments in databases.filter(|_| wants(Part::Backlog)) {
                shipments.backlog().await?;
            }
        }
        if wants(Part::Testkit) {
            testkit::cases(&rig)?;
        }
        Ok(())
    }
}
