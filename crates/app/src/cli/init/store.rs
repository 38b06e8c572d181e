//! The store that `shiponce init` adds.

use clap::Args;
use shiponce_domain::InvalidInput;
use shiponce_gateway::{HttpStore, StoreKind};

use super::questions::{Interview, Question};

#[derive(Args)]
pub(super) struct StoreFlags {
    /// The store that orders come from: shopify or woocommerce
    #[arg(long, value_name = "KIND")]
    store: Option<String>,
    /// Its address, such as NAME.myshopify.com or the shop's front page
    #[arg(long, value_name = "URL", requires = "store")]
    store_url: Option<String>,
}

pub(super) struct Store {
    kind: StoreKind,
    url: String,
}

impl StoreFlags {
    pub(super) fn ask(&self, interview: &Interview) -> anyhow::Result<Option<Store>> {
        interview.tell("\nWhere do orders come from? Leave this blank to submit them yourself.")?;
        let kind = Question {
            flag: ("--store", self.store.as_deref()),
            text: "Your store (shopify, woocommerce)",
        };
        let read_kind =
            |typed: &str| typed.parse().map_err(|it: InvalidInput| it.cause().to_owned());
        let Some(kind) = interview.ask(&kind, false, read_kind)? else { return Ok(None) };
        let read_url = |typed: &str| {
            let url = if typed.contains("://") { typed.into() } else { format!("https://{typed}") };
            let checked = HttpStore::builder(kind, &url, "key:secret").build();
            checked.map(|_| url).map_err(|error| match error.key() {
                Some("allow_http") => "must start with https://".into(),
                _ => error.cause().to_owned(),
            })
        };
        let url =
            Question { flag: ("--store-url", self.store_url.as_deref()), text: "Its address" };
        Ok(Some(Store { kind, url: interview.required(&url, read_url)? }))
    }
}

impl Store {
    /// Its table in the file. The shipping lines are those that a new store of its kind has.
    pub(super) fn table(&self) -> String {
        let (kind, url) = (self.kind, serde_json::Value::from(&*self.url));
        let (token, lines) = match kind {
            StoreKind::Shopify => ("client_id:client_secret", r#""Economy" = "standard""#),
            _ => ("key:secret", r#""Flat rate" = "standard", "Free shipping" = "standard""#),
        };
        format!(
            r#"
[stores.main]
kind = "{kind}"
url = {url}
token_env = "STORE_TOKEN"  # a variable that holds {token}
buy = "at_desk"  # orders arrive as drafts; "at_once" buys new ones as they come
methods = {{ {lines} }}  # the store's shipping lines; a method's own name or title needs no entry
# test = true  # for a development store: no other is told of test labels"#
        )
    }

    pub(super) fn credentials(&self) -> String {
        let (how, token) = match self.kind {
            StoreKind::Shopify => (
                "make an app in the Dev Dashboard with the scopes read_orders, read_products and \
                write_merchant_managed_fulfillment_orders, and install it.",
                "client_id:client_secret",
            ),
            _ => (
                "add a key with Read/Write permissions under WooCommerce, Settings, Advanced, REST API.",
                "key:secret",
            ),
        };
        format!("\n   {}: {how}\n     export STORE_TOKEN='{token}'\n", self.kind)
    }
}
