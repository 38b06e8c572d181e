//! Carries out a `shipments` command.

use std::io::{self, IsTerminal};

use anyhow::{bail, ensure};
use reqwest::Method;
use serde_json::{Value, json};
use shiponce_domain::OrderId;

use super::{
    Action, Seen,
    api::Api,
    bulk::{Bulk, Selection},
    buy,
    details::DetailFlags,
    file, render, returns, track,
};
use crate::{
    cli::plain,
    http::{listing::Page, shipments::Pruned},
    order::State,
};

impl Action {
    pub(super) async fn run(self, api: &Api, as_json: bool) -> anyhow::Result<()> {
        let act = async |id: &OrderId, action, body: Value| {
            api.post(&["shipments", id.as_str(), action], body.to_string()).await
        };
        let shipment = match self {
            Self::Submit { file: Some(path), dry_run, draft, wait, .. } => {
                let bytes = file::read(&path)?;
                match (file::is_json(&path, &bytes), dry_run) {
                    (true, false) if draft => {
                        bail!("--draft does not go with JSON; put \"draft\":true in it")
                    }
                    (true, false) => api.waiting(wait.wait).post(&["shipments"], bytes).await,
                    (true, true) => bail!("--dry-run takes a CSV file, and this one is JSON"),
                    (false, false) => return file::submit(api, &bytes, draft, as_json).await,
                    (false, true) => return file::preview(api, bytes, draft, as_json).await,
                }
            }
            Self::Submit { order_id, details, draft, parent, wait, .. } => {
                let mut body = details.over(&Value::Null)?;
                body.insert("order_id".into(), order_id.as_ref().map(OrderId::as_str).into());
                body.insert("draft".into(), draft.into());
                body.extend(parent.map(|id| ("parent".into(), id.as_str().into())));
                api.waiting(wait.wait).post(&["shipments"], serde_json::to_vec(&body)?).await
            }
            Self::Return { order_id, own_id, wait, details } => {
                let body = returns::body(api, &order_id, own_id, &details).await?;
                api.waiting(wait.wait).post(&["shipments"], body.to_string()).await
            }
            Self::Edit { order_id, seen, details } => {
                let body = patch(api, &order_id, &details, &seen).await?.to_string();
                api.call(Method::PATCH, &["shipments", order_id.as_str()], &[], body.into()).await
            }
            Self::Buy { selection, details, seen, wait } => {
                let [id] = selection.order_ids.as_slice() else {
                    seen.refuse_for_many()?;
                    ensure!(
                        details.over(&Value::Null)?.is_empty(),
                        "a change goes with one order id"
                    );
                    return buy::many(api, &selection, as_json).await;
                };
                let body = patch(api, id, &details, &seen).await?.to_string();
                api.waiting(wait.wait).post(&["shipments", id.as_str(), "buy"], body).await
            }
            Self::Slips(papers) => return papers.run(api, "slips").await,
            Self::PickList(papers) => return papers.run(api, "pick-list").await,
            Self::List { filters, newest, limit, after } => {
                let (limit, after) = (limit.to_string(), after.unwrap_or_default());
                let mut query = filters.query();
                query.extend([("limit", &*limit), ("after", &after)]);
                query.extend(newest.then_some(("order", "newest")));
                return api.get(&["shipments"], &query).await?.show(as_json, page);
            }
            Self::Export { filters, xlsx } => {
                ensure!(
                    !xlsx || !io::stdout().is_terminal(),
                    "a workbook is not text; add > shipments.xlsx"
                );
                let format = if xlsx { "xlsx" } else { "csv" };
                let query = [filters.query(), vec![("format", format)]].concat();
                return api.print(&["shipments"], &query).await;
            }
            Self::Spending(totals) => return totals.run(api, as_json).await,
            Self::Purchases(rows) => return rows.run(api, as_json).await,
            Self::Show { order_id } => api.get(&["shipments", order_id.as_str()], &[]).await,
            Self::Track { order_id } => {
                let journeys = api.get(&["shipments", order_id.as_str(), "tracking"], &[]).await?;
                return journeys.show(as_json, track::render);
            }
            Self::Retry { selection, details, seen } => {
                let Selection { order_ids, filters, .. } = &selection;
                let [id] = order_ids.as_slice() else {
                    seen.refuse_for_many()?;
                    ensure!(
                        details.over(&Value::Null)?.is_empty(),
                        "a correction goes with one order id"
                    );
                    let is_possible = filters.state.is_none_or(State::can_be_retried);
                    ensure!(is_possible, "--state must be rejected, failed or cancelled");
                    // Otherwise it would buy a label for every cancelled or voided order that matches.
                    let is_narrow =
                        !order_ids.is_empty() || filters.state.is_some() || filters.needs_person;
                    ensure!(
                        is_narrow,
                        "add --state or --needs-person, to say which orders to retry"
                    );
                    return Bulk::retry().run(api, &selection, as_json).await;
                };
                act(id, "retry", patch(api, id, &details, &seen).await?).await
            }
            Self::Resolve {
                order_ids,
                shipment_id,
                account,
                not_shipped,
                tracking_number,
                label_url,
                if_version,
            } => {
                let is_one_each = if_version.is_empty() || if_version.len() == order_ids.len();
                ensure!(is_one_each, "--if-version needs one version for each order id");
                let [id] = &*order_ids else {
                    ensure!(not_shipped, "--shipment-id goes with one order id");
                    return Bulk::not_shipped()
                        .on_checked(api, &order_ids, &if_version, as_json)
                        .await;
                };
                let body = json!({
                    "shipment_id": shipment_id, "account": account, "not_shipped": not_shipped,
                    "version": if_version.first(),
                    "tracking_number": tracking_number, "label_url": label_url,
                });
                act(id, "resolve", body).await
            }
            Self::Cancel { selection, seen } => {
                let [id] = &*selection.order_ids else {
                    seen.refuse_for_many()?;
                    return Bulk::cancel().run(api, &selection, as_json).await;
                };
                act(id, "cancel", json!({ "version": seen.if_version })).await
            }
            Self::Label(label) => return label.run(api).await,
            Self::Void { order_ids, shipment_id, account, already_voided, seen } => {
                let [id] = &*order_ids else {
                    seen.refuse_for_many()?;
                    ensure!(
                        shipment_id.or(account).is_none(),
                        "--shipment-id and --account go with one order id"
                    );
                    return Bulk::void(already_voided).on_named(api, &order_ids, as_json).await;
                };
                let body = json!({
                    "shipment_id": shipment_id, "account": account,
                    "already_voided": already_voided, "version": seen.if_version,
                });
                act(id, "void", body).await
            }
            Self::Replace { order_id, shipment_id, details, seen } => {
                let current: Value = api.get(&["shipments", order_id.as_str()], &[]).await?.value;
                let mut body = Value::from(details.over(&current)?);
                body["version"] = seen.if_version.map_or(current["version"].clone(), Value::from);
                body["shipment_id"] = shipment_id.into();
                act(&order_id, "replace", body).await
            }
            Self::Dismiss { order_id, reasons, seen } => {
                let body = json!({ "reasons": reasons, "version": seen.if_version });
                act(&order_id, "dismiss", body).await
            }
            Self::Prune { older_than } => {
                let reply =
                    api.post(&["prune"], json!({ "older_than": older_than }).to_string()).await?;
                return reply.show(as_json, |Pruned { pruned }| {
                    format!("Erased the personal data of {pruned} orders.")
                });
            }
        };
        shipment?.show(as_json, render::one)
    }
}

/// The body that changes what the flags name. The fields beside those come from the version that it names.
async fn patch(
    api: &Api,
    id: &OrderId,
    details: &DetailFlags,
    seen: &Seen,
) -> anyhow::Result<Value> {
    let current: Value = api.get(&["shipments", id.as_str()], &[]).await?.value;
    let mut body = Value::from(details.over(&current)?);
    body["version"] = seen.if_version.map_or(current["version"].clone(), Value::from);
    Ok(body)
}

fn page(Page { shipments, damaged, next }: &Page) -> String {
    let parts = [
        Some(if shipments.is_empty() { "No orders.".into() } else { render::list(shipments) }),
        (!damaged.is_empty()).then(|| {
            format!("Damaged in the database, and not shown: {}", plain(&damaged.join(", ")))
        }),
        next.as_ref().map(|next| format!("There are more: add --after {next}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}
