//! What follows from the events that an edit states.

use super::kinds::{KINDS, STORE_KINDS};
use crate::{
    account::metrics::CallMetrics,
    ledger::{Listener, StoredTask, queue::Webhook},
    order::{State, booking::VoidState, edit::Change, event::Event},
    outbox::announcement::announce,
};

pub(crate) struct Reactions {
    /// Without a receiver, no webhook is queued.
    pub(crate) has_webhooks: bool,
    pub(crate) metrics: CallMetrics,
}

impl Listener for Reactions {
    fn tasks(&self, Change { order, events, .. }: &Change) -> Vec<StoredTask> {
        let rules =
            KINDS.iter().map(|it| it.follows).chain(STORE_KINDS.iter().map(|it| it.follows));
        events.iter().flat_map(|event| rules.clone().filter_map(|it| it(event, order))).collect()
    }

    fn webhooks(&self, change: &Change) -> Vec<Webhook> {
        (self.has_webhooks && change.is_news())
            .then(|| announce(&change.order, change.into()))
            .into_iter()
            .collect()
    }

    fn committed(&self, Change { order, events, .. }: &Change) {
        let (order_id, reason) = (order.id.as_str(), order.reason.as_deref());
        for event in events {
            match event {
                Event::Settled if order.state() == State::Unknown => {
                    tracing::warn!(order_id, reason, "unknown: it needs an operator");
                }
                Event::Settled if matches!(order.state(), State::Rejected | State::Failed) => {
                    tracing::warn!(order_id, state = %order.state(), reason, "stopped");
                }
                Event::Bought if !order.duplicates.is_empty() => {
                    tracing::error!(order_id, "booked more than once");
                }
                Event::VoidEnded(state) => {
                    self.metrics.void_ended(*state);
                    if *state != VoidState::Done {
                        tracing::warn!(
                            order_id,
                            void = <&str>::from(state),
                            "not voided: it needs an operator"
                        );
                    }
                }
                Event::RefundEnded(state) => self.metrics.refund_ended(*state),
                Event::LabelGivenUp(label) => {
                    self.metrics.abandoned_labels.inc();
                    tracing::error!(
                        order_id,
                        label = label.number,
                        "label given up: get it from the carrier"
                    );
                }
                Event::RecheckGivenUp => {
                    self.metrics.abandoned_look_ups.inc();
                    tracing::error!(
                        order_id,
                        "an earlier key could not be looked up again: look for the order at the carrier"
                    );
                }
                _ => {}
            }
        }
    }
}
