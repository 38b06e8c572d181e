//! Shopify and WooCommerce. Their answers go through the same classifier as a carrier's.

mod builder;
mod line;
mod report;
mod shopify;
mod store;
mod text;
mod woocommerce;

pub use self::{
    builder::StoreBuilder,
    report::StoreReport,
    store::{HttpStore, StoreKind},
};
