//! Every kind of task. A new kind is added here.

use crate::{
    ledger::Target,
    pacing::lane::Lane,
    purchase::job::Purchase,
    shipment::{
        label::FetchLabel, manifest::CloseDay, recheck::Recheck, refund::FollowRefund,
        track::Poller, void::VoidShipment,
    },
    tasks::{task::Kind, work::RunOnce},
};

pub(super) const KINDS: &[Kind] = &[
    Kind::of::<Recheck>(),
    Kind::of::<VoidShipment>(),
    Kind::of::<FollowRefund>(),
    Kind::of::<FetchLabel>(),
    Kind::of::<Poller>(),
    Kind::of::<CloseDay>(),
];

/// The lanes that jobs use besides that of purchases.
pub(crate) fn lanes() -> Vec<&'static Lane> {
    let mut lanes: Vec<_> = KINDS.iter().map(|kind| kind.lane).chain([&Lane::LOOK_UPS]).collect();
    lanes.sort_by_key(|lane| lane.name);
    lanes.dedup();
    lanes
}

/// What a job for this target does.
pub(crate) fn work_for(target: &Target) -> Option<RunOnce> {
    match target {
        Target::Order(_) => Some(|runner, job, permit| runner.run_once::<Purchase>(job, permit)),
        Target::Task(task) => Some(KINDS.iter().find(|kind| kind.name == task.kind)?.run_once),
    }
}
