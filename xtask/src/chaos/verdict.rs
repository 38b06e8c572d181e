//! What shiponce says, held against what the carriers booked.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use super::{
    Plot, Policy, Storm,
    audit::{Booked, untruth},
    carriers::Carrier,
    customers::Wish,
    day::Tally,
};
use crate::service::{Shipment, order_id};

pub struct Verdict {
    storm: Storm,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    shipped: usize,
    not_booked: usize,
    unknown: usize,
    /// Attempts that a crash or a freeze cut short, which shows that the blows landed.
    interrupted: usize,
    /// Orders with two live shipments, other than those whose carrier would not void one.
    twice: usize,
    /// Accepted, but missing or still open.
    lost: usize,
    misreported: Vec<String>,
    /// Orders that are still wanted, and that some carrier has not refused.
    unrefused: u32,
    unrefused_shipped: u32,
    /// Orders that a customer stopped, and that are shipped with no void asked for.
    unstopped: usize,
    voids_pending: usize,
    /// The rest show that the plot happened.
    failed_over: usize,
    duplicates_voided: usize,
    cancelled: usize,
    shipped_again: usize,
    replaced: usize,
    lost_voids: usize,
    returns: usize,
    manifests: usize,
}

impl Verdict {
    pub const HEADER: &str = "database  plot      policy     keys     shipped  not booked  unknown  interrupted  booked twice  lost  misreported  of unrefused   floor";

    pub fn new(storm: Storm, shipments: &[Shipment], carriers: &[Carrier]) -> Self {
        let (mut counts, mut booked) = (Counts::default(), HashMap::<_, Vec<_>>::new());
        let mut refusals = Vec::new();
        for Carrier { account, ledger, front, .. } in carriers {
            let front = front.lock();
            for booking in ledger.bookings() {
                booked.entry(booking.order_id().to_owned()).or_default().push(Booked {
                    account,
                    id: booking.shipment_id().into(),
                    is_live: !booking.is_voided(),
                    is_corrected: booking.key().is_some_and(|key| front.corrected.contains(key)),
                });
            }
            refusals.push(ledger.refused().into_iter().collect::<HashSet<_>>());
            counts.lost_voids += front.lost_voids;
        }
        let reported: HashMap<_, _> =
            shipments.iter().map(|shipment| (&shipment.order_id, shipment)).collect();

        let missing = Shipment::default();
        for number in 0..storm.orders {
            let (id, wish) = (order_id(number), Wish::of(storm, number));
            let said = reported.get(&id).copied().unwrap_or(&missing);
            let (booked, is_shipped) =
                (booked.remove(&id).unwrap_or_default(), said.state == "shipped");
            counts.add(said, &booked, storm);
            counts.failed_over += usize::from(is_shipped && said.account != carriers[0].account);
            // An order that is sent again in doubt, and then refused, cannot move to the next account.
            let is_stuck = storm.policy == Policy::Resend && said.in_doubt;
            let refusers = refusals.iter().filter(|refused| refused.contains(&id)).count();
            let is_refused = refusers == carriers.len() || (refusers > 0 && is_stuck);
            if wish.is_none() {
                counts.duplicates_voided += booked.iter().filter(|it| !it.is_live).count();
            }
            if wish.is_some() && !said.was_retried() {
                // A customer who finds the order `unknown` asks for nothing, and its label may turn up later.
                counts.unstopped +=
                    usize::from(said.was_asked_to_stop() && is_shipped && said.void.is_none());
            } else if !is_refused {
                counts.unrefused += 1;
                counts.unrefused_shipped += u32::from(is_shipped);
            }
        }
        Self { storm, counts }
    }

    /// Adds untruths that are not about one order.
    pub fn with_misreported(mut self, untruths: Vec<String>) -> Self {
        self.counts.misreported.extend(untruths);
        self
    }

    pub fn with_day(mut self, Tally { returns, manifests, misreported }: Tally) -> Self {
        (self.counts.returns, self.counts.manifests) = (returns, manifests);
        self.counts.misreported.extend(misreported);
        self
    }

    /// Whether the reports agree with the ledgers, and no void is under way.
    pub fn is_final(&self) -> bool {
        self.counts.misreported.is_empty() && self.counts.voids_pending + self.counts.twice == 0
    }

    pub fn problems(&self) -> Vec<String> {
        let Counts { unknown, twice, lost, unstopped, voids_pending, .. } = self.counts;
        let misreported = &self.counts.misreported;
        let must_duplicate = self.storm.must_duplicate();
        let (share, floor) = (self.share_shipped(), self.floor());
        // One in a thousand. At that rate, a run of 400 meets two or three by chance one time in sixteen.
        let most_unknown = self.storm.orders.div_ceil(1000).max(3);
        let checks = [
            (
                must_duplicate && twice == 0,
                "no duplicate was seen, although resend had no keys".into(),
            ),
            (!must_duplicate && twice > 0, format!("{twice} booked twice")),
            (
                self.storm.policy == Policy::Reconcile && unknown > most_unknown,
                format!("{unknown} unknown, and reconcile may leave {most_unknown}"),
            ),
            (lost > 0, format!("{lost} lost")),
            (
                !misreported.is_empty(),
                format!(
                    "{} misreported: {}",
                    misreported.len(),
                    misreported[..misreported.len().min(5)].join(", ")
                ),
            ),
            (unstopped > 0, format!("{unstopped} stayed shipped against their customers' wishes")),
            (voids_pending > 0, format!("{voids_pending} voids never ended")),
            (
                share < floor,
                format!(
                    "{share:.1}% of the unrefused orders shipped, and the floor is {floor:.1}%"
                ),
            ),
        ];
        let missed =
            self.events().into_iter().map(|(count, what)| (count == 0, format!("no {what}")));
        let checks = checks.into_iter().chain(missed);
        checks.filter_map(|(failed, problem)| failed.then_some(problem)).collect()
    }

    /// What its plot is meant to bring about. A run that has none of one kind proves nothing of it.
    fn events(&self) -> Vec<(usize, &'static str)> {
        let failed_over = (self.counts.failed_over, "orders shipped by the second account");
        match self.storm.plot {
            Plot::Plain => Vec::new(),
            Plot::Failover => vec![failed_over],
            Plot::Voids => vec![
                failed_over,
                (self.counts.cancelled, "orders cancelled"),
                (self.counts.shipped_again, "orders shipped again after a void"),
                (self.counts.replaced, "shipments replaced"),
                (self.counts.duplicates_voided, "duplicates voided without a person"),
                (self.counts.lost_voids, "answers to voids lost"),
                (self.counts.returns, "returns bought"),
                (self.counts.manifests, "manifests made"),
            ],
        }
    }

    /// The least percentage of the unrefused orders that must ship.
    fn floor(&self) -> f64 {
        // What the storm's faults leave, rounded down. `hold` stops at every fault that may have
        // booked, which is 18% of sends, and `lookup` at the 8% that in fact booked nothing.
        let usual: f64 = match self.storm.policy {
            Policy::Resend | Policy::Reconcile => return 99.0,
            Policy::Rebuy => 0.99,
            Policy::Lookup => 0.91,
            Policy::Hold => 0.81,
        };
        // A small run strays further: by bad luck, of which four standard deviations are allowed,
        // and because the same few blows catch a greater share of its orders.
        let orders = f64::from(self.counts.unrefused);
        let bad_luck = 4.0 * (usual * (1.0 - usual) / orders).sqrt();
        let caught = match self.storm.policy {
            Policy::Rebuy => 0.0,
            _ => self.storm.most_caught(self.counts.interrupted) as f64,
        };
        100.0 * (usual - bad_luck) * (1.0 - caught / orders).max(0.0)
    }

    fn share_shipped(&self) -> f64 {
        100.0 * f64::from(self.counts.unrefused_shipped) / f64::from(self.counts.unrefused)
    }
}

impl Counts {
    fn add(&mut self, said: &Shipment, booked: &[Booked], storm: Storm) {
        match &*said.state {
            "shipped" => self.shipped += 1,
            "rejected" | "failed" | "cancelled" => self.not_booked += 1,
            "unknown" => self.unknown += 1,
            _ => self.lost += 1,
        }
        self.misreported.extend(
            untruth(said, booked, storm.most_unnamed())
                .map(|what| format!("{} {what}", said.order_id)),
        );
        let live = booked.iter().filter(|it| it.is_live).count();
        let was_refused = matches!(said.void_state(), Some("refused" | "unknown"));
        self.twice += usize::from(live > 1 && !was_refused);
        self.voids_pending += usize::from(said.void_state() == Some("pending"));
        self.cancelled += usize::from(said.state == "cancelled");
        self.shipped_again += usize::from(said.was_retried() && live > 0 && live < booked.len());
        self.replaced += usize::from(said.was_replaced() && live > 0 && live < booked.len());
        let classes = said.attempts.iter().filter_map(|attempt| attempt.class.as_deref());
        self.interrupted += classes.filter(|class| *class == "interrupted").count();
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts { shipped, not_booked, unknown, interrupted, twice, lost, .. } = self.counts;
        let misreported = self.counts.misreported.len();
        write!(f, "{}  {shipped:7}  {not_booked:10}  {unknown:7}  {interrupted:11}", self.storm)?;
        write!(f, "  {twice:12}  {lost:4}  {misreported:11}  {:11.2}%", self.share_shipped())?;
        write!(f, "  {:5.1}%", self.floor())?;
        self.events().into_iter().try_for_each(|(count, what)| write!(f, "\n{count:46} {what}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The problems of a run in which nothing was refused, and what did not ship is `unknown`.
    fn problems(policy: Policy, orders: u32, shipped: u32, interrupted: usize) -> Vec<String> {
        let storm = Storm {
            seed: 0,
            orders: orders as usize,
            plot: Plot::Plain,
            policy,
            has_keys: true,
            on_postgres: true,
        };
        let counts = Counts {
            shipped: shipped as usize,
            unknown: (orders - shipped) as usize,
            interrupted,
            unrefused: orders,
            unrefused_shipped: shipped,
            ..Counts::default()
        };
        Verdict { storm, counts }.problems()
    }

    #[test]
    fn no_policy_may_leave_every_order_unknown_whatever_it_blames_on_crashes() {
        for policy in Policy::ALL {
            for (orders, interrupted) in [(400, 0), (400, 400), (10_000, 0), (10_000, 10_000)] {
                let found = problems(policy, orders, 0, interrupted);
                assert!(found.iter().any(|problem| problem.contains("floor")), "{found:?}");
            }
        }
    }

    #[test]
    fn a_full_run_passes_with_its_usual_share_and_fails_with_five_points_less() {
        for (policy, usual) in
            [(Policy::Resend, 10_000), (Policy::Lookup, 9_160), (Policy::Hold, 8_080)]
        {
            assert_eq!(problems(policy, 10_000, usual, 200), [""; 0]);
            assert_eq!(problems(policy, 10_000, usual - 500, 200).len(), 1);
        }
    }

    #[test]
    fn reconcile_may_leave_one_order_in_a_thousand_unknown() {
        for (orders, most) in [(1000, 3), (10_000, 10)] {
            assert_eq!(problems(Policy::Reconcile, orders, orders - most, 100), [""; 0]);
            assert_eq!(
                problems(Policy::Reconcile, orders, orders - most - 1, 100),
                [format!("{} unknown, and reconcile may leave {most}", most + 1)]
            );
        }
    }

    #[test]
    fn a_short_run_is_forgiven_the_orders_that_its_crashes_caught() {
        assert_eq!(problems(Policy::Hold, 400, 240, 100), [""; 0]);
        assert_eq!(
            problems(Policy::Hold, 400, 240, 0),
            ["60.0% of the unrefused orders shipped, and the floor is 67.3%"]
        );
    }
}
