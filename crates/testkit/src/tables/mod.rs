//! What a shipping gateway must make of each answer, as data.
//!
//! The expectations are written out, not computed, so they stay independent of any classifier.

#[cfg(feature = "fake")]
mod check;
mod rows;

use std::{fmt, time::Duration};

#[cfg(feature = "fake")]
pub use check::check;
pub use rows::{FAILURES, JAPANESE_POSTAL_CODES};

/// One way for a call to fail, and what a gateway must report. `Display` gives its name and source.
#[derive(Debug)]
pub struct Row {
    name: &'static str,
    source: &'static str,
    #[cfg_attr(not(feature = "fake"), expect(dead_code, reason = "only a fake can play it"))]
    wire: Wire,
    quote: Class,
    ship: Class,
    may_have_booked: bool,
    retry_after: Option<Duration>,
}

#[derive(Debug)]
#[cfg_attr(not(feature = "fake"), expect(dead_code, reason = "only a fake can play it"))]
enum Wire {
    Status(u16, &'static [(&'static str, &'static str)]),
    Success(&'static str),
    CutBody(u16),
    StalledBody(u16),
    Refused,
    Dns,
    ConnectTimeout,
    ResponseTimeout,
    Reset,
    Closed,
    NotHttp,
}

impl Row {
    /// What happens, such as `409 Conflict`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Where the expectation comes from.
    pub fn source(&self) -> &'static str {
        self.source
    }

    /// What a gateway must report when this happens to `call`.
    pub fn expected(&self, call: Call) -> Verdict {
        let class = match call {
            Call::Quote => self.quote,
            Call::Ship => self.ship,
        };
        Verdict::new(class, self.may_have_booked, self.retry_after)
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} [{}]", self.name, self.source)
    }
}

/// A kind of call to a carrier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Call {
    /// Asking for a fee.
    Quote,
    /// Asking for a shipment.
    Ship,
}

/// The three classes of failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// The same request may succeed later.
    TemporarilyUnavailable,
    /// The carrier asks for a pause.
    RateLimited,
    /// Repeating the request would not help.
    RequestRejected,
}

/// What a gateway reports of a failed call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    class: Class,
    may_have_booked: bool,
    retry_after: Option<Duration>,
}

impl Verdict {
    /// A verdict from its three parts.
    pub fn new(class: Class, may_have_booked: bool, retry_after: Option<Duration>) -> Self {
        Self { class, may_have_booked, retry_after }
    }

    /// The class.
    pub fn class(&self) -> Class {
        self.class
    }

    /// Whether the carrier may have acted on the request. It means nothing for a quote.
    pub fn may_have_booked(&self) -> bool {
        self.may_have_booked
    }

    /// The least wait before the next request.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}
