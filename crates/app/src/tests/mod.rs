//! The service's promises, through its HTTP API, the real gateway and a real database. Only the
//! carrier's answers and the clock are faked, and most tests run each job themselves instead of waiting.

mod accounts;
mod attempts;
mod attention;
mod batch;
mod boxes;
mod cheapest;
mod checkout;
mod clock;
mod connections;
mod doubt;
mod drafts;
mod explored;
mod failover;
mod heavy;
mod imports;
mod invariants;
mod labels;
mod ledger;
mod listing;
mod manifests;
mod operators;
mod order_fields;
mod outages;
mod ownership;
mod pace;
mod price_rules;
mod prices;
mod printing;
mod rebuy;
mod reconcile;
mod refusals;
mod replace;
mod returns;
mod routes;
mod search;
mod ship_dates;
mod shop;
mod shopify;
mod spending;
mod spreadsheets;
mod stores;
mod submission;
mod tasks;
mod tokens;
mod tracking;
mod two_steps;
mod vendors;
mod voids;
mod workers;

use std::time::Duration;

use serde_json::json;
use shiponce_testkit::{Matcher, Reply, get, post};

use self::shop::Shop;
use crate::{
    account::Held,
    support::{Database, on_both_databases},
    tasks::runner::Then,
};

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);

fn send() -> Matcher {
    post("/shipments")
}

fn look_up() -> Matcher {
    get("/shipments")
}

fn booked(shipment_id: &str) -> Reply {
    Reply::status(201).json(json!({ "shipment_id": shipment_id }))
}

fn rate_limited(seconds: &str) -> Reply {
    Reply::status(429).header("retry-after", seconds)
}

/// The flag for a profile that extends `standard` with these lines.
fn profile(database: &Database, lines: &str) -> String {
    let path = database.folder.path().join(format!("{:x}.toml", fastrand::u64(..)));
    std::fs::write(&path, format!("extends = 'standard'\n{lines}")).unwrap();
    format!("--carrier {}", path.display())
}

/// The flag for a profile whose look-up names one key, as ShipEngine's does.
fn look_up_by_key(database: &Database) -> String {
    profile(database, "lookup.query.key = '{idempotency_key}'")
}

/// As [`look_up_by_key`], with a void that can be polled.
fn voiding(database: &Database) -> String {
    let rules = "[{ status = 200, then = 'voided' }, { status = 202, then = 'under_way' }, { status = 422, then = 'live' }]";
    let call = |name, method| {
        format!(
            "{name} = {{ method = '{method}', path = '/voids/{{shipment.id}}', rules = {rules} }}\n"
        )
    };
    profile(
        database,
        &(call("void", "DELETE")
            + &call("check_void", "GET")
            + "returns.ship.body = { is_return = true, from = '{from}' }\n"
            + "lookup.query.key = '{idempotency_key}'\n"
            + "lookup.answer.tracking_number = '/tracking_number'"),
    )
}

/// The flag for a config file of these lines, after two accounts, `main` and `backup`, that use the
/// profile which `profile_flag` names.
fn two_accounts(database: &Database, profile_flag: &str, lines: &str) -> String {
    let (folder, profile) = (database.folder.path(), profile_flag.trim_start_matches("--carrier "));
    std::fs::write(folder.join("token"), "secret\n").unwrap();
    let account = |name| {
        format!(
            "[accounts.{name}]\nprofile = '{profile}'\ntoken_file = 'token'\nurl = 'https://{name}.example.test'\n"
        )
    };
    let path = folder.join(format!("{:x}.toml", fastrand::u64(..)));
    std::fs::write(&path, account("main") + &account("backup") + lines).unwrap();
    format!("--config {}", path.display())
}

/// Has a sandbox answer whatever the shop's carrier has no later rule for.
fn stand_behind(shop: &Shop, carrier: &shiponce_testkit::sandbox::Sandbox) {
    let answering = carrier.clone();
    shop.carrier
        .on(shiponce_testkit::any("*"))
        .reply_with(move |request| answering.reply_to(request));
}

/// A method that prefers `main` to `backup`.
const EITHER: &str = "[[methods]]\nname = 'either'\nvia = ['main', 'backup']\n";

async fn submit_many(shop: &Shop, count: usize) -> Vec<String> {
    let ids: Vec<_> = (0..count).map(|n| format!("A-{n}")).collect();
    for id in &ids {
        shop.submit(id).await;
    }
    ids
}
