//! A shipment that a carrier booked, with its labels and its void. These are stored as JSON, and
//! outlast a prune.

use std::{collections::BTreeSet, fmt, num::NonZeroU32};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use shiponce_domain::{Label, LabelFile, Money, Shipment, VoidRequest};
use utoipa::ToSchema;

use super::{key::Key, name::AccountName, tracking::Tracking};
use crate::clock::Time;

/// Names a shipment. Two accounts may give the same id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShipmentName {
    pub(crate) account: AccountName,
    pub(crate) id: String,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Booking {
    pub(crate) name: ShipmentName,
    pub(crate) service: Option<String>,
    /// See [`Frozen::host`](super::key::Frozen::host).
    pub(crate) host: Option<String>,
    /// See [`Frozen::ship_date`](super::key::Frozen::ship_date).
    pub(crate) ship_date: Option<Date>,
    /// The key under which the carrier gave it. There is none if an operator named it, or a look-up
    /// that cannot tell the order's keys apart.
    pub(crate) key: Option<NonZeroU32>,
    /// Whether it has no key, and was found by looking for an outdated one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) may_be_outdated: bool,
    pub(crate) tracking_number: Option<String>,
    /// Its parcels' tracking numbers, if the carrier gave them apart from the labels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) parcel_numbers: Vec<String>,
    pub(crate) cost: Option<Cost>,
    pub(crate) labels: Vec<LabelEntry>,
    pub(crate) void: Option<Void>,
    /// There is none if its account did not track when it was bought.
    pub(crate) tracking: Option<Tracking>,
    /// When it became the shipment that ships its order.
    pub(crate) shipped_at: Option<Time>,
    #[serde(default)]
    pub(crate) printing: Printing,
}

/// Whether a shipment's labels have been printed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Printing {
    /// It was bought before prints were recorded, is a return, or has never been its order's own shipment.
    #[default]
    Unrecorded,
    Waiting,
    Done(Time),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cost {
    /// An exact decimal, in major units.
    pub(crate) amount: String,
    pub(crate) currency: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LabelName {
    pub(crate) shipment: ShipmentName,
    /// From 1.
    pub(crate) number: u16,
}

/// What an order knows of a label. The ledger keeps the file apart.
#[serde_with::skip_serializing_none]
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LabelEntry {
    pub(crate) tracking_number: Option<String>,
    /// Once there is a file: its content type, and when it was stored.
    pub(crate) file: Option<(String, Time)>,
    /// Why there is none, if something went wrong.
    pub(crate) problem: Option<String>,
    /// Whether no file will come.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_lost: bool,
    /// Whether it is a customs form, and not a parcel's label.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_form: bool,
}

/// What the ledger keeps for a label.
pub(crate) enum LabelContent {
    File(LabelFile),
    /// It may be signed, so it lives where a prune erases it.
    Link(String),
}

/// How a shipment's latest void stands.
#[serde_with::skip_serializing_none]
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Void {
    pub(crate) state: VoidState,
    pub(crate) reason: Option<String>,
    /// The order's key when the void was asked for. A finished void is shown until the order takes another.
    pub(super) during_key: u32,
    /// What the carrier gave when it accepted the void. It is then asked about this, and sent nothing more.
    pub(crate) receipt: Option<String>,
    /// A void that is done has one, unless it ended before refunds were followed.
    pub(crate) refund: Option<RefundState>,
    /// A digest of the replacement that asked for the void, by which a repeat is recognised.
    pub(crate) replaced_with: Option<String>,
}

/// How the money for a voided label stands. A refund never holds up an order.
///
/// - `pending`: the carrier has the request. It is polled with waits that grow to a day.
/// - `granted`: the money is back, or the label was never billed.
/// - `refused`: the label stays void, and the order has the reason `refund_refused`.
/// - `unknown`: the carrier cannot be asked, it has not decided in 45 days, or an operator said
///   `already_voided`.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub(crate) enum RefundState {
    Pending,
    /// The money has come back, or the label was never billed.
    Granted,
    Refused,
    /// The carrier cannot be asked, or has not decided in 45 days.
    Unknown,
}

/// How far a void has come. The order stays `shipped` until it is `done`.
///
/// - `pending`: it is being sent, again after each backoff. One that the carrier has not decided is
///   polled for 15 days, and never sent again.
/// - `done`: the carrier voided the label, or accepted a request for its refund. The id moves to
///   `voided_shipment_ids`, and never ships the order again. The order is `cancelled`, and a retry
///   ships it under a new key.
/// - `refused`: the shipment is still live.
/// - `unknown`: the label may be void. The void cannot be polled, its time ran out, it was refused
///   in a way that does not show a live label (such as "not found"), an answer was lost and the
///   later refusal cannot tell, or it was pending in a restored backup. Check at the carrier, then
///   void again or send `already_voided`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum VoidState {
    Pending,
    Done,
    Refused,
    /// It may be void. A person must check at the carrier.
    Unknown,
}

impl Booking {
    /// The shipment with this id, as `key` was shown it.
    pub(crate) fn new(id: &str, Key { number, via, host, ship_date }: &Key) -> Self {
        Self {
            name: ShipmentName { account: via.account.clone(), id: id.into() },
            service: via.service.clone(),
            host: host.clone(),
            ship_date: *ship_date,
            key: Some(*number),
            may_be_outdated: false,
            tracking_number: None,
            parcel_numbers: Vec::new(),
            cost: None,
            labels: Vec::new(),
            void: None,
            tracking: None,
            shipped_at: None,
            printing: Printing::Unrecorded,
        }
    }

    pub(crate) fn printed_at(&self) -> Option<Time> {
        if let Printing::Done(at) = self.printing { Some(at) } else { None }
    }

    pub(crate) fn void_state(&self) -> Option<VoidState> {
        self.void.as_ref().map(|void| void.state)
    }

    /// There is none until it is void. That of a void from before refunds were followed is unknown.
    pub(crate) fn refund(&self) -> Option<RefundState> {
        let done = self.void.as_ref().filter(|void| void.state == VoidState::Done);
        done.map(|void| void.refund.unwrap_or(RefundState::Unknown))
    }

    pub(crate) fn may_be_void(&self) -> bool {
        self.void_state().is_some_and(|state| state != VoidState::Refused)
    }

    pub(super) fn lacks_a_label(&self) -> bool {
        self.has_only_forms() || self.labels.iter().any(|label| label.file.is_none())
    }

    /// Whether the carrier gave nothing to put on a parcel.
    pub(crate) fn has_only_forms(&self) -> bool {
        self.labels.iter().all(|label| label.is_form)
    }

    /// Whether this is `shipment`, as an operator named it by its tracking number.
    pub(super) fn was_typed_for(&self, shipment: &Shipment) -> bool {
        let real = VoidRequest::new(shipment);
        let is_its =
            |typed: &str| real.tracking_numbers().iter().any(|it| is_same_number(it, typed));
        self.key.is_none() && (is_its(&self.name.id) || self.tracking_numbers().any(is_its))
    }

    /// Names it to the carrier, with the `receipt` of an earlier request if there is one.
    pub(crate) fn void_request(&self, receipt: Option<&str>) -> Option<VoidRequest> {
        let parcel = |number: &str| Label::unreadable("").with_tracking_number(number.to_owned());
        let parcels = self.tracking_numbers().map(parcel);
        let request = VoidRequest::new(&Shipment::new(&self.name.id).ok()?.with_labels(parcels));
        Some(receipt.into_iter().fold(request, VoidRequest::with_receipt))
    }

    /// Its own tracking number and its parcels', each once.
    pub(crate) fn tracking_numbers(&self) -> impl Iterator<Item = &str> {
        let on_labels = self.labels.iter().filter_map(|label| label.tracking_number.as_deref());
        let apart = self.parcel_numbers.iter().map(String::as_str);
        let mut seen = BTreeSet::new();
        let all = self.tracking_number.as_deref().into_iter().chain(on_labels).chain(apart);
        all.filter(move |number| seen.insert(*number))
    }

    /// The number by which each of its parcels is followed. A waybill's number is that of no parcel.
    pub(super) fn numbers_of_parcels(&self) -> Vec<String> {
        if self.parcel_numbers.is_empty() {
            self.tracking_numbers().map(Into::into).collect()
        } else {
            self.parcel_numbers.clone()
        }
    }

    /// Whether a person who typed `name` may mean this shipment. A carrier's dashboard shows tracking
    /// numbers more readily than ids.
    pub(crate) fn goes_by(&self, name: &ShipmentName) -> bool {
        let is_its_number = self.tracking_numbers().any(|number| is_same_number(number, &name.id));
        self.name.account == name.account && (self.name.id == name.id || is_its_number)
    }
}

/// Tracking numbers are often written in groups.
pub(super) fn is_same_number(one: &str, other: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().collect::<String>();
    plain(one).eq_ignore_ascii_case(&plain(other))
}

impl Cost {
    pub(crate) fn money(&self) -> Option<Money> {
        Money::new(self.amount.parse().ok()?, self.currency.parse().ok()?).ok()
    }
}

impl From<Money> for Cost {
    fn from(money: Money) -> Self {
        Self { amount: money.amount().to_string(), currency: money.currency().to_string() }
    }
}

impl fmt::Display for ShipmentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.account, self.id)
    }
}
