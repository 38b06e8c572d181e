//! Checks that today's build takes over the last release's data safely. It builds the release from git history.

mod carrier;
mod fence;
mod handover;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::{
    build::{Binary, Build, RELEASED},
    postgres::{Cluster, Tls},
};

#[derive(Args)]
pub struct Compat {
    /// What to check [default: all]
    parts: Vec<Part>,
    #[command(flatten)]
    binary: Binary,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// A database that the release left half done is finished correctly. On each database and under
    /// each policy, the release is killed with orders in doubt, an attempt under way, and jobs and
    /// webhooks waiting. Today's binary, set to another policy, must book nothing twice, and keep
    /// each order's policy
    Handover,
    /// A released process does no harm on a PostgreSQL that today's has migrated: it changes no
    /// order, deletes no row, calls nobody and takes no job. The same run without the migration
    /// must show each of those harms
    Fence,
}

impl Compat {
    pub async fn run(self) -> Result<()> {
        let wants = |part| self.parts.is_empty() || self.parts.contains(&part);
        let mut results = Vec::new();
        let (released, today) = (Build::Debug.released()?, self.binary.or_build(Build::Debug)?);
        let cluster = Cluster::start("the upgrades on PostgreSQL", Tls::Off).await?;
        if wants(Part::Handover) {
            results.push(("handover", handover::check(&released, &today, cluster.as_ref()).await));
        }
        if let Some(cluster) = cluster.filter(|_| wants(Part::Fence)) {
            results.push(("fence", fence::check(&released, &today, &cluster).await));
        }

        let failures: Vec<_> = results
            .into_iter()
            .filter_map(|(part, result)| Some(format!("{part}: {:#}", result.err()?)))
            .collect();
        ensure!(
            failures.is_empty(),
            "release {RELEASED:.7} is broken\n\n{}",
            failures.join("\n\n")
        );
        println!("\nEvery check that ran against release {RELEASED:.7} has passed.");
        Ok(())
    }
}
