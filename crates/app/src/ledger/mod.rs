//! The ledger: the truth about every order and task. All SQL is here, nearly all of it written once for
//! both databases.

mod accounts;
mod activity;
mod batch;
mod connect;
mod counts;
mod database;
mod day;
mod due;
mod edits;
mod error;
mod follow;
mod handle;
mod home;
mod index;
mod installation;
mod labels;
mod listing;
mod manifest_files;
mod manifests;
mod open;
mod parcels;
mod postgres_url;
mod presence;
mod prune;
mod purchases;
pub(crate) mod queue;
mod read;
mod recovery;
mod request;
mod reserve;
mod restores;
mod row;
mod spending;
mod store_changes;
mod stores;
mod task;
mod terms;
mod url;
mod versions;
mod wait;
mod writer;

pub(crate) use self::{
    activity::Hour,
    due::Due,
    edits::Scene,
    error::LedgerError,
    handle::{Counts, Ledger},
    listing::{Filter, OrderPage},
    open::Options,
    parcels::StoredParcel,
    prune::PruneError,
    recovery::Restored,
    spending::{Bound, PurchaseFilter, PurchaseGroup, StoredPurchase},
    store_changes::SeenChange,
    task::{StoredTask, Target, TaskName},
    terms::Search,
    url::DatabaseUrl,
    writer::Listener,
};
