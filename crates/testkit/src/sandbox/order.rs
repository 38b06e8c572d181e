//! What the sandbox carrier makes of an order: its price, and what its labels say.

use serde_json::{Value, json};

use super::label::Label;

/// Each service's name, its fee in yen for a parcel at home, and its days.
const SERVICES: [(&str, usize, u32); 2] = [("standard", 800, 3), ("express", 1400, 1)];
const MOST_PARCELS: usize = 50;

/// What is kept of an order that was sent with a reference.
#[derive(Debug, Clone)]
pub(super) struct Order {
    pub(super) reference: String,
    pub(super) cost: usize,
    pub(super) parcels: usize,
    pub(super) is_return: bool,
    service: &'static str,
    lines: Vec<String>,
}

impl Order {
    /// `None` when there is no such service.
    pub(super) fn read(reference: &str, body: &Value) -> Option<Self> {
        let wanted = body["service"].as_str().unwrap_or("standard");
        let (service, fee, _) = SERVICES.into_iter().find(|(name, ..)| *name == wanted)?;
        let line = |fields: &[&str]| {
            let texts = fields.iter().filter_map(|field| body["to"][field].as_str());
            texts.collect::<Vec<_>>().join(" ")
        };
        let address = [
            line(&["name"]),
            line(&["company"]),
            line(&["line1"]),
            line(&["line2"]),
            line(&["city", "region"]),
            line(&["postal_code", "country"]),
        ];
        let mut lines = vec![format!("Order {reference}"), String::new()];
        lines.extend(address.into_iter().filter(|line| !line.is_empty()));
        let (cost, parcels) = (price(fee, body), parcels(body));
        let is_return = body["is_return"] == true;
        Some(Self { reference: reference.into(), cost, parcels, is_return, service, lines })
    }

    /// The label of a parcel, counted from 1.
    pub(super) fn label(&self, shipment: u64, parcel: usize, padding: usize) -> Vec<u8> {
        let (kind, service) =
            (if self.is_return { "RETURN " } else { "" }, self.service.to_uppercase());
        let heading = format!("{kind}{service}, parcel {parcel} of {}", self.parcels);
        let tracking_number = &tracking_number(shipment, parcel);
        Label { tracking_number, heading, lines: &self.lines, padding }.pdf()
    }
}

pub(super) fn tracking_number(shipment: u64, parcel: usize) -> String {
    format!("99{:014}{parcel:02}", shipment % 10_u64.pow(14))
}

pub(super) fn rates(body: &Value) -> Value {
    let rate =
        |(name, fee, days)| json!({ "service": name, "fee": price(fee, body), "days": days });
    json!({ "rates": SERVICES.map(rate) })
}

fn price(fee: usize, body: &Value) -> usize {
    fee * parcels(body) * if body["abroad"] == true { 3 } else { 1 }
}

fn parcels(body: &Value) -> usize {
    body["parcels"].as_array().map_or(1, Vec::len).clamp(1, MOST_PARCELS)
}
