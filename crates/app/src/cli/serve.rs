use std::{
    net::{Ipv4Addr, SocketAddr},
    pin::pin,
    sync::{Arc, Once},
};

use anyhow::Context;
use clap::Args;
use tokio_util::sync::CancellationToken;

use super::{
    config::Config,
    database::{DatabaseSetting, USUAL_URL},
    logging::Logging,
    print,
    setting::{Typed, api_token, bad, read, text},
    settings::{AccountSettings, JobSettings, WebhookSettings},
    stop_signal,
};
use crate::{
    account::metrics::CallMetrics,
    clock::Clock,
    http::{self, Lanes, Site, Tokens},
    jobs::Reactions,
    jobs::Workers,
    ledger::{DatabaseUrl, Ledger, Options, Restored},
    tasks::runner::Runner,
};

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  shiponce serve --sandbox --demo
  SHIPONCE_API_TOKEN=… UPS_TOKEN=… shiponce serve --config shiponce.toml")]
pub(super) struct Serve {
    /// Use a pretend carrier and a database of its own. This needs no other setting
    ///
    /// It makes up an API token at each start unless one is set, uses shiponce-sandbox.db, and
    /// reads a config file only if one is named. A database is used with --sandbox or without it,
    /// never both: its first start decides.
    #[arg(long, hide = !cfg!(feature = "sandbox"))]
    sandbox: bool,
    /// With --sandbox, add a pretend store with a morning's orders, a few of them troublesome
    #[arg(long, requires = "sandbox", conflicts_with = "config", hide = !cfg!(feature = "sandbox"))]
    demo: bool,
    /// Treat the database as a restored backup, even without evidence of that: every open order
    /// becomes unknown
    ///
    /// A plain --restored can stay in a start-up script. It acts once, and is skipped only while
    /// there is evidence that the database is the very copy that it acted on. It acts again after a
    /// restart of PostgreSQL, an upgrade that migrates SQLite, or any start without the flag.
    #[arg(long, value_name = "WHEN")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "once")]
    restored: Option<Restored>,
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, env = "SHIPONCE_LISTEN", value_name = "ADDRESS")]
    listen: Option<Typed>,
    #[command(flatten)]
    database: DatabaseSetting,
    /// The token that may do everything. Prefer the variable: other users can see flags
    #[arg(long, env = "SHIPONCE_API_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    api_token: Option<Typed>,
    #[command(flatten)]
    accounts: AccountSettings,
    #[command(flatten)]
    job: JobSettings,
    #[command(flatten)]
    webhooks: WebhookSettings,
    #[command(flatten)]
    logging: Logging,
}

impl Serve {
    pub(super) async fn run(mut self) -> anyhow::Result<()> {
        let _logs = self.logging.start()?;
        let database = self.database.url_or(if self.sandbox {
            "sqlite://shiponce-sandbox.db"
        } else {
            USUAL_URL
        })?;
        #[cfg(feature = "sandbox")]
        let _carrier = self
            .sandbox
            .then(|| super::sandbox::stand_in(&mut self.accounts.carrier, database.is_new_file()))
            .transpose()?;
        #[cfg(feature = "sandbox")]
        let _store =
            self.demo.then(|| super::demo::start(&mut self.accounts.carrier)).transpose()?;
        anyhow::ensure!(cfg!(feature = "sandbox") || !self.sandbox, "this build has no sandbox");
        if self.sandbox && text(&self.job.track_every).is_none() {
            self.job.track_every = Some("10s".parse()?);
        }
        let made_up_token = self.make_up_token()?;
        let token = read("API_TOKEN", &self.api_token, api_token)?.ok_or_else(|| {
            bad("API_TOKEN", "is required; to try shiponce, run: shiponce serve --sandbox")
        })?;
        let tokens = Tokens::new(token);
        self.accounts.load_tokens(&tokens)?;
        let (metrics, clock) = (CallMetrics::new(), Clock::system());
        let lanes = Lanes::start().context("cannot start threads")?;
        let set_up = self.accounts.read()?;
        warn_of_unknown_variables(&set_up.config);
        let mut accounts = set_up.accounts(&self.job, (&metrics, clock.clone()), |account| {
            let first = account.gateway(|builder| builder)?;
            lanes.each(|| account.gateway(|builder| builder.share_tokens_with(&first)))
        })?;
        set_up.add_stores(&mut accounts, &clock, |builder| builder)?;
        let accounts = Arc::new(accounts);
        let webhooks = self.webhooks.webhooks(self.accounts.carrier.allows_http()?)?;
        let listener = self.listen()?;
        let address = listener.local_addr()?;

        let options = Options {
            clock,
            directory: accounts.clone(),
            lease: accounts.first.rules.lease,
            listener: Arc::new(Reactions {
                has_webhooks: webhooks.is_some(),
                metrics: metrics.clone(),
            }),
            is_sandbox: self.sandbox,
            restored: self.restored,
            keep_labels: self.job.keep_labels()?,
        };
        let mut site = Site::new(accounts.clone(), metrics, tokens.clone());
        site.receiver = webhooks.as_ref().map(|webhooks| webhooks.health.clone());

        // A file-size limit should fail a write, as a full disk does, and not kill the process.
        #[cfg(unix)]
        let _too_large =
            tokio::signal::unix::signal(rustix::process::Signal::XFSZ.as_raw().into())?;
        let mut stop_signal = pin!(self.until_stopped(&tokens)?);

        // Checkout needs no database, so the server starts first and stops last.
        let (router, closing) = (site.clone().router(), CancellationToken::new());
        let server = tokio::spawn(http::serve(listener, router, lanes, closing.clone()));
        tracing::info!(%address, "serving quotes");

        // Scripts act on this line, so it waits until the database is open or known to be away.
        let once = Once::new();
        let say_listening = || {
            once.call_once(|| {
                let _ = print(format_args!("shiponce is listening on http://{address}"));
                if self.demo {
                    let _ = print(demo_steps(address, made_up_token.as_deref()));
                } else if self.sandbox {
                    let _ = print(first_steps(address, made_up_token.as_deref()));
                }
            });
        };
        let runner = tokio::select! {
            () = &mut stop_signal => None,
            opened = self.open(&database, options, &site, say_listening) => Some(opened?),
        };
        let mut result = Ok(());
        if let Some(runner) = &runner {
            let mut workers = Workers::start(runner.clone(), webhooks)?;
            site.open(runner.clone());
            let names: Vec<_> = accounts.all().map(|account| account.name.as_str()).collect();
            tracing::info!(%address, %database, accounts = names.join(", "), "started");
            say_listening();

            tokio::select! {
                () = stop_signal => {}
                failure = workers.failure() => result = Err(failure),
            }
            site.stopping.cancel();
            workers.stop().await;
        }
        closing.cancel();
        server.await?;
        if let Some(runner) = runner {
            runner.ledger.close().await;
        }
        result
    }

    /// Resolves when the process is told to stop. Until then, each SIGHUP reads the tokens again.
    fn until_stopped(&self, tokens: &Tokens) -> std::io::Result<impl Future<Output = ()>> {
        let stop = stop_signal()?;
        #[cfg(unix)]
        let mut hang_up = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
        let reload = async move {
            #[cfg(unix)]
            while hang_up.recv().await.is_some() {
                match self.accounts.load_tokens(tokens) {
                    Ok(count) => tracing::info!(count, "tokens read again"),
                    Err(error) => tracing::error!(%error, "the tokens stay as they were"),
                }
            }
            std::future::pending().await
        };
        Ok(async {
            tokio::select! {
                () = stop => {}
                () = reload => {}
            }
        })
    }

    /// Opens the ledger, however long the database is away, and makes it safe to send from.
    async fn open(
        &self,
        database: &DatabaseUrl,
        options: Options,
        site: &Site,
        on_wait: impl FnMut(),
    ) -> anyhow::Result<Arc<Runner>> {
        let ledger = Ledger::open_patiently(database, options, on_wait).await;
        let ledger = ledger
            .map_err(|cause| bad("DATABASE_URL", format!("cannot use {database}: {cause}")))?;
        Ok(Runner::new(ledger, site.accounts.clone()).into())
    }

    fn make_up_token(&mut self) -> anyhow::Result<Option<String>> {
        if !self.sandbox || text(&self.api_token).is_some() {
            return Ok(None);
        }
        let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        self.api_token = Some(token.parse()?);
        Ok(Some(token))
    }

    fn listen(&self) -> anyhow::Result<tokio::net::TcpListener> {
        let address = read("LISTEN", &self.listen, super::setting::parse_address)?;
        let address = address.unwrap_or((Ipv4Addr::LOCALHOST, 8080).into());
        http::listen(address)
            .map_err(|error| bad("LISTEN", format!("cannot listen on {address}: {error}")))
    }
}

/// Not an error, because Kubernetes makes such names for a service that is called shiponce.
fn warn_of_unknown_variables(config: &Config) {
    let command = Serve::augment_args(clap::Command::new("serve"));
    for (name, _) in std::env::vars_os() {
        let is_known = command.get_arguments().any(|flag| flag.get_env() == Some(&name));
        let name = name.to_string_lossy();
        let accounts = config.accounts.values();
        let tokens = accounts.flat_map(|it| [&it.token_env, &it.tracking_token_env]);
        let mut tokens = tokens.chain(config.stores.values().map(|it| &it.token_env)).flatten();
        let holds_a_token = tokens.any(|variable| *variable == name);
        if name.starts_with("SHIPONCE_") && name != "SHIPONCE_URL" && !is_known && !holds_a_token {
            tracing::warn!(variable = &*name, "ignored: there is no such setting");
        }
    }
}

/// A token that the user chose is not repeated.
fn as_typed(mut address: SocketAddr, made_up_token: Option<&str>) -> (SocketAddr, &str) {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    (address, made_up_token.unwrap_or("$SHIPONCE_API_TOKEN"))
}

fn demo_steps(address: SocketAddr, made_up_token: Option<&str>) -> String {
    let (address, token) = as_typed(address, made_up_token);
    format!(
        "The store and the carrier are pretend, so nothing really ships. The store's orders arrive as drafts.
Open the console, buy their labels at the desk, and see to the few that need a person.

The console is at http://{address}/console
API token: {token}
"
    )
}

fn first_steps(address: SocketAddr, made_up_token: Option<&str>) -> String {
    let (address, token) = as_typed(address, made_up_token);
    let auth = format!(r#"-H "Authorization: Bearer {token}""#);
    format!(
        r#"The carrier is a sandbox, so nothing really ships. Quote a fee, submit an order, and see it shipped:

curl 'http://{address}/api/shipping-fee?postal_code=100-0001'
curl {auth} -H 'Content-Type: application/json' -d '{{"order_id":"A-1001"}}' 'http://{address}/api/shipments'
curl {auth} 'http://{address}/api/shipments/A-1001'

Download its label, void it, and ship it again to another address:

curl {auth} -o label.pdf 'http://{address}/api/shipments/A-1001/labels/1'
curl {auth} -d '{{}}' 'http://{address}/api/shipments/A-1001/void'
curl {auth} -d '{{"to":{{"postal_code":"530-0001"}}}}' 'http://{address}/api/shipments/A-1001/retry'

The console is at http://{address}/console
API token: {token}
"#
    )
}
