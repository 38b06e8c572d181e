//! What shiponce says, held against what the carrier booked.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use shiponce_testkit::sandbox::Sandbox;

use super::Storm;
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
    twice: usize,
    /// Accepted, but missing or still open.
    lost: usize,
    misreported: usize,
    unrefused: u32,
    unrefused_shipped: u32,
}

impl Verdict {
    pub const HEADER: &str = "database  policy  keys     shipped  not booked  unknown  interrupted  booked twice  lost  misreported  of unrefused";

    pub fn new(storm: Storm, shipments: &[Shipment], carrier: &Sandbox) -> Self {
        let (bookings, refused) =
            (carrier.bookings(), carrier.refused().into_iter().collect::<HashSet<_>>());
        let mut booked = HashMap::<_, Vec<_>>::new();
        for booking in &bookings {
            booked.entry(booking.order_id()).or_default().push(booking.shipment_id());
        }
        let reported: HashMap<_, _> =
            shipments.iter().map(|shipment| (&shipment.order_id, shipment)).collect();

        let mut counts = Counts::default();
        for id in (0..storm.orders).map(order_id) {
            let (ids, shipment) = (booked.remove(&*id).unwrap_or_default(), reported.get(&id));
            let state = shipment.map(|shipment| &*shipment.state);
            counts.twice += usize::from(ids.len() > 1);
            match state {
                Some("shipped") => {
                    let said = shipment.and_then(|shipment| shipment.shipment_id.as_deref());
                    counts.shipped += 1;
                    counts.misreported += usize::from(said.is_none_or(|said| !ids.contains(&said)));
                }
                Some("rejected" | "failed" | "cancelled") => {
                    counts.not_booked += 1;
                    counts.misreported += usize::from(!ids.is_empty());
                }
                Some("unknown") => counts.unknown += 1,
                _ => counts.lost += 1,
            }
            if !refused.contains(&id) {
                counts.unrefused += 1;
                counts.unrefused_shipped += u32::from(state == Some("shipped"));
            }
        }
        let attempts = shipments.iter().flat_map(|shipment| &shipment.attempts);
        counts.interrupted =
            attempts.filter(|attempt| attempt.class.as_deref() == Some("interrupted")).count();
        Self { storm, counts }
    }

    pub fn problems(&self) -> Vec<String> {
        let Counts { twice, lost, misreported, .. } = self.counts;
        let resends = self.storm.policy == "resend";
        let must_duplicate = resends && !self.storm.has_keys;
        let checks = [
            (
                must_duplicate && twice == 0,
                "no duplicate was seen, although resend had no keys".into(),
            ),
            (!must_duplicate && twice > 0, format!("{twice} booked twice")),
            (lost > 0, format!("{lost} lost")),
            (misreported > 0, format!("{misreported} misreported")),
            (
                resends && self.share_shipped() < 99.0,
                "under 99% of the unrefused orders shipped".into(),
            ),
        ];
        checks.into_iter().filter_map(|(failed, problem)| failed.then_some(problem)).collect()
    }

    fn share_shipped(&self) -> f64 {
        100.0 * f64::from(self.counts.unrefused_shipped) / f64::from(self.counts.unrefused)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts { shipped, not_booked, unknown, interrupted, twice, lost, misreported, .. } =
            self.counts;
        write!(f, "{}  {shipped:7}  {not_booked:10}  {unknown:7}  {interrupted:11}", self.storm)?;
        write!(f, "  {twice:12}  {lost:4}  {misreported:11}  {:11.2}%", self.share_shipped())
    }
}
