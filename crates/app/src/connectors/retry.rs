use std::time::Duration;

use crate::retry::policy::RetryPolicy;

const LONGEST_WAIT: Duration = Duration::from_mins(5);

/// A store's tasks never give up. They wait as purchases do, but not as long, since a try costs nothing.
pub(super) fn for_ever(settings: &RetryPolicy) -> RetryPolicy {
    RetryPolicy::default()
        .with_backoff((1..=5).map(|tries| settings.backoff(tries, 0.0).min(LONGEST_WAIT)))
        .with_max_attempts(u32::MAX)
        .with_give_up_after(Duration::MAX)
}
