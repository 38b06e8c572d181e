//! The real gateway, with only the HTTP answers faked.

mod accounts;
mod aggregators;
mod alone;
mod answers;
mod any_answer;
mod awkward;
mod classification;
mod deadlines;
mod doubt;
#[path = "../driver/mod.rs"]
mod driver;
mod failure_table;
mod jq;
mod labels;
mod oauth;
mod orders;
mod pieces;
mod profile_errors;
mod profile_features;
mod rates;
mod references;
mod refusals;
mod released;
mod returns;
mod routes;
mod sandbox;
mod sockets;
mod standard;
mod stores;
mod templates;
mod tracking;
mod two_steps;
mod us_carriers;
mod vendors;
mod voids;

use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::Value;
use shiponce_gateway::{
    Address, AddressField, Consignment, Currency, GatewayBuilder, HttpShippingGateway,
    IdempotencyKey, Item, Money, Parcel, PostalCode, Profile, Shipment, ShipmentRequest,
    ShippingError, ShippingGateway,
};
use shiponce_testkit::{Fake, Reply, any};

const TOKEN: &str = "s3cret-token";
const SHIPENGINE: &str = include_str!("../shops/shipengine.toml");
const SHIPANDCO: &str = include_str!("../shops/shipandco.toml");
const TWO_STEPS: &str = include_str!("../shops/two_steps.toml");
const STANDARD: &str = "extends = 'standard'\n";
/// Sends an order's items on every route.
const WITH_ITEMS: &str = "extends = 'standard'\nitems = 'everywhere'\n";
const SANDBOX: &str = "extends = 'sandbox'\n";

/// A starter with every empty value filled in.
fn filled_in(name: &str) -> Profile {
    let starter = Profile::starter(name).unwrap().replace("region = \"\"", "region = \"TX\"");
    let starter = starter.replace("= \"\"", "= \"1000001\"");
    Profile::parse(&starter, name).unwrap()
}

/// ShipEngine, with one parcel always priced by an estimate.
fn by_estimate() -> String {
    format!("prefer_rates = false\n{SHIPENGINE}")
}

fn builder(profile: &str) -> GatewayBuilder {
    builder_with(profile, TOKEN)
}

fn builder_with(profile: &str, token: &str) -> GatewayBuilder {
    let profile = Profile::parse(profile, "shop.toml").unwrap();
    HttpShippingGateway::builder(profile, token).base_url("https://shipping.example.test")
}

/// A gateway whose every request gets `reply`.
fn answering(profile: &str, reply: Reply) -> (HttpShippingGateway, Arc<Fake>) {
    let fake = Arc::new(Fake::new());
    fake.on(any("*")).reply(reply);
    let script = fake.clone();
    let builder = builder(profile).transport_like(move |client| script.transport_like(client));
    (builder.build().unwrap(), fake)
}

fn address() -> Address {
    Address::new()
        .with(AddressField::Name, "Receiving Desk")
        .with(AddressField::Phone, "0300000000")
        .with(AddressField::Region, "東京都")
        .with(AddressField::City, "千代田区")
        .with(AddressField::Line1, "1-1")
        .with_postal_code(postal_code())
}

fn postal_code() -> PostalCode {
    PostalCode::parse(shiponce_gateway::Country::JP, "1000001").unwrap()
}

fn key(order_id: &str) -> IdempotencyKey {
    IdempotencyKey::first(order_id.parse().unwrap())
}

fn order(order_id: &str) -> ShipmentRequest {
    ShipmentRequest::new(key(order_id)).with_consignment(plain())
}

fn plain() -> Consignment {
    Consignment::new().with_to(address())
}

fn with_options(options: Value) -> Consignment {
    plain().with_options(serde_json::from_value(options).unwrap())
}

fn parcel(grams: u32) -> Parcel {
    Parcel::new().with_grams(grams).unwrap()
}

fn item(description: &str, quantity: u32, cents: i64) -> Item {
    Item::new(description, quantity, Money::from_minor_units(cents, Currency::USD)).unwrap()
}

/// The body that a purchase sends, or why the order is refused.
fn body(profile: &str, consignment: Consignment) -> Result<Value, String> {
    let (gateway, fake) = answering(profile, Reply::status(500));
    let request = ShipmentRequest::new(key("A-1")).with_consignment(consignment);
    let prepared = gateway.prepare_shipment(&request).map_err(|error| error.to_string())?;
    gateway.request_shipment(&prepared).now_or_never().unwrap().unwrap_err();
    Ok(fake.requests()[0].json())
}

/// What a template, written as a TOML value, gives.
fn filled(template: &str, consignment: Consignment) -> Result<Value, String> {
    Ok(body(&format!("{WITH_ITEMS}ship.body.x = {template}"), consignment)?["x"].take())
}

async fn quote(gateway: &HttpShippingGateway) -> Result<Money, ShippingError> {
    Ok(gateway.quote_fee(&postal_code()).await?.expect("there is a rate"))
}

async fn ship(gateway: &HttpShippingGateway) -> Result<Shipment, ShippingError> {
    gateway.request_shipment(&gateway.prepare_shipment(&order("A-1")).unwrap()).await
}

async fn look_up(gateway: &HttpShippingGateway) -> Result<Option<Shipment>, ShippingError> {
    gateway.look_up_shipment(&gateway.prepare_shipment(&order("A-1")).unwrap()).await
}

/// A failure's class and whether it may have booked, in two words.
fn verdict<T: std::fmt::Debug>(result: Result<T, ShippingError>) -> String {
    let error = result.unwrap_err();
    let class = match error {
        ShippingError::TemporarilyUnavailable(_) => "temporary",
        ShippingError::RateLimited(_) => "limited",
        ShippingError::RequestRejected(_) => "rejected",
    };
    format!("{class} {}", if error.may_have_booked() { "maybe" } else { "no" })
}
