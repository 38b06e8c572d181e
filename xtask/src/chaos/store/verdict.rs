//! What shiponce says of each order, held against the store's ledger and the carriers'.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt,
};

use shiponce_testkit::sandbox::store::Status;

use super::{StoreStorm, stage::Stage};
use crate::service::Shipment;

#[derive(Default)]
pub struct Verdict {
    /// How many orders ended in each way that breaks no promise.
    outcomes: BTreeMap<&'static str, usize>,
    /// The orders that break each promise.
    broken: BTreeMap<&'static str, Vec<String>>,
}

impl Verdict {
    pub(super) fn new(storm: &StoreStorm, shipments: &[Shipment], stage: &Stage) -> Self {
        let mut said: HashMap<_, _> = shipments.iter().map(|it| (&*it.order_id, it)).collect();
        let mut labels = HashMap::<String, (usize, usize)>::new();
        for booking in stage.carriers.iter().flat_map(|carrier| carrier.bookings()) {
            let (bought, live) = labels.entry(booking.order_id().into()).or_default();
            (*bought, *live) = (*bought + 1, *live + usize::from(!booking.is_voided()));
        }
        let (log, mut verdict) = (stage.log.lock(), Self::default());
        for (number, id) in &log.ids {
            let (name, theirs) = (format!("main-{number}"), stage.store.order(*id));
            let (ours, (bought, live)) =
                (said.remove(&*name), labels.get(&name).copied().unwrap_or_default());
            let (state, sends) = (
                ours.map_or("absent", |it| &it.state),
                log.sends.get(number).map_or(&[][..], |it| it),
            );
            let has =
                |reason: &str| ours.is_some_and(|it| it.attention.iter().any(|it| it == reason));
            let was_refused = ["rejected", "failed", "unknown"].into_iter().any(has);
            let is_cancelled = theirs.status == Status::Cancelled || theirs.was_revived;
            let is_being_voided = ours.is_some_and(|it| it.void_state() == Some("unknown"));
            let is_due = state == "shipped" && !is_cancelled && !is_being_voided;
            let number_now = ours.and_then(|it| it.tracking_number.as_deref()).unwrap_or_default();
            let is_stale =
                state == "shipped" && sends.last().is_some_and(|it| it.street != theirs.line1);
            let had_warning = log.completed_after.get(id) > log.cancelled_after.get(id);
            let reads_before = [1].into_iter().chain(sends.iter().map(|send| send.reads));
            verdict.check(
                &name,
                [
                    (!is_cancelled && state != "shipped" && !was_refused, "missed"),
                    (
                        live > 1
                            || bought > 1 + usize::from(ours.is_some_and(Shipment::was_replaced)),
                        "bought twice",
                    ),
                    (
                        live > 0 && !["shipped", "unknown"].contains(&state),
                        "bought, and not reported",
                    ),
                    (
                        theirs.mails.iter().collect::<HashSet<_>>().len() < theirs.mails.len()
                            || theirs.mails.len() > bought,
                        "told twice",
                    ),
                    (theirs.fulfilments.len() > 1, "fulfilled twice"),
                    (
                        is_due && theirs.mails.last().is_none_or(|it| !it.contains(number_now)),
                        "not told",
                    ),
                    (is_due && theirs.live_fulfilments().count() != 1, "not fulfilled"),
                    (
                        theirs.was_revived && had_warning,
                        "revived after a read had shown it cancelled",
                    ),
                    (
                        theirs.status == Status::Cancelled
                            && !["absent", "cancelled", "unknown"].contains(&state)
                            && !has("store_changed"),
                        "cancelled, and not noticed",
                    ),
                    (
                        reads_before.zip(sends).any(|(before, send)| send.reads <= before),
                        "sent without a read",
                    ),
                    (is_stale && !has("store_changed"), "sent to an old address, and not noticed"),
                ],
            );
            verdict.count([
                (state == "shipped", "shipped"),
                (is_cancelled && state != "shipped", "cancelled in time"),
                (was_refused, "refused, failed or unknown"),
                (ours.is_some_and(Shipment::was_replaced), "replaced"),
                (sends.first().is_some_and(|it| it.street == "2-2"), "sent to their new address"),
                (has("store_changed"), "changed after their last read, and flagged"),
                (theirs.was_revived, "cancelled between a read and its write, and so completed"),
            ]);
        }
        for (name, ours) in said {
            let (_, live) = labels.get(name).copied().unwrap_or_default();
            let is_return = name.starts_with("return-");
            verdict.check(
                name,
                [
                    (!is_return, "arrived twice"),
                    (live > 1, "bought twice"),
                    (ours.is_open(), "missed"),
                ],
            );
            verdict.count([(is_return && ours.state == "shipped", "returns")]);
        }
        let shipped = verdict.outcomes.get("shipped").copied().unwrap_or_default();
        verdict.check(
            "all",
            [(
                log.ids.len() != storm.orders || shipped * 10 < storm.orders * 9,
                "under 90% shipped",
            )],
        );
        verdict
    }

    fn check<const N: usize>(&mut self, order: &str, checks: [(bool, &'static str); N]) {
        for (_, promise) in checks.into_iter().filter(|(is_broken, _)| *is_broken) {
            self.broken.entry(promise).or_default().push(order.into());
        }
    }

    fn count<const N: usize>(&mut self, outcomes: [(bool, &'static str); N]) {
        for (is_so, outcome) in outcomes {
            *self.outcomes.entry(outcome).or_default() += usize::from(is_so);
        }
    }

    pub fn problems(&self) -> Vec<String> {
        let line = |(promise, orders): (_, &Vec<String>)| {
            format!("{} {promise}, such as {}", orders.len(), orders[0])
        };
        self.broken.iter().map(line).collect()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outcomes.iter().try_for_each(|(outcome, count)| write!(f, "\n{count:10}  {outcome}"))
    }
}
