//! Sends a manifest, looks it up while it is in doubt, and fetches its forms.
//!
//! A manifest concerns many orders, so it has a row of its own, and its task only wakes it. That row
//! says whether it has been sent, so a task that runs twice still sends it once.

use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};
use shiponce_domain::{Failure, ShippingError};

use super::label::download;
use crate::{
    account::Account,
    clock::Time,
    ledger::{Ledger, LedgerError, Scene},
    manifest::{Content, Manifest, ManifestState, Outcome, Step},
    order::{
        AccountName,
        answer::{Answer, Response},
        edit::World,
    },
    pacing::lane::Lane,
    retry::policy::RetryPolicy,
    tasks::{
        runner::{Job, Runner},
        task::{Next, Owed, Task},
        work::Called,
    },
};

/// It holds the manifest's id.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CloseDay(String);

#[derive(PartialEq)]
pub(crate) enum Progress {
    Settled,
    /// Its next call can be made at once.
    Ready,
    Waiting,
}

impl Response for Progress {}

impl CloseDay {
    pub(crate) fn owed(id: String, account: &AccountName, now: Time) -> Owed<Self> {
        Owed {
            name: format!("{account}/{id}"),
            task: Self(id),
            account: account.clone(),
            due_at: now,
        }
    }
}

impl Task for CloseDay {
    const KIND: &'static str = "manifest";
    const LANE: &'static Lane = &Lane::new("manifests", 2);
    /// One call to the carrier, and the writes before and after it.
    const MOST_CALLS: u32 = 2;
    type Request = String;
    type Response = Progress;

    /// Somebody is waiting for the forms. The manifest itself keeps the limits on time.
    fn retry(_: &RetryPolicy) -> RetryPolicy {
        RetryPolicy::default()
            .with_backoff([1, 2, 5, 10, 20].map(Duration::from_secs))
            .with_max_attempts(u32::MAX)
            .with_give_up_after(Duration::MAX)
    }

    async fn owed_by(ledger: &Ledger, account: &Account) -> Result<Vec<Owed<Self>>, LedgerError> {
        let pending = ledger.manifests_in(ManifestState::Pending).await?.into_iter();
        let own = pending.filter(|(_, owner)| owner == account.name.as_str());
        Ok(own.map(|(id, _)| Self::owed(id, &account.name, ledger.now())).collect())
    }

    fn claim(&mut self, _: &mut Scene<'_, '_>) -> Option<String> {
        Some(self.0.clone())
    }

    async fn call(runner: &Runner, job: &Job, id: &String) -> Answer<Progress> {
        let (ledger, account) = (&runner.ledger, &*job.account);
        let lease = Self::MOST_CALLS * account.rules.lease;
        let (step, manifest) = match claim(ledger, id, lease).await {
            Ok(Some(claimed)) => claimed,
            Ok(None) => return Answer::Given(Progress::Settled),
            Err(_) => return Answer::NotSent("the database did not take the manifest's claim"),
        };
        let gateway = account.gateway();
        let outcome = match step {
            None => return Answer::Given(progress(&manifest, false)),
            Some(Step::Send(request)) => {
                Outcome::Sent(account.measure("manifest", gateway.request_manifest(&request)).await)
            }
            Some(Step::LookUp(request)) => Outcome::LookedUp(
                account.measure("manifest", gateway.look_up_manifest(&request)).await,
            ),
            Some(Step::Fetch(number)) => Outcome::Fetched(
                number,
                match ledger.manifest_file(id, number).await {
                    Ok(Some(Content::Link(link))) => download(account, &link).await,
                    Ok(_) => Err(ShippingError::RequestRejected(Failure::new("its link is gone"))),
                    Err(_) => return Answer::NotSent("the database did not give the form's link"),
                },
            ),
        };
        let record = || ledger.edit_manifest(id, |it, world| it.record(&outcome, world));
        let recorded = runner.persist(account, record).await.flatten();
        match outcome.into_error() {
            Some(error) => Answer::Failed(error),
            None => {
                Answer::Given(recorded.map_or(Progress::Waiting, |((), it)| progress(&it, true)))
            }
        }
    }

    fn apply(_: &mut Scene<'_, '_>, _: &Called<String, Progress>) {}

    fn next(&mut self, scene: &mut Scene<'_, '_>, call: &Called<String, Progress>) -> Next {
        match call.answer.given() {
            Some(Progress::Settled) => Next::Done,
            Some(Progress::Ready) => Next::At(scene.world.clock.time),
            _ => Next::Retry,
        }
    }

    fn give_up(&self, _: &mut Scene<'_, '_>, _: &str) {}
}

/// Commits the manifest's next step. `None` means that there is no such manifest.
async fn claim(
    ledger: &Ledger,
    id: &str,
    lease: Duration,
) -> Result<Option<(Option<Step>, Manifest)>, LedgerError> {
    let withdrawn = match ledger.manifest(id).await?.filter(Manifest::is_unsent) {
        Some(unsent) => ledger.withdrawn_from(&unsent).await?,
        None => BTreeSet::new(),
    };
    let claim = |it: &mut Manifest, world: &World| {
        it.drop_labels(&withdrawn);
        it.claim(world, lease)
    };
    ledger.edit_manifest(id, claim).await
}

fn progress(manifest: &Manifest, was_answered: bool) -> Progress {
    match manifest.state() {
        ManifestState::Pending if was_answered && !manifest.forms.is_empty() => Progress::Ready,
        ManifestState::Pending => Progress::Waiting,
        _ => Progress::Settled,
    }
}
