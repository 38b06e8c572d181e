use serde::Deserialize;
use serde_json::Value;

use super::{pointer::Pointer, value::Json};

/// A test of one value. With nothing but `at`, it holds when the value is there.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Condition {
    /// A pointer to the value.
    pub(crate) at: Pointer,
    /// It holds if the value is one of these.
    is: Option<Vec<Value>>,
    /// It holds if the value is none of these, **and also if it is absent or `null`.** That is safe
    /// with `in_doubt`. With an outcome that says "not booked", a renamed field would report booked
    /// orders as refused, so start-up warns of such a rule.
    is_not: Option<Vec<Value>>,
    /// It holds if any of these texts is anywhere in the value, in any case.
    contains: Option<Vec<String>>,
    /// With `true`, it holds if there is no value.
    #[serde(default)]
    absent: bool,
}

impl Condition {
    /// The key that makes it hold when there is no value, if it has one.
    pub(crate) fn holding_when_absent(&self) -> Option<&'static str> {
        let is_negative = self.is.is_none() && self.contains.is_none() && self.is_not.is_some();
        if self.absent { Some("absent") } else { is_negative.then_some("is_not") }
    }

    pub(crate) fn holds_in(&self, answer: Json<'_>) -> bool {
        self.holds(answer.at(&self.at))
    }

    /// `found` is what there is at its pointer.
    pub(crate) fn holds(&self, found: Option<Json<'_>>) -> bool {
        // No profile lists a value this large, and parsed it would take many times its size.
        let small = found.filter(|found| found.raw().len() <= 64 << 10);
        let value = small.and_then(|found| serde_json::from_str::<Value>(found.raw()).ok());
        let among = |list: &Vec<Value>| value.as_ref().is_some_and(|value| list.contains(value));
        let has_any = |parts: &Vec<String>| {
            let text = small.map(|found| found.raw().to_lowercase()).unwrap_or_default();
            parts.iter().any(|part| text.contains(&part.to_lowercase()))
        };
        match (&self.is, &self.is_not) {
            _ if self.absent && found.is_none() => true,
            _ if !self.contains.as_ref().is_none_or(has_any) => false,
            (None, None) => found.is_some() && !self.absent,
            (is, is_not) => is.as_ref().is_none_or(among) && !is_not.as_ref().is_some_and(among),
        }
    }
}
