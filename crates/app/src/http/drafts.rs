//! The routes that change, price and buy a draft.

use axum::{Json, extract::Extension as Shared, http::StatusCode};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use shiponce_domain::{QuoteRequest, Rate};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Role,
    auth::Private,
    desk::{Seen, no_such_order},
    offers::why,
    patch::{Patch, PatchBody},
    shipments::{InPath, Reply, Service},
    view::ShipmentView,
    wait::Wait,
};
use crate::{
    account::Accounts,
    checkout::{Answer, Call, Unpriced, price::rank},
    order::{details::Details, key::Via, phase::DraftProblem, route::Route, rules::Directory},
    outbox::announcement::Cost,
    pacing::cap::Audience,
    problem::Problem,
};

pub(super) fn router() -> Private {
    Private::default()
        .route(Role::Ship, routes!(change))
        .route(Role::Ship, routes!(buy))
        .route(Role::Ship, routes!(estimate))
}

/// Change a draft
///
/// It is a 409 in any other state.
#[utoipa::path(
    patch, path = "/api/shipments/{order_id}", tag = "drafts", params(InPath), request_body = PatchBody,
    responses(
        (status = 200, description = "The draft, with any `problem`", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn change(Shared(app): Service, path: InPath, patch: Patch) -> Reply<ShipmentView> {
    let seen = Seen { order_id: path.order_id, version: patch.version };
    let changed = app.act("change", seen, move |order| order.change_draft(|it| patch.apply(it)));
    Ok(Json(changed.await?.1))
}

/// Buy a draft
///
/// The body changes the draft first, and a 422 leaves it as it was. A repeat buys nothing: it is a
/// 200, or a 409 if its fields differ. It is also a 409 while the draft has the reason `restored`.
#[utoipa::path(
    post, path = "/api/shipments/{order_id}/buy", tag = "drafts", request_body = PatchBody,
    params(InPath, ("Prefer" = Option<String>, Header, description = "`wait=10` answers once the labels are stored, or after so many seconds, 30 at most")),
    responses(
        (status = 202, description = "This request queued it", body = ShipmentView),
        (status = 200, description = "It was bought before with the same details, and nothing more is bought", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn buy(
    Shared(app): Service,
    path: InPath,
    wait: Wait,
    patch: Patch,
) -> Result<(StatusCode, Json<ShipmentView>), Problem> {
    // `Edit::buy` compares the version itself, once it knows that this is no repeat.
    let seen = Seen { order_id: path.order_id, version: None };
    let bought = app.edit("buy", seen, move |order| order.buy(patch.version, |it| patch.apply(it)));
    let (is_new, order) = bought.await?;
    let view = app.view(wait.for_labels(&app, order).await).await?;
    Ok((if is_new { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(view)))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Estimate {
    /// What `buy` would refuse.
    pub(crate) problem: Option<DraftProblem>,
    /// The carrier's price, without what a method adds at checkout. It is null if there is a `problem`, or no price just now.
    pub(crate) cost: Option<Cost>,
    /// The account that would be tried first.
    account: String,
    service: Option<String>,
    /// Why there is no price.
    notes: Vec<String>,
}

/// Say what buying an order would cost
///
/// It takes the body of `buy`, and changes nothing.
#[utoipa::path(
    post, path = "/api/shipments/{order_id}/estimate", tag = "drafts", params(InPath), request_body = PatchBody,
    responses(
        (status = 200, description = "The price, or what would stop the purchase", body = Estimate),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn estimate(Shared(app): Service, path: InPath, patch: Patch) -> Reply<Estimate> {
    let accounts = &*app.runner.accounts;
    let order = app.runner.ledger.order(&path.order_id).await?.ok_or_else(no_such_order)?;
    let details = patch.apply(&Details::from_stored(order.submission.details.as_deref())?)?;
    let details = accounts.reader().normalise_draft(&details)?;
    let (mut draft, route) = order.assess(accounts, &details);
    draft.problem = order.refuse_while_restored().err().map(Into::into).or(draft.problem);
    let prices = match draft.problem {
        Some(_) => Vec::new(),
        None => prices(accounts, &details, &route).await,
    };
    let amounts: Vec<_> =
        prices.iter().map(|(_, rate)| rate.as_ref().ok().map(Rate::price)).collect();
    let preferred = accounts.get(&route.first().account).and_then(|it| it.gateway().currency());
    let best = rank(&amounts, preferred).first().map(|index| &prices[*index]);
    let via = best.map_or(&route.via, |(via, _)| *via);
    let rate = best.and_then(|(_, rate)| rate.as_ref().ok());
    let service = rate.map(Rate::service).filter(|service| !service.is_empty());
    Ok(Json(Estimate {
        problem: draft.problem,
        cost: rate.map(Rate::price).map(|price| Cost {
            amount: price.amount().to_string(),
            currency: price.currency().to_string(),
        }),
        account: via.account.to_string(),
        service: service.map(String::from).or_else(|| via.service.clone()),
        notes: prices.iter().filter_map(|(_, rate)| rate.clone().err()).collect(),
    }))
}

/// The rate of the first `via`, or of each one if the method buys the cheapest.
async fn prices<'a>(
    accounts: &Accounts,
    details: &Details,
    route: &'a Route,
) -> Vec<(&'a Via, Result<Rate, String>)> {
    let vias: Vec<&Via> = if route.is_unranked() {
        route.choices.iter().map(|choice| &choice.via).collect()
    } else {
        vec![&route.via]
    };
    let rates: Vec<_> =
        vias.iter().map(|via| rate(accounts, details, via, route.first())).collect();
    vias.into_iter().zip(join_all(rates).await).collect()
}

/// The rate of the service that `via` would buy, or why there is none.
async fn rate(
    accounts: &Accounts,
    details: &Details,
    via: &Via,
    first: &Via,
) -> Result<Rate, String> {
    let (account, consignment) =
        accounts.consignment(details, via, first).map_err(|it| it.to_string())?;
    let way = account.way(via.service.clone());
    let request = QuoteRequest::rates(way.question(consignment));
    account.gateway().check_quote_request(&request).map_err(|it| it.to_string())?;
    let answer = Call::new(&account.quotes, request, Audience::Preferred).alone().await.answer;
    let rate = if let Answer::Quoted(quote) = &answer { way.rate(quote).cloned() } else { None };
    rate.ok_or_else(|| why(&Unpriced { has_outage: matches!(answer, Answer::Outage(_)), answer }))
}
