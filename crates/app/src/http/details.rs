//! An order's details in the API's bodies.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    json::{self, LongText, Number},
    order::details::{AddressFields, ItemFields, ParcelFields},
};

/// Declares a body that has an order's details beside any fields of its own. serde's `flatten`
/// cannot do that while it refuses unknown fields.
macro_rules! with_details {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident { $($own:tt)* }) => {
        #[derive(serde::Deserialize, utoipa::ToSchema)]
        $(#[$attribute])*
        #[serde(deny_unknown_fields)]
        $visibility struct $name {
            $($own)*
            #[serde(default, deserialize_with = "crate::json::object")]
            to: Option<$crate::http::details::AddressBody>,
            #[serde(default, deserialize_with = "crate::json::object")]
            parcel: Option<$crate::http::details::ParcelBody>,
            /// In place of `parcel`.
            #[serde(default, deserialize_with = "crate::json::objects::<50, _, _>")]
            #[schema(max_items = 50)]
            parcels: Option<Vec<$crate::http::details::ParcelBody>>,
            /// A configured origin's name, or an address. The default is the account's.
            #[schema(value_type = Option<$crate::http::details::Origin>)]
            from: Option<$crate::json::NameOr<$crate::http::details::AddressBody>>,
            /// What is in the parcels, for picking and for customs.
            #[serde(default, deserialize_with = "crate::json::objects::<200, _, _>")]
            #[schema(max_items = 200)]
            items: Option<Vec<$crate::http::details::ItemBody>>,
            /// For the carrier's profile: a signature, a time slot, cash on delivery.
            /// At most 16 KiB, 500 values and 8 levels.
            #[serde(default, deserialize_with = "crate::json::options")]
            #[schema(value_type = Option<Object>)]
            options: Option<$crate::json::OptionsJson>,
            /// A configured method. The default is the first that fits.
            method: Option<$crate::json::LongText>,
            /// A configured account, in place of `method`. The order then never moves to another.
            account: Option<$crate::json::LongText>,
            /// The carrier's code for a service, as a rate gives it. Of the method's `via`s it keeps those
            /// that name this service, or else the first that names none.
            service: Option<$crate::json::LongText>,
            /// Your own object of at most 4 KiB and 16 levels. It comes back in answers and webhooks
            /// until the order is pruned, and never goes to a carrier.
            #[serde(default, deserialize_with = "crate::json::metadata")]
            #[schema(value_type = Option<Object>)]
            metadata: Option<$crate::json::Metadata>,
            /// A configured box, in place of the parcel's size. The default is the first that holds its weight.
            r#box: Option<$crate::json::LongText>,
            /// The day on which the parcel will be handed over. The label is bought now all the same.
            /// A date that is missing or past becomes the origin's next ship day.
            #[schema(value_type = Option<String>, format = Date)]
            ship_date: Option<$crate::json::LongText>,
        }

        impl From<$name> for $crate::order::details::Details {
            fn from(body: $name) -> Self {
                Self {
                    to: body.to.map(Into::into),
                    parcel: body.parcel.map(Into::into),
                    parcels: body.parcels.map($crate::http::details::convert_all),
                    from: body.from.map(|from| from.map(Into::into)),
                    items: body.items.map($crate::http::details::convert_all),
                    options: body.options,
                    method: body.method.map(Into::into),
                    account: body.account.map(Into::into),
                    service: body.service.map(Into::into),
                    metadata: body.metadata,
                    r#box: body.r#box.map(Into::into),
                    ship_date: body.ship_date.map(Into::into),
                    parent: None,
                    is_return: None,
                }
            }
        }
    };
}
pub(super) use with_details;

with_details! {
    /// The carrier's profile decides which fields are needed, and refuses those that it would not send.
    #[schema(as = Details)]
    pub(crate) struct DetailsBody {
        /// What the goods cost, in major units, for a method's `free_over`. It may be in quotes.
        #[serde(default, deserialize_with = "json::number")]
        #[schema(value_type = Option<f64>, minimum = 0)]
        pub(super) subtotal: Option<Number>,
    }
}

/// A configured origin's name, or an address. The default is the account's.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes `from` in the OpenAPI file")]
pub(crate) enum Origin {
    Name(String),
    Address(Box<AddressBody>),
}

/// An address. It is stored as it was typed, except that its country becomes a two-letter code. It
/// is tidied only when it is written for a carrier.
#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = To)]
pub(crate) struct AddressBody {
    name: Option<LongText>,
    company: Option<LongText>,
    /// In any usual spelling, with or without a calling code or an extension: `+44 (0)20 7946
    /// 0000`, `202-555-0100 x12`.
    phone: Option<LongText>,
    email: Option<LongText>,
    /// A code of two or three letters, an English name or a common alias: `US`, `USA`, `United
    /// States`, `UK`. The default is the configured country.
    #[schema(example = "JP")]
    country: Option<LongText>,
    /// A string, since a number loses its leading zero. It must have its country's form. A Japanese
    /// code may have full-width digits, any dash, `〒` and spaces around it.
    #[schema(example = "100-0001")]
    postal_code: Option<LongText>,
    /// The state, province or prefecture, by its name, code or customary abbreviation: `Florida`,
    /// `fl`, `Fla.`, `US-FL`, `東京都`. A territory such as Puerto Rico may be the region or the
    /// country.
    region: Option<LongText>,
    city: Option<LongText>,
    line1: Option<LongText>,
    line2: Option<LongText>,
    /// Whether it is a home. The default is that it is, unless it has a `company`.
    residential: Option<bool>,
}

/// A parcel. Give all three sides or none; all 0 means not measured.
///
/// It is stored and shown in whole grams and exact centimetres, so the same parcel in other units
/// is a repeat. Converting never crosses a price step: 1 lb, 453.59237 g and 454 g all reach a
/// carrier as 1 lb, and 12 inches as 12 inches.
#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Parcel)]
pub(crate) struct ParcelBody {
    /// A fraction is rounded up, unless that would lift a weight such as 15.99 oz to the next whole
    /// ounce.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<u32>, minimum = 1, maximum = 4294967295_u32, format = Int64)]
    grams: Option<Number>,
    /// In place of `grams`.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, exclusive_minimum = 0)]
    kilograms: Option<Number>,
    /// In place of `grams`. Any `ounces` are added.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    pounds: Option<Number>,
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    ounces: Option<Number>,
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0, maximum = 10000)]
    length_cm: Option<Number>,
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0, maximum = 10000)]
    width_cm: Option<Number>,
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0, maximum = 10000)]
    height_cm: Option<Number>,
    /// In place of `length_cm`.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0, maximum = 3937)]
    length_in: Option<Number>,
    /// In place of `width_cm`.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0, maximum = 3937)]
    width_in: Option<Number>,
    /// In place of `height_cm`.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0, maximum = 3937)]
    height_in: Option<Number>,
    description: Option<LongText>,
}

/// One line of an order. Numbers may be in quotes.
#[serde_with::skip_serializing_none]
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Item)]
pub(crate) struct ItemBody {
    #[schema(required, value_type = LongText)]
    description: Option<LongText>,
    #[serde(default, deserialize_with = "json::number")]
    #[schema(required, value_type = u32, minimum = 1, format = Int64)]
    quantity: Option<Number>,
    /// Of one unit, in major units: 7.58 dollars, 800 yen. It is needed only for customs.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    value: Option<Number>,
    /// The default is that of the order's first account.
    #[schema(example = "USD")]
    currency: Option<LongText>,
    /// Of one unit.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, exclusive_minimum = 0)]
    grams: Option<Number>,
    /// In place of `grams`.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, exclusive_minimum = 0)]
    kilograms: Option<Number>,
    /// In place of `grams`. Any `ounces` are added.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    pounds: Option<Number>,
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>, minimum = 0)]
    ounces: Option<Number>,
    hs_code: Option<LongText>,
    #[schema(example = "JP")]
    origin_country: Option<LongText>,
    sku: Option<LongText>,
}

pub(crate) fn convert_all<T, U: From<T>>(list: Vec<T>) -> Vec<U> {
    list.into_iter().map(Into::into).collect()
}

/// Converts between a body and its stored form, both ways. Every field must be listed, so a field
/// that is added to only one of the two does not compile.
macro_rules! convert {
    ($body:ident <=> $stored:ident { $($field:ident),* }) => {
        impl From<$body> for $stored {
            fn from(body: $body) -> Self {
                Self { $($field: body.$field.map(Into::into)),* }
            }
        }

        impl From<$stored> for $body {
            fn from(stored: $stored) -> Self {
                Self { $($field: stored.$field.map(Into::into)),* }
            }
        }
    };
}

convert!(AddressBody <=> AddressFields { name, company, phone, email, country, postal_code, region, city, line1, line2, residential });
convert!(ParcelBody <=> ParcelFields { grams, kilograms, pounds, ounces, length_cm, width_cm, height_cm, length_in, width_in, height_in, description });
convert!(ItemBody <=> ItemFields { description, quantity, value, currency, grams, kilograms, pounds, ounces, hs_code, origin_country, sku });
