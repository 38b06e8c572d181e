//! One access token of an account, shared by all of its calls.
//!
//! The `oauth2` crate makes the token call, but has no cache, no renewal and no pause after a failure,
//! which are all that this file holds. Its answers would also bypass the one classifier.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use reqwest::header::{HeaderName, HeaderValue};
use secrecy::SecretString;
use shiponce_domain::{Failure, RateLimit, ShippingError};
use tokio::{
    sync::OwnedMutexGuard,
    time::{Instant, timeout_at},
};

/// A token is kept at least this long, whatever the carrier says, so that not every call asks for one.
const SHORTEST_LIFE: Duration = Duration::from_secs(10);
const LONGEST_LIFE: Duration = Duration::from_hours(24);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A token that the carrier issued, and the header that carries it.
#[derive(Debug)]
pub(crate) struct Token {
    pub(crate) name: HeaderName,
    pub(crate) value: HeaderValue,
    pub(crate) secret: SecretString,
    pub(crate) life: Duration,
}

#[derive(Debug, Default)]
pub(crate) struct TokenCache {
    state: Mutex<State>,
    /// Held for the whole of a token call, so that there is one at a time.
    turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Debug, Default)]
struct State {
    /// The token, and when it was asked for.
    held: Option<(Arc<Token>, Instant)>,
    /// How many token calls have been made since the carrier last accepted a token.
    fruitless: u32,
    /// No token call is made before this.
    paused_until: Option<Instant>,
    /// Why the last token call failed, if it did.
    failure: Option<ShippingError>,
}

impl TokenCache {
    /// The token. If there is none, or it is in the last fifth of its life, `fetch` brings another.
    ///
    /// That call is a task of its own, which outlives a caller's `deadline`. Otherwise quotes, with
    /// their short one, could cut every slow token call short, and no purchase would get a token.
    pub(crate) async fn get<F>(
        self: &Arc<Self>,
        deadline: Instant,
        fetch: impl FnOnce() -> F,
    ) -> Result<Arc<Token>, ShippingError>
    where
        F: Future<Output = Result<Token, ShippingError>> + Send + 'static,
    {
        let start = |turn: OwnedMutexGuard<()>| {
            let asked_at = Instant::now();
            let earlier = self.state.lock().begin(asked_at)?;
            let (cache, call) = (self.clone(), fetch());
            Ok(tokio::spawn(async move {
                let fetched = call.await.map(Arc::new);
                cache.state.lock().end(&fetched, asked_at, earlier);
                drop(turn);
                fetched
            }))
        };
        if let Some((token, is_old)) = self.usable() {
            // The renewal runs in the background. This call uses the old token, even if that fails.
            if is_old && let Ok(turn) = self.turn.clone().try_lock_owned() {
                drop(start(turn));
            }
            return Ok(token);
        }
        let wait = async {
            let turn = self.turn.clone().lock_owned().await;
            match self.usable() {
                Some((token, _)) => Ok(token),
                None => start(turn)?.await.map_err(|_| late())?,
            }
        };
        timeout_at(deadline, wait).await.map_err(|_| late())?
    }

    /// Notes how the carrier answered a request with `token`. One that it refused is dropped,
    /// unless it has been replaced already.
    pub(crate) fn report(&self, token: &Arc<Token>, was_refused: bool) {
        let mut state = self.state.lock();
        if state.held.as_ref().is_some_and(|(held, _)| Arc::ptr_eq(held, token)) {
            if was_refused {
                state.held = None;
            } else if state.failure.is_none() {
                state.fruitless = 0;
            }
        }
    }

    fn usable(&self) -> Option<(Arc<Token>, bool)> {
        let (token, asked_at) = self.state.lock().held.clone()?;
        let (age, life) = (asked_at.elapsed(), token.life.clamp(SHORTEST_LIFE, LONGEST_LIFE));
        // The last twentieth is left for a request to reach the carrier.
        (age < life - life / 20).then(|| (token, age >= life - life / 5))
    }
}

impl State {
    /// Permits a token call, and says how many fruitless ones went before it.
    fn begin(&mut self, now: Instant) -> Result<u32, ShippingError> {
        if let Some(left) = self.paused_until.filter(|until| now < *until).map(|until| until - now)
        {
            let refused = || {
                let failure = Failure::new("new access tokens keep being refused");
                ShippingError::TemporarilyUnavailable(failure.stale_token().with_retry_after(left))
            };
            return Err(self.failure.as_ref().map_or_else(refused, |error| repeat(error, left)));
        }
        let earlier = self.fruitless;
        // Written first, so that a call that never ends counts as one that failed.
        self.fruitless = earlier.saturating_add(1);
        self.paused_until = Some(now + pause(earlier));
        self.failure = Some(late());
        Ok(earlier)
    }

    fn end(
        &mut self,
        fetched: &Result<Arc<Token>, ShippingError>,
        asked_at: Instant,
        earlier: u32,
    ) {
        match fetched {
            Ok(token) => {
                self.held = Some((token.clone(), asked_at));
                self.failure = None;
                // The first token that the carrier refuses is replaced at once, and later ones not.
                self.paused_until = earlier.checked_sub(1).map(|n| asked_at + pause(n));
            }
            Err(error) => {
                let wait = pause(earlier).max(error.retry_after().unwrap_or_default());
                self.paused_until = Some(Instant::now() + wait);
                self.failure = Some(repeat(error, wait));
            }
        }
    }
}

/// 1 s, doubling. Some carriers ban an account that asks for tokens too often.
fn pause(earlier: u32) -> Duration {
    Duration::from_secs(1 << earlier.min(6)).min(LONGEST_PAUSE)
}

pub(crate) fn late() -> ShippingError {
    let failure = Failure::new("no access token came from the carrier in time");
    ShippingError::TemporarilyUnavailable(failure.not_booked())
}

/// A token call's failure once more, for a caller that comes `wait` before the next such call.
fn repeat(error: &ShippingError, wait: Duration) -> ShippingError {
    let old = error.failure();
    let mut new = Failure::new(old.reason())
        .not_booked()
        .with_retry_after(wait)
        .with_carrier_message(old.carrier_message().map(String::from));
    for (is, mark) in [
        (old.is_access_denied(), Failure::access_denied as fn(_) -> _),
        (old.is_blanket(), Failure::blanket),
        (old.is_stale_token(), Failure::stale_token),
    ] {
        new = if is { mark(new) } else { new };
    }
    let new = old.status().into_iter().fold(new, Failure::with_status);
    match error {
        ShippingError::TemporarilyUnavailable(_) => ShippingError::TemporarilyUnavailable(new),
        ShippingError::RequestRejected(_) => ShippingError::RequestRejected(new),
        ShippingError::RateLimited(limit) if limit.is_assumed() => {
            ShippingError::RateLimited(RateLimit::assumed(wait, new))
        }
        ShippingError::RateLimited(_) => ShippingError::RateLimited(RateLimit::new(wait, new)),
    }
}
