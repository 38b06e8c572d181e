//! Holds the stores' real requests against Shopify's schema and WooCommerce's, and reads both stores'
//! recorded answers through the gateway.

mod shopify;
mod woocommerce;

use std::path::Path;

use anyhow::Result;
use shiponce_gateway::{
    HttpStore, StoreKind,
    store::{Notice, StoreOrder, TrackingNumber, Wish},
};
use shiponce_testkit::{Fake, Reply, SentRequest, any};

use super::recordings;

pub const NAMES: [&str; 2] = ["shopify", "woocommerce"];

type Verdicts = Vec<(String, Result<String>)>;

pub async fn check(name: &str, folder: &Path) -> Result<Verdicts> {
    let recorded = recordings::read(folder)?;
    match name.parse()? {
        StoreKind::Shopify => shopify::check(folder, &recorded).await,
        _ => woocommerce::check(folder, recorded).await,
    }
}

/// A gateway whose answers come from `answer`, and the fake that keeps its requests.
fn gateway(
    kind: StoreKind,
    answer: impl Fn(&SentRequest) -> Reply + Send + Sync + 'static,
) -> Result<(HttpStore, Fake)> {
    let fake = Fake::new();
    fake.on(any("*")).times_within(..).reply_with(answer);
    let token = if kind == StoreKind::Shopify { "token" } else { "key:secret" };
    let builder = HttpStore::builder(kind, "https://store.example.test", token);
    Ok((builder.transport(fake.transport()).build()?, fake))
}

/// That all of an order has left under these numbers, or with none, that it has not.
fn wish(order: &StoreOrder, numbers: &[&str], earlier: &[&str]) -> Wish {
    let parcel = |number: &&str| TrackingNumber {
        number: number.to_string(),
        url: Some(format!("https://carrier.example.test/{number}")),
    };
    let lines = order.parts.iter().flat_map(|part| &part.lines);
    let notice = Notice {
        parcels: numbers.iter().map(parcel).collect(),
        service: Some("UPS Ground".into()),
        quantities: lines.map(|line| (line.id.clone(), line.quantity)).collect(),
        is_last: true,
        ..Notice::default()
    };
    Wish {
        notice: (!numbers.is_empty()).then_some(notice),
        earlier_numbers: earlier.iter().map(ToString::to_string).collect(),
    }
}
