//! Tasks as the ledger keeps them. It does not know what any kind of task does.

use std::{error::Error, time::Duration};

use serde::de::DeserializeOwned;
use shiponce_domain::{InvalidInput, OrderId};
use sqlx::QueryBuilder;

use super::{
    database::{Pool, Transaction, either},
    error::LedgerError,
    row::storable,
};
use crate::{
    clock::{Time, micros},
    order::{AccountName, JobId},
};

/// What a job or an edit is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Order(OrderId),
    Task(TaskName),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TaskName {
    /// A task without an order belongs to its owner alone.
    pub(crate) order_id: Option<OrderId>,
    pub(crate) kind: String,
    /// It tells tasks of one order and kind apart.
    pub(crate) name: String,
}

#[derive(Clone, PartialEq)]
pub(crate) struct StoredTask {
    pub(crate) name: TaskName,
    /// The account that it calls, and in which lane.
    pub(crate) owner: AccountName,
    pub(crate) lane: String,
    /// What its kind needs to remember, as JSON.
    pub(crate) memory: String,
    /// When its next call is due, or the lease of the call under way ends.
    pub(crate) due_at: Time,
    /// The one job that may run it. Clearing this asks for a new job.
    pub(crate) job: Option<JobId>,
    /// How many of its calls have settled nothing, and how long it has waited after them.
    pub(crate) tries: u32,
    pub(crate) waited: Duration,
    pub(crate) version: i64,
    pub(crate) updated_at: Time,
}

impl Target {
    pub(crate) fn order_id(&self) -> Option<&OrderId> {
        match self {
            Self::Order(id) => Some(id),
            Self::Task(task) => task.order_id.as_ref(),
        }
    }
}

impl TaskName {
    pub(super) fn from_stored(
        order_id: String,
        kind: String,
        name: String,
    ) -> Result<Self, InvalidInput> {
        let order_id = (!order_id.is_empty()).then(|| order_id.try_into()).transpose()?;
        Ok(Self { order_id, kind, name })
    }

    /// The columns `order_id`, `kind` and `name`.
    pub(super) fn stored(&self) -> [String; 3] {
        let order_id = self.order_id.as_ref().map_or("", OrderId::as_str);
        [order_id.into(), self.kind.clone(), storable(&self.name)]
    }
}

impl StoredTask {
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T, LedgerError> {
        serde_json::from_str(&self.memory).map_err(damaged)
    }
}

#[derive(sqlx::FromRow)]
pub(super) struct TaskRow {
    order_id: String,
    kind: String,
    name: String,
    owner: String,
    lane: String,
    memory: String,
    due_at: Time,
    job: Option<JobId>,
    tries: i64,
    waited: i64,
    version: i64,
    updated_at: Time,
}

impl TaskRow {
    pub(super) fn read(self) -> Result<StoredTask, LedgerError> {
        let decode = || -> Result<_, Box<dyn Error>> {
            Ok(StoredTask {
                name: TaskName::from_stored(self.order_id, self.kind, self.name)?,
                owner: self.owner.parse()?,
                lane: self.lane,
                memory: self.memory,
                due_at: self.due_at,
                job: self.job,
                tries: self.tries.try_into()?,
                waited: Duration::from_micros(self.waited.try_into()?),
                version: self.version,
                updated_at: self.updated_at,
            })
        };
        decode().map_err(damaged)
    }
}

fn damaged(error: impl std::fmt::Display) -> LedgerError {
    LedgerError::damage(format!("a task is damaged: {error}"))
}

pub(super) async fn load_task(
    pool: &Pool,
    name: &TaskName,
) -> Result<Option<StoredTask>, LedgerError> {
    let select = "SELECT * FROM tasks WHERE order_id = $1 AND kind = $2 AND name = $3";
    let [order_id, kind, name] = name.stored();
    let row = either!(pool, pool => sqlx::query_as(select).bind(order_id).bind(kind).bind(name).fetch_optional(pool).await)?;
    row.map(TaskRow::read).transpose()
}

/// Deletes a task, and says whether it was still as it was read. A changed task is deleted and added again.
pub(super) async fn delete_task(
    transaction: &mut Transaction,
    task: &StoredTask,
) -> sqlx::Result<bool> {
    // A task that took this one's place may have the same version, but has another job.
    let delete = "DELETE FROM tasks WHERE order_id = $1 AND kind = $2 AND name = $3 AND version = $4 AND COALESCE(job, 0) = $5";
    let ([order_id, kind, name], job) = (task.name.stored(), task.job.unwrap_or(JobId(0)));
    Ok(either!(transaction, transaction => {
        let query = sqlx::query(delete).bind(order_id).bind(kind).bind(name).bind(task.version).bind(job);
        query.execute(&mut **transaction).await?.rows_affected() == 1
    }))
}

/// Adds tasks, each in place of any that has its name.
pub(super) async fn add_tasks(
    transaction: &mut Transaction,
    tasks: &[StoredTask],
) -> sqlx::Result<()> {
    for tasks in tasks.chunks(64) {
        either!(&mut *transaction, transaction => {
            let mut query = QueryBuilder::new("INSERT INTO tasks
                (order_id, kind, name, owner, lane, memory, due_at, job, tries, waited, version, updated_at) ");
            query.push_values(tasks, |mut values, task| {
                let [order_id, kind, name] = task.name.stored();
                values.push_bind(order_id).push_bind(kind).push_bind(name).push_bind(task.owner.as_str());
                values.push_bind(&task.lane).push_bind(&task.memory).push_bind(task.due_at).push_bind(task.job);
                values.push_bind(i64::from(task.tries)).push_bind(micros(task.waited)).push_bind(task.version).push_bind(task.updated_at);
            });
            query.push(" ON CONFLICT (order_id, kind, name) DO UPDATE SET owner = excluded.owner, lane = excluded.lane,
                memory = excluded.memory, due_at = excluded.due_at, job = excluded.job, tries = excluded.tries,
                waited = excluded.waited, version = excluded.version, updated_at = excluded.updated_at");
            query.build().execute(&mut **transaction).await.map(drop)
        })?;
    }
    Ok(())
}
