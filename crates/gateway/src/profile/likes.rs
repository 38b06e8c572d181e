//! `"$like"`, by which one table of a profile starts as a copy of another. So a quote and a purchase
//! describe a parcel alike, and so do the two addresses of a label.

use toml::{Table, Value};

use crate::ConfigError;

/// How many copies may be made for one file. It ends a table that is like itself.
const MOST_COPIES: usize = 100;

/// Replaces every `$like` of `own` by what it names there, or else in the profile that it extends.
/// `merge` lays a table's own keys over its copy.
pub(super) fn expand(
    own: Table,
    base: &Table,
    merge: fn(&mut Table, Table) -> Result<(), ConfigError>,
) -> Result<Table, ConfigError> {
    let mut copier = Copier { files: [&own, base], merge, copies: 0 };
    let mut expanded = own.clone();
    for (key, value) in &mut expanded {
        copier.expand(key, value)?;
    }
    Ok(expanded)
}

struct Copier<'a> {
    files: [&'a Table; 2],
    merge: fn(&mut Table, Table) -> Result<(), ConfigError>,
    copies: usize,
}

impl Copier<'_> {
    fn expand(&mut self, key: &str, value: &mut Value) -> Result<(), ConfigError> {
        let refuse = |cause: &str| ConfigError::new(key, cause);
        let table = match value {
            Value::Array(items) => return items.iter_mut().try_for_each(|it| self.expand(key, it)),
            Value::Table(table) => table,
            _ => return Ok(()),
        };
        for (name, member) in table.iter_mut() {
            self.expand(&format!("{key}.{name}"), member)?;
        }
        let Some(path) = table.remove("$like") else { return Ok(()) };
        self.copies += 1;
        if self.copies > MOST_COPIES {
            return Err(refuse("$like leads in a circle"));
        }
        let found = self.files.iter().find_map(|file| find(file, path.as_str()?));
        let mut copy = found
            .cloned()
            .ok_or_else(|| refuse("$like must name a table, such as \"ship.body.to\""))?;
        self.expand(key, &mut copy)?;
        match table.remove("$about").as_ref().map(Value::as_str) {
            None => {}
            Some(Some("from")) => turn(&mut copy, ["to", "from"]),
            Some(Some("to")) => turn(&mut copy, ["from", "to"]),
            Some(_) => return Err(refuse("$about must be \"from\" or \"to\"")),
        }
        let mut copy = copy.as_table().cloned().unwrap_or_default();
        (self.merge)(&mut copy, std::mem::take(table))?;
        *table = copy;
        Ok(())
    }
}

/// The table at a dotted path, in which a number is a place in a list.
fn find<'a>(file: &'a Table, path: &str) -> Option<&'a Value> {
    let mut steps = path.split('.');
    let first = file.get(steps.next()?)?;
    let next = |value: &'a Value, step: &str| {
        value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?))
    };
    steps.try_fold(first, next).filter(|found| found.is_table())
}

/// Between braces, puts the fields of the `new` address in place of those of the `old`.
fn turn(value: &mut Value, ends @ [old, new]: [&str; 2]) {
    match value {
        Value::String(text) => {
            for before in ['{', '|'] {
                *text = text.replace(&format!("{before}{old}."), &format!("{before}{new}."));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| turn(item, ends)),
        Value::Table(table) => table.iter_mut().for_each(|(_, member)| turn(member, ends)),
        _ => {}
    }
}
