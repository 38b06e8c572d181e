//! Each figure beside its peer's, in one run. `docs/how-it-works/performance.md` gives the method.

mod backlog;
mod burdens;
mod checkout;
mod desk;
mod fee;
mod growth;
mod heavy;
mod isolation;
mod labels;
mod limiter;
mod nginx;
mod pictures;
mod release;
mod report;
mod search;
mod shipments;
mod spending;
mod stored;
mod stores;
mod testkit;
mod tracking;
mod wrk;

use std::{env, path::PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::{
    build::{Binary, Build},
    postgres::{Cluster, Tls, databases},
    shell::{self, cargo, target_folder},
};

#[derive(Args)]
pub struct Bench {
    /// What to measure [default: all]
    parts: Vec<Part>,
    /// How often to measure each
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    #[command(flatten)]
    binary: Binary,
    /// Use debug builds, to see that a part works. Its figures then mean nothing
    #[arg(long)]
    debug: bool,
}

/// They run in this order, so that the heavy writing comes after the others' disk syncs.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Fee,
    FeeRelease,
    Hang,
    Checkout,
    Testkit,
    SlowCarrier,
    StoreOrders,
    FirstRead,
    ManySlots,
    Processes,
    InstantCarrier,
    Isolation,
    Desk,
    Batch,
    Heavy,
    Labels,
    Limiter,
    Release,
    Backlog,
    Tracking,
    Spending,
    Million,
}

/// What every part needs.
struct Rig {
    shiponce: PathBuf,
    build: Build,
    /// The folder of the peers' programs.
    peers: PathBuf,
    rounds: u32,
}

impl Rig {
    async fn measure(&self, part: Part) -> Result<()> {
        match part {
            Part::Fee => fee::throughput(self).await,
            Part::FeeRelease => release::fees(self, &self.build.released()?).await,
            Part::Hang => fee::while_the_carrier_hangs(self).await,
            Part::Checkout => {
                checkout::cached(self).await?;
                checkout::many_postal_codes(self).await?;
                checkout::while_the_carrier_hangs(self).await
            }
            Part::Testkit => testkit::cases(self),
            Part::SlowCarrier => self.on_each_database(async |on| on.slow_carrier().await).await,
            Part::StoreOrders => {
                self.on_each_database(async |on| on.slow_carrier_with_a_store().await).await
            }
            Part::FirstRead => self.on_each_database(async |on| on.first_read().await).await,
            Part::ManySlots => self.on_each_database(async |on| on.many_slots().await).await,
            Part::Processes => match &cluster().await? {
                Some(it) => shipments::Bench { rig: self, cluster: Some(it) }.processes().await,
                None => Ok(()),
            },
            Part::InstantCarrier => {
                self.on_each_database(async |on| on.instant_carrier().await).await
            }
            Part::Isolation => self.on_each_database(async |on| on.isolation().await).await,
            Part::Desk => self.on_each_database(async |on| on.desk().await).await,
            Part::Batch => self.on_each_database(async |on| on.batch().await).await,
            Part::Heavy => self.on_each_database(async |on| on.heavy().await).await,
            Part::Labels => self.on_each_database(async |on| on.labels().await).await,
            Part::Limiter => limiter::share_of_quota(self, cluster().await?.as_ref()).await,
            Part::Release => {
                release::drains(self, &self.build.released()?, cluster().await?.as_ref()).await
            }
            Part::Backlog => self.on_each_database(async |on| on.backlog().await).await,
            Part::Tracking => self.on_each_database(async |on| on.tracking().await).await,
            Part::Spending => self.on_each_database(async |on| on.spending().await).await,
            Part::Million => {
                let released = self.build.released()?;
                self.on_each_database(async |on| on.million(&released).await).await
            }
        }
    }

    async fn on_each_database(
        &self,
        part: impl AsyncFn(shipments::Bench<'_>) -> Result<()>,
    ) -> Result<()> {
        let cluster = cluster().await?;
        for cluster in databases(cluster.as_ref()) {
            part(shipments::Bench { rig: self, cluster }).await?;
        }
        Ok(())
    }

    /// So many orders, or a tenth of them where a part is only being tried out.
    fn scaled(&self, orders: u32) -> u32 {
        if self.build == Build::Debug { orders / 10 } else { orders }
    }
}

impl Bench {
    pub async fn run(self) -> Result<()> {
        // This program makes load and plays a carrier, so it must be optimised too.
        if cfg!(debug_assertions) && !self.debug {
            let mut again = cargo("run --locked --release -p xtask --");
            return shell::run(again.args(env::args_os().skip(1)).current_dir(env::current_dir()?));
        }
        let wants = |part| self.parts.is_empty() || self.parts.contains(&part);
        let target = target_folder()?;
        if [Part::Fee, Part::InstantCarrier, Part::Testkit].into_iter().any(wants) {
            shell::run(
                cargo(
                    "build --locked --release --manifest-path xtask/peers/Cargo.toml --target-dir",
                )
                .arg(&target),
            )?;
        }
        let build = if self.debug { Build::Debug } else { Build::Optimised };
        let shiponce = self.binary.or_build(build)?;
        if [Part::FeeRelease, Part::Release, Part::Million].into_iter().any(wants) {
            // Built now, so that no build runs between two measurements.
            build.released()?;
        }
        let rig = Rig { shiponce, build, peers: target.join("release"), rounds: self.rounds };
        rustix::process::setrlimit(rustix::process::Resource::Nofile, {
            let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
            rustix::process::Rlimit { current: limit.maximum, ..limit }
        })?;
        println!(
            "\nEach figure is the median of {} rounds, with the least and the greatest.",
            rig.rounds
        );

        for part in Part::value_variants().iter().copied().filter(|part| wants(*part)) {
            rig.measure(part).await?;
        }
        Ok(())
    }
}

/// Each part has its own, so that none pays for another's checkpoint or vacuum.
async fn cluster() -> Result<Option<Cluster>> {
    Cluster::start("the benchmarks on PostgreSQL", Tls::Off).await
}
