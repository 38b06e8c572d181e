//! One action on many orders: those that are named, or all that pass the filters.

use anyhow::{bail, ensure};
use clap::Args;
use futures_util::{StreamExt, stream};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use shiponce_domain::OrderId;

use super::{
    api::{Api, Refused},
    filters::Filters,
    progress::Progress,
    render,
};
use crate::{
    cli::print,
    http::{listing::Page, view::ShipmentView},
    order::State,
    outbox::announcement::Standing,
};

/// How many requests are in flight.
const AT_ONCE: usize = 16;

// The orders that are named, or if there are none, all that pass the filters.
#[derive(Args)]
pub(super) struct Selection {
    // Without `help_heading` it would be listed under the heading of the flags before it.
    #[arg(value_name = "ORDER_ID", help_heading = None)]
    #[arg(required_unless_present = "Filters", conflicts_with = "Filters")]
    pub(super) order_ids: Vec<OrderId>,
    #[command(flatten)]
    pub(super) filters: Filters,
    /// Act on all that match. Without it, any filter but --state only lists them. With filters,
    /// retry needs --state or --needs-person
    #[arg(long)]
    pub(super) yes: bool,
}

pub(super) struct Bulk {
    route: &'static str,
    /// As in "Retried 12 orders".
    done: &'static str,
    body: Value,
}

/// How it went for the orders so far.
struct Tally {
    progress: Progress,
    done: u64,
    refused: Vec<String>,
}

impl Bulk {
    pub(super) fn retry() -> Self {
        Self { route: "retry", done: "retried", body: json!({}) }
    }

    pub(super) fn buy() -> Self {
        Self { route: "buy", done: "queued", body: json!({}) }
    }

    pub(super) fn cancel() -> Self {
        Self { route: "cancel", done: "cancelled", body: json!({}) }
    }

    pub(super) fn void(is_already_voided: bool) -> Self {
        let done = if is_already_voided { "voided" } else { "voiding" };
        Self { route: "void", done, body: json!({ "already_voided": is_already_voided }) }
    }

    pub(super) fn not_shipped() -> Self {
        Self { route: "resolve", done: "resolved", body: json!({ "not_shipped": true }) }
    }

    pub(super) async fn run(
        self,
        api: &Api,
        Selection { order_ids, filters, yes }: &Selection,
        as_json: bool,
    ) -> anyhow::Result<()> {
        let is_state_alone = filters.query().iter().all(|(name, _)| *name == "state");
        match order_ids.as_slice() {
            [] if !yes && !is_state_alone => self.ask_to_confirm(api, filters).await,
            [] => self.on_matches(api, filters, as_json).await,
            ids => self.on_named(api, ids, as_json).await,
        }
    }

    /// Acts on each order only if it still has the version at which the operator checked it.
    pub(super) async fn on_checked(
        self,
        api: &Api,
        ids: &[OrderId],
        versions: &[i64],
        as_json: bool,
    ) -> anyhow::Result<()> {
        let mut tally = self.tally(Some(ids.len()));
        for (id, version) in ids.iter().zip(versions) {
            tally.add(id.to_string(), self.act_at(api, id.as_str(), *version).await)?;
        }
        self.report(tally, None, as_json)
    }

    pub(super) async fn on_named(
        self,
        api: &Api,
        ids: &[OrderId],
        as_json: bool,
    ) -> anyhow::Result<()> {
        let mut tally = self.tally(Some(ids.len()));
        let act = async |id: &OrderId| {
            let shown = api.get::<ShipmentView>(&["shipments", id.as_str()], &[]).await;
            (id.to_string(), async { self.act(api, &shown?.value.standing).await }.await)
        };
        let mut results = stream::iter(ids).map(act).buffered(AT_ONCE);
        while let Some((id, result)) = results.next().await {
            tally.add(id, result)?;
        }
        self.report(tally, None, as_json)
    }

    async fn ask_to_confirm(self, api: &Api, filters: &Filters) -> anyhow::Result<()> {
        let query = [filters.query(), vec![("limit", "20")]].concat();
        let Page { shipments, next, .. } = api.get(&["shipments"], &query).await?.value;
        ensure!(!shipments.is_empty(), "no order matches");
        let more = if next.is_some() { ", and more that match" } else { "" };
        bail!(
            "nothing was done; add --yes to {} these{more}:\n{}",
            self.route,
            render::list(&shipments)
        )
    }

    async fn on_matches(self, api: &Api, filters: &Filters, as_json: bool) -> anyhow::Result<()> {
        let mut tally = self.tally(None);
        // The cursor only moves on, so an order that is rejected again meanwhile is not retried twice.
        let mut after = Some(String::new());
        while let Some(cursor) = after {
            let query = [filters.query(), vec![("limit", "200"), ("after", &cursor)]].concat();
            let page = api.get::<Page>(&["shipments"], &query).await?.value;
            let act = async |ShipmentView { standing, .. }: &ShipmentView| {
                (standing.order_id.clone(), self.act(api, standing).await)
            };
            let mut results = stream::iter(&page.shipments).map(act).buffered(AT_ONCE);
            while let Some((id, result)) = results.next().await {
                tally.add(id, result)?;
            }
            after = page.next.clone();
        }
        self.report(tally, filters.state, as_json)
    }

    fn tally(&self, total: Option<usize>) -> Tally {
        Tally { progress: Progress::new(self.done, total), done: 0, refused: Vec::new() }
    }

    async fn act(&self, api: &Api, seen: &Standing) -> anyhow::Result<()> {
        self.act_at(api, &seen.order_id, seen.version).await
    }

    async fn act_at(&self, api: &Api, order_id: &str, version: i64) -> anyhow::Result<()> {
        let mut body = self.body.clone();
        body["version"] = version.into();
        api.post::<IgnoredAny>(&["shipments", order_id, self.route], body.to_string())
            .await
            .map(drop)
    }

    fn report(&self, tally: Tally, state: Option<State>, as_json: bool) -> anyhow::Result<()> {
        let Tally { progress, done, refused } = tally;
        drop(progress);
        if as_json {
            print(json!({ self.done: done, "refused": refused }))?;
        } else {
            let (initial, rest) = self.done.split_at(1);
            let state = state.map(|state| format!(" {state}")).unwrap_or_default();
            print(format_args!("{}{rest} {done}{state} orders.", initial.to_uppercase()))?;
        }
        ensure!(refused.is_empty(), "could not {} {} orders", self.route, refused.len());
        Ok(())
    }
}

impl Tally {
    /// A refusal of one order is noted. Any other failure would meet the rest too, so it stops the work.
    fn add(&mut self, id: String, result: anyhow::Result<()>) -> anyhow::Result<()> {
        match result {
            Ok(()) => self.done += 1,
            Err(error) if error.downcast_ref().is_some_and(Refused::is_about_the_order) => {
                self.progress.say(format_args!("{id}: {error}"));
                self.refused.push(id);
            }
            Err(error) => {
                return Err(error.context(format!(
                    "stopped after {} orders; run it again to go on",
                    self.done
                )));
            }
        }
        self.progress.advance();
        Ok(())
    }
}
