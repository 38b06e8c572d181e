//! The route that says which labels are on no manifest.

use axum::{Json, extract::Extension as Shared};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Role,
    auth::Private,
    details::{AddressBody, Origin},
    shipments::{Reply, Service},
};
use crate::{
    json::NameOr,
    manifest::{Manifest, day::Day},
    problem::Problem,
};

/// Enough to show on a Monday what was missed before a long weekend.
const DAYS_BACK: u32 = 4;

pub(super) fn router() -> Private {
    Private::default().route(Role::Read, routes!(end_of_day))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct EndOfDay {
    pub(crate) accounts: Vec<AccountDay>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct AccountDay {
    pub(crate) account: String,
    /// Why it makes no manifests, if it makes none.
    pub(crate) note: Option<String>,
    /// What closing the day would take, for each origin and ship date.
    pub(crate) closes: Vec<Close>,
    /// Today's labels that cannot go on a manifest.
    pub(crate) held_back: Vec<HeldBack>,
    /// The orders whose ship date passed in the last four days, and whose labels are on no manifest.
    pub(crate) missed: Vec<String>,
    /// How many labels have a ship date to come.
    pub(crate) later: usize,
}

impl AccountDay {
    pub(crate) fn has_leftovers(&self) -> bool {
        !(self.closes.is_empty() && self.held_back.is_empty() && self.missed.is_empty())
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Close {
    /// What to send as `from`.
    #[schema(value_type = Option<Origin>)]
    pub(crate) from: Option<NameOr<AddressBody>>,
    #[schema(format = Date)]
    pub(crate) ship_date: String,
    pub(crate) order_ids: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct HeldBack {
    pub(crate) order_id: String,
    pub(crate) reason: String,
}

/// Show which labels are on no manifest
#[utoipa::path(
    get, path = "/api/end-of-day", tag = "manifests",
    responses(
        (status = 200, description = "Each configured account", body = EndOfDay),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn end_of_day(Shared(app): Service) -> Reply<EndOfDay> {
    let close = |it: Manifest| Close {
        order_ids: it.entries.iter().map(|entry| entry.order_id.to_string()).collect(),
        ship_date: it.ship_date.to_string(),
        from: it.origin.map(|from| from.map(Into::into)),
    };
    let mut accounts = Vec::new();
    for account in app.runner.accounts.all() {
        let note = account.gateway().manifest_limits().err().map(|why| why.to_string());
        let Day { closes, held_back, missed, later } = match note {
            Some(_) => Day::default(),
            None => app.runner.ledger.day(&account.name, DAYS_BACK).await?,
        };
        let held_back =
            held_back.into_iter().map(|(id, reason)| HeldBack { order_id: id.to_string(), reason });
        accounts.push(AccountDay {
            account: account.name.to_string(),
            note,
            closes: closes.into_iter().map(close).collect(),
            held_back: held_back.collect(),
            missed: missed.iter().map(ToString::to_string).collect(),
            later,
        });
    }
    Ok(Json(EndOfDay { accounts }))
}
