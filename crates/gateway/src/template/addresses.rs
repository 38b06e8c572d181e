//! The two addresses of an order, as its carrier wants them written.

use serde_json::Value;
use shiponce_domain::{Address, AddressField, Country, InvalidInput, Phone, Region, wrap_lines};

use super::{
    facts::{Facts, Found, object},
    variable::{ADDRESS_FIELDS, AddressPart, End, Variable},
};

impl<'a> Facts<'a> {
    pub(super) fn given(&self, end: End) -> Option<&'a Address> {
        match end {
            End::To => self.order.to(),
            End::From => self.order.origin().or(self.shop.default_origin.as_ref()),
        }
    }

    /// The country as the order spelt it.
    fn given_country(&self, end: End) -> Country {
        self.given(end).and_then(Address::country).unwrap_or(self.shop.country)
    }

    /// The country as the carrier spells it.
    pub(super) fn country(&self, end: End) -> Country {
        let spelt = self.conventions.country(end.of(self.route), self.route);
        spelt.unwrap_or_else(|| self.given_country(end))
    }

    /// Whether it is a part of an address that the address's country does without.
    pub(super) fn country_lacks(&self, variable: &Variable) -> bool {
        let Variable::Address(end, part) = *variable else { return false };
        let country = self.country(end);
        match part {
            AddressPart::PostalCode => !country.needs_postal_code(),
            AddressPart::Text(field) => !country.needs(field),
            AddressPart::RegionCode | AddressPart::RegionIso => !routes_by_region_code(country),
            _ => false,
        }
    }

    pub(super) fn address(&self, end: End, part: AddressPart) -> Found {
        use {AddressField as Field, AddressPart::*};
        let (address, country) = (self.given(end), self.country(end));
        if address.is_none() && end == End::From {
            return Ok(None);
        }
        let customer = if self.order.is_return() { End::From } else { End::To };
        let typed = |field| address?.clean(field);
        let phone = || Phone::read(&typed(Field::Phone)?, country);
        let blame =
            |cause: String| InvalidInput::new(self.field(&Variable::Address(end, part)), cause);
        let text = match part {
            Whole => {
                return Ok(object(ADDRESS_FIELDS.map(|(name, it)| (name, self.as_given(end, it)))));
            }
            PostalCode => return Ok(self.as_given(end, part)),
            Residential if end == customer => return Ok(address.map(|it| it.is_home().into())),
            Residential | Text(Field::Email) => return Ok(self.as_given(end, part)),
            Country => Some(country.to_string()),
            CountryName => self.printable(country.name(), blame)?,
            Text(Field::Phone) => phone().map(|phone| phone.to_string()),
            PhoneNational => phone().map(|phone| phone.digits_in(country)),
            PhoneDigits => phone().map(|phone| match phone.e164() {
                Some(whole) if phone.calling_code() != Some(1) => whole.replace('+', ""),
                _ => phone.digits_in(country),
            }),
            Text(Field::Line1) => self.street(end)?.into_iter().next().flatten(),
            Text(Field::Line2) => self.street(end)?.into_iter().nth(1).flatten(),
            Line3 => self.street(end)?.into_iter().nth(2).flatten(),
            Text(Field::Region) => match self.region_name(end) {
                Some(name) => self.printable(name, blame)?,
                None => self.printable(&typed(Field::Region).unwrap_or_default(), blame)?,
            },
            RegionCode | RegionIso => match self.region(end) {
                Some(region) if part == RegionIso => {
                    region.iso_code().filter(|_| region.country() == country)
                }
                // Japan's and China's codes mean nothing to a carrier.
                Some(region) if !matches!(country.code(), "JP" | "CN") => {
                    Some(region.code().into())
                }
                None if self.is_purchase() => {
                    let unknown = typed(Field::Region);
                    unknown.map(|it| check_region(country, &it)).transpose().map_err(blame)?;
                    None
                }
                _ => None,
            },
            Text(field) => self.printable(&typed(field).unwrap_or_default(), blame)?,
        };
        Ok(text.map(Value::from))
    }

    /// A part with nothing added or rewritten, apart from the cleaning of pasted text.
    pub(super) fn as_given(&self, end: End, part: AddressPart) -> Option<Value> {
        let (address, country) = (self.given(end)?, self.given_country(end));
        match part {
            AddressPart::Country => {
                (address.country().is_some() || end == End::From).then(|| country.code().into())
            }
            AddressPart::PostalCode => Some(address.postal_code()?.formatted(country).into()),
            AddressPart::Residential => address.residential().map(Value::from),
            AddressPart::Text(field) => address.clean(field).map(Value::from),
            _ => None,
        }
    }

    /// The region, in a country whose addresses have one.
    fn region(&self, end: End) -> Option<Region> {
        let place = end.of(self.route);
        place.region().filter(|_| place.country().uses_regions())
    }

    /// The region as addresses there write it. `None` where that is however the order did.
    fn region_name(&self, end: End) -> Option<&'static str> {
        let region = self.region(end)?;
        let is_domestic = !self.route.is_abroad() && self.conventions.charset().is_none();
        match region.country().code() {
            "AU" | "BR" | "CA" | "IT" | "US" => Some(region.code()),
            "JP" if is_domestic => Some(region.local_name()),
            "JP" if self.conventions.charset().is_some() => Some(region.name()),
            _ => None,
        }
    }

    /// The street's lines, wrapped to fit the label.
    fn street(&self, end: End) -> Result<Vec<Option<String>>, InvalidInput> {
        let blame = |field, cause: String| {
            InvalidInput::new(self.field(&Variable::Address(end, AddressPart::Text(field))), cause)
        };
        let line = |field| {
            let typed = self.given(end).and_then(|address| address.get(field));
            self.printable(typed.unwrap_or_default(), |cause| blame(field, cause))
        };
        let given = vec![line(AddressField::Line1)?, line(AddressField::Line2)?];
        // A second line alone must not pass for the first.
        let Some(room) = self.conventions.street.filter(|_| given[0].is_some()) else {
            return Ok(given);
        };
        match wrap_lines(given.iter().flatten(), room.lines, room.width) {
            Ok(lines) => Ok(lines.into_iter().map(Some).collect()),
            Err(error) if self.is_purchase() => Err(blame(AddressField::Line1, error.to_string())),
            Err(_) => Ok(given),
        }
    }
}

fn routes_by_region_code(country: Country) -> bool {
    matches!(country.code(), "US" | "CA")
}

/// Where carriers go by a region's code, the region must be one that has a code.
pub(crate) fn check_region(country: Country, typed: &str) -> Result<(), String> {
    if routes_by_region_code(country) && Region::find(country, typed).is_none() {
        return Err(format!("must be a state or province of {country}"));
    }
    Ok(())
}
