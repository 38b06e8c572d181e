//! The names that a template can use.

use shiponce_domain::{AddressField, Dimension, Place, Route};

use super::{
    given::Given,
    units::{Length, Weight},
};

/// The names that a template can use, besides your own `values.…`. A weight is `grams`,
/// `kilograms`, `pounds` or `ounces`, or else `weight`, which is in pounds or kilograms as `units`
/// says.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Variable {
    /// The order's id, after any prefix.
    OrderId,
    /// The same, with the database's random mark, and different for each key: `A-1-K7Q2`, then
    /// `A-1-K7Q2-2`. Without room for the mark it is `A-1`, then `A-1 2`. Look shipments up by this
    /// one.
    Reference,
    /// `shipment-request:A-1`, then `shipment-request-2:A-1`.
    IdempotencyKey,
    /// The order's ship date, if the order or its origin's time zone fixes one. Only a purchase has
    /// it. Write `{ship_date?}`, or `{ship_date?|today}` for a carrier that needs a date.
    ShipDate,
    /// The date, which is frozen with the request.
    Today,
    /// The time in UTC, which is frozen with the request.
    Now,
    /// Such as `-08:00`: that of the origin's time zone on the ship date. In a quote, or without such a
    /// zone, it is the profile's `utc_offset`.
    UtcOffset,
    /// The service that the order chose.
    Service,
    /// Whether the origin and the destination are in different countries.
    Abroad,
    /// Whether the route needs a customs declaration.
    Customs,
    /// `imperial` from the US and its territories, and otherwise `metric`.
    Units,
    /// The profile's currency.
    Currency,
    /// `to`, `from`: An [address](#parts-of-an-address). `from` is the order's origin, or else
    /// `values.from`, and never a mix of the two.
    Address(End, AddressPart),
    /// The first [parcel](#parts-of-a-parcel), or the current one of a `$each`.
    Parcel(ParcelPart),
    /// The current [item](#parts-of-an-item) of a `$each`.
    Item(ItemPart),
    /// `parcels`, `items`: Every parcel, or every item, as one array.
    All(List),
    /// `parcel.index`, `parcel.number`, `parcel.is_first`: The place in a `$each`, and likewise for
    /// `item`. `index` counts from 0, and `number` from 1.
    Position(List, Position),
    /// `parcels.count`: How many parcels there are.
    ParcelCount,
    /// `parcels.grams`: The weight of all parcels, in this or any other unit.
    TotalWeight(Weight),
    /// `items.value`: The value of all items. Items in different currencies have none, and are then
    /// a 422.
    TotalValue,
    /// `items.currency`: The currency of that value.
    TotalCurrency,
    /// `options`, `options.cod.amount`: All options, or any dotted path within them.
    Option(String),
    /// `uuid`, `prepared.id`, `receipt`, `shipment.id`: `uuid` is random and frozen with the
    /// request, so a purchase and its look-up have the same one. The others are what the carrier
    /// has told, and [each call](profiles.md#calls) says which it has.
    Given(Given),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    To,
    From,
}

impl End {
    pub(super) fn of(self, route: Route) -> Place {
        match self {
            Self::To => route.to(),
            Self::From => route.origin(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum List {
    Parcels,
    Items,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    Index,
    Number,
    IsFirst,
}

/// `from` has the same parts as `to`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum AddressPart {
    /// `to`: The whole address, as an object.
    Whole,
    /// `to.country`: A two-letter code.
    Country,
    /// `to.postal_code`: As its country writes it.
    PostalCode,
    /// `to.residential`: True for a recipient, unless the order says otherwise or gives a
    /// `company`.
    Residential,
    /// `to.name`, `to.company`, `to.phone`, `to.email`, `to.region`, `to.city`, `to.line1`,
    /// `to.line2`: `phone` has no extension or punctuation, but keeps a `+`. `region` is a code in
    /// the US, Canada, Australia, Brazil and Italy.
    Text(AddressField),
    /// `to.country_name`: The country's English name.
    CountryName,
    /// `to.region_code`: Such as `FL`. A region that addresses do without, such as a British
    /// county, has no code. An unknown one is a 422 in the US and Canada.
    RegionCode,
    /// `to.region_iso`: Such as `US-FL`.
    RegionIso,
    /// `to.phone_digits`: Only digits, with the calling code except within North America.
    PhoneDigits,
    /// `to.phone_national`: Only digits, with the calling code only for a number of another country
    /// than its address.
    PhoneNational,
    /// `to.line3`: The third line of a street that was wrapped.
    Line3,
}

/// Pounds, ounces and inches are rounded up once, to two decimals or to those of `:up`. Less than a
/// gram is forgiven, so 454 g is 1 lb.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ParcelPart {
    /// `parcel`: The whole parcel, as an object.
    Whole,
    /// `parcel.grams`: Its weight, in this or any other unit.
    Weight(Weight),
    /// `parcel.length_cm`, `parcel.length_in`, `parcel.length`: Its length, and likewise its
    /// `width` and `height`. The last is in inches or centimetres, as `units` says.
    Side(Dimension, Length),
    /// `parcel.description`: What is inside.
    Description,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ItemPart {
    /// `item`: The whole line, as an object.
    Whole,
    /// `item.description`: What it is.
    Description,
    /// `item.quantity`: How many units there are.
    Quantity,
    /// `item.value`: The value of one unit.
    Value,
    /// `item.total`: The value of all its units.
    Total,
    /// `item.currency`: The currency of those values.
    Currency,
    /// `item.grams`: The weight of one unit, in this or any other unit of weight.
    Weight(Weight),
    /// `item.total_grams`: The weight of all its units, likewise.
    TotalWeight(Weight),
    /// `item.hs_code`: Its tariff number.
    HsCode,
    /// `item.origin_country`: Where it was made.
    OriginCountry,
    /// `item.sku`: The shop's own code for it.
    Sku,
}

// The fields of an order, which are also the members of `{to}`, `{parcel}` and `{item}`.
pub(super) const ADDRESS_FIELDS: [(&str, AddressPart); 11] = [
    ("name", AddressPart::Text(AddressField::Name)),
    ("company", AddressPart::Text(AddressField::Company)),
    ("phone", AddressPart::Text(AddressField::Phone)),
    ("email", AddressPart::Text(AddressField::Email)),
    ("country", AddressPart::Country),
    ("postal_code", AddressPart::PostalCode),
    ("region", AddressPart::Text(AddressField::Region)),
    ("city", AddressPart::Text(AddressField::City)),
    ("line1", AddressPart::Text(AddressField::Line1)),
    ("line2", AddressPart::Text(AddressField::Line2)),
    ("residential", AddressPart::Residential),
];
/// Other ways to write those fields.
const ADDRESS_FORMS: [(&str, AddressPart); 6] = [
    ("country_name", AddressPart::CountryName),
    ("region_code", AddressPart::RegionCode),
    ("region_iso", AddressPart::RegionIso),
    ("phone_digits", AddressPart::PhoneDigits),
    ("phone_national", AddressPart::PhoneNational),
    ("line3", AddressPart::Line3),
];
pub(super) const PARCEL_FIELDS: [(&str, ParcelPart); 5] = [
    ("grams", ParcelPart::Weight(Weight::GRAMS)),
    ("length_cm", ParcelPart::Side(Dimension::Length, Length::CM)),
    ("width_cm", ParcelPart::Side(Dimension::Width, Length::CM)),
    ("height_cm", ParcelPart::Side(Dimension::Height, Length::CM)),
    ("description", ParcelPart::Description),
];
pub(super) const ITEM_FIELDS: [(&str, ItemPart); 8] = [
    ("description", ItemPart::Description),
    ("quantity", ItemPart::Quantity),
    ("value", ItemPart::Value),
    ("currency", ItemPart::Currency),
    ("grams", ItemPart::Weight(Weight::GRAMS)),
    ("hs_code", ItemPart::HsCode),
    ("origin_country", ItemPart::OriginCountry),
    ("sku", ItemPart::Sku),
];

const TOP: [(&str, Variable); 20] = [
    ("order_id", Variable::OrderId),
    ("reference", Variable::Reference),
    ("idempotency_key", Variable::IdempotencyKey),
    ("ship_date", Variable::ShipDate),
    ("today", Variable::Today),
    ("now", Variable::Now),
    ("utc_offset", Variable::UtcOffset),
    ("service", Variable::Service),
    ("abroad", Variable::Abroad),
    ("customs", Variable::Customs),
    ("units", Variable::Units),
    ("currency", Variable::Currency),
    ("to", Variable::Address(End::To, AddressPart::Whole)),
    ("from", Variable::Address(End::From, AddressPart::Whole)),
    ("parcel", Variable::Parcel(ParcelPart::Whole)),
    ("parcels", Variable::All(List::Parcels)),
    ("item", Variable::Item(ItemPart::Whole)),
    ("items", Variable::All(List::Items)),
    ("options", Variable::Option(String::new())),
    ("uuid", Variable::Given(Given::UUID)),
];

impl Variable {
    pub(crate) fn named(name: &str) -> Result<Self, String> {
        let (first, rest) = name.split_once('.').map_or((name, None), |(a, b)| (a, Some(b)));
        let (wanted, known) = match (TOP.into_iter().find(|(top, _)| *top == first), rest) {
            (Some((_, Self::Option(_))), Some(path)) if !path.split('.').any(str::is_empty) => {
                return Ok(Self::Option(path.into()));
            }
            (Some((_, whole)), Some(rest)) if !whole.members().is_empty() => {
                (rest, whole.members())
            }
            _ => (name, TOP.into()),
        };
        let found = known.iter().find(|(known, _)| *known == wanted);
        found.map(|(_, variable)| variable.clone()).ok_or_else(|| {
            let names = known.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
            if wanted == name {
                format!("{{{name}}} is no variable; there are {names} and values.…")
            } else {
                format!("{{{name}}} is no variable; {first} has {names}")
            }
        })
    }

    /// What may follow its name and a dot.
    fn members(&self) -> Vec<(&'static str, Self)> {
        let weights =
            |of: fn(Weight) -> Self| Weight::NAMED.map(|(name, _, unit)| (name, of(unit)));
        let positions = |list| {
            [
                ("index", Position::Index),
                ("number", Position::Number),
                ("is_first", Position::IsFirst),
            ]
            .map(|(name, position)| (name, Self::Position(list, position)))
        };
        let inches = |side| Self::Parcel(ParcelPart::Side(side, Length::INCHES));
        let own = |side| Self::Parcel(ParcelPart::Side(side, Length::Own));
        match self {
            Self::Address(end, _) => {
                let all = ADDRESS_FIELDS.into_iter().chain(ADDRESS_FORMS);
                all.map(|(name, part)| (name, Self::Address(*end, part))).collect()
            }
            Self::Parcel(_) => [
                &PARCEL_FIELDS.map(|(name, part)| (name, Self::Parcel(part)))[..],
                &weights(|unit| Self::Parcel(ParcelPart::Weight(unit)))[1..],
                &[
                    ("length_in", inches(Dimension::Length)),
                    ("width_in", inches(Dimension::Width)),
                    ("height_in", inches(Dimension::Height)),
                    ("length", own(Dimension::Length)),
                    ("width", own(Dimension::Width)),
                    ("height", own(Dimension::Height)),
                ],
                &positions(List::Parcels),
            ]
            .concat(),
            Self::Item(_) => [
                &ITEM_FIELDS.map(|(name, part)| (name, Self::Item(part)))[..],
                &weights(|unit| Self::Item(ItemPart::Weight(unit)))[1..],
                &[("total", Self::Item(ItemPart::Total))],
                &Weight::NAMED
                    .map(|(_, name, unit)| (name, Self::Item(ItemPart::TotalWeight(unit)))),
                &positions(List::Items),
            ]
            .concat(),
            Self::All(List::Parcels) => {
                [&[("count", Self::ParcelCount)][..], &weights(Self::TotalWeight)].concat()
            }
            Self::All(List::Items) => {
                vec![("value", Self::TotalValue), ("currency", Self::TotalCurrency)]
            }
            _ => Vec::new(),
        }
    }

    /// The order's own field that it is written from: `parcel.grams` for `parcel.pounds`.
    pub(super) fn source(&self) -> Self {
        match self {
            Self::Parcel(ParcelPart::Weight(_)) => Self::Parcel(ParcelPart::Weight(Weight::GRAMS)),
            Self::Parcel(ParcelPart::Side(side, _)) => {
                Self::Parcel(ParcelPart::Side(*side, Length::CM))
            }
            Self::Address(end, part) => Self::Address(
                *end,
                match part {
                    AddressPart::CountryName => AddressPart::Country,
                    AddressPart::RegionCode | AddressPart::RegionIso => {
                        AddressPart::Text(AddressField::Region)
                    }
                    AddressPart::PhoneDigits | AddressPart::PhoneNational => {
                        AddressPart::Text(AddressField::Phone)
                    }
                    other => *other,
                },
            ),
            Self::Item(ItemPart::Weight(_) | ItemPart::TotalWeight(_)) => {
                Self::Item(ItemPart::Weight(Weight::GRAMS))
            }
            Self::Item(ItemPart::Total) => Self::Item(ItemPart::Value),
            other => other.clone(),
        }
    }

    /// Its name, in two parts: `to` and `city`.
    pub(super) fn name(&self) -> (&'static str, Option<&str>) {
        if let Self::Option(path) = self {
            return ("options", Some(path.as_str()).filter(|path| !path.is_empty()));
        }
        if let Self::Given(given) = self {
            return (given.name, None);
        }
        let within = |(top, whole): (&'static str, Self)| {
            let member = whole.members().into_iter().find(|(_, member)| member == self);
            (whole == *self || member.is_some()).then(|| (top, member.map(|(name, _)| name)))
        };
        TOP.into_iter().find_map(within).unwrap_or_default()
    }

    pub(super) fn is_of_an_item(&self) -> bool {
        matches!(self, Self::Item(_) | Self::Position(List::Items, _))
    }
}
