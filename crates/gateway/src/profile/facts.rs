//! The variables of a template, and their values for one call.

use jiff::Timestamp;
use serde_json::Value;
use shiponce_domain::{
    Address, AddressField, Decimal, Dimension, IdempotencyKey, InvalidInput, Parcel,
};

use super::Profile;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Variable {
    OrderId,
    Reference,
    IdempotencyKey,
    Today,
    Now,
    To,
    Country,
    PostalCode,
    Text(AddressField),
    Parcel,
    Grams,
    Kilograms,
    Side(Dimension),
    Description,
}

const VARIABLES: &[(&str, Variable)] = &[
    ("order_id", Variable::OrderId),
    ("reference", Variable::Reference),
    ("idempotency_key", Variable::IdempotencyKey),
    ("today", Variable::Today),
    ("now", Variable::Now),
    ("to", Variable::To),
    ("to.name", Variable::Text(AddressField::Name)),
    ("to.phone", Variable::Text(AddressField::Phone)),
    ("to.country", Variable::Country),
    ("to.postal_code", Variable::PostalCode),
    ("to.region", Variable::Text(AddressField::Region)),
    ("to.city", Variable::Text(AddressField::City)),
    ("to.line1", Variable::Text(AddressField::Line1)),
    ("to.line2", Variable::Text(AddressField::Line2)),
    ("parcel", Variable::Parcel),
    ("parcel.grams", Variable::Grams),
    ("parcel.kilograms", Variable::Kilograms),
    ("parcel.length_cm", Variable::Side(Dimension::Length)),
    ("parcel.width_cm", Variable::Side(Dimension::Width)),
    ("parcel.height_cm", Variable::Side(Dimension::Height)),
    ("parcel.description", Variable::Description),
];

impl Variable {
    pub(super) fn named(name: &str) -> Result<Self, String> {
        VARIABLES.iter().find(|(known, _)| *known == name).map(|(_, v)| *v).ok_or_else(|| {
            let names: Vec<_> = VARIABLES.iter().map(|(name, _)| *name).collect();
            format!("{{{name}}} is no variable; there are {} and values.…", names.join(", "))
        })
    }

    /// The field of an order that supplies it.
    pub(super) fn field(self) -> &'static str {
        let source = if self == Self::Kilograms { Self::Grams } else { self };
        VARIABLES.iter().find(|(_, variable)| *variable == source).map_or("", |(name, _)| name)
    }

    pub(super) fn names_the_order(self) -> bool {
        matches!(self, Self::OrderId | Self::Reference | Self::IdempotencyKey)
    }
}

/// What is known when a request is written.
pub(crate) struct Facts<'a> {
    profile: &'a Profile,
    key: Option<&'a IdempotencyKey>,
    to: Option<&'a Address>,
    parcel: Option<&'a Parcel>,
}

impl<'a> Facts<'a> {
    pub(crate) fn new(
        profile: &'a Profile,
        key: Option<&'a IdempotencyKey>,
        to: Option<&'a Address>,
        parcel: Option<&'a Parcel>,
    ) -> Self {
        Self { profile, key, to, parcel }
    }

    pub(super) fn get(&self, variable: Variable) -> Result<Option<Value>, InvalidInput> {
        let Profile { reference, utc_offset, country, .. } = self.profile;
        let now = |format| utc_offset.to_datetime(Timestamp::now()).strftime(format).to_string();
        Ok(match variable {
            Variable::OrderId => self.key.map(|key| reference.order_id(key).into()),
            Variable::Reference => {
                self.key.map(|key| reference.reference(key)).transpose()?.map(Value::from)
            }
            Variable::IdempotencyKey => self.key.map(|key| reference.idempotency_key(key).into()),
            Variable::Today => Some(now("%F").into()),
            Variable::Now => Some(Timestamp::now().strftime("%FT%TZ").to_string().into()),
            // The whole address goes as it was given, without the home country added.
            Variable::To => self.object("to.", |field| {
                field != Variable::Country || self.to.and_then(Address::country).is_some()
            })?,
            Variable::Country => {
                Some(self.to.and_then(Address::country).unwrap_or(*country).to_string().into())
            }
            Variable::PostalCode => {
                self.to.and_then(Address::postal_code).map(|code| code.as_str().into())
            }
            Variable::Text(field) => self.to.and_then(|to| to.get(field)).map(Value::from),
            Variable::Parcel => self.object("parcel.", |field| field != Variable::Kilograms)?,
            Variable::Grams => self.of_parcel(Parcel::grams).map(Value::from),
            Variable::Kilograms => self
                .of_parcel(Parcel::grams)
                .and_then(|grams| number(Decimal::new(grams.into(), 3))),
            Variable::Side(side) => self.of_parcel(|parcel| parcel.cm(side)).and_then(number),
            Variable::Description => self.of_parcel(Parcel::description).map(Value::from),
        })
    }

    fn of_parcel<T>(&self, part: impl Fn(&'a Parcel) -> Option<T>) -> Option<T> {
        self.parcel.and_then(&part).or_else(|| part(&self.profile.default_parcel))
    }

    fn object(
        &self,
        prefix: &str,
        wanted: impl Fn(Variable) -> bool,
    ) -> Result<Option<Value>, InvalidInput> {
        let mut object = serde_json::Map::new();
        for &(name, variable) in VARIABLES {
            if let Some(field) = name.strip_prefix(prefix).filter(|_| wanted(variable)) {
                object.extend(self.get(variable)?.map(|value| (field.to_owned(), value)));
            }
        }
        Ok((!object.is_empty()).then_some(object.into()))
    }
}

fn number(decimal: Decimal) -> Option<Value> {
    decimal.normalize().to_string().parse().ok().map(Value::Number)
}
