//! The manifest, or scan form, by which a carrier accepts a day's parcels at once.

use std::fmt;

use jiff::civil::Date;

use crate::{Address, LabelFile};

/// The labels of one account, origin and day, which are to go on a manifest.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ManifestRequest {
    /// The caller's name for the manifest, which no other has.
    pub reference: String,
    /// The day on which the parcels are handed over.
    pub ship_date: Date,
    /// Where they are handed over. Without it, a gateway uses its own origin.
    pub origin: Option<Address>,
    /// There is at least one. Give them in the order in which they were bought.
    pub labels: Vec<ManifestedLabel>,
    /// What the carrier gave while the manifest was [under way](Manifesting::UnderWay).
    pub receipt: Option<String>,
}

impl ManifestRequest {
    /// A request from the gateway's own origin.
    pub fn new(
        reference: impl Into<String>,
        ship_date: Date,
        labels: Vec<ManifestedLabel>,
    ) -> Self {
        Self { reference: reference.into(), ship_date, origin: None, labels, receipt: None }
    }
}

/// One shipment of a manifest.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ManifestedLabel {
    /// The carrier's id.
    pub shipment_id: String,
    /// Those of its parcels.
    pub tracking_numbers: Vec<String>,
}

impl ManifestedLabel {
    /// The shipment with this id.
    pub fn new(shipment_id: impl Into<String>, tracking_numbers: Vec<String>) -> Self {
        Self { shipment_id: shipment_id.into(), tracking_numbers }
    }

    /// Its id and its tracking numbers. A carrier's form may list it by either.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.shipment_id].into_iter().chain(&self.tracking_numbers).map(String::as_str)
    }
}

/// The carrier's answer about a manifest that it has not refused. The enum is closed on purpose:
/// callers handle both cases.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Manifesting {
    /// The forms exist.
    Made(Manifest),
    /// The carrier has the request, and makes the forms later. Do not send it again.
    UnderWay {
        /// Store it, and give it as [`ManifestRequest::receipt`].
        receipt: Option<String>,
    },
}

/// What a carrier made of one request.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Manifest {
    /// A carrier may split a request into several.
    pub forms: Vec<ManifestForm>,
}

impl Manifest {
    /// A manifest of these forms.
    pub fn new(forms: Vec<ManifestForm>) -> Self {
        Self { forms }
    }

    /// Whether a label is on one of its forms. A carrier may leave out one that it finds voided, or on
    /// another form. A form that lists no labels is taken to have them all.
    pub fn has(&self, label: &ManifestedLabel) -> bool {
        self.forms.iter().any(|form| form.labels.is_none() || form.lists(label))
    }
}

/// One form, which the driver scans.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ManifestForm {
    /// The carrier's id or number.
    pub id: Option<String>,
    /// The ids or tracking numbers of the labels on it, if the carrier lists them.
    pub labels: Option<std::collections::HashSet<String>>,
    /// What there is to print.
    pub files: Vec<ManifestFile>,
}

impl ManifestForm {
    /// A form with these files.
    pub fn new(id: Option<String>, labels: Option<Vec<String>>, files: Vec<ManifestFile>) -> Self {
        Self { id, labels: labels.map(FromIterator::from_iter), files }
    }

    /// Whether it names this label.
    pub fn lists(&self, label: &ManifestedLabel) -> bool {
        self.labels.as_ref().is_some_and(|listed| label.names().any(|it| listed.contains(it)))
    }
}

/// A document of a manifest. A link may be signed and a report holds addresses, so `Debug` hides both.
#[derive(Clone, PartialEq, Eq)]
pub enum ManifestFile {
    /// A file that came inside the answer.
    File(LabelFile),
    /// A report in plain text, to be printed in a font of fixed width.
    Text(String),
    /// A link for [`fetch_label`](crate::ShippingGateway::fetch_label).
    Link(String),
    /// Why it could not be read, in words that are safe to log.
    Unreadable(String),
}

impl fmt::Debug for ManifestFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(file) => file.fmt(f),
            Self::Text(text) => write!(f, "Text({} bytes)", text.len()),
            Self::Link(_) => f.write_str("Link"),
            Self::Unreadable(why) => write!(f, "Unreadable({why})"),
        }
    }
}

/// Which of a gateway's labels go on a manifest, and what can be asked about one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ManifestLimits {
    /// The starts of the codes of the services that need one. With none, all do.
    pub services: Vec<String>,
    /// The starts of the codes of those that do not.
    pub except_services: Vec<String>,
    /// Whether a manifest can be looked up without a receipt, as after a lost answer.
    pub can_look_up: bool,
}

impl ManifestLimits {
    /// Whether a label of this service goes on a manifest.
    pub fn takes(&self, service: &str) -> bool {
        let is_among = |starts: &[String]| starts.iter().any(|start| service.starts_with(start));
        (self.services.is_empty() || is_among(&self.services)) && !is_among(&self.except_services)
    }
}

/// Why a gateway makes no manifests.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CannotManifest {
    /// The carrier has none.
    #[error("its carrier needs no manifest")]
    NotNeeded,
    /// The profile lacks the value with this name.
    #[error("its manifests need the setting values.{0}")]
    NeedsValue(String),
}
