//! What the routes share, and the router that joins them.

mod problem;
mod query;

#[cfg(feature = "service")]
mod auth;
#[cfg(feature = "service")]
mod body;
#[cfg(feature = "service")]
mod console;
#[cfg(feature = "service")]
pub(crate) mod json;
#[cfg(feature = "service")]
mod lanes;
#[cfg(feature = "service")]
mod openapi;
#[cfg(feature = "service")]
mod router;
#[cfg(feature = "service")]
mod server;
#[cfg(feature = "service")]
mod status;

#[cfg(feature = "service")]
pub(crate) use self::{
    auth::ApiToken,
    body::JsonBody,
    lanes::Lanes,
    router::App,
    server::{listen, serve},
};
pub(crate) use self::{problem::Problem, query::query_parameter};
