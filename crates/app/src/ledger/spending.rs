//! Pages and totals of the purchases that pass a filter.

use std::time::Duration;

use jiff::{Timestamp, civil::Date, tz::Offset};
use sqlx::AssertSqlSafe;

use super::{database::either, error::LedgerError, handle::Ledger};
use crate::{
    clock::Time,
    order::{AccountName, booking::RefundState},
};

/// No time zone is further than this from UTC.
const DAY: Duration = Duration::from_hours(26);
/// Costs are summed in two parts, above and below this, so that no sum can overflow.
const SPLIT: i64 = 1 << 32;

#[derive(Clone, Default)]
pub(crate) struct PurchaseFilter {
    pub(crate) since: Option<Bound>,
    pub(crate) until: Option<Bound>,
    pub(crate) account: Option<AccountName>,
    pub(crate) refund: Option<RefundState>,
}

/// One end of a period.
#[derive(Clone, Copy)]
pub(crate) enum Bound {
    /// The period includes the time at which it begins, but not that at which it ends.
    Time(Time),
    /// A day at each purchase's origin. The period includes both its first day and its last.
    Day(Date),
}

#[derive(sqlx::FromRow)]
pub(crate) struct StoredPurchase {
    pub(crate) position: i64,
    pub(crate) order_id: String,
    pub(crate) account: String,
    pub(crate) shipment_id: String,
    pub(crate) service: Option<String>,
    pub(crate) origin: Option<String>,
    pub(crate) grams: Option<i64>,
    #[sqlx(rename = "tracking_numbers")]
    numbers: String,
    /// In minor units.
    pub(crate) cost: Option<i64>,
    pub(crate) currency: Option<String>,
    pub(crate) refund: Option<String>,
    pub(crate) bought_at: Time,
    pub(crate) day: String,
}

impl StoredPurchase {
    pub(crate) fn tracking_numbers(&self) -> Vec<String> {
        serde_json::from_str(&self.numbers).unwrap_or_default()
    }
}

/// The purchases that are alike in all but their cost.
#[derive(sqlx::FromRow)]
pub(crate) struct PurchaseGroup {
    pub(crate) day: String,
    pub(crate) account: String,
    pub(crate) service: Option<String>,
    /// There is none if their cost is not known.
    pub(crate) currency: Option<String>,
    pub(crate) refund: Option<String>,
    pub(crate) labels: i64,
    high: Option<i64>,
    low: Option<i64>,
}

impl PurchaseGroup {
    /// In minor units.
    pub(crate) fn cost(&self) -> i128 {
        i128::from(self.high.unwrap_or(0)) * i128::from(SPLIT) + i128::from(self.low.unwrap_or(0))
    }
}

/// The column by which an index is to be searched.
#[derive(Clone, Copy)]
enum Search {
    ByTime,
    ByDay,
}

impl Ledger {
    /// Up to `limit` purchases, oldest first, beyond the one at the position `after`.
    pub(crate) async fn purchases(
        &self,
        filter: &PurchaseFilter,
        after: Option<i64>,
        limit: u32,
    ) -> Result<Vec<StoredPurchase>, LedgerError> {
        self.guard(async {
            let mut conditions = filter.conditions(Search::ByTime);
            if let Some(position) = after {
                let select = "SELECT bought_at FROM purchases WHERE position = $1";
                let at = either!(&self.reads, pool => sqlx::query_scalar(select).bind(position).fetch_optional(pool).await)?;
                let Some(Time(at)) = at else { return Ok(Vec::new()) };
                // It comes first, because of two lower bounds SQLite searches from the first.
                conditions = format!("bought_at >= {at} AND (bought_at > {at} OR position > {position}) AND {conditions}");
            }
            let select = format!("SELECT * FROM purchases WHERE {conditions} ORDER BY bought_at, position LIMIT {limit}");
            Ok(either!(&self.reads, pool => {
                sqlx::query_as(AssertSqlSafe(select)).bind(filter.account()).persistent(false).fetch_all(pool).await
            })?)
        })
        .await
    }

    pub(crate) async fn purchase_groups(
        &self,
        filter: &PurchaseFilter,
    ) -> Result<Vec<PurchaseGroup>, LedgerError> {
        let search = if filter.refund.is_some() { Search::ByTime } else { Search::ByDay };
        // Of a few refunds, it is quicker to sort them than to pass over every other purchase.
        let day = if filter.refund.is_some() { "day || ''" } else { "day" };
        let select = format!(
            "SELECT {day} AS day, account, service, currency, refund, COUNT(*) AS labels,
                CAST(SUM(cost / {SPLIT}) AS BIGINT) AS high, CAST(SUM(cost % {SPLIT}) AS BIGINT) AS low
            FROM purchases WHERE {} GROUP BY 1, account, service, currency, refund",
            filter.conditions(search)
        );
        self.guard(async {
            Ok(either!(&self.reads, pool => {
                sqlx::query_as(AssertSqlSafe(select)).bind(filter.account()).persistent(false).fetch_all(pool).await
            })?)
        })
        .await
    }
}

impl PurchaseFilter {
    /// The one value that its conditions take, which is empty for every account.
    fn account(&self) -> &str {
        self.account.as_ref().map_or("", AccountName::as_str)
    }

    /// A period in days also limits the time, and the other way round, so that either index can serve.
    fn conditions(&self, search: Search) -> String {
        // In this form a condition fits no index, and PostgreSQL can still tell how many rows pass it.
        let unindexed = |condition: String| format!("({condition}) IS TRUE");
        let end = |bound, Time(at), day, [time_is, day_is]: [&str; 2]| {
            let (time, day) =
                (format!("bought_at {time_is} {at}"), format!("day {day_is} '{day}'"));
            match (search, bound) {
                (Search::ByTime, Bound::Time(_)) => time,
                (Search::ByDay, Bound::Day(_)) => day,
                (Search::ByTime, Bound::Day(_)) => format!("{time} AND {}", unindexed(day)),
                (Search::ByDay, Bound::Time(_)) => format!("{day} AND {}", unindexed(time)),
            }
        };
        let since = self.since.map(|bound| match bound {
            Bound::Time(at) => end(bound, at, day_in_utc(at - DAY), [">=", ">="]),
            Bound::Day(first) => end(bound, start_in_utc(first) - DAY, first, [">=", ">="]),
        });
        let until = self.until.map(|bound| match bound {
            Bound::Time(at) => end(bound, at, day_in_utc(at + DAY), ["<", "<="]),
            Bound::Day(last) => end(bound, start_in_utc(last) + 2 * DAY, last, ["<", "<="]),
        });
        let refund = self.refund.map(|state| format!("refund = '{}'", <&str>::from(state)));
        let account = if self.account.is_some() { "account = $1" } else { "$1 = ''" };
        let conditions = [since, until, refund, Some(unindexed(account.into()))];
        conditions.into_iter().flatten().collect::<Vec<_>>().join(" AND ")
    }
}

fn day_in_utc(Time(time): Time) -> Date {
    Offset::UTC
        .to_datetime(Timestamp::from_microsecond(time.max(0)).unwrap_or(Timestamp::MAX))
        .date()
}

fn start_in_utc(day: Date) -> Time {
    let beyond = if day.year() < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Offset::UTC.to_timestamp(day.into()).unwrap_or(beyond).into()
}
