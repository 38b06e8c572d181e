//! The workspace's own tasks. Each has a file or a folder of its name.

mod bench;
mod build;
mod chaos;
mod ci;
mod compat;
mod conformance;
mod console;
mod dist;
mod layers;
mod manual;
mod package;
mod postgres;
mod schema;
mod service;
mod shell;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every check: format, layers, lints, docs, tests, schemas, the manual, and a short chaos
    /// run
    ///
    /// It needs PostgreSQL's initdb, sqlite3, npm, pdftoppm, chromedriver, shellcheck, curl and
    /// openssl.
    Ci,
    /// Check only that the imports of shiponce-app run one way
    ///
    /// It also fails when a pure folder names a crate that does I/O, or any folder but cli names
    /// the gateway crate.
    Layers,
    /// Check only the types in the console's scripts
    ///
    /// The scripts are served as they are written, with JSDoc types. It needs npm.
    Console,
    /// Check only that the SQLite and PostgreSQL schemas agree
    ///
    /// It has the binary migrate both, and compares their tables, columns, nullability, keys and
    /// indexes, River's apart. It needs PostgreSQL and sqlite3.
    Schema(schema::Schema),
    /// Check only the manual: its generated pages, its links and its commands
    Manual(manual::Manual),
    /// Build the last release from git history, and check that what worked with it still does
    ///
    /// The release is built once, into target/released, from the commit that RELEASED in
    /// xtask/src/build.rs names. It needs PostgreSQL.
    Compat(compat::Compat),
    /// Ship orders through real processes while they crash, and judge by the carrier's ledger
    Chaos(chaos::Chaos),
    /// Check the bundled profiles against their vendors' OpenAPI files and recordings
    ///
    /// The vendors' files are not in this repository, and nothing is sent. A call whose spec for
    /// tracking is missing is skipped, and the check says so.
    ///
    /// The requests for domestic, foreign, multi-parcel and awkward orders must fit the spec,
    /// without a member that it does not name. Without a spec, they may have only the fields that
    /// the recordings show. With a required field removed, they must fail.
    ///
    /// Every example and recording is read through the profile. A 2xx must be read whole, and any
    /// other answer must give a message, unless the vendor's file says what to expect.
    Conformance(conformance::Conformance),
    /// Package the four crates, and build an outside program against each alone
    Package,
    /// Write a tarball and a Debian package to target/dist
    ///
    /// It needs strip and GNU tar, and dpkg-dev for the Debian package.
    Dist(dist::Dist),
    /// Measure shiponce beside its peers, on release builds
    ///
    /// The peers are in xtask/peers, a workspace of their own, so that nothing else builds them.
    Bench(bench::Bench),
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Ci => ci::run().await,
        Task::Console => console::lint().map(drop),
        Task::Layers => layers::check(),
        Task::Schema(schema) => schema.run().await,
        Task::Manual(manual) => manual.run().await,
        Task::Dist(dist) => dist.run(),
        Task::Compat(compat) => compat.run().await,
        Task::Chaos(chaos) => chaos.run().await,
        Task::Conformance(conformance) => conformance.run().await,
        Task::Package => package::run(),
        Task::Bench(bench) => bench.run().await,
    }
}
