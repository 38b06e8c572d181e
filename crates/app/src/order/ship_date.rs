//! The day on which an order's parcel is handed to the carrier. It is frozen with each key.

use jiff::{civil::Date, tz::Offset};
use shiponce_domain::{InvalidInput, ShipmentRequest};

/// The ship date that a key would get if it were first sent now.
#[derive(Clone, Copy)]
pub(crate) struct ShipDay {
    pub(crate) date: Date,
    /// At the order's origin.
    pub(crate) today: Date,
    /// The earliest day that it may still be there. It differs only where no time zone is configured.
    pub(crate) earliest_today: Date,
    /// The origin's, on that date.
    pub(crate) utc_offset: Offset,
    /// Whether the order or its origin's time zone fixes the date. If not, it is today's in the
    /// profile's zone, and the carrier is left to its own default.
    pub(crate) is_stated: bool,
}

impl ShipDay {
    /// The request, with what the carrier is to be told of the day.
    pub(crate) fn stated_in(self, request: ShipmentRequest) -> ShipmentRequest {
        request.with_ship_date(self.is_stated.then_some(self.date)).with_utc_offset(self.utc_offset)
    }
}

/// Reads a date whose year comes first, since the order of the other forms cannot be told.
pub(crate) fn read(typed: &str) -> Result<Date, InvalidInput> {
    let date = Date::strptime("%Y-%m-%d", typed.trim().replace('/', "-")).ok();
    date.filter(|date| date.year() >= 2000).ok_or_else(|| {
        InvalidInput::new("ship_date", "must be a date with its year first, such as 2026-01-31")
    })
}
