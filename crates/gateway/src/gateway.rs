use std::{fmt, sync::Arc};

use shiponce_domain::{
    Address, CannotManifest, CannotTrack, Capabilities, Country, Currency, InvalidInput, Journey,
    LabelFile, ManifestLimits, ManifestRequest, Manifesting, Mode, PreparedShipment, Quote,
    QuoteRequest, Shipment, ShipmentRequest, ShippingError, ShippingGateway, TrackedParcel,
    TrackingLimits, VoidRequest, Voiding, async_trait,
};

use crate::{
    Profile,
    account::{Account, unsendable},
    calls::Frozen,
};

/// A carrier's HTTP API, as its [`Profile`] describes it.
///
/// Each call sends exactly one request, after any call for an access token: it never retries and
/// never follows a redirect. Build one and share it, because it holds the connection pools and the
/// tokens. Its clones share them too.
#[derive(Clone)]
pub struct HttpShippingGateway {
    pub(crate) profile: Arc<Profile>,
    pub(crate) account: Account,
    /// The account with access tokens of its own, so that a carrier which refuses one for tracking
    /// cannot take it from purchases. There is none without the credentials for tracking.
    pub(crate) tracking_account: Option<Account>,
    pub(crate) mode: Option<Mode>,
}

impl HttpShippingGateway {
    /// Its profile, which has the carrier's policy in doubt and its key retention.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Whether it buys real labels, if its profile can tell that from the host, the token or a value.
    pub fn mode(&self) -> Option<Mode> {
        self.mode
    }

    /// The host that it calls, with the port unless that is the scheme's own.
    pub fn host(&self) -> String {
        self.account.base_url.authority().into()
    }

    /// Under OAuth, gets the access token ahead of the first call. That tells a wrong secret from a
    /// call that the app may not make. With any other kind of credentials, it sends nothing.
    ///
    /// # Errors
    ///
    /// When the call for the token fails.
    pub async fn sign_in(&self) -> Result<(), ShippingError> {
        self.account.sign_in(false).await
    }

    /// As [`sign_in`](Self::sign_in), and also gets the second token that some carriers demand for a
    /// purchase. It buys nothing.
    ///
    /// # Errors
    ///
    /// When the call for either token fails.
    pub async fn sign_in_to_buy(&self) -> Result<(), ShippingError> {
        self.account.sign_in(true).await
    }
}

#[async_trait]
impl ShippingGateway for HttpShippingGateway {
    fn home_country(&self) -> Country {
        self.profile.settings.shop.country
    }

    fn currency(&self) -> Option<Currency> {
        Some(self.profile.settings.shop.currencies.home())
    }

    fn capabilities(&self) -> &Capabilities {
        &self.profile.settings.capabilities
    }

    fn usual_service(&self) -> Option<&str> {
        self.profile.settings.shop.usual_service.as_deref()
    }

    fn usual_origin(&self) -> Option<&Address> {
        self.profile.settings.shop.default_origin.as_ref()
    }

    fn usual_grams(&self) -> Option<u32> {
        self.profile.settings.shop.default_parcel.grams()
    }

    fn service_title(&self, code: &str) -> Option<&str> {
        self.profile.settings.services.get(code).map(String::as_str)
    }

    fn check_quote_request(&self, request: &QuoteRequest) -> Result<(), InvalidInput> {
        self.profile.calls.quotes.render(&self.profile.settings, request).map(drop)
    }

    async fn quote(&self, request: &QuoteRequest) -> Result<Quote, ShippingError> {
        self.profile.calls.quotes.quote(&self.account, request).await
    }

    fn prepare_shipment(
        &self,
        request: &ShipmentRequest,
    ) -> Result<PreparedShipment, InvalidInput> {
        let Profile { calls, settings, .. } = &*self.profile;
        let frozen = match calls.returns.as_ref().filter(|_| request.consignment().is_return()) {
            Some(returns) => returns.freeze(settings, request),
            None => calls.purchases.freeze(settings, request, &settings.ignored),
        };
        Ok(frozen?.encode())
    }

    fn needs_preparing(&self, shipment: &PreparedShipment) -> bool {
        Frozen::decode(shipment).is_some_and(|frozen| frozen.first_step.is_some())
    }

    async fn prepare_purchase(
        &self,
        shipment: &PreparedShipment,
    ) -> Result<PreparedShipment, ShippingError> {
        self.profile.calls.purchases_of(shipment).prepare(&self.account, shipment).await
    }

    async fn request_shipment(
        &self,
        shipment: &PreparedShipment,
    ) -> Result<Shipment, ShippingError> {
        self.profile.calls.purchases_of(shipment).buy(&self.account, shipment).await
    }

    async fn look_up_shipment(
        &self,
        shipment: &PreparedShipment,
    ) -> Result<Option<Shipment>, ShippingError> {
        self.profile.calls.purchases_of(shipment).look_up(&self.account, shipment).await
    }

    fn strip_for_look_up(&self, shipment: &PreparedShipment) -> PreparedShipment {
        // Of a damaged request nothing is kept: it cannot be looked up, and may hold the address.
        let kept = Frozen::decode(shipment).map(|frozen| frozen.only_look_up().encode());
        kept.unwrap_or_else(|| PreparedShipment::new(""))
    }

    async fn fetch_label(&self, link: &str) -> Result<LabelFile, ShippingError> {
        self.profile.calls.labels.fetch(&self.account, link).await
    }

    async fn void_shipment(&self, request: &VoidRequest) -> Result<Voiding, ShippingError> {
        self.profile.calls.voids_of(request).void(&self.account, request).await
    }

    async fn check_void(&self, request: &VoidRequest) -> Result<Voiding, ShippingError> {
        self.profile.calls.voids_of(request).check(&self.account, request).await
    }

    fn tracking_limits(&self) -> Result<TrackingLimits, CannotTrack> {
        let tracker = self.profile.calls.tracker.as_ref().ok_or(CannotTrack::NotOffered)?;
        self.tracking_account.as_ref().map(|_| tracker.limits).ok_or(CannotTrack::NoCredentials)
    }

    fn tracking_page(&self, parcel: &TrackedParcel) -> Option<String> {
        self.profile.calls.tracker.as_ref()?.page(parcel)
    }

    async fn track(&self, parcels: &[TrackedParcel]) -> Result<Vec<Journey>, ShippingError> {
        match self.profile.calls.tracker.as_ref().zip(self.tracking_account.as_ref()) {
            Some((tracker, account)) => tracker.track(account, parcels).await,
            None => Err(unsendable("the profile has no [track] call, or no credentials for it")),
        }
    }

    fn manifest_limits(&self) -> Result<&ManifestLimits, CannotManifest> {
        self.profile.calls.manifests.as_ref().map(|it| &it.limits).map_err(Clone::clone)
    }

    async fn request_manifest(
        &self,
        request: &ManifestRequest,
    ) -> Result<Manifesting, ShippingError> {
        let manifests = self.profile.calls.manifests.as_ref().map_err(unsendable)?;
        manifests.request(&self.account, request).await
    }

    async fn look_up_manifest(
        &self,
        request: &ManifestRequest,
    ) -> Result<Option<Manifesting>, ShippingError> {
        let manifests = self.profile.calls.manifests.as_ref().map_err(unsendable)?;
        manifests.look_up(&self.account, request).await
    }
}

impl fmt::Debug for HttpShippingGateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpShippingGateway")
            .field("profile", &self.profile().name())
            .field("base_url", &self.account.base_url.as_str())
            .finish_non_exhaustive()
    }
}
