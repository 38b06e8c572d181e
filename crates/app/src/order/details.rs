//! What is shipped, where to and how, as the ledger stores it.
//!
//! The ledger digests this shape too. So the fields keep their order, and a new one must be left
//! out when it is absent. Weights and sizes in other units pass through it only on their way in:
//! they are stored in grams and centimetres.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use shiponce_domain::InvalidInput;

use crate::json::{Metadata, NameOr, Number, OptionsJson};

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Details {
    pub(crate) to: Option<AddressFields>,
    pub(crate) parcel: Option<ParcelFields>,
    pub(crate) parcels: Option<Vec<ParcelFields>>,
    /// A configured origin's name, or an address.
    pub(crate) from: Option<NameOr<AddressFields>>,
    pub(crate) items: Option<Vec<ItemFields>>,
    pub(crate) options: Option<OptionsJson>,
    pub(crate) method: Option<String>,
    pub(crate) account: Option<String>,
    pub(crate) service: Option<String>,
    /// It is the shop's own, and never goes to a carrier.
    pub(crate) metadata: Option<Metadata>,
    /// A configured box's name.
    pub(crate) r#box: Option<String>,
    pub(crate) ship_date: Option<String>,
    /// These two are fixed when the order is submitted. `is_return` is never `false`.
    pub(crate) parent: Option<String>,
    pub(crate) is_return: Option<bool>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct AddressFields {
    pub(crate) name: Option<String>,
    pub(crate) phone: Option<String>,
    pub(crate) country: Option<String>,
    pub(crate) postal_code: Option<String>,
    pub(crate) region: Option<String>,
    pub(crate) city: Option<String>,
    pub(crate) line1: Option<String>,
    pub(crate) line2: Option<String>,
    pub(crate) company: Option<String>,
    pub(crate) email: Option<String>,
    pub(crate) residential: Option<bool>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ParcelFields {
    pub(crate) grams: Option<Number>,
    pub(crate) kilograms: Option<Number>,
    pub(crate) pounds: Option<Number>,
    pub(crate) ounces: Option<Number>,
    pub(crate) length_cm: Option<Number>,
    pub(crate) width_cm: Option<Number>,
    pub(crate) height_cm: Option<Number>,
    pub(crate) length_in: Option<Number>,
    pub(crate) width_in: Option<Number>,
    pub(crate) height_in: Option<Number>,
    pub(crate) description: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ItemFields {
    pub(crate) description: Option<String>,
    pub(crate) quantity: Option<Number>,
    pub(crate) value: Option<Number>,
    pub(crate) currency: Option<String>,
    pub(crate) grams: Option<Number>,
    pub(crate) kilograms: Option<Number>,
    pub(crate) pounds: Option<Number>,
    pub(crate) ounces: Option<Number>,
    pub(crate) hs_code: Option<String>,
    pub(crate) origin_country: Option<String>,
    pub(crate) sku: Option<String>,
}

/// Details as they are written to the ledger.
#[derive(Clone)]
pub(crate) struct Stored {
    pub(crate) json: String,
    pub(crate) fields: String,
}

impl Details {
    pub(crate) fn from_stored(stored: Option<&str>) -> Result<Self, InvalidInput> {
        let damaged = |_| InvalidInput::new("details", "are damaged in the database");
        serde_json::from_str(stored.unwrap_or("{}")).map_err(damaged)
    }

    pub(crate) fn to_stored(&self) -> Result<Stored, InvalidInput> {
        let json = serde_json::to_string(self)
            .map_err(|error| InvalidInput::new("details", error.to_string()))?;
        Ok(Stored { json, fields: self.fields().collect::<Vec<_>>().join(",") })
    }

    /// The names of the fields for a carrier that are present. Two that stand in for each other count as one.
    pub(crate) fn fields(&self) -> impl Iterator<Item = &'static str> {
        // A ship date is not among them, because a missing one is as good as one that has passed.
        let Self {
            to,
            parcel,
            parcels,
            from,
            items,
            options,
            method,
            account,
            service,
            metadata: _,
            r#box,
            ship_date: _,
            parent: _,
            is_return: _,
        } = self;
        let fields = [
            ("to", to.is_some()),
            ("parcel", parcel.is_some() || parcels.is_some()),
            ("box", r#box.is_some()),
            ("from", from.is_some()),
            ("items", items.is_some()),
            ("options", options.is_some()),
            ("method", method.is_some() || account.is_some()),
            ("service", service.is_some()),
        ];
        fields.into_iter().filter_map(|(name, is_present)| is_present.then_some(name))
    }

    /// Each field of `correction` replaces that whole field, and any that it stands in for.
    pub(crate) fn corrected(self, correction: &Self) -> Self {
        let Self {
            to,
            parcel,
            parcels,
            from,
            items,
            options,
            method,
            account,
            service,
            metadata,
            r#box,
            ship_date,
            parent: _,
            is_return: _,
        } = correction.clone();
        // A box and a size stand in for each other.
        let is_measured = parcel.iter().chain(parcels.iter().flatten()).any(ParcelFields::has_size);
        let (parcel, parcels) = if parcel.is_some() || parcels.is_some() {
            (parcel, parcels)
        } else if r#box.is_some() {
            let unmeasured =
                |all: Vec<_>| all.into_iter().map(ParcelFields::without_size).collect();
            (self.parcel.map(ParcelFields::without_size), self.parcels.map(unmeasured))
        } else {
            (self.parcel, self.parcels)
        };
        // A service's code means nothing to another account.
        let (method, account, service) = if method.is_some() || account.is_some() {
            (method, account, service)
        } else {
            (self.method, self.account, service.or(self.service))
        };
        Self {
            to: to.or(self.to),
            parcel,
            parcels,
            from: from.or(self.from),
            items: items.or(self.items),
            options: options.or(self.options),
            method,
            account,
            service,
            metadata: metadata.or(self.metadata),
            r#box: r#box.or(self.r#box.filter(|_| !is_measured)),
            ship_date: ship_date.or(self.ship_date),
            parent: self.parent,
            is_return: self.is_return,
        }
    }

    pub(crate) fn is_return(&self) -> bool {
        self.is_return == Some(true)
    }

    /// The details of the parcel that went the other way, if these are of a return.
    pub(crate) fn outbound(&self) -> Cow<'_, Self> {
        if !self.is_return() {
            return Cow::Borrowed(self);
        }
        let to =
            if let Some(NameOr::Object(from)) = &self.from { Some(from.clone()) } else { None };
        let from = self.to.clone().map(NameOr::Object);
        Cow::Owned(Self { to, from, is_return: None, ..self.clone() })
    }
}

impl ParcelFields {
    pub(crate) fn has_size(&self) -> bool {
        [self.length_cm, self.length_in].into_iter().flatten().any(|Number(side)| !side.is_zero())
    }

    /// Of a parcel as it is stored, whose sides are in centimetres.
    fn without_size(self) -> Self {
        Self { length_cm: None, width_cm: None, height_cm: None, ..self }
    }
}
