//! Follows the store's bucket of cost points, so that calls wait for room instead of being throttled.

use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use shiponce_domain::{Failure, RateLimit, ShippingError};
use tokio::time::{Instant, sleep, timeout_at};

/// An answer gives unused points back, so a call that waits looks again this often.
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// This share of the bucket is left for other processes, whose calls are not known until they have run.
const RESERVE: f64 = 0.25;

#[derive(Default)]
pub(super) struct Bucket {
    level: Mutex<Level>,
    /// Calls take their points in the order of their arrival.
    first_in_line: tokio::sync::Mutex<()>,
}

struct Level {
    /// What the store last reported, and when.
    available: f64,
    seen_at: Instant,
    size: f64,
    /// In points a second.
    restore_rate: f64,
    /// The points of the calls in flight.
    held: f64,
}

/// Until the store says, it is taken to have the smallest bucket of any plan.
impl Default for Level {
    fn default() -> Self {
        let (size, seen_at) = (1000.0, Instant::now());
        Self { available: size, seen_at, size, restore_rate: 50.0, held: 0.0 }
    }
}

impl Level {
    fn wait_for(&self, cost: f64) -> Duration {
        let restored = self.restore_rate * self.seen_at.elapsed().as_secs_f64();
        let free = (self.available + restored).min(self.size) - self.held;
        let needed = (cost + RESERVE * self.size).min(self.size);
        Duration::try_from_secs_f64((needed - free) / self.restore_rate).unwrap_or_default()
    }
}

/// The points of one call, until it is dropped.
pub(super) struct Held<'a> {
    bucket: &'a Bucket,
    cost: f64,
}

impl Bucket {
    /// Waits until there is room for a call. If there is none by `deadline`, the call is rate limited.
    pub(super) async fn hold(
        &self,
        cost: u32,
        deadline: Instant,
    ) -> Result<Held<'_>, ShippingError> {
        let take = async {
            let (_first, cost) = (self.first_in_line.lock().await, f64::from(cost));
            loop {
                let wait = self.level.lock().wait_for(cost);
                if wait.is_zero() {
                    self.level.lock().held += cost;
                    return Held { bucket: self, cost };
                }
                sleep(wait.min(LOOK_EVERY)).await;
            }
        };
        timeout_at(deadline, take).await.map_err(|_| {
            let cause = Failure::new("the store's rate limit has no room for the call yet");
            ShippingError::RateLimited(RateLimit::assumed(self.wait_for(cost), cause))
        })
    }

    /// How long a call that was turned away should wait.
    pub(super) fn wait_for(&self, cost: u32) -> Duration {
        let wait = self.level.lock().wait_for(cost.into());
        wait.clamp(Duration::from_secs(1), Duration::from_mins(1))
    }
}

impl Held<'_> {
    /// Learns the bucket's level from an answer's body, if that has it.
    pub(super) fn settle(self, body: &[u8]) {
        #[derive(serde::Deserialize)]
        struct Body {
            extensions: Value,
        }
        let Ok(Body { extensions }) = serde_json::from_slice(body) else { return };
        let number = |name| extensions["cost"]["throttleStatus"][name].as_f64();
        if let [Some(available), Some(size @ 1.0..), Some(restore_rate @ 1.0..)] =
            ["currentlyAvailable", "maximumAvailable", "restoreRate"].map(number)
        {
            let mut level = self.bucket.level.lock();
            *level = Level { available, seen_at: Instant::now(), size, restore_rate, ..*level };
        }
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.bucket.level.lock().held -= self.cost;
    }
}
