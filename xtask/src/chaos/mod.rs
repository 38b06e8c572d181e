//! Real processes, faulty carriers and crashes, judged by the carriers' own ledgers.

mod audit;
mod carriers;
mod customers;
mod day;
mod plan;
mod spending;
mod store;
mod storm;
mod verdict;

use std::path::Path;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use shiponce_testkit::sandbox::store::Kind;

use self::{
    plan::{Plot, Policy, Storm},
    store::StoreStorm,
    verdict::Verdict,
};
use crate::{
    build::{Binary, Build},
    postgres::{Cluster, Tls, database_name},
    service::Installation,
};

#[derive(Args)]
pub struct Chaos {
    /// Seeds the faults and the crashes, though not the timing between processes [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// The orders in each run
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(100..))]
    orders: u32,
    /// Make only the runs of this plot [default: all]
    #[arg(long)]
    plot: Option<Plot>,
    /// Make only the runs with this store. They have two accounts, replacements and returns [default: all]
    #[arg(long, conflicts_with = "plot")]
    store: Option<StoreKind>,
    /// Make only the runs on this database [default: both]
    #[arg(long)]
    database: Option<Database>,
    #[command(flatten)]
    binary: Binary,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Database {
    Sqlite,
    Postgres,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum StoreKind {
    Shopify,
    Woocommerce,
}

impl Chaos {
    pub async fn run(self) -> Result<()> {
        let binary = self.binary.or_build(Build::Optimised)?;
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..));
        let is_on =
            |on_postgres| self.database.is_none_or(|it| (it == Database::Postgres) == on_postgres);
        let is_wanted = |storm: &Storm| {
            self.plot.is_none_or(|plot| plot == storm.plot) && is_on(storm.on_postgres)
        };
        if self.store.is_none() {
            run(&binary, seed, self.orders as usize, is_wanted).await?;
        }
        let is_wanted = |kind, on_postgres| {
            self.plot.is_none() && self.store.is_none_or(|it| it == kind) && is_on(on_postgres)
        };
        run_stores(&binary, seed, self.orders as usize, is_wanted).await
    }
}

pub async fn short(binary: &Path) -> Result<()> {
    // The run with voids fails over too, so one of each is enough here.
    let is_wanted = |storm: &Storm| match storm.plot {
        Plot::Plain => true,
        Plot::Failover => storm.on_postgres && storm.policy == Policy::Resend,
        Plot::Voids => !storm.on_postgres,
    };
    run(binary, 1, 400, is_wanted).await?;
    run_stores(binary, 1, 300, |kind, on_postgres| on_postgres == (kind == StoreKind::Shopify))
        .await
}

async fn run_stores(
    binary: &Path,
    seed: u64,
    orders: usize,
    is_wanted: impl Fn(StoreKind, bool) -> bool,
) -> Result<()> {
    let kinds = [(StoreKind::Woocommerce, Kind::WooCommerce), (StoreKind::Shopify, Kind::Shopify)];
    for on_postgres in [false, true] {
        for (_, kind) in kinds.into_iter().filter(|(it, _)| is_wanted(*it, on_postgres)) {
            let mut cluster = None;
            if on_postgres {
                cluster = Cluster::start("chaos with a store on PostgreSQL", Tls::On).await?;
                let Some(_) = cluster else { continue };
            }
            let title = format!("{kind:?} on {}", database_name(cluster.as_ref()));
            println!(
                "\nchaos: {title}, seed {seed}, {orders} orders, 20% faults at the store and the carriers"
            );
            let installation = Installation::new(binary, cluster.as_ref())?;
            let verdict =
                StoreStorm { kind, seed, orders }.run(&installation, cluster.as_mut()).await;
            let problems = match verdict.inspect(|verdict| println!("{verdict}")) {
                Ok(verdict) => verdict.problems().join("; "),
                Err(error) => format!("{error:#}"),
            };
            ensure!(
                problems.is_empty(),
                "{title}: {problems} (log in {})",
                installation.keep().display()
            );
            println!("\nNone was missed, bought twice, told twice, or sent without a read.");
        }
    }
    Ok(())
}

async fn run(
    binary: &Path,
    seed: u64,
    orders: usize,
    is_wanted: impl Fn(&Storm) -> bool,
) -> Result<()> {
    println!("\nchaos: seed {seed}, {orders} orders a run, 20% faults\n\n{}", Verdict::HEADER);
    let mut cluster = Cluster::start("chaos on PostgreSQL", Tls::On).await?;
    let mut problems = Vec::new();
    for on_postgres in [false, true].into_iter().take(1 + usize::from(cluster.is_some())) {
        for storm in Storm::all(seed, orders, on_postgres).filter(&is_wanted) {
            let cluster = cluster.as_mut().filter(|_| on_postgres);
            let installation = Installation::new(binary, cluster.as_deref())?;
            let found = match storm.run(&installation, cluster).await {
                Ok(verdict) => {
                    println!("{verdict}");
                    verdict.problems()
                }
                Err(error) => vec![format!("{error:#}")],
            };
            if !found.is_empty() {
                problems.push(format!(
                    "{storm}: {} (log in {})",
                    found.join("; "),
                    installation.keep().display()
                ));
            }
        }
    }
    ensure!(problems.is_empty(), "chaos with seed {seed} failed:\n{}", problems.join("\n"));
    println!("\nEvery promise held. Resend without keys is expected to book twice.");
    Ok(())
}
