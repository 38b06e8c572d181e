//! WooCommerce's REST API.

mod api;
mod catalogue;
mod check;
mod listing;
mod order;
mod writing;

pub(super) use self::api::{RULES, WooCommerce};
