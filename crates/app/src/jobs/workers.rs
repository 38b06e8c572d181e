//! Runs the jobs that the queue hands out.

use std::{collections::HashMap, sync::Arc, time::Duration};

use riverqueue::{
    BoxError, MaintenanceConfig, QueueConfig, Retention, RunHandle, WorkContext, WorkOutcome,
    Worker, WorkerTimeout,
};
use tracing::Instrument;

use super::kinds::{prelude, store_work_for, work_for};
use crate::{
    account::{Account, Owner, Store, store::QUEUED_LANES},
    ledger::queue::{CarrierJob, WEBHOOKS, queue_name},
    order::JobId,
    outbox::webhook::{self, WebhookWorker, Webhooks},
    pacing::lane::Lane,
    tasks::runner::{Job, Runner, Then},
};

const SECOND: Duration = Duration::from_secs(1);
const WEBHOOK_SLOTS: usize = 8;

/// The running workers of one process.
pub(crate) struct Workers {
    river: RunHandle,
    runner: Arc<Runner>,
}

impl Workers {
    pub(crate) fn start(runner: Arc<Runner>, webhooks: Option<Webhooks>) -> anyhow::Result<Self> {
        let queue =
            |slots| QueueConfig::new(slots).with_fetch_poll_interval(Duration::from_millis(100));
        // River's rescue is how a webhook survives a crash. Orders and tasks do not wait for it.
        let maintenance = MaintenanceConfig::default()
            .with_elect_interval(SECOND)
            .with_scheduler_interval(SECOND)
            .with_rescuer_interval(SECOND)
            .with_rescue_after(webhook::DEADLINE + 5 * SECOND)
            .with_completed_job_retention(Retention::DeleteAfter(Duration::from_hours(1)));
        let mut river = (runner.ledger.queue.for_workers())
            .job_timeout(webhook::DEADLINE + 2 * SECOND)
            .job_stuck_threshold(SECOND)
            .maintenance(maintenance);
        let mut queues = HashMap::new();
        for account in runner.accounts.all() {
            for lane in account.gate.lanes() {
                let name = queue_name(&account.name, lane.name);
                // For each job that holds a slot, one more is recording its answer or waiting its turn.
                river = river.queue(&name, queue(2 * account.rules.concurrency));
                queues.insert(name, (Callee::Carrier(account.clone()), lane));
            }
        }
        for store in &runner.accounts.stores {
            for lane in QUEUED_LANES {
                let name = queue_name(store.name(), lane.name);
                river = river.queue(&name, queue(2 * store.slots));
                queues.insert(name, (Callee::Store(store.clone()), lane));
            }
        }
        if webhooks.is_some() {
            river = river.queue(WEBHOOKS, queue(WEBHOOK_SLOTS));
        }

        // A leader discards stuck jobs of a kind that it does not know, so all are always known.
        let mut workers = riverqueue::Workers::new();
        workers.add(CarrierWorker { runner: runner.clone(), queues })?;
        workers.add(WebhookWorker { webhooks, panics: runner.ledger.panics.clone() })?;
        let river = river.workers(workers).build()?.start()?;

        let sweeper = runner.clone();
        runner.under_way.spawn(async move { sweeper.sweep_until_stopped().await });
        Ok(Self { river, runner })
    }

    /// Resolves only if River gives up, which it does not for a database that is merely down.
    pub(crate) async fn failure(&mut self) -> anyhow::Error {
        let cause = self.river.wait().await.err();
        cause
            .map_or_else(|| anyhow::anyhow!("it stopped by itself"), Into::into)
            .context("the queue failed")
    }

    /// Begins no more calls, and returns once those under way are recorded.
    pub(crate) async fn stop(mut self) {
        self.runner.stopping.cancel();
        self.river.stopper().stop();
        tracing::info!("stopping: the attempts under way will be finished and recorded");
        self.runner.under_way.close();
        self.runner.under_way.wait().await;
        // What River has not written by then, the next sweep makes good.
        let _ = tokio::time::timeout(webhook::DEADLINE, self.river.wait()).await;
    }
}

#[derive(Clone)]
enum Callee {
    Carrier(Arc<Account>),
    Store(Arc<Store>),
}

/// Runs the jobs that call a carrier or a store.
struct CarrierWorker {
    runner: Arc<Runner>,
    /// What each queue is for, by its name.
    queues: HashMap<String, (Callee, &'static Lane)>,
}

impl Worker<CarrierJob> for CarrierWorker {
    type Error = BoxError;

    /// Long, because a job may wait its turn. The sweep replaces a dead one much sooner.
    fn timeout(&self, _: &riverqueue::Job<CarrierJob>) -> WorkerTimeout {
        WorkerTimeout::After(2 * Runner::LONGEST_WAIT)
    }

    async fn work(
        &self,
        _: WorkContext,
        riverqueue::Job { row, args, .. }: riverqueue::Job<CarrierJob>,
    ) -> Result<WorkOutcome, BoxError> {
        let (callee, lane) =
            self.queues.get(&row.queue).cloned().ok_or("it is in an unknown queue")?;
        let (id, target, runner) = (JobId(row.id), args.target()?, self.runner.clone());
        let order_id = target.order_id().map_or("", |id| id.as_str());
        let (account, store) = match &callee {
            Callee::Carrier(account) => (Some(account.name().as_str()), None),
            Callee::Store(store) => (None, Some(store.name().as_str())),
        };
        let span =
            tracing::error_span!("job", kind = row.kind, id = row.id, order_id, account, store);
        let unknown = "its task is of an unknown kind";
        // River aborts a job that times out, and an answer must outlast that.
        let call = match callee {
            Callee::Carrier(account) => {
                let work = work_for(&target).ok_or(unknown)?;
                let job = Job { id, target, account, lane };
                let run = async move { runner.run(&job, prelude(&runner, &job), work).await };
                self.runner.under_way.spawn(run.instrument(span))
            }
            Callee::Store(account) => {
                let work = store_work_for(&target).ok_or(unknown)?;
                let job = Job { id, target, account, lane };
                let run = async move { runner.run(&job, async { Ok(()) }, work).await };
                self.runner.under_way.spawn(run.instrument(span))
            }
        };
        Ok(match call.await? {
            Then::Done => WorkOutcome::Complete,
            Then::RunAfter(wait) => WorkOutcome::Snooze(wait),
        })
    }
}
