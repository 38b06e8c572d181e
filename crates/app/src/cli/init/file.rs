//! The file that `shiponce init` writes, and what it says to do next.

use shiponce_domain::Country;

use super::{
    measures::Keys,
    store::Store,
    vendors::{Need, Vendor},
};

pub(super) struct Answers {
    pub(super) country: Country,
    /// The keys of the origin, with their values.
    pub(super) origin: Vec<(&'static str, String)>,
    pub(super) accounts: Vec<Account>,
    pub(super) parcel: Keys,
    pub(super) store: Option<Store>,
}

pub(super) struct Account {
    pub(super) vendor: &'static Vendor,
    pub(super) values: Vec<(String, String)>,
    /// The title of its usual service.
    pub(super) service: Option<String>,
}

/// JSON's escapes are TOML's too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl Answers {
    pub(super) fn file(&self) -> String {
        let mut parcel: Vec<_> =
            self.parcel.iter().map(|(key, it)| format!("{key} = {it}")).collect();
        if self.accounts.iter().any(|it| it.vendor.needs.contains(&Need::Description)) {
            parcel.push("description = \"Merchandise\"".into());
        }
        let mut lines = vec![
            "# Your shop's set-up. It holds no secret, so it can go into version control.".into(),
            "# Check it with: shiponce config check --connect".into(),
            String::new(),
            format!("country = \"{}\"  # of an address without one", self.country),
            String::new(),
            "# Checkout's usual parcel, and that of an order without a weight.".into(),
            format!("default_parcel = {{ {} }}", parcel.join(", ")),
            String::new(),
            "[origins.main]".into(),
        ];
        lines.extend(self.origin.iter().map(|(key, it)| format!("{key} = {}", quoted(it))));
        for (key, example) in [
            ("timezone", "\"America/Chicago\"  # of its ship dates"),
            ("cutoff", "\"15:00\"  # after this, the ship date is the next working day"),
        ] {
            let is_given = self.origin.iter().any(|(given, _)| *given == key);
            lines.extend((!is_given).then(|| format!("# {key} = {example}")));
        }
        lines.extend(self.accounts.iter().flat_map(|account| account.lines(self.country)));
        lines.extend(self.store.as_ref().map(Store::table));

        let names: Vec<_> = self.accounts.iter().map(|it| quoted(it.vendor.name)).collect();
        lines.push(format!(
            "\n[[methods]]\nname = \"standard\"\ntitle = \"Standard shipping\"\nvia = [{}]",
            names.join(", ")
        ));
        if names.len() > 1 {
            lines.push(
                "choose = \"cheapest\"  # or \"first\", to use the others only as backups".into(),
            );
        }
        lines.push(
            "# price = { percent = 10, free_over = 75 }  # what checkout shows; or { flat = 5 }"
                .into(),
        );
        let sides = if self.country.uses_pounds() {
            "# length_in = 10\n# width_in = 8\n# height_in = 4"
        } else {
            "# length_cm = 25\n# width_cm = 20\n# height_cm = 10"
        };
        lines.push(format!(
            "\n# A parcel without a size gets the first box that holds its weight.\n\
            # [[boxes]]\n# name = \"small\"\n{sides}\n# grams = 120  # empty\n# max_grams = 2000\n"
        ));
        lines.join("\n")
    }

    /// `flag` is what the commands need to find the file.
    pub(super) fn next_steps(&self, flag: &str) -> String {
        let each = |line: fn(&Vendor) -> String| -> String {
            self.accounts.iter().map(|account| line(account.vendor)).collect()
        };
        let tokens = each(|it| {
            format!(
                "\n   {}: {}\n     export {}='{}'\n",
                it.name,
                it.credentials,
                it.variable(),
                it.token
            )
        });
        let tokens = tokens + &self.store.as_ref().map(Store::credentials).unwrap_or_default();
        let approvals = each(|it| format!("\n   {}: {}", it.name, it.going_live));
        format!(
            "1. Get your credentials, and put each token in its variable.\n{tokens}
2. Check the set-up. This buys nothing.

     shiponce config check --connect{flag}

3. Start the service.

     export SHIPONCE_API_TOKEN=$(openssl rand -hex 32)
     shiponce serve{flag}

To go live, set mode = \"live\" in each account, and start with a new database. Before that:
{approvals}"
        )
    }
}

impl Account {
    fn lines(&self, country: Country) -> Vec<String> {
        let Vendor { name, token, needs, .. } = self.vendor;
        let mut lines = vec![format!("\n[accounts.{name}]\nprofile = \"{name}\"")];
        lines.push(if needs.contains(&Need::LiveMode) {
            "mode = \"live\"  # this vendor has no test mode".into()
        } else {
            "mode = \"test\"  # its labels are not real; \"live\" buys real ones".into()
        });
        lines.push(format!(
            "token_env = \"{}\"  # a variable that holds {token}",
            self.vendor.variable()
        ));
        if *name == "sandbox" {
            lines.push(format!("url = \"http://127.0.0.1:8081\"\ncountry = \"{country}\""));
        }
        let values: Vec<_> =
            self.values.iter().map(|(key, it)| format!("{key} = {}", quoted(it))).collect();
        if !values.is_empty() {
            let title =
                self.service.as_ref().map(|title| format!("  # {title}")).unwrap_or_default();
            lines.push(format!("values = {{ {} }}{title}", values.join(", ")));
        }
        lines
    }
}
