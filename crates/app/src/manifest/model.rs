//! All that the ledger knows of a manifest. This is stored as JSON.

use serde::{Deserialize, Serialize};
use shiponce_domain::{Date, OrderId};
use utoipa::ToSchema;

use crate::{
    clock::Time,
    json::NameOr,
    order::{
        AccountName,
        edit::{Refusal, World},
        rules::Origin,
    },
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// Ids sort as the manifests were made. They are partly random, so that a restored database never
    /// gives one again.
    pub(crate) id: String,
    pub(crate) account: AccountName,
    /// Where its labels were bought.
    pub(super) host: Option<String>,
    pub(crate) origin: Origin,
    pub(crate) ship_date: Date,
    pub(crate) entries: Vec<Entry>,
    pub(super) stage: Stage,
    pub(crate) forms: Vec<Form>,
    /// Why it is refused or unknown, or what last went wrong while it is pending.
    pub(crate) reason: Option<String>,
    /// Whether a restore has put it in doubt, and that is not settled yet.
    pub(crate) is_restored: bool,
    pub(crate) created_at: Time,
    /// The carrier's own words, which a prune erases.
    #[serde(skip)]
    pub(crate) carrier_message: Option<String>,
    /// What an edit wants stored for the forms, by their numbers from 1.
    #[serde(skip)]
    pub(crate) unsaved: Vec<(usize, Content)>,
}

/// One order's label.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) order_id: OrderId,
    pub(crate) shipment_id: String,
    pub(super) tracking_numbers: Vec<String>,
    pub(super) shipped_at: Option<Time>,
    /// Whether the carrier left it off the forms.
    pub(crate) is_left_out: bool,
    /// Whether the forms that are known lack it, although others may yet have it.
    pub(super) is_in_doubt: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Stage {
    Unsent,
    /// The request may have arrived, so it is never sent again.
    Sent(Doubt),
    /// The carrier has made it, and some of its forms are still only links.
    Fetching {
        since: Time,
    },
    Done,
    Refused,
    Unknown,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Doubt {
    pub(super) since: Time,
    /// Whether the carrier said that it has the request.
    pub(super) is_acknowledged: bool,
    pub(super) receipt: Option<String>,
}

/// One file to print.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Form {
    /// The carrier's id or number.
    pub(crate) id: Option<String>,
    /// Whether it is yet to be fetched.
    pub(super) is_link: bool,
    /// Why it has no file.
    pub(crate) problem: Option<String>,
}

/// What the ledger keeps for a form.
#[derive(Clone, PartialEq)]
pub(crate) enum Content {
    File(Vec<u8>),
    Link(String),
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub(crate) enum ManifestState {
    Pending,
    Done,
    Refused,
    Unknown,
}

impl Manifest {
    /// The most labels on one.
    pub(crate) const MOST_LABELS: usize = 10_000;

    pub(super) fn new(
        account: AccountName,
        origin: Origin,
        ship_date: Date,
        world: &World,
    ) -> Self {
        let now = world.clock.time;
        Self {
            id: format!("mf_{:014x}{:08x}", now.0.max(0), fastrand::u32(..)),
            host: world.directory.terms(&account).map(|terms| terms.rules.host.clone()),
            account,
            origin,
            ship_date,
            entries: Vec::new(),
            stage: Stage::Unsent,
            forms: Vec::new(),
            reason: None,
            is_restored: false,
            created_at: now,
            carrier_message: None,
            unsaved: Vec::new(),
        }
    }

    pub(crate) fn state(&self) -> ManifestState {
        match self.stage {
            Stage::Unsent | Stage::Sent(_) | Stage::Fetching { .. } => ManifestState::Pending,
            Stage::Done => ManifestState::Done,
            Stage::Refused => ManifestState::Refused,
            Stage::Unknown => ManifestState::Unknown,
        }
    }

    /// The labels that it keeps off any other manifest.
    pub(crate) fn held(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.is_left_out && self.stage != Stage::Refused)
    }

    pub(super) fn in_doubt(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_in_doubt)
    }

    /// Takes an operator's word on whether the carrier made it. Where its forms list some of its labels,
    /// that word is about the others. A repeat changes nothing.
    pub(crate) fn resolve(&mut self, is_made: bool, by: &str) -> Result<(), Refusal> {
        let is_partial = (1..self.entries.len()).contains(&self.in_doubt().count());
        let stage = if is_made || is_partial { Stage::Done } else { Stage::Refused };
        if self.stage == Stage::Unknown {
            (self.stage, self.is_restored) = (stage, false);
            for entry in self.entries.iter_mut().filter(|entry| is_partial && entry.is_in_doubt) {
                entry.is_left_out = !is_made;
            }
            let finding = if is_made { "has" } else { "does not have" };
            let what = if is_partial { "the labels that its forms do not list" } else { "it" };
            self.reason = Some(format!("{by} found that the carrier {finding} {what}"));
        } else if self.stage != stage
            || self.in_doubt().any(|it| is_partial && it.is_left_out == is_made)
        {
            let why =
                format!("the manifest is {}: only an unknown one can be resolved", self.state());
            return Err(Refusal::Conflict(why));
        }
        Ok(())
    }

    pub(crate) fn is_unsent(&self) -> bool {
        self.stage == Stage::Unsent
    }

    /// An origin that is not configured may be somebody's home.
    pub(crate) fn erase_address(&mut self) {
        if let Some(NameOr::Object(address)) = &mut self.origin {
            *address = Default::default();
        }
    }

    /// It may have been sent between the backup and now.
    pub(crate) fn doubt_after_restore(&mut self, now: Time) {
        match &mut self.stage {
            Stage::Unsent => self.stage = Stage::Sent(Doubt::new(now)),
            Stage::Sent(doubt) => doubt.since = now,
            Stage::Unknown => {}
            _ => return,
        }
        self.is_restored = true;
        self.reason = Some("it was unfinished in a restored backup".into());
    }

    /// Makes it stand for a manifest that a restore may have lost.
    pub(crate) fn into_stand_in(self) -> Self {
        let why = "the database was restored, and these labels may have been put on a manifest since the backup";
        Self { stage: Stage::Unknown, is_restored: true, reason: Some(why.into()), ..self }
    }
}

impl Doubt {
    pub(super) fn new(since: Time) -> Self {
        Self { since, is_acknowledged: false, receipt: None }
    }
}
