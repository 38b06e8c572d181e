use std::{collections::BTreeMap, sync::Arc};

use base64::{Engine, engine::general_purpose::STANDARD};
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use super::tokens::TokenCache;
use crate::{ConfigError, http::Rendered};

/// `auth.kind` says how the carrier wants its token.
///
/// ```toml
/// auth = { kind = "oauth", path = "/oauth/token", credentials_in = "form", parameters = { scope = "labels" } }
/// ```
///
/// Under OAuth:
///
/// - All calls of an account share one access token, which is never stored or logged. It is renewed
///   in the last fifth of its life, while calls go on.
/// - A call waits for the token within its own deadline: a quote for all of it, and any other call
///   for half. The token call itself has 10 s.
/// - A 401 drops the tokens. That call has booked nothing, and its job tries again.
/// - A failed token call has booked nothing either, and a refusal of it concerns the whole account.
///   The next token call comes 1 s later at the soonest, doubling to a minute, or after a longer
///   `Retry-After`. Meanwhile calls fail as it did. The same pause applies while the carrier keeps
///   refusing new tokens.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Auth {
    /// In `Authorization: Bearer`.
    Bearer {},
    /// In the header `name`, after an optional `prefix` such as `"Token "`.
    Header {
        name: String,
        #[serde(default)]
        prefix: String,
    },
    /// As the password of `username`. Without a username, the token is `user:password`.
    Basic { username: Option<String> },
    /// By OAuth's client credentials grant (RFC 6749 §4.4), from `path` below the base URL. The
    /// account's token is `client_id:client_secret`. `credentials_in` is `basic` (a header, beside
    /// a form), `form` or `json`, and `parameters` is optional.
    Oauth {
        path: String,
        credentials_in: CredentialsIn,
        #[serde(default)]
        parameters: BTreeMap<String, String>,
    },
}

/// Where a token call has the client's id and secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CredentialsIn {
    Basic,
    Form,
    Json,
}

impl Auth {
    /// Checks the scheme, and gives the header that it sets.
    pub(crate) fn header_name(&self) -> Result<HeaderName, ConfigError> {
        match self {
            Self::Header { prefix, .. } if HeaderValue::from_str(prefix).is_err() => {
                Err(ConfigError::new("auth.prefix", "has a line break"))
            }
            Self::Header { name, .. } => {
                name.parse().map_err(|_| ConfigError::new("auth.name", "is not a header name"))
            }
            Self::Oauth { path, .. } if !path.starts_with('/') || path.contains(['?', '#']) => {
                let cause = "must start with / and have no ? or #; it goes below the base URL";
                Err(ConfigError::new("auth.path", cause))
            }
            Self::Bearer {} | Self::Basic { .. } | Self::Oauth { .. } => Ok(AUTHORIZATION),
        }
    }

    /// The request for an access token, under OAuth.
    pub(crate) fn token_call(&self, id: &str, secret: &str) -> Option<Rendered> {
        let Self::Oauth { path, credentials_in, parameters } = self else { return None };
        let mut members = BTreeMap::from([("grant_type", "client_credentials")]);
        members.extend(parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        if *credentials_in != CredentialsIn::Basic {
            members.extend([("client_id", id), ("client_secret", secret)]);
        }
        let path = path.split('/').skip(1).map(Into::into).collect();
        let request = Rendered { method: "POST".into(), path, ..Rendered::default() };
        Some(match credentials_in {
            CredentialsIn::Basic | CredentialsIn::Form => request.with_form(members),
            CredentialsIn::Json => {
                Rendered { body: Some(serde_json::json!(members).to_string()), ..request }
            }
        })
    }
}

/// What authenticates an account's requests. It is added at each send and never stored.
pub(crate) struct Credentials {
    /// For every request, or under OAuth for the token call alone.
    pub(crate) header: Option<(HeaderName, HeaderValue)>,
    /// Under OAuth, the request for an access token. Its body may hold the secret.
    pub(crate) token_call: Option<Rendered>,
    pub(crate) access_token: Arc<TokenCache>,
    pub(crate) second_token: Arc<TokenCache>,
    /// Every spelling of the secret that a carrier could echo.
    pub(crate) secrets: Vec<SecretString>,
}

impl Credentials {
    pub(crate) fn new(auth: &Auth, token: &SecretString) -> Result<Self, ConfigError> {
        // A token read from a file often ends in a line break.
        let token = token.expose_secret().trim();
        let refuse = |cause| ConfigError::new("token", cause);
        if token.is_empty() {
            return Err(refuse("is required"));
        }
        if !token.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
            return Err(refuse("must be printable ASCII on one line"));
        }
        let (mut secrets, mut token_call) = (vec![token.to_owned()], None);
        let basic = |pair: &str| Some(("Basic ".to_owned(), STANDARD.encode(pair)));
        let sent = match auth {
            Auth::Bearer {} => Some(("Bearer ".into(), token.into())),
            Auth::Header { prefix, .. } => Some((prefix.clone(), token.into())),
            Auth::Basic { username: Some(user) } => basic(&format!("{user}:{token}")),
            Auth::Basic { username: None } if token.contains(':') => basic(token),
            Auth::Basic { username: None } => {
                return Err(refuse(
                    "must be user:password, because the profile has no auth.username",
                ));
            }
            Auth::Oauth { credentials_in, .. } => {
                let pair = token.split_once(':').map(|(id, secret)| (id.trim(), secret.trim()));
                let (id, secret) = pair
                    .filter(|(id, secret)| !id.is_empty() && !secret.is_empty())
                    .ok_or_else(|| refuse("must be client_id:client_secret, for OAuth"))?;
                secrets.push(url::form_urlencoded::byte_serialize(secret.as_bytes()).collect());
                secrets.push(secret.into());
                token_call = auth.token_call(id, secret);
                basic(&format!("{id}:{secret}")).filter(|_| *credentials_in == CredentialsIn::Basic)
            }
        };
        let header = sent.map(|(scheme, sent)| {
            let value = secret_header(&scheme, &sent);
            secrets.insert(0, sent);
            Ok((auth.header_name()?, value.ok_or_else(|| refuse("cannot be sent in a header"))?))
        });
        let header = header.transpose()?;
        let (access_token, second_token) = Default::default();
        let secrets = secrets.into_iter().map(Into::into).collect();
        Ok(Self { header, token_call, access_token, second_token, secrets })
    }

    pub(crate) fn are_same_as(&self, other: &Self) -> bool {
        self.header == other.header && self.token_call == other.token_call
    }
}

/// A value that `Debug` hides.
pub(crate) fn secret_header(prefix: &str, secret: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(format!("{prefix}{secret}")).ok()?;
    value.set_sensitive(true);
    Some(value)
}
