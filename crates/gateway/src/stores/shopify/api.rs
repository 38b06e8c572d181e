//! Sends one GraphQL document, within the store's rate limit.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use reqwest::header::HeaderName;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use shiponce_domain::{RateLimit, ShippingError};
use tokio::time::Instant;

use super::bucket::Bucket;
use crate::{
    account::{Auth, CredentialsIn, Token, issued_token},
    classify::CallKind,
    http::{Received, Rendered},
    stores::line::{Answered, Line, withheld},
};

pub(super) const VERSION: &str = "2026-10";
const TOKEN_HEADER: HeaderName = HeaderName::from_static("x-shopify-access-token");

/// A failure can be in the status, in `errors` or in `userErrors`. An error without a known code may come
/// from a mutation that ran. 402 is a frozen store, and 423 a locked one.
pub(in crate::stores) const RULES: &str = r#"
rules = [
    { status = "2xx", when = { at = "/errors/0/extensions/code", is = ["THROTTLED"] }, then = "rate_limited" },
    { status = "2xx", when = { at = "/errors/0/extensions/code", is = ["ACCESS_DENIED", "SHOP_INACTIVE"] }, then = "account" },
    { status = "2xx", when = { at = "/errors/0/extensions/code", is = ["MAX_COST_EXCEEDED", "undefinedField", "INVALID_VARIABLE"] }, then = "rejected" },
    { status = "2xx", when = { at = "/errors/0" }, then = "in_doubt" },
    { status = "2xx", then = "rejected", when = { at = [
        "/data/fulfillmentCreate/userErrors/0",
        "/data/fulfillmentTrackingInfoUpdate/userErrors/0",
        "/data/fulfillmentCancel/userErrors/0",
    ] } },
    { status = 402, then = "account" },
    { status = 404, then = "account" },
    { status = 423, then = "account" },
]

[error]
code = ["/errors/0/extensions/code", "/error"]
message = [
    "/errors/0/message",
    "/data/fulfillmentCreate/userErrors/0/message",
    "/data/fulfillmentTrackingInfoUpdate/userErrors/0/message",
    "/data/fulfillmentCancel/userErrors/0/message",
    "/errors",
    "/error_description",
]
"#;

/// The app needs one scope of each list. Shopify answers a query for fulfillment orders with an empty list
/// when their scope is missing.
const NEEDED_SCOPES: [&[&str]; 2] =
    [&["read_orders", "write_orders"], &["write_merchant_managed_fulfillment_orders"]];

pub(in crate::stores) fn auth(has_client_secret: bool) -> Auth {
    if has_client_secret {
        Auth::Oauth {
            path: "/admin/oauth/access_token".into(),
            credentials_in: CredentialsIn::Form,
            parameters: BTreeMap::new(),
        }
    } else {
        Auth::Header { name: TOKEN_HEADER.to_string(), prefix: String::new() }
    }
}

pub(in crate::stores) struct Shopify {
    pub(in crate::stores) line: Line,
    bucket: Bucket,
    /// The app's scopes, as the latest answer that had them gave them.
    scopes: Mutex<Option<Arc<[String]>>>,
    /// The version that the latest answer came from.
    pub(super) served_version: Mutex<Option<String>>,
}

/// A query or a mutation.
#[derive(Clone, Copy)]
pub(super) struct Document {
    pub(super) name: &'static str,
    pub(super) text: &'static str,
    /// The most points that Shopify may hold for it.
    pub(super) cost: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Installation {
    access_scopes: Vec<Scope>,
}

#[derive(Deserialize)]
struct Scope {
    handle: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Connection<T> {
    pub(super) nodes: Vec<T>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<T> Connection<T> {
    /// The cursor of the next page, if there is one.
    pub(super) fn next(&self) -> Option<String> {
        self.page_info.end_cursor.clone().filter(|_| self.page_info.has_next_page)
    }
}

impl Shopify {
    pub(in crate::stores) fn new(line: Line) -> Self {
        let (bucket, scopes, served_version) = Default::default();
        Self { line, bucket, scopes, served_version }
    }

    pub(super) async fn query<T: DeserializeOwned>(
        &self,
        document: Document,
        variables: Value,
    ) -> Result<T, ShippingError> {
        data(&self.send(CallKind::Read, document, variables).await?)
    }

    pub(super) async fn send(
        &self,
        kind: CallKind,
        Document { name, text, cost }: Document,
        variables: Value,
    ) -> Result<Answered<'_>, ShippingError> {
        let body = json!({ "operationName": name, "query": text, "variables": variables });
        let request = Rendered {
            method: "POST".into(),
            path: ["admin", "api", VERSION, "graphql.json"].map(Into::into).into(),
            body: Some(body.to_string()),
            ..Rendered::default()
        };
        // Together with the request, these two waits stay within one and a half timeouts.
        let deadline = Instant::now() + self.line.client.timeout / 2;
        let token = self.token(deadline).await?;
        let held = self.bucket.hold(cost, deadline).await?;
        let peek = |received: &Received| {
            held.settle(received.body.as_deref().unwrap_or_default());
            let version = received.headers.get("x-shopify-api-version");
            *self.served_version.lock() = version.and_then(|it| Some(it.to_str().ok()?.into()));
        };
        self.line.send((kind, request), token.as_ref(), peek).await.map_err(|error| match error {
            ShippingError::RateLimited(limit) if limit.is_assumed() => {
                let cause = shiponce_domain::Failure::new("the store throttled the call");
                ShippingError::RateLimited(RateLimit::new(self.bucket.wait_for(cost), cause))
            }
            error => error,
        })
    }

    async fn token(&self, deadline: Instant) -> Result<Option<Arc<Token>>, ShippingError> {
        let Some(call) = &self.line.credentials.token_call else { return Ok(None) };
        let fetch = || {
            let (line, call) = (self.line.clone(), call.clone());
            async move {
                let answer = line.send((CallKind::Token, call), None, |_| {}).await?;
                answer.heard.read(|answer, _| issued_token(TOKEN_HEADER, "", answer))
            }
        };
        self.line.credentials.access_token.get(deadline, fetch).await.map(Some)
    }

    /// Remembers the app's scopes, and refuses to go on without those that shipping needs.
    pub(super) fn require_scopes(&self, installation: Installation) -> Result<(), ShippingError> {
        let scopes = installation.access_scopes.into_iter().map(|scope| scope.handle);
        *self.scopes.lock() = Some(scopes.collect());
        let missing = NEEDED_SCOPES.iter().filter(|any| self.has_scope(any) != Some(true));
        let missing: Vec<_> = missing.map(|any| any[0]).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(withheld(format!("the store's app lacks the scope {}", missing.join(" and "))))
    }

    /// Whether the app has any of these. It is `None` until an answer has said.
    pub(super) fn has_scope(&self, any: &[&str]) -> Option<bool> {
        Some(self.scopes.lock().as_ref()?.iter().any(|scope| any.contains(&scope.as_str())))
    }

    pub(in crate::stores) fn hides_orders_after(&self) -> Option<Duration> {
        let shows_all = self.has_scope(&["read_all_orders"]) == Some(true);
        (!shows_all).then_some(Duration::from_hours(59 * 24))
    }
}

pub(super) fn data<T: DeserializeOwned>(answer: &Answered<'_>) -> Result<T, ShippingError> {
    #[derive(Deserialize)]
    struct Body<T> {
        data: T,
    }
    answer.json().map(|Body { data }| data)
}
