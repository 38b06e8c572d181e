#![cfg_attr(all(feature = "sandbox", feature = "middleware"), doc = include_str!("../README.md"))]
#![cfg_attr(
    not(all(feature = "sandbox", feature = "middleware")),
    doc = "Test how reqwest code fails. Build these docs with `--all-features` for the guide."
)]

#[cfg(all(any(doc, doctest), feature = "sandbox", feature = "middleware"))]
pub mod guide;
pub mod tables;

#[cfg(feature = "fake")]
mod aim;
#[cfg(feature = "fake")]
mod answer;
#[cfg(feature = "fake")]
mod assertions;
#[cfg(feature = "fake")]
mod body;
#[cfg(feature = "command")]
pub mod command;
#[cfg(feature = "socket")]
mod dead_port;
#[cfg(feature = "fake")]
mod exchange;
#[cfg(feature = "fake")]
mod explore;
#[cfg(feature = "fake")]
mod fake;
#[cfg(feature = "fake")]
mod forward;
#[cfg(feature = "fake")]
mod inner_client;
#[cfg(feature = "fake")]
mod matcher;
#[cfg(feature = "middleware")]
mod middleware;
#[cfg(feature = "fake")]
mod mint;
#[cfg(feature = "fake")]
mod patience;
#[cfg(feature = "socket")]
mod ports;
#[cfg(feature = "fake")]
mod reply;
#[cfg(feature = "fake")]
mod request;
#[cfg(feature = "sandbox")]
pub mod sandbox;
#[cfg(feature = "fake")]
mod scope;
#[cfg(feature = "fake")]
mod script;
#[cfg(feature = "socket")]
mod server;
#[cfg(feature = "fake")]
mod state;
#[cfg(feature = "fake")]
mod strike;
#[cfg(feature = "fake")]
mod striking;
#[cfg(feature = "fake")]
mod stub;
#[cfg(feature = "fake")]
mod stub_builder;
#[cfg(feature = "fake")]
mod text;
#[cfg(feature = "fake")]
mod transport;
#[cfg(feature = "fake")]
mod waiting;
#[cfg(feature = "fake")]
mod wire;

#[cfg(feature = "socket")]
pub use {dead_port::DeadPort, server::Server};
#[cfg(feature = "fake")]
pub use {
    explore::{Explored, Explorer, explore},
    fake::Fake,
    matcher::{Matcher, any, delete, get, head, method, options, patch, post, put},
    reply::Reply,
    request::SentRequest,
    scope::Scope,
    serde_json::json,
    state::State,
    strike::Strike,
    stub_builder::StubBuilder,
    transport::Transport,
};
