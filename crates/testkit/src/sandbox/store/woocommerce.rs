//! The part of WooCommerce's REST API that shipping uses.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    order::{Fulfilment, Item, Order, Status},
    shop::{Entry, Shop, iso},
};
use crate::{Reply, SentRequest};

const OFFSET: i64 = 9 * 3600;

impl Shop {
    pub(super) fn reply_as_woocommerce(&mut self, request: &SentRequest) -> Reply {
        if request.header("authorization").is_none_or(|it| !it.starts_with("Basic ")) {
            return error(401, "woocommerce_rest_cannot_view", "The key may not list these.");
        }
        let path = request.url().path().strip_prefix("/wp-json/wc/v3/").unwrap_or_default();
        let path: Vec<_> = path.split('/').collect();
        let id = path.get(1).and_then(|id| id.parse().ok()).unwrap_or_default();
        let no_order =
            |status| error(status, "woocommerce_rest_shop_order_invalid_id", "No such ID.");
        let ok = |body: Value| Reply::ok().json(body);
        match (request.method().as_str(), &path[..], self.visible(id)) {
            ("GET", ["orders"], _) => self.list(request),
            ("GET", ["orders", _], Some(entry)) => ok(self.order_json(entry)),
            ("GET", ["orders", _, "refunds"], Some(entry)) => ok(refunds(&entry.order)),
            ("GET", ["orders", _, "notes"], Some(entry)) => {
                ok((1..).zip(&entry.order.mails).map(note).collect())
            }
            ("POST", ["orders", _, "notes"], Some(_)) => self.add_note(id, &request.json()),
            ("PUT", ["orders", _], Some(_)) => self.set_status(id, &request.json()),
            ("PUT", ["orders", _], None) => no_order(400),
            (_, ["orders", ..], None) => no_order(404),
            ("GET", ["products"], _) => ok(json!([])),
            ("GET", ["products", _], _) => {
                let position = usize::try_from(id).ok().and_then(|id| id.checked_sub(1));
                match position.and_then(|it| self.products.get(it)) {
                    Some(Item { grams, is_virtual, .. }) => {
                        let weight = grams.map(|it| (f64::from(it) / 1000.0).to_string());
                        ok(json!({ "weight": weight.unwrap_or_default(), "virtual": is_virtual }))
                    }
                    None => error(404, "woocommerce_rest_product_invalid_id", "No such ID."),
                }
            }
            ("GET", ["settings", "products", "woocommerce_weight_unit"], _) => {
                ok(json!({ "id": "woocommerce_weight_unit", "value": "kg" }))
            }
            _ => error(404, "rest_no_route", "There is no such route."),
        }
    }

    fn list(&self, request: &SentRequest) -> Reply {
        let number = |name| request.query(name).and_then(|it| it.parse::<usize>().ok());
        let per_page = number("per_page").unwrap_or(10);
        if per_page > 100 {
            return error(400, "rest_invalid_param", "per_page must be from 1 to 100.");
        }
        // A bound is taken to the shop's local time, and then compared with one column or the other.
        let is_gmt = request.query("dates_are_gmt").as_deref() == Some("true");
        let bound = |name| {
            let text = request.query(name)?;
            let time: Timestamp = format!("{}Z", text.trim_end_matches('Z')).parse().ok()?;
            Some(time.as_second() + OFFSET * (i64::from(text.ends_with('Z')) - i64::from(!is_gmt)))
        };
        let from = bound("modified_after").map_or(i64::MIN, |after| after + 1);
        let (before, wanted) =
            (bound("modified_before").unwrap_or(i64::MAX), request.query("status"));
        let found = self.changed_from((from, 0)).take_while(|it| it.changed_at < before);
        let found = found.filter(|it| {
            wanted.as_ref().map_or(status(&it.order) != "trash", |one| one == status(&it.order))
        });
        let offset = number("offset").unwrap_or_default();
        let mut found: Vec<_> = if request.query("orderby").as_deref() == Some("modified") {
            found.take(offset + per_page).collect()
        } else {
            let mut all: Vec<_> = found.collect();
            all.sort_by_key(|entry| entry.id);
            all
        };
        found.truncate(offset + per_page);
        Reply::ok().json(Vec::from_iter(found.into_iter().skip(offset).map(summary)))
    }

    fn order_json(&self, entry: &Entry) -> Value {
        let order = &entry.order;
        let line = |(index, item): (usize, &Item)| {
            let product = self.products.iter().position(|product| product.name == item.name);
            json!({
                "id": index + 1, "name": item.name.replace('&', "&amp;"), "quantity": item.quantity,
                "product_id": product.map(|it| it + 1), "variation_id": 0, "sku": "",
                "subtotal": (1200 * item.quantity).to_string(), "total": (1200 * item.quantity).to_string(),
            })
        };
        let (last_name, first_name) = order.name.split_once(' ').unwrap_or((&order.name, ""));
        let method_id = if order.is_pickup { "local_pickup" } else { "flat_rate" };
        let lines: Value = order.items.iter().enumerate().map(line).collect();
        let mut json = json!({
            "currency": "JPY",
            "date_created_gmt": iso(entry.placed_at).trim_end_matches('Z'),
            "billing": { "email": "buyer@example.com", "phone": "0300000000" },
            "shipping": {
                "first_name": first_name, "last_name": last_name, "company": "", "phone": "",
                "address_1": order.line1, "address_2": "", "city": order.city, "state": "JP13",
                "postcode": order.postal_code, "country": "JP",
            },
            "line_items": if order.is_garbled { json!("none") } else { lines },
            "shipping_lines": [{ "method_title": order.shipping_line, "method_id": method_id }],
            "refunds": refunds(order),
        });
        for (name, value) in summary(entry).as_object().into_iter().flatten() {
            json[name] = value.clone();
        }
        json
    }

    /// A note changes no date, and each one is mailed.
    fn add_note(&mut self, id: u64, body: &Value) -> Reply {
        let text = body["note"].as_str().unwrap_or_default().to_owned();
        let mails = self.order_mut(id).map(|order| &mut order.mails);
        mails
            .filter(|_| body["customer_note"] == true)
            .into_iter()
            .for_each(|it| it.push(text.clone()));
        Reply::status(201).json(note((1, &text)))
    }

    /// It has no condition, so it completes a cancelled order too.
    fn set_status(&mut self, id: u64, body: &Value) -> Reply {
        let new = match body["status"].as_str() {
            Some("completed") => Status::Completed,
            Some("processing") => Status::Paid,
            _ => return error(400, "rest_invalid_param", "There is no such status."),
        };
        self.change(id, |order| {
            order.was_revived |= matches!(order.status, Status::Cancelled | Status::Refunded);
            if new == Status::Paid {
                order.fulfilments.iter_mut().for_each(|it| it.is_cancelled = true);
            } else if order.status != new {
                order.fulfilments.push(Fulfilment::default());
            }
            order.status = new;
        });
        Reply::ok().json(self.entry(id).map(|entry| self.order_json(entry)))
    }
}

fn status(order: &Order) -> &'static str {
    match order.status {
        Status::Paid => "processing",
        Status::Unpaid => "pending",
        Status::OnHold => "on-hold",
        Status::Cancelled => "cancelled",
        Status::Refunded => "refunded",
        Status::Completed => "completed",
        Status::Deleted => "trash",
    }
}

fn summary(Entry { id, order, changed_at, .. }: &Entry) -> Value {
    let changed_at = iso(*changed_at).replace('Z', "");
    json!({ "id": id, "number": order.number, "status": status(order), "date_modified_gmt": changed_at })
}

fn refunds(order: &Order) -> Value {
    let refund = |(id, item): (usize, &Item)| {
        let link = json!({ "key": "_refunded_item_id", "value": id.to_string() });
        json!({ "id": id, "line_items": [{ "quantity": -i64::from(item.refunded), "meta_data": [link] }] })
    };
    (1..).zip(&order.items).filter(|(_, item)| item.refunded > 0).map(refund).collect()
}

fn note((id, text): (u64, &String)) -> Value {
    json!({ "id": id, "note": text, "customer_note": true })
}

fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::status(status)
        .json(json!({ "code": code, "message": message, "data": { "status": status } }))
}
