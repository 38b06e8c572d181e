use std::{fmt, str::FromStr, sync::Arc, time::Duration};

use shiponce_domain::{
    InvalidInput, ShippingError, async_trait,
    store::{ChangePage, Changes, Step, StoreGateway, StoreOrder, StoreWrite, Wish},
};

use super::{line::Line, report::StoreReport, shopify::Shopify, woocommerce::WooCommerce};

/// The software that a store runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum StoreKind {
    /// Through its GraphQL Admin API.
    Shopify,
    /// Through its REST API, version 3.
    WooCommerce,
}

impl FromStr for StoreKind {
    type Err = InvalidInput;

    fn from_str(name: &str) -> Result<Self, InvalidInput> {
        let is_it = |kind: &Self| name.trim().eq_ignore_ascii_case(&kind.to_string());
        let kind = [Self::Shopify, Self::WooCommerce].into_iter().find(is_it);
        kind.ok_or_else(|| InvalidInput::new("kind", "must be shopify or woocommerce"))
    }
}

impl fmt::Display for StoreKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Shopify => "shopify",
            Self::WooCommerce => "woocommerce",
        })
    }
}

/// A [`StoreGateway`] over HTTP. Clones share their tokens, their pace and what they have read.
#[derive(Clone)]
pub struct HttpStore(pub(super) Arc<Api>);

pub(super) enum Api {
    Shopify(Shopify),
    WooCommerce(WooCommerce),
}

/// Compiles one expression for each kind of store.
macro_rules! each {
    ($store:expr, $api:ident => $body:expr) => {
        match &*$store.0 {
            Api::Shopify($api) => $body,
            Api::WooCommerce($api) => $body,
        }
    };
}

impl HttpStore {
    /// Where the store is: its host, any unusual port, and the path that it is installed under.
    pub fn host(&self) -> String {
        let Line { base_url, .. } = each!(self, api => &api.line);
        base_url[url::Position::BeforeHost..].trim_end_matches('/').into()
    }

    /// Reads a little of everything that shipping needs, and writes nothing.
    ///
    /// # Errors
    ///
    /// When the store cannot be reached, refuses the credentials, or keeps orders or their addresses
    /// from them.
    pub async fn check(&self) -> Result<StoreReport, ShippingError> {
        each!(self, api => api.check().await)
    }
}

#[async_trait]
impl StoreGateway for HttpStore {
    async fn list_changes(&self, changes: &Changes) -> Result<ChangePage, ShippingError> {
        each!(self, api => api.list_changes(changes).await)
    }

    async fn read_order(&self, id: &str) -> Result<Option<StoreOrder>, ShippingError> {
        each!(self, api => api.read_order(id).await)
    }

    fn hides_orders_after(&self) -> Option<Duration> {
        match &*self.0 {
            Api::Shopify(api) => api.hides_orders_after(),
            Api::WooCommerce(_) => None,
        }
    }

    async fn next_step(&self, order: &StoreOrder, wish: &Wish) -> Result<Step, ShippingError> {
        match &*self.0 {
            Api::Shopify(_) => Ok(Shopify::next_step(order, wish)),
            Api::WooCommerce(api) => api.next_step(order, wish).await,
        }
    }

    async fn write(&self, write: &StoreWrite) -> Result<(), ShippingError> {
        each!(self, api => api.write(write).await)
    }
}

impl fmt::Debug for HttpStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpStore").field("host", &self.host()).finish_non_exhaustive()
    }
}
