//! One order's life: what can happen to it, and what must hold after each step.

use parking_lot::Mutex;
use serde_json::Value;

use super::{
    super::{shop::Worker, *},
    Carrier, Mood,
};
use crate::{
    order::{
        JobId, Order, State,
        booking::{Booking, VoidState},
    },
    tasks::runner::Job,
};

#[derive(Debug, Clone, Copy)]
pub enum Event {
    /// Each of the order's jobs runs, with nothing between its steps.
    Attempt(Mood),
    /// A job runs as far as its claim. It is the nth latest, so it may be a stale or a repeated one.
    Claim(usize),
    /// The nth frozen worker takes its next step: the call, or the record.
    Resume(usize, Mood),
    Crash(usize),
    Wait(u32),
    Sweep,
    LoseJobs,
    Cancel,
    /// An operator voids the order's shipment, or if the carrier shows it as void, says so.
    Void,
    Retry {
        corrected: bool,
    },
    /// An operator gives a new address for the nth latest shipment, which may be on a stale page.
    Replace(usize),
    /// An operator opens an unknown order whose quiet period is over, and reads the carrier's books.
    Check,
    /// The operator who made the nth latest check reports it, however long ago that was.
    Resolve(usize),
}

pub struct Life<'a> {
    pub id: String,
    shop: &'a Shop,
    carrier: &'a Mutex<Carrier>,
    jobs: Vec<Job>,
    workers: Vec<Worker<'a>>,
    /// These do not exist, which the ledger does not know until a sweep finds out.
    lost_jobs: Vec<JobId>,
    findings: Vec<Value>,
    /// The street that an operator last asked for, unless one has decided otherwise since.
    wanted_street: Option<String>,
    pub replacements: usize,
}

impl<'a> Life<'a> {
    pub async fn begin(
        shop: &'a Shop,
        carrier: &'a Mutex<Carrier>,
        id: String,
        is_return: bool,
    ) -> Self {
        let place = is_return.then(
            || json!({ "name": "A", "postal_code": "100-0001", "city": "Chiyoda", "line1": "1-1" }),
        );
        let order = json!({ "order_id": id, "is_return": is_return, "from": place, "to": place });
        assert_eq!(shop.post("/api/shipments", order).await.0, 202);
        let (jobs, workers, lost_jobs, findings, wanted_street, replacements) = Default::default();
        Self { id, shop, carrier, jobs, workers, lost_jobs, findings, wanted_street, replacements }
    }

    pub async fn play(&mut self, event: Event) {
        let before = self.shop.order(&self.id).await;
        self.happen(event, &before).await;
        if let Some(served) =
            before.printable().filter(|_| !matches!(event, Event::Void | Event::Replace(_)))
        {
            let after = self.shop.order(&self.id).await;
            let is_voided = after.bookings().any(|it| it.name == served.name && it.may_be_void());
            assert!(!is_voided, "{event:?} voided the label that {} served", self.id);
        }
    }

    async fn happen(&mut self, event: Event, order: &Order) {
        let (shop, id) = (self.shop, &self.id.clone());
        let jobs: Vec<_> = shop.jobs(id).await.into_iter().map(|(_, job)| job).collect();
        let own = jobs.iter().find(|job| {
            matches!(job.target, crate::ledger::Target::Order(_))
                && self.jobs.iter().all(|known| known.id != job.id)
        });
        self.jobs.extend(own.cloned());
        match event {
            Event::Attempt(mood) => {
                self.carrier.lock().mood = mood;
                for job in jobs.iter().filter(|job| !self.lost_jobs.contains(&job.id)) {
                    let _ = shop.run(job).await;
                }
            }
            Event::Claim(n) => {
                if let Some(job) = self.jobs.iter().rev().nth(n) {
                    self.workers.extend(shop.try_claim(job.clone()).await);
                }
            }
            Event::Resume(..) | Event::Crash(_) if self.workers.is_empty() => {}
            Event::Resume(n, mood) => {
                let worker = self.workers.remove(n % self.workers.len());
                self.carrier.lock().mood = mood;
                if worker.has_called() {
                    worker.record().await;
                } else {
                    self.workers.push(worker.call().await);
                }
            }
            Event::Crash(n) => drop(self.workers.remove(n % self.workers.len())),
            Event::Wait(seconds) => shop.advance(seconds * SECOND),
            Event::Sweep => drop(shop.sweep().await),
            Event::LoseJobs => {
                shop.database.execute("DELETE FROM river_job").await;
                self.lost_jobs.extend(jobs.iter().map(|job| job.id));
            }
            Event::Cancel => {
                let is_done = shop.act(id, "cancel", json!({})).await.0 == 200;
                self.wanted_street.take_if(|_| is_done);
            }
            Event::Replace(n) => {
                let Some(shipment) =
                    order.shipment().into_iter().chain(order.voided.iter().rev()).nth(n)
                else {
                    return;
                };
                let street = format!("{} Street", order.version);
                let body = json!({ "shipment_id": shipment.name.id, "to": { "line1": street } });
                if shop.act(id, "replace", body).await.0 == 202 {
                    (self.wanted_street, self.replacements) = (Some(street), self.replacements + 1);
                }
            }
            Event::Void => {
                if let Some(own) = order.shipment() {
                    let is_live =
                        self.carrier.lock().booked(id).iter().any(|(_, live)| *live == own.name.id);
                    shop.act(
                        id,
                        "void",
                        json!({ "shipment_id": own.name.id, "already_voided": !is_live }),
                    )
                    .await;
                }
            }
            Event::Retry { corrected } => {
                let street = corrected.then(|| shop.now().to_string());
                let to = street.as_ref().map(|street| json!({ "line1": street }));
                if shop.act(id, "retry", json!({ "to": to })).await.0 == 200 {
                    self.wanted_street = street;
                }
            }
            Event::Check => {
                if order.state() == State::Unknown
                    && order.keys.quiet_at(MINUTE) <= Some(shop.now())
                {
                    let found = self.carrier.lock().booked(id).pop().map(|(_, id)| id);
                    self.findings.push(json!({ "version": order.version, "not_shipped": found.is_none(), "shipment_id": found }));
                }
            }
            Event::Resolve(n) => {
                if let Some(finding) =
                    self.findings.iter().rev().nth(n % self.findings.len().max(1))
                {
                    let is_done = shop.act(id, "resolve", finding.clone()).await.0 == 200;
                    self.wanted_street.take_if(|_| is_done);
                }
            }
        }
    }

    /// From here on only the sweep and the order's jobs act, and they must bring it to an end.
    pub async fn run_out(&mut self) {
        for _ in 0..40 {
            let order = self.shop.order(&self.id).await;
            let wait = match self.shop.tasks(&self.id).await.first().map(|(due_at, _)| *due_at) {
                _ if order.state().is_open() => 31,
                Some(due) => 31 + u32::try_from(due.since(self.shop.now()).as_secs()).unwrap(),
                None => return self.play(Event::Wait(60)).await,
            };
            for event in [Event::Wait(wait), Event::Sweep, Event::Attempt(Mood::Works)] {
                self.play(event).await;
            }
        }
        panic!("it never ends: {}", self.shop.show(&self.id).await);
    }

    /// Once all has run out, an order that asks for nobody is shipped as an operator last said, or is cancelled.
    pub async fn judge_address(&self, events: &[Event]) {
        let order = self.shop.order(&self.id).await;
        let Some(street) = self.wanted_street.as_ref().filter(|_| order.attention.is_empty())
        else {
            return;
        };
        let is_kept = match order.shipment() {
            Some(own) => self.carrier.lock().street_of(&own.name.id) == street,
            None => order.is_withdrawn,
        };
        assert!(is_kept, "{} did not go to {street}, after {events:?}", self.id);
    }

    /// Under `rebuy` there may be several labels. Each is known, unless a person has been told to look for it.
    pub async fn judge_rebuying(&self, events: &[Event]) -> State {
        let order = self.shop.order(&self.id).await;
        let mut carrier = self.carrier.lock();
        let live = carrier.booked(&self.id);
        let is_known = |(_, id): &(String, String)| order.live().any(|it| it.name.id == *id);
        let is_told = order.state() == State::Unknown
            || order.reason.as_ref().is_some_and(|reason| reason.contains("could not be asked"));
        let is_served_live =
            order.printable().is_none_or(|own| live.iter().any(|it| it.1 == own.name.id));
        assert!(
            is_served_live && (live.iter().all(is_known) || is_told || carrier.is_blind),
            "{} is {}, and the carrier holds {live:?}, after {events:?}",
            self.id,
            order.state()
        );
        order.state()
    }

    pub async fn judge(&self, events: &[Event]) -> State {
        let order = self.shop.order(&self.id).await;
        let mut carrier = self.carrier.lock();
        let (bookings, state) = (carrier.booked(&self.id), order.state());
        let known = |(account, id): &(String, String)| {
            order
                .live()
                .find(|booking| booking.name.account.as_str() == account && booking.name.id == *id)
        };
        let void = |booking: &Booking| booking.void.as_ref().map(|void| void.state);
        let is_true = |booking: &Booking| {
            matches!(void(booking), Some(VoidState::Pending | VoidState::Unknown))
                || bookings.iter().any(|(_, id)| *id == booking.name.id)
        };
        let kept = match state {
            State::Shipped => {
                order.live().all(is_true) && bookings.iter().all(|live| known(live).is_some())
            }
            State::Draft | State::Rejected | State::Failed | State::Cancelled => {
                bookings.is_empty() && !carrier.is_working_on(&self.id)
            }
            // These claim nothing. `run_out` shows that an open order is woken.
            State::Queued | State::Sending | State::Unknown => true,
        };
        // A second live shipment is excused only by a lag beyond the quiet period, and must then be known.
        let is_excused = carrier.longest_lag > 59
            && (state == State::Unknown || bookings.iter().all(|live| known(live).is_some()));
        assert!(
            kept && (bookings.len() <= 1 || is_excused),
            "{} is {state}, and the carrier holds {bookings:?}, after {events:?}",
            self.id
        );
        state
    }
}
