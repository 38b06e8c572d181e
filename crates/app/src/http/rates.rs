//! The rates route.

use axum::{Json, extract::State};
use serde::Serialize;
use shiponce_domain::{InvalidInput, QuoteRequest};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    JsonBody, Role, Site,
    auth::Private,
    details::DetailsBody,
    offers::{Offer, Offers},
};
use crate::{
    checkout::{PricedVia, method::Method, price::Subtotal},
    order::{details::Details, key::Via, reading::Reader, route::Routing, rules::Directory},
    problem::Problem,
};

pub(super) fn router() -> Private {
    Private::default().route(Role::Quote, routes!(shipping_rates))
}

#[derive(Serialize, ToSchema)]
struct Rates {
    /// Cheapest first. An empty list means that nothing ships there, and null means that there is
    /// no price just now.
    #[schema(required)]
    rates: Option<Vec<Rate>>,
    /// Why there is no rate, or why some are left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct Rate {
    /// The carrier's code. It is empty in a fallback or a flat price whose `via` names none.
    service: String,
    /// An exact decimal. For a method, it is what the method's `price` makes of the carrier's.
    #[schema(example = "7.58")]
    amount: String,
    #[schema(example = "USD")]
    currency: String,
    /// What to submit the order with, or null if the rate is not a method's.
    #[schema(required)]
    method: Option<String>,
    /// The method's title. Without a method it is the service's, where that is known.
    #[schema(required)]
    title: Option<String>,
    account: String,
    /// How long the carrier expects delivery to take, if it says.
    #[schema(required)]
    days: Option<u32>,
    /// Whether it is an old price or a fallback.
    estimated: bool,
}

/// List the rates for an address and a parcel
///
/// With methods there is one rate for each that fits. Without them, or when the body names an
/// `account` or a `service`, the rates are one account's. Submit the order with the `method` that
/// the customer chose.
///
/// It needs no database, and answers within the quote deadline. A refusal by the carrier that
/// leaves no rate is a 500.
#[utoipa::path(
    post, path = "/api/shipping-rates", tag = "quotes", request_body = DetailsBody,
    responses(
        (status = 200, description = "The rates, or null", body = Rates),
        (status = "4XX", response = Problem),
        (status = 500, response = Problem),
    ),
)]
async fn shipping_rates(
    State(site): State<Site>,
    JsonBody(body): JsonBody<DetailsBody>,
) -> Result<Json<Rates>, Problem> {
    let subtotal = body.subtotal.map(|amount| Subtotal::new(amount.0)).transpose()?;
    let details = Reader { is_strict: true, ..site.accounts.reader() }.normalise(&body.into())?;
    let Offers { list, notes, has_outage, rejection } = offers(&site, &details, subtotal).await?;
    if let Some(rejection) = rejection.filter(|_| list.is_empty()) {
        return Err(rejection.into());
    }
    let show = |offer: Offer| Rate {
        service: offer.service,
        amount: offer.price.amount().to_string(),
        currency: offer.price.currency().to_string(),
        method: offer.method,
        title: offer.title,
        account: offer.account,
        days: offer.days,
        estimated: offer.is_estimated,
    };
    let is_known = !list.is_empty() || !has_outage;
    Ok(Json(Rates { rates: is_known.then(|| list.into_iter().map(show).collect()), notes }))
}

async fn offers(
    Site { accounts, checkout, .. }: &Site,
    details: &Details,
    subtotal: Option<Subtotal>,
) -> Result<Offers, InvalidInput> {
    if checkout.methods.is_empty() || details.account.is_some() || details.service.is_some() {
        let Routing { route, .. } = accounts.choose(details, |account, consignment| {
            account.gateway().check_quote_request(&QuoteRequest::rates(consignment))
        })?;
        let (account, consignment) = accounts.consignment(details, &route.via, &route.via)?;
        return Offers::of_account(account, QuoteRequest::rates(consignment)).await;
    }
    let via = |way: &PricedVia| {
        accounts.named(&way.account).map(|it| Via { account: it.name.clone(), service: None })
    };
    let request = |method: &Method<PricedVia>, way: &PricedVia| {
        let first = via(method.via.first().unwrap_or(way))?;
        let (_, consignment) = accounts.consignment(details, &via(way)?, &first)?;
        Ok(QuoteRequest::rates(way.question(consignment)))
    };
    let load = accounts.load(details)?;
    let methods = checkout.fitting(accounts.journey(details, &load)?, details.method.as_deref())?;
    Offers::of_methods(methods, (&load, subtotal), request).await
}
