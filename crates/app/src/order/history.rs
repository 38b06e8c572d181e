//! What has happened to an order: its attempts, and what operators did.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use shiponce_domain::ShippingError;
use utoipa::ToSchema;

use super::{key::Key, name::AccountName};
use crate::clock::Time;

#[derive(Clone, PartialEq)]
pub(crate) struct Entry {
    /// From 1, within its order.
    pub(crate) number: u32,
    pub(crate) kind: Kind,
    pub(crate) key_number: NonZeroU32,
    pub(crate) account: AccountName,
    pub(crate) started_at: Time,
    pub(crate) ended_at: Time,
    /// Absent for an operator's action.
    pub(crate) class: Option<Class>,
    pub(crate) may_have_booked: bool,
    pub(crate) status: Option<u16>,
    pub(crate) shipment_id: Option<String>,
    /// In our words, and free of personal data.
    pub(crate) detail: Option<String>,
    /// In the carrier's words, which may quote the address.
    pub(crate) carrier_message: Option<String>,
    /// The name of the token with which an operator acted.
    pub(crate) by: Option<String>,
}

impl Entry {
    pub(crate) fn new(number: u32, kind: Kind, key: &Key, at: Time) -> Self {
        Self {
            number,
            kind,
            key_number: key.number,
            account: key.via.account.clone(),
            started_at: at,
            ended_at: at,
            class: None,
            may_have_booked: false,
            status: None,
            shipment_id: None,
            detail: None,
            carrier_message: None,
            by: None,
        }
    }
}

/// What an entry is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Call(Call),
    Action(Action),
}

/// A kind of call to the carrier.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = AttemptKind)]
pub(crate) enum Call {
    /// The free first step of a purchase in two.
    Prepare,
    Send,
    Lookup,
    Void,
    /// A write to the order's store. Only one that was refused is listed.
    Store,
}

impl Call {
    /// Whether the call can book a shipment.
    pub(crate) fn can_spend(self) -> bool {
        match self {
            Self::Send => true,
            Self::Prepare | Self::Lookup | Self::Void | Self::Store => false,
        }
    }
}

/// Something that was done to an order, other than a call.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = ActionKind)]
pub(crate) enum Action {
    /// A draft was queued.
    Buy,
    Retry,
    Resolve,
    Cancel,
    Restore,
    #[strum(serialize = "void_request")]
    Void,
    /// shiponce moved it to another account.
    Failover,
    /// One of its method's accounts cannot send it.
    LeftOut,
    Replace,
    Dismiss,
    /// shiponce left a key in doubt, to buy under the next.
    Rebuy,
    /// Its method's accounts were put in the order of their prices.
    Ranked,
    /// It followed a change in its store, or told its store something.
    #[strum(serialize = "store_news")]
    Store,
}

/// How a call to the carrier ended. It is `interrupted` if its worker died.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Class {
    Success,
    NotFound,
    TemporarilyUnavailable,
    RateLimited,
    RequestRejected,
    Interrupted,
    NotSent,
}

impl From<&ShippingError> for Class {
    fn from(error: &ShippingError) -> Self {
        match error {
            ShippingError::TemporarilyUnavailable(_) => Self::TemporarilyUnavailable,
            ShippingError::RateLimited(_) => Self::RateLimited,
            ShippingError::RequestRejected(_) => Self::RequestRejected,
        }
    }
}
