use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// Lets one log line through every 30 s, so that an outage does not write one per request.
#[derive(Debug, Default)]
pub(crate) struct Throttle(Mutex<(Option<Instant>, u64)>);

impl Throttle {
    /// Counts an event. When it may be logged, returns how many there were since the last line.
    pub(crate) fn allow(&self) -> Option<u64> {
        let (last_line, events) = &mut *self.0.lock();
        *events += 1;
        if last_line.is_some_and(|at| at.elapsed() < Duration::from_secs(30)) {
            return None;
        }
        *last_line = Some(Instant::now());
        Some(std::mem::take(events))
    }
}
