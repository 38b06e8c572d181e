//! What the settings and the profile say about the accounts.

use std::{collections::BTreeMap, num::NonZeroU32, time::Duration};

use shiponce_domain::{
    Address, Date, IdempotencyKey, InvalidInput, Mark, Mode, OnDoubt, PreparedShipment,
    ShipmentRequest, ShippingGateway,
};

use super::{
    binding::StoreRules,
    details::{AddressFields, Details},
    key::Via,
    name::AccountName,
    reading::Reader,
    route::Routing,
    ship_date::ShipDay,
};
use crate::{clock::Time, json::NameOr, retry::policy::RetryPolicy};

#[derive(Debug, Clone)]
pub(crate) struct Rules {
    /// The carrier's host, with its port unless that is the usual one.
    pub(crate) host: String,
    /// `None` where neither the profile nor the config file tells.
    pub(crate) mode: Option<Mode>,
    pub(crate) policy: RetryPolicy,
    pub(crate) on_doubt: OnDoubt,
    /// Zero for a carrier without keys.
    pub(crate) key_retention: Duration,
    /// A digest of how the profile writes its look-up, if it has one. A control proves something
    /// only about look-ups that were written the same way.
    pub(crate) look_up_form: Option<String>,
    /// Whether a shipment should come with a label.
    pub(crate) gives_labels: bool,
    /// Whether a request has a date even when nobody states a ship date.
    pub(crate) sends_today: bool,
    pub(crate) lease: Duration,
    pub(crate) breaker_after: u32,
    pub(crate) concurrency: usize,
    pub(crate) quotes_per_minute: Option<NonZeroU32>,
    pub(crate) quotes_per_hour: Option<NonZeroU32>,
    pub(crate) calls_per_minute: Option<NonZeroU32>,
    pub(crate) calls_per_hour: Option<NonZeroU32>,
    pub(crate) quote_deadline: Duration,
    /// The usual wait between two polls of a parcel. `None` turns tracking off.
    pub(crate) track_every: Option<Duration>,
}

/// What an edit needs to know of an account. It uses only the gateway's methods that do no I/O.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) gateway: &'a dyn ShippingGateway,
}

/// A configured origin's name, or else an address. `None` is the profile's own origin.
pub(crate) type Origin = Option<NameOr<AddressFields>>;

/// What an edit needs to know of the configured accounts.
pub(crate) trait Directory: Send + Sync {
    /// It is the same for all accounts.
    fn policy(&self) -> &RetryPolicy;

    /// `None` for an account that is no longer configured.
    fn terms(&self, account: &AccountName) -> Option<Terms<'_>>;

    /// `None` for a store that is not configured.
    fn store(&self, name: &AccountName) -> Option<&StoreRules>;

    /// Reads what is stored.
    fn reader(&self) -> Reader;

    /// Chooses the accounts for an order, each of which can send it under `key`.
    fn route(&self, details: &Details, key: &IdempotencyKey) -> Result<Routing, InvalidInput>;

    /// The mode of the accounts whose mode is known. They all have the same.
    fn mode(&self) -> Option<Mode>;

    /// Each account's host.
    fn hosts(&self) -> Vec<(AccountName, String)>;

    /// Where an order leaves from when it goes through `account`.
    fn origin(&self, details: &Details, account: &AccountName) -> Result<Origin, InvalidInput>;

    /// The address to give `account` for an origin. There is none for the one that it assumes.
    fn address_of(
        &self,
        origin: &Origin,
        account: &AccountName,
    ) -> Result<Option<Address>, InvalidInput>;

    /// The ship date of a key that is first sent through `via` at the time `now`.
    fn ship_day(&self, details: &Details, via: &Via, now: Time) -> Result<ShipDay, InvalidInput>;

    /// Where an order with these details leaves from through `account`, and what it weighs.
    fn dispatch(&self, details: &Details, account: &AccountName) -> Dispatch;

    /// The day of `time` at a configured origin, or else where `account` ships from.
    fn day_at(&self, origin: Option<&str>, account: &AccountName, time: Time) -> Date;

    /// Completes `request` with the details, and writes it for `via`. `first` is the order's first choice, whose currency its values are in.
    fn prepare(
        &self,
        details: &Details,
        request: ShipmentRequest,
        via: &Via,
        first: &Via,
    ) -> Result<PreparedShipment, InvalidInput>;
}

/// What is kept of an order's details beside each of its purchases. None of it is personal.
#[derive(Default)]
pub(crate) struct Dispatch {
    /// A configured origin's name.
    pub(crate) origin: Option<String>,
    /// Of all its parcels.
    pub(crate) grams: Option<i64>,
}

/// What a database remembers about itself.
pub(crate) struct Installation {
    /// It follows the order id in each reference, so that a look-up cannot find the shipment of
    /// another tool or another store that uses the same order numbers.
    pub(crate) mark: Mark,
    /// The host that each account had when the database first stored one for it.
    pub(crate) first_hosts: BTreeMap<AccountName, String>,
}

impl Rules {
    /// Settings that are valid, but seldom do what was meant.
    pub(crate) fn warn_of_risks(&self) {
        if self.on_doubt == OnDoubt::Resend && self.key_retention <= self.policy.quiet_period {
            tracing::warn!("nothing is resent: the key's retention is within the quiet period");
        }
        if self.policy.quiet_period < self.lease {
            tracing::warn!("the quiet period is under the lease, so a slow request may outlive it");
        }
    }
}
