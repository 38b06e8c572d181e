//! Stores a new order or draft, and tells a repeat from a different order with the same id.

use std::sync::Arc;

use axum::http::StatusCode;
use serde_json::{Value, json};
use shiponce_domain::{IdempotencyKey, InvalidInput, OrderId};

use super::App;
use crate::{
    order::{
        Order, State,
        details::{Details, Stored},
        digest,
        edit::{Change, World},
        phase::Draft,
        route::{Route, Routing},
        rules::Directory,
    },
    problem::Problem,
    purchase::draft::{assess, check},
};

/// An order that a shop wants stored.
pub(crate) struct NewOrder {
    pub(crate) id: OrderId,
    pub(crate) details: Details,
    pub(crate) is_draft: bool,
}

/// A new order that has been read, and not yet compared with the ledger.
pub(super) struct Checked {
    id: OrderId,
    /// Its details as they were given, by which a repeat is known whatever becomes of its parent.
    given: Stored,
    /// With what it inherits.
    stored: Stored,
    parent: Option<String>,
    is_return: bool,
    is_draft: bool,
    /// How it would begin, or why it would be refused if it is new.
    pub(super) start: Result<Start, InvalidInput>,
}

#[derive(Clone)]
pub(super) enum Start {
    Queued(Routing),
    Draft(Draft, Route),
}

impl NewOrder {
    pub(super) fn check(self, directory: &dyn Directory) -> Result<Checked, InvalidInput> {
        self.check_as(Ok(None), directory)
    }

    /// `whole` has its details with what it inherits, if it has a parent, or else says why it cannot inherit.
    fn check_as(
        self,
        whole: Result<Option<Details>, InvalidInput>,
        directory: &dyn Directory,
    ) -> Result<Checked, InvalidInput> {
        let Self { id, details, is_draft } = self;
        let (key, reader) = (IdempotencyKey::first(id.clone()), directory.reader());
        let normalise =
            |it: &Details| if is_draft { reader.normalise_draft(it) } else { reader.normalise(it) };
        let inherited = whole.as_ref().ok().and_then(Option::as_ref);
        let start = whole.as_ref().map_err(Clone::clone).and_then(|_| {
            let whole = inherited.unwrap_or(&details);
            if !is_draft {
                return check(directory, whole, &key).map(Start::Queued);
            }
            let (draft, route) = assess(directory, &normalise(whole)?, (&key, None));
            Ok(Start::Draft(draft, route))
        });
        let refusal = |error| start.clone().err().unwrap_or(error);
        let given = normalise(&details).map_err(refusal)?.to_stored()?;
        let stored = inherited.map(|it| normalise(it)?.to_stored()).transpose()?;
        let (stored, is_return) = (stored.unwrap_or_else(|| given.clone()), details.is_return());
        Ok(Checked { id, given, stored, parent: details.parent, is_return, is_draft, start })
    }
}

impl Checked {
    /// Refuses it unless it repeats the submission of `order`.
    pub(super) fn repeats(&self, order: &Order) -> Result<(), Problem> {
        let conflict = |why| Err(Problem::new(StatusCode::CONFLICT, why));
        let state = order.state();
        if order.was_submitted_with(&self.given) {
            if state == State::Draft && !self.is_draft {
                // A 200 would tell the shop that it is on its way.
                return conflict(
                    "this order_id is a draft, which ships only once it is bought".into(),
                );
            }
            return Ok(());
        }
        let parse = |json: &str| serde_json::from_str(json).unwrap_or(json!({}));
        let theirs = order.submission.details.as_deref();
        let field = theirs.and_then(|theirs| difference(&parse(theirs), &parse(&self.stored.json)));
        let field = field.map(|field| format!(" ({field} differs)")).unwrap_or_default();
        let advice = match state {
            State::Draft => ": change the draft itself",
            State::Shipped => ": replace its label to change it",
            _ if state.can_be_retried() => ": correct and retry it to change it",
            _ => "",
        };
        conflict(format!(
            "this order_id was submitted before, with other details{field}. The order is {state}{advice}"
        ))
    }
}

/// The path of the first field in which two objects differ.
fn difference(one: &Value, other: &Value) -> Option<String> {
    let mut names = one.as_object()?.keys().chain(other.as_object()?.keys());
    let name = names.find(|name| one[name] != other[name])?;
    let within = difference(&one[name], &other[name]);
    Some(within.map_or_else(|| name.clone(), |within| format!("{name}.{within}")))
}

impl Start {
    fn change(self, checked: &Checked, world: &World) -> Change {
        let (id, details) = (checked.id.clone(), checked.stored.clone());
        let mut change = match self {
            Self::Queued(routing) => Order::submit(id, details, routing, world),
            Self::Draft(draft, route) => Order::submit_draft(id, details, route, draft, world),
        };
        let submission = &mut change.order.submission;
        submission.digest = digest(&checked.id, &checked.given);
        (submission.parent, submission.is_return) = (checked.parent.clone(), checked.is_return);
        change
    }
}

impl App {
    /// Stores an order, and says whether it is new.
    pub(super) async fn submit(&self, order: NewOrder) -> Result<(bool, Order), Problem> {
        let (ledger, accounts) = (&self.runner.ledger, &*self.runner.accounts);
        let whole = match order.details.parent.as_deref() {
            Some(id) => {
                let parent = ledger.order(&id.parse()?).await?;
                accounts.inherit(&order.details, parent.as_ref()).map(Some)
            }
            None => Ok(None),
        };
        let checked = Arc::new(order.check_as(whole, accounts)?);
        let (is_new, order) = match checked.start.clone() {
            Ok(start) => {
                let new = checked.clone();
                ledger
                    .add(checked.id.clone(), move |world| start.clone().change(&new, world))
                    .await?
            }
            // A repeat is still a repeat when the rules, the methods or the profile have since changed.
            Err(error) => {
                let earlier = ledger.order(&checked.id).await?;
                (false, earlier.filter(|it| it.was_submitted_with(&checked.given)).ok_or(error)?)
            }
        };
        if !is_new {
            checked.repeats(&order)?;
        }
        Ok((is_new, order))
    }
}
