//! How a carrier wants addresses and text written, and where it wants customs.

use std::collections::BTreeMap;

use serde::Deserialize;
use shiponce_domain::{Charset, Country, Place, Route};

/// How the carrier wants addresses and text. Conventions apply to single fields: a whole address,
/// `{to}` or `{from}`, is sent as the order gave it.
///
/// ```toml
/// conventions = { characters = "ascii", street = { lines = 3, width = 35 }, territories = "countries" }
/// conventions_for.usps = { territories = "states" }
/// ```
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Conventions {
    /// `"ascii"` or `"latin1"` writes other Latin letters plainly, as in `Swinoujscie`, and a
    /// purchase with another script is then a 422. The default is `"any"`.
    characters: Option<Characters>,
    /// The `lines` and `width` of a label's street. `line1` and `line2` are wrapped at spaces onto
    /// `line1` to `line3`. A purchase whose street cannot fit is a 422.
    pub(super) street: Option<Street>,
    /// An order may give a territory, such as Puerto Rico or Jersey, as a country, as a region or
    /// only by its postal code. With `"countries"` it is sent as a country, and even Puerto Rico
    /// needs customs. With `"states"` an American one is a state for a parcel from the US, and the
    /// Virgin Islands need no customs. By default it is sent as it was given.
    territories: Option<Territories>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Characters {
    Ascii,
    Latin1,
    Any,
}

/// The room that a label has for the street.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Street {
    pub(super) lines: usize,
    pub(super) width: usize,
}

/// What Puerto Rico and the like are to a carrier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Territories {
    Countries,
    /// States of the US, for a parcel from the US. Any other territory is a country.
    States,
}

impl Conventions {
    /// These, overruled by the first of `by_service` whose name begins the service's code.
    pub(super) fn for_service(self, service: &str, by_service: &BTreeMap<String, Self>) -> Self {
        let begins = |start: &str| {
            service.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
        };
        by_service.iter().find(|(start, _)| begins(start)).map_or(self, |(_, own)| Self {
            characters: own.characters.or(self.characters),
            street: own.street.or(self.street),
            territories: own.territories.or(self.territories),
        })
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let fits = |street: Street| (1..=3).contains(&street.lines) && street.width > 0;
        self.street
            .is_none_or(fits)
            .then_some(())
            .ok_or("must have 1 to 3 lines, and a width above 0")
    }

    pub(super) fn charset(self) -> Option<Charset> {
        match self.characters? {
            Characters::Ascii => Some(Charset::Ascii),
            Characters::Latin1 => Some(Charset::Latin1),
            Characters::Any => None,
        }
    }

    /// The country to send for one end of `route`, unless that is the one that the order wrote.
    pub(super) fn country(self, end: Place, route: Route) -> Option<Country> {
        let is_from_the_us = route.origin().country_within(Country::US) == Country::US;
        self.territories.map(|territories| match territories {
            Territories::States if is_from_the_us => end.country_within(Country::US),
            _ => end.country(),
        })
    }

    pub(super) fn needs_customs(self, route: Route) -> bool {
        let is_inland =
            |end: &Place| matches!(end.country().code(), "US" | "PR" | "VI") && !end.is_military();
        match self.territories.filter(|_| route.is_within(Country::US)) {
            // UPS and FedEx want an invoice even for Puerto Rico.
            Some(Territories::Countries) => route.is_abroad() || route.needs_customs(),
            // USPS wants none even for the Virgin Islands.
            Some(Territories::States) => {
                route.needs_customs() && ![route.origin(), route.to()].iter().all(is_inland)
            }
            None => route.needs_customs(),
        }
    }
}
