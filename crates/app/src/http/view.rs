//! An order as the API shows it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use shiponce_domain::IdempotencyKey;
use utoipa::ToSchema;

use super::details::{AddressBody, DetailsBody, ItemBody, Origin, ParcelBody, convert_all};
use crate::{
    clock::Time,
    json::{Metadata, NameOr, OptionsJson},
    order::{
        Order, State,
        attention::Reason,
        details::Details,
        history::{self, Call, Class, Entry, Kind},
        phase::DraftProblem,
    },
    outbox::announcement::Standing,
};

/// An order, with all that has happened to it. Its address, parcels and items are as they were
/// submitted, or last corrected.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Shipment)]
pub(crate) struct ShipmentView {
    #[serde(flatten)]
    pub(crate) standing: Standing,
    /// What would stop a `draft` from being bought, as of its last change.
    pub(crate) problem: Option<DraftProblem>,
    /// When a `queued` order falls due.
    #[schema(format = DateTime)]
    pub(crate) next_attempt_at: Option<String>,
    /// From when an `unknown` order, or one with the reason `in_doubt`, can be resolved as not shipped.
    #[schema(format = DateTime)]
    pub(crate) quiet_at: Option<String>,
    pub(crate) to: Option<AddressBody>,
    pub(crate) parcel: Option<ParcelBody>,
    pub(crate) parcels: Option<Vec<ParcelBody>>,
    #[schema(value_type = Option<Origin>)]
    pub(crate) from: Option<NameOr<AddressBody>>,
    pub(crate) items: Option<Vec<ItemBody>>,
    #[schema(value_type = Option<Object>)]
    pub(crate) options: Option<OptionsJson>,
    /// The box that it named.
    pub(crate) r#box: Option<String>,
    /// The method that it named, or that was chosen for it.
    pub(crate) method: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub(crate) metadata: Option<Metadata>,
    /// The fields that it takes once its shipment is void, as `replace` was given them.
    #[schema(value_type = Option<DetailsBody>)]
    pub(crate) replacement: Option<Box<RawValue>>,
    /// What each reason in `attention` means.
    pub(crate) attention_notes: Vec<AttentionNote>,
    /// Whether its personal data has been erased.
    pub(crate) pruned: bool,
    /// The calls to the carrier, oldest first. A long history keeps its first 10 entries and its
    /// last 30, and every action and shipment id.
    pub(crate) attempts: Vec<Attempt>,
    /// How many calls are left out of the middle.
    pub(crate) attempts_omitted: usize,
    /// What operators did, each failover and rebuy, the prices by which it was ranked, and each
    /// account that was left out, oldest first.
    pub(crate) actions: Vec<Action>,
    #[schema(format = DateTime)]
    pub(crate) created_at: String,
    #[schema(format = DateTime)]
    pub(crate) updated_at: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct AttentionNote {
    pub(crate) reason: Reason,
    /// What happened.
    pub(crate) what: String,
    /// What to do about it.
    pub(crate) next: String,
    can_dismiss: bool,
}

impl From<Reason> for AttentionNote {
    fn from(reason: Reason) -> Self {
        let (what, next) = reason.explain();
        Self {
            reason,
            what: what.into(),
            next: next.into(),
            can_dismiss: reason.can_be_dismissed(),
        }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Attempt {
    kind: Call,
    pub(crate) account: String,
    /// Without the profile's prefix.
    idempotency_key: String,
    #[schema(format = DateTime)]
    pub(crate) started_at: String,
    /// Null while it is under way, as `class` is.
    #[schema(format = DateTime)]
    ended_at: Option<String>,
    class: Option<Class>,
    may_have_booked: bool,
    /// The carrier's HTTP status, when it was a failing one.
    status: Option<u16>,
    shipment_id: Option<String>,
    /// What happened, in plain words.
    pub(crate) summary: String,
    /// The start of the carrier's answer.
    pub(crate) carrier_message: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Action {
    kind: history::Action,
    #[schema(format = DateTime)]
    pub(crate) at: String,
    /// The name of the token that did it, or null if none did.
    pub(crate) by: Option<String>,
    pub(crate) summary: String,
}

impl ShipmentView {
    pub(crate) fn new(
        order: Order,
        mut history: Vec<Entry>,
        quiet_period: Duration,
        labels_from: Time,
    ) -> Self {
        // The history was read after the order, and may have run ahead of it.
        let running = order.phase.attempt().map(|running| running.entry);
        history.retain(|entry| entry.number <= order.last_entry && Some(entry.number) != running);
        history.extend(order.phase.attempt().map(|running| Entry {
            may_have_booked: running.call.can_spend(),
            ..Entry::new(
                running.entry,
                Kind::Call(running.call),
                &order.current_key(),
                running.started_at,
            )
        }));

        let attempt = |kind, entry: Entry| Attempt {
            kind,
            account: entry.account.to_string(),
            idempotency_key: IdempotencyKey::nth(order.id.clone(), entry.key_number).to_string(),
            started_at: entry.started_at.to_string(),
            ended_at: entry.class.map(|_| entry.ended_at.to_string()),
            class: entry.class,
            may_have_booked: entry.may_have_booked,
            status: entry.status,
            summary: summary(kind, &entry),
            shipment_id: entry.shipment_id,
            carrier_message: entry.carrier_message,
        };
        let action = |kind, entry: Entry| Action {
            kind,
            at: entry.started_at.to_string(),
            by: entry.by,
            summary: sentence(&entry.detail.unwrap_or_default()),
        };
        let (mut attempts, mut actions) = (Vec::new(), Vec::new());
        for entry in history {
            match entry.kind {
                Kind::Call(kind) => attempts.push(attempt(kind, entry)),
                Kind::Action(kind) => actions.push(action(kind, entry)),
            }
        }
        let details = Details::from_stored(order.submission.details.as_deref()).unwrap_or_default();
        let when = |state, time: Option<_>| {
            time.filter(|_| order.state() == state).as_ref().map(ToString::to_string)
        };
        let mut standing = Standing::new(&order, labels_from);
        standing.ship_date = standing.ship_date.or(details.ship_date);
        Self {
            standing,
            problem: order.phase.draft().and_then(|draft| draft.problem.clone()),
            next_attempt_at: when(State::Queued, order.phase.open().map(|open| open.due_at)),
            quiet_at: (order.phase.doubt().and(order.keys.quiet_at(quiet_period)))
                .filter(|_| {
                    order.state() == State::Unknown || order.attention.contains(&Reason::InDoubt)
                })
                .map(|time| time.to_string()),
            to: details.to.map(Into::into),
            parcel: details.parcel.map(Into::into),
            parcels: details.parcels.map(convert_all),
            from: details.from.map(|from| from.map(Into::into)),
            items: details.items.map(convert_all),
            options: details.options,
            r#box: details.r#box,
            method: order.route.method.clone(),
            metadata: details.metadata,
            replacement: (order.replacement.clone())
                .and_then(|replacement| RawValue::from_string(replacement.correction).ok()),
            attention_notes: order.attention.iter().copied().map(Into::into).collect(),
            pruned: order.submission.details.is_none(),
            attempts_omitted: (order.last_entry as usize)
                .saturating_sub(attempts.len() + actions.len()),
            attempts,
            actions,
            created_at: order.created_at.to_string(),
            updated_at: order.updated_at.to_string(),
        }
    }
}

fn summary(call: Call, attempt: &Entry) -> String {
    let detail = sentence(attempt.detail.as_deref().unwrap_or_default());
    match (call, attempt.class, &attempt.shipment_id) {
        (Call::Prepare, None, _) => "Preparing the purchase.".into(),
        (Call::Prepare, ..) => format!("Took the purchase's free first step. {detail}"),
        (Call::Store, ..) => format!("Tried to update the store. {detail}"),
        (Call::Void, ..) => format!("Called the carrier about voiding the shipment. {detail}"),
        (Call::Lookup, None, _) => "Asking the carrier whether it booked.".into(),
        (Call::Lookup, _, Some(id)) => format!("Asked the carrier, and found shipment {id}."),
        (Call::Lookup, ..) => format!("Asked the carrier whether it booked. {detail}"),
        (Call::Send, None, _) => "Sending the request.".into(),
        (Call::Send, _, Some(id)) => format!("Sent the request. The carrier booked shipment {id}."),
        (Call::Send, ..) if attempt.may_have_booked => {
            format!("Sent the request. {detail} It may have booked.")
        }
        (Call::Send, ..) => {
            format!("Tried to send the request. {detail} This attempt booked nothing.")
        }
    }
}

fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
