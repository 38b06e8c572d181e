//! How a profile says that a call departs from the common classification.

use std::{fmt, ops::RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::{
    json::{Condition, Pointer},
    one_or_more::OneOrMore,
};

#[derive(Debug, Clone)]
pub(crate) struct CallRules {
    pub(crate) kind: CallKind,
    pub(crate) temporary_statuses: Vec<u16>,
    pub(crate) body_rules: Vec<BodyRule>,
    /// Where a look-up's answer has the id. An empty list on the way there is "nothing found".
    pub(crate) found_at: Option<Pointer>,
}

impl CallRules {
    /// The common classification alone.
    pub(crate) const fn plain(kind: CallKind) -> Self {
        Self { kind, temporary_statuses: Vec::new(), body_rules: Vec::new(), found_at: None }
    }
}

/// What a call does at the server, which is all that the classifier needs to know about it. A new
/// kind of call is normally one of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CallKind {
    /// Asks a question, as a quote does.
    Read,
    /// Creates something that is free and may be created again, as the first step of a purchase does.
    Draft,
    /// Creates something that must exist only once, as a purchase does. A 409 means that an earlier
    /// send may still be in progress.
    Write,
    /// Asks whether a write took effect. A 404 means that nothing was found.
    Find,
    /// Undoes a write, or asks how that has ended.
    Cancel,
    Token,
    Download,
}

impl CallKind {
    /// Whether a failure certainly left nothing behind that matters.
    pub(crate) fn is_harmless(self) -> bool {
        matches!(self, Self::Draft | Self::Token | Self::Download)
    }

    /// Whether a 2xx says that the server has the thing that was written.
    pub(crate) fn is_about_a_write(self) -> bool {
        matches!(self, Self::Write | Self::Find)
    }
}

/// A rule is for an answer whose body contradicts its status. The first rule that holds wins.
///
/// ```toml
/// rules = [{ status = "2xx", when = { at = "/status", is = ["error"] }, then = "rejected" }]
/// ```
///
/// A refusal whose body cannot be read may have booked, if an `in_doubt`, `exists`, `created`,
/// `under_way`, `refund_requested` or `voided` rule covers its status.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BodyRule {
    /// A number, `"2xx"`, `"4xx"` or `"5xx"`. A 429 is always a rate limit.
    pub(crate) status: Statuses,
    /// A [condition](#conditions), or a list of them that must all hold. Without it, the status
    /// decides alone.
    #[serde(default)]
    pub(crate) when: OneOrMore<Condition>,
    /// The [outcome](#outcomes).
    pub(crate) then: Then,
    /// A pointer to the shipment's id for `created`, or to a receipt for `under_way` and
    /// `refund_requested`.
    pub(crate) id: Option<Pointer>,
}

impl BodyRule {
    /// Why the rule is wrong, if it is. `special` has the call's own outcomes, beside the common ones.
    pub(crate) fn mistake(&self, special: &[Then]) -> Option<String> {
        let allowed = [&Then::COMMON, special].concat();
        if !allowed.contains(&self.then) {
            let names: Vec<_> = allowed.iter().map(Then::to_string).collect();
            let (then, names) = (self.then, names.join(", "));
            return Some(format!("this call cannot have then = \"{then}\"; it can have {names}"));
        }
        match self.then {
            Then::Created if self.id.is_none() && self.when.is_empty() => {
                Some("then = \"created\" needs `id` or `when`, to find the shipment's id".into())
            }
            Then::Created | Then::UnderWay | Then::RefundRequested => None,
            then => self.id.as_ref().map(|_| format!("`id` does not go with then = \"{then}\"")),
        }
    }

    /// Warns of a rule that would report a live shipment as gone if the carrier renamed a field.
    pub(crate) fn warning(&self, kind: CallKind) -> Option<String> {
        let verdict = match self.then {
            Then::Voided | Then::RefundRequested if kind == CallKind::Cancel => "voided",
            // A shipment that was never bought can be recognised only by a missing field. The caller
            // notices a renamed field by looking up a shipment that it knows to exist.
            Then::Nothing => return None,
            then if then.rules_out_booking() && kind.is_about_a_write() => "certainly not booked",
            _ => return None,
        };
        let keys: Option<Vec<_>> = self.when.iter().map(Condition::holding_when_absent).collect();
        Some(format!(
            "{} also holds when there is nothing at {}, so an answer without it would count as \
             {verdict}; list the values that mean so under `is`",
            keys?.first()?,
            self.when.first()?.at
        ))
    }
}

/// What a rule says has happened. Every call may use `rejected`, `account`, `temporary` and
/// `in_doubt`. An outcome that does not suit its call is refused at start-up, with a list of those
/// that do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Then {
    /// The carrier refused, and certainly booked nothing.
    Rejected,
    /// The same, for a cause that concerns every order, such as no funds. A 401 or 403 needs no
    /// rule.
    Account,
    /// The same, because of the address. The order does not fail over to another carrier.
    Address,
    /// Only for `ship`. The rate that `prepare` chose has expired, so the purchase is prepared
    /// again.
    Expired,
    /// The carrier certainly booked nothing, and the call is tried again later.
    Temporary,
    /// Not for a carrier's profile. A store has throttled the call inside a 200.
    RateLimited,
    /// The carrier may have booked.
    InDoubt,
    /// The carrier has this purchase, or is working on it, but gives no id. A later look-up that
    /// finds nothing does not cancel that. A 409 to `ship` needs no rule.
    Exists,
    /// The shipment exists already. Its id is at the rule's `id`, or else at `when.at`. After a
    /// refusal, it is the order's own only if an earlier send may have bought it.
    Created,
    /// Only for a look-up. The carrier has this purchase, and says that it failed and booked
    /// nothing.
    Failed,
    /// For a look-up, nothing was bought: use it for a carrier that says so by a 400, or by a draft
    /// without a label. For `track`, the carrier does not know the number yet.
    Nothing,
    /// The carrier is still working on the purchase or the void.
    UnderWay,
    /// Only for a void. The carrier has accepted a request for the refund, and only the money is
    /// still open.
    RefundRequested,
    /// The shipment is void, and no money is still to come back. That ends a void, and makes a
    /// look-up a failed one.
    Voided,
    /// Only for a void. It was refused for a cause that shows that the shipment still stands, such
    /// as being in transit.
    Live,
    /// Only for a void. It was refused in a way that would also fit a label that is void already,
    /// or a wrong id. A 404 needs no rule.
    Inconclusive,
}

impl fmt::Display for Then {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Then {
    /// The outcomes that a rule of any call may have.
    const COMMON: [Self; 4] = [Self::Rejected, Self::Account, Self::Temporary, Self::InDoubt];

    /// Whether it says that the call had no effect: nothing was booked, or nothing was voided.
    pub(crate) fn rules_out_booking(self) -> bool {
        use Then::*;
        match self {
            Rejected | Account | Address | Expired | Temporary | Failed | Nothing | Live
            | Inconclusive | RateLimited => true,
            InDoubt | Exists | Created | UnderWay | RefundRequested | Voided => false,
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct Statuses(RangeInclusive<u16>);

impl Statuses {
    pub(crate) fn covers(&self, status: u16) -> bool {
        self.0.contains(&status)
    }
}

impl TryFrom<toml::Value> for Statuses {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match (value.as_integer().and_then(|code| u16::try_from(code).ok()), value.as_str()) {
            (Some(429), _) => Err("429 always means rate limited, whatever its body"),
            (Some(code @ 200..=599), _) => Ok(Self(code..=code)),
            (_, Some("2xx")) => Ok(Self(200..=299)),
            (_, Some("4xx")) => Ok(Self(400..=499)),
            (_, Some("5xx")) => Ok(Self(500..=599)),
            _ => Err("must be a number from 200 to 599, or \"2xx\", \"4xx\" or \"5xx\""),
        }
    }
}
