//! How each store is doing, and the two questions about a store that only an operator can answer.

use std::time::Duration;

use axum::{
    Json,
    extract::{Extension as Shared, Path},
    http::StatusCode,
};
use serde::{Deserialize, Serialize};
use shiponce_domain::InvalidInput;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    App, JsonBody, Role,
    auth::Private,
    shipments::{Reply, Service},
};
use crate::{
    account::{
        Store, Trouble,
        store::{CHECKS, POLLS, READS, WRITES},
    },
    clock::Time,
    ledger::LedgerError,
    order::binding::{Access, Binding, Bindings},
    problem::Problem,
};

pub(super) fn router() -> Private {
    Private::default().route(Role::Operate, routes!(resume)).route(Role::Operate, routes!(identify))
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct StoreStatus {
    pub(crate) name: String,
    /// `shopify` or `woocommerce`.
    pub(crate) kind: String,
    pub(crate) host: String,
    pub(crate) state: StoreState,
    /// What is wrong or under way, in plain words.
    pub(crate) reason: Option<String>,
    /// When a poll last reached the end of its changes.
    #[schema(format = DateTime)]
    pub(crate) last_read_at: Option<String>,
    /// How many of its orders have been listed and not yet read.
    pub(crate) orders_to_read: i64,
    /// How many orders have something to tell it.
    pub(crate) orders_to_tell: i64,
    /// It is false for a real store while the labels are tests.
    pub(crate) is_written: bool,
    #[serde(skip)]
    pub(super) last_read_age: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum StoreState {
    /// It has not answered yet.
    Connecting,
    /// Its open orders are being listed.
    FirstRead,
    Ok,
    Failing,
    /// The database was restored or copied, and an operator must resume the stores.
    Restored,
    /// Its name or host has changed, and an operator must identify it.
    Changed,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Stores {
    pub(crate) stores: Vec<StoreStatus>,
}

impl App {
    pub(super) async fn stores(&self) -> Result<Vec<StoreStatus>, LedgerError> {
        let (ledger, mut all) = (&self.runner.ledger, Vec::new());
        for store in &self.runner.accounts.stores {
            let (name, now, bindings) = (&store.rules.name, ledger.now(), ledger.world().bindings);
            let last_read_at =
                bindings.identity(&store.rules).binding().and_then(|it| it.last_read_at);
            let (state, reason) = state(store, &bindings);
            all.push(StoreStatus {
                name: name.to_string(),
                kind: store.settings.kind.clone(),
                host: store.rules.host.clone(),
                state,
                reason,
                last_read_at: last_read_at.map(|at| at.to_string()),
                last_read_age: last_read_at.map(|at| now.since(at)),
                orders_to_read: ledger.count_tasks(name, &READS, now).await?,
                orders_to_tell: ledger.count_tasks(name, &WRITES, Time(i64::MAX)).await?,
                is_written: store.rules.is_written,
            });
        }
        Ok(all)
    }
}

fn state(store: &Store, bindings: &Bindings) -> (StoreState, Option<String>) {
    let paused = [(&WRITES, "writes"), (&CHECKS, "reads"), (&READS, "reads")].into_iter().find_map(
        |(lane, calls)| {
            let Trouble::Paused(cause) = store.gate.trouble(lane)? else { return None };
            Some(format!("its {calls} keep failing: {cause}"))
        },
    );
    let failure =
        store.poll_failure.lock().as_ref().map(|it| format!("its latest poll failed: {it}"));
    let (state, reason) = match (bindings.access(&store.rules), failure.or(paused)) {
        (Access::Restored, _) => (
            StoreState::Restored,
            "the database was restored or copied, so the store is neither read nor written until an operator \
            confirms that no other copy is running"
                .into(),
        ),
        (Access::Changed(Binding { name, host, .. }), _) => {
            let name = name.as_ref().map_or("a store".into(), |name| format!("the store {name}"));
            let reason = format!(
                "the database knows {name} at {host}, so this one is neither read nor written until an \
                operator says whether it is the same"
            );
            (StoreState::Changed, reason)
        }
        (_, Some(failure)) => (StoreState::Failing, failure),
        (Access::New, _) => return (StoreState::Connecting, None),
        (Access::Bound(Binding { last_read_at: None, .. }), _) => return (StoreState::FirstRead, None),
        (Access::Bound(_), _) => {
            let refused = store.gate.last_failure(&WRITES);
            return (StoreState::Ok, refused.map(|it| format!("its latest write failed: {it}")));
        }
    };
    (state, Some(reason))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Resumption {}

/// Confirm that no other copy of the database is running
///
/// After a restore or a copy, no store is read or written until this. Orders that were placed before it and
/// arrive after it have the reason `restored`. At any other time it changes nothing.
#[utoipa::path(
    post, path = "/api/stores/resume", tag = "operators", request_body = Resumption,
    responses(
        (status = 200, description = "The stores", body = Stores),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn resume(
    Shared(app): Service,
    JsonBody(Resumption {}): JsonBody<Resumption>,
) -> Reply<Stores> {
    app.runner.ledger.resume_stores().await?;
    tracing::info!(action = "resume stores", "operator");
    Ok(Json(Stores { stores: app.stores().await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Identity {
    /// If it is, its orders go on. If not, it is read as a new store, and the old one's orders are no longer bought.
    #[schema(required)]
    same_store: Option<bool>,
}

/// Say whether a store whose name or host has changed is the same store
#[utoipa::path(
    post, path = "/api/stores/{name}/identify", tag = "operators", request_body = Identity,
    params(("name" = String, Path, description = "The store's name in the config file")),
    responses(
        (status = 200, description = "The stores", body = Stores),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn identify(
    Shared(app): Service,
    name: Result<Path<String>, axum::extract::rejection::PathRejection>,
    JsonBody(Identity { same_store }): JsonBody<Identity>,
) -> Reply<Stores> {
    let ledger = &app.runner.ledger;
    let is_same =
        same_store.ok_or_else(|| InvalidInput::new("same_store", "must be true or false"))?;
    let store = name.ok().and_then(|Path(name)| app.runner.accounts.store_named(&name));
    let store =
        store.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "no store has this name"))?;
    let bindings = ledger.refresh_bindings().await?;
    let Access::Changed(known) = bindings.identity(&store.rules) else {
        let why = "neither the name nor the host of this store is in question";
        return Err(Problem::new(StatusCode::CONFLICT, why));
    };
    ledger
        .identify_store(&store.rules, is_same.then_some(known), (&POLLS, [&READS, &WRITES]))
        .await?;
    tracing::info!(
        action = "identify store",
        store = store.rules.name.as_str(),
        is_same,
        "operator"
    );
    Ok(Json(Stores { stores: app.stores().await? }))
}
