//! The fee route.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Request, State},
    http::HeaderMap,
};
use serde::Serialize;
use shiponce_domain::{
    Address, Consignment, Country, Decimal, InvalidInput, Parcel, PostalCode, QuoteRequest, Weight,
    WeightUnit,
};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{Checkout, Quotes, menu::Cart, origin, price::Subtotal, pricing::PricedVia};
use crate::{pacing::cap::Audience, problem::Problem, query::Parameters};

/// `GET /api/shipping-fee?postal_code=`, to merge into an axum router. It also takes `country` and
/// `grams`.
///
/// | The carrier | The answer |
/// |---|---|
/// | gives a fee | 200 `{"fee":800}`, in minor units |
/// | is slow, down or rate limited, and there is an [old price](Quotes::with_cache) or a [fallback](Quotes::with_fallback) | 200 `{"fee":800,"estimated":true}` |
/// | is so, and there is neither; or has no rate | 200 `{"fee":null}` |
/// | rejects the request | 500 |
/// | is not asked, because a parameter is bad, or is unknown and does not start with `_` | 422 |
pub fn fee_router<S: Clone + Send + Sync + 'static>(quotes: impl Into<Arc<Quotes>>) -> Router<S> {
    let quotes: Arc<Quotes> = quotes.into();
    let checkout = Checkout {
        country: quotes.gateway().home_country(),
        first: PricedVia { account: String::new(), quotes, service: None, own_origin: None },
        methods: Vec::new(),
        origins: Default::default(),
        packing: Default::default(),
    };
    described_fee_router(checkout.into(), |_| Audience::Preferred).into()
}

/// `audience` tells from a request's headers how much of the cap it may use.
pub(crate) fn described_fee_router<S: Clone + Send + Sync + 'static>(
    checkout: Arc<Checkout>,
    audience: impl Fn(&HeaderMap) -> Audience + Send + Sync + 'static,
) -> OpenApiRouter<S> {
    let route = FeeRoute { checkout, audience: Box::new(audience) };
    OpenApiRouter::new().routes(routes!(shipping_fee)).with_state(Arc::new(route))
}

const PARAMETERS: [&str; 16] = [
    "postal_code",
    "country",
    "method",
    "subtotal",
    "from",
    "box",
    "grams",
    "kilograms",
    "pounds",
    "ounces",
    "length_cm",
    "width_cm",
    "height_cm",
    "length_in",
    "width_in",
    "height_in",
];

struct FeeRoute {
    checkout: Arc<Checkout>,
    audience: Box<dyn Fn(&HeaderMap) -> Audience + Send + Sync>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Fee)]
struct FeeBody {
    /// What an order with these fields would cost, in minor units, or null when there is none just now.
    #[schema(required, example = 800)]
    fee: Option<i64>,
    /// There only when it is true: the fee is an old price or a fallback.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    estimated: bool,
}

/// Quote the fee for checkout
///
/// It gives what an order with the same fields would cost, in minor units such as yen or cents. The
/// account supplies the service, the usual parcel and the rest of the address. It needs no
/// database, and answers within the quote deadline.
///
/// | Answer | When |
/// |---|---|
/// | 200 `{"fee":800}` | The carrier quoted, now or within `cache_for` |
/// | 200 `{"fee":800,"estimated":true}` | It is an old price or a fallback |
/// | 200 `{"fee":null}` | The carrier is slow, down or rate limited, or has no rate, or no method fits. Let checkout go on without the fee |
/// | 422 | A parameter is bad, is given twice, or is unknown and does not start with `_`. The carrier was not asked |
/// | 500 | The carrier refused the request, for a wrong token or a postal code that it does not know. Let checkout go on here too. A wrong token soon opens the breaker, and the answer is then `null` |
///
/// - A weight changes the price only if the profile's quote sends it. A profile that sends no
///   country has no rate outside its own.
/// - Without `method`, the first that fits is priced. A later one counts only where the carrier has
///   no rate for that one.
/// - With methods, the currency is that of the first `via` of the first method that fits. An
///   account in another currency is not asked.
#[utoipa::path(
    get, path = "/api/shipping-fee", tag = "quotes", security(()),
    params(
        ("postal_code" = String, Query, min_length = 1, example = "100-0001",
            description = "As the customer typed it. It may be left out with a `country` that does without"),
        ("country" = Option<String>, Query, description = "A code or an English name. The default is the configured one"),
        ("grams" = Option<f64>, Query, description = "Of the packed parcel. The default is the usual parcel's"),
        ("kilograms" = Option<f64>, Query, description = "In place of `grams`"),
        ("pounds" = Option<f64>, Query, description = "In place of `grams`. Any `ounces` are added"),
        ("ounces" = Option<f64>, Query),
        ("length_cm" = Option<f64>, Query, description = "Give all three sides or none"),
        ("width_cm" = Option<f64>, Query),
        ("height_cm" = Option<f64>, Query),
        ("length_in" = Option<f64>, Query, description = "In place of `length_cm`"),
        ("width_in" = Option<f64>, Query),
        ("height_in" = Option<f64>, Query),
        ("box" = Option<String>, Query, description = "A configured box, in place of the sides"),
        ("from" = Option<String>, Query, description = "A configured origin. The default is the account's"),
        ("subtotal" = Option<String>, Query, example = "75.00", description = "What the goods cost, as a decimal, for a method's `free_over`"),
        ("method" = Option<String>, Query, description = "The default is the first that fits"),
    ),
    responses(
        (status = 200, description = "The fee, or null", body = FeeBody),
        (status = 422, response = Problem),
        (status = 500, response = Problem),
    ),
)]
async fn shipping_fee(
    State(route): State<Arc<FeeRoute>>,
    request: Request,
) -> Result<Json<FeeBody>, Problem> {
    let query = Query::read(request.uri().query(), &PARAMETERS)?;
    let (cart, audience) =
        (read_cart(&query, &route.checkout)?, (route.audience)(request.headers()));
    let fee = route.checkout.fee(cart, query.get("method").map(str::trim), audience).await?;
    Ok(Json(FeeBody {
        fee: fee.map(|fee| fee.price().minor_units()),
        estimated: fee.is_some_and(|fee| fee.is_estimated()),
    }))
}

type Query<'a> = Parameters<'a, { PARAMETERS.len() }>;

fn read_cart<'a>(query: &Query<'_>, checkout: &'a Checkout) -> Result<Cart<'a>, InvalidInput> {
    let to = read_destination(query, checkout.country)?;
    let parcels =
        checkout.packing.pack(Vec::from_iter(read_parcel(query)?), None, query.get("box"))?;
    let from = query.get("from").map(|name| origin::named(&checkout.origins, name)).transpose()?;
    Ok(Cart {
        request: QuoteRequest::fee(Consignment::new().with_to(to).with_parcels(parcels)?),
        from: from.map(|(name, _)| name.as_str()),
        subtotal: number(query, "subtotal")?.map(Subtotal::new).transpose()?,
    })
}

fn read_destination(query: &Query<'_>, home: Country) -> Result<Address, InvalidInput> {
    let country: Option<Country> = query.get("country").map(str::parse).transpose()?;
    let mut to = Address::new();
    match query.get("postal_code") {
        Some(typed) => to = to.with_postal_code(PostalCode::parse(country.unwrap_or(home), typed)?),
        None if country.is_some_and(|country| !country.needs_postal_code()) => {}
        None => return Err(InvalidInput::new("postal_code", "is required")),
    }
    // Naming the usual country asks the same question, and so finds the same answer in the cache.
    if let Some(country) = country.filter(|it| *it != home || to.postal_code().is_none()) {
        to = to.with_country(country);
    }
    Ok(to)
}

fn read_parcel(query: &Query<'_>) -> Result<Option<Parcel>, InvalidInput> {
    let number = |name| number(query, name);
    let mut weight = Weight::new();
    for unit in WeightUnit::ALL {
        weight = weight.with(unit, number(unit.name())?);
    }
    let cm = [number("length_cm")?, number("width_cm")?, number("height_cm")?];
    let inches = [number("length_in")?, number("width_in")?, number("height_in")?];
    let parcel = Parcel::new().with_sides(cm, inches)?;
    let parcel = weight.whole_grams()?.into_iter().try_fold(parcel, Parcel::with_grams)?;
    Ok(Some(parcel).filter(|parcel| *parcel != Parcel::new()))
}

fn number(query: &Query<'_>, name: &str) -> Result<Option<Decimal>, InvalidInput> {
    let number = query.get(name).map(|it| Decimal::from_str_exact(it.trim()));
    number.transpose().map_err(|_| InvalidInput::new(name, "must be a number, such as 10.5"))
}
