//! Every kind of task. A new kind is added here.

use crate::{
    account::{Owner, Store},
    connectors::{before_buying::read_store_if_needed, poll::Poll, read::ReadOrder, tell::Tell},
    ledger::Target,
    pacing::lane::Lane,
    purchase::{job::Purchase, ranking::rank_if_needed},
    shipment::{
        label::FetchLabel, manifest::CloseDay, recheck::Recheck, refund::FollowRefund,
        track::Poller, void::VoidShipment,
    },
    tasks::{
        runner::{Job, Runner, Then},
        task::Kind,
        work::RunOnce,
    },
};

pub(super) const KINDS: &[Kind] = &[
    Kind::of::<Recheck>(),
    Kind::of::<VoidShipment>(),
    Kind::of::<FollowRefund>(),
    Kind::of::<FetchLabel>(),
    Kind::of::<Poller>(),
    Kind::of::<CloseDay>(),
];

pub(super) const STORE_KINDS: &[Kind<Store>] =
    &[Kind::of::<Poll>(), Kind::of::<ReadOrder>(), Kind::of::<Tell>()];

/// The lanes that jobs use besides that of purchases.
pub(crate) fn lanes() -> Vec<&'static Lane> {
    let mut lanes: Vec<_> = KINDS.iter().map(|kind| kind.lane).chain([&Lane::LOOK_UPS]).collect();
    lanes.sort_by_key(|lane| lane.name);
    lanes.dedup();
    lanes
}

/// What a job does before it waits for its account. An error says what to do with the job instead.
pub(crate) async fn prelude(runner: &Runner, job: &Job) -> Result<(), Then> {
    read_store_if_needed(runner, job).await?;
    rank_if_needed(runner, job).await
}

/// What a carrier's job for this target does.
pub(crate) fn work_for(target: &Target) -> Option<RunOnce> {
    let purchase: RunOnce = |runner, job, permit| {
        Box::pin(async move {
            // The wait for the account may have outlasted the prelude's read.
            match read_store_if_needed(runner, job).await {
                Ok(()) => runner.run_once::<_, Purchase>(job, permit).await,
                Err(then) => then,
            }
        })
    };
    if matches!(target, Target::Order(_)) { Some(purchase) } else { task_work(KINDS, target) }
}

/// The same for a store's job.
pub(crate) fn store_work_for(target: &Target) -> Option<RunOnce<Store>> {
    task_work(STORE_KINDS, target)
}

fn task_work<O: Owner>(kinds: &[Kind<O>], target: &Target) -> Option<RunOnce<O>> {
    let Target::Task(task) = target else { return None };
    Some(kinds.iter().find(|kind| kind.name == task.kind)?.run_once)
}
