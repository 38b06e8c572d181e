//! An order, and the changes that every part of the service can make to it. All of it is pure.

pub(crate) mod answer;
pub(crate) mod attention;
pub(crate) mod binding;
pub(crate) mod booking;
pub(crate) mod details;
pub(crate) mod edit;
pub(crate) mod event;
mod following;
pub(crate) mod history;
pub(crate) mod journey;
pub(crate) mod key;
mod keys;
mod limits;
pub(crate) mod link;
mod model;
mod name;
pub(crate) mod phase;
mod raising;
pub(crate) mod reading;
mod requeue;
mod restore;
pub(crate) mod route;
pub(crate) mod rules;
pub(crate) mod ship_date;
mod shipments;
pub(crate) mod store;
pub(crate) mod tracking;
mod voids;

pub(crate) use self::{
    model::{Effort, Order, Replacement, Submission, digest},
    name::{AccountName, JobId},
    phase::State,
};
