//! Claim, call, record: the loop of every job that calls a carrier or a store.

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use shiponce_domain::{Failure, Shipment};
use tokio::time::timeout;

use super::runner::{Job, Runner, Then};
use crate::{
    account::{Account, Owner, Permit},
    clock::Time,
    ledger::Target,
    order::{
        answer::{Answer, Circumstances, Response},
        history::Class,
    },
};

/// What a job does. A purchase is one kind of work, and every task is the other.
pub(crate) trait Work<O: Owner = Account>: Sized + 'static {
    type Request: Send + Sync + 'static;
    type Response: Response + Send + Sync + 'static;

    /// Commits that a call is about to be made, or says what to do with the job instead.
    fn claim(
        runner: &Runner,
        job: &Job<O>,
    ) -> impl Future<Output = Result<Claim<Self::Request>, Then>> + Send;

    fn call(
        runner: &Runner,
        job: &Job<O>,
        request: &Self::Request,
    ) -> impl Future<Output = Answer<Self::Response>> + Send;

    /// Commits the answer, however long the database takes to accept it.
    fn record(
        runner: &Runner,
        job: &Job<O>,
        call: Arc<Called<Self::Request, Self::Response>>,
    ) -> impl Future<Output = Then> + Send;
}

/// Permission for one call, which the ledger has given.
pub(crate) struct Claim<Q> {
    pub(crate) request: Q,
    /// What the log calls it.
    pub(crate) name: &'static str,
    pub(crate) started_at: Time,
    /// The request must leave within this time,
    pub(crate) send_within: Duration,
    /// and the call counts as dead after this.
    pub(crate) lease: Duration,
}

/// A call that has ended.
pub(crate) struct Called<Q, R> {
    pub(crate) request: Q,
    pub(crate) started_at: Time,
    pub(crate) answer: Answer<R>,
    pub(crate) circumstances: Circumstances,
}

/// [`Runner::run_once`] for one kind of work.
pub(crate) type RunOnce<O = Account> =
    for<'a> fn(&'a Runner, &'a Job<O>, Permit<'a>) -> BoxFuture<'a, Then>;

impl Runner {
    /// Runs a job, from its wait for a permit to the record of its answer. `prelude` is what comes before
    /// that wait, and may say what to do with the job instead.
    pub(crate) async fn run<O: Owner>(
        &self,
        job: &Job<O>,
        prelude: impl Future<Output = Result<(), Then>>,
        run_once: RunOnce<O>,
    ) -> Then {
        self.running.lock().insert(job.id);
        let run = async {
            if let Err(then) = prelude.await {
                return then;
            }
            loop {
                let then = match self.wait_for_permit(job).await {
                    Ok(permit) => run_once(self, job, permit).await,
                    Err(then) => return then,
                };
                // A purchase's second step is due at once, and must not queue behind the whole backlog.
                let chains = O::CHAINS_CALLS || matches!(job.target, Target::Order(_));
                if then != Then::RunAfter(Duration::ZERO) || !chains {
                    return then;
                }
            }
        };
        let then = self.ledger.panics.contain("a job", run).await;
        self.running.lock().remove(&job.id);
        // If it had claimed a call, the sweep takes that up when its lease runs out.
        then.unwrap_or(Then::RunAfter(Duration::from_secs(1)))
    }

    pub(crate) fn run_once<'a, O: Owner, W: Work<O>>(
        &'a self,
        job: &'a Job<O>,
        mut permit: Permit<'a>,
    ) -> BoxFuture<'a, Then> {
        Box::pin(async move {
            let began = self.ledger.clock.steady();
            let claim = match W::claim(self, job).await {
                Ok(claim) => claim,
                Err(then) => return then,
            };
            job.account.gate().pacer.wait_for(&mut permit.turn).await;
            let answer = self.call::<O, W>(job, &claim, began).await;
            // This frees the slot, so that the next job's claim can share a commit with the answer.
            let circumstances = permit.report(job.suspect(), &answer);
            // The line comes first, so that a shipment id outlives a process that is killed while its
            // database is down.
            log_call(
                job.subject(),
                claim.name,
                &answer,
                self.ledger.clock.steady().saturating_sub(began),
            );
            let Claim { request, started_at, .. } = claim;
            W::record(self, job, Called { request, started_at, answer, circumstances }.into()).await
        })
    }

    /// Makes a call within its lease. `began` is when its claim was asked for, on the steady clock.
    pub(crate) async fn call<O: Owner, W: Work<O>>(
        &self,
        job: &Job<O>,
        claim: &Claim<W::Request>,
        began: Duration,
    ) -> Answer<W::Response> {
        // The steady clock stands still while a machine is suspended, and the wall clock can be set back.
        let clock = &self.ledger.clock;
        let used = clock.steady().saturating_sub(began).max(clock.now().since(claim.started_at));
        if used >= claim.send_within {
            return Answer::NotSent("the worker was too late to send it safely");
        }
        let call = W::call(self, job, &claim.request);
        timeout(claim.lease.saturating_sub(used), call).await.unwrap_or(Answer::LEASE_RAN_OUT)
    }
}

pub(crate) fn log_call(order_id: &str, kind: &str, answer: &Answer<impl Response>, took: Duration) {
    macro_rules! line {
        ($level:ident) => {
            tracing::$level!(
                order_id,
                kind,
                class = <&str>::from(answer.class()),
                duration_ms = u64::try_from(took.as_millis()).unwrap_or(u64::MAX),
                shipment_id = answer.shipment().map(Shipment::id),
                reason = answer.detail(),
                "attempt"
            )
        };
    }
    if answer.failure().is_some_and(Failure::is_malformed_answer) {
        line!(error);
    } else if order_id.is_empty() && answer.class() == Class::Success {
        // An account's own calls, such as its polls, never stop.
        line!(debug);
    } else if matches!(answer.class(), Class::Success | Class::NotFound) {
        line!(info);
    } else {
        line!(warn);
    }
}
