//! A change to a draft: a JSON merge patch (RFC 7396) of an order's fields.

use std::collections::BTreeMap;

use axum::extract::{FromRequest, Request};
use serde_json::value::{RawValue, to_raw_value};
use shiponce_domain::{InvalidInput, WeightUnit};

use super::{
    body::{RawBody, parse_body},
    details::{DetailsBody, with_details},
};
use crate::{json, order::details::Details, problem::Problem};

/// Below this depth an object is taken whole. An order's fields are never nested so deep.
const DEEPEST: usize = 10;

/// Each value stays as its text, so that no number passes through a float.
type Members = BTreeMap<String, Box<RawValue>>;

with_details! {
    /// A JSON merge patch: an object is merged into the draft's, a list replaces the draft's, and a
    /// null removes a field.
    ///
    /// A field also replaces what it stands in for: a weight or a side in another unit, `parcel` or
    /// `parcels`, a `box` or a size, and `method` or `account` together with their `service`.
    #[schema(as = DraftPatch)]
    pub(super) struct PatchBody {
        /// The `version` that was seen. If the draft has changed since, the answer is 409.
        version: Option<i64>,
    }
}

pub(super) struct Patch {
    pub(super) version: Option<i64>,
    /// The box that it names.
    carton: Option<String>,
    members: Members,
}

impl<S: Sync> FromRequest<S> for Patch {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let RawBody(bytes) = RawBody::from_request(request, state).await?;
        // The typed reading refuses unknown and oversized fields, but cannot tell a null from an absence.
        let PatchBody { version, r#box, .. } = parse_body(&bytes)?;
        let mut members: Members = parse_body(&bytes)?;
        members.remove("version");
        Ok(Self { version, carton: r#box.map(Into::into), members })
    }
}

impl Patch {
    pub(super) fn apply(&self, details: &Details) -> Result<Details, InvalidInput> {
        // A box and a size stand in for each other, and a correction knows how a box ends the sizes.
        let boxed = Details { r#box: self.carton.clone(), ..Details::default() };
        // No patch can name these two.
        let open = Details { parent: None, is_return: None, ..details.clone() };
        let merged = serde_json::from_str(&open.corrected(&boxed).to_stored()?.json)
            .and_then(|stored| merge("", stored, &self.members, 0))
            .map_err(|error| InvalidInput::new("body", error.to_string()))?;
        let mut merged = Details::from(json::parse::<DetailsBody>(merged.get().as_bytes())?);
        let parcels: Vec<_> = merged.parcel.iter().chain(merged.parcels.iter().flatten()).collect();
        if self.carton.is_none() && !parcels.is_empty() && parcels.iter().all(|it| it.has_size()) {
            merged.r#box = None;
        }
        Ok(Details { parent: details.parent.clone(), is_return: details.is_return, ..merged })
    }
}

fn merge(
    path: &str,
    mut target: Members,
    patch: &Members,
    depth: usize,
) -> serde_json::Result<Box<RawValue>> {
    let is_null = |value: &RawValue| value.get() == "null";
    let is_news = |name: &str, value: &RawValue| {
        !is_null(value) && target.get(name).is_none_or(|old| old.get() != value.get())
    };
    let news = patch.iter().filter(|(name, value)| is_news(name, value));
    let news: Vec<_> = news.map(|(name, _)| name).collect();
    target.retain(|old, _| !news.iter().any(|new| displaces(path, new, old)));

    let members = |value: &RawValue| serde_json::from_str::<Members>(value.get()).ok();
    for (name, value) in patch {
        let old = target.remove(name);
        let new = match members(value).filter(|_| depth < DEEPEST) {
            Some(inner) => {
                let old = old.as_deref().and_then(members).unwrap_or_default();
                merge(&format!("{path}/{name}"), old, &inner, depth + 1)?
            }
            None if is_null(value) => continue,
            None => value.clone(),
        };
        target.insert(name.clone(), new);
    }
    to_raw_value(&target)
}

/// Whether a new value for the field `new` ends the stored field `old`, because the two say the same
/// thing in different ways. A weight in pounds must replace the one that was stored in grams.
fn displaces(path: &str, new: &str, old: &str) -> bool {
    let is_weight = |name| WeightUnit::ALL.iter().any(|unit| unit.name() == name);
    let side =
        |name: &'_ str| name.strip_suffix("_cm").or(name.strip_suffix("_in")).map(String::from);
    match path {
        // A service's code means nothing to another account.
        "" => matches!(
            (new, old),
            ("parcel", "parcels")
                | ("parcels", "parcel")
                | ("method" | "account", "method" | "account" | "service")
        ),
        "/parcel" => {
            is_weight(new) && is_weight(old) || side(new).is_some() && side(new) == side(old)
        }
        _ => false,
    }
}
