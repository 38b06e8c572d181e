//! Reads an exact price, of a rate or of a purchase. An error says how the answer is wrong,
//! without quoting it.

use serde::Deserialize;
use shiponce_domain::{Decimal, Money};

use crate::{
    currencies::Currencies,
    json::{Indexed, Json, Pointer, lacks},
    one_or_more::OneOrMore,
};

/// How a carrier writes an amount.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MoneyFormat {
    Whole,
    Decimal,
    Hundredths,
}

/// One of the amounts that add up to a price.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Part {
    /// A list of charges. `amount` then starts at each of them, and they are summed.
    each: Option<Pointer>,
    /// A pointer to the amount.
    amount: Pointer,
    /// A pointer to its currency.
    currency: Option<Pointer>,
    /// With `true`, the carrier may leave it out when there is nothing to pay.
    #[serde(default)]
    optional: bool,
}

/// Where an answer says what a purchase costs.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CostShape {
    format: MoneyFormat,
    parts: OneOrMore<Part>,
}

impl CostShape {
    /// A cost that cannot be read is left out, and fails nothing. So is a cost of nothing, which is how
    /// carriers write a price that they will only fix later.
    pub(crate) fn read(&self, priced: &Indexed<'_>, currencies: &Currencies) -> Option<Money> {
        total(&self.parts, self.format, priced, currencies).ok().filter(|it| it.minor_units() != 0)
    }
}

/// The sum of the parts. An amount that names no currency is in the home currency.
pub(crate) fn total(
    parts: &[Part],
    format: MoneyFormat,
    priced: &Indexed<'_>,
    currencies: &Currencies,
) -> Result<Money, String> {
    let mut total: Option<Money> = None;
    for part in parts {
        let Some(amount) = part.amount(format, priced)? else { continue };
        let currency = part.currency.as_ref().map_or(Ok(currencies.home()), |at| {
            let code = priced.at(at).and_then(Json::string);
            code.and_then(|code| currencies.read(&code)).ok_or_else(|| lacks("currency code", at))
        })?;
        let sum = match total {
            // Nothing is nothing in any currency.
            Some(total) if amount.is_zero() => Ok(total),
            Some(total) if total.minor_units() != 0 => {
                Money::new(amount, currency).and_then(|money| total.checked_add(money))
            }
            _ => Money::new(amount, currency),
        };
        total = Some(sum.map_err(|error| format!("has a bad amount at {}: {error}", part.amount))?);
    }
    match total {
        Some(total) if total.minor_units() >= 0 => Ok(total),
        Some(_) => Err("has a negative price".into()),
        None => Err("has no amount".into()),
    }
}

impl Part {
    /// `None` for an optional part that is not there.
    fn amount(&self, format: MoneyFormat, priced: &Indexed<'_>) -> Result<Option<Decimal>, String> {
        let unreadable = || lacks(format.noun(), &self.amount);
        let amounts = match &self.each {
            None => priced.at(&self.amount).map(|amount| vec![Some(amount)]),
            Some(each) => (priced.whole().each(each))
                .map(|charges| charges.iter().map(|charge| charge.at(&self.amount)).collect()),
        };
        let Some(amounts) = amounts.filter(|amounts| !amounts.is_empty()) else {
            return if self.optional { Ok(None) } else { Err(unreadable()) };
        };
        let add = |sum: Decimal, amount: Option<Json<'_>>| sum.checked_add(format.read(amount?)?);
        amounts.into_iter().try_fold(Decimal::ZERO, add).map(Some).ok_or_else(unreadable)
    }
}

impl MoneyFormat {
    fn read(self, json: Json<'_>) -> Option<Decimal> {
        let whole = || json.is_whole_number().then(|| json.raw().parse::<i64>().ok()).flatten();
        match self {
            Self::Whole => whole().map(Decimal::from),
            Self::Hundredths => whole().map(|hundredths| Decimal::new(hundredths, 2)),
            Self::Decimal => exact_decimal(&json.string().unwrap_or_else(|| json.raw().into())),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Whole | Self::Hundredths => "whole number of 0 or more",
            Self::Decimal => "decimal number",
        }
    }
}

/// A JSON number's value, or `None` where reading it would round.
fn exact_decimal(text: &str) -> Option<Decimal> {
    serde_json::from_str::<serde_json::Number>(text).ok()?;
    let (digits, _) = text.split_once(['e', 'E']).unwrap_or((text, ""));
    let plain = Decimal::from_str_exact(digits).ok()?;
    if digits == text { Some(plain) } else { Decimal::from_scientific(text).ok() }
}
