//! Drafts: orders that are stored and edited, and bought only when someone asks.

use shiponce_domain::{Decimal, IdempotencyKey, InvalidInput};

use crate::{
    json::Number,
    order::{
        Order,
        attention::Reason,
        details::{Details, ParcelFields},
        digest,
        edit::{Edit, Refusal},
        history::Action,
        key::Via,
        link::Link,
        phase::{Draft, Open, Phase},
        reading::Reader,
        route::{Route, Routing},
        rules::Directory,
    },
};

/// The way that an order with these details would go, or what would stop it.
pub(crate) fn check(
    directory: &dyn Directory,
    details: &Details,
    key: &IdempotencyKey,
) -> Result<Routing, InvalidInput> {
    let details = Reader { is_strict: true, ..directory.reader() }.normalise(details)?;
    directory.route(&details, key)
}

impl Link {
    /// As [`check`], for an order from this store.
    fn route(
        &self,
        directory: &dyn Directory,
        details: &Details,
        key: &IdempotencyKey,
    ) -> Result<Routing, InvalidInput> {
        if let Some(obstacle) = &self.obstacle {
            return Err(InvalidInput::new("store", obstacle.cause()));
        }
        self.check(details, directory.reader())?;
        check(directory, details, key)
    }
}

/// How a draft with these details stands, and the way that it is expected to go.
pub(crate) fn assess(
    directory: &dyn Directory,
    details: &Details,
    (key, link): (&IdempotencyKey, Option<&Link>),
) -> (Draft, Route) {
    let check = |details: &Details| match link {
        Some(link) => link.route(directory, details, key),
        None => check(directory, details, key),
    };
    let is_unwatched = link.is_some_and(|link| link.is_unwatched);
    let problem = match check(details) {
        Ok(routing) => return (Draft { problem: None, cannot_buy: is_unwatched }, routing.route),
        Err(problem) => problem,
    };
    // A missing weight must not hide a bad address until the parcel is on the scale.
    let (problem, cannot_buy, route) = match check(&as_if_weighed(details)) {
        Ok(routing) => (problem, false, routing.route),
        Err(other) if is_about_a_measure(&other) => {
            (problem, false, guess_route(directory, details))
        }
        Err(other) => (other, true, guess_route(directory, details)),
    };
    (Draft { problem: Some(problem.into()), cannot_buy: cannot_buy || is_unwatched }, route)
}

impl Order {
    /// How it would stand as a draft with these details.
    pub(crate) fn assess(&self, directory: &dyn Directory, details: &Details) -> (Draft, Route) {
        assess(directory, details, (&self.idempotency_key(), self.store.as_deref()))
    }

    /// A draft from a backup may have a label, so it can be neither bought nor called cancelled.
    pub(crate) fn refuse_while_restored(&self) -> Result<(), InvalidInput> {
        let why = "comes from a restored backup, and may have been bought since; \
            check at the carrier, then dismiss the reason `restored`";
        let is_restored = self.attention.contains(&Reason::Restored);
        if is_restored { Err(InvalidInput::new("order_id", why)) } else { Ok(()) }
    }
}

/// The details with a light weight for each parcel that has none.
fn as_if_weighed(details: &Details) -> Details {
    let weigh = |parcel: &mut ParcelFields| {
        if parcel.kilograms.or(parcel.pounds).or(parcel.ounces).is_none() {
            parcel.grams.get_or_insert(Number(Decimal::ONE_THOUSAND));
        }
    };
    let mut details = details.clone();
    match &mut details.parcels {
        Some(parcels) if !parcels.is_empty() => parcels.iter_mut().for_each(weigh),
        _ => weigh(details.parcel.get_or_insert_default()),
    }
    details
}

fn is_about_a_measure(problem: &InvalidInput) -> bool {
    problem.field().starts_with("parcel") && !problem.field().ends_with("description")
}

/// Every order has an account. Until one can send a draft, it is the one that it names, or the first.
fn guess_route(directory: &dyn Directory, details: &Details) -> Route {
    let named = details.account.as_ref().and_then(|name| name.parse().ok());
    let first = || directory.hosts().into_iter().next().map(|(name, _)| name);
    let account = named.filter(|name| directory.terms(name).is_some()).or_else(first);
    let via = Via { account: account.unwrap_or_default(), service: details.service.clone() };
    Route::new(details.method.clone(), via, Vec::new())
}

/// Gives an order's details with a person's changes.
pub(crate) trait Revise: Fn(&Details) -> Result<Details, InvalidInput> {}
impl<F: Fn(&Details) -> Result<Details, InvalidInput>> Revise for F {}

impl Edit<'_> {
    pub(crate) fn change_draft(&mut self, revise: impl Revise) -> Result<(), Refusal> {
        if self.phase.draft().is_none() {
            return Err(self.conflict("only a draft can be changed"));
        }
        let details = self.revised(revise)?;
        let (draft, route) = self.assess(&*self.world.directory, &details);
        self.keep_details(details.to_stored()?);
        (self.phase, self.route) = (Phase::Draft(draft), route);
        Ok(())
    }

    /// Queues a draft, and says whether this request did it. A repeat changes nothing, and is
    /// recognised whatever its `version`, because the first request raised that.
    pub(crate) fn buy(
        &mut self,
        version: Option<i64>,
        revise: impl Revise,
    ) -> Result<bool, Refusal> {
        let details = self.revised(revise)?;
        let stored = details.to_stored()?;
        let bought = digest(&self.id, &stored);
        match (self.phase.draft(), &self.submission.bought_digest) {
            (Some(_), _) => {}
            (None, Some(earlier)) if *earlier == bought => return Ok(false),
            (None, Some(_)) => {
                return Err(self.conflict("it was bought before, with other details"));
            }
            (None, None) => return Err(self.conflict("only a draft can be bought")),
        }
        self.conflict_while_restored()?;
        self.expect(version)?;
        self.queue_draft(&details, "the draft was queued to be bought")?;
        self.keep_details(stored);
        self.submission.bought_digest = Some(bought);
        Ok(true)
    }

    /// Queues a draft that is to have these details, unless something would stop it.
    pub(crate) fn queue_draft(
        &mut self,
        details: &Details,
        note: &str,
    ) -> Result<(), InvalidInput> {
        let (directory, key) = (&*self.world.directory, self.idempotency_key());
        let Routing { route, left_out } = match &self.store {
            Some(link) => link.route(directory, details, &key),
            None => check(directory, details, &key),
        }?;
        (self.phase, self.route) = (Phase::Queued(Open::at(self.now)), route);
        self.note_queued_for_store();
        self.note(Action::Buy, note.into());
        self.note_left_out(left_out);
        Ok(())
    }

    pub(super) fn conflict_while_restored(&self) -> Result<(), Refusal> {
        self.refuse_while_restored().map_err(|it| self.conflict(&format!("it {}", it.cause())))
    }

    fn revised(&self, revise: impl Revise) -> Result<Details, InvalidInput> {
        let stored = Details::from_stored(self.submission.details.as_deref())?;
        self.world.directory.reader().normalise_draft(&revise(&stored)?)
    }
}
