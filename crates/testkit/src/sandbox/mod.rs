//! A carrier that speaks shiponce's standard contract, misbehaves on request, and keeps its own
//! ledger of what it booked.
//!
//! | Route | Answer |
//! |---|---|
//! | `GET /fees?postal_code=` | `{"fee":800}` |
//! | `POST /shipments` | 201 `{"shipment_id":"shp_0001"}`. A repeated key replays the stored answer, or gets 409 while the first request is in progress, or 422 for another body |
//! | `GET /shipments?order_id=` | the order's first completed shipment, or 404 |
//! | `GET /ledger` | `{"bookings":[{"order_id","shipment_id","key","voided"}],"refused":[…],"requests":n}`; no token, no faults |
//!
//! Beyond that contract, for shiponce's `sandbox` profile:
//!
//! | Route | Answer |
//! |---|---|
//! | `POST /rates` | `{"rates":[{"service","fee","days"}]}`: `standard` at 800 yen and `express` at 1,400 for each of the `parcels`, three times that if `abroad` |
//! | `POST /shipments` with a `reference` | also `"cost"` and `"labels":[{"tracking_number","file"}]`, a PDF in base64 for each parcel. An unknown `service` is a 422 |
//! | `GET /shipments?reference=` | the first completed shipment with that reference, or 404 |
//! | `GET /shipments/{id}/labels/{n}` | the PDF |
//! | `DELETE /shipments/{id}` | `{"shipment_id","voided":true}`, however often. From then on a look-up or a replay says so too |
//! | `POST /shipments` with `"is_return":true` | a return label. It needs a `from`, and its line in the ledger has `"is_return":true` |
//! | `POST /manifests` with a `reference` and `shipment_ids` | 201 `{"status":"done","forms":[{"id","shipment_ids","file"}]}`, or `{"status":"pending"}` while the forms are being made. Voided labels and returns are left off. Every request makes a manifest, even for labels that are on one. The ledger then has `"manifests":[{"reference","shipment_ids"}]` |
//! | `GET /manifests?reference=` | the first manifest with that reference, or 404 |
//! | `POST /tracking` with `tracking_numbers` | `{"parcels":[{"tracking_number","events":[{"at","code","description","place"}]}]}`. A parcel has a scan each minute, and is delivered after three, unless its order's id has `exception`, `pickup` or `returned` in it |

mod booking;
mod builder;
mod carrier;
mod fault;
mod journey;
mod label;
mod manifest;
mod order;
pub mod store;

use std::{io, net::SocketAddr, sync::Arc};

use parking_lot::Mutex;

use self::carrier::Carrier;
pub use self::{booking::Booking, builder::SandboxBuilder, fault::Fault, manifest::Manifest};
use crate::{Reply, SentRequest, Server};

/// The sandbox carrier. Clones share one ledger.
///
/// ```
/// # use shiponce_testkit::sandbox::*;
/// let carrier = Sandbox::new();
/// let same_ledger = carrier.clone();
/// ```
#[derive(Debug, Clone)]
pub struct Sandbox(Arc<Mutex<Carrier>>);

impl Sandbox {
    /// A carrier that answers at once, never fails, takes any token, and keeps keys for 24 hours.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// assert!(Sandbox::new().bookings().is_empty());
    /// ```
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts from the carrier that [`new`](Self::new) makes.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::builder().seed(7).build();
    /// ```
    pub fn builder() -> SandboxBuilder {
        SandboxBuilder::new()
    }

    /// Serves it on `address`. Port 0 picks a free one.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let server = Sandbox::new().serve(([127, 0, 0, 1], 0).into())?;
    /// println!("the carrier is at {}", server.url());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// When the address cannot be bound.
    pub fn serve(&self, address: SocketAddr) -> io::Result<Server> {
        let sandbox = self.clone();
        Server::start(address, Arc::new(move |request| sandbox.reply_to(&request).into()))
    }

    /// Handles one request, so that it can stand behind a stub without a socket.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// # use shiponce_testkit::{Fake, any};
    /// fn stand_in(fake: &Fake, carrier: Sandbox) {
    ///     fake.on(any("*")).reply_with(move |request| carrier.reply_to(request));
    /// }
    /// ```
    pub fn reply_to(&self, request: &SentRequest) -> Reply {
        self.0.lock().reply_to(request)
    }

    /// Every shipment that it booked, oldest first.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::new();
    /// // … the shop ships its orders …
    /// assert!(carrier.bookings().len() <= 1, "booked twice");
    /// ```
    pub fn bookings(&self) -> Vec<Booking> {
        self.0.lock().bookings.clone()
    }

    /// Every manifest that it made, oldest first.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// assert!(Sandbox::new().manifests().is_empty());
    /// ```
    pub fn manifests(&self) -> Vec<Manifest> {
        self.0.lock().manifests.clone()
    }

    /// The id of every order that it refused with [`Fault::Refuse`].
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier = Sandbox::new();
    /// // … the shop ships its orders …
    /// let was_refused = carrier.refused().iter().any(|id| id == "A-1");
    /// ```
    pub fn refused(&self) -> Vec<String> {
        self.0.lock().refused.clone()
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl SandboxBuilder {
    /// The carrier.
    ///
    /// ```
    /// # use shiponce_testkit::sandbox::*;
    /// let carrier: Sandbox = Sandbox::builder().build();
    /// ```
    pub fn build(self) -> Sandbox {
        Sandbox(Arc::new(Mutex::new(Carrier::new(self))))
    }
}
