//! Whom a job calls.

use std::{sync::Arc, time::Duration};

use super::{
    carrier::Account,
    gate::Gate,
    store::{POLLS, Store},
};
use crate::{
    order::{AccountName, edit::World},
    pacing::lane::Lane,
};

/// An account at a carrier, or at a store.
pub(crate) trait Owner: Send + Sync + 'static {
    /// Whether processes take their turns at it through the database. A store reports its own limit to
    /// each of them.
    const SHARES_TURNS: bool;
    /// Whether a task that is due again at once keeps its worker. A write to a store must closely follow
    /// the read that allowed it.
    const CHAINS_CALLS: bool;

    fn name(&self) -> &AccountName;
    fn gate(&self) -> &Gate;
    /// How long a call may stay silent before it counts as dead.
    fn lease(&self) -> Duration;

    /// Whether calls in this lane must wait for something other than their turn.
    fn is_barred(&self, _lane: &Lane, _world: &World) -> bool {
        false
    }
}

impl Owner for Account {
    const SHARES_TURNS: bool = true;
    const CHAINS_CALLS: bool = false;

    fn name(&self) -> &AccountName {
        &self.name
    }

    fn gate(&self) -> &Gate {
        &self.gate
    }

    fn lease(&self) -> Duration {
        self.rules.lease
    }
}

impl Owner for Store {
    const SHARES_TURNS: bool = false;
    const CHAINS_CALLS: bool = true;

    fn name(&self) -> &AccountName {
        &self.rules.name
    }

    fn gate(&self) -> &Gate {
        &self.gate
    }

    fn lease(&self) -> Duration {
        self.rules.lease
    }

    fn is_barred(&self, lane: &Lane, world: &World) -> bool {
        // Another process may have bound the store, and added its tasks, before this one has heard.
        let access = world.bindings.access(&self.rules);
        access.is_barred() || (access.binding().is_none() && *lane != POLLS)
    }
}

impl<O: Owner> Owner for Arc<O> {
    const SHARES_TURNS: bool = O::SHARES_TURNS;
    const CHAINS_CALLS: bool = O::CHAINS_CALLS;

    fn name(&self) -> &AccountName {
        O::name(self)
    }

    fn gate(&self) -> &Gate {
        O::gate(self)
    }

    fn lease(&self) -> Duration {
        O::lease(self)
    }

    fn is_barred(&self, lane: &Lane, world: &World) -> bool {
        O::is_barred(self, lane, world)
    }
}
