//! Puts the work together: which tasks there are, the queue's workers that run them, and the sweep.

mod kinds;
mod reactions;
pub(crate) mod sweep;
mod workers;

#[cfg(test)]
pub(crate) use self::kinds::{prelude, store_work_for, work_for};
pub(crate) use self::{kinds::lanes, reactions::Reactions, workers::Workers};
