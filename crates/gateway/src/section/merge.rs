//! Lays one table of a profile over another.

use toml::{Table, Value};

use crate::{ConfigError, template::Compiler};

/// Plain tables merge key by key; anything else replaces what it inherits.
pub(crate) fn merge(base: &mut Table, own: Table, parent: &str) -> Result<(), ConfigError> {
    for (key, value) in own {
        let path = format!("{parent}{key}");
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(own))
                if !Compiler::is_computed(base) && !Compiler::is_computed(&own) =>
            {
                merge(base, own, &format!("{path}."))?;
            }
            // Nothing else would notice a postal code written as a number, or "false" in quotes.
            (Some(base), value) if path.starts_with("values") && !base.same_type(&value) => {
                let hint = if base.is_str() { ", so put it in quotes" } else { "" };
                let (expected, found) = (base.type_str(), value.type_str());
                return Err(ConfigError::new(
                    path,
                    format!("expected {expected}, found {found}{hint}"),
                ));
            }
            (_, value) => drop(base.insert(key, value)),
        }
    }
    Ok(())
}
