use std::{fmt, sync::Arc, time::Duration};

use reqwest::{ClientBuilder, Request, Response};
use secrecy::{ExposeSecret, SecretString};
use tower::Service;

use crate::{
    ConfigError, HttpShippingGateway, Profile,
    account::{Account, Credentials},
    http::{Client, Reach, Transport, parse_base_url},
};

type Production = Box<dyn Fn() -> ClientBuilder + Send + Sync>;

/// Sets up an [`HttpShippingGateway`]. What it is not told comes from the profile.
#[must_use = "call build()"]
pub struct GatewayBuilder {
    profile: Profile,
    token: SecretString,
    tracking_token: Option<SecretString>,
    base_url: Option<String>,
    allow_http: bool,
    sibling: Option<HttpShippingGateway>,
    transport: Option<Box<dyn Fn(Production) -> Transport + Send + Sync>>,
}

impl HttpShippingGateway {
    /// A gateway to a carrier that speaks the standard contract.
    ///
    /// # Errors
    ///
    /// As [`GatewayBuilder::build`].
    pub fn standard(base_url: &str, token: &str) -> Result<Self, ConfigError> {
        Self::builder(Profile::bundled("standard")?, token).base_url(base_url).build()
    }

    /// Starts a gateway to the carrier that `profile` describes. Under OAuth, `token` is the client's
    /// `id:secret`.
    pub fn builder(profile: Profile, token: &str) -> GatewayBuilder {
        GatewayBuilder::new(profile, token.into())
    }
}

impl GatewayBuilder {
    fn new(profile: Profile, token: SecretString) -> Self {
        Self {
            profile,
            token,
            tracking_token: None,
            base_url: None,
            allow_http: false,
            sibling: None,
            transport: None,
        }
    }

    /// The credentials for tracking, in the same form as the others. Without them tracking uses the
    /// others, unless the profile says that the carrier wants separate ones.
    pub fn tracking_token(self, token: &str) -> Self {
        Self { tracking_token: Some(token.into()), ..self }
    }

    /// Where the carrier's API is. The profile's paths go below any path in it.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self { base_url: Some(url.into()), ..self }
    }

    /// Permits plain `http` beyond loopback, which exposes the token and the addresses.
    pub fn allow_http(self, allow_http: bool) -> Self {
        Self { allow_http, ..self }
    }

    /// Uses the access tokens of `other`, another gateway to the same account, so that the two
    /// do not each ask for their own. Nothing is shared if the base URL or the credentials differ.
    pub fn share_tokens_with(self, other: &HttpShippingGateway) -> Self {
        Self { sibling: Some(other.clone()), ..self }
    }

    /// The total deadline of a quote, its body included.
    pub fn quote_timeout(mut self, timeout: Duration) -> Self {
        self.profile.timeouts.quote = timeout;
        self
    }

    /// The total deadline of every other call: a purchase, a look-up, a void or a download.
    pub fn shipment_timeout(mut self, timeout: Duration) -> Self {
        self.profile.timeouts.shipment = timeout;
        self
    }

    /// Sends through `service` instead of the network. It must send each request once, follow no
    /// redirect, and honour the request's timeout.
    pub fn transport<S>(self, service: S) -> Self
    where
        S: Service<Request, Response = Response, Error = reqwest::Error, Future: Send>,
        S: Clone + Send + Sync + 'static,
    {
        self.transport_like(move |_| service.clone())
    }

    /// As [`transport`](Self::transport), for a service that should behave like the production
    /// client. `make` gets a function that returns that client's builder, once for quotes and once
    /// for shipments, because their connect timeouts differ.
    pub fn transport_like<S>(
        self,
        make: impl Fn(Box<dyn Fn() -> ClientBuilder + Send + Sync>) -> S + Send + Sync + 'static,
    ) -> Self
    where
        S: Service<Request, Response = Response, Error = reqwest::Error, Future: Send>,
        S: Clone + Send + Sync + 'static,
    {
        Self { transport: Some(Box::new(move |client| Transport::new(make(client)))), ..self }
    }

    /// The gateway.
    ///
    /// # Errors
    ///
    /// When the base URL, the token or a timeout cannot be used, or TLS cannot be set up.
    pub fn build(self) -> Result<HttpShippingGateway, ConfigError> {
        let refuse = |cause: String| ConfigError::new("base_url", cause);
        let base_url = match &self.base_url {
            Some(url) => parse_base_url(url).map_err(refuse)?,
            None => self.profile.base_url.clone().ok_or_else(|| {
                refuse(format!("is required, because the profile {} has none", self.profile.name()))
            })?,
        };
        let reach = Reach::of(&base_url, self.allow_http)?;
        let sibling = self.sibling.as_ref().filter(|it| it.account.base_url == base_url);
        let credentials_for = |token, shared: Option<&Account>| {
            let own = Credentials::new(&self.profile.auth, token)?;
            let shared = shared.map(|it| &it.credentials).filter(|it| it.are_same_as(&own));
            Ok::<_, ConfigError>(shared.cloned().unwrap_or_else(|| Arc::new(own)))
        };
        let credentials = credentials_for(&self.token, sibling.map(|it| &it.account))?;
        let tracker = self.profile.calls.tracker.as_ref();
        let usual_token = tracker.filter(|it| !it.has_own_credentials).map(|_| &self.token);
        let for_tracking = (self.tracking_token.as_ref().or(usual_token))
            .map(|token| {
                credentials_for(token, sibling.and_then(|it| it.tracking_account.as_ref()))
            })
            .transpose()
            .map_err(|error| ConfigError::new("tracking_token", error.cause()))?;

        let client = |key, connect_timeout, timeout: Duration, largest_body| {
            if timeout.is_zero() {
                return Err(ConfigError::new(key, "must be more than 0"));
            }
            let transport = match &self.transport {
                Some(make) => make(Box::new(move || reach.client_builder(connect_timeout))),
                None => reach.transport(connect_timeout)?,
            };
            Ok(Client { transport, timeout, largest_body })
        };
        let timeouts = &self.profile.timeouts;
        let quote_client =
            client("quote_timeout", timeouts.quote_connect, timeouts.quote, 1 << 20)?;
        // The labels of fifty parcels may come inside the answer, as base64.
        let largest = if self.profile.calls.purchases.ship.answer.may_hold_files() {
            32 << 20
        } else {
            8 << 20
        };
        let shipment_client =
            client("shipment_timeout", timeouts.shipment_connect, timeouts.shipment, largest)?;
        let mode = self.profile.modes.of(self.token.expose_secret().trim(), &base_url);
        let settings = self.profile.settings.clone();
        let account = Account { settings, base_url, credentials, quote_client, shipment_client };
        let tracking_account =
            for_tracking.map(|credentials| Account { credentials, ..account.clone() });
        Ok(HttpShippingGateway { profile: self.profile.into(), account, tracking_account, mode })
    }
}

impl fmt::Debug for GatewayBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GatewayBuilder").field("profile", &self.profile).finish_non_exhaustive()
    }
}
