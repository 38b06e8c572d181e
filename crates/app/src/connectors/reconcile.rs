//! Reads one order of a store, and brings the orders here in line with it.

use std::time::Duration;

use shiponce_domain::{
    ShippingError,
    store::{Standing, StoreOrder},
};

use super::{
    arrival::arrive,
    follow::Outdated,
    shares::{Share, Shares, quantities, share_out},
    sighting::{Age, Reading},
};
use crate::{
    account::Store,
    clock::Time,
    ledger::LedgerError,
    order::{
        Order, State,
        answer::{Answer, Response},
        binding::Bindings,
        link::Link,
    },
    tasks::runner::Runner,
};

/// One order of one store.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub(super) store: &'a Store,
    /// The store's key in the database, and its id for the order.
    pub(super) key: &'a str,
    pub(super) id: &'a str,
    /// The number that a poll listed it with, in case it cannot be read.
    pub(super) number: &'a str,
    /// Whether it was open when the store was first read.
    pub(super) was_there_first: bool,
}

pub(super) struct Reconciled {
    pub(super) theirs: StoreOrder,
    /// Whether every quantity that it still has to ship has a label here.
    pub(super) is_all_shipped: bool,
}

/// Why an order was not reconciled.
pub(super) enum Setback {
    Store(ShippingError),
    Ledger,
    Outdated,
}

impl From<ShippingError> for Setback {
    fn from(error: ShippingError) -> Self {
        Self::Store(error)
    }
}

/// The ledger logs its own failures.
impl From<LedgerError> for Setback {
    fn from(_: LedgerError) -> Self {
        Self::Ledger
    }
}

impl From<Outdated> for Setback {
    fn from(_: Outdated) -> Self {
        Self::Outdated
    }
}

impl Setback {
    pub(super) fn answer<R: Response>(result: Result<R, Self>) -> Answer<R> {
        match result {
            Ok(response) => Answer::Given(response),
            Err(Self::Store(error)) => Answer::Failed(error),
            Err(Self::Ledger) => Answer::NotSent("the database failed during a read of the store"),
            Err(Self::Outdated) => Answer::NotSent("the order changed during a read of the store"),
        }
    }
}

impl<'a> Subject<'a> {
    pub(super) fn of(store: &'a Store, link: &'a Link) -> Self {
        Self { store, key: &link.key, id: &link.id, number: "", was_there_first: false }
    }

    pub(super) async fn read(self, runner: &Runner) -> Result<Reconciled, Setback> {
        let began_at = runner.ledger.now();
        let theirs = self.store.gateway.read_order(self.id).await?;
        // These are read second, so that they know of every fulfilment that the store has shown.
        let ours = runner.ledger.parts_of(self.key, self.id).await?;
        let theirs = theirs.unwrap_or_else(|| self.missing(&ours, began_at));
        self.reconcile(runner, (theirs, ours), began_at).await
    }

    /// Shows a person an order that the store keeps failing to give, unless it is here already.
    pub(super) async fn report_unreadable(
        self,
        runner: &Runner,
        cause: &str,
    ) -> Result<(), Setback> {
        let ours = runner.ledger.parts_of(self.key, self.id).await?;
        if ours.is_empty() {
            let standing = Standing::Unreadable(format!("cannot be read: {cause}"));
            let theirs = StoreOrder { standing, ..StoreOrder::default() };
            self.reconcile(runner, (theirs, ours), runner.ledger.now()).await?;
        }
        Ok(())
    }

    fn missing(self, ours: &[Order], now: Time) -> StoreOrder {
        let age = ours.iter().find_map(|it| it.store.as_ref()?.placed_at).map(|at| now.since(at));
        let standing = match age.zip(self.store.gateway.hides_orders_after()) {
            Some((age, limit)) if age >= limit => {
                Standing::Held("was deleted, or is too old for the app's scopes".into())
            }
            _ => Standing::Cancelled("was deleted".into()),
        };
        StoreOrder { standing, ..StoreOrder::default() }
    }

    async fn reconcile(
        self,
        runner: &Runner,
        (theirs, ours): (StoreOrder, Vec<Order>),
        began_at: Time,
    ) -> Result<Reconciled, Setback> {
        let (ledger, world) = (&runner.ledger, runner.ledger.world());
        let placed = theirs.placed_at.map(Time::from).map(|at| (at, self.age(at, &world.bindings)));
        let (accounts, store) = (&*runner.accounts, self.store);
        let reading = Reading { accounts, store, theirs: &theirs, began_at, placed };
        let Shares { each, rest } = share_out(&theirs, &ours);
        let mut pairs: Vec<_> = ours.iter().zip(&each).collect();
        let waits = |(order, share): &(&Order, &Share)| {
            matches!(share, Share::Lines(_)) && order.state() != State::Shipped
        };
        let is_all_shipped = rest.is_empty() && !pairs.iter().any(waits);

        // An order gains items only once the one that had them has certainly let them go.
        pairs.sort_by_key(|(order, share)| gains(order, share));
        for (order, share) in pairs {
            let (seen, was_following) = (reading.sighting(share), order.follows_store());
            // Most reads bring no news, and need not queue for the writer.
            let (tried, change) = order.edit(&world, |it| it.follow_store(&seen, was_following));
            tried?;
            if change.is_some() {
                let edit =
                    ledger.edit(order.id.clone(), move |it| it.follow_store(&seen, was_following));
                edit.await?.map_or(Ok(()), |(followed, _)| followed)?;
            }
        }

        let uncovered: Vec<_> = match theirs.standing {
            _ if reading.is_skipped_test() => Vec::new(),
            Standing::Open => rest
                .into_iter()
                .filter(|it| it.hold.is_none())
                .map(|it| Share::Lines(it.into()))
                .collect(),
            Standing::Unreadable(_) if ours.is_empty() => vec![Share::Nothing],
            _ => Vec::new(),
        };
        let number = if theirs.number.is_empty() { self.number } else { &theirs.number };
        let last_part = ours.iter().filter_map(|it| Some(it.store.as_ref()?.part)).max();
        let mut first = ours.first().map(|order| order.id.clone());
        for (part, share) in (last_part.unwrap_or(0) + 1..).zip(&uncovered) {
            let (key, id, name) = (self.key.into(), self.id.into(), store.rules.name.clone());
            let link = Link { key, name, id, part, ..Link::default() };
            let id =
                arrive(ledger, (link, number), first.as_ref(), &reading.sighting(share)).await??;
            first.get_or_insert(id);
        }
        Ok(Reconciled { theirs, is_all_shipped })
    }

    /// A store counts whole seconds. Within the second of the connection, what the first read found is old.
    fn age(self, placed_at: Time, bindings: &Bindings) -> Age {
        let connected_at = bindings.with_key(self.key).and_then(|binding| binding.connected_at);
        let is_old = |connected_at: Time| {
            placed_at + Duration::from_secs(1) <= connected_at
                || (placed_at <= connected_at && self.was_there_first)
        };
        if bindings.resumed_at.is_some_and(|resumed_at| placed_at < resumed_at) {
            Age::Restored
        } else if connected_at.is_none_or(is_old) {
            Age::Old
        } else {
            Age::New
        }
    }
}

fn gains(order: &Order, share: &Share) -> bool {
    let (Share::Lines(part), Some(link)) = (share, &order.store) else { return false };
    quantities(part).iter().any(|(line, quantity)| link.covers.get(line) < Some(quantity))
}
