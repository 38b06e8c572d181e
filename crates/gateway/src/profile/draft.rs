//! A profile that has been read, and that a shop's own settings have yet to complete.

use std::path::Path;

use serde::Deserialize;
use shiponce_domain::{Address, AddressField, Country, Dimension, Parcel};
use toml::{Table, Value};

use super::{
    Profile, compile,
    source::{self, Source},
};
use crate::{ConfigError, section::merge};

const ADDRESS_KEYS: [(&str, AddressField); 8] = [
    ("name", AddressField::Name),
    ("company", AddressField::Company),
    ("phone", AddressField::Phone),
    ("email", AddressField::Email),
    ("line1", AddressField::Line1),
    ("line2", AddressField::Line2),
    ("city", AddressField::City),
    ("region", AddressField::Region),
];
const WEIGHT_KEYS: [&str; 4] = ["grams", "kilograms", "pounds", "ounces"];
const SIDE_KEYS: [&str; 3] = ["length", "width", "height"];

/// A [`Profile`] before it is checked, for a program that keeps a shop's address, parcel and account
/// number somewhere else than in a profile file.
///
/// ```
/// use shiponce_gateway::ProfileDraft;
///
/// let settings = serde_json::from_str(r#"{"calls_per_minute": 30}"#)?;
/// let profile = ProfileDraft::bundled("standard")?.with_settings(settings)?.complete()?;
/// assert_eq!(profile.calls_per_minute().map(u32::from), Some(30));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct ProfileDraft {
    file: String,
    source: Source,
    /// Values by their dotted keys, each of which is used only if the profile cannot do without it.
    stand_ins: Vec<(String, Value)>,
}

impl ProfileDraft {
    /// A bundled profile.
    ///
    /// # Errors
    ///
    /// When there is none of that name.
    pub fn bundled(name: &str) -> Result<Self, ConfigError> {
        Self::parse(source::bundled(name).map_err(ConfigError::whole_file)?.profile, name)
    }

    /// Reads a UTF-8 file.
    ///
    /// # Errors
    ///
    /// When it cannot be read, is not TOML, or extends a profile that does not exist.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let file = path.as_ref().display().to_string();
        let text = std::fs::read_to_string(path).map_err(|error| {
            ConfigError::whole_file(format!("cannot be read: {error}")).in_file(&file)
        })?;
        Self::parse(&text, &file)
    }

    pub(super) fn parse(text: &str, file: &str) -> Result<Self, ConfigError> {
        let source = source::read(text).map_err(|error| error.in_file(file))?;
        Ok(Self { file: file.into(), source, stand_ins: Vec::new() })
    }

    /// Its `country`, if that is valid.
    pub fn country(&self) -> Option<Country> {
        self.get("country")?.as_str()?.parse().ok()
    }

    /// Whether `values.from` has a street or a postal code.
    pub fn has_origin(&self) -> bool {
        let is_filled =
            |key| self.get(key).and_then(Value::as_str).is_some_and(|it| !it.is_empty());
        is_filled("values.from.line1") || is_filled("values.from.postal_code")
    }

    /// Whether it leaves `values.from` for a shop to fill in, as the vendors' profiles do.
    pub fn awaits_origin(&self) -> bool {
        self.get("values.from").is_some() && !self.has_origin()
    }

    /// The keys of its `values`.
    pub fn value_names(&self) -> impl Iterator<Item = &str> {
        self.members("values").map(|(name, _)| name.as_str())
    }

    /// The code and the title of each service that it knows.
    pub fn services(&self) -> impl Iterator<Item = (&str, &str)> {
        self.members("services").filter_map(|(code, title)| Some((code.as_str(), title.as_str()?)))
    }

    /// Lays keys of a profile over it, as a file that extends it would. One of the `values` may be a
    /// number where the profile has text, and the other way round.
    ///
    /// # Errors
    ///
    /// For a `null`, or for a value of another type than the one that it replaces.
    pub fn with_settings(
        mut self,
        settings: serde_json::Map<String, serde_json::Value>,
    ) -> Result<Self, ConfigError> {
        let mut own = Table::deserialize(serde_json::Value::Object(settings))
            .map_err(|error| ConfigError::whole_file(error).in_file(&self.file))?;
        if let Some(values) = own.get_mut("values") {
            self.get("values").into_iter().for_each(|base| conform(values, base));
            source::leaves("values".into(), values, &mut self.source.own_values);
        }
        merge(&mut self.source.merged, own, "").map_err(|it| it.in_file(&self.file))?;
        Ok(self)
    }

    /// Replaces the address in `values.from`. Where a quote needs more of the recipient's address
    /// than checkout knows, and `quote_address` lacks it, this address stands in.
    #[must_use]
    pub fn with_origin(mut self, from: &Address) -> Self {
        for (key, field) in ADDRESS_KEYS {
            self.set(&format!("values.from.{key}"), from.get(field).unwrap_or_default().into());
            self.stand_ins
                .extend(from.get(field).map(|it| (format!("quote_address.{key}"), it.into())));
        }
        self.set("values.from.postal_code", from.postal_code().map_or("", |it| it.as_str()).into());
        self.set("values.from.country", from.country().as_ref().map_or("", Country::code).into());
        if let Some(is_home) = from.residential() {
            self.set("values.from.residential", is_home.into());
        }
        self
    }

    /// Accepts an order whose origin has these parts, even if the carrier has no place for them.
    #[must_use]
    pub fn with_optional_origin_parts(mut self, parts: &[AddressField]) -> Self {
        let names = ADDRESS_KEYS.iter().filter(|(_, field)| parts.contains(field));
        let ignores = self.source.merged.entry("ignores").or_insert(Value::Array(Vec::new()));
        if let Some(ignores) = ignores.as_array_mut() {
            ignores.extend(names.map(|(key, _)| format!("from.{key}").into()));
        }
        self
    }

    /// Replaces each part of `default_parcel` that `parcel` has: its weight, its size, its description.
    #[must_use]
    pub fn with_default_parcel(mut self, parcel: &Parcel) -> Self {
        if let Some(grams) = parcel.grams() {
            WEIGHT_KEYS
                .iter()
                .for_each(|unit| self.set(&format!("default_parcel.{unit}"), "".into()));
            self.set("default_parcel.grams", grams.into());
        }
        for (key, cm) in sides(parcel) {
            self.set(&key.replace("_cm", "_in"), "".into());
            self.set(&key, cm);
        }
        if let Some(description) = parcel.description() {
            self.set("default_parcel.description", description.into());
        }
        self
    }

    /// Gives `default_parcel` the size of `parcel`, but only if it has none and the carrier needs one.
    #[must_use]
    pub fn with_size_if_needed(mut self, parcel: &Parcel) -> Self {
        self.stand_ins.extend(sides(parcel));
        self
    }

    /// Checks the profile as a whole.
    ///
    /// # Errors
    ///
    /// When it is not valid. If values are missing, the error [lists them](ConfigError::unset_keys).
    pub fn complete(mut self) -> Result<Profile, ConfigError> {
        let profile = compile::compile(self.source.clone()).or_else(|error| {
            let mut stand_ins = std::mem::take(&mut self.stand_ins);
            stand_ins.retain(|(key, _)| error.unset_keys().contains(key));
            if stand_ins.is_empty() {
                return Err(error);
            }
            stand_ins.into_iter().for_each(|(key, value)| self.set(&key, value));
            compile::compile(self.source.clone())
        });
        profile.map_err(|error| error.in_file(&self.file))
    }

    fn get(&self, key: &str) -> Option<&Value> {
        let mut steps = key.split('.');
        let top = self.source.merged.get(steps.next()?)?;
        steps.try_fold(top, |value, step| value.get(step))
    }

    fn members(&self, key: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.get(key).and_then(Value::as_table).into_iter().flatten()
    }

    /// It does nothing where a step of `key` is not a table. The profile is then refused for that.
    fn set(&mut self, key: &str, value: Value) {
        let mut steps = key.split('.');
        let name = steps.next_back().unwrap_or_default();
        let table = steps.try_fold(&mut self.source.merged, |table, step| {
            table.entry(step).or_insert(Table::new().into()).as_table_mut()
        });
        table.map(|table| table.insert(name.into(), value));
    }
}

fn sides(parcel: &Parcel) -> impl Iterator<Item = (String, Value)> {
    SIDE_KEYS.into_iter().zip(Dimension::ALL).filter_map(|(name, side)| {
        Some((format!("default_parcel.{name}_cm"), parcel.cm(side)?.to_string().into()))
    })
}

/// Gives a number or a text the type of the value that it replaces.
fn conform(own: &mut Value, base: &Value) {
    let conformed = match (&mut *own, base) {
        (Value::Table(own), Value::Table(base)) => {
            let pairs = own.iter_mut().filter_map(|(key, own)| Some((own, base.get(key)?)));
            return pairs.for_each(|(own, base)| conform(own, base));
        }
        (Value::Integer(number), Value::String(_)) => Some(number.to_string().into()),
        (Value::Float(number), Value::String(_)) => Some(number.to_string().into()),
        (Value::String(text), Value::Integer(_)) => text.trim().parse().ok().map(Value::Integer),
        (Value::String(text), Value::Float(_)) => text.trim().parse().ok().map(Value::Float),
        _ => None,
    };
    if let Some(conformed) = conformed {
        *own = conformed;
    }
}

impl std::fmt::Debug for ProfileDraft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ProfileDraft").field("file", &self.file).finish_non_exhaustive()
    }
}
