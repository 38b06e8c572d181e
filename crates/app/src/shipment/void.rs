//! Asks the carrier to void a shipment, and then how that has ended.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shiponce_domain::{Awaited, VoidRequest, Voiding};

use super::polling::Polling;
use crate::{
    ledger::Scene,
    order::{
        Order,
        answer::{Answer, Response},
        booking::{Booking, RefundState, ShipmentName, VoidState},
        event::Event,
        history::Call,
        key::{Key, Via},
    },
    pacing::lane::Lane,
    retry::policy::RetryPolicy,
    tasks::{
        runner::{Job, Runner},
        task::{Next, Owed, Task},
        work::Called,
    },
};

/// Sendcloud may watch a parcel for 14 days before it decides.
const POLLED_FOR: Duration = Duration::from_hours(15 * 24);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct VoidShipment {
    shipment: ShipmentName,
    /// How many requests may have voided it without our hearing so. Each is counted before it leaves,
    /// so that a worker's death counts as a lost answer.
    unanswered: u32,
    /// Once the carrier has accepted the void, it is asked about this and sent nothing more.
    receipt: Option<String>,
    #[serde(default)]
    polling: Polling,
}

pub(crate) struct Request {
    void: VoidRequest,
    shipment: ShipmentName,
    /// For the history.
    key: Key,
}

impl Response for Voiding {
    fn detail(&self) -> Option<&str> {
        Some(match self {
            Self::Done => "the carrier voided it",
            Self::Accepted { awaited: Awaited::Refund, .. } => {
                "the carrier accepted the request for a refund"
            }
            Self::Accepted { .. } => "the carrier has not decided yet",
        })
    }
}

impl Task for VoidShipment {
    const KIND: &'static str = "void";
    const LANE: &'static Lane = &Lane::new("voids", 2);
    type Request = Request;
    type Response = Voiding;

    fn retry(settings: &RetryPolicy) -> RetryPolicy {
        settings.clone().with_max_attempts(u32::MAX)
    }

    fn follows(event: &Event, order: &Order) -> Option<Owed<Self>> {
        let Event::VoidRequested { shipment, may_be_void } = event else { return None };
        Some(Owed {
            task: Self {
                shipment: shipment.clone(),
                unanswered: (*may_be_void).into(),
                receipt: order.find_live(shipment)?.void.as_ref()?.receipt.clone(),
                polling: Polling::default(),
            },
            name: shipment.to_string(),
            account: shipment.account.clone(),
            due_at: order.updated_at,
        })
    }

    fn claim(&mut self, scene: &mut Scene<'_, '_>) -> Option<Request> {
        let order = scene.order()?;
        let booking = self.pending(order)?;
        let account = self.shipment.account.clone();
        if let Some(change) = order.world.change_of_host(&account, booking.host.as_deref()) {
            order.fail_void(&self.shipment, VoidState::Unknown, change);
            return None;
        }
        self.unanswered += 1;
        let number = booking.key.unwrap_or(order.keys.current);
        Some(Request {
            void: booking
                .void_request(self.receipt.as_deref())?
                .with_return(order.submission.is_return),
            shipment: self.shipment.clone(),
            key: Key {
                number,
                via: Via { account, service: None },
                host: booking.host.clone(),
                ship_date: booking.ship_date,
            },
        })
    }

    async fn call(_: &Runner, job: &Job, Request { void, .. }: &Request) -> Answer<Voiding> {
        let gateway = job.account.gateway();
        let call = if void.receipt().is_some() {
            gateway.check_void(void)
        } else {
            gateway.void_shipment(void)
        };
        job.account.measure("void", call).await.into()
    }

    fn apply(
        scene: &mut Scene<'_, '_>,
        Called { request, started_at, answer, .. }: &Called<Request, Voiding>,
    ) {
        let Some(order) = scene.order() else { return };
        let (name, cause) = (&request.shipment, answer.detail().map(String::from));
        let pending = order.void_of(name).filter(|void| void.state == VoidState::Pending);
        // An answer that says what the last one said is not worth a change of the order.
        let is_news =
            pending.is_none_or(|void| std::mem::replace(&mut void.reason, cause.clone()) != cause);
        if is_news {
            order.note_call(Call::Void, &request.key, *started_at, answer);
        }
        match answer.given() {
            Some(Voiding::Done) => order.finish_void(name, RefundState::Granted),
            Some(Voiding::Accepted { receipt, can_be_checked, awaited, .. }) => {
                if let Some(void) = order.void_of(name).filter(|_| *can_be_checked) {
                    void.receipt = Some(receipt.clone());
                }
                if *awaited == Awaited::Refund {
                    let refund =
                        if *can_be_checked { RefundState::Pending } else { RefundState::Unknown };
                    order.finish_void(name, refund);
                }
            }
            None => {}
        }
    }

    fn next(
        &mut self,
        scene: &mut Scene<'_, '_>,
        Called { answer, .. }: &Called<Request, Voiding>,
    ) -> Next {
        let Some(order) = scene.order().filter(|order| self.pending(order).is_some()) else {
            return Next::Done;
        };
        if !answer.may_have_happened() {
            self.unanswered = self.unanswered.saturating_sub(1);
        }
        if let Some(Voiding::Accepted { receipt, .. }) = answer.given() {
            self.receipt = Some(receipt.clone());
        }
        let (cause, unknown) = (answer.detail().unwrap_or_default(), VoidState::Unknown);
        let refusal = answer.refusal().filter(|it| !it.is_blanket());
        let (state, reason) = match (answer, refusal) {
            (Answer::Given(Voiding::Accepted { can_be_checked: false, .. }), _) => {
                (unknown, "the carrier accepted the void, and cannot be asked how it ended".into())
            }
            (Answer::Failed(error), _) if error.failure().is_still_live() => {
                (VoidState::Refused, cause.into())
            }
            _ if self.receipt.is_some() => {
                match self.polling.next(order.world, answer.error(), POLLED_FOR) {
                    Some(time) => return Next::At(time),
                    None => (unknown, format!("{cause}; time ran out")),
                }
            }
            (_, None) => return Next::Retry,
            (_, Some(_)) if self.unanswered > 0 => {
                (unknown, format!("{cause}, but another request may have voided it"))
            }
            (_, Some(refusal)) if refusal.is_inconclusive() => {
                (unknown, format!("{cause}, but the label may be void already, or its id wrong"))
            }
            (_, Some(_)) => (VoidState::Refused, cause.into()),
        };
        order.fail_void(&self.shipment, state, reason);
        Next::Done
    }

    fn give_up(&self, scene: &mut Scene<'_, '_>, cause: &str) {
        if let Some(order) = scene.order() {
            order.fail_void(&self.shipment, VoidState::Unknown, format!("{cause}; time ran out"));
        }
    }
}

impl VoidShipment {
    /// The shipment, unless its void has ended some other way.
    fn pending<'a>(&self, order: &'a Order) -> Option<&'a Booking> {
        order.find_live(&self.shipment).filter(|it| it.void_state() == Some(VoidState::Pending))
    }
}
