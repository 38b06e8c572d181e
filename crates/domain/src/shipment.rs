use std::fmt;

use jiff::{civil::Date, tz::Offset};

use crate::{Consignment, IdempotencyKey, InvalidInput, Label, Mark, Money};

/// An order to be shipped under one key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShipmentRequest {
    key: IdempotencyKey,
    mark: Option<Mark>,
    ship_date: Option<Date>,
    utc_offset: Option<Offset>,
    consignment: Consignment,
}

impl ShipmentRequest {
    /// A request that names only the order.
    pub fn new(key: IdempotencyKey) -> Self {
        Self { key, mark: None, ship_date: None, utc_offset: None, consignment: Consignment::new() }
    }

    /// Sets the mark that keeps the order's reference apart from those of other shops, tools and
    /// databases that use the same carrier account.
    #[must_use]
    pub fn with_mark(self, mark: impl Into<Option<Mark>>) -> Self {
        Self { mark: mark.into(), ..self }
    }

    /// Sets the day on which the parcel will be handed over. Without one, a carrier assumes today.
    #[must_use]
    pub fn with_ship_date(self, date: impl Into<Option<Date>>) -> Self {
        Self { ship_date: date.into(), ..self }
    }

    /// Sets how far the origin's clocks are from UTC on the ship date.
    #[must_use]
    pub fn with_utc_offset(self, offset: impl Into<Option<Offset>>) -> Self {
        Self { utc_offset: offset.into(), ..self }
    }

    /// Sets what is shipped, and where to.
    #[must_use]
    pub fn with_consignment(self, consignment: Consignment) -> Self {
        Self { consignment, ..self }
    }

    /// The key, which also names the order.
    pub fn key(&self) -> &IdempotencyKey {
        &self.key
    }

    /// The day on which the parcel will be handed over.
    pub fn ship_date(&self) -> Option<Date> {
        self.ship_date
    }

    /// How far the origin's clocks are from UTC on the ship date.
    pub fn utc_offset(&self) -> Option<Offset> {
        self.utc_offset
    }

    /// The mark for the order's reference.
    pub fn mark(&self) -> Option<Mark> {
        self.mark
    }

    /// All that is shipped.
    pub fn consignment(&self) -> &Consignment {
        &self.consignment
    }
}

/// A [`ShipmentRequest`] as its gateway will send it, without credentials.
///
/// Store it before the first send and use it for every later one: the carrier then sees the same
/// bytes, whatever happens to the date or the settings. Only the gateway that made it can read it.
/// It holds the address, so `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct PreparedShipment(String);

impl PreparedShipment {
    /// Wraps a gateway's encoding, or restores one that was stored.
    pub fn new(encoded: impl Into<String>) -> Self {
        Self(encoded.into())
    }

    /// The text to store.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for PreparedShipment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedShipment").finish_non_exhaustive()
    }
}

/// A shipment that the carrier has booked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shipment {
    id: String,
    tracking_number: Option<String>,
    /// The label that `label_url` names, with the shipment's tracking number.
    linked: Option<Label>,
    labels: Vec<Label>,
    parcel_numbers: Vec<String>,
    cost: Option<Money>,
    did_already_exist: bool,
}

impl Shipment {
    /// A shipment with the carrier's id.
    ///
    /// # Errors
    ///
    /// When the id is blank.
    pub fn new(id: impl Into<String>) -> Result<Self, InvalidInput> {
        let id = id.into();
        if id.trim().is_empty() {
            return Err(InvalidInput::new("shipment_id", "must not be empty"));
        }
        let (tracking_number, linked, labels, parcel_numbers, cost) = Default::default();
        Ok(Self {
            id,
            tracking_number,
            linked,
            labels,
            parcel_numbers,
            cost,
            did_already_exist: false,
        })
    }

    /// Sets the tracking number.
    #[must_use]
    pub fn with_tracking_number(self, tracking_number: impl Into<Option<String>>) -> Self {
        let tracking_number = tracking_number.into();
        let linked = self.linked.map(|label| label.with_tracking_number(tracking_number.clone()));
        Self { tracking_number, linked, ..self }
    }

    /// Sets where the label can be downloaded.
    #[must_use]
    pub fn with_label_url(self, label_url: impl Into<Option<String>>) -> Self {
        let label = |url| Label::linked(url).with_tracking_number(self.tracking_number.clone());
        Self { linked: label_url.into().map(label), ..self }
    }

    /// Sets the labels: one for each parcel, then any customs forms.
    #[must_use]
    pub fn with_labels(self, labels: impl IntoIterator<Item = Label>) -> Self {
        Self { labels: labels.into_iter().collect(), ..self }
    }

    /// Sets each parcel's tracking number, for a carrier that gives them apart from the labels.
    #[must_use]
    pub fn with_parcel_numbers(self, numbers: impl IntoIterator<Item = String>) -> Self {
        Self { parcel_numbers: numbers.into_iter().collect(), ..self }
    }

    /// Sets what the carrier bills for it.
    #[must_use]
    pub fn with_cost(self, cost: impl Into<Option<Money>>) -> Self {
        Self { cost: cost.into(), ..self }
    }

    /// States that the carrier refused the purchase, and showed this shipment as the reason.
    #[must_use]
    pub fn already_existed(self) -> Self {
        Self { did_already_exist: true, ..self }
    }

    /// Whether the shipment existed before this request, so that this request did not buy it. It
    /// belongs to the order only if an earlier send of the same key may have bought it.
    pub fn did_already_exist(&self) -> bool {
        self.did_already_exist
    }

    /// The carrier's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tracking number.
    pub fn tracking_number(&self) -> Option<&str> {
        self.tracking_number.as_deref()
    }

    /// Each parcel's tracking number, if the carrier gave them apart from the labels. The shipment's
    /// own number, such as a waybill's, need not be among them.
    pub fn parcel_numbers(&self) -> &[String] {
        &self.parcel_numbers
    }

    /// Where the label can be downloaded, exactly as the carrier wrote it.
    pub fn label_url(&self) -> Option<&str> {
        self.linked.as_ref().and_then(Label::link)
    }

    /// One label for each parcel, then any customs forms. Where none were set, a
    /// [`label_url`](Self::label_url) counts as the only one.
    pub fn labels(&self) -> &[Label] {
        if self.labels.is_empty() { self.linked.as_slice() } else { &self.labels }
    }

    /// The labels that were set as such.
    #[cfg(feature = "serde")]
    pub(crate) fn listed_labels(&self) -> &[Label] {
        &self.labels
    }

    /// What the carrier bills for it, if the answer said so readably.
    pub fn cost(&self) -> Option<Money> {
        self.cost
    }
}
