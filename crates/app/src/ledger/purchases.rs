//! Keeps the table of purchases in step with the orders: one row for each shipment that an order has or had.

use std::collections::BTreeMap;

use shiponce_domain::OrderId;

use super::{
    database::{Pool, Transaction, either},
    listing::Listed,
    queue::Queue,
    row::storable,
};
use crate::{
    clock::Time,
    json::NameOr,
    order::{
        Order,
        booking::Booking,
        details::Details,
        edit::Change,
        rules::{Directory, Dispatch},
    },
};

/// What is known of a purchase only at its own time, so that a later edit never changes it.
struct Occasion {
    service: Option<String>,
    dispatch: Dispatch,
    at: Time,
}

/// Writes what `changes` alter of the orders' purchases, which for most edits is nothing.
pub(super) async fn update(
    transaction: &mut Transaction,
    directory: &dyn Directory,
    before: &BTreeMap<OrderId, Order>,
    changes: &[Change],
) -> sqlx::Result<()> {
    let mut rows = Vec::new();
    for Change { order, .. } in changes {
        let old = || before.get(&order.id).into_iter().flat_map(Order::bookings);
        for booking in order.bookings() {
            match old().find(|old| old.name == booking.name) {
                Some(old) if !has_news(old, booking) => continue,
                Some(_) => {}
                // An operator had given its tracking number as its id, and now it has the real one.
                None => {
                    let is_gone = |old: &&Booking| {
                        old.name.account == booking.name.account && !order.holds(&old.name)
                    };
                    if let Some(typed) = old().find(is_gone) {
                        rename(transaction, order, typed, booking).await?;
                    }
                }
            }
            rows.push(row(directory, order, booking, Occasion::now(directory, order, booking)));
        }
    }
    write(transaction, rows).await
}

fn has_news(old: &Booking, new: &Booking) -> bool {
    old.cost != new.cost
        || old.refund() != new.refund()
        || old.tracking_numbers().ne(new.tracking_numbers())
}

/// Lists the purchases of the orders that were stored before there was this table. It runs under the
/// migration lock, so nobody edits them meanwhile, and if it is interrupted the next start carries on.
pub(super) async fn catch_up(pool: &Pool, directory: &dyn Directory) -> sqlx::Result<()> {
    let listed_to = "SELECT purchases_listed_to FROM ledger";
    let next = "SELECT * FROM orders WHERE position > $1 ORDER BY position LIMIT 4096";
    let answers = "SELECT order_id, account, shipment_id, MIN(ended_at) FROM history
        WHERE shipment_id IS NOT NULL AND order_id IN (SELECT order_id FROM orders WHERE position > $1 AND position <= $2)
        GROUP BY order_id, account, shipment_id";
    let advance = "UPDATE ledger SET purchases_listed_to = $1";
    let mut position: Option<i64> =
        either!(pool, pool => sqlx::query_scalar(listed_to).fetch_one(pool).await)?;
    for batch in 1_u64.. {
        let Some(after) = position else { break };
        if batch % 25 == 0 {
            tracing::info!(position = after, "listing the stored orders' purchases");
        }
        let orders: Vec<Listed> =
            either!(pool, pool => sqlx::query_as(next).bind(after).fetch_all(pool).await)?;
        position = orders.last().map(|last| last.position);
        let answers: Vec<(String, String, String, Time)> = either!(pool, pool => {
            sqlx::query_as(answers).bind(after).bind(position).persistent(false).fetch_all(pool).await
        })?;
        let told_at: BTreeMap<_, _> = answers
            .iter()
            .map(|(order, account, id, at)| ((&**order, &**account, &**id), *at))
            .collect();
        let mut rows = Vec::new();
        // Nothing is known of a damaged order.
        for order in orders.into_iter().filter_map(|listed| listed.row.read().ok()) {
            for booking in order.bookings() {
                let name = (order.id.as_str(), booking.name.account.as_str(), &*booking.name.id);
                let occasion =
                    Occasion::past(directory, &order, booking, told_at.get(&name).copied());
                rows.push(row(directory, &order, booking, occasion));
            }
        }
        let mut transaction = Queue::begin(pool).await?;
        write(&mut transaction, rows).await?;
        either!(transaction, mut transaction => {
            sqlx::query(advance).bind(position).execute(&mut *transaction).await?;
            transaction.commit().await
        })?;
    }
    Ok(())
}

impl Occasion {
    /// Of a shipment that the order has just learnt of.
    fn now(directory: &dyn Directory, order: &Order, booking: &Booking) -> Self {
        let account = &booking.name.account;
        let usual = directory.terms(account).and_then(|terms| terms.gateway.usual_service());
        let is_outdated = order.is_outdated(booking) || booking.may_be_outdated;
        let details = details_of(order).filter(|_| !is_outdated);
        Self {
            service: booking.service.as_deref().or(usual).map(Into::into),
            dispatch: details.map(|it| directory.dispatch(&it, account)).unwrap_or_default(),
            // A look-up or an operator may find it long after the send that bought it.
            at: order.keys.quiet_since.map_or(order.updated_at, |sent| sent.min(order.updated_at)),
        }
    }

    /// Of one that an earlier release bought, and that a carrier's answer named at `told_at`. The settings
    /// may have changed since, so only what the order itself says counts.
    fn past(
        directory: &dyn Directory,
        order: &Order,
        booking: &Booking,
        told_at: Option<Time>,
    ) -> Self {
        let is_current = !order.is_outdated(booking) && booking.refund().is_none();
        let details = details_of(order).filter(|_| is_current).unwrap_or_default();
        let parcels = directory.reader().parcels(&details).ok().filter(|all| !all.is_empty());
        let grams = parcels.and_then(|all| all.iter().map(|it| it.grams().map(i64::from)).sum());
        let origin = if let Some(NameOr::Name(name)) = details.from { Some(name) } else { None };
        Self {
            service: booking.service.clone(),
            dispatch: Dispatch { origin, grams },
            at: told_at.or(booking.shipped_at).unwrap_or(order.updated_at),
        }
    }
}

fn details_of(order: &Order) -> Option<Details> {
    Details::from_stored(Some(order.submission.details.as_deref()?)).ok()
}

/// The values of a row, in the order in which [`write`] takes them.
fn row(
    directory: &dyn Directory,
    order: &Order,
    booking: &Booking,
    Occasion { service, dispatch, at }: Occasion,
) -> serde_json::Value {
    let (account, cost) = (&booking.name.account, booking.cost.as_ref().and_then(|it| it.money()));
    let numbers = serde_json::Value::from_iter(booking.tracking_numbers().map(storable));
    serde_json::json!([
        order.id.as_str(),
        account.as_str(),
        storable(&booking.name.id),
        service.as_deref().map(storable),
        dispatch.origin.as_deref().map(storable),
        dispatch.grams,
        numbers.to_string(),
        cost.map(|cost| cost.minor_units()),
        cost.map(|cost| cost.currency().code()),
        booking.refund(),
        at,
        directory.day_at(dispatch.origin.as_deref(), account, at).to_string(),
    ])
}

/// Binds the rows as the values of one JSON object, so that one prepared statement serves any number.
async fn write(transaction: &mut Transaction, rows: Vec<serde_json::Value>) -> sqlx::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let upsert = "INSERT INTO purchases
            (order_id, account, shipment_id, service, origin, grams, tracking_numbers, cost, currency, refund, bought_at, day)
        SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, CAST(value ->> 5 AS BIGINT), value ->> 6,
            CAST(value ->> 7 AS BIGINT), value ->> 8, value ->> 9, CAST(value ->> 10 AS BIGINT), value ->> 11
        FROM json_each(json($1)) WHERE TRUE
        ON CONFLICT (order_id, account, shipment_id) DO UPDATE SET tracking_numbers = excluded.tracking_numbers,
            cost = excluded.cost, currency = excluded.currency, refund = excluded.refund";
    let json = serde_json::to_string(&rows.into_iter().enumerate().collect::<BTreeMap<_, _>>())
        .map_err(|error| sqlx::Error::Encode(error.into()))?;
    either!(transaction, transaction => sqlx::query(upsert).bind(json).execute(&mut **transaction).await.map(drop))
}

async fn rename(
    transaction: &mut Transaction,
    order: &Order,
    typed: &Booking,
    real: &Booking,
) -> sqlx::Result<()> {
    // A manifest that holds the label must go on holding it.
    for update in [
        "UPDATE purchases SET shipment_id = $1 WHERE order_id = $2 AND account = $3 AND shipment_id = $4",
        "UPDATE manifest_labels SET shipment_id = $1 WHERE order_id = $2 AND account = $3 AND shipment_id = $4",
    ] {
        either!(&mut *transaction, open => {
            let query = sqlx::query(update).bind(storable(&real.name.id)).bind(order.id.as_str());
            query.bind(real.name.account.as_str()).bind(storable(&typed.name.id)).execute(&mut **open).await.map(drop)
        })?;
    }
    Ok(())
}
