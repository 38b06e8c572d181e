use std::{fmt, num::NonZeroU32, str::FromStr};

use crate::InvalidInput;

/// The shop's name for an order: 1 to 128 printable ASCII characters without spaces, other than
/// `.` and `..`. Case matters.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OrderId(String);

impl OrderId {
    /// The id as the shop gave it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for OrderId {
    type Error = InvalidInput;

    fn try_from(id: String) -> Result<Self, InvalidInput> {
        let cause = if id.is_empty() {
            "must not be empty"
        } else if id.contains(char::is_whitespace) {
            "must not contain spaces or line breaks"
        } else if !id.bytes().all(|byte| byte.is_ascii_graphic()) {
            "must contain only printable ASCII characters"
        } else if id.len() > 128 {
            "must be at most 128 characters long"
        } else if id == "." || id == ".." {
            "must not be . or .., which a URL cannot carry"
        } else {
            return Ok(Self(id));
        };
        Err(InvalidInput::new("order_id", cause))
    }
}

impl FromStr for OrderId {
    type Err = InvalidInput;

    fn from_str(id: &str) -> Result<Self, InvalidInput> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for OrderId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What lets a carrier recognise a repeated request. It depends on the order alone, never on the
/// attempt, the job or the time.
///
/// ```
/// use shiponce_domain::IdempotencyKey;
///
/// let key = IdempotencyKey::first("A-1001".parse()?);
/// assert_eq!(key.to_string(), "shipment-request:A-1001");
/// assert_eq!(key.next().to_string(), "shipment-request-2:A-1001");
/// # Ok::<(), shiponce_domain::InvalidInput>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct IdempotencyKey {
    order_id: OrderId,
    number: NonZeroU32,
}

impl IdempotencyKey {
    /// The key that an order starts with.
    pub fn first(order_id: OrderId) -> Self {
        Self::nth(order_id, NonZeroU32::MIN)
    }

    /// The order's key with that [`number`](Self::number).
    pub fn nth(order_id: OrderId, number: NonZeroU32) -> Self {
        Self { order_id, number }
    }

    /// The order's next key. Carriers replay a stored refusal, so a corrected request needs one.
    /// Take it only when this key certainly booked nothing.
    #[must_use]
    pub fn next(&self) -> Self {
        Self::nth(self.order_id.clone(), self.number.saturating_add(1))
    }

    /// The order that the key belongs to.
    pub fn order_id(&self) -> &OrderId {
        &self.order_id
    }

    /// Which of the order's keys this is, from 1.
    pub fn number(&self) -> NonZeroU32 {
        self.number
    }
}

impl fmt::Display for IdempotencyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number.get() {
            1 => write!(f, "shipment-request:{}", self.order_id),
            number => write!(f, "shipment-request-{number}:{}", self.order_id),
        }
    }
}
