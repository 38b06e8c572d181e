//! Carries orders from a store to the ledger, and their tracking numbers back.
//!
//! A [`poll`] lists what has changed, and leaves a task to [`read`] each such order. That task, the read
//! [`before_buying`], and the task that is to [`tell`] the store all end in [`reconcile`], which brings
//! the orders here in line with what was read.

mod arrival;
pub(crate) mod before_buying;
mod follow;
pub(crate) mod poll;
mod progress;
pub(crate) mod read;
mod reconcile;
mod retry;
mod shares;
mod sighting;
pub(crate) mod tell;
mod wish;
