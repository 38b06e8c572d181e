use serde::Deserialize;
use serde_json::{Value, json};
use shiponce_domain::ShippingError;

use super::api::{Document, Installation, Shopify, VERSION};
use crate::stores::{line::withheld, report::StoreReport};

const SCOPES: Document = Document {
    name: "Scopes",
    cost: 10,
    text: "query Scopes {
  currentAppInstallation { accessScopes { handle } }
  shop { plan { partnerDevelopment } }
}",
};

/// It asks for every protected field that an order is read with.
const CUSTOMERS: Document = Document {
    name: "Customers",
    cost: 25,
    text: "query Customers {
  orders(first: 10, sortKey: CREATED_AT, reverse: true) {
    nodes { email phone shippingAddress { name address1 zip phone } }
  }
}",
};

pub(super) const PRODUCT_SCOPES: [&str; 2] = ["read_products", "write_products"];

impl Shopify {
    /// Learns the app's scopes, and returns whether this is a development store.
    pub(super) async fn read_scopes(&self) -> Result<Option<bool>, ShippingError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Data {
            current_app_installation: Installation,
            #[serde(default)]
            shop: Value,
        }
        let Data { current_app_installation, shop } = self.query(SCOPES, json!({})).await?;
        self.require_scopes(current_app_installation)?;
        Ok(shop["plan"]["partnerDevelopment"].as_bool())
    }

    pub(in crate::stores) async fn check(&self) -> Result<StoreReport, ShippingError> {
        let mut report =
            StoreReport { is_development: self.read_scopes().await?, ..<_>::default() };
        report.facts.push("the app may read orders and fulfil them".into());

        let data: Value = self.query(CUSTOMERS, json!({})).await?;
        let orders = data["orders"]["nodes"].as_array().into_iter().flatten();
        let addresses: Vec<_> =
            orders.map(|order| &order["shippingAddress"]).filter(|it| !it.is_null()).collect();
        let shows = |field| addresses.iter().any(|address| address[field].is_string());
        if addresses.is_empty() {
            let warning =
                "no recent order has an address, so access to customer data is not proven";
            report.warnings.push(warning.into());
        } else if shows("name") && shows("address1") {
            report.facts.push("the app may read customers' names and addresses".into());
        } else {
            return Err(withheld("the store hides its customers' names or addresses".into()));
        }

        for (scopes, without) in [
            (&PRODUCT_SCOPES[..], "items have no HS code or country of origin for customs"),
            (&["read_all_orders"], "an order that is over 60 days old cannot be read or shipped"),
        ] {
            let is_missing = self.has_scope(scopes) != Some(true);
            report.warnings.extend(is_missing.then(|| format!("without {}, {without}", scopes[0])));
        }
        if self.served_version.lock().as_deref().is_some_and(|served| served != VERSION) {
            report.warnings.push(format!("Shopify no longer serves {VERSION}, so update shiponce"));
        }
        Ok(report)
    }
}
