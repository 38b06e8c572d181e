//! Lists the orders that have changed. A payment changes only the order, and a hold may change only its
//! fulfillment order, so both are listed, one after the other.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use shiponce_domain::{
    ShippingError,
    store::{Change, ChangePage, Changes},
};

use super::api::{Connection, Document, Installation, Shopify, data};
use crate::{
    account::{DAMAGED, unsendable},
    classify::CallKind,
    stores::text::{Text, shortened},
};

const ORDERS: Document = Document {
    name: "ChangedOrders",
    cost: 110,
    text: "query ChangedOrders($query: String, $after: String) {
  currentAppInstallation { accessScopes { handle } }
  orders(first: 100, after: $after, query: $query, sortKey: UPDATED_AT) {
    nodes { id name updatedAt closed cancelledAt }
    pageInfo { hasNextPage endCursor }
  }
}",
};

const FULFILLMENT_ORDERS: Document = Document {
    name: "ChangedFulfillmentOrders",
    cost: 110,
    text: "query ChangedFulfillmentOrders($query: String, $after: String, $includeClosed: Boolean) {
  currentAppInstallation { accessScopes { handle } }
  fulfillmentOrders(first: 100, after: $after, query: $query, includeClosed: $includeClosed, sortKey: UPDATED_AT) {
    nodes { orderId orderName updatedAt status }
    pageInfo { hasNextPage endCursor }
  }
}",
};

/// The list that a page is of, and its cursor.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    Orders(Option<String>),
    FulfillmentOrders(Option<String>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    current_app_installation: Installation,
    #[serde(alias = "fulfillmentOrders")]
    orders: Connection<Option<Node>>,
}

/// An order or a fulfillment order.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    #[serde(alias = "orderId")]
    id: Text,
    #[serde(alias = "orderName")]
    name: Text,
    updated_at: Text,
    closed: bool,
    cancelled_at: Text,
    status: Text,
}

impl Shopify {
    pub(in crate::stores) async fn list_changes(
        &self,
        Changes { since, page }: &Changes,
    ) -> Result<ChangePage, ShippingError> {
        // Every order with something to ship has an open fulfillment order.
        let first = if since.is_some() { Place::Orders } else { Place::FulfillmentOrders };
        let place = page.as_deref().map(serde_json::from_str).transpose();
        let place = place.map_err(|_| unsendable(DAMAGED))?.unwrap_or(first(None));
        let since = since.and_then(|it| Timestamp::try_from(it).ok());
        let query = since.map(|it| format!("updated_at:>='{it:.0}'"));
        let (document, variables) = match &place {
            Place::Orders(after) => (ORDERS, json!({ "query": query, "after": after })),
            Place::FulfillmentOrders(after) => (
                FULFILLMENT_ORDERS,
                json!({ "query": query, "after": after, "includeClosed": since.is_some() }),
            ),
        };
        let answer = self.send(CallKind::Read, document, variables).await?;
        let Data { current_app_installation, orders } = data(&answer)?;
        self.require_scopes(current_app_installation)?;
        let next = match (place, orders.next()) {
            (Place::Orders(_), None) => Some(Place::FulfillmentOrders(None)),
            (Place::Orders(_), after) => Some(Place::Orders(after)),
            (_, after) => after.is_some().then_some(Place::FulfillmentOrders(after)),
        };
        Ok(ChangePage {
            changes: orders.nodes.into_iter().flatten().filter_map(Node::change).collect(),
            next: next.map(|place| json!(place).to_string()),
            answered_at: answer.at,
        })
    }
}

impl Node {
    fn change(self) -> Option<Change> {
        let id: u64 = self.id.0.rsplit('/').next()?.parse().ok()?;
        let is_over = matches!(&*self.status.0, "CLOSED" | "CANCELLED");
        Some(Change {
            id: id.to_string(),
            number: shortened(self.name.0.trim_start_matches('#')),
            changed_at: self.updated_at.0.parse::<Timestamp>().ok().map(Into::into),
            is_open: !is_over && !self.closed && self.cancelled_at.0.is_empty(),
        })
    }
}
