//! Reads the parcels' tracking numbers where an answer lists them apart from the labels, and gives each
//! label its own.

use serde::Deserialize;
use shiponce_domain::Label;

use super::labels::{FoundLabel, MOST_LABELS};
use crate::json::{Json, LONGEST_NAME, Pointer};

/// ```toml
/// [ship.answer]
/// parcels = { each = "/packages", tracking_number = "/number", key = "/piece" }
/// labels = { each = "/documents", file = "/content", key = "/for_piece" }
/// ```
///
/// A label belongs to the parcel with the same `key`, or without keys to the parcel in its place, so
/// one file may hold the labels of several. A file that belongs to no parcel is a form. These are the
/// numbers that are tracked, so the answer's own `tracking_number` may be that of a waybill.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ParcelShape {
    /// The list of them. The other pointers start at each.
    each: Pointer,
    /// The parcel's own number.
    tracking_number: Pointer,
    /// What a label's `key` must equal to be this parcel's. A parcel that no label names lacks its label.
    key: Option<Pointer>,
}

pub(super) struct FoundParcel {
    pub(super) tracking_number: Option<String>,
    key: Option<String>,
}

impl ParcelShape {
    pub(super) fn find(&self, answer: Json<'_>) -> Vec<FoundParcel> {
        let found = |parcel: Json<'_>| {
            let name = |at: &Pointer| parcel.at(at)?.name(LONGEST_NAME);
            FoundParcel {
                tracking_number: name(&self.tracking_number),
                key: self.key.as_ref().and_then(name),
            }
        };
        answer.each(&self.each).into_iter().flatten().take(MOST_LABELS).map(found).collect()
    }
}

/// The parcels' labels in their order, and then as forms those that belong to no parcel.
pub(super) fn pair(
    parcels: &[FoundParcel],
    mut found: Vec<FoundLabel<'_>>,
    read: impl Fn(&FoundLabel<'_>) -> Label,
) -> Vec<Label> {
    let has_keys =
        found.iter().any(|it| it.key.is_some()) && parcels.iter().all(|it| it.key.is_some());
    let mut labels = Vec::new();
    for FoundParcel { tracking_number, key } in parcels {
        match found.iter().position(|label| !has_keys || label.key == *key) {
            Some(index) => {
                let mut label = found.remove(index);
                label.tracking_number = label.tracking_number.or(tracking_number.clone());
                labels.push(read(&label));
            }
            None if has_keys => labels.push(
                Label::unreadable("the answer has no label for this parcel")
                    .with_tracking_number(tracking_number.clone()),
            ),
            None => break,
        }
    }
    labels.extend(found.iter().filter(|it| it.has_file()).map(|it| read(it).into_form()));
    labels
}
