//! How each account is doing, as the status route and the metrics show it.

use std::collections::BTreeMap;

use serde::Serialize;
use shiponce_domain::Capability;
use utoipa::ToSchema;

use crate::account::{Account, Accounts, Trouble};
use crate::pacing::{lane::Lane, polls::POLLS};

#[derive(Serialize, ToSchema)]
pub(super) struct AccountStatus {
    pub(super) name: String,
    pub(super) state: AccountState,
    /// `test` or `live`, or null where neither its profile nor the config file tells.
    mode: Option<String>,
    /// Where its calls go.
    host: Option<String>,
    /// Why it is not `ok`, or else why its latest call failed, in plain words.
    reason: Option<String>,
    /// The pace that it keeps, from its profile or learnt from 429s.
    calls_per_minute: Option<f64>,
    /// How many of its orders are `queued` or `sending`.
    open_orders: i64,
    /// Whether its profile can void a shipment.
    can_void: bool,
    /// Whether its profile can buy a return label.
    can_return: bool,
    /// Whether it follows its parcels. If something hinders that, `reason` says what.
    can_track: bool,
}

/// An account is `paused` while its breaker is open, `slowed` while it refuses every order, and
/// `rate_limited` after a 429. It is `not_configured` if it has open orders and is no longer in the
/// config file. Those orders wait untouched.
#[derive(
    Clone, Copy, PartialEq, Serialize, ToSchema, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum AccountState {
    Ok,
    /// Its breaker is open.
    Paused,
    /// It refuses every order.
    Slowed,
    RateLimited,
    /// It has open orders, but is no longer configured.
    NotConfigured,
}

impl AccountStatus {
    /// The configured accounts, and any other that `open` counts orders for.
    pub(super) fn of_all(accounts: &Accounts, mut open: BTreeMap<String, i64>) -> Vec<Self> {
        let mut all: Vec<_> = accounts
            .all()
            .map(|account| Self::of(account, open.remove(account.name.as_str()).unwrap_or(0)))
            .collect();
        all.extend(open.into_iter().map(|(name, open_orders)| {
            Self {
                name,
                state: AccountState::NotConfigured,
                reason: Some(
                    "its orders wait untouched until an account of this name is configured again"
                        .into(),
                ),
                mode: None,
                host: None,
                calls_per_minute: None,
                can_void: false,
                can_return: false,
                can_track: false,
                open_orders,
            }
        }));
        all
    }

    fn of(account: &Account, open_orders: i64) -> Self {
        let (state, reason) = match account.gate.trouble(&Lane::PURCHASES) {
            None => (AccountState::Ok, lesser_trouble(account)),
            Some(Trouble::Paused(cause)) => {
                (AccountState::Paused, Some(format!("calls keep failing, so orders wait: {cause}")))
            }
            Some(Trouble::Slowed(cause)) => (
                AccountState::Slowed,
                Some(format!(
                    "every order is being refused, so orders wait, and one is tried every 5 s: {cause}"
                )),
            ),
            Some(Trouble::Held(until)) => (
                AccountState::RateLimited,
                Some(format!("the carrier asked for a pause until {until}")),
            ),
            Some(Trouble::OutOfQuota(until)) => (
                AccountState::RateLimited,
                Some(format!(
                    "its quota of calls for the hour is spent, so orders wait until {until}"
                )),
            ),
        };
        Self {
            name: account.name.to_string(),
            state,
            mode: account.rules.mode.map(|mode| mode.to_string()),
            host: Some(account.rules.host.clone()),
            reason,
            calls_per_minute: account.gate.calls_per_minute().map(f64::round),
            can_void: account.gateway().capabilities().has(Capability::Void),
            can_return: account.gateway().capabilities().has(Capability::Returns),
            can_track: account.polling.allowance.is_some(),
            open_orders,
        }
    }
}

/// What has gone wrong at an account that still buys.
fn lesser_trouble(Account { gate, polling, .. }: &Account) -> Option<String> {
    let paused = gate.lanes().find_map(|lane| match gate.trouble(lane)? {
        Trouble::Paused(cause) => {
            Some(format!("its {} keep failing, so they wait: {cause}", lane.name))
        }
        _ => None,
    });
    let failed = |lane: &Lane| {
        Some(format!("the latest of its {} failed: {}", lane.name, gate.last_failure(lane)?))
    };
    let mut others = gate.lanes().filter(|lane| **lane != POLLS);
    paused.or_else(|| others.find_map(failed)).or_else(|| polling.problem())
}
