//! The shipment flow.
//!
//! `order`, `attempt` and `operator` are an order's changes of state, as pure functions that the
//! ledger applies. `service`, `job` and `sweep` run them, and `routes` puts them on HTTP.

pub(crate) mod decide;

#[cfg(feature = "service")]
pub(crate) mod attempt;
#[cfg(feature = "service")]
mod details;
#[cfg(feature = "service")]
pub(crate) mod history;
#[cfg(feature = "service")]
pub(crate) mod job;
#[cfg(feature = "service")]
mod operator;
#[cfg(feature = "service")]
pub(crate) mod order;
#[cfg(feature = "service")]
pub(crate) mod routes;
#[cfg(feature = "service")]
mod service;
#[cfg(feature = "service")]
mod sweep;
#[cfg(feature = "service")]
pub(crate) mod view;

#[cfg(feature = "service")]
pub(crate) use self::{
    details::Details,
    service::{Rules, Shipments},
};
