//! The routes that replace a shipment, and that dismiss a reason for attention.

use axum::{Json, extract::Extension as Shared, http::StatusCode};
use serde::Deserialize;
use shiponce_domain::InvalidInput;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    JsonBody, Role,
    auth::Private,
    desk::Seen,
    details::with_details,
    shipments::{InPath, Reply, Service},
    view::ShipmentView,
};
use crate::{
    json::Text,
    order::{attention::Reason, details::Details},
    problem::Problem,
};

pub(super) fn router() -> Private {
    Private::default().route(Role::Operate, routes!(replace)).route(Role::Operate, routes!(dismiss))
}

with_details! {
    struct ReplaceBody {
        /// The order's current shipment, which is to be voided.
        #[schema(required, value_type = String)]
        shipment_id: Option<Text>,
        /// The `version` that the operator saw. If the order has changed since, the answer is 409.
        version: Option<i64>,
    }
}

/// Void an order's shipment, and then buy another
///
/// A field in the body replaces that whole field of the order. The fields are checked first, so a
/// 422 voids nothing. The service then carries on by itself, through restarts.
///
/// - It is a 409 if the id is not the order's current one, a repeat has other fields, the account
///   cannot void, the order has a duplicate, or the carrier has scanned one of its parcels.
/// - The fields show as `replacement` until the void is `done`. The order then goes straight to
///   `queued`, so no `shipment.cancelled` is sent.
/// - An `unknown` void buys nothing until it is settled. A refused void, or a `cancel`, drops the
///   replacement.
/// - If the new fields can no longer be sent by then, the order takes them and ends `failed`. A
///   retry then has the new address.
#[utoipa::path(
    post, path = "/api/shipments/{order_id}/replace", tag = "operators", params(InPath),
    request_body = ReplaceBody,
    responses(
        (status = 202, description = "The void is pending", body = ShipmentView),
        (status = 200, description = "A repeat, which changes nothing", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn replace(
    Shared(app): Service,
    path: InPath,
    JsonBody(body): JsonBody<ReplaceBody>,
) -> Result<(StatusCode, Json<ShipmentView>), Problem> {
    let id = body.shipment_id.as_ref().map(|id| id.as_str().trim().to_owned());
    let id = id.filter(|id| !id.is_empty()).ok_or_else(|| {
        InvalidInput::new("shipment_id", "is required, so that a repeat cannot void the new label")
    })?;
    let (version, correction) = (body.version, Details::from(body));
    let seen = Seen { order_id: path.order_id, version: None };
    let (is_new, view) =
        app.act("replace", seen, move |order| order.replace(&id, &correction, version)).await?;
    Ok((if is_new { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(view)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Dismissal {
    /// The `version` that the operator saw. If the order has changed since, the answer is 409.
    version: Option<i64>,
    #[schema(required, value_type = Vec<Reason>, min_items = 1)]
    reasons: Option<Vec<Text>>,
}

/// Clear reasons for attention, until they happen anew
#[utoipa::path(
    post, path = "/api/shipments/{order_id}/dismiss", tag = "operators", params(InPath),
    request_body = Dismissal,
    responses(
        (status = 200, description = "The order", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn dismiss(
    Shared(app): Service,
    path: InPath,
    JsonBody(Dismissal { version, reasons }): JsonBody<Dismissal>,
) -> Reply<ShipmentView> {
    let reasons = reasons.filter(|reasons| !reasons.is_empty());
    let reasons = reasons.ok_or_else(|| InvalidInput::new("reasons", "must name at least one"))?;
    let reasons = reasons.iter().map(|text| Reason::parse(text.as_str()));
    let reasons: Vec<_> = reasons
        .collect::<Result<_, _>>()
        .map_err(|cause| InvalidInput::new("reasons", format!("each {cause}")))?;
    let seen = Seen { order_id: path.order_id, version };
    let dismissed = app.act("dismiss", seen, move |order| {
        order.dismiss(&reasons).map(|()| order.take_replacement())
    });
    Ok(Json(dismissed.await?.1))
}
