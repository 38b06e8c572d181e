//! The names by which a carrier knows an order.

use serde::Deserialize;
use sha2::{Digest, Sha256};
use shiponce_domain::{IdempotencyKey, InvalidInput, Mark};

use crate::ConfigError;

/// A shortened reference ends in a space, 16 hex digits, a space and a key's number.
const LONGEST_ENDING: usize = 1 + 16 + 1 + 10;

/// How `{order_id}` and `{reference}` are written.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ReferenceRules {
    /// It goes before the order id wherever the carrier sees it, for shops that share an account.
    prefix: String,
    /// An order whose reference would be longer is a 422.
    max_length: Option<usize>,
    /// With `true`, a reference has no random mark. That is for a contract that fixes its form.
    unmarked: bool,
}

impl ReferenceRules {
    pub(crate) fn checked(self) -> Result<Self, ConfigError> {
        if !self.prefix.bytes().all(|byte| byte.is_ascii_graphic()) {
            Err(ConfigError::new("reference.prefix", "must be printable ASCII without spaces"))
        } else if self.max_length.is_some_and(|longest| longest <= self.prefix.len()) {
            Err(ConfigError::new("reference.max_length", "leaves no room for an order id"))
        } else {
            Ok(self)
        }
    }

    pub(super) fn order_id(&self, key: &IdempotencyKey) -> String {
        format!("{}{}", self.prefix, key.order_id())
    }

    pub(super) fn idempotency_key(&self, key: &IdempotencyKey) -> String {
        key.to_string().replacen(':', &format!(":{}", self.prefix), 1)
    }

    /// `<id>-<mark>` for an order's first key, and `<id>-<mark>-<n>` for later ones. Without a mark,
    /// or without room for it, they are `<id>` and `<id> <n>`. Two keys never share a reference.
    pub(super) fn reference(
        &self,
        key: &IdempotencyKey,
        mark: Option<Mark>,
    ) -> Result<String, InvalidInput> {
        let (id, number) = (self.order_id(key), key.number());
        let longest = self.max_length.unwrap_or(usize::MAX);
        let mark = mark.filter(|_| !self.unmarked).map(|mark| format!("-{mark}"));
        let marked = mark.as_ref().map(|mark| match number.get() {
            1 => format!("{id}{mark}"),
            _ => format!("{id}{mark}-{number}"),
        });
        if let Some(marked) = marked.filter(|marked| marked.len() <= longest) {
            return Ok(marked);
        }
        // No order id has a space. An id that holds the mark needs one, or it could be the
        // reference of another order.
        let is_bare = number.get() == 1 && mark.is_none_or(|mark| !id.contains(&mark));
        let whole = if is_bare { id.clone() } else { format!("{id} {number}") };
        if whole.len() <= longest {
            return Ok(whole);
        }
        if id.len() > longest || longest <= LONGEST_ENDING {
            let room = longest.saturating_sub(whole.len() - key.order_id().as_str().len());
            let cause = format!("must be at most {room} characters long for this carrier");
            return Err(InvalidInput::new("order_id", cause));
        }
        // An order that was accepted must stay retryable, so its id gives way to a digest.
        let digest: String = Sha256::digest(&id)[..8].iter().map(|b| format!("{b:02x}")).collect();
        Ok(format!("{id:.0$} {digest} {number}", longest - LONGEST_ENDING))
    }
}
