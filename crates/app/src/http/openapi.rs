//! What the OpenAPI file holds besides the routes, which add themselves.

use strum::VariantArray;
use utoipa::{
    Modify, OpenApi, PartialSchema, ToSchema,
    openapi::{
        Content, HttpMethod, PathItem, PathsBuilder, Ref, RefOr, Required, Response, Schema,
        path::{Operation, OperationBuilder, ParameterBuilder, ParameterIn},
        request_body::RequestBodyBuilder,
        security::{HttpAuthScheme, HttpBuilder, SecurityRequirement, SecurityScheme},
    },
};

use crate::{
    order::{State, attention::Reason},
    outbox::announcement::Announcement,
    problem::Problem,
};

#[derive(OpenApi)]
#[openapi(
    info(title = "shiponce", description = "Fee quotes that never hang, and orders that ship at most once."),
    components(schemas(State, Announcement), responses(Problem)),
    security(("api_token" = [])),
    modifiers(&BearerToken, &Reasons, &Webhooks),
)]
pub(super) struct Api;

struct BearerToken;

impl Modify for BearerToken {
    fn modify(&self, api: &mut utoipa::openapi::OpenApi) {
        let scheme =
            SecurityScheme::Http(HttpBuilder::new().scheme(HttpAuthScheme::Bearer).build());
        api.components.get_or_insert_default().add_security_scheme("api_token", scheme);
    }
}

/// Describes each reason for attention in the words that an operator sees.
struct Reasons;

impl Modify for Reasons {
    fn modify(&self, api: &mut utoipa::openapi::OpenApi) {
        let schemas = &mut api.components.get_or_insert_default().schemas;
        let Some(RefOr::T(Schema::Object(schema))) = schemas.get_mut(&*Reason::name()) else {
            return;
        };
        let table = schema.description.get_or_insert_default();
        *table +=
            "\n\n| Reason | What happened | What to do | Can be dismissed |\n|---|---|---|---|";
        for reason in Reason::VARIANTS {
            let (what, next) = reason.explain();
            let can_dismiss = if reason.can_be_dismissed() { "Yes" } else { "No" };
            *table += &format!("\n| `{reason}` | {what} | {next} | {can_dismiss} |");
        }
    }
}

struct Webhooks;

impl Modify for Webhooks {
    fn modify(&self, api: &mut utoipa::openapi::OpenApi) {
        let settled = State::VARIANTS.iter().filter(|state| state.is_settled());
        let settled =
            settled.map(|state| (format!("shipment.{state}"), format!("An order is {state}")));
        let updated = ("shipment.updated".into(), "There is other news of an order".into());
        let tracking = ("tracking.updated".into(), "A shipment has a new tracking status".into());
        let add = |webhooks: PathsBuilder, (event, summary): (String, String)| {
            let post = PathItem::new(HttpMethod::Post, webhook(&event, summary));
            webhooks.path(event, post)
        };
        api.webhooks =
            Some(settled.chain([updated, tracking]).fold(PathsBuilder::new(), add).build());
    }
}

fn webhook(event: &str, summary: String) -> Operation {
    let headers = [
        ("webhook-id", "The event's id, which is the same on every attempt."),
        ("webhook-timestamp", "The time of this attempt, in seconds since 1970."),
        (
            "webhook-signature",
            "A Standard Webhooks signature for each secret, separated by spaces.",
        ),
    ];
    let headers = headers.map(|(name, description)| {
        ParameterBuilder::new()
            .name(name)
            .parameter_in(ParameterIn::Header)
            .required(Required::True)
            .description(Some(description))
            .schema(Some(String::schema()))
            .build()
    });
    let body = RequestBodyBuilder::new().required(Some(Required::True)).content(
        "application/json",
        Content::new(Some(Ref::from_schema_name(Announcement::name()))),
    );
    OperationBuilder::new()
        .operation_id(Some(event.replace('.', "_")))
        .summary(Some(summary))
        .tag("webhooks")
        // The signature stands in for the API token.
        .security(SecurityRequirement::default())
        .parameters(Some(headers))
        .request_body(Some(body.build()))
        .response("2XX", Response::new("The event was heard"))
        .response("410", Response::new("Post nothing more until shiponce restarts"))
        .response("default", Response::new("Post it again later, and not before any Retry-After"))
        .build()
}
