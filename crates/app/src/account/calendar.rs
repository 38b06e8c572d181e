//! The days on which parcels leave an origin.

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time as TimeOfDay, Weekday},
    tz::{Offset, TimeZone},
};

use crate::clock::Time;

pub(crate) struct Calendar {
    pub(crate) zone: TimeZone,
    /// With one, parcels leave from Monday to Friday, until this time. Without, they leave on any day.
    pub(crate) cutoff: Option<TimeOfDay>,
}

impl Calendar {
    pub(crate) fn today(&self, now: Time) -> Date {
        self.local(now).date()
    }

    /// The first day on which a parcel that is labelled now can leave.
    pub(crate) fn next_ship_day(&self, now: Time) -> Date {
        let now = self.local(now);
        let Some(cutoff) = self.cutoff else { return now.date() };
        let days = std::iter::successors(Some(now.date()), |day| day.tomorrow().ok());
        days.skip((now.time() > cutoff).into())
            .find(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday))
            .unwrap_or(now.date())
    }

    /// At noon, because clocks are changed at night.
    pub(crate) fn utc_offset_on(&self, day: Date) -> Offset {
        let noon = self.zone.to_timestamp(day.at(12, 0, 0, 0));
        self.zone.to_offset(noon.unwrap_or(Timestamp::MAX))
    }

    fn local(&self, Time(micros): Time) -> DateTime {
        self.zone.to_datetime(Timestamp::from_microsecond(micros).unwrap_or(Timestamp::MAX))
    }
}
