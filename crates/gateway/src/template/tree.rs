use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;

use super::{
    jq,
    slot::Slot,
    uses::Uses,
    variable::{List, Variable},
};

/// A template is a tree of TOML values. These keys have a meaning of their own in its tables:
///
/// | Key | Gives |
/// |---|---|
/// | `"$if" = "parcel.length_cm"` | The table, only when that variable has a value other than `false`. `"abroad\|customs"` asks for either, and `"$unless"` for the opposite |
/// | `"$like" = "ship.body.to"` | A copy of the table at that path, with this table's keys merged over it. A number in the path is a place in a list. With `"$about" = "from"`, each `{to.…}` in the copy becomes `{from.…}`, and `"to"` does the reverse. The copy is made before another file extends this one |
/// | `"$each" = "parcels"` or `"items"` | The table once for each, as a list, or as part of the list that it stands in. Alone and with no items, it is left out. A `$if` beside it is asked each time |
/// | `"$value" = …` | That template in place of an object, beside `$if` or `$each` |
/// | `"$of" = …, "$map" = { … }` | The map's entry for the value of `$of`. Any other value is a 422, unless there is an `"$else"` |
/// | `"$of" = …, "$jq" = '…'` | What the [jq expression](#jq) makes of `$of`, which may be any template. Like a map, it is left out when `$of` is |
#[derive(Clone)]
pub(crate) enum Template {
    Fixed(Value),
    Slot(Slot),
    /// Pieces that are joined into one string.
    Text(Vec<Template>),
    List(Vec<Template>),
    Object(Vec<(String, Template)>),
    If {
        /// It holds if any of these does.
        tests: Vec<Variable>,
        /// What the test must give: `true` for `$if`, and `false` for `$unless`.
        wanted: bool,
        then: Box<Template>,
        /// The options of a customs form. An order on a route that needs no form may have them unsent.
        spared: Uses,
    },
    Each(List, Box<Template>),
    Map {
        of: Box<Template>,
        table: BTreeMap<String, Template>,
        otherwise: Option<Box<Template>>,
    },
    Jq {
        of: Box<Template>,
        program: Arc<jq::Program>,
    },
}

impl Template {
    /// The first slot inside, whose field is blamed when the whole cannot be used.
    pub(super) fn first_slot(&self) -> Option<&Slot> {
        match self {
            Self::Fixed(_) => None,
            Self::Slot(slot) => Some(slot).filter(|slot| slot.variable().is_some()),
            Self::Text(inner) | Self::List(inner) => inner.iter().find_map(Self::first_slot),
            Self::Object(members) => members.iter().find_map(|(_, member)| member.first_slot()),
            Self::If { then: inner, .. }
            | Self::Each(_, inner)
            | Self::Map { of: inner, .. }
            | Self::Jq { of: inner, .. } => inner.first_slot(),
        }
    }
}
