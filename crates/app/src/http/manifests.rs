//! The routes that close a day, and that show and resolve manifests.

use axum::{
    Json,
    extract::{Extension as Shared, Path, RawQuery, rejection::PathRejection},
    http::StatusCode,
};
use serde::{Deserialize, Serialize};
use shiponce_domain::InvalidInput;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::{
    App, JsonBody, Role,
    auth::Private,
    details::{AddressBody, Origin},
    listing,
    shipments::{Reply, Service},
};
use crate::{
    json::{NameOr, Text},
    ledger::{Ledger, LedgerError},
    manifest::{Manifest, ManifestState, day::Day},
    order::{attention::Reason, details::Details, rules::Directory, ship_date},
    problem::Problem,
    query::Parameters,
    shipment::manifest::CloseDay,
};

pub(super) type Id = Result<Path<String>, PathRejection>;

pub(super) fn router() -> Private {
    Private::default()
        .route(Role::Ship, routes!(close_day))
        .route(Role::Read, routes!(list_manifests))
        .route(Role::Read, routes!(show_manifest))
        .route(Role::Operate, routes!(resolve_manifest))
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Manifest)]
pub(crate) struct ManifestView {
    pub(crate) id: String,
    pub(crate) state: ManifestState,
    pub(crate) account: String,
    /// Null for the profile's own origin.
    #[schema(value_type = Option<Origin>)]
    pub(crate) from: Option<NameOr<AddressBody>>,
    #[schema(format = Date)]
    pub(crate) ship_date: String,
    /// The orders whose labels are on it, or would have been.
    pub(crate) order_ids: Vec<String>,
    /// The orders whose labels the carrier left off its forms. They are free for another manifest.
    pub(crate) left_out: Vec<String>,
    /// What there is to print.
    pub(crate) forms: Vec<FormView>,
    /// Why it is `refused` or `unknown`, or what last went wrong while it is `pending`.
    pub(crate) reason: Option<String>,
    /// The start of the carrier's answer.
    pub(crate) carrier_message: Option<String>,
    /// `unknown` and `restored`, where they hold.
    pub(crate) attention: Vec<Reason>,
    #[schema(format = DateTime)]
    pub(crate) created_at: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = ManifestForm)]
pub(crate) struct FormView {
    /// The carrier's id or number.
    pub(crate) id: Option<String>,
    /// Why it has no file.
    pub(crate) problem: Option<String>,
}

impl From<Manifest> for ManifestView {
    fn from(manifest: Manifest) -> Self {
        let ids = |is_left_out| {
            let entries = manifest.entries.iter().filter(|it| it.is_left_out == is_left_out);
            entries.map(|it| it.order_id.to_string()).collect()
        };
        let (state, order_ids, left_out) = (manifest.state(), ids(false), ids(true));
        let attention = [
            (Reason::Unknown, state == ManifestState::Unknown),
            (Reason::Restored, manifest.is_restored),
        ];
        let forms =
            manifest.forms.into_iter().map(|it| FormView { id: it.id, problem: it.problem });
        Self {
            id: manifest.id,
            state,
            account: manifest.account.to_string(),
            from: manifest.origin.map(|from| from.map(Into::into)),
            ship_date: manifest.ship_date.to_string(),
            order_ids,
            left_out,
            forms: forms.collect(),
            reason: manifest.reason,
            carrier_message: manifest.carrier_message,
            attention: attention
                .into_iter()
                .filter_map(|(it, holds)| holds.then_some(it))
                .collect(),
            created_at: manifest.created_at.to_string(),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Closing {
    /// It may be left out while there is only one.
    #[schema(value_type = Option<String>)]
    account: Option<Text>,
    /// The default is the account's own origin.
    #[schema(value_type = Option<Origin>)]
    from: Option<NameOr<AddressBody>>,
    /// Only an origin without a time zone can have two dates open. The default is the later one.
    #[schema(value_type = Option<String>, format = Date)]
    ship_date: Option<Text>,
}

/// Put today's labels of an account and an origin on a manifest
#[utoipa::path(
    post, path = "/api/manifests", tag = "manifests", request_body = Closing,
    responses(
        (status = 202, description = "The manifest is on disk", body = ManifestView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn close_day(
    Shared(app): Service,
    JsonBody(Closing { account, from, ship_date }): JsonBody<Closing>,
) -> Result<(StatusCode, Json<ManifestView>), Problem> {
    let (ledger, accounts) = (&app.runner.ledger, &*app.runner.accounts);
    let account = match account.as_ref().map(|it| it.as_str().trim()).filter(|it| !it.is_empty()) {
        Some(name) => accounts.named(&name.to_ascii_lowercase())?,
        None if accounts.others.is_empty() => &accounts.first,
        None => return Err(InvalidInput::new("account", "is required").into()),
    };
    let (name, conflict) = (&account.name, |why| Problem::new(StatusCode::CONFLICT, why));
    let place = Details { from: from.map(|from| from.map(Into::into)), ..Details::default() };
    let origin = accounts.origin(&accounts.reader().normalise(&place)?, name)?;
    if let Err(why) = account.gateway().manifest_limits() {
        return Err(conflict(format!("the account {name} has nothing to close, because {why}")));
    }
    let date = ship_date.as_ref().map(Text::as_str).filter(|it| !it.trim().is_empty());
    let date = date.map(ship_date::read).transpose()?;
    let mut day = ledger.day(name, 0).await?;
    let added = match day.take_close(&origin, date) {
        Some(close) => ledger.add_manifest(close).await?,
        None => None,
    };
    let manifest = added.ok_or_else(|| conflict(nothing_to_close(&day)))?;
    tracing::info!(id = manifest.id, action = "close", labels = manifest.entries.len(), "operator");
    // If this fails, the sweep adds the task.
    let task = CloseDay::owed(manifest.id.clone(), name, ledger.now()).stored(None, ledger.now());
    let _ = ledger.ensure_task(task).await;
    Ok((StatusCode::ACCEPTED, Json(manifest.into())))
}

fn nothing_to_close(Day { closes, held_back, missed, later }: &Day) -> String {
    let others = [
        (closes.iter().map(|it| it.entries.len()).sum(), "for another `from` or `ship_date`"),
        (*later, "with a later ship date"),
        (missed.len(), "whose ship date has passed"),
        (held_back.len(), "held back, as the end of the day shows"),
    ];
    let others = others.into_iter().filter(|(count, _)| *count > 0);
    others.fold(
        "there is nothing to close: no label of this account and origin that ships today is waiting for a manifest".into(),
        |all, (count, which)| format!("{all}; there are {count} {which}"),
    )
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct ManifestPage {
    /// The newest first.
    pub(crate) manifests: Vec<ManifestView>,
    /// The cursor for `after`, or null on the last page.
    pub(crate) next: Option<String>,
}

/// List manifests
#[utoipa::path(
    get, path = "/api/manifests", tag = "manifests",
    params(
        ("state" = Option<ManifestState>, Query),
        ("limit" = Option<u64>, Query, minimum = 1, format = "integer", description = "20 by default; more than 100 gives 100"),
        ("after" = Option<String>, Query, description = "The previous page's `next`"),
    ),
    responses(
        (status = 200, description = "One page", body = ManifestPage),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn list_manifests(Shared(app): Service, RawQuery(query): RawQuery) -> Reply<ManifestPage> {
    let given = Parameters::read(query.as_deref(), &["state", "limit", "after"])?;
    let state = given.get("state").map(|text| text.trim().parse()).transpose();
    let state = state
        .map_err(|_| InvalidInput::new("state", "must be pending, done, refused or unknown"))?;
    let limit = listing::limit(query.as_deref())?.unwrap_or(20).min(100);
    let mut found = app.runner.ledger.manifests(state, given.get("after"), limit + 1).await?;
    let has_more = found.len() > limit as usize;
    found.truncate(limit as usize);
    let next = found.last().filter(|_| has_more).map(|last| last.id.clone());
    Ok(Json(ManifestPage { manifests: found.into_iter().map(Into::into).collect(), next }))
}

/// Show a manifest
#[utoipa::path(
    get, path = "/api/manifests/{id}", tag = "manifests", params(("id" = String, Path)),
    responses(
        (status = 200, description = "The manifest", body = ManifestView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn show_manifest(Shared(app): Service, id: Id) -> Reply<ManifestView> {
    Ok(Json(app.manifest(id).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ManifestFinding {
    /// `true` if the carrier has the manifest, which then keeps its labels. `false` frees them.
    /// Where its forms list only some of its labels, this is about the others.
    #[schema(required, value_type = bool)]
    made: Option<bool>,
}

/// Say whether the carrier made an unknown manifest, once you have checked there
#[utoipa::path(
    post, path = "/api/manifests/{id}/resolve", tag = "manifests", params(("id" = String, Path)),
    request_body = ManifestFinding,
    responses(
        (status = 200, description = "The manifest", body = ManifestView),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn resolve_manifest(
    Shared(app): Service,
    id: Id,
    JsonBody(ManifestFinding { made }): JsonBody<ManifestFinding>,
) -> Reply<ManifestView> {
    let Path(id) = id.map_err(|_| no_such_manifest())?;
    let cause = "is required: true if the carrier has the manifest, and false if it does not";
    let is_made = made.ok_or_else(|| InvalidInput::new("made", cause))?;
    let by =
        app.caller.as_ref().map_or("an operator".into(), |it| format!("the token {}", it.name));
    let resolved = app.runner.ledger.edit_manifest(&id, |it, _| it.resolve(is_made, &by)).await?;
    let (allowed, manifest) = resolved.ok_or_else(no_such_manifest)?;
    allowed?;
    tracing::info!(id, action = "resolve", state = %manifest.state(), "operator");
    Ok(Json(manifest.into()))
}

impl App {
    pub(super) async fn manifest(&self, id: Id) -> Result<Manifest, Problem> {
        let Path(id) = id.map_err(|_| no_such_manifest())?;
        self.runner.ledger.manifest(&id).await?.ok_or_else(no_such_manifest)
    }
}

fn no_such_manifest() -> Problem {
    Problem::new(StatusCode::NOT_FOUND, "there is no manifest with this id")
}

/// The manifests that are not settled.
#[derive(Serialize, ToSchema)]
pub(super) struct ManifestStatus {
    pending: usize,
    pub(super) unknown: usize,
    /// The ids of the unknown ones.
    needs_person: Vec<String>,
}

impl ManifestStatus {
    pub(super) async fn of(ledger: &Ledger) -> Result<Self, LedgerError> {
        let pending = ledger.manifests_in(ManifestState::Pending).await?.len();
        let unknown = ledger.manifests_in(ManifestState::Unknown).await?;
        let needs_person: Vec<_> = unknown.into_iter().map(|(id, _)| id).collect();
        Ok(Self { pending, unknown: needs_person.len(), needs_person })
    }
}
