//! Fetches a label that the carrier gave as a link. Its failure never changes the order's state.

use serde::{Deserialize, Serialize};
use shiponce_domain::{LabelFile, OrderId, ShippingError};

use crate::{
    account::Account,
    ledger::Scene,
    order::{
        Order,
        answer::{Answer, Response},
        booking::LabelName,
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

/// A carrier's link may lead on to its storage.
const MOST_REDIRECTS: usize = 3;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FetchLabel(LabelName);

/// There is none if the link has been erased.
impl Response for Option<LabelFile> {
    fn label_bytes(&self) -> usize {
        self.as_ref().map_or(0, |file| file.bytes().len())
    }
}

impl Task for FetchLabel {
    const KIND: &'static str = "label";
    /// A label often comes from another host than the carrier's API.
    const LANE: &'static Lane = &Lane { has_breaker: false, ..Lane::new("labels", 3) };
    type Request = (OrderId, LabelName);
    type Response = Option<LabelFile>;

    fn retry(settings: &RetryPolicy) -> RetryPolicy {
        settings.clone().with_max_attempts(u32::MAX)
    }

    fn follows(event: &Event, order: &Order) -> Option<Owed<Self>> {
        let Event::LabelLinked(label) = event else { return None };
        Some(Owed {
            task: Self(label.clone()),
            name: format!("{}/{}", label.shipment, label.number),
            account: label.shipment.account.clone(),
            due_at: order.updated_at,
        })
    }

    fn claim(&mut self, scene: &mut Scene<'_, '_>) -> Option<Self::Request> {
        let order = scene.order()?;
        order.missing_label(&self.0)?;
        Some((order.id.clone(), self.0.clone()))
    }

    async fn call(
        runner: &Runner,
        job: &Job,
        (order_id, label): &Self::Request,
    ) -> Answer<Self::Response> {
        let link = match runner.ledger.label_link(order_id, label).await {
            Ok(Some(link)) => link,
            Ok(None) => return Answer::Given(None),
            Err(_) => return Answer::NotSent("the database did not give the label's link"),
        };
        download(&job.account, &link).await.map(Some).into()
    }

    fn apply(scene: &mut Scene<'_, '_>, call: &Called<Self::Request, Self::Response>) {
        if let (Some(order), Some(Some(file))) = (scene.order(), call.answer.given()) {
            order.keep_label_file(call.request.1.clone(), file);
        }
    }

    fn next(
        &mut self,
        scene: &mut Scene<'_, '_>,
        call: &Called<Self::Request, Self::Response>,
    ) -> Next {
        let cause = call.answer.detail().unwrap_or_default();
        match &call.answer {
            Answer::Given(_) => Next::Done,
            // Repeating the request would not help, unless the whole account is in trouble.
            answer if answer.refusal().is_some_and(|refusal| !refusal.is_blanket()) => {
                self.abandon(scene, format!("{cause}, so get it from the carrier"));
                Next::Done
            }
            _ => {
                self.blame(scene, format!("{cause}; it will be tried again"));
                Next::Retry
            }
        }
    }

    fn give_up(&self, scene: &mut Scene<'_, '_>, cause: &str) {
        self.abandon(scene, format!("{cause}; time ran out, so get it from the carrier"));
    }
}

/// Downloads what a carrier's link leads to.
pub(super) async fn download(account: &Account, link: &str) -> Result<LabelFile, ShippingError> {
    let fetch =
        async |link: &str| account.measure("label", account.gateway().fetch_label(link)).await;
    let mut fetched = fetch(link).await;
    for _ in 0..MOST_REDIRECTS {
        let Some(link) = fetched.as_ref().err().and_then(|error| error.failure().moved_to()) else {
            break;
        };
        fetched = fetch(link).await;
    }
    fetched
}

impl FetchLabel {
    /// Shows why the label is missing, and says whether it still is.
    fn blame(&self, scene: &mut Scene<'_, '_>, problem: String) -> bool {
        let label = scene.order().and_then(|order| order.missing_label(&self.0));
        label.map(|label| label.problem = Some(problem)).is_some()
    }

    fn abandon(&self, scene: &mut Scene<'_, '_>, problem: String) {
        if self.blame(scene, problem)
            && let Some(order) = scene.order()
        {
            order.missing_label(&self.0).into_iter().for_each(|label| label.is_lost = true);
            order.emit(Event::LabelGivenUp(self.0.clone()));
            if order.is_own(&self.0.shipment) {
                order.check_labels();
            }
        }
    }
}
