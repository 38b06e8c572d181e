//! Shopify's GraphQL Admin API.

mod api;
mod bucket;
mod check;
mod listing;
mod order;
mod records;
mod writing;

pub(super) use self::api::{RULES, Shopify, auth};
