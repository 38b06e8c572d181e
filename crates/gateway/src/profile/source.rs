//! From TOML text to one table, with the profile that it extends merged in.

use toml::{Table, Value};

use super::likes;
use crate::{ConfigError, section::merge};

pub(super) struct Bundled {
    pub(super) name: &'static str,
    pub(super) profile: &'static str,
    pub(super) starter: &'static str,
}

macro_rules! bundle {
    ($($name:literal),*) => {
        &[$(Bundled {
            name: $name,
            profile: include_str!(concat!("../../profiles/", $name, ".toml")),
            starter: include_str!(concat!("../../profiles/starters/", $name, ".toml")),
        }),*]
    };
}

pub(super) const BUNDLED: &[Bundled] = bundle!(
    "standard",
    "sandbox",
    "shipengine",
    "shipandco",
    "easypost",
    "sendcloud",
    "shippo",
    "ups",
    "fedex",
    "usps",
    "usps_international",
    "dhl_express"
);

pub(super) fn bundled(name: &str) -> Result<&'static Bundled, String> {
    BUNDLED.iter().find(|bundled| bundled.name == name).ok_or_else(|| {
        let names: Vec<_> = BUNDLED.iter().map(|bundled| bundled.name).collect();
        format!("no bundled profile is called {name:?}; there are {}", names.join(", "))
    })
}

#[derive(Clone)]
pub(super) struct Source {
    pub(super) merged: Table,
    /// The `values.…` keys that this file sets itself.
    pub(super) own_values: Vec<String>,
}

pub(super) fn read(text: &str) -> Result<Source, ConfigError> {
    let own = parse(text)?;
    let mut own_values = Vec::new();
    if let Some(values) = own.get("values") {
        leaves("values".into(), values, &mut own_values);
    }
    Ok(Source { merged: extend(own)?, own_values })
}

/// Merges a file into the bundled profile that it extends, which may extend another.
fn extend(mut own: Table) -> Result<Table, ConfigError> {
    let mut merged = match own.remove("extends") {
        None => Table::new(),
        Some(Value::String(name)) => {
            let base = bundled(&name).map_err(|cause| ConfigError::new("extends", cause))?;
            extend(parse(base.profile)?)?
        }
        Some(_) => return Err(ConfigError::new("extends", "must be a bundled profile's name")),
    };
    // One scheme's keys mean nothing to another.
    if own.get("auth").is_some_and(|auth| auth.get("kind").is_some()) {
        merged.remove("auth");
    }
    let own = likes::expand(own, &merged, |copy, own| merge(copy, own, ""))?;
    merge(&mut merged, own, "")?;
    Ok(merged)
}

fn parse(text: &str) -> Result<Table, ConfigError> {
    text.parse().map_err(|error: toml::de::Error| {
        // The error's own text quotes the line, where a token may have been pasted by mistake.
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        ConfigError::new(format!("line {}", before.matches('\n').count() + 1), error.message())
    })
}

pub(super) fn leaves(path: String, value: &Value, found: &mut Vec<String>) {
    match value.as_table() {
        Some(table) => table.iter().for_each(|(key, v)| leaves(format!("{path}.{key}"), v, found)),
        None => found.push(path),
    }
}
