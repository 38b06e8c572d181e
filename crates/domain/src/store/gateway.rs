use std::time::{Duration, SystemTime};

use super::{
    order::StoreOrder,
    writing::{Step, StoreWrite, Wish},
};
use crate::ShippingError;

/// A store's API. Implement it under [`macro@crate::async_trait`].
///
/// No method repeats a request that failed. A read may take several requests, and a write is one.
#[crate::async_trait]
#[auto_impl::auto_impl(&, Box, Arc)]
pub trait StoreGateway: Send + Sync {
    /// One page of the orders that have changed. Following [`next`](ChangePage::next) to the end gives
    /// every order that matched throughout, however many others change meanwhile.
    async fn list_changes(&self, changes: &Changes) -> Result<ChangePage, ShippingError>;

    /// The order as it is now, or `None` if the store has no such order.
    async fn read_order(&self, id: &str) -> Result<Option<StoreOrder>, ShippingError>;

    /// The age from which the store may answer that there is no such order, although there is.
    fn hides_orders_after(&self) -> Option<Duration> {
        None
    }

    /// Finds out what is still to be written for `wish` to come true. It changes nothing.
    async fn next_step(&self, order: &StoreOrder, wish: &Wish) -> Result<Step, ShippingError>;

    /// Sends a write. No store has an idempotency key, so after a failure that
    /// [may have happened](ShippingError::may_have_happened), ask for the next step again.
    async fn write(&self, write: &StoreWrite) -> Result<(), ShippingError>;
}

/// Which orders to list.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Changes {
    /// Those that changed in this second or later, by the store's clock. With `None`, all open orders.
    pub since: Option<SystemTime>,
    /// The [`next`](ChangePage::next) of the page before.
    pub page: Option<String>,
}

/// Part of a list of changes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChangePage {
    /// An order may appear more than once.
    pub changes: Vec<Change>,
    /// What to ask for next, unless this is the last page.
    pub next: Option<String>,
    /// When the store answered, by its own clock, if it said.
    pub answered_at: Option<SystemTime>,
}

/// An order that has changed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Change {
    /// The store's own id for it.
    pub id: String,
    /// The number that its customer sees.
    pub number: String,
    /// When it last changed, by the store's clock, unless that cannot be read.
    pub changed_at: Option<SystemTime>,
    /// Whether it may have something to ship.
    pub is_open: bool,
}
