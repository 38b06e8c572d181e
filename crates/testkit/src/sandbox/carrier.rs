use std::collections::HashMap;

use bytes::Bytes;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Fault, SandboxBuilder};
use crate::{Reply, SentRequest};

/// A shipment in the sandbox carrier's ledger.
#[derive(Debug, Clone)]
pub struct Booking {
    order_id: String,
    shipment_id: String,
    key: Option<String>,
    started: Instant,
}

impl Booking {
    /// The order id in the request.
    pub fn order_id(&self) -> &str {
        &self.order_id
    }

    /// The id that the carrier gave it.
    pub fn shipment_id(&self) -> &str {
        &self.shipment_id
    }

    /// The request's idempotency key.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }
}

#[derive(Debug)]
pub(super) struct Carrier {
    settings: SandboxBuilder,
    dice: fastrand::Rng,
    requests: u64,
    keys: HashMap<String, Stored>,
    first_booking_of: HashMap<String, usize>,
    pub(super) bookings: Vec<Booking>,
    pub(super) refused: Vec<String>,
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
        let (keys, first_booking_of, bookings, refused) = Default::default();
        let dice = fastrand::Rng::with_seed(settings.seed);
        Self { settings, dice, requests: 0, keys, first_booking_of, bookings, refused }
    }

    pub(super) fn reply_to(&mut self, request: &SentRequest) -> Reply {
        let route = (request.method.as_str(), request.url.path());
        if route == ("GET", "/ledger") {
            return Reply::ok().json(self.ledger());
        }
        self.requests += 1;
        let token = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        if self.settings.token.as_deref().is_some_and(|expected| token != Some(expected)) {
            return error(401, "wrong token");
        }

        let fault = self.roll();
        let reply = match (fault, route) {
            (Some(Fault::Unavailable), _) => error(503, "try again later"),
            (Some(Fault::RateLimit), _) => error(429, "slow down").header("retry-after", "1"),
            (Some(Fault::Reset), _) => Reply::reset(),
            (_, ("GET", "/fees")) => quote(request),
            (_, ("POST", "/shipments")) => self.ship(request, fault == Some(Fault::Refuse)),
            (_, ("GET", "/shipments")) => self.look_up(request),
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

    fn roll(&mut self) -> Option<Fault> {
        let mut roll = self.dice.f64();
        self.settings.faults.iter().find_map(|(fault, share)| {
            roll -= share;
            (roll < 0.0).then_some(*fault)
        })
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
                self.outcome(201, stored.booking)
            };
        }

        let started = Instant::now();
        let booking = (!refuse).then_some(self.bookings.len());
        match booking {
            None => self.refused.push(order_id.into()),
            Some(index) => {
                let (shipment_id, key) = (format!("shp_{:04}", index + 1), key.map(Into::into));
                self.bookings.push(Booking {
                    order_id: order_id.into(),
                    shipment_id,
                    key,
                    started,
                });
                self.first_booking_of.entry(order_id.into()).or_insert(index);
            }
        }
        if let Some(key) = key {
            // A copy, because a slice would keep the connection's whole read buffer alive.
            let body = Bytes::copy_from_slice(&request.body);
            self.keys.insert(key.into(), Stored { body, booking, started });
        }
        self.outcome(201, booking)
    }

    fn look_up(&self, request: &SentRequest) -> Reply {
        match request.query("order_id").and_then(|id| self.first_booking_of.get(&id)) {
            Some(&index) if self.bookings[index].started.elapsed() >= self.settings.latency => {
                self.outcome(200, Some(index))
            }
            _ => error(404, "no such shipment"),
        }
    }

    fn outcome(&self, status: u16, booking: Option<usize>) -> Reply {
        match booking.map(|index| &self.bookings[index].shipment_id) {
            Some(id) => Reply::status(status).json(json!({ "shipment_id": id })),
            None => error(422, "the address cannot be delivered to"),
        }
    }

    fn ledger(&self) -> Value {
        let row = |b: &Booking| json!({ "order_id": b.order_id, "shipment_id": b.shipment_id, "key": b.key });
        let bookings: Vec<_> = self.bookings.iter().map(row).collect();
        json!({ "bookings": bookings, "refused": self.refused, "requests": self.requests })
    }
}

fn quote(request: &SentRequest) -> Reply {
    match request.query("postal_code") {
        Some(code) if !code.is_empty() => Reply::ok().json(json!({ "fee": 800 })),
        _ => error(422, "postal_code is required"),
    }
}

fn error(status: u16, message: &str) -> Reply {
    Reply::status(status).json(json!({ "error": message }))
}
