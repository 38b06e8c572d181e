//! Prices a consignment, with whichever of the profile's two calls suits it.

use std::borrow::Cow;

use shiponce_domain::{
    Address, AddressField, Capability, Consignment, InvalidInput, Place, Quote, QuoteRequest,
    ShippingError,
};

use super::rates::RatesShape;
use crate::{
    ConfigError,
    account::{Account, unsendable},
    classify::{CallKind, Then},
    destinations::Destinations,
    http::Rendered,
    section::{Call, Deadline, Section, Sections},
    settings::Settings,
    template::{Facts, Filler, Scope},
};

/// `[quote]` asks for prices. `[rates]` is an optional second call, for the parcels, origin,
/// service or options that `quote` does not send. Its `answer` gives only what differs from
/// `quote`'s.
///
/// A quote takes the same orders as a purchase, but is refused if it could not price their parcels,
/// origin or service. Items and options reach it only where it sends them.
///
/// One call serves all the methods of an account if the answer has a `list` and a `service`. Any
/// other profile is asked once for each service, and `shiponce config check` warns if its quote
/// cannot send one.
pub(super) const SECTIONS: [Section; 2] = [QUOTE, RATES];
const QUOTE: Section = Section {
    outcomes: &[Then::Address],
    deadline: Deadline::Quote,
    may_reshape: true,
    ..Section::new("quote", CallKind::Read, Scope::ORDER)
};
const RATES: Section = Section { name: "rates", ..QUOTE };

pub(crate) struct Quotes {
    pub(crate) quote: Call<RatesShape>,
    /// For what `quote` cannot describe.
    rates: Option<Call<RatesShape>>,
}

impl Quotes {
    pub(super) fn compile(sections: &mut Sections<'_>) -> Result<Self, ConfigError> {
        sections.inherit_answer(QUOTE, RATES, &["list", "each"]);
        let quotes = Self { quote: sections.required(QUOTE)?, rates: sections.optional(RATES)? };
        for call in quotes.calls() {
            let name = call.section.name;
            if call.answer.parts.is_empty() {
                let cause = "must name at least one amount";
                return Err(ConfigError::new(format!("{name}.answer.parts"), cause));
            }
            if call.uses.names_the_order() {
                let cause = "has no order, so it cannot use an order's id or key";
                return Err(ConfigError::new(name, cause));
            }
        }
        Ok(quotes)
    }

    fn calls(&self) -> impl Iterator<Item = &Call<RatesShape>> {
        [&self.quote].into_iter().chain(&self.rates)
    }

    /// Whether one quote prices all services, whichever call it takes.
    pub(crate) fn list_services(&self) -> bool {
        self.calls().all(lists_services)
    }

    pub(crate) async fn quote(
        &self,
        account: &Account,
        request: &QuoteRequest,
    ) -> Result<Quote, ShippingError> {
        let settings = &account.settings;
        let Some((call, rendered)) = self.render(settings, request).map_err(unsendable)? else {
            return Ok(Quote::default());
        };
        let heard = account.call(call, rendered).await?;
        let quote =
            heard.read(|answer, words| call.answer.read(answer, request, settings, words))?;
        quote.check_complete(None).map(|()| quote)
    }

    /// Chooses the call, and writes its request. `None` is for a place that the profile has no rate
    /// to, whatever the carrier would answer.
    pub(crate) fn render(
        &self,
        settings: &Settings,
        request: &QuoteRequest,
    ) -> Result<Option<(&Call<RatesShape>, Rendered)>, InvalidInput> {
        let mut order = Cow::Borrowed(request.consignment());
        // An order that could not be bought gets no price either.
        settings.capabilities.check(&order)?;
        if order.is_return() {
            let cause = "cannot be priced, because a carrier quotes only outbound parcels";
            return Err(InvalidInput::new("is_return", cause));
        }
        let home = settings.shop.country;
        let is_abroad = Destinations::Home.check(&order, home).is_err();
        // A call that sends no country would price a foreign postal code as one at home.
        let mut calls = self.calls().filter(|call| !is_abroad || call.uses.sends_country());
        let (Some(first), Ok(())) = (calls.next(), settings.destinations.check(&order, home))
        else {
            return Ok(None);
        };
        let fuller = calls.next();

        // A call that prices one service at a time is asked for the usual one by name. If it takes no
        // service at all, its only price is that of the usual one.
        if let Some(usual) = settings.shop.usual_service.as_deref()
            && !lists_services(first)
            && order.service().is_none_or(|service| service == usual)
        {
            if first.sends.has(Capability::Service) {
                order = Cow::Owned(order.into_owned().with_service(usual));
            } else if fuller.is_none() {
                order = Cow::Owned(order.into_owned().with_service(""));
            }
        }

        if let Some(fuller) = fuller.filter(|_| settings.prefers_rates)
            && let Ok(rendered) = write(settings, fuller, &order)
        {
            return Ok(Some((fuller, rendered)));
        }
        let has_stand_ins =
            settings.quote_address != Address::new() || !settings.quote_address_in.is_empty();
        if request.is_fee() && has_stand_ins {
            let to = with_stand_ins(settings, order.to().cloned().unwrap_or_default());
            order = Cow::Owned(order.into_owned().with_to(to));
        }
        let prices_options = |call: &Call<_>| {
            call.sends.check(&Consignment::new().with_options(order.options().clone())).is_ok()
        };
        let call = match fuller {
            Some(fuller) if unpriced(first, &order).is_some() => fuller,
            Some(fuller) if !prices_options(first) && prices_options(fuller) => fuller,
            _ => first,
        };
        Ok(Some((call, write(settings, call, &order)?)))
    }
}

fn lists_services(call: &Call<RatesShape>) -> bool {
    call.answer.lists_services(call.sends.has(Capability::Service))
}

fn write(
    settings: &Settings,
    call: &Call<RatesShape>,
    order: &Consignment,
) -> Result<Rendered, InvalidInput> {
    if let Some(field) = unpriced(call, order) {
        return Err(InvalidInput::new(field, "cannot be priced by this carrier"));
    }
    call.request.render(Filler::new(Facts::new(&settings.shop, order)))
}

/// A part of the order that sets the price, and that this call would leave out.
fn unpriced(call: &Call<RatesShape>, order: &Consignment) -> Option<&'static str> {
    let names_services = call.answer.service.is_some();
    let parts = [
        ("parcels[1]", Capability::Parcels, order.parcels().len() > 1),
        ("from", Capability::Origin, order.origin().is_some()),
        ("service", Capability::Service, order.service().is_some() && !names_services),
    ];
    let unsent = parts.into_iter().find(|(_, it, is_given)| *is_given && !call.sends.has(*it));
    unsent.map(|(field, ..)| field)
}

/// Fills in what checkout does not know of an address.
fn with_stand_ins(settings: &Settings, mut to: Address) -> Address {
    let (home, country) = (settings.shop.country, to.country().unwrap_or(settings.shop.country));
    let local = settings.quote_address_in.get(&country).into_iter().flat_map(Address::texts);
    // A region at home is of no use in a country that has none.
    let usual = settings.quote_address.texts().filter(|(field, _)| {
        *field != AddressField::Region || country == home || country.needs(*field)
    });
    // A territory is its own region, which a stand-in would move elsewhere.
    let has_region = Place::of(&to, home).region().is_some();
    for (field, text) in local.chain(usual) {
        if to.clean(field).is_none() && !(field == AddressField::Region && has_region) {
            to = to.with(field, text);
        }
    }
    to
}
