//! Sends one request with an account's credentials, after any token call that it needs.

use std::{sync::Arc, time::Duration};

use reqwest::{Request, Url, header::AUTHORIZATION, header::HeaderName};
use serde_json::Value;
use shiponce_domain::{Failure, ShippingError};
use tokio::time::Instant;

use super::{
    credentials::{Credentials, secret_header},
    heard::Heard,
    tokens::{self, Token},
};
use crate::{
    classify::{CallKind, CallRules, Words, classify},
    http::{Client, Rendered},
    json::Json,
    section::{Call, Deadline},
    settings::Settings,
    template::Given,
};

pub(crate) const CARRIER: &str = "the carrier";
pub(crate) const DAMAGED: &str = "the stored request is damaged";
/// For an answer without `expires_in`. A token that ends sooner is dropped at its first 401.
const ASSUMED_TOKEN_LIFE: Duration = Duration::from_hours(1);
const TOKEN_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_TOKEN: usize = 16 << 10;

#[derive(Clone)]
pub(crate) struct Account {
    pub(crate) settings: Arc<Settings>,
    pub(crate) base_url: Url,
    pub(crate) credentials: Arc<Credentials>,
    pub(crate) quote_client: Client,
    pub(crate) shipment_client: Client,
}

/// The error for a request that was never sent, and that it would not help to try again.
pub(crate) fn unsendable(reason: impl ToString) -> ShippingError {
    ShippingError::RequestRejected(Failure::new(reason.to_string()).not_booked())
}

impl Account {
    /// Writes and makes a call that needs no order, from the values of its scope.
    pub(crate) async fn call_with<'a, A>(
        &'a self,
        call: &'a Call<A>,
        givens: impl IntoIterator<Item = (Given, Value)>,
    ) -> Result<Heard<'a>, ShippingError> {
        let request = call.request.render(self.settings.filler_without_order(givens));
        self.call(call, request.map_err(unsendable)?).await
    }

    /// Makes a call whose request has been written.
    pub(crate) async fn call<'a, A>(
        &'a self,
        call: &'a Call<A>,
        request: Rendered,
    ) -> Result<Heard<'a>, ShippingError> {
        // A quote may wait for its tokens until its deadline. Any other call keeps half of its time,
        // because a purchase that is sent with little time left is likely to end in doubt.
        let (client, kept) = match call.section.deadline {
            Deadline::Quote => (&self.quote_client, Duration::ZERO),
            Deadline::Shipment => (&self.shipment_client, self.shipment_client.timeout / 2),
        };
        let request = self.locate(request)?;
        let heard = self.send(client, kept, &call.rules, request, call.has_second_token).await?;
        Ok(Heard { reshape: call.reshape.as_deref(), ..heard })
    }

    /// Sends a request to the account's own origin. The client's one deadline covers token calls
    /// too, apart from the time that is `kept` for the request itself.
    pub(crate) async fn send<'a>(
        &'a self,
        client: &Client,
        kept: Duration,
        rules: &'a CallRules,
        mut request: Request,
        has_second_token: bool,
    ) -> Result<Heard<'a>, ShippingError> {
        let Some(token_call) = &self.credentials.token_call else {
            request.headers_mut().extend(self.credentials.header.clone());
            return self.exchange(client, rules, request, Vec::new(), client.timeout).await;
        };
        let deadline = Instant::now() + client.timeout;
        let issued = self.tokens(client, token_call, has_second_token, deadline - kept).await?;
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(tokens::late());
        }
        self.exchange(client, rules, request, issued, left).await
    }

    /// Gets the access token, and perhaps the second token, where the profile has such.
    pub(crate) async fn sign_in(&self, with_second_token: bool) -> Result<(), ShippingError> {
        let Some(token_call) = &self.credentials.token_call else { return Ok(()) };
        let has_second = with_second_token && self.settings.second_token.is_some();
        let deadline = Instant::now() + 2 * TOKEN_TIMEOUT;
        self.tokens(&self.shipment_client, token_call, has_second, deadline).await.map(drop)
    }

    async fn tokens(
        &self,
        client: &Client,
        token_call: &Rendered,
        has_second_token: bool,
        deadline: Instant,
    ) -> Result<Vec<Arc<Token>>, ShippingError> {
        let fetch = || self.clone().fetch_access_token(client.clone(), token_call.clone());
        let access = self.credentials.access_token.get(deadline, fetch).await?;
        let mut issued = vec![access.clone()];
        if has_second_token {
            let fetch = || self.clone().fetch_second_token(client.clone(), access);
            issued.push(self.credentials.second_token.get(deadline, fetch).await?);
        }
        Ok(issued)
    }

    /// Sends a request with the `issued` tokens, and with no other credentials than it has.
    pub(crate) async fn exchange<'a>(
        &'a self,
        client: &Client,
        rules: &'a CallRules,
        mut request: Request,
        issued: Vec<Arc<Token>>,
        timeout: Duration,
    ) -> Result<Heard<'a>, ShippingError> {
        request.headers_mut().extend(issued.iter().map(|it| (it.name.clone(), it.value.clone())));
        *request.timeout_mut() = Some(timeout);
        let sent = client.send(request).await;
        let was_answered = sent.is_ok();
        let words = Words {
            server: CARRIER,
            shape: &self.settings.error,
            secrets: &self.credentials.secrets,
            tokens: issued.iter().map(|token| token.secret.clone()).collect(),
        };
        let passed = classify(sent, rules, &words);

        let was_refused = passed.as_ref().is_err_and(|error| error.failure().is_stale_token());
        let caches = [&self.credentials.access_token, &self.credentials.second_token];
        for (cache, token) in caches.into_iter().zip(&issued).filter(|_| was_answered) {
            cache.report(token, was_refused);
        }
        Ok(Heard::new(passed?, rules.kind, words))
    }

    fn locate(&self, request: Rendered) -> Result<Request, ShippingError> {
        request.into_request(&self.base_url).ok_or_else(|| unsendable(DAMAGED))
    }

    async fn fetch_access_token(
        self,
        client: Client,
        request: Rendered,
    ) -> Result<Token, ShippingError> {
        static RULES: CallRules = CallRules::plain(CallKind::Token);
        let mut request = self.locate(request)?;
        request.headers_mut().extend(self.credentials.header.clone());
        let heard = self.exchange(&client, &RULES, request, Vec::new(), TOKEN_TIMEOUT).await?;
        heard.read(|answer, _| issued_token(AUTHORIZATION, "Bearer ", answer))
    }

    async fn fetch_second_token(
        self,
        client: Client,
        access: Arc<Token>,
    ) -> Result<Token, ShippingError> {
        let second = self.settings.second_token.as_ref();
        let second = second.ok_or_else(|| unsendable("the profile has no second token"))?;
        let request = second.call.request.render(self.settings.filler_without_order([]));
        let request = self.locate(request.map_err(unsendable)?)?;
        let rules = &second.call.rules;
        let heard = self.exchange(&client, rules, request, vec![access], TOKEN_TIMEOUT).await?;
        heard.read(|answer, _| {
            token(second.header.clone(), "", answer.at(&second.call.answer.token), second.lasts)
        })
    }
}

/// The token in the answer to OAuth's token call, for the header `name`.
pub(crate) fn issued_token(
    name: HeaderName,
    prefix: &str,
    answer: Json<'_>,
) -> Result<Token, String> {
    let seconds = answer.member("expires_in").and_then(|it| it.name(20)?.parse().ok());
    let life = seconds.map_or(ASSUMED_TOKEN_LIFE, Duration::from_secs);
    token(name, prefix, answer.member("access_token"), life)
}

fn token(
    name: HeaderName,
    prefix: &str,
    found: Option<Json<'_>>,
    life: Duration,
) -> Result<Token, String> {
    let secret = found.and_then(|token| token.name(LONGEST_TOKEN)).ok_or("has no token")?;
    let value = secret_header(prefix, &secret).ok_or("has a token that fits no header")?;
    Ok(Token { name, value, secret: secret.into(), life })
}
