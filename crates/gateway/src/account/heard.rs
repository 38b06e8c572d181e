use shiponce_domain::ShippingError;

use crate::{
    classify::{CallKind, Passed, Words, malformed},
    json::Json,
    template::Program,
};

/// An answer that is not a failure, and the means to read it.
pub(crate) struct Heard<'a> {
    pub(crate) passed: Passed<'a>,
    pub(super) kind: CallKind,
    pub(super) reshape: Option<&'a Program>,
    pub(super) words: Words<'a>,
}

impl<'a> Heard<'a> {
    pub(crate) fn new(passed: Passed<'a>, kind: CallKind, words: Words<'a>) -> Self {
        Self { passed, kind, reshape: None, words }
    }

    /// Reads the body as JSON, after the call's `reshape` if it has one. If the answer is wrong,
    /// `read` completes the sentence "the carrier's answer …", without quoting it.
    pub(crate) fn read<T>(
        &self,
        read: impl FnOnce(Json<'_>, &Words<'_>) -> Result<T, String>,
    ) -> Result<T, ShippingError> {
        let body = match &self.passed {
            Passed::Body { body, .. } => body.as_slice(),
            _ => &[],
        };
        let read = |json: Json<'_>| {
            let Some(program) = self.reshape else { return read(json, &self.words) };
            let text = program.rewrite(json.raw()).map_err(|e| format!("cannot be read: {e}"))?;
            let json = Json::parse(text.as_bytes());
            read(json.ok_or("cannot be read: its reshaping is not JSON")?, &self.words)
        };
        Json::parse(body).ok_or_else(|| "is not JSON".to_owned()).and_then(read).map_err(|how| {
            // A token call's body is never quoted, since the token may be anywhere in it.
            let message = self.words.of(body).message.filter(|_| self.kind != CallKind::Token);
            let failure = malformed(self.words.server, self.kind, &how);
            ShippingError::TemporarilyUnavailable(failure.with_carrier_message(message))
        })
    }
}
