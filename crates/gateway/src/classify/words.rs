//! What a carrier says about a failure, made fit to show and to log.

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use crate::json::{Json, Pointer};

const LONGEST_MESSAGE: usize = 1000;
const LONGEST_CODE: usize = 64;
/// How much of a text is searched for the token before it is cut, in bytes.
const READ_AT_MOST: usize = 16 << 10;

/// Where a failing answer keeps its message and its code.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ErrorShape {
    /// A pointer to the text. It may quote the address, so it is shown to operators and never
    /// logged. Without it they see the start of the body. A message is cut at 1,000 characters, and
    /// then ends in `…`.
    message: Option<Pointer>,
    /// A pointer to the code. It goes into the logged reason, as in `the carrier answered 400
    /// (invalid_address)`, if it is at most 64 letters, digits, `_`, `-` and `.`.
    code: Option<Pointer>,
}

/// Quotes the answers to one request, without its secrets.
pub(crate) struct Words<'a> {
    /// What a failure's reason calls the other side, such as `the carrier`.
    pub(crate) server: &'static str,
    pub(crate) shape: &'a ErrorShape,
    /// Every spelling of the account's secret that an answer could echo.
    pub(crate) secrets: &'a [SecretString],
    /// The access tokens that the request carried.
    pub(crate) tokens: Vec<SecretString>,
}

pub(crate) struct Said {
    /// Safe to log.
    pub(crate) code: Option<String>,
    /// For an operator: it may quote the address.
    pub(crate) message: Option<String>,
}

impl Words<'_> {
    /// Without a message where the profile points, the start of the body is the message.
    pub(crate) fn of(&self, body: &[u8]) -> Said {
        let at =
            |pointer: &Option<Pointer>| pointer.as_ref().and_then(|at| Json::parse(body)?.at(at));
        let code = at(&self.shape.code).and_then(|code| code.name(LONGEST_CODE));
        let message = at(&self.shape.message).and_then(|message| self.quote_json(message));
        Said {
            code: code.filter(|code| is_code(code) && self.hide(code) == *code),
            message: message.or_else(|| self.quote(body)),
        }
    }

    /// A string's text, or any other value as JSON.
    pub(crate) fn quote_json(&self, json: Json<'_>) -> Option<String> {
        let text =
            Some(json).filter(|json| json.raw().len() <= READ_AT_MOST).and_then(Json::string);
        self.quote(text.as_deref().unwrap_or(json.raw()).as_bytes())
    }

    /// The text without any secret.
    fn hide(&self, text: &str) -> String {
        let hide =
            |text: String, secret: &SecretString| text.replace(secret.expose_secret(), "[hidden]");
        self.tokens.iter().chain(self.secrets).fold(text.into(), hide)
    }

    /// The start of a text, without the token.
    fn quote(&self, text: &[u8]) -> Option<String> {
        let start = String::from_utf8_lossy(text.get(..READ_AT_MOST).unwrap_or(text));
        let hidden = self.hide(&start);
        let whole = hidden.trim();
        if text.len() > READ_AT_MOST || whole.chars().count() > LONGEST_MESSAGE {
            return Some(whole.chars().take(LONGEST_MESSAGE - 1).chain(['…']).collect());
        }
        Some(whole.to_owned()).filter(|message| !message.is_empty())
    }
}

/// Whether the text is safe to log as a code. Other text may be a sentence that quotes the order.
fn is_code(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'))
}
