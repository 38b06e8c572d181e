//! Holds each bundled profile's real requests against its vendor's OpenAPI file, and reads the
//! vendor's example and recorded answers through the profile. Nothing is sent anywhere.
//!
//! To add a vendor, write `vendors/NAME.toml`, whose keys `vendor.rs` describes.

mod check;
#[path = "../../../crates/gateway/tests/driver/mod.rs"]
#[expect(dead_code, reason = "the gateway's tests use the rest")]
mod driver;
mod orders;
mod recordings;
mod schema;
mod spec;
mod stores;
mod vendor;

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use shiponce_gateway::Profile;

use self::{check::Check, vendor::Vendor};
use crate::shell::{self, root};

#[derive(Args)]
pub struct Conformance {
    /// A folder with one for each vendor: its specs, and any recordings/ and examples/. It can be repeated
    #[arg(long, value_name = "DIR", required_unless_present = "spec", conflicts_with = "spec")]
    specs: Vec<PathBuf>,
    /// ShipEngine's OpenAPI file alone
    #[arg(long)]
    spec: Option<PathBuf>,
    /// Check only this vendor
    #[arg(long, value_name = "NAME", conflicts_with = "spec")]
    only: Option<String>,
    /// A shop's file that extends a vendor's profile [default: those in the gateway's tests]
    #[arg(long)]
    profile: Option<PathBuf>,
}

impl Conformance {
    pub async fn run(self) -> Result<()> {
        let vendors = root().join("xtask/src/conformance/vendors");
        let own = self.profile.as_ref().map(Profile::from_file).transpose()?;
        let only = match self.spec {
            Some(_) => Some("shipengine"),
            None => self.only.as_deref().or(own.as_ref().map(Profile::name)),
        };
        let mut files =
            only.map_or_else(|| vendor::files(&vendors, ".toml"), |it| vec![format!("{it}.toml")]);
        files.retain(|file| !stores::NAMES.contains(&file.trim_end_matches(".toml")));
        let (mut checks, mut failures) = (0, 0);
        let mut report = |name: &str, verdicts: Vec<(String, Result<String>)>| {
            for (what, verdict) in verdicts {
                (checks, failures) = (checks + 1, failures + usize::from(verdict.is_err()));
                match verdict {
                    Ok(remark) if remark.is_empty() => println!("{name}: {what}: ok"),
                    Ok(remark) => println!("{name}: {what}: ok ({remark})"),
                    Err(error) => println!("{name}: {what}: FAILED: {error:#}"),
                }
            }
        };
        for name in stores::NAMES.into_iter().filter(|name| only.is_none_or(|it| it == *name)) {
            match self.specs.iter().map(|specs| specs.join(name)).find(|it| it.is_dir()) {
                Some(folder) => report(name, stores::check(name, &folder).await?),
                None => shell::skip(name, "no --specs has its folder")?,
            }
        }
        for file in files {
            let name = file.trim_end_matches(".toml");
            let shop = || Profile::from_file(driver::tests().join("shops").join(&file));
            let mut vendor: Vendor = vendor::read(&vendors.join(&file))?;
            let (profile, returns) = (own.clone().map_or_else(shop, Ok)?, vendor.returns.take());
            let check = self.check(name, vendor, profile.clone())?;
            let returns = returns.map(|it| self.check(name, *it, profile)).transpose()?;
            report(name, check.run(returns).await.with_context(|| name.to_owned())?);
        }
        ensure!(failures == 0, "{failures} of {checks} checks failed");
        println!("{checks} checks passed");
        Ok(())
    }

    fn check(&self, name: &str, mut vendor: Vendor, profile: Profile) -> Result<Check> {
        let own_folder = vendor.folder.as_deref().unwrap_or(name);
        let folders: Vec<_> = self.specs.iter().map(|specs| specs.join(own_folder)).collect();
        // The specs of tracking, returns and manifests are published apart from those of labels, and may
        // not be at hand.
        let is_missing =
            |file: &&String| self.spec.is_none() && vendor::find(&folders, file).is_none();
        for (call, described) in vendor.calls.iter().filter(|(call, _)| *call != "quote") {
            if let Some(file) = described.spec.as_ref().filter(is_missing) {
                shell::skip(&format!("{name}'s {call}"), &format!("no --specs has {file}"))?;
                vendor.skipped.push(call.clone());
            }
        }
        let mut specs = BTreeMap::new();
        let calls = vendor.calls.iter().filter(|(call, _)| !vendor.skipped.contains(call));
        for file in calls.filter_map(|(_, call)| call.spec.as_ref()) {
            let path = vendor::find(&folders, file).or(self.spec.clone());
            if !specs.contains_key(file) {
                let path = path.with_context(|| format!("{name}: no --specs has {file}"))?;
                specs.insert(file.clone(), vendor::read(&path)?);
            }
        }
        for exception in &vendor.exceptions {
            let spec = specs.get_mut(&exception.spec).context("no call has its spec");
            let why = &exception.why;
            spec.and_then(|spec| exception.apply(spec))
                .with_context(|| format!("{name}: {why}"))?;
            println!("{name}: exception: {why}");
        }
        Ok(Check { vendor, profile, specs, folders })
    }
}
