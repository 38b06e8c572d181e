//! The route for one label's file.

use axum::{
    extract::{Extension as Shared, Path, rejection::PathRejection},
    http::{
        HeaderName, StatusCode,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    },
    response::IntoResponse,
};
use shiponce_domain::{LabelFile, LabelFormat, OrderId};
use utoipa_axum::routes;

use super::{
    App, Role,
    auth::Private,
    desk::no_such_order,
    shipments::{InPath, Service},
};
use crate::{
    order::{Order, booking::LabelName},
    problem::Problem,
};

pub(super) const ERASED: &str = "the label is older than SHIPONCE_KEEP_LABELS, and has been erased";

pub(super) fn router() -> Private {
    Private::default().route(Role::Read, routes!(label))
}

/// Download a label
///
/// The file is served with the type that its content shows, and with `nosniff`. It is a 404 while
/// there is none. A label is not served while its void is `pending` or `unknown`.
#[utoipa::path(
    get, path = "/api/shipments/{order_id}/labels/{n}", tag = "labels",
    params(InPath, ("n" = u16, Path, minimum = 1, description = "From 1, in the order of the shipment's `labels`")),
    responses(
        (status = 200, description = "The file", content(("application/pdf"), ("image/png"), ("image/gif"), ("application/zpl"))),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn label(
    Shared(app): Service,
    path: Result<Path<(String, String)>, PathRejection>,
) -> Result<impl IntoResponse, Problem> {
    let Path((id, number)) = path.map_err(|_| no_such_order())?;
    let id: OrderId = id.try_into().map_err(|_| no_such_order())?;
    let order = app.runner.ledger.order(&id).await?.ok_or_else(no_such_order)?;
    let number = number.parse().unwrap_or(0);
    let file =
        app.label(&order, number).await?.map_err(|why| Problem::new(StatusCode::NOT_FOUND, why))?;
    Ok((
        file_headers(file.format(), &file_name(&format!("label-{number}"), &[id])),
        file.bytes().to_vec(),
    ))
}

/// A name that tells one download from the next, as `labels-A-1001-and-2-more` does.
pub(super) fn file_name(kind: &str, ids: &[OrderId]) -> String {
    let first = ids.first().map_or("", OrderId::as_str).trim_start_matches('#');
    let first = first.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    match ids.len() {
        ..=1 => format!("{kind}-{first}"),
        count => format!("{kind}-{first}-and-{}-more", count - 1),
    }
}

/// The bytes come from a carrier, so a browser must take them for their type and nothing else.
pub(super) fn file_headers(format: LabelFormat, name: &str) -> [(HeaderName, String); 3] {
    let extension = format.content_type().rsplit('/').next().unwrap_or_default();
    [
        (CONTENT_TYPE, format.content_type().into()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (CONTENT_DISPOSITION, format!("inline; filename=\"{name}.{extension}\"")),
    ]
}

impl App {
    /// The order's label with this number, from 1, or why it has none to print.
    pub(super) async fn label(
        &self,
        order: &Order,
        number: u16,
    ) -> Result<Result<LabelFile, String>, Problem> {
        let Some(booking) = order.printable() else {
            return Ok(Err(match (order.shipment(), &order.submission.details) {
                (None, _) => format!("the order is {}, so it has no label", order.state()),
                (_, None) => "the order was pruned, and its labels with it".into(),
                (_, Some(_)) => "its shipment is being voided, or may be void".into(),
            }));
        };
        let Some(entry) =
            usize::from(number).checked_sub(1).and_then(|index| booking.labels.get(index))
        else {
            return Ok(Err(match booking.labels.len() {
                0 => "the shipment has no label here; get it from the carrier".into(),
                1 => "there is no such label; the shipment has only label 1".into(),
                last => format!("there is no such label; the shipment has labels 1 to {last}"),
            }));
        };
        let bytes = self
            .runner
            .ledger
            .label_file(&order.id, &LabelName { shipment: booking.name.clone(), number })
            .await?;
        Ok(match (bytes, &entry.file, &entry.problem) {
            (Some(bytes), ..) => {
                LabelFile::new(bytes).map_err(|error| format!("the stored {error}"))
            }
            (None, Some(_), _) => Err(ERASED.into()),
            (None, None, Some(problem)) => Err(format!("the label is missing: {problem}")),
            (None, None, None) => Err("the label has not been fetched from the carrier yet".into()),
        })
    }
}
