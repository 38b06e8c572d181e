//! `shiponce manifests`, which works through the HTTP API.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, ensure};
use clap::{ArgGroup, Args, Subcommand};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::{
    output::plain,
    shipments::{
        api::{Api, ApiSettings, Reply},
        label::write,
        render::table,
    },
};
use crate::{
    http::{
        details::AddressBody,
        end_of_day::{AccountDay, EndOfDay},
        manifests::{ManifestPage, ManifestView},
    },
    json::NameOr,
    manifest::ManifestState,
};

#[derive(Args)]
#[command(after_help = "Examples:
  shiponce manifests open
  shiponce manifests close usps -o forms.pdf
  shiponce manifests list --state unknown")]
pub(super) struct Manifests {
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
    /// Show which labels are on no manifest
    Open,
    /// Put today's labels on a manifest, and wait for its forms
    Close {
        /// It may be left out while there is only one
        account: Option<String>,
        /// A configured origin [default: the account's]
        #[arg(long, value_name = "NAME")]
        from: Option<String>,
        /// How long to wait. The service carries on by itself
        #[arg(long, value_name = "SECONDS", default_value_t = 120)]
        wait: u16,
        /// The file to write the forms to
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List manifests, newest first
    List {
        /// pending, done, refused or unknown
        #[arg(long)]
        state: Option<String>,
        /// The cursor that the previous page gave
        #[arg(long, value_name = "CURSOR")]
        after: Option<String>,
    },
    /// Show a manifest and its orders
    Show { id: String },
    /// Download a manifest's forms as one file
    File {
        id: String,
        /// The file to write [default: standard output]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Say whether the carrier made an unknown manifest, once you have checked there
    #[command(group(ArgGroup::new("finding").required(true)))]
    Resolve {
        id: String,
        /// The carrier has it, so its labels stay on it
        #[arg(long, group = "finding")]
        made: bool,
        /// The carrier does not have it, so its labels are free for another
        #[arg(long, group = "finding")]
        not_made: bool,
    },
}

impl Manifests {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let api = &Api::new(&self.api)?;
        let as_json = self.json;
        match self.action {
            Action::Open => {
                api.get(&["end-of-day"], &[]).await?.show(as_json, open)?;
                let unknown =
                    api.get::<ManifestPage>(&["manifests"], &[("state", "unknown")]).await?;
                if !unknown.value.manifests.is_empty() {
                    eprintln!(
                        "\nThese hold labels until they are resolved:\n{}",
                        list(&unknown.value)
                    );
                }
                Ok(())
            }
            Action::Close { account, from, wait, output } => {
                let body = json!({ "account": account, "from": from }).to_string();
                let mut reply: Reply<ManifestView> = api.post(&["manifests"], body).await?;
                let (id, end) =
                    (reply.value.id.clone(), Instant::now() + Duration::from_secs(wait.into()));
                while reply.value.state == ManifestState::Pending && Instant::now() < end {
                    sleep(Duration::from_millis(250)).await;
                    let latest = api.get(&["manifests", &id], &[]).await;
                    reply = latest.with_context(|| format!("the manifest {id} goes on"))?;
                }
                reply.show(as_json, one)?;
                let state = reply.value.state;
                let was_not_awaited = wait == 0 && output.is_none();
                ensure!(state == ManifestState::Done || was_not_awaited, "the manifest is {state}");
                if output.is_some() {
                    write(output, &api.download(&["manifests", &id, "file"], None).await?)?;
                }
                // The day is closed, so a failure from here on must not look as if it were not.
                match api.get::<EndOfDay>(&["end-of-day"], &[]).await {
                    Ok(rest) => mention_leftovers(rest.value, &reply.value.account),
                    Err(error) => {
                        eprintln!("warning: cannot tell whether labels are left: {error:#}")
                    }
                }
                Ok(())
            }
            Action::List { state, after } => {
                let (state, after) = (state.unwrap_or_default(), after.unwrap_or_default());
                let page = api.get(&["manifests"], &[("state", &state), ("after", &after)]).await?;
                page.show(as_json, list)
            }
            Action::Show { id } => api.get(&["manifests", &id], &[]).await?.show(as_json, one),
            Action::File { id, output } => {
                let is_redirected = output.is_some() || !io::stdout().is_terminal();
                ensure!(is_redirected, "a form is not for a terminal; name a file with -o");
                write(output, &api.download(&["manifests", &id, "file"], None).await?)
            }
            Action::Resolve { id, made, .. } => {
                let body = json!({ "made": made }).to_string();
                api.post(&["manifests", &id, "resolve"], body).await?.show(as_json, one)
            }
        }
    }
}

fn mention_leftovers(mut day: EndOfDay, account: &str) {
    day.accounts.retain(|it| it.account == account && it.has_leftovers());
    if !day.accounts.is_empty() {
        eprintln!("\nSome labels are still on no manifest:\n{}", open(&day));
    }
}

fn open(EndOfDay { accounts }: &EndOfDay) -> String {
    let mut rows = Vec::new();
    for AccountDay { account, note, closes, held_back, missed, later } in accounts {
        let mut lines: Vec<_> = note.iter().cloned().collect();
        for close in closes {
            let from = origin(&close.from).map(|it| format!(" from {it}")).unwrap_or_default();
            lines.push(format!(
                "to close{from} for {}: {}",
                close.ship_date,
                some(&close.order_ids)
            ));
        }
        lines.extend(
            held_back.iter().map(|it| format!("held back: {}, because {}", it.order_id, it.reason)),
        );
        lines.extend(
            (!missed.is_empty()).then(|| format!("missed on earlier days: {}", some(missed))),
        );
        lines.extend((*later > 0).then(|| format!("for a later day: {later}")));
        lines.extend(lines.is_empty().then(|| "nothing is waiting for a manifest".into()));
        rows.extend(lines.into_iter().map(|line| [account.clone(), line]));
    }
    table(rows)
}

fn list(ManifestPage { manifests, next }: &ManifestPage) -> String {
    if manifests.is_empty() {
        return "No manifests.".into();
    }
    let header = ["ID", "STATE", "ACCOUNT", "SHIP DATE", "LABELS", "REASON"].map(String::from);
    let row = |it: &ManifestView| {
        let (labels, reason) =
            (it.order_ids.len().to_string(), it.reason.clone().unwrap_or_default());
        [
            it.id.clone(),
            it.state.to_string(),
            it.account.clone(),
            it.ship_date.clone(),
            labels,
            reason,
        ]
    };
    let more = next.as_ref().map(|next| format!("\n\nThere are more: add --after {}", plain(next)));
    table(std::iter::once(header).chain(manifests.iter().map(row))) + &more.unwrap_or_default()
}

fn one(it: &ManifestView) -> String {
    let next = match it.state {
        ManifestState::Unknown => Some(format!(
            "Look for it at the carrier, then run: shiponce manifests resolve {} --made, or --not-made",
            it.id
        )),
        ManifestState::Refused => {
            Some("Its labels are free, so the day can be closed again".into())
        }
        _ => None,
    };
    let facts = [
        ("Manifest", Some(it.id.clone())),
        ("State", Some(it.state.to_string())),
        ("Reason", it.reason.clone()),
        ("The carrier said", it.carrier_message.clone()),
        ("Account", Some(it.account.clone())),
        ("From", origin(&it.from)),
        ("Ship date", Some(it.ship_date.clone())),
        ("Orders", Some(some(&it.order_ids))),
        ("Left out", (!it.left_out.is_empty()).then(|| some(&it.left_out))),
        ("Next", next),
    ];
    let forms = it.forms.iter().map(|form| {
        let problem = form.problem.as_ref().map(|why| format!(" has no file: {why}"));
        (
            "Form",
            Some(
                form.id.clone().unwrap_or("without a number".into()) + &problem.unwrap_or_default(),
            ),
        )
    });
    table(facts.into_iter().chain(forms).filter_map(|(name, value)| Some([name.into(), value?])))
}

fn origin(from: &Option<NameOr<AddressBody>>) -> Option<String> {
    Some(match from.as_ref()? {
        NameOr::Name(name) => name.clone(),
        NameOr::Object(address) => json!(address).to_string(),
    })
}

/// How many there are, and the first few.
fn some(ids: &[String]) -> String {
    let more = if ids.len() > 10 { ", …" } else { "" };
    format!("{} ({}{more})", ids.len(), ids[..ids.len().min(10)].join(", "))
}
