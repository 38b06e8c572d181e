//! From an order's fields, as they were typed, to the domain's types and to one spelling.

use std::str::FromStr;

use jiff::civil::Date;
use shiponce_domain::{
    Address, AddressField, Consignment, Country, Currency, Decimal, Dimension, InvalidInput, Item,
    Money, Options, Parcel, PostalCode, Weight, WeightUnit,
};

use super::{
    details::{AddressFields, Details, ItemFields, ParcelFields},
    limits, ship_date,
};
use crate::json::{NameOr, Number, OptionsJson};

#[derive(Clone, Copy)]
pub(crate) struct Reader {
    /// Of an address without one.
    pub(crate) country: Country,
    /// New input is read strictly. What is stored is not, because it may have been accepted before a
    /// rule existed, and must still ship and be recognised as a repeat.
    pub(crate) is_strict: bool,
}

impl Reader {
    /// The one spelling of these details, so that a repeat typed differently is still a repeat.
    /// A blank field, and a list or an object with nothing in it, is absent.
    pub(crate) fn normalise(self, details: &Details) -> Result<Details, InvalidInput> {
        if self.is_strict {
            limits::check(details)?;
        }
        let name = |text| filled(text).map(|text| text.trim().to_owned());
        let address = |field, fields| {
            Ok::<_, InvalidInput>(self.address(field, fields)?.as_ref().map(AddressFields::from))
        };
        let parcels: Vec<_> = self.parcels(details)?.iter().map(ParcelFields::from).collect();
        let is_listed = details.parcels.as_ref().is_some_and(|parcels| !parcels.is_empty());
        let options = Consignment::new().with_options(details.options()?);
        Ok(Details {
            to: details.to.as_ref().map(|to| address("to", to)).transpose()?.flatten(),
            parcel: parcels.first().filter(|_| !is_listed).cloned(),
            parcels: is_listed.then_some(parcels),
            from: match &details.from {
                Some(NameOr::Name(origin)) => Some(origin.trim())
                    .filter(|origin| !origin.is_empty())
                    .map(|origin| NameOr::Name(origin.into())),
                Some(NameOr::Object(from)) => address("from", from)?.map(NameOr::Object),
                None => None,
            },
            items: Some(each("items", &details.items, ItemFields::normalised)?)
                .filter(|items| !items.is_empty()),
            options: OptionsJson::new(options.options()),
            method: name(&details.method),
            account: name(&details.account),
            service: name(&details.service),
            metadata: details.metadata.clone().filter(|metadata| metadata.as_str() != "{}"),
            r#box: name(&details.r#box),
            ship_date: details.ship_date()?.map(|date| date.to_string()),
            parent: details.parent.clone(),
            is_return: details.is_return,
        })
    }

    /// As [`normalise`](Self::normalise), for a draft. What cannot be read is kept as it was typed, so
    /// that a person can mend it. Only a field that is past its limit is refused.
    pub(crate) fn normalise_draft(self, details: &Details) -> Result<Details, InvalidInput> {
        limits::check(details)?;
        let but_for_the_address = |_| {
            let rest = self.normalise(&Details { to: None, ..details.clone() });
            rest.map(|rest| Details { to: details.to.clone(), ..rest })
        };
        Ok(self.normalise(details).or_else(but_for_the_address).unwrap_or_else(|_| details.clone()))
    }

    /// `None` if it has nothing in it. Errors are about the field `field`.
    pub(crate) fn address(
        self,
        field: &str,
        fields: &AddressFields,
    ) -> Result<Option<Address>, InvalidInput> {
        let AddressFields {
            name,
            phone,
            country,
            postal_code,
            region,
            city,
            line1,
            line2,
            company,
            email,
            residential,
        } = fields;
        let mut address = Address::new().with_residential(*residential);
        for (part, text) in [
            (AddressField::Name, name),
            (AddressField::Phone, phone),
            (AddressField::Region, region),
            (AddressField::City, city),
            (AddressField::Line1, line1),
            (AddressField::Line2, line2),
            (AddressField::Company, company),
            (AddressField::Email, email),
        ] {
            address = address.with(part, filled(text).unwrap_or_default());
        }
        if let Some(country) = filled(country) {
            address = address
                .with_country(Country::from_str(country).map_err(|error| error.within(field))?);
        }
        if let Some(typed) = filled(postal_code) {
            let parse =
                if self.is_strict { PostalCode::parse } else { PostalCode::parse_leniently };
            let code = parse(address.country().unwrap_or(self.country), typed)
                .map_err(|error| error.within(field))?;
            address = address.with_postal_code(code);
        }
        Ok(Some(address).filter(|address| *address != Address::new()))
    }

    /// From `parcel` or from `parcels`.
    pub(crate) fn parcels(self, details: &Details) -> Result<Vec<Parcel>, InvalidInput> {
        let only = details
            .parcel
            .as_ref()
            .map(|parcel| self.parcel(parcel).map_err(|error| error.within("parcel")));
        let only = only.transpose()?.filter(|parcel| *parcel != Parcel::new());
        match (only, each("parcels", &details.parcels, |parcel| self.parcel(parcel))?) {
            (None, listed) => Ok(listed),
            (Some(only), listed) if listed.is_empty() => Ok(vec![only]),
            _ => Err(InvalidInput::new(
                "parcels",
                "goes in place of parcel, so give only one of the two",
            )),
        }
    }

    fn parcel(self, fields: &ParcelFields) -> Result<Parcel, InvalidInput> {
        let mut parcel =
            Parcel::new().with_description(filled(&fields.description).unwrap_or_default());
        if let Some(grams) = grams([fields.grams, fields.kilograms, fields.pounds, fields.ounces])?
        {
            parcel = parcel.with_grams(grams)?;
        }
        let decimals = |sides: [Option<Number>; 3]| sides.map(|side| side.map(|Number(it)| it));
        let sides = decimals([fields.length_cm, fields.width_cm, fields.height_cm]);
        let inches = decimals([fields.length_in, fields.width_in, fields.height_in]);
        match parcel.clone().with_sides(sides, inches) {
            // Only centimetres were ever stored with a side missing.
            Err(_) if !self.is_strict && inches == [None; 3] => {
                let mut given = Dimension::ALL
                    .into_iter()
                    .zip(sides)
                    .filter_map(|(side, cm)| Some((side, cm?)));
                given.try_fold(parcel, |parcel, (side, cm)| parcel.with_cm(side, cm))
            }
            sized => sized,
        }
    }
}

impl Details {
    pub(crate) fn options(&self) -> Result<Options, InvalidInput> {
        self.options.as_ref().map_or_else(|| Ok(Options::new()), OptionsJson::parse)
    }

    /// The day that the order asks for, which may have passed.
    pub(crate) fn ship_date(&self) -> Result<Option<Date>, InvalidInput> {
        filled(&self.ship_date).map(ship_date::read).transpose()
    }

    /// What all the items weigh, if there are some and each has its weight. `exact` undoes the rounding of one.
    pub(crate) fn grams_of_items(
        &self,
        exact: impl Fn(u32) -> Decimal,
    ) -> Result<Option<Decimal>, InvalidInput> {
        let line = |item: &ItemFields| {
            let line = item.grams()?.zip(item.quantity);
            Ok(line.map(|(grams, Number(count))| count.saturating_mul(exact(grams))))
        };
        let mut lines = each("items", &self.items, line)?.into_iter();
        let sum = lines.try_fold(Decimal::ZERO, |sum, line| Some(sum.saturating_add(line?)));
        Ok(sum.filter(|sum| *sum > Decimal::ZERO))
    }

    /// The items. `currency` is that of a value which names none.
    pub(crate) fn items(&self, currency: Option<Currency>) -> Result<Vec<Item>, InvalidInput> {
        each("items", &self.items, |item| item.read(currency))
    }
}

impl ItemFields {
    fn normalised(&self) -> Result<Self, InvalidInput> {
        let text = |text| filled(text).map(String::from);
        let code = |text| filled(text).map(|code| code.trim().to_ascii_uppercase());
        let number =
            |number: Option<Number>| number.map(|Number(number)| Number(number.normalize()));
        Ok(Self {
            description: text(&self.description),
            quantity: number(self.quantity),
            value: number(self.value),
            currency: code(&self.currency),
            grams: self.grams()?.map(|grams| Number(grams.into())),
            hs_code: text(&self.hs_code),
            origin_country: self.origin_country()?.map(|country| country.to_string()),
            sku: text(&self.sku),
            ..Self::default()
        })
    }

    fn grams(&self) -> Result<Option<u32>, InvalidInput> {
        grams([self.grams, self.kilograms, self.pounds, self.ounces])
    }

    fn origin_country(&self) -> Result<Option<Country>, InvalidInput> {
        let country = filled(&self.origin_country).map(Country::from_str).transpose();
        country.map_err(|error| InvalidInput::new("origin_country", error.cause()))
    }

    fn read(&self, usual_currency: Option<Currency>) -> Result<Item, InvalidInput> {
        let required = |field| InvalidInput::new(field, "is required");
        let Number(quantity) = self.quantity.ok_or_else(|| required("quantity"))?;
        let whole = u32::try_from(quantity).ok().filter(|_| quantity.is_integer());
        let quantity = whole.ok_or_else(|| {
            InvalidInput::new("quantity", "must be a whole number from 1 to 4294967295")
        })?;
        let currency = filled(&self.currency).map(Currency::from_str).transpose();
        let currency =
            currency.map_err(|error| InvalidInput::new("currency", error.to_string()))?;
        let value = self.value.map(|Number(value)| {
            Money::new(value, currency.or(usual_currency).ok_or_else(|| required("currency"))?)
                .map_err(|error| InvalidInput::new("value", error.to_string()))
        });
        let description = filled(&self.description).unwrap_or_default();
        let item = Item::new(description, quantity, value.transpose()?)?
            .with_hs_code(filled(&self.hs_code).unwrap_or_default())
            .with_origin_country(self.origin_country()?)
            .with_sku(filled(&self.sku).unwrap_or_default());
        self.grams()?.into_iter().try_fold(item, Item::with_grams)
    }
}

/// A weight from its fields, in the order of [`WeightUnit::ALL`].
fn grams(fields: [Option<Number>; 4]) -> Result<Option<u32>, InvalidInput> {
    let given = WeightUnit::ALL.into_iter().zip(fields.map(|field| field.map(|Number(it)| it)));
    given.fold(Weight::new(), |weight, (unit, amount)| weight.with(unit, amount)).whole_grams()
}

impl From<&Address> for AddressFields {
    fn from(address: &Address) -> Self {
        let text = |field| address.get(field).map(String::from);
        Self {
            name: text(AddressField::Name),
            phone: text(AddressField::Phone),
            country: address.country().as_ref().map(ToString::to_string),
            postal_code: address.postal_code().map(ToString::to_string),
            region: text(AddressField::Region),
            city: text(AddressField::City),
            line1: text(AddressField::Line1),
            line2: text(AddressField::Line2),
            company: text(AddressField::Company),
            email: text(AddressField::Email),
            residential: address.residential(),
        }
    }
}

impl From<&Parcel> for ParcelFields {
    fn from(parcel: &Parcel) -> Self {
        let [length_cm, width_cm, height_cm] =
            Dimension::ALL.map(|side| parcel.cm(side).map(Number));
        Self {
            grams: parcel.grams().map(|grams| Number(grams.into())),
            length_cm,
            width_cm,
            height_cm,
            description: parcel.description().map(String::from),
            ..Self::default()
        }
    }
}

/// Reads each element of the list `field`. An error names the element, as in `parcels[2].grams`.
fn each<F, T>(
    field: &str,
    list: &Option<Vec<F>>,
    read: impl Fn(&F) -> Result<T, InvalidInput>,
) -> Result<Vec<T>, InvalidInput> {
    let elements = list.iter().flatten().enumerate();
    elements
        .map(|(index, element)| {
            read(element).map_err(|error| error.within(&format!("{field}[{index}]")))
        })
        .collect()
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}
