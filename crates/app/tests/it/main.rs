//! The public API, and the binary as a shop runs it.

mod browser;
mod cache;
mod cli;
mod config;
mod console;
mod copies;
mod crashes;
mod crowds;
mod day;
mod decision;
mod desk;
mod explore;
mod fee;
mod logs;
mod postgres;
mod process;
mod prune;
mod released;
mod restores;
mod set_up;
mod spending;
mod start_up;
mod stores;
#[path = "../support/mod.rs"]
mod support;
mod tokens;
mod waiting;
mod webhooks;

use std::time::Duration;

use serde_json::{Value, json};
use shiponce_testkit::{Fake, Reply, post};

use self::{
    process::{Service, shiponce},
    support::{Database, eventually, on_both_databases},
};

fn client() -> reqwest::Client {
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .timeout(Duration::from_secs(60))
        .build()
        .unwrap()
}

fn booked(shipment_id: &str) -> Reply {
    Reply::status(201).json(json!({ "shipment_id": shipment_id }))
}

/// A carrier that does what an order's id begins with.
fn obliging_carrier() -> Fake {
    let fake = Fake::new();
    fake.on(post("/shipments")).reply_with(|request| {
        let order = request.json();
        let is_first_key =
            request.header("idempotency-key").unwrap().starts_with("shipment-request:");
        match order["order_id"].as_str().unwrap().split('-').next() {
            Some("reject") if is_first_key => {
                Reply::status(422).body(format!("\x1b[2J<i>cannot</i> deliver to {}", order["to"]))
            }
            Some("lose") if is_first_key => Reply::reset(),
            Some("wait") => Reply::status(503).header("retry-after", "3600"),
            _ => booked("shp_1"),
        }
    });
    fake
}
