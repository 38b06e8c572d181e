//! Orders as CSV, which is read and sent a page at a time, or as a workbook.

use axum::response::Response;
use serde_json::{Value, json};
use shiponce_domain::InvalidInput;

use super::{
    App,
    heavy::{self, Queue, Source},
    sheet::{MOST_IN_A_WORKBOOK, MOST_WORKBOOK_TEXT, Sheet, with_rows},
};
use crate::{
    clock::Time,
    ledger::{Filter, OrderPage},
    order::{Order, booking::Booking, details::Details},
    outbox::announcement::Standing,
    problem::Problem,
};

const PAGE: u32 = 900;

const SHEET: Sheet = Sheet { title: "Shipments", columns: COLUMNS, numbers: &["cost"] };
const COLUMNS: &[&str] = &[
    "order_id",
    "state",
    "in_doubt",
    "reason",
    "name",
    "company",
    "phone",
    "email",
    "country",
    "postal_code",
    "region",
    "city",
    "line1",
    "line2",
    "method",
    "account",
    "service",
    "shipment_id",
    "tracking_number",
    "cost",
    "currency",
    "version",
    "created_at",
    "updated_at",
    "tracking_numbers",
    "shipped_at",
    "printed_at",
];

pub(super) async fn stream(
    app: App,
    queue: Queue,
    filter: Filter,
    after: Option<i64>,
) -> Result<Response, Problem> {
    let header = SHEET.csv_header();
    Ok(SHEET.csv(queue.stream(Export { app, filter, after, header }).await?))
}

/// What remains of an export.
struct Export {
    app: App,
    filter: Filter,
    after: Option<i64>,
    /// Taken by the first piece.
    header: Vec<u8>,
}

impl Source for Export {
    async fn next(mut self) -> Result<(Vec<u8>, Option<Self>), Problem> {
        let page = self.app.runner.ledger.page(&self.filter, self.after, PAGE).await?;
        let csv = with_rows(std::mem::take(&mut self.header), rows(&page)).map_err(heavy::bug)?;
        Ok((csv, page.next.map(|next| Self { after: Some(next), ..self })))
    }
}

pub(super) async fn workbook(
    app: &App,
    filter: &Filter,
    mut after: Option<i64>,
) -> Result<Response, Problem> {
    let ledger = &app.runner.ledger;
    let too_large = || {
        let cause =
            "xlsx takes at most 20,000 orders and 16 MiB of text; narrow the filter, or use csv";
        Problem::from(InvalidInput::new("format", cause))
    };
    if after.is_none()
        && ledger.count_matches(filter, MOST_IN_A_WORKBOOK + 1).await? > MOST_IN_A_WORKBOOK
    {
        return Err(too_large());
    }
    let (mut all, mut size) = (Vec::new(), 0);
    loop {
        let page = ledger.page(filter, after, PAGE).await?;
        all.extend(rows(&page).inspect(|row| size += row.iter().map(String::len).sum::<usize>()));
        if all.len() > MOST_IN_A_WORKBOOK || size > MOST_WORKBOOK_TEXT {
            return Err(too_large());
        }
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    SHEET.workbook(all).await
}

/// The text of each order's columns.
fn rows(page: &OrderPage) -> impl Iterator<Item = Vec<String>> {
    let damaged =
        |id| vec![json!({ "order_id": id, "reason": "its row in the database is damaged" })];
    page.orders.iter().map(fields).chain(page.damaged.iter().map(damaged)).map(|parts| {
        let cell = |column| match parts.iter().find_map(|part| part.get(column)) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
        };
        COLUMNS.iter().map(cell).collect()
    })
}

/// The objects that hold an order's columns. The first that has a column gives it.
fn fields(order: &Order) -> Vec<Value> {
    let standing = json!(Standing::new(order, Time::EPOCH));
    let numbers: Vec<_> =
        order.shipment().into_iter().flat_map(Booking::tracking_numbers).collect();
    let own = json!({
        "tracking_numbers": numbers.join(" "),
        "cost": standing["cost"]["amount"], "currency": standing["cost"]["currency"], "method": order.route.method,
        "created_at": order.created_at.to_string(), "updated_at": order.updated_at.to_string(),
    });
    vec![
        own,
        standing,
        json!(Details::from_stored(order.submission.details.as_deref()).unwrap_or_default().to),
    ]
}
