//! Keeps the manual true: writes its reference pages from the code, checks its links, and runs
//! its commands.

mod api;
mod carriers;
mod commands;
mod config;
mod links;
mod metrics;
mod page;
mod profiles;
mod schema;
mod walk;

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use clap::Args;

use self::page::Page;
use crate::{
    build::{Binary, Build},
    service::{Installation, eventually},
    shell::{read, root},
};

#[derive(Args)]
pub struct Manual {
    /// Write the generated pages, instead of failing if they are out of date
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    binary: Binary,
}

impl Manual {
    pub async fn run(self) -> Result<()> {
        let binary = self.binary.or_build(Build::Debug)?;
        if self.write {
            for page in generate(&binary).await? {
                fs::write(page.path(), page.text())?;
            }
        }
        check(&binary).await
    }
}

pub async fn check(binary: &Path) -> Result<()> {
    for page in generate(binary).await? {
        ensure!(
            fs::read_to_string(page.path()).is_ok_and(|text| text == page.text()),
            "{} is out of date; run: cargo xtask manual --write",
            page.path().display()
        );
    }
    println!("The generated pages of the manual are current.");
    links::check(&root())?;
    walk::check(binary)
}

async fn generate(binary: &Path) -> Result<Vec<Page>> {
    let ask = |arguments: &[&str]| read(Command::new(binary).args(arguments).env_clear());
    let command_line = serde_json::from_str(&ask(&["describe"])?)?;
    let config = ask(&["config", "schema"])?.parse()?;

    let installation = Installation::new(binary, None)?;
    let service = installation.serve("--sandbox --demo").await?;
    let openapi = service.api.get("/openapi.json").await?.parse()?;
    // One metric exists only once the store has been read.
    let is_read = async || Ok(service.api.get("/metrics").await?.contains("store_last_read_age"));
    eventually("the first read of the demo's store", is_read).await?;
    let metrics = service.api.get("/metrics").await?;
    service.stop().await?;

    Ok(vec![
        commands::commands(&command_line),
        commands::settings(&command_line),
        config::page(&config),
        api::routes(&openapi),
        api::objects(&openapi),
        metrics::page(&metrics),
        carriers::page().context("the page about carriers")?,
        profiles::profiles()?,
        profiles::templates()?,
    ])
}
