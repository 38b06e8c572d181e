//! Real processes, faulty carriers and crashes, judged by the carriers' own ledgers.

mod audit;
mod carriers;
mod customers;
mod day;
mod plan;
mod spending;
mod storm;
mod verdict;

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;

use self::{
    plan::{Plot, Policy, Storm},
    verdict::Verdict,
};
use crate::{
    build::{Binary, Build},
    postgres::{Cluster, Tls},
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
    #[command(flatten)]
    binary: Binary,
}

impl Chaos {
    pub async fn run(self) -> Result<()> {
        let binary = self.binary.or_build(Build::Optimised)?;
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..));
        let is_wanted = |storm: &Storm| self.plot.is_none_or(|plot| plot == storm.plot);
        run(&binary, seed, self.orders as usize, is_wanted).await
    }
}

pub async fn short(binary: &Path) -> Result<()> {
    // The run with voids fails over too, so one of each is enough here.
    let is_wanted = |storm: &Storm| match storm.plot {
        Plot::Plain => true,
        Plot::Failover => storm.on_postgres && storm.policy == Policy::Resend,
        Plot::Voids => !storm.on_postgres,
    };
    run(binary, 1, 400, is_wanted).await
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
