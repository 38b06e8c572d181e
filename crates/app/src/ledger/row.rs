//! Orders and history entries as table rows.

use std::{error::Error, num::NonZeroU32, time::Duration};

use serde::{Serialize, de::DeserializeOwned};
use shiponce_domain::PreparedShipment;
use sqlx::QueryBuilder;

use super::{
    database::{Either, Transaction},
    error::LedgerError,
};
use crate::{
    clock::{Time, micros},
    order::{
        AccountName, Effort, JobId, Order, State, Submission,
        booking::Booking,
        history::{Entry, Kind},
        key::{Frozen, Key, Keys, Via},
        phase::{Attempt, Open, Phase, Shipped},
        route::Route,
    },
    retry::doubt::Doubt,
};

/// Declares a row's struct and its upsert from one list of columns, so that they cannot disagree.
macro_rules! row {
    (
        $row:ident in $table:literal, $upsert:ident on $conflict:literal where $condition:literal,
        { $first:ident: $first_type:ty, $($column:ident: $type:ty,)* }
    ) => {
        #[derive(sqlx::FromRow)]
        pub(super) struct $row {
            pub(super) $first: $first_type,
            $($column: $type,)*
        }

        /// Returns how many rows were written.
        pub(super) async fn $upsert(transaction: &mut Transaction, rows: &[$row]) -> sqlx::Result<u64> {
            if rows.is_empty() {
                return Ok(0);
            }
            let insert = concat!("INSERT INTO ", $table, " (", stringify!($first $(, $column)*), ") ");
            let update = concat!(
                " ON CONFLICT (", $conflict, ") DO UPDATE SET ", stringify!($($column = excluded.$column),*), " WHERE ", $condition
            );
            Ok(match transaction {
                Either::Sqlite(transaction) => {
                    let mut query = QueryBuilder::new(insert);
                    query.push_values(rows, |mut values, row| {
                        values.push_bind(&row.$first)$(.push_bind(&row.$column))*;
                    });
                    query.push(update).build().execute(&mut **transaction).await?.rows_affected()
                }
                // With an array for each column, one plan serves any number of rows.
                Either::Postgres(transaction) => {
                    let mut query = QueryBuilder::new(insert);
                    query.push("SELECT * FROM unnest(").push_bind(Vec::from_iter(rows.iter().map(|row| &row.$first)));
                    $(query.push(", ").push_bind(Vec::from_iter(rows.iter().map(|row| &row.$column)));)*
                    query.push(")").push(update).build().execute(&mut **transaction).await?.rows_affected()
                }
            })
        }
    };
}

// The condition makes each write a compare-and-set: it fails if the order has changed since it was read.
row! {
    OrderRow in "orders", write_orders on "order_id" where "orders.version = excluded.version - 1",
    {
        order_id: String,
        version: i64,
        state: String,
        reason: Option<String>,
        in_doubt: bool,
        digest: Vec<u8>,
        details: Option<String>,
        key_number: i64,
        is_key_finished: bool,
        request: Option<String>,
        on_doubt: Option<String>,
        key_retention: Option<i64>,
        first_sent_at: Option<Time>,
        attempts_used: i64,
        ages_from: Time,
        due_at: Option<Time>,
        wake_job: Option<JobId>,
        running_kind: Option<String>,
        running_since: Option<Time>,
        quiet_since: Option<Time>,
        shipment_id: Option<String>,
        tracking_number: Option<String>,
        label_url: Option<String>,
        duplicates: Option<String>,
        last_entry: i64,
        created_at: Time,
        updated_at: Time,
        account: String,
        doubt: Option<String>,
        is_tried: bool,
        is_withdrawn: bool,
        running_entry: Option<i64>,
        running_token: Option<i64>,
        look_up_form: Option<String>,
        booked_at: Option<Time>,
        announced_at: Option<Time>,
        given_fields: Option<String>,
        method: Option<String>,
        service: Option<String>,
        route: Option<String>,
        booking: Option<String>,
        voided: Option<String>,
        last_unwanted_key: i64,
        host: Option<String>,
        not_ours: Option<String>,
        attention: Option<String>,
        replacement: Option<String>,
        keys_left_in_doubt: i64,
        ship_date: Option<String>,
        draft: Option<String>,
        bought_digest: Option<Vec<u8>>,
        parent: Option<String>,
        is_return: bool,
        store: Option<String>,
        store_key: Option<String>,
        store_order: Option<String>,
        store_alarm_at: Option<Time>,
    }
}

// A late shipment id replaces the entry that gave its attempt up for dead.
row! {
    EntryRow in "history", write_entries on "order_id, number" where "TRUE",
    {
        order_id: String,
        number: i64,
        kind: String,
        key_number: i64,
        started_at: Time,
        ended_at: Time,
        class: Option<String>,
        may_have_booked: bool,
        status: Option<i64>,
        shipment_id: Option<String>,
        detail: Option<String>,
        carrier_message: Option<String>,
        token_name: Option<String>,
        account: String,
    }
}

impl From<&Order> for OrderRow {
    fn from(order: &Order) -> Self {
        let Order { submission, phase, route, keys, effort, .. } = order;
        let (open, attempt, shipped) = (phase.open(), phase.attempt(), phase.shipped());
        let (frozen, shipment) = (keys.frozen.as_ref(), order.shipment());
        Self {
            order_id: order.id.as_str().into(),
            version: order.version,
            digest: submission.digest.clone(),
            details: submission.details.clone(),
            given_fields: submission.given_fields.clone(),
            bought_digest: submission.bought_digest.clone(),
            parent: submission.parent.clone(),
            is_return: submission.is_return,
            state: name(phase.state()),
            draft: phase.draft().map(|draft| serde_json::json!(draft).to_string()),
            in_doubt: phase.doubt().is_some(),
            doubt: phase.doubt().map(|doubt| doubt.to_string()),
            due_at: open.map(|open| open.due_at),
            wake_job: open.and_then(|open| open.job),
            running_kind: attempt.map(|it| name(it.call)),
            running_since: attempt.map(|it| it.started_at),
            running_entry: attempt.map(|it| it.entry.into()),
            running_token: attempt.map(|it| it.token),
            booking: shipment.map(|booking| serde_json::json!(booking).to_string()),
            shipment_id: shipment.map(|it| storable(&it.name.id)),
            tracking_number: shipment.and_then(|it| it.tracking_number.as_deref()).map(storable),
            label_url: shipped.and_then(|it| it.label_url.as_deref()).map(storable),
            booked_at: shipped.and_then(|it| it.booked_at),
            reason: order.reason.as_deref().map(storable),
            is_withdrawn: order.is_withdrawn,
            method: route.method.clone(),
            account: route.via.account.to_string(),
            service: route.via.service.clone(),
            route: json_list(&route.choices),
            key_number: keys.current.get().into(),
            is_key_finished: keys.is_finished,
            quiet_since: keys.quiet_since,
            last_unwanted_key: keys.last_outdated.into(),
            request: frozen.map(|it| it.request.as_str().into()),
            on_doubt: frozen.map(|it| it.on_doubt.as_str().into()),
            key_retention: frozen.map(|it| micros(it.key_retention)),
            look_up_form: frozen.and_then(|it| it.look_up_form.clone()),
            first_sent_at: frozen.map(|it| it.first_sent_at),
            host: frozen.and_then(|it| it.host.clone()),
            ship_date: frozen.and_then(|it| it.ship_date).map(|date| date.to_string()),
            attempts_used: effort.attempts_used.into(),
            is_tried: effort.ages_from.is_some(),
            ages_from: effort.ages_from.unwrap_or_default(),
            duplicates: json_list(&order.duplicates),
            voided: json_list(&order.voided),
            not_ours: json_list(&order.not_ours),
            attention: (!order.attention.is_empty()).then(|| {
                order.attention.iter().fold(" ".into(), |all: String, it| format!("{all}{it} "))
            }),
            replacement: order.replacement.as_ref().map(|it| serde_json::json!(it).to_string()),
            keys_left_in_doubt: effort.keys_left_in_doubt.into(),
            store: order.store.as_ref().map(|link| serde_json::json!(link).to_string()),
            store_key: order.store.as_ref().map(|link| link.key.clone()),
            store_order: order.store.as_ref().map(|link| link.id.clone()),
            store_alarm_at: order.store.as_ref().and_then(|link| link.alarm?.at),
            last_entry: order.last_entry.into(),
            created_at: order.created_at,
            updated_at: order.updated_at,
            announced_at: order.announced_at,
        }
    }
}

impl OrderRow {
    pub(super) fn read(self) -> Result<Order, LedgerError> {
        let id = self.order_id.clone();
        self.decode()
            .map_err(|error| LedgerError::damage(format!("order {id} is damaged: {error}")))
    }

    fn decode(mut self) -> Result<Order, Box<dyn Error>> {
        let phase = self.take_phase()?;
        let frozen = match (self.request, self.on_doubt, self.key_retention, self.first_sent_at) {
            (Some(request), Some(on_doubt), Some(retention), Some(first_sent_at)) => Some(Frozen {
                request: PreparedShipment::new(request),
                on_doubt: on_doubt.parse()?,
                key_retention: Duration::from_micros(retention.try_into()?),
                look_up_form: self.look_up_form,
                first_sent_at,
                host: self.host,
                ship_date: self.ship_date.as_deref().map(str::parse).transpose()?,
            }),
            _ => None,
        };
        let duplicates = from_json_list::<StoredDuplicate>(self.duplicates)?;
        Ok(Order {
            id: self.order_id.try_into()?,
            version: self.version,
            submission: Submission {
                digest: self.digest,
                details: self.details,
                given_fields: self.given_fields,
                bought_digest: self.bought_digest,
                parent: self.parent,
                is_return: self.is_return,
            },
            phase,
            reason: self.reason,
            is_withdrawn: self.is_withdrawn,
            attention: (self.attention.iter().flat_map(|all| all.split_whitespace()))
                .map(str::parse)
                .collect::<Result<_, _>>()?,
            replacement: self.replacement.as_deref().map(serde_json::from_str).transpose()?,
            store: self.store.as_deref().map(serde_json::from_str).transpose()?,
            route: Route {
                method: self.method,
                via: Via { account: self.account.parse()?, service: self.service },
                choices: from_json_list(self.route)?,
            },
            keys: Keys {
                current: key_number(self.key_number)?,
                is_finished: self.is_key_finished,
                frozen,
                quiet_since: self.quiet_since,
                last_outdated: self.last_unwanted_key.try_into()?,
            },
            effort: Effort {
                attempts_used: self.attempts_used.try_into()?,
                ages_from: self.is_tried.then_some(self.ages_from),
                keys_left_in_doubt: self.keys_left_in_doubt.try_into()?,
            },
            duplicates: duplicates.into_iter().map(Into::into).collect(),
            voided: from_json_list(self.voided)?,
            not_ours: from_json_list(self.not_ours)?,
            last_entry: self.last_entry.try_into()?,
            created_at: self.created_at,
            updated_at: self.updated_at,
            announced_at: self.announced_at,
        })
    }

    fn take_phase(&mut self) -> Result<Phase, Box<dyn Error>> {
        // The first release stored no kind of doubt, and none of its policies needs one.
        let kind = self.doubt.as_deref().map_or(Ok(Doubt::Acknowledged), str::parse)?;
        let open = self.due_at.map(|due_at| Open {
            due_at,
            job: self.wake_job,
            doubt: self.in_doubt.then_some(kind),
        });
        let open = open.ok_or("it is open, but is never due");
        Ok(match self.state.parse()? {
            State::Draft => {
                Phase::Draft(serde_json::from_str(self.draft.as_deref().unwrap_or_default())?)
            }
            State::Queued => Phase::Queued(open?),
            State::Sending => {
                let columns = (
                    &self.running_kind,
                    self.running_since,
                    self.running_entry,
                    self.running_token,
                );
                let (Some(call), Some(started_at), Some(entry), Some(token)) = columns else {
                    return Err("it is sending, but has no attempt".into());
                };
                Phase::Sending(
                    open?,
                    Attempt { entry: entry.try_into()?, token, call: call.parse()?, started_at },
                )
            }
            State::Shipped => {
                let mut booking: Booking = match (&self.booking, &self.shipment_id) {
                    (Some(json), _) => serde_json::from_str(json)?,
                    (None, Some(id)) => {
                        Booking { tracking_number: self.tracking_number.take(), ..first_format(id) }
                    }
                    (None, None) => return Err("it is shipped, but has no shipment".into()),
                };
                // Earlier releases did not store it.
                booking.shipped_at.get_or_insert(self.booked_at.unwrap_or(self.updated_at));
                Phase::Shipped(
                    Shipped {
                        booking,
                        label_url: self.label_url.take(),
                        booked_at: self.booked_at,
                    }
                    .into(),
                )
            }
            State::Unknown => Phase::Unknown(kind),
            State::Rejected => Phase::Rejected,
            State::Failed => Phase::Failed,
            State::Cancelled => Phase::Cancelled,
        })
    }
}

impl EntryRow {
    pub(super) fn new(order: &Order, entry: &Entry) -> Self {
        Self {
            order_id: order.id.as_str().into(),
            number: entry.number.into(),
            kind: match entry.kind {
                Kind::Call(call) => name(call),
                Kind::Action(action) => name(action),
            },
            key_number: entry.key_number.get().into(),
            account: entry.account.to_string(),
            started_at: entry.started_at,
            ended_at: entry.ended_at,
            class: entry.class.map(name),
            may_have_booked: entry.may_have_booked,
            status: entry.status.map(Into::into),
            shipment_id: entry.shipment_id.as_deref().map(storable),
            detail: entry.detail.as_deref().map(storable),
            carrier_message: entry.carrier_message.as_deref().map(storable),
            token_name: entry.by.clone(),
        }
    }

    pub(super) fn read(self) -> Result<Entry, LedgerError> {
        self.decode().map_err(|error| LedgerError::damage(format!("a history is damaged: {error}")))
    }

    fn decode(self) -> Result<Entry, Box<dyn Error>> {
        Ok(Entry {
            number: self.number.try_into()?,
            kind: self
                .kind
                .parse()
                .map(Kind::Call)
                .or_else(|_| self.kind.parse().map(Kind::Action))?,
            key_number: key_number(self.key_number)?,
            account: self.account.parse()?,
            started_at: self.started_at,
            ended_at: self.ended_at,
            class: self.class.as_deref().map(str::parse).transpose()?,
            may_have_booked: self.may_have_booked,
            status: self.status.map(TryInto::try_into).transpose()?,
            shipment_id: self.shipment_id,
            detail: self.detail,
            carrier_message: self.carrier_message,
            by: self.token_name,
        })
    }
}

/// The first release stored only the ids.
#[derive(serde::Deserialize)]
#[serde(untagged)]
enum StoredDuplicate {
    Id(String),
    Whole(Box<Booking>),
}

impl From<StoredDuplicate> for Booking {
    fn from(stored: StoredDuplicate) -> Self {
        match stored {
            StoredDuplicate::Id(id) => first_format(&id),
            StoredDuplicate::Whole(booking) => *booking,
        }
    }
}

/// A shipment as the first release stored it.
fn first_format(id: &str) -> Booking {
    let via = Via { account: AccountName::default(), service: None };
    Booking {
        key: None,
        ..Booking::new(id, &Key { number: NonZeroU32::MIN, via, host: None, ship_date: None })
    }
}

/// An empty list is NULL, which keeps it out of the partial indexes.
fn json_list<T: Serialize>(items: &[T]) -> Option<String> {
    (!items.is_empty()).then(|| serde_json::json!(items).to_string())
}

fn from_json_list<T: DeserializeOwned>(stored: Option<String>) -> serde_json::Result<Vec<T>> {
    stored.map_or(Ok(Vec::new()), |json| serde_json::from_str(&json))
}

fn name(variant: impl Into<&'static str>) -> String {
    variant.into().into()
}

fn key_number(stored: i64) -> Result<NonZeroU32, Box<dyn Error>> {
    Ok(u32::try_from(stored)?.try_into()?)
}

/// PostgreSQL refuses a NUL, and a carrier's answer that cannot be written is retried for ever.
pub(super) fn storable(text: &str) -> String {
    text.replace('\0', "\u{FFFD}")
}
