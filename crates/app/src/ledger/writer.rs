//! The one task in a process that commits edits of orders and tasks.
//!
//! It commits a [`batch`] of the waiting edits in one transaction, each with its effects, so that
//! many share one disk sync. It answers none of them before the commit. The edits run before the
//! transaction begins, so that it holds no lock meanwhile, and each write is a compare-and-set.

use std::{collections::BTreeMap, iter, ops::RangeInclusive, sync::Arc, time::Instant};

use shiponce_domain::OrderId;
use tokio::sync::mpsc;

use super::{
    activity,
    batch::{self, Batch},
    counts,
    database::{Transaction, either},
    error::{LedgerError, within_deadline},
    follow,
    handle::Shared,
    index,
    labels::{LabelRow, erase_labels, write_labels},
    purchases,
    queue::{NewJob, Queue, Webhook},
    read::push_list,
    request::{Request, Rows},
    row::{EntryRow, OrderRow, write_entries, write_orders},
    task::{StoredTask, Target, add_tasks, delete_task, load_task},
};
use crate::order::{
    Order,
    edit::{Change, Effect},
};

/// Hears of each change to an order, and says what follows from its events.
pub(crate) trait Listener: Send + Sync {
    /// Tasks to commit with the change.
    fn tasks(&self, change: &Change) -> Vec<StoredTask>;
    /// Webhooks to commit with the change.
    fn webhooks(&self, change: &Change) -> Vec<Webhook>;
    fn committed(&self, change: &Change);
}

pub(super) struct Writer {
    pub(super) ledger: Arc<Shared>,
    pub(super) listener: Arc<dyn Listener>,
}

/// What one transaction is to write.
#[derive(Default)]
struct Writes {
    /// The orders as they were read.
    before: BTreeMap<OrderId, Order>,
    changes: Vec<Change>,
    /// The tasks that were changed or have ended, as they were read.
    old_tasks: Vec<StoredTask>,
    new_tasks: Vec<StoredTask>,
}

impl Writer {
    /// It runs until the sender is dropped.
    pub(super) fn spawn(self) -> mpsc::UnboundedSender<Box<dyn Request>> {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let mut waiting = Batch::new();
            while let Some(request) = receiver.recv().await {
                waiting.push(request);
                while !waiting.is_empty() {
                    waiting.extend(iter::from_fn(|| receiver.try_recv().ok()));
                    self.commit(batch::take_next(&mut waiting, Instant::now())).await;
                }
            }
        });
        sender
    }

    async fn commit(&self, mut batch: Batch) {
        let commit = async {
            loop {
                let mut writes = self.apply(&mut batch).await?;
                if self.try_commit(&mut batch, &mut writes).await? {
                    let changed =
                        writes.changes.into_iter().inspect(|it| self.listener.committed(it));
                    writes
                        .before
                        .extend(changed.map(|change| (change.order.id.clone(), change.order)));
                    return Ok(writes.before);
                }
            }
        };
        let committed = self.ledger.panics.contain("the writer", within_deadline(commit)).await;
        let mut committed = committed.unwrap_or_else(|| Err(panicked()));
        if let Err(error) = &committed {
            *self.ledger.known.failed_commit.lock() =
                Some((self.ledger.clock.steady(), error.clone()));
        }
        for request in batch {
            let id = request.header().target.order_id();
            let order = committed.as_mut().map(|orders| orders.remove(id?));
            request.answer(order.map_err(|error| error.clone()));
        }
    }

    /// Reads the batch's rows, and runs its edits. One that fails is answered, and leaves the batch.
    async fn apply(&self, batch: &mut Batch) -> Result<Writes, LedgerError> {
        let mut writes = Writes { before: self.load_orders(batch).await?, ..Writes::default() };
        // The connection may have been a new one, and have found a restore.
        self.refuse_unless_at_home(batch);
        let mut tasks = Vec::with_capacity(batch.len());
        for target in Vec::from_iter(batch.iter().map(|request| request.header().target.clone())) {
            tasks.push(match &target {
                Target::Task(name) => load_task(&self.ledger.reads, name).await,
                Target::Order(_) => Ok(None),
            });
        }
        let world = self.ledger.world();
        for (mut request, old) in std::mem::take(batch).into_iter().zip(tasks) {
            let order = request.header().target.order_id().and_then(|id| writes.before.get(id));
            let apply = async {
                let (old, mut task) = (old.clone()?, old?);
                Ok((request.apply(Rows { order, task: &mut task, world: &world }), old, task))
            };
            match self
                .ledger
                .panics
                .contain("an edit of an order", apply)
                .await
                .unwrap_or_else(|| Err(panicked()))
            {
                Ok((change, old, task)) => {
                    if task != old || task.as_ref().is_some_and(|task| task.job.is_none()) {
                        let next = |it: StoredTask| StoredTask {
                            version: it.version + 1,
                            updated_at: world.clock.time,
                            ..it
                        };
                        writes.old_tasks.extend(old);
                        writes.new_tasks.extend(task.map(next));
                    }
                    writes
                        .new_tasks
                        .extend(change.iter().flat_map(|change| self.listener.tasks(change)));
                    writes.changes.extend(change);
                    batch.push(request);
                }
                Err(error) => request.answer(Err(error)),
            }
        }
        // Processes that lock rows in the same order cannot deadlock. Of two tasks with one name, the later counts.
        writes.changes.sort_unstable_by(|a, b| a.order.id.cmp(&b.order.id));
        writes.old_tasks.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let by_name = writes.new_tasks.into_iter().map(|task| (task.name.clone(), task));
        Ok(Writes { new_tasks: BTreeMap::from_iter(by_name).into_values().collect(), ..writes })
    }

    /// It is false if a row is no longer as it was read, and then nothing was written.
    async fn try_commit(
        &self,
        batch: &mut Batch,
        writes: &mut Writes,
    ) -> Result<bool, LedgerError> {
        if writes.changes.is_empty() && writes.old_tasks.is_empty() && writes.new_tasks.is_empty() {
            return Ok(true);
        }
        let mut transaction = Queue::begin(&self.ledger.writes).await?;
        if self.refuse_unless_at_home(batch) || !self.write(&mut transaction, writes).await? {
            either!(transaction, transaction => transaction.rollback().await)?;
            return Ok(false);
        }
        let (Writes { before, changes, .. }, process) = (&*writes, self.ledger.queue.process_id());
        index::update(&mut transaction, before, changes).await?;
        follow::update(&mut transaction, &*self.ledger.directory, before, changes).await?;
        purchases::update(&mut transaction, &*self.ledger.directory, before, changes).await?;
        activity::count(&mut transaction, process, before, changes).await?;
        counts::tally(&mut transaction, process, before, changes).await?;
        either!(transaction, transaction => transaction.commit().await)?;
        // What went into a file that has just been replaced is gone at the next start.
        self.ledger.home.check_file()?;
        *self.ledger.known.failed_commit.lock() = None;
        Ok(true)
    }

    /// Fails the edits that must not run on a database that was restored or replaced, and says whether there were any.
    fn refuse_unless_at_home(&self, batch: &mut Batch) -> bool {
        let Err(error) = self.ledger.home.check() else { return false };
        let refused = batch.extract_if(.., |request| !request.header().is_recovery);
        refused.map(|request| request.answer(Err(error.clone()))).count() > 0
    }

    /// Writes the orders, the tasks and their effects. It is false if one is no longer as it was read.
    async fn write(
        &self,
        transaction: &mut Transaction,
        writes: &mut Writes,
    ) -> Result<bool, LedgerError> {
        self.add_jobs(transaction, writes).await?;
        let rows: Vec<_> =
            writes.changes.iter().map(|change| OrderRow::from(&change.order)).collect();
        if write_orders(transaction, &rows).await? < rows.len() as u64 {
            return Ok(false);
        }
        for task in &writes.old_tasks {
            if !delete_task(transaction, task).await? {
                return Ok(false);
            }
        }
        add_tasks(transaction, &writes.new_tasks).await?;

        let (mut entries, mut labels) = (Vec::new(), Vec::new());
        for Change { order, effects, .. } in &writes.changes {
            for effect in effects {
                match effect {
                    Effect::Record(entry) => entries.push(EntryRow::new(order, entry)),
                    Effect::KeepLabel(name, content) => {
                        labels.push(LabelRow::new(order, name, content))
                    }
                    _ => {}
                }
            }
        }
        write_entries(transaction, &entries).await?;
        write_labels(transaction, &labels).await?;
        for Change { order, effects, .. } in &writes.changes {
            for effect in effects {
                match effect {
                    Effect::EraseLabels(shipment) => {
                        erase_labels(transaction, &order.id, shipment).await?
                    }
                    Effect::Forget(numbers) => {
                        forget_calls(transaction, &order.id, numbers).await?
                    }
                    _ => {}
                }
            }
        }
        let webhooks = writes.changes.iter().flat_map(|change| self.listener.webhooks(change));
        self.ledger
            .queue
            .add_webhooks(transaction, webhooks.collect())
            .await
            .map_err(LedgerError::new)?;
        Ok(true)
    }

    /// Adds a job for each order and task that asks for one, and notes its id there.
    async fn add_jobs(
        &self,
        transaction: &mut Transaction,
        writes: &mut Writes,
    ) -> Result<(), LedgerError> {
        let (mut jobs, mut places) = (Vec::new(), Vec::new());
        for Change { order, effects, .. } in &mut writes.changes {
            let (account, lane) = (order.route.via.account.clone(), order.lane().name.into());
            if effects.iter().any(|effect| matches!(effect, Effect::AddJob))
                && let Some(open) = order.phase.open_mut()
            {
                let is_overdue = open.due_at < order.updated_at;
                jobs.push(NewJob {
                    target: Target::Order(order.id.clone()),
                    account,
                    lane,
                    is_overdue,
                });
                places.push(&mut open.job);
            }
        }
        for task in writes.new_tasks.iter_mut().filter(|task| task.job.is_none()) {
            let (account, lane, is_overdue) =
                (task.owner.clone(), task.lane.clone(), task.due_at < task.updated_at);
            jobs.push(NewJob {
                target: Target::Task(task.name.clone()),
                account,
                lane,
                is_overdue,
            });
            places.push(&mut task.job);
        }
        let ids = self.ledger.queue.add_jobs(transaction, jobs).await.map_err(LedgerError::new)?;
        places.into_iter().zip(ids).for_each(|(place, id)| *place = Some(id));
        Ok(())
    }

    /// Reads the batch's orders. A damaged row fails its own edit, and not the whole batch.
    async fn load_orders(&self, batch: &mut Batch) -> sqlx::Result<BTreeMap<OrderId, Order>> {
        let ids: Vec<_> =
            batch.iter().filter_map(|it| it.header().target.order_id().cloned()).collect();
        let mut orders = BTreeMap::new();
        if ids.is_empty() {
            return Ok(orders);
        }
        let rows: Vec<OrderRow> = either!(&self.ledger.reads, pool => {
            let mut query = sqlx::QueryBuilder::new("SELECT * FROM orders WHERE order_id IN ");
            push_list(&mut query, ids.iter().map(OrderId::as_str));
            query.build_query_as().fetch_all(pool).await
        })?;
        for row in rows {
            let id = row.order_id.clone();
            match row.read() {
                Ok(order) => drop(orders.insert(order.id.clone(), order)),
                Err(error) => batch
                    .extract_if(.., |it| {
                        it.header().target.order_id().is_some_and(|it| it.as_str() == id)
                    })
                    .for_each(|request| request.answer(Err(error.clone()))),
            }
        }
        Ok(orders)
    }
}

async fn forget_calls(
    transaction: &mut Transaction,
    id: &OrderId,
    numbers: &RangeInclusive<u32>,
) -> sqlx::Result<()> {
    // An operator's action has no class.
    let delete = "DELETE FROM history WHERE order_id = $1 AND number BETWEEN $2 AND $3 AND class IS NOT NULL AND shipment_id IS NULL";
    let (first, last) = (i64::from(*numbers.start()), i64::from(*numbers.end()));
    either!(transaction, transaction => {
        sqlx::query(delete).bind(id.as_str()).bind(first).bind(last).execute(&mut **transaction).await.map(drop)
    })
}

fn panicked() -> LedgerError {
    LedgerError::new("the write panicked")
}
