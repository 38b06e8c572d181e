//! Reads a shipment out of a successful answer. An error says how the answer is wrong, without
//! quoting it.

use serde::Deserialize;
use shiponce_domain::{Label, Shipment};

use super::{
    labels::{FoundLabel, LabelShape},
    parcels::{FoundParcel, ParcelShape, pair},
};
use crate::{
    account::Account,
    calls::{
        content::{LONGEST_URL, is_link},
        price::CostShape,
    },
    json::{Indexed, Json, LONGEST_NAME, Pointer, lacks},
    one_or_more::OneOrMore,
};

/// Where the answer of `ship` or `lookup` keeps the shipment. Give the look-up its `labels` too, or
/// an order that it recovers has none. Neither a label nor a cost can fail a booking: a label that
/// cannot be read says why, and such a cost is left out.
///
/// ```toml
/// [ship.answer]
/// id = "/id"
/// labels = { each = "/parcels", tracking_number = "/number", file = "/documents/[type=label]/link" }
/// forms = { each = "/parcels/[]/documents/[type!=label]", file = "/link" }
/// cost = { format = "decimal", parts = [{ each = "/fees", amount = "/amount" }] }
/// ```
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShipmentShape {
    /// The shipment's id. One of more than 255 bytes leaves the order in doubt.
    pub(crate) id: Pointer,
    /// For a `[check_ship]` whose answer does not repeat the id that it was asked about.
    #[serde(default)]
    id_is_receipt: bool,
    /// It is left out if it has more than 255 bytes.
    tracking_number: Option<Pointer>,
    /// It is left out unless it is an `http` or `https` link of at most 8,192 bytes.
    label_url: Option<Pointer>,
    /// The [parcels](#parcels-apart-from-labels), if the answer lists them apart from their labels.
    parcels: Option<ParcelShape>,
    /// The parcels' [labels](#labels), or a list of alternatives, of which the first that finds a
    /// file counts. If none does, `label_url` is the one label.
    #[serde(default)]
    labels: OneOrMore<LabelShape>,
    /// Customs forms, which follow the labels. Of a list, all count. A form that is missing or
    /// repeated is left out.
    #[serde(default)]
    forms: OneOrMore<LabelShape>,
    /// What the purchase costs, by a quote's `format` and `parts`. `"7.42000"` is exact, but a part
    /// that sums to a fraction of a cent is not.
    cost: Option<CostShape>,
}

impl ShipmentShape {
    /// Only the id is required: a shipment that exists is never lost for want of a label or a cost.
    pub(crate) fn read(
        &self,
        answer: Json<'_>,
        id: Option<&Pointer>,
        receipt: Option<&str>,
        account: &Account,
    ) -> Result<Shipment, String> {
        let currencies = &account.settings.shop.currencies;
        let members = Indexed::new(answer);
        let text = |at: &Pointer| members.at(at).and_then(|name| name.name(LONGEST_NAME));
        let link = |at: &Pointer| members.at(at)?.name(LONGEST_URL).filter(|url| is_link(url));
        let id = id.unwrap_or(&self.id);
        let shipment = (receipt.filter(|_| self.id_is_receipt).map(Into::into))
            .or_else(|| text(id))
            .and_then(|id| Shipment::new(id).ok())
            .ok_or_else(|| lacks(&format!("shipment id of at most {LONGEST_NAME} bytes"), id))?
            .with_tracking_number(self.tracking_number.as_ref().and_then(text))
            .with_label_url(self.label_url.as_ref().and_then(link))
            .with_cost(self.cost.as_ref().and_then(|cost| cost.read(&members, currencies)));
        let parcels = self.parcels.as_ref().map(|shape| shape.find(answer)).unwrap_or_default();
        let labels = self.labels(answer, &shipment, &parcels, account.base_url.authority());
        let numbers = parcels.into_iter().filter_map(|parcel| parcel.tracking_number);
        Ok(shipment.with_labels(labels).with_parcel_numbers(numbers))
    }

    /// Whether it leaves any file to the `[label]` call.
    pub(crate) fn fetches_labels(&self) -> bool {
        self.labels.iter().chain(self.forms.iter()).any(LabelShape::is_fetched)
    }

    pub(crate) fn may_hold_files(&self) -> bool {
        !self.labels.is_empty() || !self.forms.is_empty()
    }

    pub(crate) fn gives_labels(&self) -> bool {
        !self.labels.is_empty() || self.label_url.is_some()
    }

    fn labels(
        &self,
        answer: Json<'_>,
        shipment: &Shipment,
        parcels: &[FoundParcel],
        host: &str,
    ) -> Vec<Label> {
        let read = |found: &FoundLabel<'_>| found.read(shipment, host);
        let mut ways: Vec<_> = self.labels.iter().map(|shape| shape.find(answer)).collect();
        let with_files = ways.iter().position(|way| way.iter().any(FoundLabel::has_file));
        // Without a file, each says what is missing, and keeps its parcel's tracking number.
        let way = with_files.or_else(|| ways.iter().position(|way| !way.is_empty()));
        let found = way.map(|index| ways.swap_remove(index)).unwrap_or_default();
        let mut labels: Vec<_> = if with_files.is_none() && shipment.label_url().is_some() {
            shipment.labels().into()
        } else if parcels.is_empty() {
            found.iter().map(read).collect()
        } else {
            pair(parcels, found, read)
        };
        if let [only] = labels.as_mut_slice() {
            let number = only.tracking_number().or(shipment.tracking_number()).map(String::from);
            *only = only.clone().with_tracking_number(number);
        }
        let forms = self.forms.iter().flat_map(|shape| shape.find(answer));
        for form in forms.filter(FoundLabel::has_file).map(|form| read(&form).into_form()) {
            // A form for the whole shipment may be listed under every parcel.
            if !labels.contains(&form) {
                labels.push(form);
            }
        }
        labels
    }
}
