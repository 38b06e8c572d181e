//! The commands that download something to print.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context, ensure};
use clap::Args;
use serde_json::json;
use shiponce_domain::OrderId;

use super::api::Api;
use crate::http::view::ShipmentView;

#[derive(Args)]
#[command(after_help = "Several labels become one PDF, or one ZPL stream.

Examples:
  shiponce shipments label A-1001 -o label.pdf
  shiponce shipments label A-1001 A-1002 A-1003 | lp")]
pub(super) struct Label {
    #[arg(required = true, value_name = "ORDER_ID")]
    order_ids: Vec<OrderId>,
    /// Only this one of an order's labels, from 1, as the carrier made it
    #[arg(short, long, value_name = "N")]
    number: Option<u16>,
    /// Only the parcels' labels, or only the customs forms
    #[arg(long, value_parser = ["labels", "forms"], conflicts_with = "number")]
    only: Option<String>,
    /// Record the orders as printed
    #[arg(long, conflicts_with = "number")]
    mark_printed: bool,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Label {
    pub(super) async fn run(self, api: &Api) -> anyhow::Result<()> {
        ensure!(
            self.output.is_some() || !io::stdout().is_terminal(),
            "a label is not text; name a file with -o"
        );
        let only = match (self.order_ids.as_slice(), self.number) {
            ([id], Some(number)) => Some((id, number)),
            ([id], None) if self.only.is_none() && !self.mark_printed => {
                let shipment: ShipmentView = api.get(&["shipments", id.as_str()], &[]).await?.value;
                (shipment.standing.labels.len() < 2 && shipment.standing.label_problem.is_none())
                    .then_some((id, 1))
            }
            (_, number) => {
                ensure!(number.is_none(), "--number goes with one order");
                None
            }
        };
        let file = match only {
            Some((id, number)) => {
                api.download(&["shipments", id.as_str(), "labels", &number.to_string()], None)
                    .await?
            }
            None => {
                let ids: Vec<_> = self.order_ids.iter().map(OrderId::as_str).collect();
                let body = json!({ "order_ids": ids, "only": self.only, "mark_printed": self.mark_printed });
                api.download(&["labels"], Some(body.to_string())).await?
            }
        };
        write(self.output, &file)
    }
}

#[derive(Args)]
#[command(after_help = "The file is a web page, which any browser prints.

Examples:
  shiponce shipments slips A-1001 A-1002 -o slips.html
  shiponce shipments pick-list A-1001 A-1002 -o pick-list.html")]
pub(super) struct Papers {
    #[arg(required = true, value_name = "ORDER_ID")]
    order_ids: Vec<OrderId>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Papers {
    pub(super) async fn run(self, api: &Api, route: &str) -> anyhow::Result<()> {
        let ids: Vec<_> = self.order_ids.iter().map(OrderId::as_str).collect();
        let body = json!({ "order_ids": ids }).to_string();
        write(self.output, &api.download(&[route], Some(body)).await?)
    }
}

pub(in crate::cli) fn write(output: Option<PathBuf>, file: &[u8]) -> anyhow::Result<()> {
    match output {
        Some(path) => {
            std::fs::write(&path, file).with_context(|| format!("cannot write {}", path.display()))
        }
        None => Ok(io::stdout().write_all(file)?),
    }
}
