//! Which stores a database has served, and whether a configured store may be called.

use std::time::Duration;

use super::name::AccountName;
use crate::clock::Time;

/// What the config file says of a store, as far as an edit needs it.
pub(crate) struct StoreRules {
    pub(crate) name: AccountName,
    pub(crate) host: String,
    /// How long a call may stay silent before it counts as dead.
    pub(crate) lease: Duration,
    pub(crate) buys_at_once: bool,
    /// It is false for a real store beside test labels, whose customers must not hear of those.
    pub(crate) is_written: bool,
}

#[derive(Default)]
pub(crate) struct Bindings {
    pub(crate) stores: Vec<Binding>,
    /// Whether a restore or a copy has been noticed, and no operator has confirmed it yet.
    pub(crate) is_paused: bool,
    /// When an operator last did.
    pub(crate) resumed_at: Option<Time>,
}

/// One store that the database knows.
pub(crate) struct Binding {
    pub(crate) key: String,
    /// It has none once another store has taken its name.
    pub(crate) name: Option<AccountName>,
    pub(crate) host: String,
    /// When it first answered, by its own clock.
    pub(crate) connected_at: Option<Time>,
    /// How far its changes have been listed, as JSON.
    pub(crate) progress: Option<String>,
    pub(crate) last_read_at: Option<Time>,
}

/// How a configured store stands with the database.
#[derive(Clone, Copy)]
pub(crate) enum Access<'a> {
    /// It has never been read.
    New,
    Bound(&'a Binding),
    /// Another copy of the database may be serving it too.
    Restored,
    /// Only its name or its host is that of this store.
    Changed(&'a Binding),
}

impl Bindings {
    pub(crate) fn access(&self, store: &StoreRules) -> Access<'_> {
        if self.is_paused { Access::Restored } else { self.identity(store) }
    }

    /// As [`access`](Self::access), whether or not the stores are paused.
    pub(crate) fn identity(&self, StoreRules { name, host, .. }: &StoreRules) -> Access<'_> {
        let named = self.stores.iter().find(|it| it.name.as_ref() == Some(name));
        let at_host = self.stores.iter().find(|it| it.host == *host);
        match named.filter(|it| it.host == *host) {
            Some(binding) => Access::Bound(binding),
            None => at_host.or(named).map_or(Access::New, Access::Changed),
        }
    }

    pub(crate) fn with_key(&self, key: &str) -> Option<&Binding> {
        self.stores.iter().find(|binding| binding.key == key)
    }
}

impl<'a> Access<'a> {
    /// Whether the store waits for an operator.
    pub(crate) fn is_barred(self) -> bool {
        matches!(self, Self::Restored | Self::Changed(_))
    }

    pub(crate) fn binding(self) -> Option<&'a Binding> {
        if let Self::Bound(binding) = self { Some(binding) } else { None }
    }
}
