use std::time::Duration;

use clap::Args;
use shiponce_domain::{Mode, OnDoubt};
use shiponce_gateway::Profile;

use super::carrier::Deadlines;
use crate::{
    cli::setting::{Typed, bad, number_within, positive_duration, positive_retention, read},
    duration::parse_duration,
    order::rules::Rules,
    pacing::breaker,
    retry::policy::RetryPolicy,
};

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Shipments")]
pub(crate) struct JobSettings {
    /// When the carrier may have booked: reconcile, resend, lookup, hold or rebuy [default: the profile's]
    #[arg(long, env = "SHIPONCE_ON_DOUBT", value_name = "POLICY")]
    on_doubt: Option<Typed>,
    /// How long the carrier remembers an idempotency key [default: the profile's]
    #[arg(long, env = "SHIPONCE_KEY_RETENTION", value_name = "TIME")]
    key_retention: Option<Typed>,
    /// The least waits between attempts, before up to 20% of jitter. The last repeats [default:
    /// 10s,1m,5m,15m,1h]
    #[arg(long, env = "SHIPONCE_BACKOFF", value_name = "TIMES")]
    backoff: Option<Typed>,
    /// The most sends and look-ups for an order. A 429 uses none, nor under reconcile does a
    /// look-up that finds nothing [default: 8]
    #[arg(long, env = "SHIPONCE_MAX_ATTEMPTS", value_name = "N")]
    max_attempts: Option<Typed>,
    /// An order stops once its next attempt would come this long after its first [default: 12h]
    #[arg(long, env = "SHIPONCE_GIVE_UP_AFTER", value_name = "TIME")]
    give_up_after: Option<Typed>,
    /// When a silent attempt counts as dead. It must exceed the shipment timeout [default: the
    /// shipment timeout plus 25s]
    #[arg(long, env = "SHIPONCE_LEASE", value_name = "TIME")]
    lease: Option<Typed>,
    /// How long the carrier may go on with a request that shiponce gave up on. Under reconcile it
    /// must be at least the lease [default: 5m]
    #[arg(long, env = "SHIPONCE_QUIET_PERIOD", value_name = "TIME")]
    quiet_period: Option<Typed>,
    /// Calls of each kind in flight for each account, in this process [default: 16]
    #[arg(long, env = "SHIPONCE_CONCURRENCY", value_name = "N")]
    concurrency: Option<Typed>,
    /// How long a label's file is kept [default: 30d]
    #[arg(long, env = "SHIPONCE_KEEP_LABELS", value_name = "TIME")]
    keep_labels: Option<Typed>,
    /// The usual wait between two polls of a parcel; 0 turns tracking off [default: 2h; 10s with --sandbox]
    #[arg(long, env = "SHIPONCE_TRACK_EVERY", value_name = "TIME")]
    pub(in crate::cli) track_every: Option<Typed>,
    /// Failures in a row that open a breaker. 0 turns the breakers off, and the slowing after
    /// refusals [default: 10]
    #[arg(long, env = "SHIPONCE_BREAKER_AFTER", value_name = "N")]
    breaker_after: Option<Typed>,
}

impl JobSettings {
    /// For an account that names its own policy in doubt, which its profile then has.
    pub(super) fn without_policy(&self) -> Self {
        Self { on_doubt: None, ..self.clone() }
    }

    pub(crate) fn rules(
        &self,
        profile: &Profile,
        (host, mode): (String, Option<Mode>),
        Deadlines { quote: quote_deadline, shipment: shipment_timeout }: Deadlines,
    ) -> anyhow::Result<Rules> {
        let on_doubt = read("ON_DOUBT", &self.on_doubt, |text| {
            let policy = text
                .parse::<OnDoubt>()
                .and_then(|policy| profile.supports(policy).map(|()| policy));
            policy.map_err(|error| error.cause().to_owned())
        })?;
        let key_retention = read("KEY_RETENTION", &self.key_retention, positive_retention)?;
        let lease = read("LEASE", &self.lease, positive_duration)?;
        let lease = lease.unwrap_or(shipment_timeout + Duration::from_secs(25));
        if lease <= shipment_timeout {
            let cause = format!(
                "must be longer than the shipment timeout, {shipment_timeout:?}, or a live attempt would count as dead"
            );
            return Err(bad("LEASE", cause));
        }
        let breaker_after =
            read("BREAKER_AFTER", &self.breaker_after, number_within(0, 1_000_000))?;
        let concurrency = read("CONCURRENCY", &self.concurrency, number_within(1, 4096))?;
        let (policy, on_doubt) = (self.policy()?, on_doubt.unwrap_or(profile.on_doubt()));
        if on_doubt == OnDoubt::Reconcile && policy.quiet_period < lease {
            let cause = format!(
                "must be at least the lease, {lease:?}, under reconcile, or an order could be sent again while its first request is still running"
            );
            return Err(bad("QUIET_PERIOD", cause));
        }
        let track_every = read("TRACK_EVERY", &self.track_every, parse_duration)?;
        Ok(Rules {
            track_every: Some(track_every.unwrap_or(Duration::from_hours(2)))
                .filter(|it| !it.is_zero()),
            host,
            mode,
            calls_per_hour: profile.calls_per_hour(),
            quotes_per_hour: profile.quotes_per_hour(),
            policy,
            on_doubt,
            quote_deadline,
            gives_labels: profile.gives_labels(),
            look_up_form: profile.look_up_digest().map(Into::into),
            calls_per_minute: profile.calls_per_minute(),
            key_retention: key_retention.or(profile.key_retention()).unwrap_or_default(),
            sends_today: profile.sends_today(),
            lease,
            breaker_after: breaker_after.unwrap_or(breaker::DEFAULT_OPEN_AFTER),
            concurrency: concurrency.unwrap_or(16) as usize,
            quotes_per_minute: profile.quotes_per_minute(),
        })
    }

    pub(crate) fn keep_labels(&self) -> anyhow::Result<Duration> {
        Ok(read("KEEP_LABELS", &self.keep_labels, positive_retention)?
            .unwrap_or(Duration::from_hours(30 * 24)))
    }

    fn policy(&self) -> anyhow::Result<RetryPolicy> {
        let mut policy = RetryPolicy::default();
        let waits =
            |list: &str| list.split(',').map(positive_duration).collect::<Result<Vec<_>, _>>();
        if let Some(waits) = read("BACKOFF", &self.backoff, waits)? {
            policy = policy.with_backoff(waits);
        }
        if let Some(most) = read("MAX_ATTEMPTS", &self.max_attempts, number_within(1, 1_000_000))? {
            policy = policy.with_max_attempts(most);
        }
        if let Some(age) = read("GIVE_UP_AFTER", &self.give_up_after, positive_duration)? {
            policy = policy.with_give_up_after(age);
        }
        if let Some(period) = read("QUIET_PERIOD", &self.quiet_period, parse_duration)? {
            policy = policy.with_quiet_period(period);
        }
        Ok(policy)
    }
}
