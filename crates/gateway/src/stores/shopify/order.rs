//! Reads one order. Each of its fulfillment orders that the shop is to ship is a part.
//!
//! Nested lists multiply a query's cost, so the first request asks for no more than most orders have.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use shiponce_domain::{
    ShippingError,
    store::{Fulfilment, Part, StoreAddress, StoreOrder},
};

use super::{
    api::{Connection, Document, Installation, Shopify},
    check::PRODUCT_SCOPES,
    records::{Address, Fulfillment, FulfillmentOrder, Item, Order, text},
};
use crate::stores::{
    line::senseless,
    text::{MOST_LINES, record, shortened, too_many_lines, unreadable},
};

const MOST_FULFILLMENT_ORDERS: usize = 50;

macro_rules! with_lines {
    ($document:literal) => {
        concat!(
            $document,
            "
fragment Lines on FulfillmentOrderLineItemConnection {
  nodes {
    id remainingQuantity requiresShipping sku
    weight { unit value }
    lineItem {
      id name
      discountedUnitPriceAfterAllDiscountsSet { shopMoney { amount currencyCode } }
      originalUnitPriceSet { shopMoney { amount currencyCode } }
    }
    variant @include(if: $customs) { inventoryItem { harmonizedSystemCode countryCodeOfOrigin } }
  }
  pageInfo { hasNextPage endCursor }
}"
        )
    };
}

const ORDER: Document = Document {
    name: "Order",
    cost: 130,
    text: with_lines!(
        "query Order($id: ID!, $after: String, $customs: Boolean!) {
  currentAppInstallation { accessScopes { handle } }
  order(id: $id) {
    id name createdAt test cancelledAt displayFinancialStatus email phone
    shippingAddress { name company address1 address2 city province provinceCode zip countryCodeV2 phone }
    fulfillments { id status trackingInfo { number } }
    fulfillmentOrders(first: 2, after: $after) {
      nodes {
        id status
        supportedActions { action }
        assignedLocation { zip countryCode }
        deliveryMethod { methodType presentedName serviceCode }
        lineItems(first: 5) { ...Lines }
      }
      pageInfo { hasNextPage endCursor }
    }
  }
}"
    ),
};

const MORE_LINES: Document = Document {
    name: "MoreLines",
    cost: 235,
    text: with_lines!(
        "query MoreLines($id: ID!, $after: String, $customs: Boolean!) {
  fulfillmentOrder(id: $id) { lineItems(first: 25, after: $after) { ...Lines } }
}"
    ),
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    current_app_installation: Installation,
    /// It must be there, if only as null.
    #[serde(deserialize_with = "Value::deserialize")]
    order: Value,
}

/// Why an order's reading stopped.
enum Stop {
    Call(ShippingError),
    /// This completes "the order …".
    Unreadable(String),
}

impl From<ShippingError> for Stop {
    fn from(error: ShippingError) -> Self {
        Self::Call(error)
    }
}

impl Shopify {
    pub(in crate::stores) async fn read_order(
        &self,
        id: &str,
    ) -> Result<Option<StoreOrder>, ShippingError> {
        if self.has_scope(&PRODUCT_SCOPES).is_none() {
            self.read_scopes().await?;
        }
        let order = match self.read_whole(id).await {
            Ok(order) => order,
            Err(Stop::Unreadable(why)) => Some(unreadable(id, why)),
            Err(Stop::Call(error)) => return Err(error),
        };
        let url = self.line.base_url.join(&format!("admin/orders/{id}")).ok().map(Into::into);
        Ok(order.map(|order| StoreOrder { url, ..order }))
    }

    async fn read_whole(&self, id: &str) -> Result<Option<StoreOrder>, Stop> {
        let Some(mut order) = self.read_page(id, None).await? else { return Ok(None) };
        let mut after = order.fulfillment_orders.next();
        let mut all = std::mem::take(&mut order.fulfillment_orders.nodes);
        while after.is_some() {
            let page = self.read_page(id, after).await?.map(|it| it.fulfillment_orders);
            let page = page.filter(|it| !it.nodes.is_empty());
            let page = page.ok_or_else(|| senseless("changed between two pages"))?;
            after = page.next();
            all.extend(page.nodes);
            if all.len() > MOST_FULFILLMENT_ORDERS {
                let why = format!("has more than {MOST_FULFILLMENT_ORDERS} fulfillment orders");
                return Err(Stop::Unreadable(why));
            }
        }
        let standing = order.standing(all.is_empty());
        let mut parts = Vec::new();
        for fulfillment_order in all {
            parts.extend(self.part(fulfillment_order).await?);
        }
        let live = order
            .fulfillments
            .into_iter()
            .filter(|it| matches!(&*it.status, "SUCCESS" | "OPEN" | "PENDING"));
        let fulfilment = |Fulfillment { id, tracking_info, .. }| {
            let numbers = tracking_info.iter().map(|it| text(it, "/number").0);
            Fulfilment { id, tracking_numbers: numbers.collect() }
        };
        let to = order.shipping_address.unwrap_or_default();
        Ok(Some(StoreOrder {
            id: id.into(),
            number: shortened(order.name.0.trim_start_matches('#')),
            url: None,
            placed_at: order.created_at.0.parse::<Timestamp>().ok().map(Into::into),
            is_test: order.test,
            standing,
            to: StoreAddress {
                email: order.email.0,
                ..Address { phone: to.phone.or(order.phone), ..to }.into()
            },
            parts,
            fulfilments: live.map(fulfilment).collect(),
        }))
    }

    async fn read_page(&self, id: &str, after: Option<String>) -> Result<Option<Order>, Stop> {
        let variables = self.variables(&format!("gid://shopify/Order/{id}"), after);
        let Data { current_app_installation, order } = self.query(ORDER, variables).await?;
        self.require_scopes(current_app_installation)?;
        record(&order).map_err(Stop::Unreadable)
    }

    fn variables(&self, id: &str, after: Option<String>) -> Value {
        let customs = self.has_scope(&PRODUCT_SCOPES) == Some(true);
        json!({ "id": id, "after": after, "customs": customs })
    }

    /// `None` unless it has something that the shop is to ship. A closed one may still count its items
    /// as remaining.
    async fn part(&self, it: FulfillmentOrder) -> Result<Option<Part>, Stop> {
        let can_fulfil = it.supported_actions.iter().any(|it| it["action"] == "CREATE_FULFILLMENT");
        let hold = match &*it.status.0 {
            "OPEN" | "IN_PROGRESS" if can_fulfil => None,
            "OPEN" | "IN_PROGRESS" | "CLOSED" | "CANCELLED" => return Ok(None),
            "ON_HOLD" => Some("is on hold".into()),
            _ => Some(format!("has a fulfillment order that is {}", it.status.code())),
        };
        let Some(delivery) = it.delivery_method.filter(|it| it.method_type == "SHIPPING") else {
            return Ok(None);
        };
        let (mut after, mut items) = (it.line_items.next(), it.line_items.nodes);
        while after.is_some() && items.len() <= MOST_LINES {
            let data: Value = self.query(MORE_LINES, self.variables(&it.id, after)).await?;
            let page: Connection<Item> =
                record(&data["fulfillmentOrder"]["lineItems"]).map_err(Stop::Unreadable)?;
            after = page.next().filter(|_| !page.nodes.is_empty());
            items.extend(page.nodes);
        }
        if items.len() > MOST_LINES {
            return Err(Stop::Unreadable(too_many_lines()));
        }
        items.retain(|item| item.requires_shipping && item.remaining_quantity > 0);
        let names = [delivery.presented_name, delivery.service_code];
        Ok((!items.is_empty()).then(|| Part {
            id: it.id,
            hold,
            shipping_line: names.iter().map(|name| shortened(&name.0)).collect(),
            from: it.assigned_location.map(Into::into),
            lines: items.into_iter().map(Into::into).collect(),
        }))
    }
}
