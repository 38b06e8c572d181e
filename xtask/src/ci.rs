use anyhow::Result;

use crate::{
    chaos, console, dist, layers, manual,
    postgres::{Cluster, Tls},
    schema,
    shell::{self, cargo, target_folder},
};

pub async fn run() -> Result<()> {
    shell::run(&mut cargo("fmt --all --check"))?;
    shell::run(&mut cargo("fmt --check --manifest-path xtask/peers/Cargo.toml"))?;
    layers::check()?;
    dist::lint_scripts()?;
    let axe = console::lint()?;
    // A workspace build merges features, so each crate is also checked alone, with its fewest.
    for scope in [
        "--workspace --all-features --all-targets",
        "-p shiponce-domain --all-targets",
        "-p shiponce-testkit --no-default-features",
        "-p shiponce-testkit --no-default-features --features fake",
        "-p shiponce-gateway",
        "-p shiponce-app --no-default-features",
        "-p shiponce-app --no-default-features --features service",
    ] {
        shell::run(&mut cargo(&format!("clippy --locked {scope} -- -D warnings")))?;
    }
    shell::run(
        cargo("doc --locked --workspace --all-features --no-deps")
            .env("RUSTDOCFLAGS", "-D warnings"),
    )?;

    let cluster = Cluster::start("the tests on PostgreSQL, and the schemas", Tls::Off).await?;
    let mut tests = cargo("test --locked --workspace --all-features --no-fail-fast");
    tests.envs(axe.map(|script| ("SHIPONCE_TEST_AXE", script)));
    shell::run(
        tests.envs(cluster.as_ref().map(|cluster| ("SHIPONCE_TEST_POSTGRES", cluster.url()))),
    )?;

    // The tests have just built this binary.
    let binary = target_folder()?.join("debug/shiponce");
    if let Some(cluster) = cluster {
        schema::compare(&binary, &cluster).await?;
    }
    manual::check(&binary).await?;
    chaos::short(&binary).await?;
    eprintln!("\nEvery check that ran has passed.");
    Ok(())
}
