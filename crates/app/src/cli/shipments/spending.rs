//! What labels have cost: the totals, and the purchases behind them.

use std::io::{self, IsTerminal};

use anyhow::ensure;
use clap::{Args, ValueEnum};

use super::{api::Api, filters::filled, render::table};
use crate::http::{
    purchases::{Purchase, Purchases},
    spending::{Spending, Total},
};

#[derive(Args)]
#[command(next_help_heading = "Filters")]
struct Period {
    /// The first day, as 2026-12-01, or a time with its offset [default: from the beginning]
    #[arg(long, value_name = "DAY", value_parser = filled)]
    since: Option<String>,
    /// The last day, which is included, or a time, which is not
    #[arg(long, value_name = "DAY", value_parser = filled)]
    until: Option<String>,
    /// Only labels that were bought through this account
    #[arg(long, value_name = "ACCOUNT", value_parser = filled)]
    via: Option<String>,
}

impl Period {
    /// Its parameters and those of `more` that are set.
    fn query<'a>(
        &'a self,
        more: &[(&'static str, Option<&'a str>)],
    ) -> Vec<(&'static str, &'a str)> {
        let own = [("since", &self.since), ("until", &self.until), ("account", &self.via)];
        let all =
            own.map(|(name, value)| (name, value.as_deref())).into_iter().chain(more.to_vec());
        all.filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  shiponce shipments spending --since 2026-12-01 --until 2026-12-31
  shiponce shipments spending --by day --via ups")]
pub(super) struct Totals {
    /// What each line stands for
    #[arg(long, default_value = "service")]
    by: Grouping,
    #[command(flatten)]
    period: Period,
}

#[derive(Clone, Copy, ValueEnum)]
enum Grouping {
    Day,
    Account,
    Service,
}

impl Totals {
    pub(super) async fn run(self, api: &Api, as_json: bool) -> anyhow::Result<()> {
        let totals = api.get(&["spending"], &self.period.query(&[])).await?;
        totals.show(as_json, |spending| render_totals(spending, self.by))
    }
}

fn render_totals(spending: &Spending, by: Grouping) -> String {
    let Spending { total, days, accounts, services, refunds_owed } = spending;
    let (heading, groups): (_, Vec<_>) = match by {
        Grouping::Day => ("DAY", days.iter().map(|it| (it.day.clone(), &it.total)).collect()),
        Grouping::Account => {
            ("ACCOUNT", accounts.iter().map(|it| (it.account.clone(), &it.total)).collect())
        }
        Grouping::Service => {
            let name = |account: &String, service: Option<&String>| {
                service.map_or(account.clone(), |service| format!("{account}/{service}"))
            };
            let named =
                services.iter().map(|it| (name(&it.account, it.service.as_ref()), &it.total));
            ("SERVICE", named.collect())
        }
    };
    let header = [heading, "LABELS", "CURRENCY", "COST", "REFUNDED", "NET"].map(String::from);
    let rows =
        groups.into_iter().chain([("total".into(), total)]).flat_map(|(name, it)| lines(name, it));
    let mut text = match total.labels {
        0 => "No label was bought.".into(),
        _ => table([header].into_iter().chain(rows)),
    };
    let unconfirmed =
        total.amounts.iter().filter(|it| it.unconfirmed.contains(|c| ('1'..='9').contains(&c)));
    let unconfirmed: Vec<_> =
        unconfirmed.map(|it| format!("{} {}", it.unconfirmed, it.currency)).collect();
    if !unconfirmed.is_empty() {
        text += &format!(
            "\n\nThe net includes {} for voided labels whose refund is unknown.",
            unconfirmed.join(" and ")
        );
    }
    if refunds_owed.labels > 0 {
        let known = refunds_owed.amounts.iter().map(|it| format!("{} {}", it.owed, it.currency));
        let unknown = (refunds_owed.unknown_cost > 0)
            .then(|| format!("{} of unknown cost", refunds_owed.unknown_cost));
        text += &format!(
            "\n\nRefunds still owed, from any day: {}. List them with: shiponce shipments purchases --refund pending",
            known.chain(unknown).collect::<Vec<_>>().join(" and ")
        );
    }
    text
}

/// A line for each currency, and one for the labels of unknown cost.
fn lines(name: String, total: &Total) -> Vec<[String; 6]> {
    let known = total
        .amounts
        .iter()
        .map(|it| (it.labels, [&*it.currency, &it.cost, &it.refunded, &it.net]));
    let unknown = (total.unknown_cost > 0).then_some((total.unknown_cost, ["", "unknown", "", ""]));
    let line = |(labels, [currency, cost, refunded, net]): (i64, [&str; 4])| {
        [&name, &labels.to_string(), currency, cost, refunded, net].map(String::from)
    };
    known.chain(unknown).map(line).collect()
}

#[derive(Args)]
#[command(after_help = "Examples:
  shiponce shipments purchases --refund pending
  shiponce shipments purchases --since 2026-12-01 --csv > purchases.csv")]
pub(super) struct Rows {
    /// Print every match as CSV
    #[arg(long, conflicts_with_all = ["xlsx", "limit"])]
    csv: bool,
    /// Write every match as an Excel workbook
    #[arg(long, conflicts_with = "limit")]
    xlsx: bool,
    /// At most 500 [default: 100]
    #[arg(long, value_parser = filled)]
    limit: Option<String>,
    /// The cursor that the previous page gave
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
    #[command(flatten)]
    period: Period,
    /// Only voided labels whose refund is pending, granted, refused or unknown
    #[arg(long, value_name = "STATE", value_parser = filled)]
    refund: Option<String>,
}

impl Rows {
    pub(super) async fn run(self, api: &Api, as_json: bool) -> anyhow::Result<()> {
        ensure!(
            !self.xlsx || !io::stdout().is_terminal(),
            "a workbook is not text; add > purchases.xlsx"
        );
        let format = self.csv.then_some("csv").or(self.xlsx.then_some("xlsx"));
        let query = self.period.query(&[
            ("refund", self.refund.as_deref()),
            ("limit", self.limit.as_deref()),
            ("after", self.after.as_deref()),
            ("format", format),
        ]);
        if format.is_some() {
            return api.print(&["purchases"], &query).await;
        }
        api.get(&["purchases"], &query).await?.show(as_json, render_page)
    }
}

fn render_page(Purchases { purchases, next }: &Purchases) -> String {
    if purchases.is_empty() {
        return "No purchase matches.".into();
    }
    let header =
        ["DAY", "ORDER", "ACCOUNT", "SERVICE", "SHIPMENT", "COST", "REFUND"].map(String::from);
    let row = |it: &Purchase| {
        let cost = it.cost.as_ref().map(|it| format!("{} {}", it.amount, it.currency));
        [
            it.day.as_str(),
            &it.order_id,
            &it.account,
            it.service.as_deref().unwrap_or_default(),
            &it.shipment_id,
            cost.as_deref().unwrap_or("unknown"),
            it.refund.map_or("", Into::into),
        ]
        .map(String::from)
    };
    let more = next.as_ref().map(|cursor| format!("\n\nFor the next page, add --after {cursor}"));
    table([header].into_iter().chain(purchases.iter().map(row))) + &more.unwrap_or_default()
}
