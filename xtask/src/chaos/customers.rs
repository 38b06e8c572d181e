//! A shop that submits orders, and customers who change their minds.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::json;
use tokio::time::sleep;

use super::{
    Plot, Storm,
    carriers::{Carrier, NEW_STREET},
    day::submission,
};
use crate::service::{Api, Shipment, order, order_id};

/// How long a run may go on without an acceptance, or its backlog may take to drain.
pub const PATIENCE: Duration = Duration::from_mins(3);
/// How long a customer who wants another try waits for an `unknown` order to settle.
const HOPE: Duration = Duration::from_secs(20);
/// With this many orders queued, the next wave waits.
const LONGEST_BACKLOG: f64 = 3000.0;

/// The processes as a shop sees them. One that is started again has a new address.
pub struct Apis(pub RefCell<Vec<Api>>);

impl Apis {
    pub fn at(&self, turn: usize) -> Api {
        let all = self.0.borrow();
        all[turn % all.len()].clone()
    }

    /// Keeps the backlog short enough that no order outlasts its customer's patience just by queueing.
    pub async fn wait_for_room(&self) -> Result<()> {
        let start = Instant::now();
        loop {
            let queued = self.at(0).metric(r#"shiponce_orders{state="queued"}"#).await;
            if queued.as_ref().is_ok_and(|queued| *queued < LONGEST_BACKLOG) {
                return Ok(());
            }
            ensure!(start.elapsed() < PATIENCE, "the backlog does not shrink: {queued:?}");
            sleep(Duration::from_millis(200)).await;
        }
    }

    /// Does as a shop should: repeats the submission, to any process, until one accepts it.
    pub async fn submit(&self, storm: Storm, number: usize) -> Result<()> {
        let (start, mut turn, body) = (Instant::now(), number, submission(storm, number));
        while let Err(error) = self.at(turn).submit_body(&body).await {
            ensure!(start.elapsed() < PATIENCE, "no process accepts an order: {error}");
            sleep(Duration::from_millis(50)).await;
            turn += 1;
        }
        Ok(())
    }
}

/// To stop an order: by a cancel if there is still time, and by a void if not.
#[derive(Clone, Copy)]
pub struct Wish {
    when: When,
    /// Whether it is then to be shipped to another address.
    ships_again: bool,
    /// Whether a shipped order is then replaced in one step, and not voided and retried.
    replaces: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum When {
    Accepted,
    /// As the carrier gets the purchase, so that the two race.
    Sent,
    Shipped,
}

impl Wish {
    /// With voids, three orders in ten have one.
    pub fn of(storm: Storm, number: usize) -> Option<Self> {
        let mut dice = Rng::with_seed(storm.seed.wrapping_add(number as u64));
        let times =
            [When::Accepted, When::Sent, When::Sent, When::Sent, When::Shipped, When::Shipped];
        let when = *times.get(dice.usize(..20)).filter(|_| storm.plot == Plot::Voids)?;
        Some(Self { when, ships_again: dice.bool(), replaces: dice.bool() })
    }

    /// Acts on an accepted order until there is nothing more to ask. Any request may meet a crash.
    pub async fn pursue(self, number: usize, apis: &Apis, carriers: &[Carrier]) -> Result<()> {
        let id = order_id(number);
        let is_sent = || carriers.iter().any(|carrier| carrier.front.lock().asked.contains(&id));
        // A first attempt may die with its process, and the order end without ever being sent.
        let start = Instant::now();
        while self.when != When::Accepted && !is_sent() && start.elapsed() < PATIENCE {
            sleep(Duration::from_millis(10)).await;
        }

        let (start, path) = (Instant::now(), format!("/api/shipments/{id}"));
        let mut to = order(&id)["to"].take();
        to["line1"] = NEW_STREET.into();
        for turn in number.. {
            ensure!(start.elapsed() < PATIENCE, "{id} could be neither cancelled nor voided");
            let api = apis.at(turn);
            if let Ok(text) = api.get(&path).await {
                let seen: Shipment = serde_json::from_str(&text)?;
                let request = match (&*seen.state, seen.void_state()) {
                    _ if seen.was_retried() => break,
                    ("queued" | "sending", _) if self.when == When::Shipped => None,
                    ("queued" | "sending", _) => Some(("cancel", json!({}))),
                    ("shipped", None)
                        if self.ships_again
                            && self.replaces
                            && seen.duplicate_shipment_ids.is_empty() =>
                    {
                        Some(("replace", json!({ "shipment_id": seen.shipment_id, "to": to })))
                    }
                    ("shipped", None) => {
                        let Shipment { version, shipment_id, account, .. } = &seen;
                        let body = json!({ "version": version, "shipment_id": shipment_id, "account": account });
                        Some(("void", body))
                    }
                    ("shipped", Some("pending")) => None,
                    ("unknown", _) if self.ships_again && start.elapsed() < HOPE => None,
                    ("cancelled", _) if self.ships_again => {
                        Some(("retry", json!({ "version": seen.version, "to": to })))
                    }
                    _ => break,
                };
                if let Some((action, body)) = request
                    && let Ok((status, text)) =
                        api.ask(&format!("{path}/{action}"), Some(&body)).await
                {
                    let is_usual = matches!(status.as_u16(), 200 | 202 | 409 | 503);
                    ensure!(is_usual, "the {action} of {id} got {status}: {text}");
                }
            }
            sleep(Duration::from_millis(fastrand::u64(20..300))).await;
        }
        Ok(())
    }
}
