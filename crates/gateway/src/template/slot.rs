//! What stands between braces: `{first|second?:filter}`.

use serde_json::Value;

use super::{
    filter::Filter,
    variable::{ItemPart, ParcelPart, Variable},
};

/// Text between braces is replaced by a value. Values go into parsed JSON and encoded URLs, and are
/// never pasted into a string of either, so no text can break out of its place.
///
/// An order's text is put on one line without invisible characters, and its postal code is written
/// as its country writes it (`K1A 0B1`, but `1000001` in Japan). Options go as they are.
///
/// | Form | Gives |
/// |---|---|
/// | `"{parcel.grams}"` | The value, with its own type. An order without it is a 422 at submission, unless it is a region, city or postal code in a country that has none |
/// | `"{to.postal_code!}"` | The same, without that exception |
/// | `"{to.line2?}"` | The value, but a missing one leaves the member out |
/// | `"{service?\|values.service}"` | The first that has a value |
/// | `"{to.region\|'NA'}"` | The same, with fixed text that has no `:` or `\|`. Without a `?`, it stands in only where the country has no regions |
/// | `"Order {order_id}"` | Text |
/// | `"{{"`, `"}}"` | A brace |
#[derive(Clone)]
pub(crate) struct Slot {
    /// The first of these that has a value is used.
    pub(super) choices: Vec<Choice>,
    pub(super) filters: Vec<Filter>,
}

#[derive(Clone)]
pub(super) enum Choice {
    Variable(Variable, Need),
    /// `None` is a value that the shop left out.
    Fixed(Option<Value>),
}

/// What it means when a variable has no value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// `?`: nothing.
    Optional,
    /// The order is refused, unless this is a part that the address's country lacks.
    Usual,
    /// `!`: the order is refused.
    Always,
}

impl Slot {
    /// `choose` resolves the name of a variable or a value.
    pub(super) fn parse(
        text: &str,
        mut choose: impl FnMut(&str, Need) -> Result<Choice, String>,
    ) -> Result<Self, String> {
        let (names, filters) = text.split_at(text.find(':').unwrap_or(text.len()));
        let choices = names.split('|').map(str::trim).map(|name| {
            if let Some(literal) = name.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')) {
                return Ok(Choice::Fixed(Some(literal.into())));
            }
            match (name.strip_suffix('?'), name.strip_suffix('!')) {
                (Some(name), _) => choose(name, Need::Optional),
                (_, Some(name)) => choose(name, Need::Always),
                _ => choose(name, Need::Usual),
            }
        });
        let slot = Self {
            choices: choices.collect::<Result<_, _>>()?,
            filters: Filter::parse_all(filters)?,
        };

        let is_cut = slot.filters.iter().any(|filter| matches!(filter, Filter::Cut(_)));
        if is_cut && !slot.variables().all(may_be_cut) {
            return Err("only a description or an option may be cut, because a shortened address \
                        or id would mislead; :max(35) refuses one that is too long"
                .into());
        }
        Ok(slot)
    }

    /// What it gives for an order that names no service, if it is `{service?|values.service}` or the like.
    pub(super) fn usual_service(&self) -> Option<&Value> {
        let [Choice::Variable(Variable::Service, Need::Optional), rest @ ..] = &*self.choices
        else {
            return None;
        };
        rest.iter().find_map(|it| if let Choice::Fixed(value) = it { value.as_ref() } else { None })
    }

    /// The decimals that a weight or a length needs, so that the first filter is its only rounding.
    pub(super) fn decimals(&self) -> Option<u32> {
        match self.filters.first()? {
            Filter::Up(decimals) => Some(*decimals),
            Filter::Down(_) => Some(Filter::MOST_DECIMALS),
            _ => None,
        }
    }

    pub(super) fn variable(&self) -> Option<&Variable> {
        self.variables().next()
    }

    fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.choices.iter().filter_map(|choice| match choice {
            Choice::Variable(variable, _) => Some(variable),
            Choice::Fixed(_) => None,
        })
    }
}

fn may_be_cut(variable: &Variable) -> bool {
    matches!(
        variable,
        Variable::Parcel(ParcelPart::Description)
            | Variable::Item(ItemPart::Description)
            | Variable::Option(_)
    )
}
