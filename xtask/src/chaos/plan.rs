//! Which runs there are, and what happens in each.

use std::{fmt, time::Duration};

use clap::ValueEnum;

/// The sends in flight for each account in each process.
const SLOTS: usize = 32;
const LEASE: Duration = Duration::from_secs(2);
/// Longer than the lease, so that a frozen worker's attempts are given up for dead.
pub const FREEZE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Storm {
    pub seed: u64,
    pub orders: usize,
    pub plot: Plot,
    pub policy: Policy,
    pub has_keys: bool,
    pub on_postgres: bool,
}

/// Each has all that the one before it has.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Plot {
    /// One account
    Plain,
    /// Two accounts, of which the first goes down for a while
    Failover,
    /// Also cancels, voids, replacements, retries, returns, manifests, and bookings that show later than the quiet period
    Voids,
}

/// What shiponce does when the carrier may have booked.
#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Resend,
    Reconcile,
    Lookup,
    Hold,
    Rebuy,
}

impl Policy {
    /// Those that need no void.
    pub const ALL: [Self; 4] = [Self::Resend, Self::Reconcile, Self::Lookup, Self::Hold];

    pub fn name(self) -> &'static str {
        match self {
            Self::Resend => "resend",
            Self::Reconcile => "reconcile",
            Self::Lookup => "lookup",
            Self::Hold => "hold",
            Self::Rebuy => "rebuy",
        }
    }
}

#[derive(Clone, Copy)]
pub enum Blow {
    Kill,
    Freeze,
    CrashDatabase,
    /// The first account's carrier is down.
    Outage,
}

impl Storm {
    /// The runs on one database.
    pub fn all(seed: u64, orders: usize, on_postgres: bool) -> impl Iterator<Item = Self> {
        let storm = move |plot, policy| {
            // Only `resend` may lean on keys.
            Self { seed, orders, plot, policy, has_keys: policy == Policy::Resend, on_postgres }
        };
        // This one takes them away, to show that duplicates are seen.
        let keyless = Self { has_keys: false, ..storm(Plot::Plain, Policy::Resend) };
        let plain = Policy::ALL.map(|policy| storm(Plot::Plain, policy));
        plain.into_iter().chain((!on_postgres).then_some(keyless)).chain([
            storm(Plot::Failover, Policy::Resend),
            storm(Plot::Failover, Policy::Reconcile),
            storm(Plot::Voids, Policy::Reconcile),
            storm(Plot::Voids, Policy::Rebuy),
        ])
    }

    /// Whether it breaks what `resend` assumes, and so books twice without knowing.
    pub fn must_duplicate(self) -> bool {
        self.policy == Policy::Resend && !self.has_keys
    }

    /// How many live shipments an order in doubt may have without naming them.
    pub fn most_unnamed(self) -> usize {
        match self.policy {
            _ if self.must_duplicate() => usize::MAX,
            Policy::Rebuy => 3,
            _ => 1,
        }
    }

    pub fn accounts(self) -> &'static [&'static str] {
        if self.plot == Plot::Plain { &["default"] } else { &["main", "backup"] }
    }

    pub fn profile(self) -> &'static str {
        if self.plot == Plot::Voids { "sandbox" } else { "standard" }
    }

    pub fn flags(self) -> String {
        // An outage on top of the faults would use up the usual eight attempts of a few orders.
        let attempts = if self.plot == Plot::Plain { 8 } else { 16 };
        format!(
            "--shipment-timeout 1s --lease {}s --backoff 50ms,200ms,500ms --concurrency {SLOTS} \
            --quiet-period {}s --on-doubt {} --max-attempts {attempts}",
            LEASE.as_secs(),
            self.quiet_period().as_secs(),
            self.policy.name()
        )
    }

    pub fn quiet_period(self) -> Duration {
        match self.plot {
            // `reconcile` trusts that no request outlives this. A worker may check its lease, freeze,
            // and only then send, so it is the freeze and the timeout, with time to spare.
            Plot::Plain | Plot::Failover => FREEZE + Duration::from_secs(3),
            // This run breaks that trust on purpose, and waits twelve of these for the re-checks.
            Plot::Voids => LEASE,
        }
    }

    /// How many orders its blows may have put in doubt, when so many attempts were `interrupted`.
    pub fn most_caught(self, interrupted: usize) -> usize {
        // A blow can catch two workers for each slot. The calls of a frozen process may also end as
        // timeouts, which look like the carrier's faults.
        interrupted.min(self.blows().len() * 2 * SLOTS) + SLOTS
    }

    pub fn blows(self) -> Vec<Blow> {
        let mut blows = vec![Blow::Kill; (self.orders / 1000).max(2)];
        blows.push(Blow::Freeze);
        blows.extend(self.on_postgres.then_some(Blow::CrashDatabase));
        blows.extend((self.plot != Plot::Plain).then_some(Blow::Outage));
        blows
    }
}

impl fmt::Display for Storm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let database = if self.on_postgres { "postgres" } else { "sqlite" };
        let plot = match self.plot {
            Plot::Plain => "plain",
            Plot::Failover => "failover",
            Plot::Voids => "voids",
        };
        let keys = if self.has_keys { "kept" } else { "ignored" };
        write!(f, "{database:8}  {plot:8}  {:9}  {keys:7}", self.policy.name())
    }
}
