//! What a webhook says.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::tracking::TrackingView;
use crate::{
    clock::Time,
    json::Metadata,
    ledger::queue::Webhook,
    order::{
        Order, State,
        attention::Reason,
        booking::{Booking, LabelEntry, RefundState, VoidState},
        details::Details,
        edit::Change,
        event::Event,
    },
};

/// What a webhook is about. One change has one webhook, of the first kind that fits.
pub(crate) enum News {
    Settled,
    Tracking,
    Other,
}

impl From<&Change> for News {
    fn from(change: &Change) -> Self {
        if change.has_settled() {
            Self::Settled
        } else if change.events.iter().any(|event| matches!(event, Event::TrackingChanged)) {
            Self::Tracking
        } else {
            Self::Other
        }
    }
}

/// The webhook that says where an order stands after a change.
pub(crate) fn announce(order: &Order, news: News) -> Webhook {
    let r#type = match news {
        News::Settled => format!("shipment.{}", order.state()),
        News::Tracking => "tracking.updated".into(),
        News::Other => "shipment.updated".into(),
    };
    let body = Announcement {
        r#type,
        timestamp: order.announced_at.unwrap_or(order.updated_at).to_string(),
        data: WithMetadata {
            standing: Standing::new(order, Time::EPOCH),
            metadata: Details::from_stored(order.submission.details.as_deref())
                .ok()
                .and_then(|it| it.metadata),
        },
    };
    Webhook {
        id: format!("msg_{:032x}", fastrand::u128(..)),
        body: serde_json::to_string(&body).unwrap_or_default(),
    }
}

/// The body of a webhook. With `SHIPONCE_WEBHOOK_URL` and `SHIPONCE_WEBHOOK_SECRET` set, shiponce
/// posts one for each piece of news about an order. Shipments never wait for it.
///
/// - An event that is named for a state is sent only when the order enters that state, or gets a
///   new shipment in it. `shipment.updated` is any other news, such as a label that was stored or
///   given up, a duplicate, a tracking number, the end of a void or a refund, or a new reason for
///   attention. A new tracking event or estimate alone sends nothing.
/// - An event can arrive twice, with the same `webhook-id`, or out of order. An order can also
///   settle more than once, as after a retry. So keep the event with the highest `version`.
/// - Events are signed as [Standard Webhooks](https://www.standardwebhooks.com) specifies, so its
///   libraries can verify them. The `User-Agent` is `shiponce/` and the version.
/// - Answer 2xx within 10 s. Otherwise the event is sent again after 1 s, 5 s, 30 s, 2 min, 10 min,
///   30 min, 1 h and then every 6 h: 20 attempts, over about three days.
/// - A `Retry-After` makes that wait longer, up to 6 h. With a 429 or a 503, the process holds its
///   other events as long.
/// - After a 410, the process logs an error and posts nothing more until it is restarted. Events
///   keep their schedule meanwhile, so those that have attempts left then go to the mended URL.
#[derive(Serialize, ToSchema)]
pub(crate) struct Announcement {
    /// `shipment.` and the state that the order has entered, `tracking.updated` for a new tracking status, or `shipment.updated` for any other news.
    #[schema(example = "shipment.shipped")]
    r#type: String,
    /// When the order changed.
    #[schema(format = DateTime)]
    timestamp: String,
    data: WithMetadata,
}

#[derive(Serialize, ToSchema)]
#[schema(as = WebhookData)]
struct WithMetadata {
    #[serde(flatten)]
    standing: Standing,
    /// As the order gave it, until it is pruned.
    #[schema(value_type = Option<Object>)]
    metadata: Option<Metadata>,
}

/// Where an order stands. Webhooks carry this much.
#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Standing {
    pub(crate) order_id: String,
    /// It rises with every change, so it puts webhooks in order. An action that names it is refused once it is stale.
    pub(crate) version: i64,
    pub(crate) state: State,
    /// Whether the carrier may hold a shipment whose id is not known.
    pub(crate) in_doubt: bool,
    /// Why it stopped, or why the carrier refused an order that is still waiting.
    pub(crate) reason: Option<String>,
    /// The order that it splits, replaces or takes back.
    pub(crate) parent: Option<String>,
    /// Whether it is for a return label, which a customer uses to send a parcel to the shop.
    pub(crate) is_return: bool,
    /// The account that it is going through, or that booked it.
    pub(crate) account: String,
    /// The carrier's code for the service, or null for the profile's own.
    pub(crate) service: Option<String>,
    /// The day on which the parcel is to leave its origin. Before the first send, it is the one that the order asked for.
    #[schema(format = Date)]
    pub(crate) ship_date: Option<String>,
    pub(crate) shipment_id: Option<String>,
    pub(crate) tracking_number: Option<String>,
    /// Null if its account did not track when it was bought, or if it has no tracking number.
    pub(crate) tracking: Option<TrackingView>,
    pub(crate) label_url: Option<String>,
    pub(crate) cost: Option<Cost>,
    /// The files that can be printed: one for each parcel, then any customs forms. A linked one appears once it has been fetched.
    pub(crate) labels: Vec<Label>,
    /// Why a label is missing.
    pub(crate) label_problem: Option<String>,
    /// When it got its current shipment.
    #[schema(format = DateTime)]
    pub(crate) shipped_at: Option<String>,
    /// When its current labels were first downloaded with `mark_printed`.
    #[schema(format = DateTime)]
    pub(crate) printed_at: Option<String>,
    pub(crate) void: Option<Void>,
    /// Further shipments that the carrier booked for this order, and that are not yet void.
    pub(crate) duplicate_shipment_ids: Vec<String>,
    pub(crate) voided_shipment_ids: Vec<String>,
    /// How the money for each voided shipment stands.
    pub(crate) refunds: Vec<Refund>,
    /// The store that it came from, or null.
    pub(crate) store: Option<StoreLink>,
    /// Why it needs a person. It is empty if it does not.
    pub(crate) attention: Vec<Reason>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct StoreLink {
    pub(crate) name: String,
    /// The order's page in the store's administration.
    pub(crate) url: Option<String>,
    /// When the store got its current tracking numbers.
    #[schema(format = DateTime)]
    pub(crate) told_at: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Refund {
    pub(crate) shipment_id: String,
    pub(crate) state: RefundState,
}

/// Exact, and summed as the carrier bills it.
#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Cost {
    #[schema(example = "7.58")]
    pub(crate) amount: String,
    #[schema(example = "USD")]
    pub(crate) currency: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Label {
    pub(crate) tracking_number: Option<String>,
    /// Null if this one is missing, though a later one is there.
    #[schema(example = "application/pdf")]
    pub(crate) content_type: Option<String>,
    /// True for a customs form, and absent for a parcel's label.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_form: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Void {
    pub(crate) state: VoidState,
    /// The order's own, or a duplicate's.
    pub(crate) shipment_id: String,
    /// Why it is `refused` or `unknown`, or what the carrier last answered while it is `pending`.
    pub(crate) reason: Option<String>,
}

impl Standing {
    /// Labels that were stored before `labels_from` have been erased.
    pub(crate) fn new(order: &Order, labels_from: Time) -> Self {
        let (shipment, entries) =
            (order.shipment(), order.printable().map_or(&[][..], |booking| &booking.labels));
        let label = |entry: &LabelEntry| Label {
            tracking_number: entry.tracking_number.clone(),
            is_form: entry.is_form,
            content_type: entry
                .file
                .clone()
                .filter(|(_, stored_at)| *stored_at >= labels_from)
                .map(|(content_type, _)| content_type),
        };
        let mut labels: Vec<_> = entries.iter().map(label).collect();
        while labels.pop_if(|last| last.content_type.is_none()).is_some() {}
        let problem = |(index, entry): (usize, &LabelEntry)| {
            Some(format!("label {}: {}", index + 1, entry.problem.as_ref()?))
        };
        let ids =
            |bookings: &[Booking]| bookings.iter().map(|booking| booking.name.id.clone()).collect();
        let refund = |booking: &Booking| {
            Some(Refund {
                shipment_id: booking.name.id.clone(),
                state: booking.void.as_ref()?.refund?,
            })
        };
        Self {
            order_id: order.id.to_string(),
            version: order.version,
            state: order.state(),
            in_doubt: order.phase.doubt().is_some(),
            reason: order.full_reason(),
            parent: order.submission.parent.clone(),
            is_return: order.submission.is_return,
            account: order.route.via.account.to_string(),
            service: order.route.via.service.clone(),
            ship_date: shipment
                .map_or(order.current_key().ship_date, |it| it.ship_date)
                .map(|date| date.to_string()),
            shipment_id: shipment.map(|shipment| shipment.name.id.clone()),
            tracking_number: shipment.and_then(|shipment| shipment.tracking_number.clone()),
            tracking: TrackingView::new(order, |_| None),
            label_url: order
                .printable()
                .and(order.phase.shipped())
                .and_then(|it| it.label_url.clone()),
            cost: shipment
                .and_then(|shipment| shipment.cost.clone())
                .map(|cost| Cost { amount: cost.amount, currency: cost.currency }),
            labels,
            label_problem: entries.iter().enumerate().find_map(problem),
            shipped_at: shipment.and_then(|it| it.shipped_at).map(|at| at.to_string()),
            printed_at: shipment.and_then(Booking::printed_at).map(|at| at.to_string()),
            void: order.void().map(|(name, void)| Void {
                state: void.state,
                shipment_id: name.id.clone(),
                reason: void.reason.clone(),
            }),
            duplicate_shipment_ids: ids(&order.duplicates),
            voided_shipment_ids: ids(&order.voided),
            refunds: order.voided.iter().filter_map(refund).collect(),
            store: order.store.as_ref().map(|link| StoreLink {
                name: link.name.to_string(),
                url: link.url.clone(),
                told_at: (link.told_at)
                    .filter(|_| shipment.is_some_and(|own| own.numbers_to_tell() == link.told))
                    .map(|at| at.to_string()),
            }),
            attention: order.attention.iter().copied().collect(),
        }
    }
}
