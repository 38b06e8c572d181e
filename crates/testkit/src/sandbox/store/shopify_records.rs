//! A pretend order's fulfillment orders, as Shopify writes them.
//!
//! A fulfillment order's id is made of its order's id, how many fulfilments of that order were cancelled
//! before it, and its location.

use serde_json::{Value, json};

use super::{
    order::{Order, Status},
    shop::{Entry, iso},
};

pub(super) fn is_open(order: &Order) -> bool {
    matches!(order.status, Status::Paid | Status::Unpaid | Status::OnHold)
        && (0..order.items.len()).any(|line| order.remaining(line) > 0)
}

pub(super) fn order_summary(Entry { id, order, changed_at, .. }: &Entry) -> Value {
    json!({
        "id": gid("Order", *id), "name": format!("#{}", order.number), "updatedAt": iso(*changed_at),
        "closed": !is_open(order), "cancelledAt": (order.status == Status::Cancelled).then(|| iso(*changed_at)),
    })
}

pub(super) fn part_summary(Entry { id, order, changed_at, .. }: &Entry) -> Value {
    json!({
        "orderId": gid("Order", *id), "orderName": format!("#{}", order.number), "updatedAt": iso(*changed_at),
        "status": if is_open(order) { "OPEN" } else { "CLOSED" },
    })
}

fn reopenings(order: &Order) -> u64 {
    order.fulfilments.iter().filter(|it| it.is_cancelled).count() as u64
}

pub(super) fn part_ids(Entry { id, order, .. }: &Entry) -> Vec<u64> {
    let locations = (0..10).filter(|it| order.items.iter().any(|item| item.location == *it));
    let of = |time: u64| locations.clone().map(move |it| id * 1000 + time * 10 + u64::from(it));
    (0..=reopenings(order)).flat_map(of).collect()
}

/// The positions of a fulfillment order's lines.
fn positions(order: &Order, part_id: u64) -> impl Iterator<Item = usize> {
    (0..order.items.len()).filter(move |it| u64::from(order.items[*it].location) == part_id % 10)
}

pub(super) fn part_status(Entry { order, .. }: &Entry, id: u64) -> &'static str {
    let is_current = id % 1000 / 10 == reopenings(order);
    let has_some_left = positions(order, id).any(|line| order.remaining(line) > 0);
    match order.status {
        _ if !is_current || !has_some_left || !is_open(order) => "CLOSED",
        Status::OnHold => "ON_HOLD",
        _ => "OPEN",
    }
}

pub(super) fn part(entry: &Entry, id: u64) -> Value {
    let (order, status) = (&entry.order, part_status(entry, id));
    let actions =
        Vec::from_iter((status == "OPEN").then(|| json!({ "action": "CREATE_FULFILLMENT" })));
    json!({
        "id": gid("FulfillmentOrder", id), "status": status, "supportedActions": actions,
        "assignedLocation": { "zip": format!("530-000{}", id % 10 + 1), "countryCode": "JP" },
        "deliveryMethod": {
            "methodType": if order.is_pickup { "PICK_UP" } else { "SHIPPING" },
            "presentedName": order.shipping_line, "serviceCode": order.shipping_line,
        },
        "lineItems": lines(entry, id, (&Value::Null, 5)),
    })
}

/// A closed fulfillment order still counts its items as remaining, unless they were fulfilled.
pub(super) fn lines(
    Entry { id, order, .. }: &Entry,
    part_id: u64,
    paging: (&Value, usize),
) -> Value {
    let price = json!({ "shopMoney": { "amount": "1200.0", "currencyCode": "JPY" } });
    let line = |index: usize| {
        let item = &order.items[index];
        json!({
            "id": gid("FulfillmentOrderLineItem", part_id * 1000 + index as u64),
            "remainingQuantity": order.remaining(index), "requiresShipping": !item.is_virtual, "sku": null,
            "weight": { "unit": "GRAMS", "value": f64::from(item.grams.unwrap_or(0)) },
            "lineItem": {
                "id": gid("LineItem", id * 1000 + index as u64), "name": item.name,
                "discountedUnitPriceAfterAllDiscountsSet": price, "originalUnitPriceSet": price,
            },
        })
    };
    page(positions(order, part_id).map(line).collect(), paging)
}

/// A cursor is how many nodes came before.
pub(super) fn page(all: Vec<Value>, (after, first): (&Value, usize)) -> Value {
    let start = after.as_str().and_then(|it| it.parse().ok()).unwrap_or(0);
    let info = json!({ "hasNextPage": all.len() > start + first, "endCursor": (start + first).to_string() });
    json!({ "nodes": Vec::from_iter(all.into_iter().skip(start).take(first)), "pageInfo": info })
}

pub(super) fn gid(kind: &str, id: u64) -> String {
    format!("gid://shopify/{kind}/{id}")
}
