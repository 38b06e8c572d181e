//! What is checked for one vendor: the file `vendors/NAME.toml`, named after its profile.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vendor {
    /// The folder of its specs, where that is not named after the profile.
    pub folder: Option<String>,
    /// Every call of the profile, by its name there. `token` is the OAuth call. `rates` is needed
    /// only if the profile has one.
    pub calls: BTreeMap<String, Call>,
    /// Orders to try beside the common ones.
    #[serde(default)]
    pub orders: BTreeMap<String, Order>,
    /// The common orders that the profile must refuse, each with a part of the refusal.
    #[serde(default)]
    pub refuses: BTreeMap<String, String>,
    /// A part of what the profile must make of an answer, by the start of the name that the check
    /// prints, where `*` may stand for the call. Any other 2xx must be read whole, and any other
    /// answer must give a message.
    #[serde(default)]
    pub reads: BTreeMap<String, String>,
    /// For each file in `examples/`, the call that it is a 200 to.
    #[serde(default)]
    pub examples: BTreeMap<String, String>,
    /// Recordings and examples that are of no call of the profile, by the start of their names, each
    /// with the reason.
    #[serde(default)]
    pub unused: BTreeMap<String, String>,
    #[serde(default)]
    pub exceptions: Vec<Exception>,
    #[serde(default)]
    pub parts: Vec<Part>,
    /// What is checked for its return labels. Their calls are made for every common order, turned round.
    pub returns: Option<Box<Vendor>>,
    /// The calls whose spec is not at hand.
    #[serde(skip)]
    pub skipped: Vec<String>,
}

/// A recorded answer of another operation, which is also a part of the answer to one of our calls.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub call: String,
    /// The start of the recordings' names.
    pub recordings: String,
    /// A pointer to the part in a recorded answer.
    #[serde(default)]
    pub take: String,
    /// The member of our call's answer that holds it.
    pub into: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// The OpenAPI file, as JSON or YAML. Without one, a request is held against the recordings.
    pub spec: Option<String>,
    /// The method, and the path as the spec writes it.
    pub operation: String,
    /// A pointer to a field without which the request must fail the check.
    pub required: Option<String>,
    /// Files in the gateway's `tests/answers`, which must fit the schema of a 2xx.
    #[serde(default)]
    pub samples: Vec<String>,
    /// Without a spec: fields that no recording shows, each with where it is known from.
    #[serde(default)]
    pub unrecorded: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    /// The common order that it starts from. The default is the domestic one.
    pub like: Option<String>,
    #[serde(default)]
    pub service: String,
    #[serde(default)]
    pub options: Map<String, Value>,
}

/// A mistake in a spec, and its mending.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    pub why: String,
    pub spec: String,
    /// A JSON pointer into the spec.
    at: String,
    /// What to put there.
    set: Option<Value>,
    /// The member or the item to take out of what is there.
    remove: Option<String>,
    /// The member to rename, and its new name, such as `["oneOf", "anyOf"]`.
    rename: Option<(String, String)>,
}

impl Exception {
    pub fn apply(&self, spec: &mut Value) -> Result<()> {
        let (parent, name) = self.at.rsplit_once('/').context("`at` is not a pointer")?;
        if let (Some(new), Some(Value::Object(parent))) = (&self.set, spec.pointer_mut(parent)) {
            parent.insert(name.replace("~1", "/"), new.clone());
            return Ok(());
        }
        let there = spec.pointer_mut(&self.at).context("there is nothing at `at`")?;
        let before = there.clone();
        match (&mut *there, &self.remove, &self.rename) {
            (Value::Array(items), Some(name), None) => items.retain(|item| item != name),
            (Value::Object(members), Some(name), None) => drop(members.remove(name)),
            (Value::Object(members), None, Some((old, new))) => {
                let member = members.remove(old);
                members.extend(member.map(|member| (new.clone(), member)));
            }
            _ => bail!("it needs a `set`, `remove` or `rename` that suits what is there"),
        }
        ensure!(*there != before, "it changes nothing");
        Ok(())
    }
}

impl Call {
    pub fn method_and_path(&self) -> (&str, &str) {
        self.operation.split_once(' ').unwrap_or_default()
    }

    /// Whether a request is of this operation, below any base path.
    pub fn is(&self, method: &str, path: &str) -> bool {
        let (own_method, template) = self.method_and_path();
        let path = path.split('?').next().unwrap_or_default();
        let mut sent = path.trim_end_matches('/').rsplit('/');
        let mut parts = template.trim_matches('/').rsplit('/');
        own_method.eq_ignore_ascii_case(method)
            && parts.all(|part| sent.next().is_some_and(|it| it == part || part.starts_with('{')))
    }
}

/// Reads JSON, YAML or TOML, by the file's extension.
pub fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let parse = || -> Result<T> {
        let text = fs::read_to_string(path)?;
        Ok(match path.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => toml::from_str(&text)?,
            Some("yaml" | "yml") => serde_saphyr::from_str_with_options(
                &text,
                // A country such as NO is not a boolean.
                serde_saphyr::options! { strict_booleans: true },
            )?,
            _ => serde_json::from_str(&text)?,
        })
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}

/// The file of this name in the first of the folders that has one.
pub fn find(folders: &[PathBuf], name: &str) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(name)).find(|path| path.exists())
}

/// The names of the files with that extension in a folder, which need not exist.
pub fn files(folder: &Path, extension: &str) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(extension)).collect();
    names.sort();
    names
}
