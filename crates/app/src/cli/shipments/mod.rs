//! `shiponce shipments`, which works through the HTTP API and never opens the database.

pub(super) mod api;
mod bulk;
mod buy;
mod details;
mod file;
mod filters;
pub(super) mod label;
mod progress;
pub(super) mod render;
mod returns;
mod run;
mod spending;
mod track;

use std::path::PathBuf;

use anyhow::ensure;
use clap::{ArgGroup, Args, Subcommand};
use shiponce_domain::OrderId;

use self::{
    api::{Api, ApiSettings, Refused},
    bulk::Selection,
    details::DetailFlags,
    filters::Filters,
};
use super::print;
use crate::order::attention::Reason;

#[derive(Args)]
#[command(after_help = "Examples:
  shiponce shipments list --state unknown
  shiponce shipments show A-1001
  shiponce shipments retry --state rejected")]
pub(super) struct Shipments {
    #[command(subcommand)]
    action: Action,
    /// Print the API's JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    api: ApiSettings,
}

#[derive(Subcommand)]
enum Action {
    /// Submit an order, or a spreadsheet of them. Submitting again is harmless
    #[command(after_help = "Examples:
  shiponce shipments submit A-1001 --postal-code 100-0001 --line1 千代田1-1 --grams 500
  shiponce shipments submit --file order.json
  shiponce shipments submit --file orders.csv --dry-run")]
    Submit {
        #[arg(required_unless_present = "file")]
        order_id: Option<OrderId>,
        /// A CSV file or a workbook of orders, or the API's JSON body for one; - for standard input
        #[arg(long, conflicts_with_all = ["order_id", "DetailFlags"])]
        file: Option<PathBuf>,
        /// Check the spreadsheet against the service, and submit nothing
        #[arg(long, requires = "file", conflicts_with = "order_id")]
        dry_run: bool,
        /// Store it as a draft, and buy nothing
        #[arg(long)]
        draft: bool,
        /// The order that it splits or replaces, whose addresses it takes
        #[arg(long, value_name = "ORDER_ID", conflicts_with = "file")]
        parent: Option<OrderId>,
        #[command(flatten)]
        wait: Wait,
        #[command(flatten)]
        details: DetailFlags,
    },
    /// Buy a label with which an order's customer sends it back. Asking again is harmless
    #[command(
        after_help = "It takes the order's account, parcels and items, unless flags give others.
Flags for an address say where the parcel goes back to.

Example:
  shiponce shipments return A-1001 --wait 10
  shiponce shipments label A-1001-return -o return.pdf"
    )]
    Return {
        order_id: OrderId,
        /// The return's own order id [default: ORDER_ID-return]
        #[arg(long = "as", value_name = "ID")]
        own_id: Option<OrderId>,
        #[command(flatten)]
        wait: Wait,
        #[command(flatten)]
        details: DetailFlags,
    },
    /// Change a draft
    #[command(after_help = "A flag changes one field and keeps the rest. An empty value clears it.

Example:
  shiponce shipments edit A-1001 --postal-code 530-0001")]
    Edit {
        order_id: OrderId,
        #[command(flatten)]
        seen: Seen,
        #[command(flatten)]
        details: DetailFlags,
    },
    /// Buy drafts. For several, it only gives the estimated total until you add --yes
    #[command(after_help = "Examples:
  shiponce shipments buy A-1001 --grams 740 --wait 10
  shiponce shipments buy --state draft --yes")]
    Buy {
        #[command(flatten)]
        seen: Seen,
        #[command(flatten)]
        wait: Wait,
        #[command(flatten)]
        details: DetailFlags,
        #[command(flatten)]
        selection: Selection,
    },
    /// Download packing slips, each with the barcode that the packing desk scans
    Slips(label::Papers),
    /// Download one list of the items of some orders
    PickList(label::Papers),
    /// List or search orders, oldest first
    #[command(after_help = "Examples:
  shiponce shipments list --needs-person
  shiponce shipments list --search 1Z999 --newest")]
    List {
        /// Put the latest submission first
        #[arg(long)]
        newest: bool,
        /// At most 500
        #[arg(long, default_value_t = 100)]
        limit: u32,
        /// The cursor that the previous page gave
        #[arg(long, value_name = "CURSOR")]
        after: Option<String>,
        #[command(flatten)]
        filters: Filters,
    },
    /// Print every matching order as CSV
    #[command(after_help = "Example:\n  shiponce shipments export --state shipped > shipped.csv")]
    Export {
        /// Write an Excel workbook, in which tracking numbers and postal codes stay as they are
        #[arg(long)]
        xlsx: bool,
        #[command(flatten)]
        filters: Filters,
    },
    /// Show an order and its history
    #[command(after_help = "Example:\n  shiponce shipments show A-1001 --json")]
    Show { order_id: OrderId },
    /// Show where an order's parcels are, and have been
    #[command(after_help = "Example:\n  shiponce shipments track A-1001")]
    Track { order_id: OrderId },
    /// Queue rejected, failed or cancelled orders again
    #[command(
        after_help = "A flag corrects one field and keeps the rest. An empty value clears it.

Examples:
  shiponce shipments retry A-1001 --postal-code 530-0001
  shiponce shipments retry --state rejected"
    )]
    Retry {
        #[command(flatten)]
        seen: Seen,
        #[command(flatten)]
        details: DetailFlags,
        #[command(flatten)]
        selection: Selection,
    },
    /// Say what the carrier did with an unknown order, once you have checked there
    #[command(group(ArgGroup::new("finding").required(true)))]
    #[command(after_help = "Examples:
  shiponce shipments resolve A-1001 --shipment-id shp_0001
  shiponce shipments resolve A-1001 --not-shipped --if-version 7
  shiponce shipments resolve A-1001 A-1002 --not-shipped --if-version 7,4")]
    Resolve {
        /// With --not-shipped, each one that you have checked
        #[arg(value_name = "ORDER_ID", required = true)]
        order_ids: Vec<OrderId>,
        /// The carrier has it under this id. This also puts a failed or cancelled order right
        #[arg(long, group = "finding", value_name = "ID")]
        shipment_id: Option<String>,
        /// The carrier does not have it. If that is wrong, a retry ships it twice
        #[arg(long, group = "finding", requires = "if_version")]
        not_shipped: bool,
        /// The account that has the shipment [default: the order's current one]
        #[arg(long, conflicts_with = "not_shipped", value_name = "NAME")]
        account: Option<String>,
        /// The shipment's tracking number
        #[arg(long, conflicts_with = "not_shipped", value_name = "NUMBER")]
        tracking_number: Option<String>,
        /// Where its label is
        #[arg(long, conflicts_with = "not_shipped", value_name = "URL")]
        label_url: Option<String>,
        /// The version that each order had when you checked, between commas. One that has changed since is left alone
        #[arg(long, value_name = "N", value_delimiter = ',')]
        if_version: Vec<i64>,
    },
    /// Withdraw drafts, queued orders or replacements, or give up rejected or failed orders. One in doubt becomes unknown
    #[command(after_help = "Examples:
  shiponce shipments cancel A-1001 A-1002
  shiponce shipments cancel --state rejected --search test- --yes")]
    Cancel {
        #[command(flatten)]
        seen: Seen,
        #[command(flatten)]
        selection: Selection,
    },
    /// Download the labels of one or more orders
    Label(label::Label),
    /// Void a shipment. Once that is done the order is cancelled, and can be retried
    #[command(after_help = "Examples:
  shiponce shipments void A-1001
  shiponce shipments void A-1001 --shipment-id shp_0002 --already-voided")]
    Void {
        #[arg(value_name = "ORDER_ID", required = true)]
        order_ids: Vec<OrderId>,
        /// Which one, if the order has had several
        #[arg(long, value_name = "ID")]
        shipment_id: Option<String>,
        /// Which account's, if two gave that id
        #[arg(long, value_name = "NAME")]
        account: Option<String>,
        /// It has been voided at the carrier, so only record that
        #[arg(long)]
        already_voided: bool,
        #[command(flatten)]
        seen: Seen,
    },
    /// Void an order's shipment, and then buy another with corrected details
    #[command(
        after_help = "A flag corrects one field and keeps the rest. The service carries on by itself.

Example:
  shiponce shipments replace A-1001 --shipment-id shp_0001 --line1 '2 Example Street'"
    )]
    Replace {
        order_id: OrderId,
        /// The order's current shipment, as `show` gives it
        #[arg(long, value_name = "ID")]
        shipment_id: String,
        #[command(flatten)]
        seen: Seen,
        #[command(flatten)]
        details: DetailFlags,
    },
    /// Clear an order's reasons for attention, once you have dealt with them
    #[command(after_help = "Example:\n  shiponce shipments dismiss A-1001 no_label")]
    Dismiss {
        order_id: OrderId,
        #[arg(value_name = "REASON", required = true, value_parser = Reason::parse)]
        reasons: Vec<Reason>,
        #[command(flatten)]
        seen: Seen,
    },
    /// Show what labels have cost, by service, account or day, and the refunds that are still owed
    Spending(spending::Totals),
    /// List or export the labels that were bought, voided ones and duplicates too
    Purchases(spending::Rows),
    /// Erase the personal data of settled orders. Their ids are still remembered
    #[command(after_help = "Example:\n  shiponce shipments prune --older-than 90d")]
    Prune {
        /// Measured from an order's last change
        #[arg(long, value_name = "TIME")]
        older_than: String,
    },
}

#[derive(Args)]
struct Seen {
    /// Refuse if the order has changed since `show` gave this version
    #[arg(long, value_name = "N")]
    if_version: Option<i64>,
}

#[derive(Args)]
struct Wait {
    /// For one order, wait up to this long until its labels are stored
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u8).range(..=30))]
    wait: Option<u8>,
}

impl Seen {
    fn refuse_for_many(&self) -> anyhow::Result<()> {
        ensure!(self.if_version.is_none(), "--if-version goes with one order id");
        Ok(())
    }
}

impl Shipments {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let result = self.action.run(&Api::new(&self.api)?, self.json).await;
        if self.json
            && let Some(refused) =
                result.as_ref().err().and_then(|error| error.downcast_ref::<Refused>())
        {
            print(&refused.json)?;
        }
        result
    }
}
