//! The route that sums up what labels have cost.

use std::collections::BTreeMap;

use axum::{
    Json,
    extract::{Extension as Shared, RawQuery},
};
use serde::{Deserialize, Serialize};
use shiponce_domain::{Currency, Decimal};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    Role,
    auth::Private,
    listing::refuse_others,
    purchases::filter,
    shipments::{Reply, Service},
};
use crate::{
    ledger::{PurchaseFilter, PurchaseGroup},
    order::booking::RefundState,
    problem::Problem,
};

pub(super) fn router() -> Private {
    Private::default().route(Role::Read, routes!(spending))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Spending {
    pub(crate) total: Total,
    /// Oldest first. A day without a purchase is left out.
    pub(crate) days: Vec<DayTotal>,
    pub(crate) accounts: Vec<AccountTotal>,
    pub(crate) services: Vec<ServiceTotal>,
    /// The voided labels whose refund is pending, whenever they were bought.
    pub(crate) refunds_owed: Total,
}

/// What some labels cost.
#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Total {
    /// How many were bought, voided ones too. A shipment counts once, however many parcels it has.
    pub(crate) labels: i64,
    /// How many of them have been voided.
    pub(crate) voided: i64,
    /// How many of them have no known cost. They are in none of the amounts.
    pub(crate) unknown_cost: i64,
    /// One for each currency, because different ones are never added.
    pub(crate) amounts: Vec<Amounts>,
}

/// Exact decimals, in major units.
#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Amounts {
    #[schema(example = "USD")]
    pub(crate) currency: String,
    /// How many labels were billed in it.
    pub(crate) labels: i64,
    /// What they cost when they were bought.
    pub(crate) cost: String,
    /// The part of that whose refund was granted.
    pub(crate) refunded: String,
    /// `cost` less `refunded`.
    pub(crate) net: String,
    /// The part of `net` whose refund is pending.
    pub(crate) owed: String,
    /// The part of `net` that was voided, and whose refund is unknown.
    pub(crate) unconfirmed: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct DayTotal {
    /// At each label's origin.
    #[schema(format = Date)]
    pub(crate) day: String,
    #[serde(flatten)]
    pub(crate) total: Total,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct AccountTotal {
    pub(crate) account: String,
    #[serde(flatten)]
    pub(crate) total: Total,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct ServiceTotal {
    pub(crate) account: String,
    /// Null where none is known.
    pub(crate) service: Option<String>,
    /// Its name for customers, if the profile has one.
    pub(crate) title: Option<String>,
    #[serde(flatten)]
    pub(crate) total: Total,
}

/// What labels have cost, by day, account and service, and the refunds that are still owed
#[utoipa::path(
    get, path = "/api/spending", tag = "spending",
    params(
        ("since" = Option<String>, Query, description = "The first day, as 2026-01-31, or a time with its offset. A day is that at each label's origin"),
        ("until" = Option<String>, Query, description = "The last day, which is included, or a time, which is not"),
        ("account" = Option<String>, Query),
    ),
    responses(
        (status = 200, description = "The totals of what `/api/purchases` lists", body = Spending),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn spending(Shared(app): Service, RawQuery(query): RawQuery) -> Reply<Spending> {
    refuse_others(query.as_deref(), &["since", "until", "account"])?;
    let (ledger, accounts, filter) =
        (&app.runner.ledger, &app.runner.accounts, filter(query.as_deref())?);
    let groups = ledger.purchase_groups(&filter).await?;
    let pending =
        PurchaseFilter { refund: Some(RefundState::Pending), since: None, until: None, ..filter };
    let service = |((account, service), total): ((&String, &Option<String>), _)| {
        let known = accounts.named(account).ok().zip(service.as_deref());
        let title = known.and_then(|(it, code)| it.gateway().service_title(code)).map(Into::into);
        ServiceTotal { account: account.clone(), service: service.clone(), title, total }
    };
    let refunds_owed = Total::of(&Vec::from_iter(&ledger.purchase_groups(&pending).await?));
    Ok(Json(Spending {
        total: Total::of(&Vec::from_iter(&groups)),
        days: totals_by(&groups, |it| &it.day)
            .map(|(day, total)| DayTotal { day: day.clone(), total })
            .collect(),
        accounts: totals_by(&groups, |it| &it.account)
            .map(|(account, total)| AccountTotal { account: account.clone(), total })
            .collect(),
        services: totals_by(&groups, |it| (&it.account, &it.service)).map(service).collect(),
        refunds_owed,
    }))
}

fn totals_by<'a, K: Ord>(
    groups: &'a [PurchaseGroup],
    key: impl Fn(&'a PurchaseGroup) -> K,
) -> impl Iterator<Item = (K, Total)> {
    split(groups, |group| Some(key(group))).into_iter().map(|(key, its)| (key, Total::of(&its)))
}

/// The groups that have each key.
fn split<'a, K: Ord>(
    groups: impl IntoIterator<Item = &'a PurchaseGroup>,
    key: impl Fn(&'a PurchaseGroup) -> Option<K>,
) -> BTreeMap<K, Vec<&'a PurchaseGroup>> {
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for (key, group) in groups.into_iter().filter_map(|group| Some((key(group)?, group))) {
        parts.entry(key).or_default().push(group);
    }
    parts
}

impl Total {
    fn of(groups: &[&PurchaseGroup]) -> Self {
        let labels = groups.iter().map(|it| it.labels).sum();
        let by_currency = split(groups.iter().copied(), |it| it.currency.as_deref());
        let amounts: Vec<_> = (by_currency.into_iter())
            .filter_map(|(code, its)| Some(Amounts::of(code.parse().ok()?, &its)))
            .collect();
        Self {
            labels,
            voided: groups.iter().filter(|it| it.refund.is_some()).map(|it| it.labels).sum(),
            unknown_cost: labels - amounts.iter().map(|it| it.labels).sum::<i64>(),
            amounts,
        }
    }
}

impl Amounts {
    fn of(currency: Currency, groups: &[&PurchaseGroup]) -> Self {
        let with_refund = |state: RefundState| -> i128 {
            let its = groups.iter().filter(|it| it.refund.as_deref() == Some(state.into()));
            its.map(|it| it.cost()).sum()
        };
        // It would take billions of labels, each at the greatest cost, to pass what a decimal holds.
        let amount = |units| {
            let decimal = Decimal::try_from_i128_with_scale(units, currency.decimals());
            decimal.unwrap_or(Decimal::MAX).to_string()
        };
        let cost: i128 = groups.iter().map(|it| it.cost()).sum();
        let refunded = with_refund(RefundState::Granted);
        Self {
            currency: currency.to_string(),
            labels: groups.iter().map(|it| it.labels).sum(),
            cost: amount(cost),
            refunded: amount(refunded),
            net: amount(cost - refunded),
            owed: amount(with_refund(RefundState::Pending)),
            unconfirmed: amount(with_refund(RefundState::Unknown)),
        }
    }
}
