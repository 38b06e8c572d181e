//! The bundled carriers: what each profile can do, and the notes at the top of its file.

use std::fs;

use anyhow::{Context, Result};
use shiponce_gateway::{Capability, HttpShippingGateway, Profile, ShippingGateway};

use super::page::{Page, anchor, code};
use crate::shell::root;

struct Carrier {
    name: &'static str,
    title: String,
    notes: String,
    gateway: HttpShippingGateway,
}

pub fn page() -> Result<Page> {
    let mut page = Page::new("carriers", "Carriers", "the files in crates/gateway/profiles");
    page.add(
        "**No vendor's profile has been run against the live service,** so try yours with a test \
         account first. [What a carrier is sent](../how-it-works/routing.md#what-a-carrier-is-sent) \
         holds for all of them. For any other carrier, [write a profile](../guides/add-a-carrier.md).",
    );
    let mut names: Vec<_> = Profile::bundled_names().collect();
    names.sort_by_key(|name| (matches!(*name, "standard" | "sandbox"), *name));
    let carriers = names.into_iter().map(Carrier::read).collect::<Result<Vec<_>>>()?;
    page.table(
        [
            "Profile",
            "Several parcels",
            "Customs",
            "Voids",
            "Tracking",
            "Returns",
            "Manifests",
            "[In doubt](../how-it-works/doubt.md)",
        ],
        carriers.iter().map(Carrier::abilities),
    );
    page.add("These are each profile's deadlines and limits. An account can [set other limits](config.md#accountsname).");
    page.table(
        [
            "Profile",
            "Quote deadline",
            "Other deadline",
            "Checkout's quotes",
            "All calls",
            "Tracking polls",
        ],
        carriers.iter().map(Carrier::limits),
    );
    for carrier in &carriers {
        page.add(format!("## {}", carrier.title));
        page.add(&carrier.notes);
        let services = carrier.gateway.profile().services();
        let services: Vec<_> =
            services.map(|(code, title)| format!("`{code}` ({title})")).collect();
        if !services.is_empty() {
            page.add(format!(
                "<details><summary>Services</summary>\n\n{}.\n\n</details>",
                services.join(", ")
            ));
        }
    }
    Ok(page)
}

impl Carrier {
    fn read(name: &'static str) -> Result<Self> {
        let folder = root().join("crates/gateway");
        let text = fs::read_to_string(folder.join(format!("profiles/{name}.toml")))?;
        let comment = text.lines().map_while(|line| line.strip_prefix('#'));
        let comment: Vec<_> = comment.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        let (title, notes) = comment.split_first().with_context(|| {
            format!("{name}.toml must begin with a comment: a title, then notes")
        })?;

        // A vendor's profile is complete only with a shop's values. Nothing is sent.
        let shop = folder.join(format!("tests/shops/{name}.toml"));
        let profile =
            if shop.exists() { Profile::from_file(shop) } else { Profile::bundled(name) }?;
        let gateway = HttpShippingGateway::builder(profile, "id:secret")
            .tracking_token("id:secret")
            .base_url("http://127.0.0.1:1")
            .build()
            .with_context(|| name)?;
        Ok(Self { name, title: (*title).into(), notes: notes.join("\n"), gateway })
    }

    fn abilities(&self) -> [String; 8] {
        let yes = |is_so| if is_so { "Yes" } else { "No" }.to_owned();
        let has = |capability| yes(self.gateway.capabilities().has(capability));
        [
            format!("[`{}`](#{})", self.name, anchor(&self.title)),
            has(Capability::Parcels),
            has(Capability::Items),
            has(Capability::Void),
            yes(self.gateway.tracking_limits().is_ok()),
            has(Capability::Returns),
            yes(self.gateway.manifest_limits().is_ok()),
            code(self.gateway.profile().on_doubt()),
        ]
    }

    fn limits(&self) -> [String; 6] {
        let profile = self.gateway.profile();
        let rates = |rates: &[(Option<std::num::NonZeroU32>, &str)]| {
            let each = rates.iter().filter_map(|(most, unit)| Some(format!("{} {unit}", (*most)?)));
            each.collect::<Vec<_>>().join(", ")
        };
        let polls = self.gateway.tracking_limits().map(|limits| {
            let parcels = u32::try_from(limits.parcels_per_call.get()).ok().filter(|it| *it > 1);
            rates(&[
                (limits.calls_per_minute, "a minute"),
                (parcels.and_then(std::num::NonZeroU32::new), "parcels each"),
            ])
        });
        [
            code(self.name),
            format!("{:?}", profile.quote_timeout()),
            format!("{:?}", profile.shipment_timeout()),
            rates(&[
                (profile.quotes_per_minute(), "a minute"),
                (profile.quotes_per_hour(), "an hour"),
            ]),
            rates(&[
                (profile.calls_per_minute(), "a minute"),
                (profile.calls_per_hour(), "an hour"),
            ]),
            polls.unwrap_or_default(),
        ]
    }
}
