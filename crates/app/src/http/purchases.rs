//! The route that lists and exports the labels that were bought.

use axum::{
    Json,
    extract::{Extension as Shared, RawQuery},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use shiponce_domain::{InvalidInput, Money};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    App, Role,
    auth::Private,
    heavy::{self, Queue, Source},
    listing::{account, paging, parameter, parse_time, refuse_others},
    sheet::{MOST_IN_A_WORKBOOK, MOST_WORKBOOK_TEXT, Sheet, with_rows},
    shipments::Service,
};
use crate::{
    ledger::{Bound, PurchaseFilter, StoredPurchase},
    order::{booking::RefundState, ship_date},
    outbox::announcement::Cost,
    problem::Problem,
};

const PARAMETERS: &[&str] = &["since", "until", "account", "refund", "format", "limit", "after"];
/// How many rows an export reads at a time.
const PIECE: u32 = 2000;
const SHEET: Sheet = Sheet {
    title: "Purchases",
    columns: &[
        "order_id",
        "account",
        "service",
        "from",
        "grams",
        "shipment_id",
        "tracking_numbers",
        "cost",
        "currency",
        "refund",
        "bought_at",
        "day",
    ],
    numbers: &["grams", "cost"],
};

pub(super) fn router() -> Private {
    Private::default().route(Role::Read, routes!(list_purchases))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Purchases {
    /// Oldest first.
    pub(crate) purchases: Vec<Purchase>,
    /// The cursor for `after`, or null on the last page.
    pub(crate) next: Option<String>,
}

/// One shipment that was bought, with all its parcels. It holds nothing personal, and outlasts a prune.
#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Purchase {
    pub(crate) order_id: String,
    pub(crate) account: String,
    pub(crate) service: Option<String>,
    /// The name of the configured origin that it leaves from, if it is one.
    pub(crate) from: Option<String>,
    /// Of all its parcels, if that is known.
    pub(crate) grams: Option<i64>,
    pub(crate) shipment_id: String,
    pub(crate) tracking_numbers: Vec<String>,
    /// Null if the carrier did not say.
    pub(crate) cost: Option<Cost>,
    /// Null unless it has been voided.
    pub(crate) refund: Option<RefundState>,
    #[schema(format = DateTime)]
    pub(crate) bought_at: String,
    /// The day of that at its origin.
    #[schema(format = Date)]
    pub(crate) day: String,
}

impl From<StoredPurchase> for Purchase {
    fn from(stored: StoredPurchase) -> Self {
        let currency = stored.currency.as_deref().and_then(|code| code.parse().ok());
        let cost = stored.cost.zip(currency).map(|(units, it)| Money::from_minor_units(units, it));
        Self {
            tracking_numbers: stored.tracking_numbers(),
            cost: cost.map(|cost| Cost {
                amount: cost.amount().to_string(),
                currency: cost.currency().to_string(),
            }),
            refund: stored.refund.and_then(|state| state.parse().ok()),
            bought_at: stored.bought_at.to_string(),
            order_id: stored.order_id,
            account: stored.account,
            service: stored.service,
            from: stored.origin,
            grams: stored.grams,
            shipment_id: stored.shipment_id,
            day: stored.day,
        }
    }
}

/// List or export the labels that were bought, voided ones and duplicates too
#[utoipa::path(
    get, path = "/api/purchases", tag = "spending",
    params(
        ("since" = Option<String>, Query, description = "The first day, as 2026-01-31, or a time with its offset. A day is that at each label's origin"),
        ("until" = Option<String>, Query, description = "The last day, which is included, or a time, which is not"),
        ("account" = Option<String>, Query),
        ("refund" = Option<RefundState>, Query, description = "Only voided labels whose refund is in this state. `pending` gives those that are still owed"),
        ("format" = Option<String>, Query, pattern = "^(json|csv|xlsx)?$", description = "`csv` and `xlsx` have every match, whatever the `limit`"),
        ("limit" = Option<u64>, Query, minimum = 1, format = "integer", description = "100 by default; more than 500 gives 500"),
        ("after" = Option<String>, Query, pattern = "^[0-9]{0,18}$", description = "The previous page's `next`"),
    ),
    responses(
        (status = 200, description = "One page, or the whole export", content((Purchases = "application/json"), (String = "text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"))),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn list_purchases(
    Shared(app): Service,
    Shared(queue): Shared<Queue>,
    RawQuery(query): RawQuery,
) -> Result<Response, Problem> {
    let query = query.as_deref();
    refuse_others(query, PARAMETERS)?;
    let (filter, (limit, after)) = (filter(query)?, paging(query)?);
    let mut pages = Pages { app, filter, after };
    let format = parameter(query, "format", |name| Ok::<_, String>(name.to_ascii_lowercase()))?;
    match format.as_deref() {
        None | Some("json") => {
            let purchases = pages.take(limit).await?;
            let next = pages.after.map(|cursor| cursor.to_string());
            Ok(Json(Purchases { purchases, next }).into_response())
        }
        Some("csv") => {
            Ok(SHEET.csv(queue.stream(Export { pages, header: SHEET.csv_header() }).await?))
        }
        Some("xlsx") => SHEET.workbook(pages.rows_for_a_workbook().await?).await,
        Some(_) => Err(InvalidInput::new("format", "must be json, csv or xlsx").into()),
    }
}

pub(super) fn filter(query: Option<&str>) -> Result<PurchaseFilter, InvalidInput> {
    let bound = |text: &str| {
        let day = ship_date::read(text).ok().map(Bound::Day);
        day.or_else(|| parse_time(text).ok().map(Bound::Time)).ok_or(
            "must be a day such as 2026-12-25, or a time with its offset, such as 2026-12-25T09:00:00Z",
        )
    };
    Ok(PurchaseFilter {
        since: parameter(query, "since", bound)?,
        until: parameter(query, "until", bound)?,
        account: account(query)?,
        refund: parameter(query, "refund", |state| {
            state.parse().map_err(|_| "must be pending, granted, refused or unknown")
        })?,
    })
}

struct Pages {
    app: App,
    filter: PurchaseFilter,
    /// Once a page has been taken, there is none only if that was the last.
    after: Option<i64>,
}

impl Pages {
    async fn take(&mut self, limit: u32) -> Result<Vec<Purchase>, Problem> {
        let mut page =
            self.app.runner.ledger.purchases(&self.filter, self.after, limit + 1).await?;
        let has_more = page.len() > limit as usize;
        page.truncate(limit as usize);
        self.after = page.last().map(|last| last.position).filter(|_| has_more);
        Ok(page.into_iter().map(Into::into).collect())
    }

    async fn rows_for_a_workbook(mut self) -> Result<Vec<Vec<String>>, Problem> {
        let (mut rows, mut size) = (Vec::new(), 0);
        loop {
            let page = self.take(PIECE).await?.into_iter().map(cells);
            rows.extend(page.inspect(|row| size += row.iter().map(String::len).sum::<usize>()));
            if rows.len() > MOST_IN_A_WORKBOOK || size > MOST_WORKBOOK_TEXT {
                let cause = "xlsx takes at most 20,000 purchases and 16 MiB of text; shorten the period, or use csv";
                return Err(InvalidInput::new("format", cause).into());
            }
            if self.after.is_none() {
                return Ok(rows);
            }
        }
    }
}

/// What remains of an export as CSV.
struct Export {
    pages: Pages,
    /// Taken by the first piece.
    header: Vec<u8>,
}

impl Source for Export {
    async fn next(mut self) -> Result<(Vec<u8>, Option<Self>), Problem> {
        let rows = self.pages.take(PIECE).await?.into_iter().map(cells);
        let csv = with_rows(std::mem::take(&mut self.header), rows).map_err(heavy::bug)?;
        Ok((csv, self.pages.after.is_some().then_some(self)))
    }
}

/// The text of each of the sheet's columns. A cost that is not known is empty, and never 0.
fn cells(purchase: Purchase) -> Vec<String> {
    let (amount, currency) = purchase.cost.map(|it| (it.amount, it.currency)).unwrap_or_default();
    vec![
        purchase.order_id,
        purchase.account,
        purchase.service.unwrap_or_default(),
        purchase.from.unwrap_or_default(),
        purchase.grams.map(|grams| grams.to_string()).unwrap_or_default(),
        purchase.shipment_id,
        purchase.tracking_numbers.join(" "),
        amount,
        currency,
        purchase.refund.map_or("", Into::into).into(),
        purchase.bought_at,
        purchase.day,
    ]
}
