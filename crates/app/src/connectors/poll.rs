//! Lists the orders that have changed in a store, a page at a time, and leaves a task to read each.

use std::{collections::BTreeMap, time::Duration};

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use shiponce_domain::{
    ShippingError,
    store::{Change, ChangePage},
};

use super::{
    progress::Progress, read::ReadOrder, reconcile::Setback, retry::for_ever, sighting::digest,
};
use crate::{
    account::{Store, store::POLLS},
    clock::Time,
    ledger::{Ledger, LedgerError, Scene, SeenChange},
    order::answer::{Answer, Response},
    pacing::lane::Lane,
    retry::policy::RetryPolicy,
    tasks::{
        runner::{Job, Runner},
        task::{Next, Owed, Task},
        work::Called,
    },
};

/// A store dates changes in whole seconds, so an order that is listed within this time of its change may
/// change again under the same date.
const SETTLES_IN: Duration = Duration::from_secs(2);
const LONGEST_WAIT_AFTER_FAILURE: Duration = Duration::from_secs(15);

/// How far it has got is kept with the store, where a change of the store's name does not lose it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Poll {
    /// As it was configured at the latest poll.
    every: Duration,
}

pub(crate) struct Polled {
    has_more: bool,
    every: Duration,
}

impl Response for Polled {}

impl Task<Store> for Poll {
    const KIND: &'static str = "store_poll";
    const LANE: &'static Lane = &POLLS;
    const MOST_CALLS: u32 = 2;
    type Request = ();
    type Response = Polled;

    fn retry(settings: &RetryPolicy) -> RetryPolicy {
        for_ever(settings)
    }

    async fn owed_by(ledger: &Ledger, store: &Store) -> Result<Vec<Owed<Self>>, LedgerError> {
        let (task, account) = (Self { every: store.settings.poll_every }, store.rules.name.clone());
        Ok(vec![Owed { task, name: account.to_string(), account, due_at: ledger.now() }])
    }

    fn claim(&mut self, _: &mut Scene<'_, '_>) -> Option<()> {
        Some(())
    }

    async fn call(runner: &Runner, job: &Job<Store>, (): &()) -> Answer<Polled> {
        let (store, every) = (&*job.account, job.account.settings.poll_every);
        let polled = poll(&runner.ledger, store).await;
        match &polled {
            Ok(_) => *store.poll_failure.lock() = None,
            Err(Setback::Store(error)) => {
                *store.poll_failure.lock() = Some(error.failure().reason().into())
            }
            Err(_) => {}
        }
        Setback::answer(polled.map(|has_more| Polled { has_more, every }))
    }

    fn apply(_: &mut Scene<'_, '_>, _: &Called<(), Polled>) {}

    fn next(&mut self, scene: &mut Scene<'_, '_>, call: &Called<(), Polled>) -> Next {
        let wait = match &call.answer {
            Answer::Given(Polled { has_more, every }) => {
                self.every = *every;
                if *has_more { Duration::ZERO } else { *every }
            }
            Answer::Failed(ShippingError::RequestRejected(_)) => self.every,
            answer => {
                let asked = answer.error().and_then(ShippingError::retry_after);
                self.every.min(LONGEST_WAIT_AFTER_FAILURE).max(asked.unwrap_or_default())
            }
        };
        Next::At(scene.world.clock.time + wait)
    }

    fn give_up(&self, _: &mut Scene<'_, '_>, _: &str) {}
}

/// Reads one page, and says whether there are more.
async fn poll(ledger: &Ledger, store: &Store) -> Result<bool, Setback> {
    let (mut bindings, asked_at) = (ledger.refresh_bindings().await?, ledger.now());
    let access = bindings.access(&store.rules);
    if access.is_barred() {
        return Err(Setback::Outdated);
    }
    let mut progress = Progress::read(access.binding().and_then(|it| it.progress.as_deref()));
    let settings = digest(&(&store.settings.methods, store.rules.buys_at_once));
    let question = progress.question(&settings);
    let page = store.gateway.list_changes(&question).await;
    if let (Err(ShippingError::RequestRejected(failure)), Some(binding)) = (&page, access.binding())
        && !failure.is_blanket()
        && progress.start_over()
    {
        ledger.keep_progress(&binding.key, (&[], stored(&progress)), None).await?;
    }
    let page = page?;
    let answered_at = page.answered_at.map_or(asked_at, Time::from);
    if access.binding().is_none_or(|binding| binding.connected_at.is_none()) {
        bindings = ledger.bind_store(&store.rules, answered_at).await?;
    }
    let key = &bindings.access(&store.rules).binding().ok_or(Setback::Outdated)?.key;

    let news = News { ledger, key, asked_at, answered_at };
    let (changes, seen) = news.among(&page, question.since.is_none()).await?;
    let read = |change| {
        let owed = ReadOrder::owed((store, key), change, progress.is_first_read(), ledger.now());
        ledger.replace_task(owed.stored(None, ledger.now()))
    };
    // The tasks come first, so that no change counts as seen without one.
    try_join_all(news.that_matter(changes).await?.into_iter().map(read)).await?;
    let next_since = progress.advance(&settings, &page, answered_at);
    ledger.keep_progress(key, (&seen, stored(&progress)), next_since).await?;
    Ok(next_since.is_none())
}

fn stored(progress: &Progress) -> String {
    serde_json::json!(progress).to_string()
}

/// Picks from a page the orders that must be read.
struct News<'a> {
    ledger: &'a Ledger,
    key: &'a str,
    /// By our clock, and by the store's.
    asked_at: Time,
    answered_at: Time,
}

impl News<'_> {
    /// The changes that no earlier page has dealt with, and how they are to be remembered.
    async fn among(
        &self,
        page: &ChangePage,
        takes_all: bool,
    ) -> Result<(Vec<Change>, Vec<SeenChange>), LedgerError> {
        let ids: Vec<_> = page.changes.iter().map(|change| change.id.as_str()).collect();
        let known = if takes_all || ids.is_empty() {
            Vec::new()
        } else {
            self.ledger.seen_changes(self.key, &ids).await?
        };
        let (mut changes, mut seen) = (BTreeMap::new(), BTreeMap::new());
        for change in &page.changes {
            let changed_at = change.changed_at.map(Time::from).unwrap_or_default();
            let is_it =
                |it: &&SeenChange| it.store_order == change.id && it.changed_at == changed_at;
            let is_settled = changed_at + SETTLES_IN <= self.answered_at;
            let reread_at = match known.iter().find(is_it) {
                None => (!is_settled).then(|| self.ledger.now() + SETTLES_IN),
                Some(earlier)
                    if earlier.reread_at.is_some_and(|at| is_settled || at <= self.asked_at) =>
                {
                    None
                }
                Some(_) => continue,
            };
            let store_order = change.id.clone();
            seen.insert(
                (&change.id, changed_at),
                SeenChange { store_order, changed_at, reread_at },
            );
            changes.entry(&change.id).or_insert_with(|| change.clone()).is_open |= change.is_open;
        }
        Ok((changes.into_values().collect(), seen.into_values().collect()))
    }

    /// An order that is not open matters only if it is here, or on its way.
    async fn that_matter(&self, mut changes: Vec<Change>) -> Result<Vec<Change>, LedgerError> {
        let closed: Vec<_> =
            changes.iter().filter(|it| !it.is_open).map(|it| it.id.as_str()).collect();
        if !closed.is_empty() {
            let task = |id: &str| ReadOrder::name(self.key, id);
            let tasks: Vec<_> = closed.iter().copied().map(task).collect();
            let known = self
                .ledger
                .known_store_orders((self.key, &closed), (ReadOrder::KIND, &tasks))
                .await?;
            changes
                .retain(|it| it.is_open || known.contains(&it.id) || known.contains(&task(&it.id)));
        }
        // A store's ids are numbers, and the oldest order should be packed first.
        changes.sort_by_key(|change| (change.id.len(), change.id.clone()));
        Ok(changes)
    }
}
