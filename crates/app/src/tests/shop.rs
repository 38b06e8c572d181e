use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use axum::{Router, body::Body, http::Request};
use clap::{CommandFactory, FromArgMatches, Parser};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use shiponce_domain::OrderId;
use shiponce_testkit::{Fake, Transport};
use sqlx::{Connection, PgConnection, SqliteConnection};
use tower::ServiceExt;

use super::{Database, send};
use crate::{
    account::{Held, metrics::CallMetrics},
    cli::settings::{AccountSettings, Blueprint, JobSettings},
    clock::{Clock, Time, TimeSource},
    http::{Site, Tokens},
    jobs::{Reactions, Workers, prelude, sweep::Sweep, work_for},
    ledger::{Ledger, Options, Target},
    order::{
        Order, State,
        answer::{Answer, Circumstances},
    },
    pacing::lane::Lane,
    purchase::{finding::Finding, job::Purchase},
    support::eventually,
    tasks::{
        runner::{Job, Runner, Then},
        work::{Called, Claim, Work},
    },
};

/// One process of the service. It runs no job by itself until [`start_workers`](Self::start_workers).
pub struct Shop {
    pub carrier: Arc<Fake>,
    pub runner: Arc<Runner>,
    pub router: Router,
    pub database: Arc<Database>,
    /// Makes the next call to the carrier panic, as a bug would.
    pub has_bug: Arc<AtomicBool>,
    transport: Transport,
    clock: Arc<TestClock>,
    sweep: tokio::sync::Mutex<Sweep>,
}

/// It stands still, unless workers need it to run. Either way a test can move it on.
struct TestClock {
    /// What the wall clock said when the steady one was zero.
    origin: Mutex<Time>,
    steady: Mutex<Duration>,
    runs_since: Mutex<Option<Instant>>,
}

impl TimeSource for TestClock {
    fn wall(&self) -> Time {
        *self.origin.lock() + self.steady()
    }

    fn steady(&self) -> Duration {
        *self.steady.lock()
            + self.runs_since.lock().map(|since| since.elapsed()).unwrap_or_default()
    }

    fn sleep_until(&self, steady: Duration) -> BoxFuture<'_, ()> {
        let wait = steady.saturating_sub(self.steady());
        *self.steady.lock() += wait;
        Box::pin(async {})
    }
}

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    accounts: AccountSettings,
    #[command(flatten)]
    job: JobSettings,
    /// Queues webhooks, for [`Shop::webhooks`] to read.
    #[arg(long)]
    webhooks: bool,
}

impl Shop {
    /// `flags` are those of `shiponce serve`.
    pub async fn new(database: Database, flags: &str) -> Self {
        let carrier = Fake::new();
        Self::start(database, (carrier.transport(), carrier.into()), flags).await
    }

    /// A shop whose calls go to the explorer's `fake`, and not to its own `carrier`.
    pub async fn explored(fake: &Fake, database: Database, flags: &str) -> Self {
        Self::start(database, (fake.transport(), Fake::new().into()), flags).await
    }

    async fn start(database: Database, carrier: (Transport, Arc<Fake>), flags: &str) -> Self {
        let origin = Time::from(jiff::Timestamp::now()).into();
        let clock = TestClock { origin, steady: Duration::ZERO.into(), runs_since: None.into() };
        Self::open(database.into(), carrier, clock.into(), flags).await
    }

    /// Another process with the same database, carrier and clock.
    pub async fn sibling(&self, flags: &str) -> Self {
        let carrier = (self.transport.clone(), self.carrier.clone());
        Self::open(self.database.clone(), carrier, self.clock.clone(), flags).await
    }

    /// The same, but its calls go to the explorer's `fake`.
    pub async fn sibling_calling(&self, fake: &Fake, flags: &str) -> Self {
        let carrier = (fake.transport(), self.carrier.clone());
        Self::open(self.database.clone(), carrier, self.clock.clone(), flags).await
    }

    async fn open(
        database: Arc<Database>,
        (transport, carrier): (Transport, Arc<Fake>),
        clock: Arc<TestClock>,
        flags: &str,
    ) -> Self {
        let single = "--carrier-url https://shipping.example.test --carrier-token id:secret";
        let line =
            format!("serve {} {flags}", if flags.contains("--config") { "" } else { single });
        let matches = Flags::command()
            .mut_args(|flag| flag.env(None))
            .get_matches_from(line.split_whitespace());
        let flags = Flags::from_arg_matches(&matches).unwrap();
        let has_bug = Arc::<AtomicBool>::default();
        let bug = has_bug.clone();
        let fallible = transport.clone().map_request(move |request| {
            assert!(!bug.swap(false, Ordering::SeqCst), "on purpose");
            request
        });
        let (metrics, watched) = (CallMetrics::new(), Clock::new(clock.clone()));
        let connect = |account: &Blueprint<'_>| {
            account.gateway(|builder| builder.transport(fallible.clone())).map(Box::new)
        };
        let set_up = flags.accounts.read().unwrap();
        let mut accounts =
            set_up.accounts(&flags.job, (&metrics, watched.clone()), connect).unwrap();
        set_up.add_stores(&mut accounts, &watched, |it| it.transport(transport.clone())).unwrap();
        let accounts = Arc::new(accounts);

        let options = Options {
            clock: watched,
            lease: accounts.first.rules.lease,
            directory: accounts.clone(),
            listener: Arc::new(Reactions {
                has_webhooks: flags.webhooks,
                metrics: metrics.clone(),
            }),
            is_sandbox: false,
            restored: None,
            keep_labels: flags.job.keep_labels().unwrap(),
        };
        let ledger = Ledger::open(&database.url.parse().unwrap(), options).await.unwrap();
        let runner = Arc::new(Runner::new(ledger, accounts.clone()));
        let tokens = Tokens::new("token");
        flags.accounts.load_tokens(&tokens).unwrap();
        let site = Site::new(accounts, metrics, tokens);
        site.open(runner.clone());
        Self {
            carrier,
            runner,
            router: site.router(),
            database,
            has_bug,
            transport,
            sweep: Sweep::new(clock.steady()).into(),
            clock,
        }
    }

    pub fn start_workers(&self) -> Workers {
        self.clock.runs_since.lock().get_or_insert_with(Instant::now);
        Workers::start(self.runner.clone(), None).unwrap()
    }

    /// Waits for the workers to bring the order to `state`, as [`state`](Self::state) writes it.
    pub async fn reaches(&self, id: &str, state: &str) {
        eventually(&format!("{id} to be {state}"), async || {
            (self.state(id).await == state).then_some(())
        })
        .await;
    }

    pub fn now(&self) -> Time {
        self.clock.wall()
    }

    /// The wall clock, for a pretend store to keep time by.
    pub fn wall_clock(&self) -> impl Fn() -> std::time::SystemTime + use<> {
        let clock = self.clock.clone();
        move || clock.wall().into()
    }

    pub fn advance(&self, by: Duration) {
        *self.clock.steady.lock() += by;
    }

    /// Sets the wall clock, as an administrator or a time server would.
    pub fn set_wall_clock(&self, set: impl FnOnce(Time) -> Time) {
        let mut origin = self.clock.origin.lock();
        *origin = set(*origin);
    }

    /// The status and the body: JSON, or else a string.
    pub async fn request(&self, request: Request<Body>) -> (u16, Value) {
        let response = self.router.clone().oneshot(request).await.unwrap();
        let status = response.status().as_u16();
        let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap();
        (
            status,
            serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into()),
        )
    }

    pub async fn get(&self, path: &str) -> (u16, Value) {
        self.request(
            Request::get(path).header("authorization", "Bearer token").body(Body::empty()).unwrap(),
        )
        .await
    }

    pub async fn post_bytes(&self, path: &str, body: impl Into<Body>) -> (u16, Value) {
        self.request(
            Request::post(path).header("authorization", "Bearer token").body(body.into()).unwrap(),
        )
        .await
    }

    pub async fn post(&self, path: &str, body: Value) -> (u16, Value) {
        self.post_bytes(path, body.to_string()).await
    }

    /// The content type, the `Content-Disposition` and the bytes of a download that must succeed.
    pub async fn download(&self, path: &str, body: Option<Value>) -> (String, String, Vec<u8>) {
        let request = if body.is_some() { Request::post(path) } else { Request::get(path) };
        let body = body.map(|body| body.to_string()).unwrap_or_default();
        let request = request.header("authorization", "Bearer token").body(Body::from(body));
        let (head, body) =
            self.router.clone().oneshot(request.unwrap()).await.unwrap().into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        assert_eq!(head.status, 200, "{body:?}");
        let header = |name: &str| head.headers[name].to_str().unwrap().to_owned();
        (header("content-type"), header("content-disposition"), body.into())
    }

    /// The ids that a listing gives, from all its pages.
    pub async fn list(&self, query: &str) -> Vec<String> {
        let (mut ids, mut after) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = after {
            let (status, page) = self.get(&format!("/api/shipments?{query}&after={cursor}")).await;
            assert_eq!(status, 200, "{query}: {page}");
            let id = |shipment: &Value| shipment["order_id"].as_str().unwrap().to_owned();
            ids.extend(page["shipments"].as_array().unwrap().iter().map(id));
            after = page["next"].as_str().map(Into::into);
        }
        ids
    }

    pub async fn submit(&self, id: &str) {
        assert_eq!(self.post("/api/shipments", json!({ "order_id": id })).await.0, 202);
    }

    pub async fn act(&self, id: &str, action: &str, body: Value) -> (u16, Value) {
        self.post(&format!("/api/shipments/{id}/{action}"), body).await
    }

    /// As an operator who has just looked at the order.
    pub async fn resolve_as_not_shipped(&self, id: &str) -> (u16, Value) {
        let version = self.show(id).await["version"].clone();
        self.act(id, "resolve", json!({ "not_shipped": true, "version": version })).await
    }

    pub async fn show(&self, id: &str) -> Value {
        let (status, shipment) = self.get(&format!("/api/shipments/{id}")).await;
        assert_eq!(status, 200, "{shipment}");
        shipment
    }

    /// The state, and a `?` if the order is in doubt.
    pub async fn state(&self, id: &str) -> String {
        let shipment = self.show(id).await;
        format!(
            "{}{}",
            shipment["state"].as_str().unwrap(),
            if shipment["in_doubt"] == true { "?" } else { "" }
        )
    }

    pub async fn order(&self, id: &str) -> Order {
        self.runner.ledger.order(&order_id(id)).await.unwrap().unwrap()
    }

    /// The job for the order's next attempt.
    pub async fn job(&self, id: &str) -> Job {
        self.own_job(&self.order(id).await).expect("an open order has a job").1
    }

    fn own_job(&self, order: &Order) -> Option<(Time, Job)> {
        let (open, account) =
            (order.phase.open()?, self.runner.accounts.get(&order.route.via.account)?.clone());
        Some((
            open.due_at,
            Job {
                id: open.job?,
                target: Target::Order(order.id.clone()),
                account,
                lane: order.lane(),
            },
        ))
    }

    /// The jobs of the order's tasks, each with when it is due, the earliest first.
    pub async fn tasks(&self, id: &str) -> Vec<(Time, Job)> {
        let mut jobs = Vec::new();
        for account in self.runner.accounts.all() {
            for lane in account.gate.lanes() {
                let all = self
                    .runner
                    .ledger
                    .due_tasks(&account.name, lane, Time(i64::MAX), u32::MAX)
                    .await
                    .unwrap();
                let job = |due: crate::ledger::Due| {
                    Some((
                        due.at,
                        Job { id: due.job?, target: due.target, account: account.clone(), lane },
                    ))
                };
                jobs.extend(all.into_iter().filter_map(job).filter(|(_, job)| job.subject() == id));
            }
        }
        jobs.sort_by_key(|(due_at, job)| (*due_at, job.id.0));
        jobs
    }

    /// The order's own job, if it has one, and those of its tasks, each with when it is due.
    pub async fn jobs(&self, id: &str) -> Vec<(Time, Job)> {
        self.own_job(&self.order(id).await).into_iter().chain(self.tasks(id).await).collect()
    }

    /// Runs a job now, unless its account holds it back.
    pub async fn run(&self, job: &Job) -> Result<Then, Held> {
        if let Err(then) = prelude(&self.runner, job).await {
            return Ok(then);
        }
        let permit = job.account.gate.admit(job.subject(), job.lane).await?;
        Ok(work_for(&job.target).unwrap()(&self.runner, job, permit).await)
    }

    /// Runs a job as a worker does, which waits for as long as its account holds it back.
    pub async fn run_patiently(&self, job: &Job) -> Then {
        self.runner.run(job, prelude(&self.runner, job), work_for(&job.target).unwrap()).await
    }

    /// Runs the order's own job now, and says how long the order then waits, if it is still open.
    pub async fn wake(&self, id: &str) -> Result<Option<Duration>, Held> {
        self.run(&self.job(id).await).await?;
        Ok(self.order(id).await.phase.open().map(|open| open.due_at.since(self.now())))
    }

    /// Runs the order's own job whenever it asks, until the order settles.
    pub async fn finish(&self, id: &str) -> String {
        for _ in 0..200 {
            match self.wake(id).await {
                Ok(None) => return self.state(id).await,
                Ok(Some(wait)) => self.advance(wait),
                // The clock counts whole milliseconds.
                Err(Held::ByPace(wait)) => self.advance(wait.max(Duration::from_millis(1))),
                Err(Held::ByBreaker) => self.advance(Duration::from_secs(5)),
            }
        }
        panic!("{id} never settles: {}", self.show(id).await);
    }

    /// Runs an order's tasks whenever they ask, until it has none.
    pub async fn run_tasks(&self, id: &str) -> String {
        for _ in 0..100 {
            let Some((due_at, job)) = self.tasks(id).await.into_iter().next() else {
                return self.state(id).await;
            };
            self.advance(due_at.since(self.now()));
            if self.run(&job).await.is_err() {
                self.advance(Duration::from_secs(5));
            }
        }
        panic!("the tasks of {id} never end: {}", self.show(id).await);
    }

    /// Runs every job when it falls due, oldest first as the queue would, until none is left or
    /// `length` has passed. It returns when the first purchase was made.
    pub async fn simulate(&self, length: Duration) -> Option<Time> {
        let (end, mut first_purchase) = (self.now() + length, None);
        while self.now() < end {
            let queued = self
                .runner
                .ledger
                .page(
                    &crate::ledger::Filter { state: Some(State::Queued), ..Default::default() },
                    None,
                    1000,
                )
                .await
                .unwrap()
                .orders;
            let mut waiting: Vec<_> =
                queued.iter().map(|order| self.own_job(order).unwrap()).collect();
            waiting.sort_by_key(|(due, _)| *due);
            let Some(next) = waiting.first().map(|(due, _)| *due) else { break };
            self.advance(next.min(end).since(self.now()));
            let mut has_run = false;
            while !has_run && self.now() < end {
                for (_, job) in waiting.iter().filter(|(due, _)| *due <= self.now()) {
                    if self.run(job).await.is_err() {
                        continue;
                    }
                    has_run = true;
                    if first_purchase.is_none()
                        && job.lane == &Lane::PURCHASES
                        && self.order(job.subject()).await.state() == State::Shipped
                    {
                        first_purchase = Some(self.now());
                    }
                }
                self.advance(Duration::from_secs((!has_run).into()));
            }
        }
        first_purchase
    }

    /// How many orders are in a state, at this very moment.
    pub async fn count(&self, state: &str) -> u64 {
        self.runner.ledger.forget_counts().await;
        self.get("/api/status").await.1["orders"][state].as_u64().unwrap()
    }

    /// Begins an attempt, as a worker would that then stalls or dies.
    pub async fn claim(&self, id: &str) -> Worker<'_> {
        self.try_claim(self.job(id).await).await.expect("it can be claimed")
    }

    pub async fn try_claim(&self, job: Job) -> Option<Worker<'_>> {
        let began = self.clock.steady();
        let claim = Purchase::claim(&self.runner, &job).await.ok()?;
        Some(Worker { shop: self, job, claim, began, answer: None })
    }

    pub async fn sweep(&self) -> usize {
        self.try_sweep().await.unwrap()
    }

    pub async fn try_sweep(&self) -> Option<usize> {
        self.runner.sweep(&mut *self.sweep.lock().await).await.ok()
    }

    /// The body of each webhook that has been queued, oldest first.
    pub async fn webhooks(&self) -> Vec<Value> {
        let select =
            "SELECT args ->> 'body' FROM river_job WHERE kind = 'post_webhook' ORDER BY id";
        let url = &self.database.url;
        let bodies: Vec<String> = if self.database.is_sqlite() {
            sqlx::query_scalar(select)
                .fetch_all(&mut SqliteConnection::connect(url).await.unwrap())
                .await
                .unwrap()
        } else {
            sqlx::query_scalar(select)
                .fetch_all(&mut PgConnection::connect(url).await.unwrap())
                .await
                .unwrap()
        };
        bodies.iter().map(|body| body.parse().unwrap()).collect()
    }

    /// The `type` of each of those.
    pub async fn news(&self) -> Vec<String> {
        self.webhooks().await.iter().map(|body| body["type"].as_str().unwrap().into()).collect()
    }

    /// The idempotency key of each send so far.
    pub fn keys(&self) -> Vec<String> {
        let requests = self.carrier.requests();
        requests
            .iter()
            .filter_map(|request| request.header("idempotency-key"))
            .map(Into::into)
            .collect()
    }

    pub async fn assert_metrics(&self, lines: &[&str]) {
        let text = self.get("/metrics").await.1;
        for line in lines {
            assert!(
                text.as_str().unwrap().lines().any(|found| found == *line),
                "no {line} in {text}"
            );
        }
    }

    #[track_caller]
    pub fn assert_sends(&self, count: usize) {
        self.carrier.assert_sent_times(send(), count);
    }
}

/// A worker that has claimed an attempt, and takes each further step when it is told to.
pub struct Worker<'a> {
    shop: &'a Shop,
    job: Job,
    claim: Claim<<Purchase as Work>::Request>,
    began: Duration,
    answer: Option<Answer<Finding>>,
}

impl Worker<'_> {
    pub fn has_called(&self) -> bool {
        self.answer.is_some()
    }

    pub async fn call(mut self) -> Self {
        self.answer =
            Some(self.shop.runner.call::<_, Purchase>(&self.job, &self.claim, self.began).await);
        self
    }

    pub async fn record(self) -> Then {
        let Claim { request, started_at, .. } = self.claim;
        let (answer, circumstances) = (self.answer.unwrap(), Circumstances::default());
        Purchase::record(
            &self.shop.runner,
            &self.job,
            Called { request, started_at, answer, circumstances }.into(),
        )
        .await
    }
}

pub fn order_id(id: &str) -> OrderId {
    id.parse().unwrap()
}
