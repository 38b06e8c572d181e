//! Exchanges with a vendor that someone recorded.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::vendor::{self, Call};

#[derive(Deserialize)]
pub struct Exchange {
    /// Its file, and its place there if that has several.
    #[serde(skip)]
    pub name: String,
    pub method: String,
    pub path: String,
    #[serde(default)]
    pub request: Value,
    pub status: u16,
    pub answer: Value,
}

/// Every exchange in the `recordings` of a vendor's folder.
pub fn read(folder: &Path) -> Result<Vec<Exchange>> {
    let mut all = Vec::new();
    // What a vendor posted to a webhook is no exchange that shiponce has.
    let files = vendor::files(&folder.join("recordings"), ".json");
    for file in files.into_iter().filter(|file| !file.starts_with("webhook_deliveries")) {
        let exchanges: Vec<Exchange> = vendor::read(&folder.join("recordings").join(&file))?;
        let is_alone = exchanges.len() == 1;
        for (exchange, number) in exchanges.into_iter().zip(1..) {
            let place = if is_alone { String::new() } else { format!(" #{number}") };
            all.push(Exchange { name: format!("recordings/{file}{place}"), ..exchange });
        }
    }
    Ok(all)
}

/// For a vendor without a spec: a request may have only the fields that a recorded one has, and
/// must have the `required` one, if all that succeeded have it.
pub fn check_request(recorded: &[Exchange], call: &Call, body: &Value) -> Result<()> {
    let taken = recorded.iter().filter(|it| it.status < 300 && call.is(&it.method, &it.path));
    let taken: Vec<_> = taken.map(|exchange| fields(&exchange.request, "")).collect();
    let is_described = !taken.is_empty() || !call.unrecorded.is_empty();
    ensure!(is_described, "it has no spec and no recording, so list its fields in `unrecorded`");
    let sent = fields(body, "");
    let is_known = |field: &&String| {
        let excused =
            call.unrecorded.keys().any(|it| format!("{field}/").starts_with(&format!("{it}/")));
        excused || taken.iter().any(|fields| fields.contains(*field))
    };
    let unknown: Vec<_> = sent.iter().filter(|field| !is_known(field)).collect();
    ensure!(unknown.is_empty(), "no recording has {unknown:?}");
    let is_always_sent = |field: &&String| taken.iter().all(|fields| fields.contains(*field));
    let needed = call.required.iter().filter(is_always_sent);
    let missing: Vec<_> = needed.filter(|field| !sent.contains(*field)).collect();
    ensure!(missing.is_empty(), "every recording has {missing:?}");
    Ok(())
}

/// A pointer to each member, in which every item of a list is number 0.
fn fields(value: &Value, at: &str) -> BTreeSet<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(|it| fields(it, &format!("{at}/0"))).collect(),
        Value::Object(members) => (members.iter().map(|(name, it)| (format!("{at}/{name}"), it)))
            .flat_map(|(at, member)| fields(member, &at).into_iter().chain([at]))
            .collect(),
        _ => BTreeSet::new(),
    }
}
