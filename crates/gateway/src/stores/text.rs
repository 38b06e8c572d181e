//! Limits on what a store sends.

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use shiponce_domain::{
    Decimal, Weight, WeightUnit,
    store::{Standing, StoreOrder},
};

/// An order with more lines than this cannot be read.
pub(super) const MOST_LINES: usize = 200;
const LONGEST_NAME: usize = 200;

/// A value that a store may write as a string, a number, `false` or `null`, as one line of text.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Text(pub(super) String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Value::deserialize(from)? {
            Value::String(text) => Ok(Self(text.replace(char::is_control, " ").trim().into())),
            Value::Number(number) => Ok(Self(number.to_string())),
            Value::Null | Value::Bool(false) => Ok(Self::default()),
            _ => Err(serde::de::Error::custom("expected text")),
        }
    }
}

impl Text {
    /// Without its HTML entities, as WordPress stores what people type.
    pub(super) fn decoded(&self) -> String {
        html_escape::decode_html_entities(&self.0).replace(char::is_control, " ")
    }

    pub(super) fn decimal(&self) -> Option<Decimal> {
        self.0.parse().ok()
    }

    /// As a weight in `unit`, unless it is none, or is 0.
    pub(super) fn grams(&self, unit: WeightUnit) -> Option<u32> {
        Weight::new().with(unit, self.decimal()).whole_grams().ok().flatten()
    }

    /// As part of a sentence that is logged. Any text that is more than a code could be personal.
    pub(super) fn code(&self) -> String {
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || "-_".contains(*c);
        self.0.chars().filter(is_plain).take(40).collect::<String>().to_lowercase()
    }

    pub(super) fn or(self, other: Self) -> Self {
        if self.0.is_empty() { other } else { self }
    }
}

/// The start of a name, which says enough of a product or a shipping line.
pub(super) fn shortened(name: &str) -> String {
    name.chars().take(LONGEST_NAME).collect()
}

/// `why` completes "the order …".
pub(super) fn unreadable(id: &str, why: String) -> StoreOrder {
    StoreOrder { id: id.into(), standing: Standing::Unreadable(why), ..StoreOrder::default() }
}

pub(super) fn too_many_lines() -> String {
    format!("has more than {MOST_LINES} lines")
}

/// Reads a record. An error completes "the order …", and names the field without quoting it.
pub(super) fn record<T: serde::de::DeserializeOwned>(json: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| format!("has a field that cannot be read: {}", error.path()))
}
