//! Accounts at carriers and at stores: each one's gateway, all that governs and measures the calls through it, and
//! the choice among them for an order.

pub(crate) mod calendar;
mod carrier;
mod checkout;
mod directory;
mod gate;
mod lineage;
pub(crate) mod metrics;
mod owner;
mod pacer;
mod polling;
pub(crate) mod store;

pub(crate) use self::{
    carrier::{Account, Base},
    directory::Accounts,
    gate::{Held, Permit, Trouble},
    owner::Owner,
    store::Store,
};
