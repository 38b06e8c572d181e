//! Reads rates out of a successful answer. An error says how the answer is wrong, without
//! quoting it.

use std::collections::HashSet;

use serde::Deserialize;
use shiponce_domain::{Failure, Quote, QuoteRequest, Rate};

use super::price::{self, MoneyFormat, Part};
use crate::{
    classify::Words,
    json::{Condition, Indexed, Json, LONGEST_NAME, Pointer, lacks},
    settings::Settings,
};

/// How many unreadable rates of one answer are reported.
const MOST_REPORTED: usize = 3;

/// Where a quote's answer keeps its rates. A rate that cannot be read is reported and left out, and
/// fails the quote only if no other remains. Rates of the same service and price count once.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RatesShape {
    /// The array of rates. Without it, the answer is one rate. The pointers below start at a rate.
    list: Option<Pointer>,
    /// In place of `list`, for rates in several lists, or a lone one in none.
    each: Option<Pointer>,
    /// The service's code.
    pub(crate) service: Option<Pointer>,
    /// The service's name for customers, unless `services` has one.
    title: Option<Pointer>,
    /// The whole days that delivery takes.
    days: Option<Pointer>,
    /// Conditions that leave a rate out.
    #[serde(default)]
    skip: Vec<Condition>,
    /// Conditions that a rate must meet, if it has a value there. They are apart from `skip`, so
    /// that a shop that sets its own `skip` keeps them.
    #[serde(default)]
    only: Vec<Condition>,
    /// Whether 0 is a price. By default it is for a single rate, but not in a `list`, where it
    /// tends to mean "could not be priced".
    allow_zero: Option<bool>,
    /// Where a rate says what is wrong with it. It is reported when no rate is left.
    message: Option<Pointer>,
    /// The same, but from the top of the answer.
    no_rate_message: Option<Pointer>,
    /// Conditions on the whole answer. If any holds, a missing rate is a temporary failure, as when
    /// a carrier behind the vendor timed out.
    #[serde(default)]
    incomplete: Vec<Condition>,
    /// `whole` (`800`), `decimal` (`7.58` or `"7.58"`) or `hundredths` (`758`). Nothing is ever
    /// rounded.
    format: MoneyFormat,
    /// The [amounts](#amounts) to add.
    pub(crate) parts: Vec<Part>,
}

impl RatesShape {
    /// Whether one answer can tell several services apart. `each` may also find a lone rate, of
    /// the service that the request names.
    pub(crate) fn lists_services(&self, is_named: bool) -> bool {
        (self.list.is_some() || (self.each.is_some() && !is_named)) && self.service.is_some()
    }

    /// Cheapest first. Rates in other currencies than the profile's follow, grouped by currency, except in
    /// a fee. An unreadable rate spoils the answer only if no other is left.
    pub(crate) fn read(
        &self,
        answer: Json<'_>,
        request: &QuoteRequest,
        settings: &Settings,
        words: &Words<'_>,
    ) -> Result<Quote, String> {
        let (wanted, home) = (request.consignment().service(), settings.shop.currencies.home());
        // An answer that names no service prices the one that an order would buy.
        let priced = wanted.or(settings.shop.usual_service.as_deref());
        let offers = match (&self.each, &self.list) {
            (Some(each), _) => answer.each(each).ok_or_else(|| lacks("list", each))?,
            (_, Some(list)) => {
                answer.at(list).and_then(Json::items).ok_or_else(|| lacks("list", list))?
            }
            (None, None) => vec![answer],
        };
        let is_wanted = |offer: &Indexed<'_>| {
            wanted.is_none_or(|it| self.service(offer, wanted).ok().is_none_or(|name| name == it))
        };
        let offers = || offers.iter().copied().map(Indexed::new).filter(is_wanted);

        let (mut rates, mut faults) = (Vec::new(), Vec::new());
        // Among several, a price of nothing is a service that the carrier could not price.
        let allow_zero = self.allow_zero.unwrap_or(self.list.is_none() && self.each.is_none());
        for offer in offers().filter(|offer| self.counts(offer)) {
            match self.rate(&offer, priced, settings) {
                Ok(rate) if rate.price().minor_units() == 0 && !allow_zero => {}
                Ok(rate) => rates.push(rate),
                Err(fault) if faults.len() < MOST_REPORTED => faults.push(fault),
                Err(_) => {}
            }
        }
        let is_incomplete = self.incomplete.iter().any(|it| it.holds_in(answer));
        let finish = |quote: Quote| if is_incomplete { quote.incomplete() } else { quote };
        if rates.is_empty() {
            let why = || self.why_no_rate(answer, offers(), words);
            return faults
                .into_iter()
                .next()
                .map_or_else(|| Ok(finish(Quote::default().with_left_out(why()))), Err);
        }

        rates.retain(|rate| !request.is_fee() || rate.price().currency() == home);
        rates.sort_by_key(|rate| {
            let currency = rate.price().currency();
            (currency != home, currency.code(), rate.price().minor_units())
        });
        if rates.len() > 1 {
            let mut seen = HashSet::new();
            rates.retain(|rate| seen.insert((rate.service().to_owned(), rate.price())));
        }
        let left_out = faults.into_iter().map(|fault| {
            Failure::new(format!("a rate was left out, because it {fault}")).malformed_answer()
        });
        Ok(finish(Quote::new(rates).with_left_out(left_out)))
    }

    fn counts(&self, offer: &Indexed<'_>) -> bool {
        !self.skip.iter().any(|condition| condition.holds(offer.at(&condition.at)))
            && self.only.iter().all(|it| offer.at(&it.at).is_none_or(|found| it.holds(Some(found))))
    }

    fn why_no_rate<'a>(
        &self,
        answer: Json<'_>,
        offers: impl Iterator<Item = Indexed<'a>>,
        words: &Words<'_>,
    ) -> Option<Failure> {
        let mut offers = offers.peekable();
        let had_offers = offers.peek().is_some();
        let said = offers.find_map(|offer| offer.at(self.message.as_ref()?));
        let said = said.or_else(|| answer.at(self.no_rate_message.as_ref()?));
        let message = said.and_then(|said| words.quote_json(said));
        let reason = match message {
            Some(_) => "the carrier gave an error in place of a rate",
            None if had_offers => "none of the carrier's rates can be used",
            None => return None,
        };
        Some(Failure::new(reason).with_carrier_message(message))
    }

    fn rate(
        &self,
        offer: &Indexed<'_>,
        wanted: Option<&str>,
        settings: &Settings,
    ) -> Result<Rate, String> {
        let days = self.days.as_ref().and_then(|at| offer.at(at)?.name(10)?.parse().ok());
        let service = self.service(offer, wanted)?;
        let named = || offer.at(self.title.as_ref()?)?.name(LONGEST_NAME);
        let title = settings.services.get(&service).cloned().or_else(named);
        let price = price::total(&self.parts, self.format, offer, &settings.shop.currencies)?;
        Ok(Rate::new(service, price).with_days(days).with_title(title))
    }

    fn service(&self, offer: &Indexed<'_>, wanted: Option<&str>) -> Result<String, String> {
        let Some(at) = &self.service else { return Ok(wanted.unwrap_or("standard").into()) };
        offer.at(at).and_then(|name| name.name(LONGEST_NAME)).ok_or_else(|| lacks("service", at))
    }
}
