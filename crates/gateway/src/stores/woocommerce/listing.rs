//! Lists the orders that have changed.
//!
//! WooCommerce pages by offset, and an order that changes moves to the end and shifts all the rest. So
//! each page begins at a time, not at an offset. Only a span of time that cannot be divided is paged by
//! offset, in the order of ids, with pages that overlap to show whether any order was shifted past.

use std::time::SystemTime;

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shiponce_domain::{
    ShippingError,
    store::{Change, ChangePage, Changes},
};

use super::api::WooCommerce;
use crate::{
    account::{DAMAGED, unsendable},
    stores::{
        line::senseless,
        text::{Text, shortened},
    },
};

const PAGE: usize = 100;
const OVERLAP: usize = 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cursor {
    /// Orders in the trash are in no other list, so theirs follows.
    is_of_trash: bool,
    place: Place,
}

/// Where a page begins. Times are seconds since 1970.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    /// At this second, or at the oldest order.
    From(Option<i64>),
    /// Between these seconds, at an offset that is thought to lie before the first id above `last_id`.
    Within { span: (i64, i64), last_id: u64, offset: usize },
}

struct Entry {
    id: u64,
    second: Option<i64>,
}

impl WooCommerce {
    pub(in crate::stores) async fn list_changes(
        &self,
        Changes { since, page }: &Changes,
    ) -> Result<ChangePage, ShippingError> {
        let start = since.and_then(second).map_or(Place::From(None), Place::from);
        let cursor = page.as_deref().map(serde_json::from_str).transpose();
        let Cursor { is_of_trash, place } = (cursor.map_err(|_| unsendable(DAMAGED))?)
            .unwrap_or(Cursor { is_of_trash: false, place: start });

        let mut query = place.query();
        let status = since.map_or(Some("processing"), |_| is_of_trash.then_some("trash"));
        query.extend(status.map(|status| ("status", status.into())));
        let query: Vec<_> = query.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let answer = self.get(&["orders"], &query).await?;
        let orders: Vec<Value> = answer.json()?;
        let (entries, mut changes): (Vec<_>, Vec<_>) = orders.iter().filter_map(read_entry).unzip();
        if entries.is_empty() && !orders.is_empty() {
            return Err(senseless("lists orders without ids"));
        }
        changes.retain(|it| {
            it.changed_at.and_then(second).is_none_or(|at| Some(at) >= since.and_then(second))
        });
        let next = match place.next(&entries, orders.len() >= PAGE, answer.at.and_then(second))? {
            Some(place) => Some(Cursor { is_of_trash, place }),
            None if status.is_none() => Some(Cursor { is_of_trash: true, place: start }),
            None => None,
        };
        let next = next.map(|cursor| serde_json::json!(cursor).to_string());
        Ok(ChangePage { changes, next, answered_at: answer.at })
    }
}

impl Place {
    fn from(second: i64) -> Self {
        night_of(second).map_or(Self::From(Some(second)), Self::within)
    }

    fn within(span: (i64, i64)) -> Self {
        Self::Within { span, last_id: 0, offset: 0 }
    }

    fn query(self) -> Vec<(&'static str, String)> {
        let mut query = vec![
            ("_fields", "id,number,status,date_modified_gmt".into()),
            ("per_page", PAGE.to_string()),
            ("order", "asc".into()),
            ("dates_are_gmt", "true".into()),
        ];
        // Both bounds are exclusive.
        let after = |second: i64| ("modified_after", bound(second - 1));
        match self {
            Self::From(second) => {
                query.extend(second.map(after));
                query.push(("orderby", "modified".into()));
            }
            Self::Within { span: (first, last), offset, .. } => query.extend([
                after(first),
                ("modified_before", bound(last + 1)),
                ("orderby", "id".into()),
                ("offset", offset.to_string()),
            ]),
        }
        query
    }

    fn next(
        self,
        entries: &[Entry],
        is_full: bool,
        now: Option<i64>,
    ) -> Result<Option<Self>, ShippingError> {
        Ok(Some(match self {
            Self::From(_) if !is_full => return Ok(None),
            Self::From(from) => {
                let mut seconds = entries.iter().filter_map(|entry| entry.second);
                let first =
                    seconds.next().ok_or_else(|| senseless("lists orders without dates"))?;
                let last = seconds.next_back().unwrap_or(first);
                if Some(last) < from {
                    return Err(senseless("ignores modified_after, which needs WooCommerce 5.8"));
                } else if last == first || Some(last) == from {
                    Self::within(night_of(last).unwrap_or((last, last)))
                } else {
                    Self::from(last)
                }
            }
            Self::Within { span, last_id, offset } => {
                if offset > 0 && entries.first().is_none_or(|first| first.id > last_id) {
                    Self::Within { span, last_id, offset: offset.saturating_sub(PAGE / 2) }
                } else if !is_full {
                    return Ok(now.is_none_or(|now| span.1 < now).then(|| Self::from(span.1 + 1)));
                } else if offset as u64 > last_id.saturating_add(PAGE as u64) {
                    // More orders cannot come before an id than there are smaller ids.
                    return Err(senseless("ignores offset"));
                } else {
                    let last_id = entries.iter().map(|entry| entry.id).fold(last_id, u64::max);
                    Self::Within { span, last_id, offset: offset + PAGE - OVERLAP }
                }
            }
        }))
    }
}

/// The first and the last second of the night that `second` is in, if no bound may lie in that night.
///
/// WordPress reads a bound in the shop's own zone, even one in UTC. If the clocks there skip that time, it
/// moves the bound by an hour, and that hour's orders go missing. Every zone skips its hour between 23:00
/// and 04:00, in a night that ends on a Friday, a Saturday or a Sunday.
fn night_of(second: i64) -> Option<(i64, i64)> {
    const HOUR: i64 = 3600;
    let midnight = (second + HOUR + 1).div_euclid(24 * HOUR) * 24 * HOUR;
    let day = Offset::UTC.to_datetime(Timestamp::from_second(midnight).ok()?).weekday();
    let night = (midnight - HOUR - 1, midnight + 4 * HOUR);
    (day.to_monday_one_offset() >= 5 && second <= night.1).then_some(night)
}

fn second(time: SystemTime) -> Option<i64> {
    Some(Timestamp::try_from(time).ok()?.as_second())
}

/// UTC without a Z. With one, WooCommerce moves the bound by the shop's own offset, and orders go missing.
fn bound(second: i64) -> String {
    Timestamp::from_second(second).unwrap_or_default().strftime("%Y-%m-%dT%H:%M:%S").to_string()
}

/// A field whose name ends in `_gmt`.
pub(super) fn read_time(text: &str) -> Option<Timestamp> {
    Offset::UTC.to_timestamp(text.trim_end_matches('Z').parse::<DateTime>().ok()?).ok()
}

/// Only the id is needed, so that an order with a damaged field is still listed.
fn read_entry(order: &Value) -> Option<(Entry, Change)> {
    let text = |name: &str| order.get(name).and_then(|it| Text::deserialize(it).ok());
    let id: u64 = text("id")?.0.parse().ok()?;
    let changed_at = text("date_modified_gmt").and_then(|it| read_time(&it.0));
    let change = Change {
        id: id.to_string(),
        number: shortened(&text("number").unwrap_or_default().0),
        changed_at: changed_at.map(SystemTime::from),
        is_open: text("status").is_none_or(|status| status.0 == "processing"),
    };
    Some((Entry { id, second: changed_at.map(|it| it.as_second()) }, change))
}
