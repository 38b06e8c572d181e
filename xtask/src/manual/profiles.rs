//! The format of a profile, from the doc comments of the types that read it.
//!
//! A struct's fields are the keys of a table, and an enum's variants are the choices. Each must
//! have a doc comment. One that begins with code and a colon, as in `` `max(35)`: … ``, gives the
//! form that a profile writes.

use std::fs;

use anyhow::{Context, Result, ensure};
use syn::{Attribute, Expr, Ident, Item, Lit, LitStr, Meta};

use super::page::{Page, code, link};
use crate::shell::root;

const SOURCE: &str = "the doc comments in crates/gateway/src";

/// A heading, and the file and the name of the item that its text comes from.
type Section = (&'static str, &'static str, &'static str);

const PROFILES: &[Section] = &[
    ("## Top-level keys", "profile/file.rs", "ProfileFile"),
    ("### Authentication", "account/credentials.rs", "Auth"),
    ("### A second token", "profile/file.rs", "SecondTokenFile"),
    ("### Test and live", "profile/modes.rs", "ModesFile"),
    ("### Timeouts", "profile/file.rs", "Timeouts"),
    ("### References", "template/reference.rs", "ReferenceRules"),
    ("### Items", "profile/file.rs", "ItemsFile"),
    ("### Addresses and text", "template/conventions.rs", "Conventions"),
    ("### Errors", "classify/words.rs", "ErrorShape"),
    ("## Calls", "section/file.rs", "CallFile"),
    ("### Pointers", "json/pointer.rs", "Pointer"),
    ("### Rules", "classify/rules.rs", "BodyRule"),
    ("### Conditions", "json/condition.rs", "Condition"),
    ("### Outcomes", "classify/rules.rs", "Then"),
    ("## Quotes", "calls/quote.rs", "SECTIONS"),
    ("### The answer of a quote", "calls/rates.rs", "RatesShape"),
    ("### Amounts", "calls/price.rs", "Part"),
    ("## Purchases", "calls/purchase/sections.rs", "SECTIONS"),
    ("### The answer of a purchase", "calls/purchase/booked.rs", "ShipmentShape"),
    ("### Labels", "calls/purchase/labels.rs", "LabelKeys"),
    ("### Parcels apart from labels", "calls/purchase/parcels.rs", "ParcelShape"),
    ("### Labels by a second call", "calls/label.rs", "SECTIONS"),
    ("### Purchases in two steps", "calls/purchase/prepared.rs", "PreparedShape"),
    ("### Choosing a rate", "calls/purchase/prepared.rs", "RateChoice"),
    ("## Voids", "calls/void.rs", "SECTIONS"),
    ("## Returns", "calls/returns.rs", "SECTIONS"),
    ("### The keys of returns", "calls/returns.rs", "ReturnsFile"),
    ("## Manifests", "calls/manifest.rs", "SECTIONS"),
    ("### The keys of a manifest", "calls/manifest.rs", "OwnKeys"),
    ("### The answer of a manifest", "calls/manifest.rs", "FormShape"),
    ("## Tracking", "calls/track/mod.rs", "TrackFile"),
    ("### The answer of tracking", "calls/track/answer.rs", "TrackShape"),
    ("### Tracking events", "calls/track/answer.rs", "EventShape"),
];

const TEMPLATES: &[Section] = &[
    ("## Placeholders", "template/slot.rs", "Slot"),
    ("## Filters", "template/filter.rs", "Filter"),
    ("## Tables", "template/tree.rs", "Template"),
    ("## Variables", "template/variable.rs", "Variable"),
    ("### Parts of an address", "template/variable.rs", "AddressPart"),
    ("### Parts of a parcel", "template/variable.rs", "ParcelPart"),
    ("### Parts of an item", "template/variable.rs", "ItemPart"),
    ("## jq", "template/jq/mod.rs", "Program"),
];

/// Their members are the program's own, and nothing that a profile writes.
const WITHOUT_TABLE: [&str; 4] = ["Pointer", "Slot", "Template", "Program"];

pub fn profiles() -> Result<Page> {
    let mut page = Page::new("profiles", "Profiles", SOURCE);
    page.add("A profile tells shiponce how to talk to a carrier. [Add a carrier](../guides/add-a-carrier.md) shows a whole one.");
    fill(page, PROFILES)
}

pub fn templates() -> Result<Page> {
    let mut page = Page::new("templates", "Templates", SOURCE);
    page.add(
        "A [profile](profiles.md) writes each request as a template, which an order fills in.",
    );
    fill(page, TEMPLATES)
}

fn fill(mut page: Page, sections: &[Section]) -> Result<Page> {
    let chapters = sections.iter().filter_map(|(heading, ..)| heading.strip_prefix("## "));
    page.add(chapters.map(link).collect::<Vec<_>>().join(" · "));
    for (heading, file, name) in sections {
        page.add(heading);
        add(&mut page, file, name)
            .with_context(|| format!("{name} in crates/gateway/src/{file}"))?;
    }
    Ok(page)
}

fn add(page: &mut Page, file: &str, name: &str) -> Result<()> {
    let file = syn::parse_file(&fs::read_to_string(root().join("crates/gateway/src").join(file))?)?;
    let found = file.items.iter().find_map(|item| match item {
        Item::Const(it) if it.ident == name => Some((&it.attrs, "", Vec::new())),
        Item::Struct(it) if it.ident == name => {
            let fields = it.fields.iter().filter_map(|it| Some((it.ident.as_ref()?, &it.attrs)));
            Some((&it.attrs, "Key", fields.collect()))
        }
        Item::Enum(it) if it.ident == name => {
            Some((&it.attrs, "Name", it.variants.iter().map(|it| (&it.ident, &it.attrs)).collect()))
        }
        _ => None,
    });
    let (attributes, head, members) = found.context("there is no such item")?;
    page.add(docs(attributes));
    if !WITHOUT_TABLE.contains(&name) {
        let rows = members.into_iter().map(|(name, attributes)| row(name, attributes));
        page.table([head, "Meaning"], rows.collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

fn row(name: &Ident, attributes: &[Attribute]) -> Result<[String; 2]> {
    let docs = docs(attributes).replace('\n', " ");
    ensure!(!docs.is_empty(), "{name} needs a doc comment, which the manual shows");
    Ok(match docs.split_once("`: ").filter(|_| docs.starts_with('`')) {
        Some((forms, meaning)) => [format!("{forms}`"), meaning.into()],
        None => [code(renamed(attributes).unwrap_or(snake_case(&name.to_string()))), docs],
    })
}

fn docs(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => match &doc.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    lines
        .map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

/// The name in `#[serde(rename = "…")]`.
fn renamed(attributes: &[Attribute]) -> Option<String> {
    let mut name = None;
    for attribute in attributes.iter().filter(|it| it.path().is_ident("serde")) {
        // An error is only another of serde's options that has a value.
        let _ = attribute.parse_nested_meta(|option| {
            if option.path.is_ident("rename") {
                name = Some(option.value()?.parse::<LitStr>()?.value());
            }
            Ok(())
        });
    }
    name
}

fn snake_case(name: &str) -> String {
    let parts = name.chars().map(|c| match c.is_uppercase() {
        true => format!("_{}", c.to_lowercase()),
        false => c.into(),
    });
    parts.collect::<String>().trim_start_matches('_').into()
}
