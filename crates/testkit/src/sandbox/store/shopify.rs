//! The operations that shiponce sends to Shopify.

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    order::{Fulfilment, Status},
    shop::{Entry, Shop, iso},
    shopify_records::{
        gid, is_open, lines, order_summary, page, part, part_ids, part_status, part_summary,
    },
};
use crate::{Reply, SentRequest};

pub(super) const BUCKET: f64 = 2000.0;
const FULFILLMENT_ORDERS: &str = "write_merchant_managed_fulfillment_orders";

impl Shop {
    pub(super) fn reply_as_shopify(&mut self, request: &SentRequest) -> Reply {
        let path = request.url().path();
        if path == "/admin/oauth/access_token" {
            return Reply::ok()
                .json(json!({ "access_token": "pretend-access", "expires_in": 86_399 }));
        } else if !path.ends_with("/graphql.json") {
            return Reply::status(404).json(json!({ "errors": "Not Found" }));
        } else if request.header("x-shopify-access-token").is_none() {
            return Reply::status(401).json(json!({ "errors": "There is no access token." }));
        }
        let body = request.json();
        let (name, variables) =
            (body["operationName"].as_str().unwrap_or_default(), &body["variables"]);
        // The points that must be there for it to run, and those that it then uses.
        let (requested, actual) = match name {
            "ChangedOrders" | "ChangedFulfillmentOrders" => (104.0, 30.0),
            "Order" => (125.0, 25.0),
            "MoreLines" => (230.0, 50.0),
            _ => (10.0, 10.0),
        };
        let (left, then) = self.points;
        let available = (left + self.restore_rate * then.elapsed().as_secs_f64()).min(BUCKET);
        let is_throttled = available < requested;
        self.points = (if is_throttled { available } else { available - actual }, Instant::now());
        self.throttled += u64::from(is_throttled);
        let failure =
            |code| json!({ "errors": [{ "message": code, "extensions": { "code": code } }] });
        let mut answer = if is_throttled {
            failure("THROTTLED")
        } else {
            self.run(name, variables).map_or(failure("undefinedField"), |it| json!({ "data": it }))
        };
        let bucket = json!({
            "maximumAvailable": BUCKET, "currentlyAvailable": self.points.0.floor(), "restoreRate": self.restore_rate,
        });
        answer["extensions"] =
            json!({ "cost": { "requestedQueryCost": requested, "throttleStatus": bucket } });
        Reply::ok().json(answer)
    }

    fn run(&mut self, name: &str, variables: &Value) -> Option<Value> {
        let id = number(&variables["id"]);
        let mut data = match name {
            "Scopes" => json!({ "shop": { "plan": { "partnerDevelopment": true } } }),
            "Customers" => {
                let latest =
                    self.entries.iter().rev().take(10).map(|it| self.order_of(it, &Value::Null));
                json!({ "orders": { "nodes": Vec::from_iter(latest) } })
            }
            "ChangedOrders" => json!({ "orders": self.changes(variables, true, order_summary) }),
            "ChangedFulfillmentOrders" => {
                let with_closed = variables["includeClosed"] == true;
                json!({ "fulfillmentOrders": self.changes(variables, with_closed, part_summary) })
            }
            "Order" => {
                json!({ "order": self.visible(id).map(|it| self.order_of(it, &variables["after"])) })
            }
            "MoreLines" => {
                let lines =
                    self.visible(id / 1000).map(|it| lines(it, id, (&variables["after"], 25)));
                json!({ "fulfillmentOrder": { "lineItems": lines } })
            }
            "Fulfil" => {
                return Some(payload("fulfillmentCreate", self.fulfil(&variables["fulfillment"])));
            }
            "Correct" => {
                return Some(payload("fulfillmentTrackingInfoUpdate", self.correct(variables)));
            }
            "Undo" => {
                return Some(payload(
                    "fulfillmentCancel",
                    self.amend(id, |it| it.is_cancelled = true),
                ));
            }
            _ => return None,
        };
        let scopes: Value = self.scopes.iter().map(|it| json!({ "handle": it })).collect();
        data["currentAppInstallation"] = json!({ "accessScopes": scopes });
        Some(data)
    }

    /// A cursor is the time of an order's change, and its id.
    fn changes(&self, variables: &Value, with_closed: bool, node: fn(&Entry) -> Value) -> Value {
        let since = variables["query"].as_str().and_then(|it| it.split('\'').nth(1)?.parse().ok());
        let since = since.map_or(i64::MIN, Timestamp::as_second);
        let after = variables["after"].as_str().and_then(|it| serde_json::from_str(it).ok());
        let from = after.map_or((since, 0), |(second, id): (i64, u64)| (second, id + 1));
        let shows = |entry: &&Entry| {
            self.has_parts()
                && entry.order.status != Status::Deleted
                && (with_closed || is_open(&entry.order))
        };
        let mut page: Vec<_> = self.changed_from(from).filter(shows).take(101).collect();
        let has_more = page.len() > 100;
        page.truncate(100);
        let cursor = page.last().map(|it| json!([it.changed_at, it.id]).to_string());
        let nodes: Value = page.into_iter().map(node).collect();
        json!({ "nodes": nodes, "pageInfo": { "hasNextPage": has_more, "endCursor": cursor } })
    }

    /// Without their scope, the lists of fulfillment orders are simply empty.
    fn has_parts(&self) -> bool {
        self.scopes.iter().any(|scope| scope == FULFILLMENT_ORDERS)
    }

    fn order_of(&self, entry: &Entry, after: &Value) -> Value {
        let order = &entry.order;
        let fulfilment = |(index, it): (u64, &Fulfilment)| {
            let numbers: Value =
                it.tracking_numbers.iter().map(|it| json!({ "number": it })).collect();
            let status = if it.is_cancelled { "CANCELLED" } else { "SUCCESS" };
            json!({ "id": gid("Fulfillment", entry.id * 1000 + index), "status": status, "trackingInfo": numbers })
        };
        let ids = part_ids(entry).into_iter().filter(|_| self.has_parts());
        let payment = match order.status {
            Status::Unpaid => "PENDING",
            Status::Refunded => "REFUNDED",
            _ => "PAID",
        };
        json!({
            "id": gid("Order", entry.id), "name": format!("#{}", order.number), "createdAt": iso(entry.placed_at),
            "test": if order.is_garbled { json!([]) } else { order.is_test.into() },
            "cancelledAt": (order.status == Status::Cancelled).then(|| iso(entry.changed_at)),
            "displayFinancialStatus": payment, "email": "buyer@example.com", "phone": null,
            "shippingAddress": {
                "name": order.name, "company": null, "address1": order.line1, "address2": null, "city": order.city,
                "province": "Tōkyō", "provinceCode": "JP-13", "zip": order.postal_code, "countryCodeV2": "JP",
                "phone": "0300000000",
            },
            "fulfillments": Vec::from_iter((0..).zip(&order.fulfilments).map(fulfilment)),
            "fulfillmentOrders": page(ids.map(|id| part(entry, id)).collect(), (after, 2)),
        })
    }

    fn fulfil(&mut self, input: &Value) -> Result<u64, String> {
        let (mut order_id, mut lines) = (0, Vec::new());
        for part in input["lineItemsByFulfillmentOrder"].as_array().into_iter().flatten() {
            let id = number(&part["fulfillmentOrderId"]);
            let entry = self.visible(id / 1000).filter(|entry| part_ids(entry).contains(&id));
            let entry = entry.ok_or("There is no such fulfillment order.")?;
            let status = part_status(entry, id);
            if status != "OPEN" {
                return Err(format!(
                    "Fulfillment order {id} is {status}, and cannot be fulfilled."
                ));
            }
            for line in part["fulfillmentOrderLineItems"].as_array().into_iter().flatten() {
                let index = usize::try_from(number(&line["id"]) % 1000).unwrap_or_default();
                let quantity = line["quantity"].as_u64().and_then(|it| it.try_into().ok());
                let quantity =
                    quantity.filter(|it| (1..=entry.order.remaining(index)).contains(it));
                lines.push((index, quantity.ok_or("That quantity does not remain.")?));
            }
            order_id = entry.id;
        }
        let tracking_numbers = numbers(&input["trackingInfo"]);
        let fulfilled = self.change(order_id, |order| {
            order
                .mails
                .extend((input["notifyCustomer"] == true).then(|| tracking_numbers.join(" ")));
            order.fulfilments.push(Fulfilment { tracking_numbers, lines, is_cancelled: false });
            order_id * 1000 + order.fulfilments.len() as u64 - 1
        });
        Ok(fulfilled.ok_or("There is no such fulfillment order.")?)
    }

    /// It mails each time, and is taken even for a cancelled fulfilment.
    fn correct(&mut self, variables: &Value) -> Result<u64, String> {
        let (id, numbers) =
            (number(&variables["fulfillmentId"]), numbers(&variables["trackingInfoInput"]));
        self.amend(id, |it| it.tracking_numbers.clone_from(&numbers))?;
        self.change(id / 1000, |order| order.mails.push(numbers.join(" ")));
        Ok(id)
    }

    fn amend(&mut self, id: u64, edit: impl FnOnce(&mut Fulfilment)) -> Result<u64, String> {
        let index = usize::try_from(id % 1000).unwrap_or_default();
        let amended = self.change(id / 1000, |order| order.fulfilments.get_mut(index).map(edit));
        Ok(amended.flatten().map(|()| id).ok_or("There is no such fulfillment.")?)
    }
}

fn payload(field: &str, result: Result<u64, String>) -> Value {
    let errors =
        Vec::from_iter(result.as_ref().err().map(|it| json!({ "field": null, "message": it })));
    let fulfillment = result.ok().map(|id| json!({ "id": gid("Fulfillment", id) }));
    json!({ field: { "fulfillment": fulfillment, "userErrors": errors } })
}

fn number(gid: &Value) -> u64 {
    gid.as_str().and_then(|it| it.rsplit('/').next()?.parse().ok()).unwrap_or_default()
}

fn numbers(tracking: &Value) -> Vec<String> {
    serde_json::from_value(tracking["numbers"].clone()).unwrap_or_default()
}
