//! From the settings and the config file to the accounts.

use std::{
    ops::Deref,
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use jiff::tz::{Offset, TimeZone};
use secrecy::{ExposeSecret, SecretString};
use shiponce_domain::{Capability, Country, Mode, ShippingGateway};
use shiponce_gateway::{GatewayBuilder, HttpShippingGateway, Profile};

use super::{
    CarrierSettings, JobSettings,
    carrier::ALLOW_HTTP_HINT,
    methods::read_method,
    profiles::{Fitted, Premises},
};
use crate::{
    account::{Account, Accounts, Base, calendar::Calendar, metrics::CallMetrics},
    cli::{
        config::{AccountEntry, Config, USUAL_FILE},
        setting::{Typed, bad, text, unquoted},
    },
    clock::Clock,
    jobs::lanes,
    order::AccountName,
};

#[derive(Debug, Args)]
pub(crate) struct AccountSettings {
    /// The config file [default: shiponce.toml, if there is one here]
    #[arg(long, env = "SHIPONCE_CONFIG", value_name = "FILE")]
    pub(in crate::cli) config: Option<Typed>,
    #[command(flatten)]
    pub(in crate::cli) carrier: CarrierSettings,
}

/// The settings together with their file.
pub(crate) struct SetUp<'a> {
    pub(in crate::cli) config: Config,
    pub(super) carrier: &'a CarrierSettings,
}

/// One account, before its gateway is built.
pub(crate) struct Blueprint<'a> {
    pub(crate) name: AccountName,
    profile: Profile,
    /// The configured origin that the profile was completed with.
    origin: Option<String>,
    set_up: &'a SetUp<'a>,
    /// `None` for the account that the single carrier's settings describe.
    entry: Option<(&'a AccountEntry, SecretString)>,
    tracking_token: Option<SecretString>,
}

impl AccountSettings {
    pub(crate) fn read(&self) -> anyhow::Result<SetUp<'_>> {
        let config = self.file()?;
        let CarrierSettings { carrier, carrier_url, carrier_token, tracking_token, .. } =
            &self.carrier;
        let single = [
            ("CARRIER", carrier),
            ("CARRIER_URL", carrier_url),
            ("CARRIER_TOKEN", carrier_token),
            ("TRACKING_TOKEN", tracking_token),
        ];
        if let Some((name, _)) = single.iter().find(|(_, value)| text(value).is_some())
            && !config.accounts.is_empty()
        {
            let cause = bad(
                name,
                "describes a single carrier too, as --sandbox does; use one or the other",
            );
            return Err(config.bad("accounts", format_args!("is set, but {cause}")));
        }
        Ok(SetUp { config, carrier: &self.carrier })
    }

    /// `gateway` as the only account, with only the country, the origins and the boxes of the file.
    pub(in crate::cli) fn around(&self, gateway: &HttpShippingGateway) -> anyhow::Result<Accounts> {
        let mut config = self.file()?;
        config.accounts.clear();
        config.methods.clear();
        let set_up = SetUp { config, carrier: &self.carrier };
        let premises = set_up.config.premises(gateway.home_country())?;
        let only = set_up.single(Fitted { profile: gateway.profile().clone(), origin: None });
        set_up.assemble(
            (premises, vec![only]),
            &JobSettings::default(),
            (&CallMetrics::new(), Clock::system()),
            |_| Ok(Box::new(gateway.clone())),
        )
    }

    /// The built-in sandbox is for trying shiponce anywhere, even in the folder of a real shop.
    pub(super) fn file(&self) -> anyhow::Result<Config> {
        if let Some(text) = &self.carrier.demo_config {
            return Config::parse(text, Path::new("the demonstration"));
        }
        let usual = Some(USUAL_FILE)
            .filter(|it| !self.carrier.is_built_in_sandbox && Path::new(it).exists());
        let path = text(&self.config).or(usual);
        path.map_or_else(|| Ok(Config::default()), |path| Config::read(Path::new(path)))
    }
}

impl SetUp<'_> {
    fn single(&self, Fitted { profile, origin }: Fitted) -> Blueprint<'_> {
        Blueprint {
            name: AccountName::default(),
            profile,
            origin,
            set_up: self,
            entry: None,
            tracking_token: None,
        }
    }

    /// In the order of the file.
    fn blueprints(&self) -> anyhow::Result<(Premises, Vec<Blueprint<'_>>)> {
        let config = &self.config;
        let Some((premises, profiles)) = config.profiles()? else {
            let draft = self.carrier.draft()?;
            let premises = config.premises(draft.country().unwrap_or(Country::US))?;
            let origin = config.usual_origin(&draft);
            let only = premises.fit(draft, origin).map_err(|error| bad("CARRIER", error))?;
            return Ok((premises, vec![self.single(only)]));
        };
        let mut blueprints = Vec::new();
        for ((name, entry), Fitted { profile, origin }) in
            config.accounts_in_order().into_iter().zip(profiles)
        {
            let key = format!("accounts.{name}");
            blueprints.push(Blueprint {
                name: name
                    .parse()
                    .map_err(|cause| config.bad(&key, format_args!("the name {cause}")))?,
                profile,
                origin,
                set_up: self,
                entry: Some((
                    entry,
                    self.token(&key, "token", &entry.token_env, &entry.token_file)?,
                )),
                tracking_token: match (&entry.tracking_token_env, &entry.tracking_token_file) {
                    (None, None) => None,
                    (variable, file) => Some(self.token(&key, "tracking_token", variable, file)?),
                },
            });
        }
        Ok((premises, blueprints))
    }

    /// `connect` builds each account's gateway, with [`Blueprint::gateway`].
    pub(crate) fn accounts<G>(
        &self,
        job: &JobSettings,
        instruments: (&CallMetrics, Arc<Clock>),
        connect: impl Fn(&Blueprint<'_>) -> anyhow::Result<G>,
    ) -> anyhow::Result<Accounts>
    where
        G: Deref<Target = HttpShippingGateway> + Send + Sync + 'static,
    {
        self.assemble(self.blueprints()?, job, instruments, connect)
    }

    fn assemble<G>(
        &self,
        (premises, blueprints): (Premises, Vec<Blueprint<'_>>),
        job: &JobSettings,
        (metrics, clock): (&CallMetrics, Arc<Clock>),
        connect: impl Fn(&Blueprint<'_>) -> anyhow::Result<G>,
    ) -> anyhow::Result<Accounts>
    where
        G: Deref<Target = HttpShippingGateway> + Send + Sync + 'static,
    {
        let config = &self.config;
        let (mut all, cache) = (Vec::new(), config.cache()?);
        for blueprint in blueprints {
            let gateway = connect(&blueprint)?;
            let destination = blueprint.destination(&gateway)?;
            let base = blueprint.base(&gateway);
            let Blueprint { name, profile, entry, .. } = blueprint;
            let has_policy = entry.as_ref().is_some_and(|(entry, _)| entry.on_doubt.is_some());
            let job = if has_policy { &job.without_policy() } else { job };
            let is_cached = profile.caches_quotes() || config.checkout.is_some();
            let rules = job.rules(&profile, destination, self.carrier.deadlines(&profile)?);
            let rules = rules.map_err(|error| {
                if entry.is_some() {
                    config.bad(format_args!("accounts.{name}"), error)
                } else {
                    error
                }
            })?;
            rules.warn_of_risks();
            for warning in profile.warnings() {
                tracing::warn!(profile = profile.name(), warning, "check the profile");
            }
            all.push(Arc::new(Account::new(
                name,
                gateway,
                (rules, base),
                is_cached.then_some(&cache),
                &lanes(),
                (metrics.clone(), clock.clone()),
            )));
        }
        let in_mode = |mode| all.iter().find(|account| account.rules.mode == Some(mode));
        if let Some((test, live)) = in_mode(Mode::Test).zip(in_mode(Mode::Live)) {
            let (test, live) = (&test.name, &live.name);
            let cause = format_args!(
                "{test} is in test mode and {live} is live, so a real order could get a test label; \
                run tests with a config file and a database of their own"
            );
            return Err(config.bad("accounts", cause));
        }
        let mut all = all.into_iter();
        let first = all.next().ok_or_else(|| config.bad("accounts", "must not be empty"))?;

        let Premises { country, origins, packing } = premises;
        let (others, calendars, methods) = (all.collect(), config.calendars()?, Vec::new());
        let mut accounts = Accounts {
            first,
            others,
            country,
            origins,
            calendars,
            packing,
            methods,
            stores: Vec::new(),
        };
        for (index, entry) in config.methods.iter().enumerate() {
            let method = read_method(entry, &accounts)
                .map_err(|error| config.bad_within(&format!("methods[{index}]"), &error))?;
            accounts.methods.push(method);
        }
        Ok(accounts)
    }

    /// The accounts, for a command that runs once and serves no metrics.
    pub(in crate::cli) fn unmeasured(&self, job: &JobSettings) -> anyhow::Result<Accounts> {
        self.accounts(job, (&CallMetrics::new(), Clock::system()), |account| {
            account.gateway(|builder| builder).map(Box::new)
        })
    }

    /// Reads the secret that an account's `NAME_env` or `NAME_file` leads to.
    pub(super) fn token(
        &self,
        key: &str,
        name: &str,
        variable: &Option<String>,
        file: &Option<PathBuf>,
    ) -> anyhow::Result<SecretString> {
        let config = &self.config;
        let (key, token) = match (variable, file) {
            (Some(variable), None) => {
                // The token itself may have been put here by mistake, and must not be repeated.
                let is_name =
                    variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
                let named = if is_name {
                    format!("the variable {variable}")
                } else {
                    "the variable that it names".into()
                };
                let token = std::env::var(variable).map_err(|_| "is not set");
                (
                    format!("{key}.{name}_env"),
                    token.and_then(unquoted).map_err(|cause| format!("{named} {cause}")),
                )
            }
            (None, Some(file)) => {
                let token = std::fs::read_to_string(config.folder().join(file))
                    .map_err(|error| format!("cannot be read: {error}"));
                (format!("{key}.{name}_file"), token.and_then(|token| Ok(unquoted(token)?)))
            }
            _ => {
                return Err(config.bad(key, format_args!("needs either {name}_env or {name}_file")));
            }
        };
        token.map(Into::into).map_err(|cause| config.bad(key, cause))
    }
}

impl Blueprint<'_> {
    fn base(&self, gateway: &HttpShippingGateway) -> Base {
        let is_named = self.entry.as_ref().is_some_and(|(entry, _)| entry.origin.is_some());
        let offset = Offset::from_seconds(self.profile.utc_offset_seconds());
        Base {
            origin: self.origin.clone(),
            // A carrier that is sent no origin uses the one on its account, which only the shop knows.
            is_assumed: is_named || gateway.capabilities().has(Capability::Origin),
            calendar: Calendar {
                zone: TimeZone::fixed(offset.unwrap_or(Offset::UTC)),
                cutoff: None,
            },
        }
    }

    /// The host and the mode of this account, whose gateway this is.
    fn destination(&self, gateway: &HttpShippingGateway) -> anyhow::Result<(String, Option<Mode>)> {
        if self.set_up.carrier.is_built_in_sandbox {
            return Ok(("the built-in sandbox".into(), Some(Mode::Test)));
        }
        match (self.stated_mode()?, gateway.mode()) {
            (Some(stated), Some(told)) if stated != told => Err(self.bad_mode(format_args!(
                "is {stated}, but the account's host, token or values show that it is {told}"
            ))),
            (stated, told) => Ok((gateway.host(), stated.or(told))),
        }
    }

    fn stated_mode(&self) -> anyhow::Result<Option<Mode>> {
        let stated = self.entry.as_ref().and_then(|(entry, _)| entry.mode.as_deref());
        stated.map(str::parse).transpose().map_err(|_| self.bad_mode("must be test or live"))
    }

    fn bad_mode(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        self.set_up.config.bad(format_args!("accounts.{}.mode", self.name), cause)
    }

    /// The gateway, once `adjust` has had its say.
    pub(crate) fn gateway(
        &self,
        adjust: impl FnOnce(GatewayBuilder) -> GatewayBuilder,
    ) -> anyhow::Result<HttpShippingGateway> {
        let SetUp { config, carrier } = self.set_up;
        let Some((entry, token)) = &self.entry else {
            return carrier.gateway(&self.profile, adjust);
        };
        let of_mode = self.stated_mode()?.and_then(|mode| self.profile.base_url_for(mode));
        let url = entry.url.as_deref().or(of_mode);
        let builder = carrier.builder(&self.profile, token.expose_secret(), url)?;
        let for_tracking = self.tracking_token.iter().map(ExposeSecret::expose_secret);
        adjust(for_tracking.fold(builder, GatewayBuilder::tracking_token)).build().map_err(
            |error| {
                let (key, cause) = match (error.key(), error.cause()) {
                    (Some("allow_http"), _) => ("url", ALLOW_HTTP_HINT.into()),
                    (Some("base_url"), cause) => ("url", cause.into()),
                    (Some("token"), cause) => (
                        if entry.token_env.is_some() { "token_env" } else { "token_file" },
                        format!("the token {cause}"),
                    ),
                    (Some("tracking_token"), cause) => (
                        if entry.tracking_token_env.is_some() {
                            "tracking_token_env"
                        } else {
                            "tracking_token_file"
                        },
                        format!("the token {cause}"),
                    ),
                    _ => ("profile", error.to_string()),
                };
                config.bad(format_args!("accounts.{}.{key}", self.name), cause)
            },
        )
    }
}
