use std::{fmt, time::Duration};

use reqwest::{Request, Response};
use secrecy::{ExposeSecret, SecretString};
use tower::Service;

use super::{
    line::Line,
    shopify::{self, Shopify},
    store::{Api, HttpStore, StoreKind},
    woocommerce::{self, WooCommerce},
};
use crate::{
    account::{Auth, Credentials},
    error::ConfigError,
    http::{Client, Reach, Transport, parse_base_url},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const LARGEST_ANSWER: usize = 4 << 20;

/// Sets up an [`HttpStore`].
#[must_use = "call build()"]
pub struct StoreBuilder {
    kind: StoreKind,
    url: String,
    token: SecretString,
    allow_http: bool,
    timeout: Duration,
    transport: Option<Transport>,
}

impl HttpStore {
    /// Starts a gateway to the store at `url`. For WooCommerce, `token` is `key:secret`. For Shopify it
    /// is `client_id:client_secret`, or a permanent token.
    pub fn builder(kind: StoreKind, url: &str, token: &str) -> StoreBuilder {
        StoreBuilder {
            kind,
            url: url.into(),
            token: token.into(),
            allow_http: false,
            timeout: Duration::from_secs(20),
            transport: None,
        }
    }
}

impl StoreBuilder {
    /// Permits plain `http` beyond loopback, which exposes the token and the addresses.
    pub fn allow_http(self, allow_http: bool) -> Self {
        Self { allow_http, ..self }
    }

    /// The total deadline of each request. The default is 20 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sends through `service` instead of the network. It must send each request once, follow no
    /// redirect, and honour the request's timeout.
    pub fn transport<S>(self, service: S) -> Self
    where
        S: Service<Request, Response = Response, Error = reqwest::Error, Future: Send>,
        S: Clone + Send + Sync + 'static,
    {
        Self { transport: Some(Transport::new(service)), ..self }
    }

    /// The gateway.
    ///
    /// # Errors
    ///
    /// When the URL or the token cannot be used, or TLS cannot be set up. The error's key is `base_url`,
    /// `allow_http` or `token`.
    pub fn build(self) -> Result<HttpStore, ConfigError> {
        let Self { kind, url, token, allow_http, timeout, transport } = self;
        let bad_url = |cause: &str| ConfigError::new("base_url", cause);
        let base_url = parse_base_url(url.trim()).map_err(|cause| bad_url(&cause))?;
        let has_pair = token.expose_secret().contains(':');
        let auth = match kind {
            StoreKind::Shopify if base_url.path() != "/" => {
                return Err(bad_url("must be the store's own, such as https://NAME.myshopify.com"));
            }
            StoreKind::Shopify => shopify::auth(has_pair),
            StoreKind::WooCommerce if base_url.path().contains("/wp-") => {
                return Err(bad_url("must be the shop's front page, without wp-json or wp-admin"));
            }
            StoreKind::WooCommerce if !has_pair => {
                return Err(ConfigError::new("token", "must be key:secret, as in ck_…:cs_…"));
            }
            StoreKind::WooCommerce => Auth::Basic { username: None },
        };
        let reach = Reach::of(&base_url, allow_http)?;
        let transport = transport.map_or_else(|| reach.transport(CONNECT_TIMEOUT), Ok)?;
        let client = Client { transport, timeout, largest_body: LARGEST_ANSWER };
        let credentials = Credentials::new(&auth, &token)?;
        let line = |rules| Line::new(base_url, client, credentials, rules);
        let api = match kind {
            StoreKind::Shopify => Api::Shopify(Shopify::new(line(shopify::RULES)?)),
            StoreKind::WooCommerce => Api::WooCommerce(WooCommerce::new(line(woocommerce::RULES)?)),
        };
        Ok(HttpStore(api.into()))
    }
}

impl fmt::Debug for StoreBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreBuilder").field("kind", &self.kind).finish_non_exhaustive()
    }
}
