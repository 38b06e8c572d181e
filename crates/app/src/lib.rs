#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

// `docs/how-it-works/architecture.md` says what each folder holds, and
// `cargo xtask layers` checks that imports run one way.

mod checkout;
mod pacing;
mod problem;
mod query;
mod retry;
mod throttle;

#[cfg(feature = "service")]
mod account;
#[cfg(feature = "service")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "service")]
mod clock;
#[cfg(feature = "service")]
mod connectors;
#[cfg(feature = "service")]
mod duration;
#[cfg(feature = "service")]
mod http;
#[cfg(feature = "service")]
mod jobs;
#[cfg(feature = "service")]
mod json;
#[cfg(feature = "service")]
mod ledger;
#[cfg(feature = "service")]
mod manifest;
#[cfg(feature = "service")]
mod order;
#[cfg(feature = "service")]
mod outbox;
#[cfg(feature = "service")]
mod panics;
#[cfg(feature = "service")]
mod printing;
#[cfg(feature = "service")]
mod purchase;
#[cfg(feature = "service")]
mod shipment;
#[cfg(feature = "service")]
mod tasks;

#[cfg(all(test, feature = "service"))]
#[path = "../tests/support/mod.rs"]
mod support;
#[cfg(all(test, feature = "service"))]
mod tests;

pub use checkout::{Fee, Quotes, fee_router};
pub use retry::{
    doubt::Doubt,
    outcome::{Decision, Next, Outcome, Step, Stop, StopCause},
    policy::RetryPolicy,
    progress::Progress,
};
pub use shiponce_domain::{OnDoubt, ShippingError, ShippingGateway};
