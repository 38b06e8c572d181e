//! The route that lists, searches and exports orders.

use axum::{
    Json,
    extract::{Extension as Shared, RawQuery},
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use shiponce_domain::InvalidInput;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    App, Role,
    auth::Private,
    export,
    heavy::{self, Queue, Source},
    shipments::Service,
    view::ShipmentView,
};
use crate::{
    account::Accounts,
    checkout::origin,
    clock::Time,
    ledger::{Filter, Search},
    order::{AccountName, State, attention::Reason, tracking::Stage},
    problem::Problem,
    query::{list_parameter, query_parameter},
};

/// A count goes no further, so that it is as quick as a page.
const MOST_COUNTED: usize = 1000;

const PARAMETERS: &[&str] = &[
    "q",
    "order_ids",
    "state",
    "in_doubt",
    "booked_twice",
    "needs_person",
    "attention",
    "account",
    "tracking",
    "updated_since",
    "printed",
    "from",
    "parent",
    "shipped_since",
    "shipped_until",
    "order",
    "format",
    "limit",
    "after",
];

pub(super) fn router() -> Private {
    Private::default().route(Role::Read, routes!(list))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Page {
    /// In the order of their submission, or its reverse, or in that of `order_ids`.
    pub(crate) shipments: Vec<ShipmentView>,
    /// The orders on this page whose rows in the database cannot be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) damaged: Vec<String>,
    /// The cursor for `after`, or null on the last page.
    pub(crate) next: Option<String>,
}

/// The answer to `format=count`.
#[derive(Serialize, ToSchema)]
struct Count {
    /// How many orders match, up to 1,000.
    count: usize,
    /// Whether more match than were counted.
    has_more: bool,
}

/// List, search or export orders
///
/// An order must pass every filter. A time needs its offset, as in `2026-12-25T09:00:00Z`.
///
/// In a search, case, accents, width, spaces and a number's punctuation do not count. A name or
/// company is found from any of its first eight words, and a phone also in its national form. A
/// pruned order has only its ids. An order that shipped before prints were recorded matches neither
/// value of `printed`.
///
/// An export, or a page of large orders, is sent about 1 MiB at a time. If the database fails part
/// of the way, the connection breaks.
#[utoipa::path(
    get, path = "/api/shipments", tag = "shipments",
    params(
        ("q" = Option<String>, Query, max_length = 256, description = "The start of an order id, shipment id, tracking number, phone, e-mail address or postal code, or of any word of a name or company, whatever the case, the accents or a leading #"),
        ("order_ids" = Option<String>, Query, description = "Up to 500 whole ids, between spaces. They are listed in this order"),
        ("state" = Option<State>, Query),
        ("in_doubt" = Option<bool>, Query),
        ("booked_twice" = Option<bool>, Query),
        ("needs_person" = Option<bool>, Query, description = "Whether it has any reason for attention"),
        ("attention" = Option<Reason>, Query),
        ("account" = Option<String>, Query),
        ("tracking" = Option<String>, Query, description = "A tracking status or `stalled`, or several between commas"),
        ("updated_since" = Option<String>, Query, format = DateTime),
        ("printed" = Option<bool>, Query, description = "`false` selects the shipped orders whose labels wait to be printed"),
        ("from" = Option<String>, Query, description = "An origin's name"),
        ("parent" = Option<String>, Query, description = "An order's id. It selects that order's children, returns too"),
        ("shipped_since" = Option<String>, Query, format = DateTime, description = "Orders that got their current shipment at this time or later"),
        ("shipped_until" = Option<String>, Query, format = DateTime, description = "Orders that got their current shipment before this time"),
        ("order" = Option<String>, Query, pattern = "^(oldest|newest)?$", description = "Which submission comes first; `oldest` by default"),
        ("format" = Option<String>, Query, pattern = "^(json|csv|xlsx|count)?$", description = "`csv` and `xlsx` have every match, whatever the `limit`. `count` answers `{\"count\",\"has_more\"}`, counting up to 1,000"),
        ("limit" = Option<u64>, Query, minimum = 1, format = "integer", description = "100 by default; more than 500 gives 500"),
        ("after" = Option<String>, Query, pattern = "^[0-9]{0,18}$", description = "The previous page's `next`"),
    ),
    responses(
        (status = 200, description = "One page, or the whole export", content((Page = "application/json"), (String = "text/csv"), ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"))),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn list(
    Shared(app): Service,
    Shared(queue): Shared<Queue>,
    RawQuery(query): RawQuery,
) -> Result<Response, Problem> {
    let query = query.as_deref();
    refuse_others(query, PARAMETERS)?;
    let filter = filter(query, &app.runner.accounts)?;
    let (left, after) = paging(query)?;
    match query_parameter(query, "format")?.map(|name| name.trim().to_ascii_lowercase()).as_deref()
    {
        None | Some("json") => {}
        Some("csv") => return export::stream(app, queue, filter, after).await,
        Some("xlsx") => return export::workbook(&app, &filter, after).await,
        Some("count") => {
            let count = app.runner.ledger.count_matches(&filter, MOST_COUNTED + 1).await?;
            let count = Count { count: count.min(MOST_COUNTED), has_more: count > MOST_COUNTED };
            return Ok(Json(count).into_response());
        }
        Some(_) => {
            return Err(InvalidInput::new("format", "must be json, csv, xlsx or count").into());
        }
    }

    let listing = Listing {
        app,
        filter,
        after,
        left,
        damaged: Vec::new(),
        opening: Some(OPENING),
        has_orders: false,
    };
    Ok(([(CONTENT_TYPE, "application/json")], queue.stream(listing).await?).into_response())
}

/// How a [`Page`] begins as JSON.
const OPENING: &[u8] = br#"{"shipments":["#;

/// What remains of a [`Page`]. One of large orders would not fit in memory, so it is written in pieces.
struct Listing {
    app: App,
    filter: Filter,
    after: Option<i64>,
    /// How many more orders the page may have.
    left: u32,
    damaged: Vec<String>,
    /// Taken by the first piece.
    opening: Option<&'static [u8]>,
    /// Whether an order has been written, so that the next needs a comma.
    has_orders: bool,
}

impl Source for Listing {
    async fn next(mut self) -> Result<(Vec<u8>, Option<Self>), Problem> {
        let read = self.app.runner.ledger.page(&self.filter, self.after, self.left).await?;
        self.left -= u32::try_from(read.orders.len() + read.damaged.len()).unwrap_or(self.left);
        self.after = read.next;
        self.damaged.extend(read.damaged);

        let mut json = self.opening.take().unwrap_or_default().to_vec();
        for view in self.app.views(read.orders).await? {
            json.extend(std::mem::replace(&mut self.has_orders, true).then_some(b','));
            serde_json::to_writer(&mut json, &view).map_err(heavy::bug)?;
        }
        if self.left > 0 && self.after.is_some() {
            return Ok((json, Some(self)));
        }
        let next = self.after.map(|cursor| cursor.to_string());
        let ending = Page { shipments: Vec::new(), damaged: self.damaged, next };
        json.extend(&serde_json::to_vec(&ending).map_err(heavy::bug)?[OPENING.len()..]);
        Ok((json, None))
    }
}

/// A misspelt filter must not list everything.
pub(super) fn refuse_others(query: Option<&str>, known: &[&str]) -> Result<(), InvalidInput> {
    let mut names =
        form_urlencoded::parse(query.unwrap_or_default().as_bytes()).map(|(name, _)| name);
    names.find(|name| !known.contains(&&**name)).map_or(Ok(()), |name| {
        Err(InvalidInput::new(name, format!("is not a parameter; use {}", known.join(", "))))
    })
}

/// The size of the page, and the cursor that it begins after.
pub(super) fn paging(query: Option<&str>) -> Result<(u32, Option<i64>), InvalidInput> {
    let limit = limit(query)?;
    let after = parameter(query, "after", |text| {
        let cursor = text.parse().ok().filter(|cursor| *cursor >= 0);
        cursor.ok_or("must be the `next` of an earlier page")
    })?;
    Ok((limit.unwrap_or(100).min(500), after))
}

/// The size of the page that is asked for, which the route caps.
pub(super) fn limit(query: Option<&str>) -> Result<Option<u32>, InvalidInput> {
    parameter(query, "limit", |text| match text.parse::<u32>() {
        Ok(limit @ 1..) => Ok(limit),
        Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => Ok(u32::MAX),
        _ => Err("must be a whole number, 1 or more"),
    })
}

/// Any account's name, since one that is no longer configured may still have orders.
pub(super) fn account(query: Option<&str>) -> Result<Option<AccountName>, InvalidInput> {
    parameter(query, "account", |name| {
        name.to_ascii_lowercase().parse().map_err(|_| "must be an account's name")
    })
}

fn filter(query: Option<&str>, accounts: &Accounts) -> Result<Filter, InvalidInput> {
    let flag = |name| choice(query, name, ["false", "true"]);
    let (since, until) = (
        parameter(query, "shipped_since", parse_time)?,
        parameter(query, "shipped_until", parse_time)?,
    );
    let origin = |name: &str| {
        let (name, _) =
            origin::named(&accounts.origins, name).map_err(|it| it.cause().to_owned())?;
        let based_there = accounts.all().filter(|it| it.base.origin.as_ref() == Some(name));
        Ok::<_, String>(Search::origin(name, based_there.map(|it| &it.name)))
    };
    let searches = [
        parameter(query, "q", Search::parse)?,
        flag("printed")?.map(Search::printed),
        parameter(query, "from", origin)?,
        parameter(query, "parent", |id| {
            id.parse()
                .map(|id| Search::children_of(&id))
                .map_err(|it: InvalidInput| it.cause().to_owned())
        })?,
        since.or(until).map(|_| Search::shipped(since, until)),
    ];
    Ok(Filter {
        searches: searches.into_iter().flatten().collect(),
        order_ids: list_parameter(query, "order_ids")?.as_deref().map(parse_ids).transpose()?,
        state: parameter(query, "state", State::parse)?,
        in_doubt: flag("in_doubt")?,
        booked_twice: flag("booked_twice")?,
        needs_person: flag("needs_person")?,
        attention: parameter(query, "attention", Reason::parse)?,
        account: account(query)?,
        tracking: parameter(query, "tracking", Stage::parse_list)?,
        updated_since: parameter(query, "updated_since", parse_time)?,
        is_newest_first: choice(query, "order", ["oldest", "newest"])? == Some(true),
    })
}

fn parse_ids(text: &str) -> Result<Vec<String>, InvalidInput> {
    let ids: Vec<_> =
        text.split_whitespace().take(Filter::MOST_IDS + 1).map(String::from).collect();
    if ids.len() > Filter::MOST_IDS || text.contains('\0') {
        return Err(InvalidInput::new(
            "order_ids",
            "must be at most 500 order ids, between spaces",
        ));
    }
    Ok(ids)
}

pub(super) fn parse_time(text: &str) -> Result<Time, &'static str> {
    // An offset's `+` that was not percent-encoded arrives as a space.
    let with_plus =
        || text.rsplit_once(' ').and_then(|(time, offset)| format!("{time}+{offset}").parse().ok());
    let time: Option<jiff::Timestamp> = text.parse().ok().or_else(with_plus);
    time.map(Time::from).ok_or("must be a time with its offset, such as 2026-12-25T09:00:00Z")
}

/// Whether the parameter is the second of two words, rather than the first.
pub(super) fn choice(
    query: Option<&str>,
    name: &str,
    [no, yes]: [&str; 2],
) -> Result<Option<bool>, InvalidInput> {
    parameter(query, name, |text| match text.to_ascii_lowercase() {
        word if word == no || word == yes => Ok(word == yes),
        _ => Err(format!("must be {no} or {yes}")),
    })
}

pub(super) fn parameter<T, Cause: Into<String>>(
    query: Option<&str>,
    name: &str,
    parse: impl Fn(&str) -> Result<T, Cause>,
) -> Result<Option<T>, InvalidInput> {
    let parsed = query_parameter(query, name)?.map(|text| parse(text.trim()));
    parsed.transpose().map_err(|cause| InvalidInput::new(name, cause.into()))
}
