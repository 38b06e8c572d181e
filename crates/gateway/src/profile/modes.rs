//! How a profile tells a test account from a live one.

use serde::Deserialize;
use shiponce_domain::Mode;
use toml::Table;
use url::Url;

use crate::{ConfigError, http::parse_base_url};

/// An account's mode is told by `values`, or else by `token_prefix`, or else by the host of
/// `base_url`. Where both modes have one host, the longer path that fits decides. If nothing fits, the
/// mode is unknown.
///
/// ```toml
/// modes.test = { token_prefix = "test_", base_url = "https://test.carrier.example" }
/// modes.live = { base_url = "https://api.carrier.example" }
/// ```
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ModesFile {
    /// The mode of a carrier that has only one. `"test"` is for a carrier that never ships.
    always: Option<String>,
    /// The signs of a test account: any of `base_url`, `token_prefix` and `values`, as in
    /// `values.dry_run = true`.
    test: SignsFile,
    /// The signs of a live account.
    live: SignsFile,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SignsFile {
    base_url: Option<String>,
    token_prefix: Option<String>,
    values: Table,
}

#[derive(Clone)]
pub(crate) struct Modes {
    /// The mode that the profile or its values fix, whatever the token and the host.
    fixed: Option<Mode>,
    signs: [Signs; 2],
}

#[derive(Clone)]
struct Signs {
    mode: Mode,
    base_url: Option<Url>,
    token_prefix: Option<String>,
}

impl ModesFile {
    pub(super) fn compile(self, values: &Table) -> Result<Modes, ConfigError> {
        let always = self.always.as_deref().map(str::parse::<Mode>).transpose();
        let mut fixed = always.map_err(|it| ConfigError::new("modes.always", it.cause()))?;
        let mut compile = |mode, file: SignsFile| {
            let has = |(name, value): (&String, _)| values.get(name) == Some(value);
            if !file.values.is_empty() && file.values.iter().all(has) {
                fixed.get_or_insert(mode);
            }
            let base_url = file.base_url.as_deref().map(parse_base_url).transpose();
            let base_url =
                base_url.map_err(|it| ConfigError::new(format!("modes.{mode}.base_url"), it))?;
            Ok::<_, ConfigError>(Signs { mode, base_url, token_prefix: file.token_prefix })
        };
        let signs = [compile(Mode::Test, self.test)?, compile(Mode::Live, self.live)?];
        Ok(Modes { fixed, signs })
    }
}

impl Modes {
    /// The token says more than the host, because many vendors serve both modes from one host.
    pub(crate) fn of(&self, token: &str, base_url: &Url) -> Option<Mode> {
        let by_token =
            |it: &&Signs| it.token_prefix.as_deref().is_some_and(|start| token.starts_with(start));
        let told = self.signs.iter().find(by_token).or_else(|| self.at(base_url));
        self.fixed.or(told.map(|signs| signs.mode))
    }

    /// `own` is the profile's base URL. One that is not the vendor's is never given up for it.
    pub(super) fn base_url_for(&self, mode: Mode, own: Option<&Url>) -> Option<&Url> {
        let are_apart = self.signs.iter().all(|signs| signs.base_url.is_some());
        let url = self.signs.iter().find(|signs| signs.mode == mode)?.base_url.as_ref();
        url.filter(|_| are_apart && own.is_none_or(|own| self.at(own).is_some()))
    }

    fn at(&self, url: &Url) -> Option<&Signs> {
        let path = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
        // Where both modes are on one host, the longer path that the URL lies below tells them apart.
        let fit = |signs: &Signs| {
            let known = signs.base_url.as_ref().filter(|known| known.origin() == url.origin())?;
            Some(Some(path(known)).filter(|known| path(url).starts_with(known)).map(|it| it.len()))
        };
        let on_the_host = self.signs.iter().filter_map(|signs| Some((signs, fit(signs)?)));
        on_the_host.max_by_key(|(_, length)| *length).map(|(signs, _)| signs)
    }
}
