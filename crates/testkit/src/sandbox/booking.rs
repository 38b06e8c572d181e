use std::time::SystemTime;

use tokio::time::Instant;

use super::order::Order;

/// A shipment in the sandbox carrier's ledger.
///
/// ```
/// # use shiponce_testkit::sandbox::*;
/// let carrier = Sandbox::new();
/// // … the shop ships its orders …
/// let ledger: Vec<Booking> = carrier.bookings();
/// ```
#[derive(Debug, Clone)]
pub struct Booking {
    pub(super) order_id: String,
    pub(super) shipment_id: String,
    pub(super) number: u64,
    pub(super) key: Option<String>,
    pub(super) started: Instant,
    pub(super) booked_at: SystemTime,
    /// `None` under the standard contract, which has no labels and no cost.
    pub(super) order: Option<Order>,
    pub(super) voided_at: Option<Instant>,
}

impl Booking {
    /// The order id in the request.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::new();
    /// // … the shop ships its orders …
    /// let times = carrier.bookings().iter().filter(|it| it.order_id() == "A-1").count();
    /// ```
    pub fn order_id(&self) -> &str {
        &self.order_id
    }

    /// The id that the carrier gave it.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::new();
    /// // … the shop ships its orders …
    /// let is_real = carrier.bookings().iter().any(|it| it.shipment_id() == "shp_0001");
    /// ```
    pub fn shipment_id(&self) -> &str {
        &self.shipment_id
    }

    /// The request's idempotency key.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::new();
    /// // … the shop ships its orders …
    /// assert!(carrier.bookings().iter().all(|it| it.key().is_some()));
    /// ```
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Whether it is a return label.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let returns = Sandbox::new().bookings().iter().filter(|it| it.is_return()).count();
    /// ```
    pub fn is_return(&self) -> bool {
        self.order.as_ref().is_some_and(|order| order.is_return)
    }

    /// Whether it has been voided.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::new();
    /// // … the shop ships its orders …
    /// let live = carrier.bookings().iter().filter(|it| !it.is_voided()).count();
    /// ```
    pub fn is_voided(&self) -> bool {
        self.voided_at.is_some()
    }

    /// What it cost, in yen. Under the standard contract it has no cost.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let billed: usize = Sandbox::new().bookings().iter().filter_map(|it| it.cost()).sum();
    /// ```
    pub fn cost(&self) -> Option<usize> {
        self.order.as_ref().map(|order| order.cost)
    }
}
