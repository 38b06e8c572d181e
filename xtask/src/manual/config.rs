//! The config file's keys, from its JSON Schema.

use serde_json::Value;

use super::{
    page::{Page, anchor},
    schema::{Schemas, description, text},
};

pub fn page(root: &Value) -> Page {
    let mut page =
        Page::new("config", "The config file", "the doc comments in crates/app/src/cli/config.rs");
    page.add(
        "Commands read the file that `--config` or `SHIPONCE_CONFIG` names, or else \
         `shiponce.toml` in their folder. [Use several carriers](../guides/carriers-and-prices.md) \
         has a whole example.",
    );
    describe(&mut page, Schemas(&root["$defs"]), root, "");
    page
}

/// Adds the table at `path`, and then each table within it.
fn describe(page: &mut Page, schemas: Schemas, table: &Value, path: &str) {
    page.add(description(table));
    let (mut rows, mut inner) = (Vec::new(), Vec::new());
    for (key, field) in schemas.fields(table) {
        let (path, heading) = match text(&field.schema["type"]) {
            "object" => (format!("{path}{key}.NAME."), format!("[{path}{key}.NAME]")),
            "array" => (format!("{path}{key}."), format!("[[{path}{key}]]")),
            _ => (format!("{path}{key}."), format!("[{path}{key}]")),
        };
        rows.push(schemas.row(key, &field, &|_| format!("[table](#{})", anchor(&heading))));
        inner.extend(schemas.held_by(field.schema).first().map(|name| (*name, path, heading)));
    }
    page.table(["Key", "Type", "Meaning"], rows);
    for (name, path, heading) in inner {
        page.add(format!("## `{heading}`"));
        describe(page, schemas, &schemas.0[name], &path);
    }
}
