//! What a merchant does in the store, and an operator in shiponce, once an order has been placed.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::json;
use shiponce_testkit::sandbox::store::{Order, Status};
use tokio::time::sleep;

use super::{
    super::customers::Apis,
    PATIENCE,
    stage::{FIRST_NUMBER, Stage},
};
use crate::service::Shipment;

#[derive(Clone, Copy, PartialEq)]
enum Twist {
    NewAddress,
    PartRefunded,
    Held,
    Cancelled,
    Replaced,
    Returned,
}

pub struct Story {
    twist: Option<Twist>,
    /// A merchant acts this long after the order's first read, so that it races with the purchase.
    delay: Duration,
}

impl Story {
    /// Three orders in ten have a twist.
    pub fn of(seed: u64, number: usize) -> Self {
        use Twist::*;
        let mut dice = Rng::with_seed(seed.wrapping_add(number as u64));
        let twist =
            [NewAddress, PartRefunded, Held, Cancelled, Replaced, Returned].get(dice.usize(..20));
        Self { twist: twist.copied(), delay: Duration::from_secs(2).mul_f64(dice.f64().powi(3)) }
    }

    pub async fn play(self, (number, id): (usize, u64), stage: &Stage, apis: &Apis) -> Result<()> {
        stage.log.lock().ids.insert(FIRST_NUMBER + number, id);
        let (Some(twist), start) = (self.twist, Instant::now()) else { return Ok(()) };
        while !stage.log.lock().reads.contains_key(&id) {
            ensure!(start.elapsed() < PATIENCE, "the order {id} is never read");
            sleep(Duration::from_millis(50)).await;
        }
        sleep(self.delay).await;
        // No store lets an order be changed once it is fulfilled.
        let edit = |change: fn(&mut Order)| {
            let mut log = stage.log.lock();
            stage.store.edit(id, |order| order.fulfilments.is_empty().then(|| change(order)));
            let reads = log.reads[&id];
            log.cancelled_after.extend((twist == Twist::Cancelled).then_some((id, reads)));
        };
        match twist {
            Twist::NewAddress => edit(|order| order.line1 = "2-2".into()),
            Twist::PartRefunded => edit(|order| order.items[0].refunded = 1),
            Twist::Cancelled => edit(|order| order.status = Status::Cancelled),
            Twist::Held => {
                edit(|order| order.status = Status::OnHold);
                sleep(Duration::from_secs(2)).await;
                edit(|order| order.status = Status::Paid);
            }
            Twist::Replaced | Twist::Returned => {
                return operate(twist, FIRST_NUMBER + number, apis).await;
            }
        }
        Ok(())
    }
}

/// Waits for the order's label, then replaces it or buys its return. Any request may meet a crash.
async fn operate(twist: Twist, number: usize, apis: &Apis) -> Result<()> {
    let (id, start) = (format!("main-{number}"), Instant::now());
    for turn in number.. {
        ensure!(start.elapsed() < PATIENCE, "{id} never gets a label");
        sleep(Duration::from_millis(fastrand::u64(200..2000))).await;
        let (api, path) = (apis.at(turn), format!("/api/shipments/{id}"));
        let Ok(text) = api.get(&path).await else { continue };
        let seen: Shipment = serde_json::from_str(&text)?;
        let (path, body) = match (&*seen.state, twist) {
            _ if seen.was_replaced() => break,
            ("queued" | "sending" | "draft", _) => continue,
            ("shipped", Twist::Replaced) => {
                (path + "/replace", json!({ "shipment_id": seen.shipment_id }))
            }
            ("shipped", _) => {
                let body = json!({ "order_id": format!("return-{number}"), "parent": id, "is_return": true });
                ("/api/shipments".into(), body)
            }
            _ => break,
        };
        if let Ok((status, text)) = api.ask(&path, Some(&body)).await {
            ensure!(
                matches!(status.as_u16(), 200 | 202 | 409 | 503),
                "{path} for {id} got {status}: {text}"
            );
            if status != 503 {
                break;
            }
        }
    }
    Ok(())
}
