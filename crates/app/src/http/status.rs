//! The routes that say how the service is doing.

use std::{collections::BTreeMap, sync::atomic::AtomicU64, time::Duration};

use axum::{
    Extension, Json,
    extract::State as Shared,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
};
use prometheus_client::{
    encoding::prometheus_text,
    metrics::{family::Family, gauge::Gauge},
    registry::{Registry, Unit},
};
use serde::Serialize;
use strum::VariantArray;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    App, Caller, Role, Site,
    account_status::{AccountState, AccountStatus},
    auth::Private,
    manifests::ManifestStatus,
    stores::{StoreState, StoreStatus},
};
use crate::{
    ledger::{Counts, LedgerError},
    order::{State, attention::Reason},
    pacing::lane::Lane,
    problem::Problem,
};

/// The routes that need no token.
pub(super) fn probes() -> OpenApiRouter<Site> {
    OpenApiRouter::new().routes(routes!(healthz)).routes(routes!(readyz))
}

pub(super) fn router() -> Private {
    Private::default().route(Role::Read, routes!(status)).route(Role::Read, routes!(metrics))
}

/// Whether the process is alive
#[utoipa::path(
    get, path = "/healthz", tag = "status", security(()),
    responses((status = 200, description = "It is", body = String)),
)]
async fn healthz() -> &'static str {
    "ok\n"
}

/// Whether orders can be stored and shipped
///
/// It is a 503 while the database takes no writes, once the process is stopping, and for a minute
/// after a bug made some work panic. Checkout needs none of that, so route it by `/healthz`.
#[utoipa::path(
    get, path = "/readyz", tag = "status", security(()),
    responses((status = 200, description = "They can", body = String), (status = 503, response = Problem)),
)]
async fn readyz(Shared(site): Shared<Site>) -> Result<&'static str, Problem> {
    let app = site.ready().await?;
    app.runner.ledger.check().await?;
    if app.runner.ledger.panics.is_recent() {
        return Err(Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "work panicked in the last minute; see the log",
        ));
    }
    Ok("ok\n")
}

#[derive(Serialize, ToSchema)]
struct Status {
    /// The count in each state, at most 5 s old. Settled orders are tallied as they change, here
    /// and in the metrics, so rows that you edit by hand are miscounted until the next
    /// `--restored`.
    #[schema(value_type = BTreeMap<String, i64>)]
    orders: BTreeMap<State, i64>,
    /// How many orders have duplicate shipments.
    booked_twice: i64,
    /// How many orders the carrier may have booked without saying so, whatever their state.
    in_doubt: i64,
    /// How many orders have each reason for attention.
    #[schema(value_type = BTreeMap<String, i64>)]
    attention: BTreeMap<Reason, i64>,
    manifests: ManifestStatus,
    /// The webhook receiver as this process sees it, or null if there is none.
    webhooks: Option<ReceiverStatus>,
    /// How long the longest overdue order has waited.
    oldest_due_seconds: f64,
    /// Whether any account's breaker for quotes is open in this process.
    quote_breaker_open: bool,
    /// The same for shipments.
    shipment_breaker_open: bool,
    /// When a 429's hold on this process's sends ends.
    #[schema(format = DateTime)]
    rate_limited_until: Option<String>,
    /// As this process sees them.
    accounts: Vec<AccountStatus>,
    stores: Vec<StoreStatus>,
    token: Caller,
}

#[derive(Serialize, ToSchema)]
struct ReceiverStatus {
    /// `failing` from an attempt that fails until one works, and otherwise `ok`.
    state: &'static str,
    /// Why the latest attempt failed.
    reason: Option<String>,
}

impl ReceiverStatus {
    fn of(site: &Site) -> Option<Self> {
        let reason = site.receiver.as_ref()?.last_failure.lock().clone();
        Some(Self { state: if reason.is_some() { "failing" } else { "ok" }, reason })
    }
}

/// Counts by state, and the breakers
#[utoipa::path(
    get, path = "/api/status", tag = "status",
    responses(
        (status = 200, description = "The status", body = Status),
        (status = 401, response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn status(
    Shared(site): Shared<Site>,
    Extension(token): Extension<Caller>,
) -> Result<Json<Status>, Problem> {
    let app = site.app().await?;
    let (
        Counts { by_state, booked_twice, in_doubt, attention, open_by_account },
        oldest_due_seconds,
    ) = backlog(app).await?;
    Ok(Json(Status {
        token,
        orders: by_state,
        booked_twice,
        in_doubt,
        attention,
        manifests: ManifestStatus::of(&app.runner.ledger).await?,
        webhooks: ReceiverStatus::of(&site),
        accounts: AccountStatus::of_all(&site.accounts, open_by_account),
        stores: app.stores().await?,
        oldest_due_seconds,
        quote_breaker_open: quotes_are_paused(&site),
        shipment_breaker_open: shipments_are_paused(&site),
        rate_limited_until: site
            .accounts
            .all()
            .filter_map(|account| account.gate.held_until())
            .max()
            .map(|until| until.to_string()),
    }))
}

/// Metrics for Prometheus
#[utoipa::path(
    get, path = "/metrics", tag = "status",
    responses((status = 200, description = "The text format", body = String), (status = 401, response = Problem)),
)]
async fn metrics(Shared(site): Shared<Site>) -> Result<impl IntoResponse, Problem> {
    let mut registry = Registry::with_prefix("shiponce");
    site.metrics.register(&mut registry);
    let app = site.app().await.ok();
    let panics = app.map(|app| app.runner.ledger.panics.count.clone());
    registry.register("panics", "Jobs and writes that panicked", panics.unwrap_or_default());
    let breakers = [
        ("quotes", quotes_are_paused(&site).into()),
        ("shipments", shipments_are_paused(&site).into()),
    ];
    registry.register("breaker_open", "1 while calls are paused", gauges("breaker", breakers));
    let receiver = site.receiver.clone().unwrap_or_default();
    let is_failing = gauge(receiver.last_failure.lock().is_some().into());
    registry.register("webhook_failing", "1 while the latest webhook was not heard", is_failing);
    registry.register(
        "webhook_failures",
        "Attempts that were not heard",
        receiver.failures.clone(),
    );
    registry.register(
        "webhooks_abandoned",
        "Events that were given up",
        receiver.abandoned.clone(),
    );

    // The other metrics matter most while the database is down.
    let backlog = match app {
        Some(app) if app.runner.ledger.check().await.is_ok() => backlog(app).await.ok(),
        _ => None,
    };
    let is_database_up = backlog.is_some();
    if let Some(app) = app.filter(|_| is_database_up)
        && let Ok(manifests) = ManifestStatus::of(&app.runner.ledger).await
    {
        let unknown = gauge(manifests.unknown.try_into().unwrap_or(i64::MAX));
        registry.register("manifests_unknown", "Manifests that need a person", unknown);
    }
    let states = Family::<_, Gauge>::default();
    let open = backlog.as_ref().map(|(counts, _)| counts.open_by_account.clone());
    for account in AccountStatus::of_all(&site.accounts, open.unwrap_or_default()) {
        for state in AccountState::VARIANTS {
            let labels = [("account", account.name.clone()), ("state", <&str>::from(state).into())];
            states.get_or_create(&labels).set((*state == account.state).into());
        }
    }
    registry.register("account_state", "1 for the state that each account is in", states);
    registry.register(
        "database_up",
        "1 if the database answers and takes writes",
        gauge(is_database_up.into()),
    );
    if let Some((Counts { by_state, booked_twice, in_doubt, attention, .. }, oldest_due_seconds)) =
        backlog
    {
        let by_state = by_state.into_iter().map(|(state, count)| (state.into(), count));
        registry.register("orders", "Orders by state", gauges("state", by_state));
        let attention = attention.into_iter().map(|(reason, count)| (reason.into(), count));
        let help = "Orders that need a person, by reason";
        registry.register("orders_needing_attention", help, gauges("reason", attention));
        registry.register(
            "orders_booked_twice",
            "Orders with duplicate shipments",
            gauge(booked_twice),
        );
        registry.register(
            "orders_in_doubt",
            "Orders that the carrier may have booked without saying so",
            gauge(in_doubt),
        );
        let age = Gauge::<f64, AtomicU64>::default();
        age.set(oldest_due_seconds);
        let help = "How long the longest overdue order has waited";
        registry.register_with_unit("oldest_due_order_age", help, Unit::Seconds, age);
    }

    let (is_up, ages) =
        (Family::<_, Gauge>::default(), Family::<_, Gauge<f64, AtomicU64>>::default());
    let stores = match app.filter(|_| is_database_up) {
        Some(app) => app.stores().await.unwrap_or_default(),
        None => Vec::new(),
    };
    for StoreStatus { name, state, last_read_age, .. } in stores {
        let labels = [("store", name)];
        is_up
            .get_or_create(&labels)
            .set(matches!(state, StoreState::Ok | StoreState::FirstRead).into());
        if let Some(age) = last_read_age {
            ages.get_or_create(&labels).set(age.as_secs_f64());
        }
    }
    registry.register("store_up", "1 while a store is being read", is_up);
    let help = "How long ago a poll last reached the end of a store's changes";
    registry.register_with_unit("store_last_read_age", help, Unit::Seconds, ages);

    let mut text = String::new();
    prometheus_text::encode(&mut text, &registry)
        .map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}

async fn backlog(app: &App) -> Result<(Counts, f64), LedgerError> {
    let ledger = &app.runner.ledger;
    let now = ledger.now();
    let mut age = Duration::ZERO;
    for account in app.runner.accounts.all() {
        let oldest = ledger.due(&account.name, State::Queued, now, 1).await?;
        age = oldest.iter().map(|due| now.since(due.at)).fold(age, Duration::max);
    }
    Ok((ledger.counts().await?, age.as_secs_f64()))
}

fn quotes_are_paused(site: &Site) -> bool {
    site.accounts.all().any(|account| account.quotes.breaker.is_open())
}

fn shipments_are_paused(site: &Site) -> bool {
    site.accounts.all().any(|account| account.gate.is_paused(&Lane::PURCHASES))
}

fn gauge(value: i64) -> Gauge {
    let gauge = Gauge::default();
    gauge.set(value);
    gauge
}

fn gauges(
    label: &'static str,
    values: impl IntoIterator<Item = (&'static str, i64)>,
) -> Family<[(&'static str, &'static str); 1], Gauge> {
    let family = Family::<_, Gauge>::default();
    for (name, value) in values {
        family.get_or_create(&[(label, name)]).set(value);
    }
    family
}
