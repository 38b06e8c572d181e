use crate::{
    Address, CannotManifest, CannotTrack, Capabilities, Consignment, Country, Currency, Failure,
    InvalidInput, Journey, LabelFile, ManifestLimits, ManifestRequest, Manifesting, Money,
    PostalCode, PreparedShipment, Quote, QuoteRequest, Rate, Shipment, ShipmentRequest,
    ShippingError, TrackedParcel, TrackingLimits, VoidRequest, Voiding,
};

/// A shipping carrier. Implement it under [`macro@crate::async_trait`].
///
/// Every `async` method sends at most one request, never retries, and returns within a deadline.
/// Retrying is the caller's job, so that attempts never multiply. A call for an access token may
/// go first, within the same deadline.
///
/// Four methods are required. The others have defaults, as any that is added later will. `&G`,
/// `Box<G>` and `Arc<G>` are gateways too.
///
/// | To | Call |
/// |---|---|
/// | price | [`check_quote_request`](Self::check_quote_request), then [`quote`](Self::quote) |
/// | ship | [`prepare_shipment`](Self::prepare_shipment), then [`prepare_purchase`](Self::prepare_purchase) if it [needs that](Self::needs_preparing), then [`request_shipment`](Self::request_shipment) |
/// | settle doubt | [`look_up_shipment`](Self::look_up_shipment) |
/// | print | [`fetch_label`](Self::fetch_label), for each label that is only a link |
/// | void | [`void_shipment`](Self::void_shipment), then [`check_void`](Self::check_void) while it is only accepted |
/// | track | [`track`](Self::track), within the [`tracking_limits`](Self::tracking_limits) |
/// | close the day | [`request_manifest`](Self::request_manifest) once, then [`look_up_manifest`](Self::look_up_manifest) while it is under way or in doubt |
#[crate::async_trait]
#[auto_impl::auto_impl(&, Box, Arc)]
pub trait ShippingGateway: Send + Sync {
    /// The country that an address without one is in.
    fn home_country(&self) -> Country;

    /// The currency of its fees, and of a customs value that names none. By default it is unknown.
    fn currency(&self) -> Option<Currency> {
        None
    }

    /// What it can do beyond shipping one parcel to a plain address. By default, nothing.
    fn capabilities(&self) -> &Capabilities {
        static NONE: Capabilities = Capabilities::new();
        &NONE
    }

    /// The service that it buys for an order which names none. By default it is unknown.
    fn usual_service(&self) -> Option<&str> {
        None
    }

    /// The address that it assumes for an order which names no origin. By default it is unknown.
    fn usual_origin(&self) -> Option<&Address> {
        None
    }

    /// The weight that it assumes for a parcel without one. By default it is unknown.
    fn usual_grams(&self) -> Option<u32> {
        None
    }

    /// A service's name for customers, such as `UPS Ground` for `03`. By default it is unknown.
    fn service_title(&self, _code: &str) -> Option<&str> {
        None
    }

    /// The fee for the usual parcel to a postal code in the home country, or `None` when the
    /// carrier has no rate for it. It is the price of the [usual service](Self::usual_service),
    /// and the cheapest rate only where there is none.
    async fn quote_fee(&self, postal_code: &PostalCode) -> Result<Option<Money>, ShippingError> {
        let to = Address::new().with_postal_code(postal_code.clone());
        let quote = self.quote(&QuoteRequest::fee(Consignment::new().with_to(to))).await?;
        quote.check_complete(self.usual_service())?;
        Ok(quote.rate_for(self.usual_service()).map(Rate::price))
    }

    /// Checks, without I/O, that [`quote`](Self::quote) has what it needs and can price it all. By
    /// default it checks the request against the gateway's [`capabilities`](Self::capabilities).
    ///
    /// # Errors
    ///
    /// When the carrier needs a field that is missing, or cannot take one that is given.
    fn check_quote_request(&self, request: &QuoteRequest) -> Result<(), InvalidInput> {
        self.capabilities().check(request.consignment())
    }

    /// Prices a whole consignment, or checkout's fee.
    async fn quote(&self, request: &QuoteRequest) -> Result<Quote, ShippingError>;

    /// Fixes, without I/O, the bytes that every send of this request will have. Callers first
    /// [check](Capabilities::check) it against the gateway's [`capabilities`](Self::capabilities).
    ///
    /// # Errors
    ///
    /// When the carrier needs a field that is missing, or cannot take one that is given.
    fn prepare_shipment(&self, request: &ShipmentRequest)
    -> Result<PreparedShipment, InvalidInput>;

    /// Whether [`prepare_purchase`](Self::prepare_purchase) must come before this request is sent.
    /// By default it need not.
    fn needs_preparing(&self, _shipment: &PreparedShipment) -> bool {
        false
    }

    /// For a carrier that sells in two calls, makes the first, such as the one that creates a draft.
    /// It books nothing and is safe to repeat. Store the result in place of `shipment` before
    /// sending it: the look-up depends on it too. By default it gives `shipment` back.
    async fn prepare_purchase(
        &self,
        shipment: &PreparedShipment,
    ) -> Result<PreparedShipment, ShippingError> {
        Ok(shipment.clone())
    }

    /// Asks the carrier to book the shipment.
    async fn request_shipment(
        &self,
        shipment: &PreparedShipment,
    ) -> Result<Shipment, ShippingError>;

    /// Asks whether the carrier has booked it. `None` does not prove that it will not, because an
    /// earlier request may still be running. By default it is rejected, for a carrier that has no look-up.
    async fn look_up_shipment(
        &self,
        _shipment: &PreparedShipment,
    ) -> Result<Option<Shipment>, ShippingError> {
        Err(unsupported("the carrier has no look-up"))
    }

    /// The same request with only what [`look_up_shipment`](Self::look_up_shipment) needs, to be
    /// kept after the address is erased. Never pass the result to
    /// [`request_shipment`](Self::request_shipment). By default nothing is left out.
    fn strip_for_look_up(&self, shipment: &PreparedShipment) -> PreparedShipment {
        shipment.clone()
    }

    /// Downloads a linked label. A redirect is not followed: it is a failure with
    /// [`moved_to`](Failure::moved_to). By default it is rejected.
    async fn fetch_label(&self, _link: &str) -> Result<LabelFile, ShippingError> {
        Err(unsupported("the gateway cannot download labels"))
    }

    /// Asks the carrier to void a shipment. It is safe to repeat after a failure. A refusal is
    /// [`RequestRejected`](ShippingError::RequestRejected), and may show that the shipment is
    /// [still live](Failure::is_still_live). By default it is rejected, for a gateway without
    /// [`Capability::Void`](crate::Capability::Void).
    async fn void_shipment(&self, _request: &VoidRequest) -> Result<Voiding, ShippingError> {
        Err(unsupported("the carrier has no void"))
    }

    /// Asks how a void or a refund that was [accepted](Voiding::Accepted) has ended. A failure means
    /// that it was refused only if it says that the shipment is
    /// [still live](Failure::is_still_live). Any other is a check that failed. By default it is rejected.
    async fn check_void(&self, _request: &VoidRequest) -> Result<Voiding, ShippingError> {
        Err(unsupported("the carrier cannot be asked about a void"))
    }

    /// How much it may be asked through [`track`](Self::track).
    ///
    /// # Errors
    ///
    /// When it cannot track, which is the default.
    fn tracking_limits(&self) -> Result<TrackingLimits, CannotTrack> {
        Err(CannotTrack::NotOffered)
    }

    /// The `https` link to the carrier's page about a parcel, if that is known without a call.
    fn tracking_page(&self, _parcel: &TrackedParcel) -> Option<String> {
        None
    }

    /// Asks where parcels are. It changes nothing, so it is safe to repeat. A number that the carrier
    /// does not know yet gets an empty journey, a reused one may get several, and one that the
    /// carrier failed to answer for gets none. By default it is rejected.
    async fn track(&self, _parcels: &[TrackedParcel]) -> Result<Vec<Journey>, ShippingError> {
        Err(unsupported("the carrier has no tracking"))
    }

    /// Which labels go on a manifest.
    ///
    /// # Errors
    ///
    /// When it makes none, which is the default.
    fn manifest_limits(&self) -> Result<&ManifestLimits, CannotManifest> {
        Err(CannotManifest::NotNeeded)
    }

    /// Asks the carrier for the forms that hand a day's labels over. It is not safe to repeat after a
    /// failure that [may have happened](ShippingError::may_have_happened). By default it is rejected.
    async fn request_manifest(
        &self,
        _request: &ManifestRequest,
    ) -> Result<Manifesting, ShippingError> {
        Err(unsupported("the carrier has no manifests"))
    }

    /// Asks what became of a manifest. `None` does not prove that it will not be made. A failure means
    /// that it was refused only if it is a [`failed_purchase`](Failure::is_failed_purchase). By default
    /// it is rejected.
    async fn look_up_manifest(
        &self,
        _request: &ManifestRequest,
    ) -> Result<Option<Manifesting>, ShippingError> {
        Err(unsupported("the carrier cannot be asked about a manifest"))
    }
}

fn unsupported(reason: &str) -> ShippingError {
    ShippingError::RequestRejected(Failure::new(reason).not_booked())
}
