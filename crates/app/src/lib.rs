#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

// Two flows run through this crate, and both know the carrier only as a `ShippingGateway`.
//
//   fee:       http -> fee (cap, breaker) -> gateway -> a fee, or null
//
//   shipment:  http -> submit -> ledger, with a wake-up in the same transaction -> 202
//              queue -> claim -> gateway -> decide -> record -> webhook
//                         ^                             |
//                         +----- after the backoff -----+
//
// `cli` alone reads settings and builds the HTTP gateway.

mod breaker;
mod fee;
mod http;
mod shipment;
mod throttle;

#[cfg(feature = "service")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "service")]
mod clock;
#[cfg(feature = "service")]
mod ledger;
#[cfg(feature = "service")]
mod metrics;
#[cfg(feature = "service")]
mod queue;
#[cfg(all(test, feature = "service"))]
#[path = "../tests/support/mod.rs"]
mod support;
#[cfg(all(test, feature = "service"))]
mod tests;
#[cfg(feature = "service")]
mod webhook;

pub use fee::{Quotes, fee_router};
pub use shipment::decide::{Decision, Next, Outcome, Progress, RetryPolicy, Step, Stop, StopCause};
pub use shiponce_domain::{OnDoubt, ShippingError, ShippingGateway};
