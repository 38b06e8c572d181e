//! Carrier profiles: TOML text (`source`) is parsed (`file`), then checked and compiled (`compile`).

mod compile;
mod defaults;
pub(crate) mod draft;
mod file;
mod likes;
mod load;
mod modes;
mod source;

use std::{fmt, num::NonZeroU32, sync::Arc, time::Duration};

use shiponce_domain::{Address, InvalidInput, Mode, OnDoubt};
use url::Url;

use self::{file::Timeouts, modes::Modes};
use crate::{account::Auth, calls::Calls, section::Sample, settings::Settings};

/// How to talk to one carrier: its requests, its answers and its guarantees. It holds no secret.
///
/// The repository's `docs/reference/profiles.md` describes the TOML format.
#[derive(Clone)]
pub struct Profile {
    look_up_digest: Option<String>,
    on_doubt: OnDoubt,
    key_retention: Option<Duration>,
    quotes_per_minute: Option<NonZeroU32>,
    calls_per_minute: Option<NonZeroU32>,
    quotes_per_hour: Option<NonZeroU32>,
    calls_per_hour: Option<NonZeroU32>,
    caches_quotes: bool,
    sends_today: bool,
    warnings: Vec<String>,
    pub(crate) modes: Modes,
    pub(crate) base_url: Option<Url>,
    pub(crate) auth: Auth,
    pub(crate) timeouts: Timeouts,
    pub(crate) settings: Arc<Settings>,
    pub(crate) calls: Arc<Calls>,
    /// The calls that take no order, for a preview.
    pub(crate) samples: Arc<[Sample]>,
}

impl Profile {
    /// The carrier's name.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// Where the carrier's API is, if the profile says.
    pub fn base_url(&self) -> Option<&str> {
        self.base_url.as_ref().map(Url::as_str)
    }

    /// The vendor's base URL for a mode, if it has one for each. It is `None` too when the profile's
    /// own base URL is neither of them, such as a proxy's.
    pub fn base_url_for(&self, mode: Mode) -> Option<&str> {
        self.modes.base_url_for(mode, self.base_url.as_ref()).map(Url::as_str)
    }

    /// The code and the title of each service that the profile knows. The carrier may have others.
    pub fn services(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.services.iter().map(|(code, title)| (code.as_str(), title.as_str()))
    }

    /// An address with only a postal code, to which it can send parcels. It need not exist.
    pub fn sample_destination(&self) -> Address {
        self.settings.destinations.sample(self.settings.shop.country)
    }

    /// What to do when nobody knows whether the carrier booked.
    pub fn on_doubt(&self) -> OnDoubt {
        self.on_doubt
    }

    /// Checks that the carrier has what `policy` relies on.
    ///
    /// # Errors
    ///
    /// For `resend` without an idempotency key, `lookup` or `reconcile` without a look-up call, and
    /// `rebuy` without a void, or with a look-up that cannot tell an order's keys apart.
    pub fn supports(&self, policy: OnDoubt) -> Result<(), InvalidInput> {
        let cause = match policy {
            OnDoubt::Resend if self.key_retention.is_none() => {
                "resend could ship twice, because the profile has no idempotency key"
            }
            OnDoubt::Lookup if self.calls.purchases.lookup.is_none() => {
                "lookup needs a profile with a [lookup] call"
            }
            OnDoubt::Reconcile if self.calls.purchases.lookup.is_none() => {
                "reconcile needs a profile with a [lookup] call"
            }
            OnDoubt::Rebuy
                if !self.settings.capabilities.has(shiponce_domain::Capability::Void) =>
            {
                "rebuy needs a profile with a [void] call, to cancel a label that was bought twice"
            }
            OnDoubt::Rebuy
                if (self.calls.purchases.lookup.iter()).any(|it| !it.uses.names_the_key()) =>
            {
                "rebuy needs a look-up that names one key, and this profile's names only the order"
            }
            _ => return Ok(()),
        };
        Err(InvalidInput::new("on_doubt", cause))
    }

    /// Whether a purchase's answer brings a label, as a file or as a link.
    pub fn gives_labels(&self) -> bool {
        self.calls.purchases.ship.answer.gives_labels()
    }

    /// A fingerprint of how the profile writes its look-up, or `None` if it has none. Store it with
    /// each prepared shipment: finding one shipment shows that look-ups work only for those with
    /// the same digest.
    pub fn look_up_digest(&self) -> Option<&str> {
        self.look_up_digest.as_deref()
    }

    /// How long the carrier remembers an idempotency key, if it takes one.
    pub fn key_retention(&self) -> Option<Duration> {
        self.key_retention
    }

    /// The most quotes that a caller should ask for in a minute. The gateway does not count them.
    pub fn quotes_per_minute(&self) -> Option<NonZeroU32> {
        self.quotes_per_minute
    }

    /// The most calls of all kinds that the account allows in a minute. The caller keeps the pace.
    pub fn calls_per_minute(&self) -> Option<NonZeroU32> {
        self.calls_per_minute
    }

    /// The most quotes that a caller should ask for in any hour. The gateway does not count them.
    pub fn quotes_per_hour(&self) -> Option<NonZeroU32> {
        self.quotes_per_hour
    }

    /// The most calls of all kinds that the account allows in any hour. The caller counts them, and
    /// should leave at least half for labels.
    pub fn calls_per_hour(&self) -> Option<NonZeroU32> {
        self.calls_per_hour
    }

    /// Whether a caller should reuse the answers to quotes, unless it is told otherwise. The gateway
    /// keeps none.
    pub fn caches_quotes(&self) -> bool {
        self.caches_quotes
    }

    /// Whether a purchase without a ship date has the date on which it was prepared, and so may be
    /// refused if it is first accepted on a later day.
    pub fn sends_today(&self) -> bool {
        self.sends_today
    }

    /// How far the zone of that date is ahead of UTC.
    pub fn utc_offset_seconds(&self) -> i32 {
        self.settings.shop.utc_offset.seconds()
    }

    /// What is allowed but probably a mistake, each as `key: cause`, for the caller to log.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }

    /// The total deadline of a quote.
    pub fn quote_timeout(&self) -> Duration {
        self.timeouts.quote
    }

    /// The total deadline of every other call: a purchase, a look-up, a void or a download.
    pub fn shipment_timeout(&self) -> Duration {
        self.timeouts.shipment
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile").field("name", &self.settings.name).finish_non_exhaustive()
    }
}
