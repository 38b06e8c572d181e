//! A task is a call that is owed, survives a restart, and is retried.

use std::{marker::PhantomData, sync::Arc, time::Duration};

use futures_util::future::{BoxFuture, try_join_all};
use serde::{Serialize, de::DeserializeOwned};
use shiponce_domain::ShippingError;

use super::{
    runner::{Job, Runner, Then},
    work::{Called, Claim, RunOnce, Work},
};
use crate::{
    account::{Account, Owner},
    clock::Time,
    ledger::{Ledger, LedgerError, Scene, StoredTask, TaskName},
    order::{
        AccountName, Order,
        answer::{Answer, Response},
        event::Event,
    },
    pacing::lane::Lane,
    retry::policy::RetryPolicy,
};

/// How long a task waits while its owner is barred.
const BARRED_PAUSE: Duration = Duration::from_secs(30);

/// One kind of call other than the purchase, to the kind of owner `O`. A value holds what one such task must remember, and is
/// stored as JSON, so a field that is added must have a default.
///
/// Only `owed_by` and `call` do I/O. The other methods run inside an edit, perhaps more than once.
pub(crate) trait Task<O: Owner = Account>:
    Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + 'static
{
    /// It is stored, and is what the log calls it.
    const KIND: &'static str;
    /// Its share of the pace, and its breaker.
    const LANE: &'static Lane;
    /// How many calls one claim may make, each of which gets a lease.
    const MOST_CALLS: u32 = 1;
    type Request: Send + Sync + 'static;
    type Response: Response + Send + Sync + 'static;

    /// Its backoff, and its limits on tries and on time, given the shop's settings for purchases.
    fn retry(settings: &RetryPolicy) -> RetryPolicy;

    /// The task that is owed because of `event`, if any.
    fn follows(_event: &Event, _order: &Order) -> Option<Owed<Self>> {
        None
    }

    /// The tasks that the account itself owes just now. The sweep asks every second, and adds those
    /// that do not exist. Each one's name must include the account's.
    fn owed_by(
        _ledger: &Ledger,
        _account: &O,
    ) -> impl Future<Output = Result<Vec<Owed<Self>>, LedgerError>> + Send {
        async { Ok(Vec::new()) }
    }

    /// The call to make, or `None` if the task is no longer needed. What this changes is committed
    /// before the call leaves.
    fn claim(&mut self, scene: &mut Scene<'_, '_>) -> Option<Self::Request>;

    fn call(
        runner: &Runner,
        job: &Job<O>,
        request: &Self::Request,
    ) -> impl Future<Output = Answer<Self::Response>> + Send;

    /// Writes down what the answer proves. This runs however late the answer comes, even after another
    /// worker has taken the task over.
    fn apply(scene: &mut Scene<'_, '_>, call: &Called<Self::Request, Self::Response>);

    /// Says what follows, for a worker that still has the task.
    fn next(
        &mut self,
        scene: &mut Scene<'_, '_>,
        call: &Called<Self::Request, Self::Response>,
    ) -> Next;

    /// Runs after [`Next::Retry`] when a limit has been reached. `cause` is the last answer's.
    fn give_up(&self, scene: &mut Scene<'_, '_>, cause: &str);
}

/// A new task. It takes the place of any of its kind that has the same order and `name`.
pub(crate) struct Owed<T> {
    pub(crate) task: T,
    pub(crate) name: String,
    pub(crate) account: AccountName,
    pub(crate) due_at: Time,
}

pub(crate) enum Next {
    Done,
    /// Call again after the backoff, within the task's limits.
    Retry,
    /// Call again then. Nothing went wrong, so this counts against no limit.
    At(Time),
}

/// A kind of task without its type, so that one list can hold them all.
pub(crate) struct Kind<O = Account> {
    pub(crate) name: &'static str,
    pub(crate) lane: &'static Lane,
    pub(crate) follows: fn(&Event, &Order) -> Option<StoredTask>,
    pub(crate) add_owed: AddOwed<O>,
    pub(crate) run_once: RunOnce<O>,
}

/// Makes sure of the tasks of one kind that an account owes.
type AddOwed<O> = for<'a> fn(&'a Ledger, &'a O) -> BoxFuture<'a, Result<(), LedgerError>>;

impl<O: Owner> Kind<O> {
    pub(crate) const fn of<T: Task<O>>() -> Self {
        Self {
            name: T::KIND,
            lane: T::LANE,
            follows: |event, order| {
                Some(T::follows(event, order)?.stored(Some(order), order.updated_at))
            },
            add_owed: |ledger, account| {
                Box::pin(async move {
                    let owed = T::owed_by(ledger, account).await?.into_iter();
                    let add = owed.map(|it| ledger.ensure_task(it.stored(None, ledger.now())));
                    try_join_all(add).await.map(drop)
                })
            },
            run_once: |runner, job, permit| runner.run_once::<O, TaskWork<T>>(job, permit),
        }
    }
}

impl<T> Owed<T> {
    /// As the ledger keeps it. A task without an order belongs to its account.
    pub(crate) fn stored<O: Owner>(self, order: Option<&Order>, now: Time) -> StoredTask
    where
        T: Task<O>,
    {
        StoredTask {
            name: TaskName {
                order_id: order.map(|it| it.id.clone()),
                kind: T::KIND.into(),
                name: self.name,
            },
            owner: self.account,
            lane: T::LANE.name.into(),
            memory: serde_json::json!(self.task).to_string(),
            due_at: self.due_at,
            job: None,
            tries: 0,
            waited: Duration::ZERO,
            version: 1,
            updated_at: now,
        }
    }
}

struct TaskWork<T>(PhantomData<T>);

impl<O: Owner, T: Task<O>> Work<O> for TaskWork<T> {
    type Request = T::Request;
    type Response = T::Response;

    async fn claim(runner: &Runner, job: &Job<O>) -> Result<Claim<T::Request>, Then> {
        let (id, lease) = (job.id, T::MOST_CALLS * job.account.lease());
        let owner = job.account.clone();
        let claim = runner.ledger.edit_task(job.target.clone(), 0, move |slot, scene| {
            let stored = slot.as_mut().filter(|it| it.job == Some(id)).ok_or(Then::Done)?;
            let now = scene.world.clock.time;
            if now < stored.due_at {
                return Err(Then::RunAfter(stored.due_at.since(now)));
            }
            if owner.is_barred(T::LANE, scene.world) {
                return Err(Then::RunAfter(BARRED_PAUSE));
            }
            let before: T = stored.read()?;
            let mut task = before.clone();
            let Some(request) = task.claim(scene) else {
                *slot = None;
                return Err(Then::Done);
            };
            // A call that changes nothing needs no commit, since making it twice is harmless.
            if task != before {
                (stored.memory, stored.due_at) = (serde_json::json!(task).to_string(), now + lease);
            }
            Ok(Claim { request, name: T::KIND, started_at: now, send_within: lease, lease })
        });
        claim.await?
    }

    async fn call(runner: &Runner, job: &Job<O>, request: &T::Request) -> Answer<T::Response> {
        T::call(runner, job, request).await
    }

    async fn record(
        runner: &Runner,
        job: &Job<O>,
        call: Arc<Called<T::Request, T::Response>>,
    ) -> Then {
        let (id, label_bytes) = (job.id, call.answer.given().map_or(0, Response::label_bytes));
        let record = || {
            let call = call.clone();
            runner.ledger.edit_task(job.target.clone(), label_bytes, move |slot, scene| {
                T::apply(scene, &call);
                let stored = slot.as_mut().filter(|it| it.job == Some(id))?;
                let mut task: T = stored.read().ok()?;
                let now = scene.world.clock.time;
                let due_at = match task.next(scene, &call) {
                    Next::Done => None,
                    Next::At(time) => Some(time),
                    Next::Retry => {
                        let wait = backoff(stored, &call, &T::retry(scene.world.policy()));
                        if wait.is_none() {
                            task.give_up(scene, call.answer.detail().unwrap_or_default());
                        }
                        wait.map(|wait| now + wait)
                    }
                };
                match due_at {
                    Some(at) => {
                        (stored.memory, stored.due_at) = (serde_json::json!(task).to_string(), at)
                    }
                    None => *slot = None,
                }
                due_at.map(|at| at.since(now))
            })
        };
        runner.persist(&job.account, record).await.flatten().into()
    }
}

/// Counts a try that settled nothing, and says how long to wait, unless a limit has been reached.
///
/// The limit on time is on the sum of these waits, so time in which shiponce was stopped, or the
/// lane's breaker was open, does not count.
fn backoff<Q>(
    stored: &mut StoredTask,
    call: &Called<Q, impl Response>,
    retry: &RetryPolicy,
) -> Option<Duration> {
    let error = call.answer.error();
    let is_free = matches!(call.answer, Answer::NotSent(_))
        || (call.circumstances.is_trial && error.is_some());
    let wait = if let Some(ShippingError::RateLimited(limit)) = error {
        limit.wait()
    } else {
        stored.tries += u32::from(!is_free);
        let asked = error.and_then(ShippingError::retry_after).unwrap_or_default();
        retry.backoff(stored.tries, call.circumstances.jitter).max(asked)
    };
    if !is_free {
        stored.waited += wait;
    }
    (stored.tries < retry.max_attempts && stored.waited < retry.give_up_after).then_some(wait)
}
