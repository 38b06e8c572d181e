//! From the config file to the stores.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use secrecy::ExposeSecret;
use shiponce_domain::Mode;
use shiponce_gateway::{HttpStore, StoreBuilder, StoreKind};

use super::{accounts::SetUp, carrier::ALLOW_HTTP_HINT};
use crate::{
    account::{Accounts, Store, store::StoreSettings},
    checkout::method::none_of,
    cli::config::{StoreEntry, did_you_mean},
    clock::Clock,
    duration::parse_duration,
    order::{binding::StoreRules, rules::Directory},
};

const LONGEST_TIMEOUT: Duration = Duration::from_secs(20);

impl SetUp<'_> {
    /// Adds the stores, and returns their gateways in the same order. `adjust` has the last word on each.
    pub(crate) fn add_stores(
        &self,
        accounts: &mut Accounts,
        clock: &Arc<Clock>,
        adjust: impl Fn(StoreBuilder) -> StoreBuilder,
    ) -> anyhow::Result<Vec<HttpStore>> {
        let (config, mut gateways) = (&self.config, Vec::new());
        for (name, entry) in &config.stores {
            let key = format!("stores.{name}");
            let bad = |field: &str, cause: &str| config.bad(format_args!("{key}.{field}"), cause);
            let name =
                name.parse().map_err(|cause| config.bad(&key, format_args!("the name {cause}")))?;
            let kind = entry.kind.parse::<StoreKind>().map_err(|it| bad("kind", it.cause()))?;
            let buys_at_once =
                match entry.buy.as_deref().map(|it| it.trim().to_lowercase()).as_deref() {
                    None | Some("at_desk") => false,
                    Some("at_once") => true,
                    Some(_) => return Err(bad("buy", "must be at_desk or at_once")),
                };
            let poll_every = poll_every(entry).map_err(|cause| bad("poll_every", cause))?;
            let methods = methods(entry, accounts).map_err(|cause| bad("methods", &cause))?;
            let is_live = self.is_live(&key, accounts)?;
            if is_live && entry.test {
                let cause =
                    "is true, but the accounts are live, so its test orders would buy real labels";
                return Err(bad("test", cause));
            }

            let rules = &accounts.first.rules;
            // A call may first wait half as long for a token, or for room in the store's rate limit.
            let timeout = LONGEST_TIMEOUT.min(rules.lease * 2 / 3);
            let gateway =
                self.store_gateway((&key, entry), kind, |it| adjust(it.timeout(timeout)))?;
            // The built-in store has a new port at each start, and is the same store all the same.
            let is_built_in = self.carrier.demo_config.is_some();
            let host =
                if is_built_in { "the built-in pretend store".into() } else { gateway.host() };
            if let Some(other) = accounts.stores.iter().find(|other| other.rules.host == host) {
                let cause =
                    format!("is that of {} too, so each order would ship twice", other.rules.name);
                return Err(bad("url", &cause));
            }
            let (lease, is_written) = (rules.lease, is_live || entry.test);
            let described = (
                StoreRules { name, host, lease, buys_at_once, is_written },
                StoreSettings {
                    kind: kind.to_string(),
                    poll_every,
                    methods,
                    skips_test_orders: is_live,
                },
            );
            let store = Store::new(described, Box::new(gateway.clone()), rules, clock.clone());
            accounts.stores.push(store.into());
            gateways.push(gateway);
        }
        Ok(gateways)
    }

    /// A store's customers must never hear of a test label, so no account's mode may be unknown.
    fn is_live(&self, key: &str, accounts: &Accounts) -> anyhow::Result<bool> {
        let Some(account) = accounts.all().find(|account| account.rules.mode.is_none()) else {
            return Ok(accounts.mode() == Some(Mode::Live));
        };
        let name = &account.name;
        let cause = format_args!(
            "needs to know whether labels are real; give [accounts.{name}] mode = \"test\" or \"live\""
        );
        Err(self.config.bad(key, cause))
    }

    fn store_gateway(
        &self,
        (key, entry): (&str, &StoreEntry),
        kind: StoreKind,
        adjust: impl FnOnce(StoreBuilder) -> StoreBuilder,
    ) -> anyhow::Result<HttpStore> {
        let token = match self.carrier.demo_config {
            Some(_) => "pretend-key:pretend-secret".into(),
            None => self.token(key, "token", &entry.token_env, &entry.token_file)?,
        };
        let builder = HttpStore::builder(kind, &entry.url, token.expose_secret());
        adjust(builder.allow_http(self.carrier.allows_http()?)).build().map_err(|error| {
            let token_key = if entry.token_env.is_some() { "token_env" } else { "token_file" };
            let (field, cause) = match (error.key(), error.cause()) {
                (Some("allow_http"), _) => ("url", ALLOW_HTTP_HINT.into()),
                (Some("token"), cause) => (token_key, format!("the token {cause}")),
                (_, cause) => ("url", cause.into()),
            };
            self.config.bad(format_args!("{key}.{field}"), cause)
        })
    }
}

fn poll_every(entry: &StoreEntry) -> Result<Duration, &'static str> {
    let every = parse_duration(entry.poll_every.as_deref().unwrap_or("1m"))?;
    let is_allowed = (Duration::from_millis(100)..=Duration::from_hours(1)).contains(&every);
    is_allowed.then_some(every).ok_or("must be from 100ms to 1h")
}

/// An entry counts before a method's name, and a name before a title.
fn methods(entry: &StoreEntry, accounts: &Accounts) -> Result<BTreeMap<String, String>, String> {
    let names = || accounts.methods.iter().map(|method| &method.name);
    let titles =
        accounts.methods.iter().rev().filter_map(|it| Some((it.title.as_ref()?, &it.name)));
    let mut lines: Vec<_> = titles.chain(names().map(|name| (name, name))).collect();
    for (line, method) in &entry.methods {
        let unknown =
            || format!("{line:?} {}{}", none_of("method", names()), did_you_mean(method, names()));
        lines.push((line, names().find(|name| *name == method.trim()).ok_or_else(unknown)?));
    }
    Ok(lines
        .into_iter()
        .map(|(line, name)| (StoreSettings::line_key(line), name.clone()))
        .collect())
}
