use std::fmt;

/// A way for the sandbox carrier to misbehave.
///
/// ```
/// # use shiponce_testkit::sandbox::*;
/// let refuses_all = Sandbox::builder().fault(Fault::Refuse, 1.0).build();
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Answers 503 and does nothing.
    Unavailable,
    /// Answers 429 with `Retry-After: 1` and does nothing.
    RateLimit,
    /// Resets the connection and does nothing.
    Reset,
    /// Refuses a new shipment with 422, and stores the refusal under its key. It refuses a manifest
    /// too, and a void as if the parcel were in transit.
    Refuse,
    /// Does the work, then closes the connection: booked, reply lost.
    ReplyLost,
    /// Does the work, then answers 500.
    ErrorAfterBooking,
    /// Does the work, then never answers.
    Hang,
}

impl Fault {
    /// Every fault.
    pub const ALL: &[Self] = &[
        Self::Unavailable,
        Self::RateLimit,
        Self::Reset,
        Self::Refuse,
        Self::ReplyLost,
        Self::ErrorAfterBooking,
        Self::Hang,
    ];

    /// The fault that strikes the next request, if any. Each has its share of the requests.
    pub(super) fn roll(shares: &[(Self, f64)], dice: &mut fastrand::Rng) -> Option<Self> {
        let mut roll = dice.f64();
        shares.iter().find_map(|(fault, share)| {
            roll -= share;
            (roll < 0.0).then_some(*fault)
        })
    }
}

/// The fault's name on the command line, such as `reply-lost`.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unavailable => "unavailable",
            Self::RateLimit => "rate-limit",
            Self::Reset => "reset",
            Self::Refuse => "refuse",
            Self::ReplyLost => "reply-lost",
            Self::ErrorAfterBooking => "error-after-booking",
            Self::Hang => "hang",
        })
    }
}
