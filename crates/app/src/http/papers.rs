//! The routes for packing slips and pick lists.

use axum::{
    extract::Extension as Shared,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use serde_json::value::RawValue;
use shiponce_domain::OrderId;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    App, JsonBody, Role,
    auth::Private,
    batch::{MOST_ORDERS, field, order_ids_schema, read_ids},
    labels::file_name,
    shipments::Service,
};
use crate::{
    order::{Order, details::Details, edit::Refusal},
    printing::papers::{PickList, document, slip},
    problem::Problem,
};

/// The most bytes of details that one page is made from.
const LARGEST: usize = 8 << 20;

pub(super) fn router() -> Private {
    Private::default().route(Role::Read, routes!(slips)).route(Role::Read, routes!(pick_list))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PapersBody {
    #[serde(default, deserialize_with = "crate::json::list::<MOST_ORDERS, _, _>")]
    #[schema(required, schema_with = order_ids_schema)]
    order_ids: Option<Vec<Box<RawValue>>>,
}

/// Print packing slips
///
/// It takes up to 500 orders. Each slip has its order's id as a Code 128 barcode.
#[utoipa::path(
    post, path = "/api/slips", tag = "drafts", request_body = PapersBody,
    responses(
        (status = 200, description = "A page for each order, in the order asked for", content((String = "text/html"))),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn slips(
    Shared(app): Service,
    JsonBody(body): JsonBody<PapersBody>,
) -> Result<Response, Problem> {
    let (ids, mut slips) = (read_ids(body.order_ids)?, Vec::new());
    let title = |name: &str| {
        let method = app.runner.accounts.methods.iter().find(|method| method.name == name);
        method.and_then(|method| method.title.clone()).unwrap_or_else(|| name.into())
    };
    app.each_order(&ids, |order, details| {
        let method = order.route.method.as_deref().map(title);
        slips.push(slip(&order.id, method.as_deref(), &details));
    })
    .await?;
    Ok(page(&file_name("slips", &ids), document("Packing slips", &slips)))
}

/// Print a pick list
#[utoipa::path(
    post, path = "/api/pick-list", tag = "drafts", request_body = PapersBody,
    responses(
        (status = 200, description = "Each item of these orders, with its total", content((String = "text/html"))),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn pick_list(
    Shared(app): Service,
    JsonBody(body): JsonBody<PapersBody>,
) -> Result<Response, Problem> {
    let (ids, mut list) = (read_ids(body.order_ids)?, PickList::default());
    app.each_order(&ids, |order, details| list.add(&order.id, details)).await?;
    Ok(page(&file_name("pick-list", &ids), document("Pick list", &[list.section()])))
}

impl App {
    async fn each_order(
        &self,
        ids: &[OrderId],
        mut take: impl FnMut(&Order, Details),
    ) -> Result<(), Problem> {
        let mut size = 0;
        for (index, id) in ids.iter().enumerate() {
            let refuse = |why| {
                Problem::from(Refusal::Conflict(format!("the order {id} {why}")))
                    .about(field(index))
            };
            let order =
                self.runner.ledger.order(id).await?.ok_or_else(|| refuse("does not exist"))?;
            let details =
                order.submission.details.as_deref().ok_or_else(|| refuse("was pruned"))?;
            size += details.len();
            if size > LARGEST {
                return Err(refuse(
                    "would take the page past 8 MiB; ask for fewer orders at a time",
                ));
            }
            take(&order, Details::from_stored(Some(details))?);
        }
        Ok(())
    }
}

fn page(name: &str, html: String) -> Response {
    let disposition = format!("attachment; filename=\"{name}.html\"");
    ([(CONTENT_TYPE, "text/html; charset=utf-8"), (CONTENT_DISPOSITION, &disposition)], html)
        .into_response()
}
