/// A value that cannot be used, with the field it came from and the cause.
///
/// It never repeats the value, so it is safe to log.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct InvalidInput {
    field: String,
    cause: String,
}

impl InvalidInput {
    /// Blames `field`, such as `to.postal_code`, for `cause`.
    pub fn new(field: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { field: field.into(), cause: cause.into() }
    }

    /// Places the field inside `parent`: `postal_code` within `to` is `to.postal_code`.
    #[must_use]
    pub fn within(self, parent: &str) -> Self {
        Self { field: format!("{parent}.{}", self.field), ..self }
    }

    /// The field's dotted path.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}
