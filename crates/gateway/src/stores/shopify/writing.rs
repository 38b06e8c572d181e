//! Fulfils a part of an order, changes its tracking numbers, or takes the fulfilment back.

use serde_json::{Value, json};
use shiponce_domain::{
    ShippingError,
    store::{Notice, Standing, Step, StoreOrder, StoreWrite, Wish},
};

use super::api::{Document, Shopify};
use crate::{
    account::{DAMAGED, unsendable},
    classify::CallKind,
    json::Json,
};

const FULFIL: Document = Document {
    name: "Fulfil",
    cost: 12,
    text: "mutation Fulfil($fulfillment: FulfillmentInput!) {
  fulfillmentCreate(fulfillment: $fulfillment) { fulfillment { id } userErrors { field message } }
}",
};

const CORRECT: Document = Document {
    name: "Correct",
    cost: 12,
    text: "mutation Correct($fulfillmentId: ID!, $trackingInfoInput: FulfillmentTrackingInput!) {
  fulfillmentTrackingInfoUpdate(fulfillmentId: $fulfillmentId, trackingInfoInput: $trackingInfoInput, notifyCustomer: true) {
    fulfillment { id }
    userErrors { field message }
  }
}",
};

const UNDO: Document = Document {
    name: "Undo",
    cost: 12,
    text: "mutation Undo($id: ID!) {
  fulfillmentCancel(id: $id) { fulfillment { id } userErrors { field message } }
}",
};

/// The first word of a service's title, and the name under which Shopify follows that carrier by itself.
const COMPANIES: [(&str, &str); 4] =
    [("UPS", "UPS"), ("USPS", "USPS"), ("FedEx", "FedEx"), ("DHL", "DHL Express")];

impl Shopify {
    /// An order's fulfilments show all that has been written, so this needs no call.
    pub(in crate::stores) fn next_step(order: &StoreOrder, wish: &Wish) -> Step {
        let numbers = wish.notice.as_ref().map(Notice::numbers).unwrap_or_default();
        let with = |numbers| order.fulfilments.iter().find(|it| it.has_any_of(numbers));
        let own = with(&numbers).or_else(|| with(&wish.earlier_numbers));
        match (&wish.notice, own, &order.standing) {
            (None, None, _) => Step::Done,
            (None, Some(own), _) => write(UNDO, json!({ "id": own.id })),
            (_, Some(own), _) if numbers.iter().all(|it| own.tracking_numbers.contains(it)) => {
                Step::Done
            }
            (.., Standing::Held(why) | Standing::Cancelled(why) | Standing::Unreadable(why)) => {
                Step::Impossible(format!("the order {why}"))
            }
            (Some(notice), Some(own), _) => write(
                CORRECT,
                json!({ "fulfillmentId": own.id, "trackingInfoInput": tracking(notice) }),
            ),
            (Some(notice), None, _) => fulfil(order, notice),
        }
    }

    pub(in crate::stores) async fn write(&self, write: &StoreWrite) -> Result<(), ShippingError> {
        let fields = [
            (FULFIL, "fulfillmentCreate"),
            (CORRECT, "fulfillmentTrackingInfoUpdate"),
            (UNDO, "fulfillmentCancel"),
        ];
        let named = fields.into_iter().find(|(document, _)| document.name == write.name);
        let variables = serde_json::from_str(&write.request).ok();
        let ((document, field), variables) =
            named.zip(variables).ok_or_else(|| unsendable(DAMAGED))?;
        let answer = self.send(CallKind::Write, document, variables).await?;
        answer.heard.read(|json, _| {
            let id = ["data", field, "fulfillment", "id"].into_iter().try_fold(json, Json::member);
            id.map(drop).ok_or_else(|| "has no fulfillment".into())
        })
    }
}

fn write(document: Document, variables: Value) -> Step {
    let (name, request) = (document.name.into(), variables.to_string());
    Step::Write(StoreWrite { name, request, is_last: true })
}

/// It names each line and its quantity, because leaving them out would fulfil all that remain.
fn fulfil(order: &StoreOrder, notice: &Notice) -> Step {
    let mut parts: Vec<_> = order.parts.iter().filter(|part| part.hold.is_none()).collect();
    parts.sort_by_key(|part| part.id != notice.part_id);
    let (mut left, mut by_part) = (notice.quantities.clone(), Vec::new());
    for part in parts {
        let mut lines = Vec::new();
        for line in &part.lines {
            let Some(left) = left.get_mut(&line.id).filter(|left| **left > 0) else { continue };
            let quantity = line.quantity.min(*left);
            *left -= quantity;
            lines.push(json!({ "id": line.id_in_part, "quantity": quantity }));
        }
        if !lines.is_empty() {
            by_part
                .push(json!({ "fulfillmentOrderId": part.id, "fulfillmentOrderLineItems": lines }));
        }
    }
    if by_part.is_empty() {
        return Step::Impossible("none of its items is left to fulfil".into());
    }
    let fulfillment = json!({
        "lineItemsByFulfillmentOrder": by_part,
        "trackingInfo": tracking(notice),
        "notifyCustomer": true,
    });
    write(FULFIL, json!({ "fulfillment": fulfillment }))
}

fn tracking(notice: &Notice) -> Value {
    let mut tracking = json!({ "numbers": notice.numbers() });
    let urls: Option<Vec<_>> = notice.parcels.iter().map(|parcel| parcel.url.as_ref()).collect();
    if let Some(urls) = urls {
        tracking["urls"] = json!(urls);
    }
    let word = notice.service.as_deref().and_then(|title| title.split([' ', '_', '/']).next());
    let is_it = |(first, _): &(&str, &str)| word.is_some_and(|it| it.eq_ignore_ascii_case(first));
    if let Some((_, company)) = COMPANIES.into_iter().find(is_it) {
        tracking["company"] = company.into();
    }
    tracking
}
