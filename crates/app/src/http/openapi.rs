use axum::Json;
use utoipa::{
    Modify, OpenApi,
    openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme},
};

use super::{Problem, status};
use crate::{
    fee,
    shipment::{order::State, routes},
};

#[derive(OpenApi)]
#[openapi(
    info(title = "shiponce", description = "Fee quotes that never hang, and orders that ship at most once."),
    paths(
        fee::route::shipping_fee, fee::rates::shipping_rates,
        routes::submit, routes::list, routes::show,
        routes::retry, routes::resolve, routes::cancel, routes::prune,
        status::status, status::metrics, status::healthz, status::readyz,
    ),
    components(schemas(State), responses(Problem)),
    security(("api_token" = [])),
    modifiers(&BearerToken),
)]
struct Api;

struct BearerToken;

impl Modify for BearerToken {
    fn modify(&self, api: &mut utoipa::openapi::OpenApi) {
        let scheme =
            SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build());
        api.components.get_or_insert_default().add_security_scheme("api_token", scheme);
    }
}

pub(super) async fn document() -> Json<utoipa::openapi::OpenApi> {
    Json(Api::openapi())
}
