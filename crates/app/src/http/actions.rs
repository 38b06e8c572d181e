//! The routes by which an operator acts on one order.

use axum::{Json, extract::Extension as Shared, http::StatusCode};
use serde::Deserialize;
use shiponce_domain::{InvalidInput, Shipment};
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
    json::{LongText, Text},
    problem::Problem,
};

pub(super) fn router() -> Private {
    Private::default()
        .route(Role::Operate, routes!(retry))
        .route(Role::Operate, routes!(resolve))
        .route(Role::Ship, routes!(cancel))
        .route(Role::Ship, routes!(void))
}

with_details! {
    struct Correction {
        /// The `version` that the operator saw. If the order has changed since, the answer is 409.
        version: Option<i64>,
    }
}

/// Queue a rejected, failed or cancelled order again
///
/// A field in the body replaces that whole field of the order. The order gets new attempts and a
/// new deadline, and its method and account are chosen again.
#[utoipa::path(
    post, path = "/api/shipments/{order_id}/retry", tag = "operators", params(InPath),
    request_body = Correction,
    responses(
        (status = 200, description = "The order", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn retry(
    Shared(app): Service,
    path: InPath,
    JsonBody(correction): JsonBody<Correction>,
) -> Reply<ShipmentView> {
    Ok(Json(
        app.retry(Seen { order_id: path.order_id, version: correction.version }, correction.into())
            .await?,
    ))
}

/// Either `shipment_id`, or `not_shipped` with the `version`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({ "shipment_id": "shp_0001" }), json!({ "not_shipped": true, "version": 7 })))]
struct Resolution {
    /// The `version` that the operator saw. If the order has changed since, the answer is 409.
    version: Option<i64>,
    shipment_id: Option<Text>,
    /// The account that has the shipment, if it is not the order's current one.
    account: Option<Text>,
    /// Goes with `shipment_id`. Where the policy looks orders up, it is fetched if it is left out.
    tracking_number: Option<Text>,
    /// As `tracking_number`.
    #[schema(value_type = Option<String>, max_length = 4096)]
    label_url: Option<LongText>,
    not_shipped: Option<bool>,
}

impl Resolution {
    /// The shipment, or `None` for "not shipped".
    fn finding(&self) -> Result<Option<Shipment>, InvalidInput> {
        let text = |field: &str, text: Option<&str>, longest: usize| match text.map(str::trim) {
            Some(text) if text.len() > longest => {
                Err(InvalidInput::new(field, format!("must be at most {longest} bytes long")))
            }
            text => Ok(text.filter(|text| !text.is_empty()).map(String::from)),
        };
        let (tracking_number, label_url) = (
            text("tracking_number", self.tracking_number.as_ref().map(Text::as_str), 256)?,
            text("label_url", self.label_url.as_ref().map(LongText::as_str), 4096)?,
        );
        if label_url
            .as_ref()
            .is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://"))
        {
            return Err(InvalidInput::new("label_url", "must start with https:// or http://"));
        }
        let id = text("shipment_id", self.shipment_id.as_ref().map(Text::as_str), 256)?;
        match (id, self.not_shipped.unwrap_or(false)) {
            (Some(id), false) => Ok(Some(
                Shipment::new(id)?.with_tracking_number(tracking_number).with_label_url(label_url),
            )),
            (None, true) if tracking_number.or(label_url).is_none() => Ok(None),
            _ => Err(InvalidInput::new("shipment_id", "give either it or \"not_shipped\": true")),
        }
    }
}

/// Say what the carrier did with an unknown order
///
/// An order with the reason `in_doubt` counts as unknown here.
///
/// **With a `shipment_id`,** the order becomes `shipped`. That also works on a failed or cancelled
/// order. Nothing is voided, since the parcel may have left, so an order that had been cancelled
/// then needs a person. Only a void undoes `shipped`, so check the id first. One that any order has
/// or had is refused. If you give a tracking number in its place, a look-up that finds the label
/// corrects the id.
///
/// **With `not_shipped`,** the order becomes `failed`, or `cancelled` if it was cancelled in doubt.
/// That is refused before the order's `quiet_at`. It needs the `version`, because a check of an
/// earlier attempt could book the order twice.
#[utoipa::path(
    post, path = "/api/shipments/{order_id}/resolve", tag = "operators", params(InPath),
    request_body = Resolution,
    responses(
        (status = 200, description = "The order", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn resolve(
    Shared(app): Service,
    path: InPath,
    JsonBody(body): JsonBody<Resolution>,
) -> Reply<ShipmentView> {
    let account = body.account.as_ref().map(|name| name.as_str().trim().parse()).transpose();
    let account =
        account.map_err(|_| InvalidInput::new("account", "is not a configured account"))?;
    let seen = Seen { order_id: path.order_id, version: body.version };
    Ok(Json(match body.finding()? {
        Some(shipment) => app.resolve_as_shipped(seen, shipment, account).await?,
        None => app.resolve_as_not_shipped(seen).await?,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Cancellation {
    /// The `version` that the operator saw. If the order has changed since, the answer is 409.
    version: Option<i64>,
}

/// Withdraw a draft, a queued order or a replacement, or give up a rejected or failed order
///
/// On a shipped order with a replacement, it drops only the replacement.
#[utoipa::path(
    post, path = "/api/shipments/{order_id}/cancel", tag = "operators", params(InPath),
    request_body = Cancellation,
    responses(
        (status = 200, description = "The order: cancelled, or unknown if it was in doubt", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn cancel(
    Shared(app): Service,
    path: InPath,
    JsonBody(Cancellation { version }): JsonBody<Cancellation>,
) -> Reply<ShipmentView> {
    Ok(Json(app.cancel(Seen { order_id: path.order_id, version }).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct VoidBody {
    /// The `version` that the operator saw. If the order has changed since, the answer is 409.
    version: Option<i64>,
    /// The order's or a duplicate's. It may be left out while the order has had only one.
    shipment_id: Option<Text>,
    /// Needed only if two accounts gave that id.
    account: Option<Text>,
    /// Says that it has been voided at the carrier, so that nobody is called.
    already_voided: Option<bool>,
}

/// Void a shipment
///
/// Asking again is harmless. It is a 409 if the profile cannot void, or if the account now leads to
/// another host.
#[utoipa::path(
    post, path = "/api/shipments/{order_id}/void", tag = "operators", params(InPath),
    request_body = VoidBody,
    responses(
        (status = 202, description = "The void is pending", body = ShipmentView),
        (status = 200, description = "The shipment is void", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn void(
    Shared(app): Service,
    path: InPath,
    JsonBody(body): JsonBody<VoidBody>,
) -> Result<(StatusCode, Json<ShipmentView>), Problem> {
    let name = |text: Option<Text>| {
        text.map(|text| text.as_str().trim().to_owned()).filter(|name| !name.is_empty())
    };
    let (id, account, is_already_voided) =
        (name(body.shipment_id), name(body.account), body.already_voided.unwrap_or(false));
    let seen = Seen { order_id: path.order_id, version: body.version };
    let (is_pending, view) = app
        .act("void", seen, move |order| {
            order.request_void(id.as_deref(), account.as_deref(), is_already_voided)
        })
        .await?;
    Ok((if is_pending { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(view)))
}
