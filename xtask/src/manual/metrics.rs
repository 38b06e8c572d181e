//! The metrics, from what a new service exports.

use std::collections::{BTreeMap, BTreeSet};

use super::page::{Page, code, codes};

pub fn page(exported: &str) -> Page {
    let mut page = Page::new("metrics", "Metrics", "what /metrics exports");
    page.add(
        "`GET /metrics` needs a token with the role `read`. Each process counts its own calls. The \
         figures about orders cover the whole database, are at most 5 s old, and are left out while \
         `shiponce_database_up` is 0. [Go live](../guides/go-live.md#4-set-alerts) has rules for alerts.",
    );
    let mut rows: Vec<_> = exported.split("# HELP ").filter_map(row).collect();
    rows.sort();
    page.table(["Metric", "Type", "Labels", "Meaning"], rows);
    page
}

/// Reads one metric's help, type and samples.
fn row(metric: &str) -> Option<[String; 4]> {
    let mut lines = metric.lines();
    let (name, help) = lines.next()?.split_once(' ')?;
    let kind = lines.next()?.rsplit(' ').next()?;
    let mut labels = BTreeMap::<_, BTreeSet<_>>::new();
    let pairs = lines.filter_map(|sample| Some(sample.split_once('{')?.1.split_once('}')?.0));
    for (label, value) in pairs.flat_map(|it| it.split(',')).filter_map(|it| it.split_once('=')) {
        labels.entry(label).or_default().insert(value.trim_matches('"'));
    }
    labels.remove("le");
    let label = |(label, values)| match label {
        // These are the shop's own names.
        "account" | "store" => code(label),
        _ => format!("`{label}`: {}", codes(values)),
    };
    let labels: Vec<_> = labels.into_iter().map(label).collect();
    Some([code(name), kind.into(), labels.join("\n\n"), help.into()])
}
