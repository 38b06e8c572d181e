/// What [`HttpStore::check`](crate::HttpStore::check) found out about a store that lets it in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoreReport {
    /// What works.
    pub facts: Vec<String>,
    /// What limits some orders, or could not be checked.
    pub warnings: Vec<String>,
    /// Whether the store says that it is a development store, if it can say.
    pub is_development: Option<bool>,
}
