//! The requests that the gateway really sends to ShipEngine, and the answers that its tests use,
//! against the vendor's OpenAPI file.

mod spec;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::Value;
use shiponce_gateway::{
    Address, AddressField, Country, Dimension, HttpShippingGateway, IdempotencyKey, Parcel,
    PostalCode, Profile, ShipmentRequest, ShippingGateway,
};
use shiponce_testkit::{Fake, Reply, SentRequest, any, post};

use self::spec::Spec;
use crate::shell::root;

#[derive(Args)]
pub struct Conformance {
    /// ShipEngine's OpenAPI file, as JSON
    #[arg(long)]
    spec: PathBuf,
    /// A shop's file that extends shipengine [default: the one in the gateway's tests]
    #[arg(long)]
    profile: Option<PathBuf>,
}

impl Conformance {
    pub async fn run(self) -> Result<()> {
        let tests = root().join("crates/gateway/tests");
        let spec = Spec(read_json(self.spec)?);
        let profile =
            Profile::from_file(self.profile.unwrap_or(tests.join("shops/shipengine.toml")))?;
        let rates = read_json(tests.join("answers/shipengine-rates.json"))?;
        let label = read_json(tests.join("answers/shipengine-label.json"))?;

        let mut failures = 0;
        for request in exercise(profile, &rates, &label).await? {
            let is_quote = request.url().path().contains("/rates");
            let (answer, required) =
                if is_quote { (&rates, "weight") } else { (&label, "shipment") };
            let mut results = vec![
                ("request", spec.check_request(&request, &request.json())),
                ("sample answer", spec.check_answer(&request, answer)),
            ];
            if let Value::Object(mut body) = request.json() {
                body.remove(required);
                let refusal = spec.check_request(&request, &body.into()).err();
                results.push((
                    "a request without a required field is refused",
                    refusal.map(drop).context("it passed"),
                ));
            }
            for (what, result) in results {
                let verdict = result
                    .as_ref()
                    .map_or_else(|error| format!("FAILED: {error:#}"), |()| "ok".into());
                println!("{} {}: {what}: {verdict}", request.method(), request.url().path());
                failures += usize::from(result.is_err());
            }
        }
        ensure!(failures == 0, "{failures} checks failed");
        Ok(())
    }
}

/// Makes every call, for an order with the fewest fields and for one with all.
async fn exercise(profile: Profile, rates: &Value, label: &Value) -> Result<Vec<SentRequest>> {
    let fake = Fake::new();
    fake.on(any("*")).reply(Reply::ok().json(label.clone()));
    fake.on(post("/v1/rates/*")).reply(Reply::ok().json(rates.clone()));
    let gateway =
        HttpShippingGateway::builder(profile, "token").transport(fake.transport()).build()?;

    let postal_code = PostalCode::parse(Country::US, "20500")?;
    let least = Address::new()
        .with(AddressField::Name, "Receiving Desk")
        .with(AddressField::Line1, "1 Example Street")
        .with(AddressField::City, "Washington")
        .with(AddressField::Region, "DC")
        .with_postal_code(postal_code.clone());
    let most = least
        .clone()
        .with(AddressField::Phone, "202-555-0100")
        .with(AddressField::Line2, "\"受付\" 📦")
        .with_country(Country::US);
    let mut measured = Parcel::new().with_grams(750)?.with_description("Tea");
    for side in [Dimension::Length, Dimension::Width, Dimension::Height] {
        measured = measured.with_cm(side, "10.5".parse()?)?;
    }

    gateway.quote_fee(&postal_code).await?;
    let keys = [
        IdempotencyKey::first("A-1".parse()?),
        IdempotencyKey::first(format!("../#{}", "x".repeat(30)).parse()?).next(),
    ];
    for (key, (to, parcel)) in keys.into_iter().zip([(least, Parcel::new()), (most, measured)]) {
        gateway.quote_rates(&to, &parcel).await?;
        let shipment =
            gateway.prepare_shipment(&ShipmentRequest::new(key).with_to(to).with_parcel(parcel))?;
        gateway.request_shipment(&shipment).await?;
        gateway.look_up_shipment(&shipment).await?;
    }
    Ok(fake.requests())
}

fn read_json(path: PathBuf) -> Result<Value> {
    let text =
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    text.parse().with_context(|| format!("{} is not JSON", path.display()))
}
