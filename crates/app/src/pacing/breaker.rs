//! Stops calling a carrier that keeps failing. Times are durations since any fixed origin.

use std::{collections::HashMap, ops::Range, time::Duration};

use parking_lot::Mutex;
use shiponce_domain::ShippingError;

pub(crate) const DEFAULT_OPEN_AFTER: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_secs(5);
/// How much earlier a trial is offered to subjects that have not failed.
pub(crate) const HEAD_START: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct Breaker {
    /// For the log.
    name: String,
    /// 0 never opens.
    open_after: u32,
    longest_pause: Duration,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// The postal codes or orders that have failed since the last success, and how they first did.
    failed: HashMap<String, Health>,
    open: Option<Open>,
    last_outage: Option<Range<Duration>>,
    /// Counts the openings, so that a call begun before one cannot undo or prolong it.
    generation: u64,
}

impl State {
    /// Whether `subject` has failed in a way that may be its own fault.
    fn blames(&self, subject: &str) -> bool {
        self.failed.get(subject).is_some_and(|how| *how != Health::Overloaded)
    }
}

#[derive(Debug)]
struct Open {
    since: Duration,
    /// The latest failure, in words that are safe to log.
    cause: String,
    pause: Duration,
    /// When a subject that has not failed may make the trial.
    next_trial: Duration,
    /// When one that has failed may. Its failing again moves only this. Otherwise a few subjects that
    /// the carrier cannot handle could take every trial, and keep the rest waiting.
    next_repeat: Duration,
    trial_under_way: bool,
}

/// What a call says about the carrier's health.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Health {
    Well,
    Failing,
    /// Opens the breaker at once.
    Overloaded,
    /// Says nothing either way, as the refusal of one address does.
    Unclear,
}

impl Health {
    /// A blanket refusal counts as failing: with a bad token, say, every call would be refused.
    pub(crate) fn of(error: Option<&ShippingError>, when_rate_limited: Self) -> Self {
        match error {
            None => Self::Well,
            Some(ShippingError::TemporarilyUnavailable(_)) => Self::Failing,
            Some(ShippingError::RateLimited(_)) => when_rate_limited,
            Some(ShippingError::RequestRejected(failure)) if failure.is_blanket() => Self::Failing,
            Some(ShippingError::RequestRejected(_)) => Self::Unclear,
        }
    }
}

impl Breaker {
    pub(crate) fn new(name: String, open_after: u32, longest_pause: Duration) -> Self {
        Self { name, open_after, longest_pause, state: Mutex::default() }
    }

    /// Consent to one call about `subject`, a postal code or an order, unless the breaker is
    /// open and this cannot be its trial.
    pub(crate) fn admit(&self, subject: &str, now: Duration) -> Option<Consent<'_>> {
        let mut state = self.state.lock();
        let has_failed = state.blames(subject);
        let is_trial = match &mut state.open {
            None => false,
            Some(open)
                if open.trial_under_way
                    || now < if has_failed { open.next_repeat } else { open.next_trial } =>
            {
                return None;
            }
            Some(open) => {
                open.trial_under_way = true;
                true
            }
        };
        Some(Consent { breaker: self, generation: state.generation, is_trial })
    }
}

#[cfg(feature = "service")]
impl Breaker {
    /// The failure that keeps it open, if it is.
    pub(crate) fn cause(&self) -> Option<String> {
        self.state.lock().open.as_ref().map(|open| open.cause.clone())
    }

    pub(crate) fn is_open(&self) -> bool {
        self.state.lock().open.is_some()
    }

    /// The current outage so far, or else the last one.
    pub(crate) fn outage(&self, now: Duration) -> Option<Range<Duration>> {
        let state = self.state.lock();
        state.open.as_ref().map(|open| open.since..now).or_else(|| state.last_outage.clone())
    }
}

/// A breaker's consent to one call. A trial that is dropped unreported lets the next call be the trial.
#[derive(Debug)]
pub(crate) struct Consent<'a> {
    breaker: &'a Breaker,
    generation: u64,
    pub(crate) is_trial: bool,
}

impl Consent<'_> {
    /// Each subject counts once, so that one that the carrier cannot handle does not stop the rest.
    /// `cause` says what went wrong, if anything did.
    pub(crate) fn report(self, subject: &str, health: Health, cause: &str, now: Duration) {
        let Breaker { name, open_after, longest_pause, state } = self.breaker;
        let mut state = state.lock();
        if *open_after == 0 || state.generation != self.generation {
            return;
        }
        let had_failed = state.blames(subject);
        match health {
            Health::Unclear => return,
            Health::Well => state.failed.clear(),
            Health::Failing | Health::Overloaded => {
                state.failed.entry(subject.into()).or_insert(health);
            }
        }
        let is_success = health == Health::Well;
        let is_down = health == Health::Overloaded || state.failed.len() >= *open_after as usize;
        match &mut state.open {
            None if is_down => {
                state.open = Some(Open {
                    since: now,
                    cause: cause.into(),
                    pause: FIRST_PAUSE,
                    next_trial: now + FIRST_PAUSE,
                    next_repeat: now + FIRST_PAUSE + HEAD_START,
                    trial_under_way: false,
                });
                state.generation += 1;
                tracing::warn!(
                    breaker = name,
                    cause,
                    "breaker opened: its calls keep failing, so they pause"
                );
            }
            Some(open) if !is_success => {
                open.pause = (open.pause * 2).min(*longest_pause);
                open.cause = cause.into();
                open.next_repeat = now + open.pause + HEAD_START;
                if !had_failed {
                    open.next_trial = now + open.pause;
                }
            }
            Some(open) => {
                state.last_outage = Some(open.since..now);
                state.open = None;
                tracing::info!(breaker = name, "breaker closed: its calls are answered again");
            }
            None => {}
        }
    }
}

impl Drop for Consent<'_> {
    fn drop(&mut self) {
        if self.is_trial {
            let mut state = self.breaker.state.lock();
            if state.generation == self.generation
                && let Some(open) = &mut state.open
            {
                open.trial_under_way = false;
            }
        }
    }
}
