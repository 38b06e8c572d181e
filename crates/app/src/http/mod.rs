//! What the routes share, and the router that joins them.

mod account_status;
mod actions;
mod auth;
mod batch;
mod body;
mod connection;
mod console;
mod corrections;
mod desk;
pub(crate) mod details;
pub(crate) mod drafts;
pub(crate) mod end_of_day;
mod export;
mod heavy;
pub(crate) mod import;
mod labels;
mod lanes;
pub(crate) mod listing;
mod manifest_file;
pub(crate) mod manifests;
mod offers;
mod openapi;
mod overview;
mod papers;
mod patch;
mod prune;
pub(crate) mod purchases;
mod rates;
mod router;
mod server;
mod sheet;
pub(crate) mod shipments;
mod shopify;
mod site;
pub(crate) mod spending;
pub(crate) mod spreadsheet;
mod status;
pub(crate) mod stores;
pub(crate) mod submission;
mod tokens;
pub(crate) mod tracking;
pub(crate) mod view;
mod wait;

#[cfg(test)]
pub(crate) use self::server::serve_in_memory;
pub(crate) use self::{
    body::JsonBody,
    lanes::Lanes,
    server::{listen, serve},
    site::{App, Site},
    tokens::{Caller, Digest, Role, Tokens, digest},
};
