//! `shiponce stores`, which works through the HTTP API.

use clap::{ArgGroup, Args, Subcommand};
use serde_json::json;

use super::{
    plain, print,
    shipments::api::{Api, ApiSettings},
};
use crate::http::stores::{self, StoreStatus};

#[derive(Args)]
pub(super) struct Stores {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    api: ApiSettings,
}

#[derive(Subcommand)]
enum Action {
    /// Show how each store is doing
    List,
    /// After a restore or a copy, confirm that no other copy of the database is running
    Resume,
    /// Say whether a store whose name or host has changed is the same store
    #[command(group = ArgGroup::new("answer").required(true))]
    Identify {
        /// Its name in the config file
        name: String,
        /// It is, so its orders go on
        #[arg(long, group = "answer")]
        same: bool,
        /// It is not, so it is read as a new store, and the old one's orders are no longer bought
        #[arg(long, group = "answer")]
        different: bool,
    },
}

impl Stores {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let api = Api::new(&self.api)?;
        let reply = match &self.action {
            Action::List => api.get(&["status"], &[]).await?,
            Action::Resume => api.post(&["stores", "resume"], "{}").await?,
            Action::Identify { name, same, .. } => {
                let body = json!({ "same_store": same }).to_string();
                api.post(&["stores", name, "identify"], body).await?
            }
        };
        let stores::Stores { stores } = reply.value;
        if stores.is_empty() {
            return print("The config file names no store.");
        }
        stores.iter().flat_map(describe).try_for_each(|line| print(plain(&line)))
    }
}

fn describe(store: &StoreStatus) -> Vec<String> {
    let StoreStatus { name, kind, host, state, orders_to_read, orders_to_tell, .. } = store;
    let last_read = store.last_read_at.as_deref().unwrap_or("never");
    let mut lines = vec![
        format!("{name}: {state} ({kind} at {host})"),
        format!(
            "  last read: {last_read}; orders to read: {orders_to_read}; to tell: {orders_to_tell}"
        ),
    ];
    lines.extend(store.reason.as_ref().map(|reason| format!("  {reason}")));
    lines.extend(
        (!store.is_written).then(|| "  it is only read, because the labels are tests".into()),
    );
    lines
}
