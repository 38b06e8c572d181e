//! How far a store's changes have been listed. All times here are by the store's clock.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shiponce_domain::store::{ChangePage, Changes};

use crate::clock::Time;

/// A change may show in a list this long after its date, so each poll begins that much before the last.
const OVERLAP: Duration = Duration::from_mins(2);
/// The most that a store's dates are taken to lag behind the `Date` of its answers.
const MOST_DRIFT: Duration = Duration::from_hours(24);

/// This is stored as JSON.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    /// Every change before this has been listed. It is `None` until the first read is over.
    since: Option<Time>,
    /// A digest of the settings with which all open orders were last read.
    settings: String,
    round: Option<Round>,
}

/// A list that has been read in part.
#[derive(Serialize, Deserialize)]
struct Round {
    /// Whether it is of all open orders, and not of the changes.
    is_of_all: bool,
    page: Option<String>,
    began_at: Time,
    latest_change: Option<Time>,
}

impl Progress {
    /// One that cannot be read begins again, which only costs requests.
    pub(super) fn read(stored: Option<&str>) -> Self {
        stored.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    pub(super) fn is_first_read(&self) -> bool {
        self.since.is_none()
    }

    /// What to ask for next. New `settings` may mend drafts, so all open orders are then read again.
    pub(super) fn question(&self, settings: &str) -> Changes {
        let is_of_all = self.round.as_ref().map_or(self.settings != settings, |it| it.is_of_all);
        Changes {
            since: self.since.filter(|_| !is_of_all).map(Into::into),
            page: self.round.as_ref().and_then(|round| round.page.clone()),
        }
    }

    /// Leaves the list that it was in, whose cursor the store no longer takes.
    pub(super) fn start_over(&mut self) -> bool {
        self.round.take().is_some()
    }

    /// Moves past a page that was answered `at` that time. If it was the last, this says where the next
    /// poll begins.
    pub(super) fn advance(&mut self, settings: &str, page: &ChangePage, at: Time) -> Option<Time> {
        let is_of_all = self.question(settings).since.is_none();
        let (began_at, latest) =
            self.round.take().map_or((at, None), |it| (it.began_at, it.latest_change));
        let changes = page.changes.iter().filter_map(|change| change.changed_at.map(Time::from));
        let latest_change = changes.chain(latest).max();
        if page.next.is_some() {
            self.round =
                Some(Round { is_of_all, page: page.next.clone(), began_at, latest_change });
            return None;
        }
        // Going by the dates that were seen survives a clock that is behind, and going by the time of the
        // answer survives one order that is dated in the future.
        let reached = latest_change.map(|it| (it + Duration::from_secs(1)).min(began_at - OVERLAP));
        self.since = match self.since {
            None => reached.max(Some(began_at - MOST_DRIFT)),
            since if is_of_all => since,
            since => since.max(reached),
        };
        if is_of_all {
            self.settings = settings.into();
        }
        self.since
    }
}
