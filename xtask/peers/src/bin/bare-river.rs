//! River alone, as durable as shiponce, making the same HTTP call. It prints jobs a second.

use std::time::{Duration, Instant};

use anyhow::bail;
use riverqueue::{
    Client, ClientBuilder, EventKind, Job, JobArgs, QueueConfig, WorkContext, WorkOutcome, Workers,
    migrate::{PostgresMigrator, SqliteMigrator},
    sqlx::{
        PgPool,
        sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
    },
};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Serialize, Deserialize, JobArgs)]
#[river(kind = "ship")]
struct Ship {
    order_id: String,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let [_, database, carrier, slots, jobs] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("give the database's URL, the carrier's URL, the slots and the number of jobs");
    };
    let jobs: u32 = jobs.parse()?;
    let (http, url) = (
        reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?,
        format!("{carrier}/shipments"),
    );
    let mut workers = Workers::new();
    workers.add_fn(move |_: WorkContext, job: Job<Ship>| {
        let to = json!({ "name": "受取 担当", "phone": "0300000000", "postal_code": "1000001", "region": "東京都", "city": "千代田区", "line1": "1-1" });
        let body = json!({ "order_id": job.args.order_id, "to": to, "parcel": { "grams": 500 } });
        let request = http.post(&url).bearer_auth("token").header("idempotency-key", job.args.order_id).body(body.to_string());
        async { request.send().await?.error_for_status()?.bytes().await.map(|_| WorkOutcome::Complete) }
    })?;
    let queue =
        QueueConfig::new(slots.parse()?).with_fetch_poll_interval(Duration::from_millis(100));
    let client = connect(database)
        .await?
        .workers(workers)
        .queue("default", queue)
        .fetch_cooldown(Duration::from_millis(1))
        .build()?;
    for batch in (0..jobs).collect::<Vec<_>>().chunks(500) {
        client
            .insert_many(
                batch.iter().map(|n| Ship { order_id: format!("order-{n}") }).collect::<Vec<_>>(),
            )
            .await?;
    }

    // River sends this event once the job's completion is committed.
    let mut completions = client.subscribe(&[EventKind::JobCompleted])?;
    let (start, mut running, mut completed) = (Instant::now(), client.start()?, 0);
    while completed < u64::from(jobs) {
        completed += match completions.recv().await {
            Ok(_) => 1,
            Err(riverqueue::EventRecvError::Lagged(missed)) => missed,
            Err(error) => bail!(error),
        };
    }
    println!("{}", f64::from(jobs) / start.elapsed().as_secs_f64());
    Ok(running.stop().await?)
}

async fn connect(url: &str) -> anyhow::Result<ClientBuilder> {
    if url.starts_with("postgres") {
        let pool = PgPool::connect(url).await?;
        PostgresMigrator::new(pool.clone()).migrate_up().await?;
        return Ok(Client::builder(pool));
    }
    let options = url.parse::<SqliteConnectOptions>()?.create_if_missing(true);
    let options = options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full);
    let pool = SqlitePoolOptions::new()
        .max_connections(1)
        .test_before_acquire(false)
        .connect_with(options)
        .await?;
    SqliteMigrator::new(pool.clone()).migrate_up().await?;
    Ok(Client::builder(pool))
}
