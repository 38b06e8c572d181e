//! Connecting, and migrating while no other process does.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use sqlx::{
    ConnectOptions, Connection, PgConnection,
    migrate::MigrateError,
    postgres::PgPoolOptions,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};
use tokio::time::{Instant, error::Elapsed, sleep, timeout};

use super::{
    database::{Either, Pool},
    error::{DEADLINE, LedgerError},
    home::{Home, NOWHERE, SqliteFile, private_file},
    postgres_url::PostgresUrl,
    queue::Queue,
    url::DatabaseUrl,
};

const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);
/// Each size of batch has a statement of its own to read its orders, and on SQLite two to write them.
const CACHED_STATEMENTS: usize = 320;
/// The PostgreSQL advisory lock that is held while migrating: "shiponce" in ASCII.
const MIGRATION_LOCK: i64 = i64::from_be_bytes(*b"shiponce");

pub(super) struct Connected {
    pub(super) writes: Pool,
    pub(super) reads: Pool,
    pub(super) jobs: Pool,
    pub(super) home: Arc<Home>,
    pub(super) _lock: Lock,
}

/// The migration lock, which lasts until it is dropped.
type Lock = Either<File, PgConnection>;

/// Takes the migration lock, connects and migrates.
pub(super) async fn connect(url: &DatabaseUrl) -> anyhow::Result<Connected> {
    let lock = lock(url).await?;
    let connected = match &url.0 {
        Either::Sqlite(url) => connect_sqlite(url, lock).await?,
        Either::Postgres(url) => connect_postgres(url, lock),
    };
    migrate(&connected.writes).await?;
    Ok(connected)
}

pub(super) async fn lock(url: &DatabaseUrl) -> anyhow::Result<Lock> {
    Ok(match &url.0 {
        Either::Sqlite(url) => Either::Sqlite(create_and_lock(url.get_filename()).await?),
        Either::Postgres(url) => Either::Postgres(lock_postgres(url).await?),
    })
}

async fn connect_sqlite(url: &SqliteConnectOptions, lock: Lock) -> anyhow::Result<Connected> {
    let file = SqliteFile::open(url.get_filename())?;
    if file.is_unused_backup() {
        note_backup(url).await?;
    }
    let url = url
        .clone()
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .busy_timeout(Duration::from_secs(5))
        // Pruned data must not linger in free pages.
        .pragma("secure_delete", "ON")
        .statement_cache_capacity(CACHED_STATEMENTS)
        .disable_statement_logging();
    let pool = |size| {
        SqlitePoolOptions::new()
            .max_connections(size)
            .test_before_acquire(false)
            .acquire_timeout(ACQUIRE_TIMEOUT)
    };
    // SQLite has one writer. Queueing for one connection is fair, and its busy handler is not.
    let writes = Either::Sqlite(pool(1).connect_with(url.clone()).await?);
    let reads = Either::Sqlite(pool(4).connect_lazy_with(url));
    let home = Home::in_file(file).into();
    Ok(Connected { jobs: writes.clone(), writes, reads, home, _lock: lock })
}

/// Writes down that the file is a backup, before turning its write-ahead log on erases the evidence.
async fn note_backup(url: &SqliteConnectOptions) -> anyhow::Result<()> {
    // Such a file has no log. One beside it is that of the file which it replaced, and would corrupt it.
    for suffix in ["-wal", "-shm"] {
        let mut stale = fs::canonicalize(url.get_filename())?.into_os_string();
        stale.push(suffix);
        match fs::remove_file(stale) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    let mut connection = url.clone().disable_statement_logging().connect().await?;
    let has_home = "SELECT 1 FROM pragma_table_info('ledger') WHERE name = 'home'";
    if sqlx::query(has_home).fetch_optional(&mut connection).await?.is_some() {
        let leave = sqlx::query("UPDATE ledger SET home = $1 WHERE home IS NOT NULL");
        leave.bind(NOWHERE).execute(&mut connection).await?;
    }
    Ok(connection.close().await?)
}

/// Makes the file readable by its owner alone. SQLite gives its other files the same mode.
async fn create_and_lock(path: &Path) -> anyhow::Result<File> {
    ensure!(!path.is_dir(), "it is a folder, not a file");
    let lock = private_file().create(true).open(path.with_added_extension("lock"));
    let lock = lock.context("its folder must exist and be writable")?;
    let deadline = Instant::now() + DEADLINE;
    while let Err(error) = lock.try_lock() {
        ensure!(matches!(error, TryLockError::WouldBlock), error);
        wait_for_lock(deadline).await?;
    }
    match private_file().create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error.into()),
        _ => {}
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        // A copy restored from a backup is often readable by all.
        let mode = fs::metadata(path)?.permissions().mode();
        if mode & 0o077 != 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o700))
                .context("others can read it, and that cannot be changed")?;
        }
    }
    Ok(lock)
}

async fn lock_postgres(url: &PostgresUrl) -> anyhow::Result<PgConnection> {
    let PostgresUrl { options, connect_timeout, adds_name_check, .. } = url.clone();
    let url = options.disable_statement_logging();
    let connect = timeout(connect_timeout.unwrap_or(DEADLINE), url.connect());
    let mut lock = match connect.await.map_err(silent)? {
        Err(sqlx::Error::Io(error))
            if adds_name_check && error.kind() == io::ErrorKind::InvalidData =>
        {
            bail!(
                "{error}. The driver cannot check the authority alone, so the server's name is checked too: \
            name the host as its certificate does, and give its address in hostaddr if need be"
            )
        }
        connected => connected?,
    };
    let encoding = sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut lock);
    let encoding: String = answer(encoding).await?;
    ensure!(
        matches!(&*encoding, "UTF8" | "SQL_ASCII"),
        "its encoding is {encoding}, but must be UTF8"
    );
    // A query that waited for the lock would stay on the server after this process gave up.
    let try_lock = || sqlx::query_scalar("SELECT pg_try_advisory_lock($1)").bind(MIGRATION_LOCK);
    let deadline = Instant::now() + DEADLINE;
    while !answer::<bool>(try_lock().fetch_one(&mut lock)).await? {
        wait_for_lock(deadline).await?;
    }
    Ok(lock)
}

fn connect_postgres(url: &PostgresUrl, lock: Lock) -> Connected {
    let (PostgresUrl { options, connect_timeout, .. }, home) =
        (url.clone(), Arc::<Home>::default());
    let url = options.statement_cache_capacity(CACHED_STATEMENTS).disable_statement_logging();
    // A frozen process must not keep its locks, and "on disk" must mean on disk. The format lets
    // the session past the triggers that stop older releases. At a stricter isolation, a write that
    // waited for another process's would fail.
    let set_up = "SET idle_in_transaction_session_timeout = '5s'; SET client_min_messages = warning;
        SET shiponce.format = 10; SET default_transaction_isolation = 'read committed';
        SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
    // A pool connects within its wait for a free connection.
    let wait = connect_timeout.unwrap_or_default().clamp(ACQUIRE_TIMEOUT, DEADLINE);
    let pool = |size| {
        let pool = PgPoolOptions::new().max_connections(size).acquire_timeout(wait);
        // A connection that was in use a moment ago is not worth a round trip to test.
        let watched = home.clone();
        let pool = pool.test_before_acquire(false).before_acquire(move |connection, usage| {
            let is_stale = watched.has_moved_within(usage.age);
            Box::pin(async move {
                if is_stale {
                    return Ok(false);
                }
                if usage.idle_for > Duration::from_millis(100) {
                    connection.ping().await?;
                }
                Ok(true)
            })
        });
        let home = home.clone();
        let pool = pool.after_connect(move |connection, _| {
            let home = home.clone();
            Box::pin(async move {
                sqlx::raw_sql(set_up).execute(&mut *connection).await?;
                home.greet(connection).await
            })
        });
        Either::Postgres(pool.connect_lazy_with(url.clone()))
    };
    // The writer's own few connections keep its statements prepared.
    Connected { writes: pool(3), reads: pool(4), jobs: pool(5), home, _lock: lock }
}

async fn answer<T>(query: impl Future<Output = sqlx::Result<T>>) -> anyhow::Result<T> {
    Ok(timeout(DEADLINE, query).await.map_err(silent)??)
}

fn silent(_: Elapsed) -> LedgerError {
    LedgerError::new("the server did not answer")
}

/// The pause between two tries for the migration lock.
async fn wait_for_lock(deadline: Instant) -> Result<(), LedgerError> {
    if Instant::now() > deadline {
        return Err(LedgerError::new("another process holds the migration lock"));
    }
    sleep(Duration::from_millis(20)).await;
    Ok(())
}

async fn migrate(pool: &Pool) -> anyhow::Result<()> {
    const NEWER: &str =
        "a newer release of shiponce has written it; upgrade, or restore a backup from before";
    // River's tables come first, because ours put triggers on them.
    ensure!(!Queue::is_newer(pool).await?, NEWER);
    Queue::migrate(pool).await?;
    let migrated = match pool {
        Either::Sqlite(pool) => sqlx::migrate!("migrations/sqlite").run(pool).await,
        Either::Postgres(pool) => sqlx::migrate!("migrations/postgres").run(pool).await,
    };
    match migrated {
        Err(MigrateError::VersionMissing(version)) => bail!("{NEWER} (it has migration {version})"),
        other => other?,
    }
    Ok(())
}
