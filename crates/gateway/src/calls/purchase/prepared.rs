//! Reads the answer to the free first step of a purchase in two.

use std::collections::BTreeMap;

use serde::Deserialize;
use shiponce_domain::{Failure, Money, ShippingError};

use crate::{
    calls::price::CostShape,
    classify::Words,
    currencies::Currencies,
    json::{Condition, Indexed, Json, LONGEST_NAME, Pointer, lacks},
    template::{Given, Givens},
};

pub(super) const PREPARED_ID: Given = Given::text("prepared.id", "PREPARED-ID");
pub(super) const PREPARED_RATE: Given = Given::text("prepared.rate", "PREPARED-RATE");

/// `[prepare]` is the free first step of a purchase in two. **It must not be able to buy,** because
/// it is repeated after any failure. Its result is stored before `ship` is sent.
///
/// `ship` and `lookup` then have `prepared.id` and `prepared.rate`, the order's ids and keys,
/// `service`, `options` and `values`, but no address, parcel or item.
///
/// ```toml
/// [prepare]
/// method = "POST"
/// path = "/shipments"
/// body = { to = "{to}", reference = "{reference}" }
/// answer.id = "/id"
/// answer.rate = { each = "/rates", id = "/id", where = { "/service" = "{service?|values.service}" } }
///
/// [ship]
/// method = "POST"
/// path = "/shipments/{prepared.id}/buy"
/// body = { rate = "{prepared.rate}" }
/// answer = { id = "/id" }
/// ```
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PreparedShape {
    /// The answer's value for `{prepared.id}`.
    id: Pointer,
    /// How to [choose the rate](#choosing-a-rate) for `{prepared.rate}`. It is optional.
    pub(crate) rate: Option<RateChoice>,
}

/// How to find the rate to buy among those on offer. If none fits, the order is refused.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RateChoice {
    /// The rates.
    each: Pointer,
    /// A rate's id.
    id: Pointer,
    /// For each pointer into a rate, a template of the text that must be there. A template without
    /// a value asks nothing.
    #[serde(rename = "where")]
    pub(crate) wanted: BTreeMap<String, toml::Value>,
    /// The rate's price, for a purchase whose answer has none.
    cost: Option<CostShape>,
    /// Where the whole answer says why a rate is missing.
    no_rate_message: Option<Pointer>,
    /// Conditions on the whole answer. If any holds, a missing rate is a temporary failure.
    #[serde(default)]
    incomplete: Vec<Condition>,
}

pub(crate) enum Prepared {
    Ready {
        told: Givens,
        cost: Option<Money>,
    },
    /// The carrier does not offer what the order asks for.
    NoRate(ShippingError),
}

impl PreparedShape {
    /// The error says how the answer is wrong, without quoting it.
    pub(crate) fn read(
        &self,
        answer: Json<'_>,
        wanted: &[(String, String)],
        currencies: &Currencies,
        words: &Words<'_>,
    ) -> Result<Prepared, String> {
        let name = |json: Json<'_>, at| json.at(at).and_then(|name| name.name(LONGEST_NAME));
        let id = name(answer, &self.id).ok_or_else(|| lacks("id", &self.id))?;
        let mut givens = vec![(PREPARED_ID, id.into())];
        let Some(choice) = &self.rate else {
            return Ok(Prepared::Ready { told: givens, cost: None });
        };

        let rates = answer.each(&choice.each).ok_or_else(|| lacks("list", &choice.each))?;
        let has = |rate: Json<'_>, (at, text): &(String, String)| {
            let found = Pointer::parse(at).ok().and_then(|at| rate.at(&at)?.text());
            found.is_some_and(|found| found == *text)
        };
        match rates.into_iter().find(|rate| wanted.iter().all(|it| has(*rate, it))) {
            Some(rate) => {
                let id = name(rate, &choice.id).ok_or_else(|| lacks("rate's id", &choice.id))?;
                givens.push((PREPARED_RATE, id.into()));
                let cost =
                    choice.cost.as_ref().and_then(|it| it.read(&Indexed::new(rate), currencies));
                Ok(Prepared::Ready { told: givens, cost })
            }
            None => {
                let said = choice.no_rate_message.as_ref().and_then(|at| answer.at(at));
                let message = said.and_then(|said| words.quote_json(said));
                let failure =
                    |reason| Failure::new(reason).not_booked().with_carrier_message(message);
                Ok(Prepared::NoRate(if choice.incomplete.iter().any(|it| it.holds_in(answer)) {
                    let reason = "the order's service has no rate just now, because the carrier \
                                  behind the vendor did not give one";
                    ShippingError::TemporarilyUnavailable(failure(reason))
                } else {
                    let reason = "the carrier offers no rate for the order's service";
                    ShippingError::RequestRejected(failure(reason))
                }))
            }
        }
    }
}
