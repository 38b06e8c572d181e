use std::fmt;

/// Why a profile or a gateway's settings were refused. It never holds a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    file: Option<String>,
    key: Option<String>,
    cause: String,
    unset: Vec<String>,
}

impl ConfigError {
    pub(crate) fn new(key: impl Into<String>, cause: impl fmt::Display) -> Self {
        Self { key: Some(key.into()), ..Self::whole_file(cause) }
    }

    pub(crate) fn whole_file(cause: impl fmt::Display) -> Self {
        Self { file: None, key: None, cause: cause.to_string(), unset: Vec::new() }
    }

    pub(crate) fn unset(keys: Vec<String>, cause: &str) -> Self {
        let error = Self::new(keys.join(", "), cause);
        Self { unset: keys, ..error }
    }

    /// Places its key inside a table.
    pub(crate) fn within(self, table: &str) -> Self {
        Self { key: Some(self.key.map_or(table.into(), |key| format!("{table}.{key}"))), ..self }
    }

    pub(crate) fn in_file(self, file: &str) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// Where the fault is. For the builder it is a setting: `base_url`, `allow_http`, `token`,
    /// `quote_timeout` or `shipment_timeout`. For a profile it is for people to read: a key such as
    /// `ship.path`, several keys, or a line.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The keys that a shop has yet to fill in, such as `values.account`, if that is what is wrong.
    pub fn unset_keys(&self) -> &[String] {
        &self.unset
    }

    /// What is wrong.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        [&self.file, &self.key]
            .into_iter()
            .flatten()
            .try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.cause)
    }
}
