//! Sends one request to a store, and classifies its answer.

use std::{sync::Arc, time::SystemTime};

use reqwest::{
    Url,
    header::{CACHE_CONTROL, DATE, HeaderValue},
};
use serde::{Deserialize, de::DeserializeOwned};
use shiponce_domain::{Failure, ShippingError};

use crate::{
    account::{Credentials, DAMAGED, Heard, Token, unsendable},
    classify::{BodyRule, CallKind, CallRules, ErrorShape, Passed, Words, classify, malformed},
    error::ConfigError,
    http::{Client, Received, Rendered},
};

const STORE: &str = "the store";

#[derive(Clone)]
pub(super) struct Line {
    pub(super) base_url: Url,
    pub(super) client: Client,
    pub(super) credentials: Arc<Credentials>,
    shape: Arc<ErrorShape>,
    /// For a read, a write and a token call.
    rules: Arc<[CallRules; 3]>,
}

/// How a kind of store departs from the common classification, in the words of a carrier's profile.
#[derive(Deserialize)]
struct Rules {
    error: ErrorShape,
    rules: Vec<BodyRule>,
    /// These come first, and apply only to reads.
    #[serde(default)]
    read_rules: Vec<BodyRule>,
}

/// An answer that is not a failure.
pub(super) struct Answered<'a> {
    pub(super) heard: Heard<'a>,
    /// By the store's clock.
    pub(super) at: Option<SystemTime>,
}

impl Line {
    pub(super) fn new(
        base_url: Url,
        client: Client,
        credentials: Credentials,
        rules: &str,
    ) -> Result<Self, ConfigError> {
        let Rules { error, rules, read_rules } =
            toml::from_str(rules).map_err(ConfigError::whole_file)?;
        let with = |kind, body_rules| CallRules { body_rules, ..CallRules::plain(kind) };
        let rules = [
            with(CallKind::Read, [read_rules, rules.clone()].concat()),
            with(CallKind::Write, rules),
            CallRules::plain(CallKind::Token),
        ];
        Ok(Self {
            base_url,
            client,
            credentials: credentials.into(),
            shape: error.into(),
            rules: rules.into(),
        })
    }

    /// `token` goes in place of the fixed credentials. `peek` sees the answer before it is classified.
    pub(super) async fn send(
        &self,
        (kind, request): (CallKind, Rendered),
        token: Option<&Arc<Token>>,
        peek: impl FnOnce(&Received),
    ) -> Result<Answered<'_>, ShippingError> {
        let mut request =
            request.into_request(&self.base_url).ok_or_else(|| unsendable(DAMAGED))?;
        *request.timeout_mut() = Some(self.client.timeout);
        let headers = request.headers_mut();
        // Many hosts put a cache in front of WordPress, and an old answer could ship to an old address.
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        headers.extend(token.map(|it| (it.name.clone(), it.value.clone())));
        headers.extend(self.credentials.header.clone());

        let sent = self.client.send(request).await;
        let date = sent.as_ref().ok().inspect(|it| peek(it)).map(|it| it.headers.get(DATE));
        let was_answered = date.is_some();
        let at =
            date.flatten().and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
        let words = Words {
            server: STORE,
            shape: &self.shape,
            secrets: &self.credentials.secrets,
            tokens: token.iter().map(|token| token.secret.clone()).collect(),
        };
        let [read, write, token_call] = &*self.rules;
        let rules = [write, token_call].into_iter().find(|it| it.kind == kind).unwrap_or(read);
        let passed = classify(sent, rules, &words);
        if let Some(token) = token.filter(|_| was_answered) {
            let was_refused = passed.as_ref().is_err_and(|it| it.failure().is_stale_token());
            self.credentials.access_token.report(token, was_refused);
        }
        Ok(Answered { heard: Heard::new(passed?, kind, words), at })
    }
}

impl Answered<'_> {
    pub(super) fn is_nothing(&self) -> bool {
        matches!(self.heard.passed, Passed::NothingFound)
    }

    /// A failure quotes no more of the answer than `Failure::carrier_message`, which is never logged.
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T, ShippingError> {
        let unexpected = |_| "is not the JSON that was expected".to_owned();
        self.heard.read(|json, _| serde_json::from_str(json.raw()).map_err(unexpected))
    }
}

/// A successful read that cannot be right. `how` completes "the store's answer …".
pub(super) fn senseless(how: &str) -> ShippingError {
    ShippingError::TemporarilyUnavailable(malformed(STORE, CallKind::Read, how))
}

/// The store lets these credentials in, but keeps from them what shipping needs.
pub(super) fn withheld(what: String) -> ShippingError {
    ShippingError::RequestRejected(Failure::new(what).not_booked().access_denied())
}
