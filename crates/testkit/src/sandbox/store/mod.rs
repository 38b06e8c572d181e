//! A pretend Shopify or WooCommerce store, with a ledger of its fulfilments and of the mails that its
//! customers got.
//!
//! Each answers the requests that shiponce makes, with the traps of the real one: WooCommerce pages by
//! offset, shifts a time that ends in Z, and completes a cancelled order; Shopify has a bucket of cost
//! points, refuses inside a 200, and gives a reopened fulfillment order a new id. The pretend Shopify knows
//! shiponce's operations by their names, and is no GraphQL server. Any token is taken. `GET /ledger` lists
//! the orders, and meets no fault.
//!
//! ```
//! use shiponce_testkit::sandbox::store::{Kind, Order, Status, Store};
//!
//! let store = Store::new(Kind::WooCommerce);
//! let id = store.place(Order::default());
//! store.edit(id, |order| order.status = Status::Cancelled);
//! assert!(store.order(id).mails.is_empty());
//! ```

mod handle;
mod morning;
mod order;
mod shop;
mod shopify;
mod shopify_records;
mod woocommerce;

pub use self::{
    handle::Store,
    order::{Fulfilment, Item, Order, Status},
    shop::Kind,
};
