use std::{collections::HashMap, time::SystemTime};

use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{
    Booking, Fault, Manifest, SandboxBuilder,
    journey::journey,
    order::{Order, rates, tracking_number},
};
use crate::{Reply, SentRequest};

#[derive(Debug)]
pub(super) struct Carrier {
    settings: SandboxBuilder,
    dice: fastrand::Rng,
    requests: u64,
    keys: HashMap<String, Stored>,
    /// By order id.
    first_booking_of: HashMap<String, usize>,
    /// By reference.
    first_booking_as: HashMap<String, usize>,
    pub(super) bookings: Vec<Booking>,
    pub(super) refused: Vec<String>,
    pub(super) manifests: Vec<Manifest>,
}

/// What the carrier remembers under an idempotency key.
#[derive(Debug)]
struct Stored {
    body: Bytes,
    /// The index of its booking, or `None` for a refusal.
    booking: Option<usize>,
    started: Instant,
}

impl Carrier {
    pub(super) fn new(settings: SandboxBuilder) -> Self {
        let (keys, first_booking_of, first_booking_as, bookings, refused) = Default::default();
        let dice = fastrand::Rng::with_seed(settings.seed);
        Self {
            settings,
            dice,
            requests: 0,
            keys,
            first_booking_of,
            first_booking_as,
            bookings,
            refused,
            manifests: Vec::new(),
        }
    }

    pub(super) fn reply_to(&mut self, request: &SentRequest) -> Reply {
        let path: Vec<_> = request.url.path().split('/').skip(1).collect();
        let route = (request.method.as_str(), path.as_slice());
        if let ("GET", ["ledger"]) = route {
            return Reply::ok().json(self.ledger());
        }
        self.requests += 1;
        let token = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        if self.settings.token.as_deref().is_some_and(|expected| token != Some(expected)) {
            return error(401, "wrong token");
        }

        let fault = Fault::roll(&self.settings.faults, &mut self.dice);
        let refuse = fault == Some(Fault::Refuse);
        let reply = match (fault, route) {
            (Some(Fault::Unavailable), _) => error(503, "try again later"),
            (Some(Fault::RateLimit), _) => error(429, "slow down").header("retry-after", "1"),
            (Some(Fault::Reset), _) => Reply::reset(),
            (_, ("GET", ["fees"])) => quote(request),
            (_, ("POST", ["rates"])) => Reply::ok().json(rates(&request.json())),
            (_, ("POST", ["shipments"])) => self.ship(request, refuse),
            (_, ("GET", ["shipments"])) => self.look_up(request),
            (_, ("POST", ["manifests"])) => self.manifest(&request.json(), refuse),
            (_, ("GET", ["manifests"])) => {
                let reference = request.query("reference");
                match self.manifests.iter().find(|it| Some(&it.reference) == reference.as_ref()) {
                    Some(manifest) => Reply::ok().json(manifest.answer(&self.settings)),
                    None => error(404, "no such manifest"),
                }
            }
            (_, ("POST", ["tracking"])) => self.track(&request.json()),
            (_, ("DELETE", ["shipments", id])) => self.void(id, refuse),
            (_, ("GET", ["shipments", id, "refund"])) => match self.refund_of(id) {
                Some(refund) => Reply::ok().json(json!({ "refund": refund })),
                None => error(404, "no such refund"),
            },
            (_, ("GET", ["shipments", id, "labels", parcel])) => {
                self.label(id, parcel).unwrap_or_else(|| error(404, "no such label"))
            }
            _ => error(404, "no such route"),
        };
        let reply = match fault {
            Some(Fault::ReplyLost) => Reply::closed(),
            Some(Fault::ErrorAfterBooking) => error(500, "something broke"),
            Some(Fault::Hang) => Reply::response_timeout(),
            _ => reply,
        };
        reply.after(self.settings.latency)
    }

    fn ship(&mut self, request: &SentRequest, refuse: bool) -> Reply {
        let json = request.json();
        let Some(order_id) = json["order_id"].as_str().filter(|id| !id.is_empty()) else {
            return error(422, "order_id is required");
        };
        let key = request.header("idempotency-key");
        if let Some(stored) = key.and_then(|key| self.keys.get(key))
            && stored.started.elapsed() < self.settings.key_retention
        {
            return if stored.body != request.body {
                error(422, "this key was used with another body")
            } else if stored.started.elapsed() < self.settings.latency {
                error(409, "a request with this key is in progress")
            } else {
                self.outcome(request, 201, stored.booking)
            };
        }

        if json["is_return"] == true && !json["from"].is_object() {
            return error(422, "a return needs the address that it comes from");
        }
        let order = match json["reference"].as_str().map(|it| Order::read(it, &json)) {
            Some(None) => return error(422, "the services are standard and express"),
            order => order.flatten(),
        };
        let started = Instant::now();
        let booking = (!refuse).then_some(self.bookings.len());
        match booking {
            None => self.refused.push(order_id.into()),
            Some(index) => {
                self.first_booking_of.entry(order_id.into()).or_insert(index);
                if let Some(order) = &order {
                    self.first_booking_as.entry(order.reference.clone()).or_insert(index);
                }
                let number = self.settings.first_number + index as u64;
                self.bookings.push(Booking {
                    order_id: order_id.into(),
                    shipment_id: format!("shp_{number:04}"),
                    number,
                    key: key.map(Into::into),
                    started,
                    order,
                    voided_at: None,
                    booked_at: SystemTime::now(),
                });
            }
        }
        if let Some(key) = key {
            // A copy, because a slice would keep the connection's whole read buffer alive.
            let body = Bytes::copy_from_slice(&request.body);
            self.keys.insert(key.into(), Stored { body, booking, started });
        }
        self.outcome(request, 201, booking)
    }

    fn look_up(&self, request: &SentRequest) -> Reply {
        let found = match request.query("reference") {
            Some(reference) => self.first_booking_as.get(&reference),
            None => request.query("order_id").and_then(|id| self.first_booking_of.get(&id)),
        };
        match found {
            Some(&index) if self.bookings[index].started.elapsed() >= self.settings.latency => {
                self.outcome(request, 200, Some(index))
            }
            _ => error(404, "no such shipment"),
        }
    }

    fn void(&mut self, shipment_id: &str, refuse: bool) -> Reply {
        let is_forgotten = self.is_forgotten(shipment_id);
        match self.index_of(shipment_id).map(|index| &mut self.bookings[index]) {
            Some(booking) if refuse && !booking.is_voided() => {
                let body = json!({ "error": "the parcel is in transit", "code": "in_transit" });
                return Reply::status(422).json(body);
            }
            Some(booking) => booking.voided_at = booking.voided_at.or(Some(Instant::now())),
            None if is_forgotten => {}
            None => return error(404, "no such shipment"),
        }
        let refund = self.refund_of(shipment_id).unwrap_or("granted");
        if refund == "granted" {
            return Reply::ok().json(json!({ "shipment_id": shipment_id, "voided": true }));
        }
        // A refusal shows only to a caller that asks about the refund.
        Reply::status(202).json(json!({ "shipment_id": shipment_id, "refund": "pending" }))
    }

    /// Whether it may have been booked before the carrier was started again.
    fn is_forgotten(&self, shipment_id: &str) -> bool {
        number_in(shipment_id)
            .is_some_and(|number| (1..self.settings.first_number).contains(&number))
    }

    fn manifest(&mut self, body: &Value, refuse: bool) -> Reply {
        let is_outbound = |id: &&str| match self.index_of(id).map(|index| &self.bookings[index]) {
            Some(booking) => !booking.is_voided() && !booking.is_return(),
            None => self.is_forgotten(id),
        };
        let asked = body["shipment_ids"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let shipment_ids: Vec<_> = asked.filter(is_outbound).map(String::from).collect();
        if refuse || shipment_ids.is_empty() {
            return error(422, "none of these labels can go on a manifest");
        }
        let text = |name| body[name].as_str().unwrap_or_default().to_owned();
        let manifest = Manifest {
            reference: text("reference"),
            number: self.settings.first_number + self.manifests.len() as u64,
            ship_date: text("ship_date"),
            shipment_ids,
            started: Instant::now(),
        };
        let reply = Reply::status(201).json(manifest.answer(&self.settings));
        self.manifests.push(manifest);
        reply
    }

    /// `None` for a shipment that has not been voided.
    fn refund_of(&self, shipment_id: &str) -> Option<&'static str> {
        let waited = self.bookings[self.index_of(shipment_id)?].voided_at?.elapsed();
        Some(match self.settings.refuses_refunds {
            _ if waited < self.settings.refunds_after => "pending",
            true => "refused",
            false => "granted",
        })
    }

    fn track(&self, body: &Value) -> Reply {
        let Some(numbers) = body["tracking_numbers"].as_array() else {
            return error(422, "tracking_numbers is required");
        };
        let booking = |number: &str| {
            let shipment: u64 = number.get(2..16)?.parse().ok()?;
            let booking = &self.bookings[self.index_of(&format!("shp_{shipment:04}"))?];
            let mut parcels = 1..=booking.order.as_ref()?.parcels;
            parcels.any(|parcel| tracking_number(shipment, parcel) == number).then_some(booking)
        };
        let parcel = |number| journey(number, booking(number), self.settings.scan_every);
        let parcels: Vec<_> = numbers.iter().filter_map(Value::as_str).map(parcel).collect();
        Reply::ok().json(json!({ "parcels": parcels }))
    }

    fn label(&self, shipment_id: &str, parcel: &str) -> Option<Reply> {
        let booking = &self.bookings[self.index_of(shipment_id)?];
        let order = booking.order.as_ref()?;
        let parcel = parcel.parse().ok().filter(|parcel| (1..=order.parcels).contains(parcel))?;
        let pdf = order.label(booking.number, parcel, self.settings.label_padding);
        Some(Reply::ok().header("content-type", "application/pdf").body(pdf))
    }

    fn index_of(&self, shipment_id: &str) -> Option<usize> {
        let index = number_in(shipment_id)?.checked_sub(self.settings.first_number)?;
        let index = usize::try_from(index).ok()?;
        (self.bookings.get(index)?.shipment_id == shipment_id).then_some(index)
    }

    fn outcome(&self, request: &SentRequest, status: u16, booking: Option<usize>) -> Reply {
        let Some(booking) = booking.map(|index| &self.bookings[index]) else {
            return error(422, "the address cannot be delivered to");
        };
        let mut body = json!({ "shipment_id": booking.shipment_id });
        if booking.is_voided() {
            body["voided"] = true.into();
        } else if let Some(order) = &booking.order {
            let label = |parcel| {
                let file = if self.settings.links_labels {
                    let origin = request.url.origin().ascii_serialization();
                    format!("{origin}/shipments/{}/labels/{parcel}", booking.shipment_id)
                } else {
                    STANDARD.encode(order.label(
                        booking.number,
                        parcel,
                        self.settings.label_padding,
                    ))
                };
                json!({ "tracking_number": tracking_number(booking.number, parcel), "file": file })
            };
            body["cost"] = order.cost.into();
            body["labels"] = (1..=order.parcels).map(label).collect();
        }
        Reply::status(status).json(body)
    }

    fn ledger(&self) -> Value {
        let row = |it: &Booking| {
            let mut row = json!({
                "order_id": it.order_id, "shipment_id": it.shipment_id, "key": it.key,
                "voided": it.is_voided(),
            });
            if it.is_return() {
                row["is_return"] = true.into();
            }
            row
        };
        let bookings: Vec<_> = self.bookings.iter().map(row).collect();
        let mut ledger =
            json!({ "bookings": bookings, "refused": self.refused, "requests": self.requests });
        if !self.manifests.is_empty() {
            let row = |it: &Manifest| json!({ "reference": it.reference, "shipment_ids": it.shipment_ids });
            ledger["manifests"] = self.manifests.iter().map(row).collect();
        }
        ledger
    }
}

fn quote(request: &SentRequest) -> Reply {
    match request.query("postal_code") {
        Some(code) if !code.is_empty() => Reply::ok().json(json!({ "fee": 800 })),
        _ => error(422, "postal_code is required"),
    }
}

fn number_in(shipment_id: &str) -> Option<u64> {
    shipment_id.strip_prefix("shp_")?.parse().ok()
}

fn error(status: u16, message: &str) -> Reply {
    Reply::status(status).json(json!({ "error": message }))
}
