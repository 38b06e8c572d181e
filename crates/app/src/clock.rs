//! The two clocks.
//!
//! Times that are stored, and so shared between processes, come from the wall clock. That clock can be
//! set, so whatever one process measures alone, such as its pace, uses a steady clock that cannot jump.

use std::{
    fmt,
    ops::{Add, Sub},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

/// The wall clock has stepped when it gains or loses this much on the steady one.
const STEP: Duration = Duration::from_secs(2);
/// A step that follows another within this time does not make the first one trustworthy.
const RELATED_STEPS: Duration = Duration::from_hours(1);
/// A stored time that is further ahead than this was written before the wall clock was set back, or by
/// a machine whose clock is wrong.
pub(crate) const MOST_SKEW: Duration = Duration::from_secs(5);

/// A time on the wall clock, in microseconds since 1970. Arithmetic saturates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Time(pub(crate) i64);

/// Where the readings come from. Tests move theirs by hand.
pub(crate) trait TimeSource: Send + Sync {
    fn wall(&self) -> Time;
    /// The time since any fixed moment.
    fn steady(&self) -> Duration;
    fn sleep_until(&self, steady: Duration) -> BoxFuture<'_, ()>;
}

/// Both clocks, and a watch on the difference between them.
pub(crate) struct Clock {
    source: Arc<dyn TimeSource>,
    seen: Mutex<Seen>,
}

struct Seen {
    /// What the wall clock says of the moment when the steady one was zero. Only a step changes it.
    origin: Time,
    /// When the latest step was seen, and the origin before it.
    last_step: Option<(Duration, Time)>,
}

/// One look at the clocks.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    pub(crate) time: Time,
    /// How long ago the wall clock last stepped, and what it would say now if it had not.
    last_step: Option<(Duration, Time)>,
}

impl Clock {
    pub(crate) fn new(source: Arc<dyn TimeSource>) -> Arc<Self> {
        let seen = Seen { origin: source.wall() - source.steady(), last_step: None };
        Self { source, seen: seen.into() }.into()
    }

    pub(crate) fn system() -> Arc<Self> {
        Self::new(Arc::new(System(Instant::now())))
    }

    pub(crate) fn now(&self) -> Time {
        self.read().time
    }

    pub(crate) fn read(&self) -> Reading {
        let mut seen = self.seen.lock();
        let (time, steady) = (self.source.wall(), self.source.steady());
        let origin = time - steady;
        if origin.since(seen.origin).max(seen.origin.since(origin)) > STEP {
            let seconds = (origin.0 - seen.origin.0) / 1_000_000;
            tracing::warn!(seconds, "the wall clock stepped, so quiet periods begin again");
            let recent =
                seen.last_step.filter(|(at, _)| steady.saturating_sub(*at) < RELATED_STEPS);
            let before = recent.map_or(seen.origin, |(_, earlier)| earlier.min(seen.origin));
            *seen = Seen { origin, last_step: Some((steady, before)) };
        }
        let last_step =
            seen.last_step.map(|(at, origin)| (steady.saturating_sub(at), origin + steady));
        Reading { time, last_step }
    }

    pub(crate) fn steady(&self) -> Duration {
        self.source.steady()
    }

    pub(crate) async fn sleep_until(&self, steady: Duration) {
        self.source.sleep_until(steady).await;
    }

    /// What the wall clock says of a moment on the steady one.
    pub(crate) fn to_wall(&self, steady: Duration) -> Time {
        self.read();
        self.seen.lock().origin + steady
    }

    pub(crate) fn to_steady(&self, time: Time) -> Duration {
        time.since(self.to_wall(Duration::ZERO))
    }
}

impl Reading {
    /// How much longer the wall clock is in doubt, which it is for `period` after it steps.
    pub(crate) fn doubted_for(self, period: Duration) -> Duration {
        self.last_step.map_or(Duration::ZERO, |(ago, _)| period.saturating_sub(ago))
    }

    /// The time, leaving out a step forward while that is in doubt. Use it to decide that something
    /// has become too old.
    pub(crate) fn at_least(self, period: Duration) -> Time {
        let doubted = self.last_step.filter(|(ago, _)| *ago < period);
        doubted.map_or(self.time, |(_, without_step)| without_step.min(self.time))
    }
}

struct System(Instant);

impl TimeSource for System {
    fn wall(&self) -> Time {
        jiff::Timestamp::now().into()
    }

    fn steady(&self) -> Duration {
        self.0.elapsed()
    }

    fn sleep_until(&self, steady: Duration) -> BoxFuture<'_, ()> {
        let wait = steady.saturating_sub(self.steady());
        // A timer that is set for now still waits for the next millisecond.
        Box::pin(async move {
            if !wait.is_zero() {
                tokio::time::sleep(wait).await
            }
        })
    }
}

impl Time {
    pub(crate) const EPOCH: Self = Self(0);

    pub(crate) fn date_in_utc(self) -> jiff::civil::Date {
        let time = jiff::Timestamp::from_microsecond(self.0).unwrap_or_default();
        jiff::tz::Offset::UTC.to_datetime(time).date()
    }

    /// Zero when `earlier` is in fact later.
    pub(crate) fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    /// How far the wall clock has gone back since it gave this time, if that is beyond all doubt.
    pub(crate) fn lead_over(self, now: Self) -> Option<Duration> {
        Some(self.since(now)).filter(|lead| *lead > MOST_SKEW)
    }
}

pub(crate) fn micros(duration: Duration) -> i64 {
    duration.as_micros().try_into().unwrap_or(i64::MAX)
}

impl From<jiff::Timestamp> for Time {
    fn from(time: jiff::Timestamp) -> Self {
        Self(time.as_microsecond())
    }
}

/// A time before 1970 counts as 1970.
impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self::EPOCH + time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}

impl From<Time> for SystemTime {
    fn from(time: Time) -> Self {
        Self::UNIX_EPOCH + time.since(Time::EPOCH)
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(micros(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(micros(duration)))
    }
}

/// RFC 3339 in UTC, to the millisecond.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:.3}",
            jiff::Timestamp::from_microsecond(self.0).unwrap_or(jiff::Timestamp::MAX)
        )
    }
}
