//! The shipment routes.

use axum::{
    Json,
    extract::{Extension as Shared, FromRequestParts, Path},
    http::{StatusCode, request::Parts},
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use shiponce_domain::{InvalidInput, OrderId};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{
    App, JsonBody, Role, auth::Private, desk::no_such_order, details::with_details,
    submission::NewOrder, view::ShipmentView, wait::Wait,
};
use crate::{
    duration::parse_retention,
    json::Text,
    order::{details::Details, rules::Directory},
    problem::Problem,
};

pub(super) type Service = Shared<App>;
pub(super) type Reply<T> = Result<Json<T>, Problem>;

pub(super) fn router() -> Private {
    Private::default().route(Role::Ship, routes!(submit)).route(Role::Admin, routes!(prune))
}

pub(super) fn showing_router() -> Private {
    Private::default().route(Role::Read, routes!(show))
}

with_details! {
    /// An order. The carrier's profile decides which fields are needed besides `order_id`. A null
    /// counts as an absent field, and so does a blank string in place of a text or a measure. A
    /// number may be in quotes.
    pub(crate) struct Submission {
        #[schema(required, schema_with = order_id_schema)]
        order_id: Option<Box<RawValue>>,
        /// Stores it as a draft, which may be incomplete, and buys nothing.
        draft: Option<bool>,
        /// The order that this one splits, replaces or takes back. It gives the addresses that this one lacks.
        #[schema(value_type = Option<String>)]
        parent: Option<Box<RawValue>>,
        /// Buys a return label. `from` is then the customer's address, and `to` the shop's.
        is_return: Option<bool>,
    }
}

pub(super) fn order_id_schema() -> utoipa::openapi::ObjectBuilder {
    use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};
    ObjectBuilder::new()
        .schema_type(SchemaType::from_iter([Type::String, Type::Integer]))
        .pattern(Some("^[!-~]{1,128}$"))
        .description(Some("1 to 128 printable ASCII characters without spaces, other than `.` and `..`. Case counts, and an integer counts as its digits."))
        .examples(["A-1001"])
}

impl Submission {
    pub(crate) fn into_order(self) -> Result<NewOrder, InvalidInput> {
        let raw =
            self.order_id.as_ref().ok_or_else(|| InvalidInput::new("order_id", "is required"))?;
        let parent = self.parent.as_deref().filter(|raw| raw.get() != "\"\"").map(read_order_id);
        let parent = parent.transpose().map_err(|it| InvalidInput::new("parent", it.cause()))?;
        let (parent, is_return) =
            (parent.map(|it| it.to_string()), self.is_return.filter(|it| *it));
        Ok(NewOrder {
            id: read_order_id(raw)?,
            is_draft: self.draft == Some(true),
            details: Details { parent, is_return, ..self.into() },
        })
    }
}

/// An integer counts as its digits.
pub(super) fn read_order_id(raw: &RawValue) -> Result<OrderId, InvalidInput> {
    let id = if raw.get().trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()) {
        raw.get().to_owned()
    } else {
        serde_json::from_str(raw.get())
            .map_err(|_| InvalidInput::new("order_id", "must be a string or an integer"))?
    };
    id.try_into()
}

/// Submit an order for shipping
///
/// | Answer | Means |
/// |---|---|
/// | 202 | The order is on disk |
/// | 200 | It was submitted before, with the same details |
/// | 409 | This id was submitted before with other details, or it is a draft and this submission is not |
/// | 422 | A field is bad, the carrier needs one that is missing, or the profile would not send one that is given |
/// | 503, or no answer | It may not be stored. Send it again until you get a 2xx |
///
/// A draft is stored even if it is incomplete or wrong, and its `problem` says what would stop it.
/// Repeating the first submission is still a 200 after a draft was changed or bought.
#[utoipa::path(
    post, path = "/api/shipments", tag = "shipments", request_body = Submission,
    params(("Prefer" = Option<String>, Header, description = "`wait=10` answers once the labels are stored, or after so many seconds, 30 at most")),
    responses(
        (status = 202, description = "The order is on disk", body = ShipmentView),
        (status = 200, description = "A repeat of an earlier submission", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn submit(
    Shared(app): Service,
    wait: Wait,
    JsonBody(body): JsonBody<Submission>,
) -> Result<(StatusCode, Json<ShipmentView>), Problem> {
    let (is_new, order) = app.submit(body.into_order()?).await?;
    let view = app.view(wait.for_labels(&app, order).await).await?;
    Ok((if is_new { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(view)))
}

/// Show an order and its attempts
#[utoipa::path(
    get, path = "/api/shipments/{order_id}", tag = "shipments", params(InPath),
    responses(
        (status = 200, description = "The order", body = ShipmentView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn show(Shared(app): Service, path: InPath) -> Reply<ShipmentView> {
    Ok(Json(app.show(&path.order_id).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Prune {
    /// A duration such as `90d`, measured from the order's last change.
    #[schema(required, value_type = String, pattern = "^ *[0-9]", example = "90d")]
    older_than: Option<Text>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Pruned {
    /// How many orders lost their personal data.
    pub(crate) pruned: u64,
}

/// Erase the personal data of settled orders
///
/// It erases their addresses, parcels, items, options, metadata, stored requests and labels, the
/// carrier's messages, and the places of tracking events. The events' descriptions stay, and some
/// of those name a town. `unknown` orders, and those with a replacement, keep everything.
///
/// Ids, states, accounts and shipment ids stay, so a repeated submission still ships nothing. A
/// retry must give the address, and whatever else the order had, again. There `"parcel":{}` chooses
/// the usual parcel.
///
/// A webhook's copy of a label URL stays until an hour after it is delivered, or a week after it is
/// given up. On SQLite, erased data stays in the files while another program, such as a backup, is
/// reading the database. The answer is then a 503 that says so: prune again afterwards.
#[utoipa::path(
    post, path = "/api/prune", tag = "operators", request_body = Prune,
    responses(
        (status = 200, description = "The count", body = Pruned),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn prune(Shared(app): Service, JsonBody(body): JsonBody<Prune>) -> Reply<Pruned> {
    let age = body.older_than.ok_or("is required").and_then(|text| parse_retention(text.as_str()));
    let age = age.map_err(|cause| InvalidInput::new("older_than", cause))?;
    let (ledger, quiet_period) = (&app.runner.ledger, app.runner.accounts.policy().quiet_period);
    let pruned = ledger.prune(ledger.clock.read().at_least(quiet_period) - age).await?;
    tracing::info!(action = "prune", pruned, "operator");
    Ok(Json(Pruned { pruned }))
}

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct InPath {
    /// Percent-encoded.
    #[param(value_type = String, example = "A-1001")]
    pub(super) order_id: OrderId,
}

impl<S: Send + Sync> FromRequestParts<S> for InPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Ok(Path(id)) = Path::<String>::from_request_parts(parts, state).await else {
            return Err(no_such_order());
        };
        let not_found = |error| {
            Problem::new(StatusCode::NOT_FOUND, format!("{}; {error}", no_such_order().detail))
        };
        Ok(Self { order_id: id.try_into().map_err(not_found)? })
    }
}
