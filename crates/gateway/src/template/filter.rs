//! What may follow a colon in a slot, as in `{parcel.pounds:up(1):text}`.

use jiff::{
    Span,
    civil::{Date, DateTime},
    fmt::strtime,
};
use serde_json::Value;
use shiponce_domain::Decimal;

use super::units::{number, round_down, round_up};

/// A filter follows a colon. Filters can be chained, as in `{parcel.pounds:up(1):text}`.
#[derive(Clone)]
pub(super) enum Filter {
    /// `text`: The value as text.
    Text,
    /// `max(35)`: The value, or a 422 that names the field if it has more characters.
    Max(usize),
    /// `cut(35)`: Its first characters. Only a description, an option or one of your `values` may
    /// be cut.
    Cut(usize),
    /// `up(0)`: The number, rounded up to so many decimals.
    Up(u32),
    /// `down(1)`: The number, rounded down, but never to 0.
    Down(u32),
    /// The number, or a 422 if it is not above 0.
    Positive,
    /// Only its letters and digits.
    Compact,
    /// `plus_days(1)`: A later date.
    PlusDays(i16),
    /// `date(%Y%m%d)`: A date or time in that `strftime` format.
    Date(String),
}

impl Filter {
    pub(super) const MOST_DECIMALS: u32 = 9;

    /// Reads filters that are separated by colons. A date's format may have colons of its own.
    pub(super) fn parse_all(mut rest: &str) -> Result<Vec<Self>, String> {
        let mut filters = Vec::new();
        while let Some(text) = rest.strip_prefix(':') {
            let (name, after) = text.split_at(text.find([':', '(']).unwrap_or(text.len()));
            let enclosed = after.strip_prefix('(').and_then(|after| after.split_once(')'));
            let (argument, after) = enclosed.unwrap_or(("", after));
            filters.push(Self::new(name, argument));
            rest = after;
        }
        filters.into_iter().collect::<Option<_>>().filter(|_| rest.is_empty()).ok_or_else(|| {
            "has a filter that cannot be read; they look like :text, :max(35), :cut(35), :up(1), \
             :down(1), :positive, :compact, :plus_days(1) and :date(%Y%m%d)"
                .into()
        })
    }

    fn new(name: &str, argument: &str) -> Option<Self> {
        let length = || argument.parse().ok().filter(|length| *length > 0);
        let decimals = || argument.parse().ok().filter(|it| *it <= Self::MOST_DECIMALS);
        match name {
            "text" => argument.is_empty().then_some(Self::Text),
            "max" => length().map(Self::Max),
            "cut" => length().map(Self::Cut),
            "up" => decimals().map(Self::Up),
            "down" => decimals().map(Self::Down),
            "positive" => argument.is_empty().then_some(Self::Positive),
            "compact" => argument.is_empty().then_some(Self::Compact),
            "plus_days" => argument.parse().ok().map(Self::PlusDays),
            "date" => {
                let sample = strtime::format(argument, DateTime::default()).ok()?;
                (!sample.is_empty()).then(|| Self::Date(argument.into()))
            }
            _ => None,
        }
    }

    /// The error says what is wrong with the value, without quoting it.
    pub(super) fn apply(&self, value: Value) -> Result<Value, String> {
        let text = into_text(value.clone());
        let no_date = || "must be a date such as 2026-01-31".to_owned();
        let rounded = |round: fn(Decimal, u32) -> Decimal, decimals| {
            let exact = Decimal::from_str_exact(&text).ok();
            exact
                .and_then(|it| number(round(it, decimals)))
                .ok_or_else(|| "must be a number".into())
        };
        match self {
            Self::Text => Ok(text.into()),
            Self::Max(most) => match text.chars().count() {
                length if length <= *most => Ok(value),
                length => {
                    Err(format!("must be at most {most} characters for this carrier, not {length}"))
                }
            },
            Self::Cut(most) => Ok(text.chars().take(*most).collect::<String>().trim_end().into()),
            Self::Up(decimals) => rounded(round_up, *decimals),
            Self::Down(decimals) => rounded(round_down, *decimals),
            Self::Positive if text.parse::<f64>().is_ok_and(|number| number > 0.0) => Ok(value),
            Self::Positive => Err("must be more than 0 for this carrier".into()),
            Self::Compact => Ok(text.replace(|c: char| !c.is_alphanumeric(), "").into()),
            Self::PlusDays(days) => {
                let date = text
                    .parse::<Date>()
                    .and_then(|it| it.checked_add(Span::new().try_days(*days)?));
                date.map(|date| date.to_string().into()).map_err(|_| no_date())
            }
            Self::Date(format) => {
                // A time is written as it was given, in its own zone.
                let time = text.trim_end_matches('Z').parse::<DateTime>();
                time.and_then(|it| strtime::format(format, it))
                    .map(Into::into)
                    .map_err(|_| no_date())
            }
        }
    }
}

/// A string's own text, or any other value as JSON.
pub(super) fn into_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}
