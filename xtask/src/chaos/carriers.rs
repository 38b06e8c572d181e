//! A sandbox carrier for each account, behind a front that adds what the plot needs.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use fastrand::Rng;
use parking_lot::Mutex;
use shiponce_testkit::{
    Fake, Reply, SentRequest, Server, any,
    sandbox::{Fault, Sandbox},
};

use super::{Plot, Storm};

/// Where an order goes when it is shipped again.
pub const NEW_STREET: &str = "2-2";
/// They add up to 20%. Each 429 holds a process for a second, so those are few.
pub const FAULTS: [(Fault, f64); 7] = [
    (Fault::Unavailable, 0.05),
    (Fault::Reset, 0.03),
    (Fault::ReplyLost, 0.05),
    (Fault::ErrorAfterBooking, 0.04),
    (Fault::Hang, 0.01),
    (Fault::Refuse, 0.019),
    (Fault::RateLimit, 0.001),
];

/// With voids, the share of purchases whose answer is lost and whose booking shows late.
const LATE: f64 = 0.04;
/// In quiet periods: past the look-up that is believed, and before the re-check.
const LATENESS: u32 = 8;
/// The share of voids whose answer is lost, besides the faults.
const LOST_VOIDS: f64 = 0.2;

/// Both number their shipments from 1, so an id that loses its account names another order's label.
pub struct Carrier {
    pub account: &'static str,
    pub ledger: Sandbox,
    pub front: Arc<Mutex<Front>>,
    pub server: Server,
    _fake: Fake,
}

#[derive(Default)]
pub struct Front {
    pub is_down: bool,
    /// The orders that it has been asked to ship.
    pub asked: HashSet<String>,
    /// The keys of the purchases that went to the corrected address.
    pub corrected: HashSet<String>,
    pub lost_voids: usize,
    /// When each late booking shows, by its reference.
    shows_at: HashMap<String, Instant>,
}

impl Carrier {
    pub fn start(storm: Storm, account: &'static str, seed: u64) -> Self {
        let carrier = Sandbox::builder().seed(seed).latency(Duration::from_millis(20));
        let carrier =
            FAULTS.into_iter().fold(carrier, |carrier, (fault, share)| carrier.fault(fault, share));
        let ledger = if storm.has_keys { carrier } else { carrier.ignore_keys() }.build();
        let (fake, front) = (Fake::new(), Arc::<Mutex<Front>>::default());
        let (behind, shared, dice) =
            (ledger.clone(), front.clone(), Mutex::new(Rng::with_seed(!seed)));
        fake.on(any("*")).reply_with(move |request| {
            shared.lock().reply_to(request, storm, &behind, dice.lock().f64())
        });
        Self { account, ledger, front, server: fake.serve(), _fake: fake }
    }
}

impl Front {
    fn reply_to(
        &mut self,
        request: &SentRequest,
        storm: Storm,
        behind: &Sandbox,
        roll: f64,
    ) -> Reply {
        if self.is_down {
            return Reply::status(503);
        }
        if storm.plot != Plot::Voids {
            return behind.reply_to(request);
        }
        let shows_at =
            request.query("reference").and_then(|reference| self.shows_at.get(&reference));
        if shows_at.is_some_and(|at| Instant::now() < *at) {
            return Reply::status(404);
        }
        let reply = behind.reply_to(request);
        match request.method().as_str() {
            "POST" => {
                let body = request.json();
                let text = |name| body[name].as_str().unwrap_or_default().to_owned();
                self.asked.insert(text("order_id"));
                if body["to"]["line1"] == NEW_STREET {
                    self.corrected.extend(request.header("idempotency-key").map(Into::into));
                }
                if roll >= LATE {
                    return reply;
                }
                let at = Instant::now() + LATENESS * storm.quiet_period();
                self.shows_at.insert(text("reference"), at);
                Reply::closed()
            }
            "DELETE" if roll < LOST_VOIDS => {
                self.lost_voids += 1;
                Reply::closed()
            }
            _ => reply,
        }
    }
}
