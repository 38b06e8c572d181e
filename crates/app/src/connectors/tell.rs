//! Gives a store an order's tracking numbers, or takes them back.
//!
//! No store has an idempotency key, and each write mails the customer. So every write follows a read which
//! showed that it is needed, and is committed before it leaves. While an earlier write is in doubt, "not
//! there" counts only from a read that began a quiet period after it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shiponce_domain::store::{Step, StoreWrite, Wish};

use super::{
    reconcile::{Setback, Subject},
    retry::for_ever,
    wish::wish,
};
use crate::{
    account::{Store, store::WRITES},
    clock::Time,
    ledger::Scene,
    order::{
        Order,
        answer::{Answer, Response},
        edit::{Edit, World},
        event::Event,
        history::{Action, Call},
        link::{Link, Sent},
    },
    pacing::lane::Lane,
    retry::policy::RetryPolicy,
    tasks::{
        runner::{Job, Runner},
        task::{Next, Owed, Task},
        work::Called,
    },
};

/// A write leaves this soon after its read ended, or the store is read again. WooCommerce would complete an
/// order that was cancelled in between.
const READ_COUNTS_FOR: Duration = Duration::from_secs(5);
/// A shipment that an operator named gets this long to gain its tracking number from a look-up.
const WAIT_FOR_NUMBER: Duration = Duration::from_mins(1);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tell {
    plan: Option<Plan>,
    /// A refusal may only mean that the store has changed, so it is believed the second time.
    was_refused: bool,
}

/// The write that the latest read called for.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Plan {
    name: String,
    request: String,
    is_last: bool,
    numbers: Vec<String>,
    /// How many writes the order had begun before that read, and when the read ended.
    writes: u32,
    made_at: Time,
}

pub(crate) struct Request {
    /// As it was once the call was claimed.
    link: Link,
    numbers: Vec<String>,
    call: Kind,
}

enum Kind {
    Read(Wish),
    Write(StoreWrite),
}

/// What a read says is still to be done. A write says nothing.
pub(crate) struct Found(Option<Step>);

impl Response for Found {}

impl Task<Store> for Tell {
    const KIND: &'static str = "store_write";
    const LANE: &'static Lane = &WRITES;
    const MOST_CALLS: u32 = 2;
    type Request = Request;
    type Response = Found;

    fn retry(settings: &RetryPolicy) -> RetryPolicy {
        for_ever(settings)
    }

    fn follows(event: &Event, order: &Order) -> Option<Owed<Self>> {
        use Event::{Identified, Settled, StoreUnblocked, VoidEnded};
        let link = order.store.as_ref()?;
        matches!(event, Settled | Identified | VoidEnded(_) | StoreUnblocked)
            .then(|| order.owed_to_store())??;
        let may_gain_number =
            order.shipment().is_some_and(|own| own.key.is_none() && own.tracking_number.is_none());
        let wait = if may_gain_number { WAIT_FOR_NUMBER } else { Duration::ZERO };
        let (task, name, account) = (Self::default(), String::new(), link.name.clone());
        Some(Owed { task, name, account, due_at: order.updated_at + wait })
    }

    fn claim(&mut self, scene: &mut Scene<'_, '_>) -> Option<Request> {
        let (world, order) = (scene.world, scene.order()?);
        let (numbers, now) = (order.owed_to_store()?, order.now);
        // The end of a hold brings a new task.
        let link = order.store.as_deref().filter(|link| link.obstacle.is_none())?;
        let lease = Self::MOST_CALLS * world.store(&link.key).filter(|it| it.is_written)?.lease;
        let is_current = |plan: &Plan| {
            (&plan.numbers, plan.writes) == (&numbers, link.writes)
                && (plan.made_at..plan.made_at + READ_COUNTS_FOR).contains(&now)
        };
        let Some(Plan { name, request, is_last, .. }) = self.plan.take().filter(is_current) else {
            let call = Kind::Read(wish(order, link, &numbers, world));
            return Some(Request { link: link.clone(), numbers, call });
        };
        let link = order.store.as_deref_mut()?;
        let quiet_at = now + lease + world.policy().quiet_period;
        link.in_doubt = Some(Sent { step: Some((name.clone(), numbers.clone())), quiet_at });
        (link.writes, link.has_written) = (link.writes + 1, true);
        Some(Request {
            link: link.clone(),
            numbers,
            call: Kind::Write(StoreWrite { name, request, is_last }),
        })
    }

    async fn call(runner: &Runner, job: &Job<Store>, request: &Request) -> Answer<Found> {
        let gateway = &job.account.gateway;
        let wish = match &request.call {
            Kind::Write(write) => return gateway.write(write).await.map(|()| Found(None)).into(),
            Kind::Read(wish) => wish,
        };
        let read = async {
            let (read, mut wish) =
                (Subject::of(&job.account, &request.link).read(runner).await?, wish.clone());
            wish.notice.iter_mut().for_each(|notice| notice.is_last = read.is_all_shipped);
            Ok(Found(Some(gateway.next_step(&read.theirs, &wish).await?)))
        };
        Setback::answer(read.await)
    }

    fn apply(scene: &mut Scene<'_, '_>, Called { request, answer, .. }: &Called<Request, Found>) {
        let quiet_at = scene.world.clock.time + scene.world.policy().quiet_period;
        let (Kind::Write(write), Some(order)) = (&request.call, scene.order()) else { return };
        let Some(link) = order.store.as_mut().filter(|it| it.writes == request.link.writes) else {
            return;
        };
        match answer {
            Answer::Given(_) if write.is_last => order.note_told(&request.numbers),
            Answer::Failed(error) if error.may_have_happened() => {
                link.in_doubt.iter_mut().for_each(|sent| sent.quiet_at = quiet_at);
            }
            Answer::Interrupted(_) => {}
            _ => link.in_doubt = None,
        }
    }

    fn next(&mut self, scene: &mut Scene<'_, '_>, call: &Called<Request, Found>) -> Next {
        let Called { request, answer, started_at, .. } = call;
        let (world, now) = (scene.world, scene.world.clock.time);
        let Some(order) = scene.order().filter(|order| order.owed_to_store().is_some()) else {
            return Next::Done;
        };
        let is_refused =
            answer.refusal().is_some_and(|it| !it.is_blanket() && !answer.may_have_happened());
        let step = match answer {
            Answer::Given(Found(Some(step))) => step,
            Answer::Given(_) => return Next::At(now),
            _ if !is_refused => return Next::Retry,
            _ if !std::mem::replace(&mut self.was_refused, true) => return Next::At(now),
            _ => {
                let key = order.current_key();
                order.note_call(Call::Store, &key, *started_at, answer);
                order.sound_store_alarm();
                return Next::Done;
            }
        };
        // What the read itself has shown may have changed what is owed.
        let link = order.store.as_deref();
        if order.owed_to_store().as_ref() != Some(&request.numbers)
            || link.is_none_or(|it| it.obstacle.is_some() || it.writes != request.link.writes)
            || link.is_some_and(|it| it.in_doubt != request.link.in_doubt)
        {
            return Next::At(now);
        }
        if let Some(wait) = request.wait_before_believing(step, *started_at, world) {
            return Next::At(now + wait);
        }
        match step.clone() {
            Step::Done => order.note_told(&request.numbers),
            Step::Impossible(why) => {
                order.note(Action::Store, format!("the store cannot be told, because {why}"));
                order.sound_store_alarm();
            }
            Step::Write(StoreWrite { name, request: write, is_last }) => {
                let (numbers, writes) = (request.numbers.clone(), request.link.writes);
                self.plan =
                    Some(Plan { name, request: write, is_last, numbers, writes, made_at: now });
                return Next::At(now);
            }
        }
        Next::Done
    }

    fn give_up(&self, _: &mut Scene<'_, '_>, _: &str) {}
}

impl Request {
    /// How long to wait before reading again, if a write in doubt could still overturn this `step`.
    fn wait_before_believing(&self, step: &Step, read_at: Time, world: &World) -> Option<Duration> {
        let Sent { step: sent, quiet_at } = self.link.in_doubt.as_ref()?;
        let sent_for_these = sent.as_ref().filter(|(_, numbers)| *numbers == self.numbers);
        let has_landed = match step {
            Step::Done => sent_for_these.is_some() || (sent.is_none() && !self.numbers.is_empty()),
            Step::Write(next) => sent_for_these.is_some_and(|(name, _)| *name != next.name),
            Step::Impossible(_) => false,
        };
        // The other copy of a restored database may have written until it was known to have stopped.
        let resumed_at = world.bindings.resumed_at.filter(|_| sent.is_none());
        let quiet_at =
            resumed_at.map_or(*quiet_at, |at| (at + world.policy().quiet_period).max(*quiet_at));
        let wait = world.quiet_in(quiet_at);
        (!has_landed && (read_at < quiet_at || !wait.is_zero())).then_some(wait)
    }
}

impl Edit<'_> {
    fn note_told(&mut self, numbers: &[String]) {
        let (now, is_undone) = (self.now, numbers.is_empty());
        let Some(link) = &mut self.store else { return };
        (link.told, link.told_at) = (numbers.to_vec(), (!is_undone).then_some(now));
        (link.in_doubt, link.has_written) = (None, !is_undone);
        let news =
            if is_undone { "no longer counts it as shipped" } else { "has its tracking number" };
        self.note(Action::Store, format!("the store {news}"));
        self.emit(Event::StoreTold);
    }
}
