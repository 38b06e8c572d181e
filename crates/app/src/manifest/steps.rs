//! Which call a manifest needs next, and what its answer does.

use std::{collections::BTreeSet, time::Duration};

use shiponce_domain::{
    LabelFile, ManifestFile, ManifestRequest, ManifestedLabel, Manifesting, OrderId, ShippingError,
};

use super::model::{Content, Doubt, Entry, Form, Manifest, Stage};
use crate::{clock::Time, order::edit::World};

/// How long a carrier may be out of reach, or go on making the forms. The driver will not wait longer.
const PATIENCE: Duration = Duration::from_hours(1);
const FETCHED_WITHIN: Duration = Duration::from_mins(15);

pub(crate) enum Step {
    /// This is given once, unless its answer shows that the request had no effect.
    Send(ManifestRequest),
    LookUp(ManifestRequest),
    /// The link of the form with this number.
    Fetch(usize),
}

/// How the call of a [`Step`] ended.
pub(crate) enum Outcome {
    Sent(Result<Manifesting, ShippingError>),
    LookedUp(Result<Option<Manifesting>, ShippingError>),
    Fetched(usize, Result<LabelFile, ShippingError>),
}

impl Outcome {
    pub(crate) fn into_error(self) -> Option<ShippingError> {
        match self {
            Self::Sent(result) => result.err(),
            Self::LookedUp(result) => result.err(),
            Self::Fetched(_, result) => result.err(),
        }
    }
}

impl Manifest {
    /// Takes these orders' labels off it, unless it has been sent. A carrier may refuse the whole
    /// manifest for one label that is void.
    pub(crate) fn drop_labels(&mut self, orders: &BTreeSet<OrderId>) {
        if self.is_unsent() {
            self.entries.retain(|entry| !orders.contains(&entry.order_id));
            if self.entries.is_empty() {
                self.end(Stage::Refused, "all of its labels were voided before it was sent");
            }
        }
    }

    /// The call to make now, if any. What this changes must be committed before the call leaves.
    /// `lease` is how long a send may be under way.
    pub(crate) fn claim(&mut self, world: &World, lease: Duration) -> Option<Step> {
        let now = world.clock.time;
        let moved = world.change_of_host(&self.account, self.host.as_deref());
        match (self.stage.clone(), moved) {
            (Stage::Done | Stage::Refused | Stage::Unknown, _) => {}
            (Stage::Fetching { .. }, _) => {
                return self.forms.iter().position(|it| it.is_link).map(|it| Step::Fetch(it + 1));
            }
            (Stage::Unsent, Some(change)) => self.end(Stage::Refused, &change),
            (Stage::Sent(_), Some(change)) => self.end(Stage::Unknown, &change),
            (Stage::Unsent, None) if now.since(self.created_at) > PATIENCE => {
                self.end(Stage::Refused, "it could not be sent within an hour");
            }
            (Stage::Unsent, None) => match self.request(world) {
                Some(request) => {
                    self.stage = Stage::Sent(Doubt::new(now));
                    return Some(Step::Send(request));
                }
                None => self.end(Stage::Refused, "its origin is no longer configured"),
            },
            (Stage::Sent(doubt), None) => {
                match self.request(world).filter(|_| self.can_be_looked_up(&doubt, world)) {
                    Some(request) => return Some(Step::LookUp(request)),
                    // Another worker may still be waiting for the answer.
                    None if now < doubt.since + lease && !self.is_restored => {}
                    None => self.end(Stage::Unknown, "the carrier cannot be asked about it"),
                }
            }
        }
        None
    }

    /// Writes down what an answer proves, however late it comes.
    pub(crate) fn record(&mut self, outcome: &Outcome, world: &World) {
        let now = world.clock.time;
        match (outcome, self.stage.clone()) {
            (Outcome::Fetched(number, fetched), Stage::Fetching { since }) => {
                self.take_file(*number, fetched, now.since(since) > FETCHED_WITHIN);
            }
            // Even after an operator's word, this is the truth.
            (Outcome::Sent(Ok(Manifesting::Made(made))), _) if self.forms.is_empty() => {
                self.take_forms(made, true, now);
            }
            (Outcome::Sent(answer), Stage::Sent(doubt)) => self.after_send(answer, doubt, world),
            (Outcome::LookedUp(answer), Stage::Sent(doubt)) => {
                self.after_look_up(answer, doubt, world);
            }
            _ => {}
        }
    }

    fn after_send(
        &mut self,
        answer: &Result<Manifesting, ShippingError>,
        mut doubt: Doubt,
        world: &World,
    ) {
        match answer {
            Ok(Manifesting::Made(_)) => return,
            Ok(Manifesting::UnderWay { receipt }) => doubt.acknowledge(receipt),
            Err(error) => {
                self.blame(error);
                doubt.is_acknowledged = error.failure().is_acknowledged();
                // After a restore, this send may not have been the only one.
                if !error.may_have_happened() && !self.is_restored {
                    let is_final = matches!(error, ShippingError::RequestRejected(_));
                    self.stage = if is_final { Stage::Refused } else { Stage::Unsent };
                    return;
                }
            }
        }
        if self.can_be_looked_up(&doubt, world) {
            self.stage = Stage::Sent(Doubt { since: world.clock.time, ..doubt });
        } else {
            self.end(Stage::Unknown, "the carrier cannot be asked about it");
        }
    }

    fn after_look_up(
        &mut self,
        answer: &Result<Option<Manifesting>, ShippingError>,
        mut doubt: Doubt,
        world: &World,
    ) {
        let (since, quiet_period) = (doubt.since, world.policy().quiet_period);
        let has_passed = |length| world.quiet_in(since + length).is_zero();
        match answer {
            // A search may find some forms while others are still being made.
            Ok(Some(Manifesting::Made(made)))
                if doubt.receipt.is_some()
                    || has_passed(quiet_period)
                    || self.entries.iter().all(|entry| made.has(&entry.label())) =>
            {
                // Only a receipt shows that a carrier which was at work has finished.
                let are_all = doubt.receipt.is_some() || !doubt.is_acknowledged;
                return self.take_forms(made, are_all, world.clock.time);
            }
            Ok(Some(Manifesting::Made(_))) => {}
            Ok(Some(Manifesting::UnderWay { receipt })) => doubt.acknowledge(receipt),
            Ok(None) if !doubt.is_acknowledged && has_passed(quiet_period) => {
                return self.end(Stage::Unknown, "look-ups found nothing, which proves nothing");
            }
            Ok(None) => {}
            Err(error) if error.failure().is_failed_purchase() => {
                self.blame(error);
                (self.stage, self.is_restored) = (Stage::Refused, false);
                return;
            }
            Err(error) => self.blame(error),
        }
        if has_passed(PATIENCE.max(quiet_period)) {
            self.end(Stage::Unknown, "the carrier has not shown its forms in time");
        } else {
            self.stage = Stage::Sent(doubt);
        }
    }

    /// `are_all` says that the carrier will make no more of them.
    fn take_forms(&mut self, made: &shiponce_domain::Manifest, are_all: bool, now: Time) {
        let listed = self.entries.iter().filter(|entry| made.has(&entry.label())).count();
        // Forms that list none of the labels may know them by other names, and so prove nothing.
        let is_proof = listed > 0 && are_all;
        for entry in &mut self.entries {
            let is_missing = !made.has(&entry.label());
            (entry.is_left_out, entry.is_in_doubt) =
                (is_missing && is_proof, is_missing && !is_proof);
        }
        let files = made.forms.iter().flat_map(|form| form.files.iter().map(|it| (&form.id, it)));
        for (number, (id, file)) in (1..).zip(files) {
            let content = match file {
                ManifestFile::File(file) => Ok(Content::File(file.bytes().into())),
                ManifestFile::Text(text) => Ok(Content::File(text.clone().into())),
                ManifestFile::Link(link) => Ok(Content::Link(link.clone())),
                ManifestFile::Unreadable(why) => Err(why.clone()),
            };
            let is_link = matches!(content, Ok(Content::Link(_)));
            self.forms.push(Form {
                id: id.clone(),
                is_link,
                problem: content.as_ref().err().cloned(),
            });
            self.unsaved.extend(content.ok().map(|content| (number, content)));
        }
        (self.reason, self.carrier_message, self.is_restored) = (None, None, false);
        let unlisted: Vec<_> = self.in_doubt().map(|entry| entry.order_id.as_str()).collect();
        if !unlisted.is_empty() {
            let (count, first) = (unlisted.len(), unlisted[..unlisted.len().min(20)].join(", "));
            self.reason =
                Some(format!("the carrier's forms do not list {count} of its labels: {first}"));
        }
        self.stage = Stage::Fetching { since: now };
        self.finish_fetching();
    }

    fn finish_fetching(&mut self) {
        if self.forms.iter().all(|form| !form.is_link) {
            self.stage =
                if self.in_doubt().next().is_some() { Stage::Unknown } else { Stage::Done };
        }
    }

    fn take_file(
        &mut self,
        number: usize,
        fetched: &Result<LabelFile, ShippingError>,
        is_late: bool,
    ) {
        let Some(form) = self.forms.get_mut(number - 1).filter(|form| form.is_link) else { return };
        match fetched {
            Ok(file) => {
                (form.is_link, form.problem) = (false, None);
                self.unsaved.push((number, Content::File(file.bytes().into())));
            }
            Err(error) => {
                form.is_link = !is_late && !matches!(error, ShippingError::RequestRejected(_));
                form.problem = Some(error.failure().reason().into());
            }
        }
        self.finish_fetching();
    }

    fn can_be_looked_up(&self, doubt: &Doubt, world: &World) -> bool {
        let terms = world.directory.terms(&self.account);
        let limits = terms.and_then(|terms| terms.gateway.manifest_limits().ok());
        limits.is_some_and(|limits| limits.can_look_up || doubt.receipt.is_some())
    }

    /// There is none if its origin is no longer configured.
    fn request(&self, world: &World) -> Option<ManifestRequest> {
        let mut entries = Vec::from_iter(&self.entries);
        entries.sort_by_key(|entry| entry.shipped_at);
        let labels = entries.into_iter().map(Entry::label).collect();
        let mut request = ManifestRequest::new(&self.id, self.ship_date, labels);
        request.origin = world.directory.address_of(&self.origin, &self.account).ok()?;
        if let Stage::Sent(doubt) = &self.stage {
            request.receipt = doubt.receipt.clone();
        }
        Some(request)
    }

    fn blame(&mut self, error: &ShippingError) {
        self.reason = Some(error.failure().reason().into());
        self.carrier_message = error.failure().carrier_message().map(Into::into);
    }

    fn end(&mut self, stage: Stage, why: &str) {
        let before = self.reason.as_ref().map(|cause| format!("{cause}; ")).unwrap_or_default();
        (self.stage, self.reason) = (stage, Some(before + why));
    }
}

impl Doubt {
    fn acknowledge(&mut self, receipt: &Option<String>) {
        (self.is_acknowledged, self.receipt) = (true, receipt.clone().or(self.receipt.take()));
    }
}

impl Entry {
    fn label(&self) -> ManifestedLabel {
        ManifestedLabel::new(&self.shipment_id, self.tracking_numbers.clone())
    }
}
