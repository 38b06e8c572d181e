//! Makes any one call of any profile, with an answer of the caller's choice. The failure table and
//! `cargo xtask conformance` both use it.
//!
//! The calls before that one get the samples in `tests/answers/PROFILE-CALL.json`. A profile needs
//! one for `second_token` and for `prepare`, `under_way` for a purchase that `check_ship` polls, and
//! `lookup` for a shipment whose files `label` fetches.

use std::{
    fs,
    path::Path,
    sync::{Arc, Mutex},
};

use shiponce_gateway::{
    AddressField, Capability, Consignment, GatewayBuilder, HttpShippingGateway, IdempotencyKey,
    InvalidInput, Item, Journey, ManifestFile, ManifestRequest, ManifestedLabel, Manifesting,
    Money, Parcel, Profile, Quote, QuoteRequest, Shipment, ShipmentRequest, ShippingError,
    ShippingGateway, TrackedParcel, TrackingEvent, TrackingStatus, VoidRequest, Voiding,
};
use shiponce_testkit::{Fake, Reply, SentRequest, any, json};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/gateway/tests");
const ORIGIN: &str = "https://shipping.example.test";

pub struct Driver {
    profile: Profile,
    /// Each call that the profile has, and the path of its request.
    calls: Vec<(&'static str, String)>,
    /// Whether each order is turned round, and bought as a return.
    is_return: bool,
}

/// What became of a call.
pub struct Run {
    /// The requests of that call alone.
    pub requests: Vec<SentRequest>,
    /// A line that says what was read.
    pub outcome: Result<String, ShippingError>,
}

impl Driver {
    /// For a bundled profile, as `tests/shops/NAME.toml` fills it in.
    pub fn bundled(name: &str) -> Self {
        Self::new(Profile::parse(&shop(name), name).unwrap()).unwrap()
    }

    /// # Errors
    ///
    /// When the profile cannot write a purchase, as for an origin that its carrier cannot print.
    pub fn new(profile: Profile) -> Result<Self, InvalidInput> {
        Self::of(profile, false)
    }

    /// For the calls that buy and void a return label, if the profile sells one.
    pub fn for_returns(&self) -> Option<Self> {
        let gateway = self.builder().transport(Fake::new().transport()).build().unwrap();
        let sells_returns = gateway.capabilities().has(Capability::Returns);
        sells_returns.then(|| Self::of(self.profile.clone(), true).unwrap())
    }

    fn of(profile: Profile, is_return: bool) -> Result<Self, InvalidInput> {
        let mut driver = Self { profile, calls: Vec::new(), is_return };
        let gateway = driver.builder().transport(Fake::new().transport()).build().unwrap();
        let shipment = gateway.prepare_shipment(&request(&driver.order(&gateway, None)))?;
        let calls = gateway.preview(&shipment)?.into_iter();
        driver.calls = calls.map(|(call, request)| (call, request.url().path().into())).collect();
        driver.calls.push(("rates", String::new()));
        driver.calls.retain(|(call, _)| !(is_return && ["quote", "rates"].contains(call)));
        Ok(driver)
    }

    fn order(&self, gateway: &HttpShippingGateway, given: Option<&Consignment>) -> Consignment {
        let order = given.cloned().unwrap_or_else(|| usual_order(gateway));
        if !self.is_return {
            return order;
        }
        let (customer, shop) = (order.to().cloned(), order.origin().cloned());
        let parcels = order.parcels().iter().take(if given.is_some() { usize::MAX } else { 1 });
        let order = order.clone().with_parcels(parcels.cloned()).unwrap();
        order.with_origin(customer).with_to(shop).with_return(true)
    }

    /// The names of its calls. `quote` is checkout's fee, and `rates` prices an order, with the
    /// `[quote]` call if that can.
    pub fn calls(&self) -> impl Iterator<Item = &'static str> {
        self.calls.iter().map(|(call, _)| *call)
    }

    /// Makes `call` for an order, or for a usual one, and answers it with `reply`.
    ///
    /// # Errors
    ///
    /// When the profile refuses the order.
    pub async fn run(
        &self,
        call: &'static str,
        order: Option<&Consignment>,
        reply: Reply,
    ) -> Result<Run, InvalidInput> {
        let (step, requests) = (Arc::new(Mutex::new("")), Arc::new(Mutex::new(Vec::new())));
        let (fake, name) = (Fake::new(), self.profile.name().to_owned());
        let (calls, current, kept) = (self.calls.clone(), step.clone(), requests.clone());
        fake.on(any("*")).reply_with(move |request| {
            let path = request.url().path();
            let token = calls.iter().find(|(call, at)| call.ends_with("token") && at == path);
            match token.map_or(*current.lock().unwrap(), |(call, _)| call) {
                asked if asked == call => {
                    kept.lock().unwrap().push(request.clone());
                    reply.clone()
                }
                "token" => Reply::ok().json(json!({ "access_token": "t0ken", "expires_in": 3600 })),
                "any" => Reply::status(418),
                asked => Reply::ok().body(sample(&name, asked)),
            }
        });
        let gateway = self.builder().transport(fake.transport()).build().unwrap();
        let order = self.order(&gateway, order);
        let enter = |next| *step.lock().unwrap() = next;
        let outcome = make(&gateway, call, &order, enter).await?;
        let requests = requests.lock().unwrap().clone();
        Ok(Run { requests, outcome })
    }

    fn builder(&self) -> GatewayBuilder {
        let path = self.profile.base_url().and_then(|url| url.splitn(4, '/').nth(3));
        HttpShippingGateway::builder(self.profile.clone(), "client-id:client-secret")
            .tracking_token("tracking-id:tracking-secret")
            .base_url(format!("{ORIGIN}/{}", path.unwrap_or_default()))
    }
}

/// `enter` says which call the next request is.
async fn make(
    gateway: &HttpShippingGateway,
    call: &'static str,
    order: &Consignment,
    enter: impl Fn(&'static str),
) -> Result<Result<String, ShippingError>, InvalidInput> {
    enter(call);
    let booked = Shipment::new("1Z2220060290602143")?
        .with_tracking_number("9400100000000000000001".to_owned());
    let void = VoidRequest::new(&booked).with_return(order.is_return());
    let voiding = |voiding| match voiding {
        Voiding::Done => "voided".to_owned(),
        Voiding::Accepted { receipt, can_be_checked, awaited, .. } => {
            format!("{awaited:?} accepted as {receipt}; can be checked: {can_be_checked}")
        }
    };
    let fee = Consignment::new().with_to(gateway.profile().sample_destination());
    match call {
        "quote" => return Ok(gateway.quote(&QuoteRequest::fee(fee)).await.map(rates)),
        "rates" => {
            let request = QuoteRequest::rates(order.clone());
            gateway.check_quote_request(&request)?;
            return Ok(gateway.quote(&request).await.map(rates));
        }
        "track" => {
            let service = Some("usps_priority");
            let parcel = TrackedParcel::new(booked.id(), "9400100000000000000001", service);
            return Ok(gateway.track(&[parcel]).await.map(journeys));
        }
        "manifest" | "find_manifest" | "check_manifest" => {
            let label = ManifestedLabel::new("se-121368231", vec!["9400100000000000000001".into()]);
            let mut day =
                ManifestRequest::new("7-K7Q2", "2026-01-30".parse().unwrap(), vec![label]);
            day.receipt = (call == "check_manifest").then(|| "1".into());
            return Ok(match call {
                "manifest" => gateway.request_manifest(&day).await.map(manifest),
                _ => gateway
                    .look_up_manifest(&day)
                    .await
                    .map(|it| it.map_or("nothing".into(), manifest)),
            });
        }
        "void" => return Ok(gateway.void_shipment(&void).await.map(voiding)),
        "check_void" => return Ok(gateway.check_void(&void.with_receipt("1")).await.map(voiding)),
        _ => {}
    }

    let mut prepared = gateway.prepare_shipment(&request(order))?;
    let outcome = async {
        enter("prepare");
        prepared = gateway.prepare_purchase(&prepared).await?;
        if call == "check_ship" {
            enter("under_way");
            let error = gateway.request_shipment(&prepared).await.expect_err("it is under way");
            prepared = error.failure().follow_up().expect("it is under way").clone();
        }
        if call == "label" {
            enter("lookup");
            let found = gateway.look_up_shipment(&prepared).await?.expect("it is found");
            enter(call);
            let file =
                gateway.fetch_label(found.labels()[0].link().expect("it is fetched")).await?;
            return Ok(file.format().content_type().into());
        }
        enter(call);
        match call {
            "prepare" => Ok("prepared".into()),
            "ship" => gateway.request_shipment(&prepared).await.map(shipment),
            "lookup" | "check_ship" => {
                Ok(gateway.look_up_shipment(&prepared).await?.map_or("nothing".into(), shipment))
            }
            // A token was read if the purchase that needs it is sent.
            _ => {
                enter("any");
                match gateway.request_shipment(&prepared).await {
                    Err(error) if error.failure().status() != Some(418) => Err(error),
                    _ => Ok("a token".into()),
                }
            }
        }
    };
    Ok(outcome.await)
}

fn rates(quote: Quote) -> String {
    let rates = quote.rates().iter().map(|rate| format!("{} {}", rate.service(), rate.price()));
    let left_out = quote.left_out().iter().map(|why| format!("LEFT OUT: {}", why.reason()));
    let all: Vec<_> = rates.chain(left_out).collect();
    if all.is_empty() { "NO RATES".into() } else { all.join(", ") }
}

/// For each parcel, such as `delivered, 2 events from T (pre_transit) to T (delivered) in Reno, due DAY`.
/// A `~` marks a time whose zone is not known.
fn journeys(journeys: Vec<Journey>) -> String {
    let event = |event: &TrackingEvent| {
        let at = jiff::Timestamp::try_from(event.at).unwrap();
        let status = event.status.map_or("unknown", TrackingStatus::as_str);
        format!("{}{at} ({status})", if event.is_time_exact { "" } else { "~" })
    };
    let journey = |journey: &Journey| {
        let (events, status) = (&journey.events, journey.status.or(journey.status_by_events()));
        let span = events.first().zip(events.last()).map(|(first, last)| {
            let place = last.place.as_deref().unwrap_or("no place");
            format!("{} events from {} to {} in {place}", events.len(), event(first), event(last))
        });
        let due = journey.estimated_delivery.as_ref().map(|day| format!("due {day}"));
        let status = status.map_or("no status".into(), |status| status.to_string());
        [Some(status), span, due, journey.url.clone()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ")
    };
    journeys.iter().map(journey).collect::<Vec<_>>().join("; ")
}

/// For each form, such as `form 7 of 2 labels, link`.
fn manifest(manifesting: Manifesting) -> String {
    let forms = match manifesting {
        Manifesting::Made(manifest) => manifest.forms,
        Manifesting::UnderWay { receipt } => return format!("under way as {receipt:?}"),
    };
    let forms = forms.iter().map(|form| {
        let files = form.files.iter().map(|file| match file {
            ManifestFile::File(file) => file.format().content_type().into(),
            ManifestFile::Text(_) => "text".into(),
            ManifestFile::Link(_) => "link".into(),
            ManifestFile::Unreadable(why) => format!("UNREADABLE: {why}"),
        });
        let labels = form.labels.as_ref().map_or("all".into(), |it| it.len().to_string());
        let (id, files) = (form.id.as_deref().unwrap_or("-"), files.collect::<Vec<_>>().join(", "));
        format!("form {id} of {labels} labels, {files}")
    });
    forms.collect::<Vec<_>>().join("; ")
}

fn shipment(shipment: Shipment) -> String {
    let cost = shipment.cost().map_or("NO COST".into(), |cost| cost.to_string());
    let labels = shipment.labels().iter().map(|label| match (label.file(), label.problem()) {
        (Some(file), _) => file.format().content_type().to_owned(),
        (_, Some(problem)) => format!("UNREADABLE: {problem}"),
        _ => "link".into(),
    });
    let labels = labels.reduce(|all, one| format!("{all}, {one}"));
    format!("shipment {}, {cost}, {}", shipment.id(), labels.as_deref().unwrap_or("NO LABEL"))
}

fn request(order: &Consignment) -> ShipmentRequest {
    // A key after the first has the longer reference.
    let key = IdempotencyKey::first("../#A-1001".parse().unwrap()).next();
    ShipmentRequest::new(key).with_mark("K7Q2".parse().ok()).with_consignment(order.clone())
}

/// An order at home, or abroad for a profile that ships only there. It has two parcels where the profile takes them, so that `[rates]` prices it.
fn usual_order(gateway: &HttpShippingGateway) -> Consignment {
    let to = (gateway.profile().sample_destination())
        .with(AddressField::Name, "Receiving Desk")
        .with(AddressField::Phone, "2025550100")
        .with(AddressField::Region, "DC")
        .with(AddressField::City, "Washington")
        .with(AddressField::Line1, "1 Example Street");
    let one = Consignment::new().with_to(to);
    let two = one.clone().with_parcels(vec![Parcel::new(); 2]).unwrap();
    let takes_two = gateway.check_quote_request(&QuoteRequest::rates(two.clone())).is_ok();
    let order = if takes_two { two } else { one };
    if gateway.prepare_shipment(&request(&order)).is_ok() {
        return order;
    }
    // A profile that ships only abroad needs a customs item.
    let value = Money::from_minor_units(450, gateway.currency().unwrap());
    let item = Item::new("Tea", 1, value).unwrap().with_grams(80).unwrap();
    order.with_items([item.with_origin_country(gateway.home_country())]).unwrap()
}

/// A shop's file for a bundled profile. A profile that needs no values has none in `tests/shops`.
pub fn shop(name: &str) -> String {
    let file = fs::read_to_string(tests().join(format!("shops/{name}.toml")));
    file.unwrap_or_else(|_| format!("extends = '{name}'\n"))
}

fn sample(profile: &str, call: &str) -> String {
    let path = tests().join(format!("answers/{profile}-{call}.json"));
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The gateway's `tests` folder, from its own tests or from xtask.
pub fn tests() -> &'static Path {
    let own = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests"));
    if own.join("driver").exists() { own } else { Path::new(TESTS) }
}
