//! A real `shiponce serve` process, and its API.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use crate::{postgres::Cluster, shell::signal};

pub const TOKEN: &str = "xtask";

/// A binary with a new database, to start processes on. Their logs go to a file beside it.
pub struct Installation {
    binary: PathBuf,
    pub database_url: String,
    folder: tempfile::TempDir,
}

impl Installation {
    /// On SQLite, unless there is a cluster.
    pub fn new(binary: &Path, cluster: Option<&Cluster>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let sqlite = || Ok(format!("sqlite://{}/shiponce.db", folder.path().display()));
        Ok(Self {
            binary: binary.into(),
            database_url: cluster.map_or_else(sqlite, Cluster::create_database)?,
            folder,
        })
    }

    /// Later processes run this binary. Those that have started go on as they are.
    pub fn upgrade_to(&mut self, binary: &Path) {
        self.binary = binary.into();
    }

    /// Where its processes run, so a flag can name a file here by its name alone.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// With one account.
    pub async fn start(&self, carrier_url: &str, flags: &str) -> Result<Service> {
        self.serve(&format!("--carrier-url {carrier_url} --carrier-token {TOKEN} {flags}")).await
    }

    /// With these accounts, each a name and a URL, and one method that goes by them in that order.
    pub async fn start_with(
        &self,
        profile: &str,
        accounts: &[(&str, String)],
        flags: &str,
    ) -> Result<Service> {
        let account = |(name, url): &(&str, String)| {
            format!(
                "[accounts.{name}]\nprofile = '{profile}'\nurl = '{url}'\ntoken_file = 'token'\n"
            )
        };
        let names: Vec<_> = accounts.iter().map(|(name, _)| name).collect();
        let method = format!("[[methods]]\nname = 'standard'\nvia = {names:?}\n");
        let config = accounts.iter().map(account).collect::<String>() + &method;
        self.serve(&self.configure(&config, flags)?).await
    }

    /// Writes a config file, which can name the file `token`, and adds it to these flags.
    pub fn configure(&self, config: &str, flags: &str) -> Result<String> {
        // Each gets a new file, because another process may be reading its own just now.
        let mut file = tempfile::Builder::new().suffix(".toml").tempfile_in(self.folder())?;
        file.write_all(config.as_bytes())?;
        if !self.folder().join("token").exists() {
            fs::write(self.folder().join("token"), format!("{TOKEN}:{TOKEN}"))?;
        }
        let (_, path) = file.keep()?;
        let name = path.file_name().context("the file has no name")?.display();
        Ok(format!("--config {name} {flags}"))
    }

    pub async fn serve(&self, flags: &str) -> Result<Service> {
        let log = self.folder.path().join("log");
        let mut command = Command::new(std::path::absolute(&self.binary)?);
        command.current_dir(self.folder());
        command.args([
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--database-url",
            &self.database_url,
            "--api-token",
            TOKEN,
        ]);
        command.args(flags.split_whitespace());
        command.env_clear().stderr(File::options().create(true).append(true).open(&log)?);
        Service::spawn(&mut command)
            .await
            .with_context(|| fs::read_to_string(log).unwrap_or_default())
    }

    /// Keeps the database and the log for a person to look at.
    pub fn keep(self) -> PathBuf {
        self.folder.keep()
    }
}

pub struct Service {
    child: Child,
    pub api: Api,
}

impl Service {
    /// Starts a server whose first line ends with its URL.
    pub async fn spawn(command: &mut Command) -> Result<Self> {
        let mut child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let line =
            BufReader::new(child.stdout.take().context("no output")?).lines().next_line().await?;
        let url =
            line.as_deref().and_then(|line| line.rsplit(' ').next()).context("it did not start")?;
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .timeout(Duration::from_secs(15))
            .build()?;
        Ok(Self { child, api: Api { client, url: url.into() } })
    }

    pub fn signal(&self, which: rustix::process::Signal) -> Result<()> {
        signal(self.child.id().context("it has exited")?, which)
    }

    pub async fn kill(&mut self) -> Result<()> {
        if let Some(status) = self.child.try_wait()? {
            bail!("a process had died by itself: {status}");
        }
        Ok(self.child.kill().await?)
    }

    pub async fn stop(mut self) -> Result<()> {
        self.signal(rustix::process::Signal::TERM)?;
        let status = self.child.wait().await?;
        ensure!(status.success(), "after SIGTERM a process ended with {status}");
        Ok(())
    }

    /// The most memory that it has held, in MiB.
    pub fn peak_memory(&self) -> Result<f64> {
        let status = fs::read_to_string(format!(
            "/proc/{}/status",
            self.child.id().context("it has exited")?
        ))?;
        let line =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
        Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
    }
}

#[derive(Clone)]
pub struct Api {
    client: Client,
    pub url: String,
}

#[derive(Deserialize)]
pub struct Page {
    pub shipments: Vec<Shipment>,
    pub next: Option<String>,
}

/// The last release gives only some of these.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Shipment {
    pub order_id: String,
    pub version: i64,
    pub state: String,
    pub in_doubt: bool,
    pub account: String,
    pub shipment_id: Option<String>,
    pub tracking_number: Option<String>,
    pub duplicate_shipment_ids: Vec<String>,
    pub voided_shipment_ids: Vec<String>,
    pub void: Option<Void>,
    pub attention: Vec<String>,
    pub attempts: Vec<Attempt>,
    pub actions: Vec<Action>,
}

impl Shipment {
    pub fn is_open(&self) -> bool {
        matches!(&*self.state, "queued" | "sending")
    }

    pub fn void_state(&self) -> Option<&str> {
        self.void.as_ref().map(|void| &*void.state)
    }

    pub fn was_retried(&self) -> bool {
        self.was_replaced() || self.actions.iter().any(|action| action.kind == "retry")
    }

    pub fn was_asked_to_stop(&self) -> bool {
        self.actions.iter().any(|action| action.kind == "cancel" || action.kind == "void")
    }

    pub fn was_replaced(&self) -> bool {
        self.actions.iter().any(|action| action.kind == "replace")
    }
}

#[derive(Deserialize)]
pub struct Void {
    pub state: String,
}

#[derive(Deserialize)]
pub struct Action {
    pub kind: String,
}

#[derive(Deserialize)]
pub struct Attempt {
    pub class: Option<String>,
}

pub fn order_id(number: usize) -> String {
    format!("order-{number}")
}

/// The body that submits an order.
pub fn order(id: &str) -> Value {
    let to = json!({ "name": "受取 担当", "phone": "0300000000", "postal_code": "1000001", "region": "東京都", "city": "千代田区", "line1": "1-1" });
    json!({ "order_id": id, "to": to, "parcel": { "grams": 500 } })
}

impl Api {
    pub async fn submit(&self, number: usize) -> Result<()> {
        self.submit_as(&order_id(number)).await
    }

    pub async fn submit_as(&self, id: &str) -> Result<()> {
        self.submit_body(&order(id)).await
    }

    pub async fn submit_body(&self, body: &Value) -> Result<()> {
        let request = self.client.post(format!("{}/api/shipments", self.url));
        send(request.body(body.to_string())).await.map(drop)
    }

    /// Buys a draft, and waits for its labels.
    pub async fn buy(&self, id: &str, patch: &Value) -> Result<Value> {
        let request = self.client.post(format!("{}/api/shipments/{id}/buy", self.url));
        Ok(send(request.header("prefer", "wait=10").body(patch.to_string())).await?.parse()?)
    }

    /// The bytes that a POST answers. A failing status is an error that quotes them.
    pub async fn post(&self, path: &str, body: &Value) -> Result<Vec<u8>> {
        let request = self.client.post(format!("{}{path}", self.url)).body(body.to_string());
        // A debug build takes long over a batch of labels.
        let response = request.timeout(Duration::from_mins(5)).bearer_auth(TOKEN).send().await?;
        let (status, bytes) = (response.status(), response.bytes().await?);
        ensure!(status.is_success(), "{path}: {status}: {}", String::from_utf8_lossy(&bytes));
        Ok(bytes.into())
    }

    /// A POST if there is a body, and a GET if not. A failing status is an answer, not an error.
    pub async fn ask(&self, path: &str, body: Option<&Value>) -> Result<(StatusCode, String)> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let request = self.client.request(method, format!("{}{path}", self.url));
        let request = request.body(body.map(Value::to_string).unwrap_or_default());
        let response = request.bearer_auth(TOKEN).send().await?;
        Ok((response.status(), response.text().await?))
    }

    /// Waits until it has opened and migrated its database.
    pub async fn until_ready(&self) -> Result<()> {
        self.until_ready_within(PATIENCE).await
    }

    pub async fn until_ready_within(&self, patience: Duration) -> Result<()> {
        let is_ready = async || Ok(self.get("/readyz").await.is_ok());
        within(patience, "the process to be ready", is_ready).await
    }

    pub async fn shipment(&self, id: &str) -> Result<Value> {
        Ok(self.get(&format!("/api/shipments/{id}")).await?.parse()?)
    }

    pub async fn get(&self, path: &str) -> Result<String> {
        send(self.client.get(format!("{}{path}", self.url))).await
    }

    /// Counts the lines of an answer without keeping it, however long it takes.
    pub async fn count_lines(&self, path: &str) -> Result<usize> {
        let request =
            self.client.get(format!("{}{path}", self.url)).timeout(Duration::from_mins(10));
        let (mut response, mut lines) =
            (request.bearer_auth(TOKEN).send().await?.error_for_status()?, 0);
        while let Some(chunk) = response.chunk().await? {
            lines += chunk.iter().filter(|byte| **byte == b'\n').count();
        }
        Ok(lines)
    }

    pub async fn list(&self, query: &str) -> Result<Page> {
        Ok(serde_json::from_str(&self.get(&format!("/api/shipments?{query}")).await?)?)
    }

    /// Every order.
    pub async fn all(&self) -> Result<Vec<Shipment>> {
        let (mut all, mut after) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = after {
            let page = self.list(&format!("limit=500&after={cursor}")).await?;
            all.extend(page.shipments);
            after = page.next;
        }
        Ok(all)
    }

    /// Whether at most `deferred` orders are queued, and none is being sent.
    pub async fn is_drained(&self, deferred: usize) -> Result<bool> {
        // An order can move from either state to the other between two questions.
        for (state, most) in
            [("queued", deferred), ("sending", 0), ("queued", deferred), ("sending", 0)]
        {
            if self.list(&format!("state={state}&limit={}", most + 1)).await?.shipments.len() > most
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The value of the series that is written as `series` in `/metrics`.
    pub async fn metric(&self, series: &str) -> Result<f64> {
        let metrics = self.get("/metrics").await?;
        Ok(metrics
            .lines()
            .find_map(|line| line.strip_prefix(series))
            .context("no such series")?
            .trim()
            .parse()?)
    }
}

const PATIENCE: Duration = Duration::from_mins(1);

/// Asks `is_so` over and over, until it is or a minute has passed.
pub async fn eventually(what: &str, is_so: impl AsyncFn() -> Result<bool>) -> Result<()> {
    within(PATIENCE, what, is_so).await
}

/// The first pauses are short, because a start-up is timed with this.
async fn within(
    patience: Duration,
    what: &str,
    is_so: impl AsyncFn() -> Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    while !is_so().await? {
        ensure!(start.elapsed() < patience, "waited {patience:?} for {what}");
        tokio::time::sleep((start.elapsed() / 50).min(Duration::from_millis(50))).await;
    }
    Ok(())
}

async fn send(request: RequestBuilder) -> Result<String> {
    Ok(request.bearer_auth(TOKEN).send().await?.error_for_status()?.text().await?)
}
