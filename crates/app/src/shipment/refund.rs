//! Asks the carrier how the refund of a voided shipment has ended. The order does not wait for it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shiponce_domain::{Failure, VoidRequest, Voiding};

use super::polling::Polling;
use crate::{
    ledger::Scene,
    order::{
        Order,
        answer::Answer,
        attention::Reason,
        booking::{RefundState, ShipmentName},
        edit::Edit,
        event::Event,
    },
    pacing::lane::Lane,
    retry::policy::RetryPolicy,
    tasks::{
        runner::{Job, Runner},
        task::{Next, Owed, Task},
        work::Called,
    },
};

const FOLLOWED_FOR: Duration = Duration::from_hours(45 * 24);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FollowRefund {
    shipment: ShipmentName,
    polling: Polling,
}

impl Task for FollowRefund {
    const KIND: &'static str = "refund";
    const LANE: &'static Lane = &Lane::new("refunds", 4);
    type Request = (ShipmentName, VoidRequest);
    type Response = Voiding;

    fn retry(settings: &RetryPolicy) -> RetryPolicy {
        settings.clone()
    }

    fn follows(event: &Event, order: &Order) -> Option<Owed<Self>> {
        let Event::RefundRequested(shipment) = event else { return None };
        Some(Owed {
            task: Self { shipment: shipment.clone(), polling: Polling::default() },
            name: shipment.to_string(),
            account: shipment.account.clone(),
            due_at: order.updated_at,
        })
    }

    fn claim(&mut self, scene: &mut Scene<'_, '_>) -> Option<Self::Request> {
        let order = scene.order()?;
        let booking = order.voided.iter().find(|booking| booking.name == self.shipment)?;
        let void = booking.void.as_ref().filter(|it| it.refund == Some(RefundState::Pending))?;
        if order.world.change_of_host(&self.shipment.account, booking.host.as_deref()).is_some() {
            end(order, &self.shipment, RefundState::Unknown);
            return None;
        }
        let request = booking.void_request(void.receipt.as_deref())?;
        Some((self.shipment.clone(), request.with_return(order.submission.is_return)))
    }

    async fn call(_: &Runner, job: &Job, (_, request): &Self::Request) -> Answer<Voiding> {
        job.account.measure("refund", job.account.gateway().check_void(request)).await.into()
    }

    fn apply(scene: &mut Scene<'_, '_>, call: &Called<Self::Request, Voiding>) {
        let state = match &call.answer {
            Answer::Given(Voiding::Done) => RefundState::Granted,
            answer if answer.failure().is_some_and(Failure::is_still_live) => RefundState::Refused,
            _ => return,
        };
        scene.order().into_iter().for_each(|order| end(order, &call.request.0, state));
    }

    fn next(&mut self, scene: &mut Scene<'_, '_>, call: &Called<Self::Request, Voiding>) -> Next {
        let void = scene.order().and_then(|order| order.void_of(&self.shipment));
        if void.is_none_or(|void| void.refund != Some(RefundState::Pending)) {
            return Next::Done;
        }
        let next = self.polling.next(scene.world, call.answer.error(), FOLLOWED_FOR);
        if next.is_none() {
            self.give_up(scene, "");
        }
        next.map_or(Next::Done, Next::At)
    }

    fn give_up(&self, scene: &mut Scene<'_, '_>, _: &str) {
        scene.order().into_iter().for_each(|it| end(it, &self.shipment, RefundState::Unknown));
    }
}

fn end(order: &mut Edit<'_>, shipment: &ShipmentName, state: RefundState) {
    let Some(void) = order.void_of(shipment).filter(|it| it.refund == Some(RefundState::Pending))
    else {
        return;
    };
    void.refund = Some(state);
    order.emit(Event::RefundEnded(state));
    if state == RefundState::Refused {
        order.raise(Reason::RefundRefused);
    }
}
