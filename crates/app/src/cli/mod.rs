//! The command line. It is the binary's inside, not an API.

mod carrier;
mod client;
mod config;
mod config_check;
mod config_schema;
mod connect;
mod connect_store;
mod database;
#[cfg(feature = "sandbox")]
mod demo;
mod describe;
#[cfg(feature = "sandbox")]
mod explore;
mod init;
mod logging;
mod manifests;
mod output;
mod quote;
mod sample;
#[cfg(feature = "sandbox")]
mod sandbox;
mod serve;
mod setting;
pub(crate) mod settings;
mod shipments;
mod signal;
mod stores;
mod token;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};

use self::{
    output::{plain, print},
    signal::stop_signal,
};

/// Stands between a shop and its carrier: checkout never hangs, and an order ships at most once.
#[derive(Parser)]
#[command(name = "shiponce", version, max_term_width = 100)]
#[command(after_help = "Examples:
  shiponce serve --sandbox
  shiponce init
  shiponce shipments list --state unknown")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a first config file, from questions or from flags
    ///
    /// It asks for the carriers and their account numbers, the address, and the usual parcel. It
    /// writes the file in test mode, and never overwrites one. It then says where each vendor hands
    /// out credentials, and what the vendor must approve before you go live.
    Init(Box<init::Init>),
    /// Run the service
    Serve(Box<serve::Serve>),
    /// Submit, inspect and mend shipments, through a running service
    ///
    /// Work on many orders shows its progress, names each order that was refused, and goes on. Any
    /// other failure stops it, and it is safe to run again. It exits with 1 on a refusal, and with
    /// 2 on a usage error.
    Shipments(Box<shipments::Shipments>),
    /// Close the day, and print the forms that hand its parcels over
    Manifests(Box<manifests::Manifests>),
    /// Show the stores, and answer what shiponce asks about them, through a running service
    Stores(stores::Stores),
    /// Ask the carrier for a fee
    Quote(quote::Quote),
    /// Write and check carrier profiles
    #[command(subcommand)]
    Carrier(carrier::Carrier),
    /// Check the config file, or print its schema
    #[command(subcommand)]
    Config(config_check::ConfigCommand),
    /// Tell shiponce that its database was moved
    #[command(subcommand)]
    Database(database::DatabaseCommand),
    /// Make tokens for the API
    #[command(subcommand)]
    Token(token::TokenCommand),
    /// Run the sandbox carrier or a pretend store alone, for other programs to test against
    #[cfg(feature = "sandbox")]
    Sandbox(sandbox::Sandbox),
    /// Run any HTTP client under every combination of faults, through a proxy
    ///
    /// Timeouts and backoff take real time, so shorten them in the client and the search goes
    /// further.
    ///
    /// A fault is aimed at a request by its method, URL and body, with the run's word left out. If
    /// those differ from run to run, as with a random id or the time of day, the search starts
    /// again without the body, then the query, then the path, and says so. Requests that then look
    /// alike, or that differ only in a header, are told apart only by their order. If those run at
    /// the same time, some combinations may be missed.
    ///
    /// The proxy speaks HTTP/1.1, and HTTP/2 with prior knowledge, without TLS. It cannot refuse a
    /// connection. It calls the upstream in HTTP/1.1, with or without TLS, and with the upstream's
    /// own name in Host. The upstream must answer in whole within 30 s, with at most 64 MiB. A
    /// Location below the upstream's base URL is turned to the proxy, but a link inside a body is
    /// not.
    ///
    /// Nothing can be explored if a flag is wrong, the command cannot start or sends nothing to the
    /// proxy, its requests cannot be followed from run to run, a bound leaves no room for a fault,
    /// or the upstream does not answer. A signal stops the search with the exit status 130. On
    /// Unix, the processes that a run leaves in its process group are ended with it.
    #[cfg(feature = "sandbox")]
    Explore(Box<explore::Explore>),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  shiponce completions bash > /etc/bash_completion.d/shiponce"
    )]
    Completions { shell: clap_complete::Shell },
    /// Write a man page for each command into a folder
    #[command(after_help = "Example:\n  shiponce man-pages /usr/local/share/man/man1")]
    ManPages {
        /// It is made if it does not exist
        folder: PathBuf,
    },
    /// Print every command and flag as JSON, from which the manual's reference is written
    #[command(hide = true)]
    Describe,
}

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let result = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(run(command));
        // A name look-up cannot be cancelled, and must not keep the process alive.
        runtime.shutdown_background();
        result
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(command: Command) -> anyhow::Result<()> {
    setting::refuse_quotes(&Cli::command())?;
    match command {
        Command::Init(init) => init.run(),
        Command::Serve(serve) => serve.run().await,
        Command::Shipments(shipments) => shipments.run().await,
        Command::Manifests(manifests) => manifests.run().await,
        Command::Stores(stores) => stores.run().await,
        Command::Quote(quote) => quote.run().await,
        Command::Carrier(carrier) => carrier.run(),
        Command::Config(config) => config.run().await,
        Command::Database(database) => database.run().await,
        Command::Token(token) => token.run(),
        #[cfg(feature = "sandbox")]
        Command::Sandbox(sandbox) => sandbox.run().await,
        #[cfg(feature = "sandbox")]
        Command::Explore(explore) => std::process::exit(explore.run().await?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "shiponce", &mut script);
            print(String::from_utf8(script)?.trim_end())
        }
        Command::ManPages { folder } => describe::man_pages(Cli::command(), &folder),
        Command::Describe => print(describe::as_json(Cli::command())),
    }
}
