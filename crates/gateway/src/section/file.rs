//! A call's section of a profile, as it is written.

use serde::Deserialize;
use toml::{Table, Value};

use crate::classify::BodyRule;

/// Every kind of call is a section with these keys. `path`, `query`, `headers`, `body` and `form`
/// are [templates](templates.md).
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CallFile<A> {
    /// GET, POST, PUT, PATCH or DELETE.
    pub(crate) method: String,
    /// It goes below the base URL.
    pub(crate) path: String,
    /// The query's parameters.
    #[serde(default)]
    pub(crate) query: Table,
    /// A header replaces the default of its name, such as `Accept`.
    #[serde(default)]
    pub(crate) headers: Table,
    /// A JSON body.
    pub(crate) body: Option<Value>,
    /// A form, in place of `body`.
    #[serde(default)]
    pub(crate) form: Table,
    /// Statuses that are temporary though they would be refusals, such as `[423]`. Such an answer
    /// may have booked.
    #[serde(default)]
    pub(crate) temporary_statuses: Vec<u16>,
    /// [Rules](#rules) for an answer whose body contradicts its status.
    #[serde(default)]
    pub(crate) rules: Vec<BodyRule>,
    /// A [jq expression](templates.md#jq) that rewrites a successful body before `answer` reads it,
    /// where pointers are not enough. It is for `quote`, `rates`, `prepare` and `track`. Numbers
    /// that only pass through keep their digits. Rules see the body as it came.
    pub(crate) reshape: Option<String>,
    /// [Pointers](#pointers) to the values in the answer. A body in gzip or deflate is decoded, and
    /// its size limit applies afterwards.
    pub(crate) answer: A,
}
