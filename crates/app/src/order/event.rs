//! What an edit says has happened. Webhooks, tasks, metrics and the log all follow from these.

use serde::{Deserialize, Serialize};

use super::{
    booking::{LabelName, RefundState, ShipmentName, VoidState},
    key::Key,
};
use crate::clock::Time;

pub(crate) enum Event {
    /// The order reached a final state, or got a new shipment in it.
    Settled,
    /// A carrier gave a shipment that the order did not know of. It may be a duplicate.
    Bought,
    /// The order's own shipment gained its tracking number, or its real id.
    Identified,
    /// The carrier gave a label only as a link.
    LabelLinked(LabelName),
    LabelStored,
    LabelGivenUp(LabelName),
    /// `may_be_void` says that an earlier void of this shipment may have gone through.
    VoidRequested {
        shipment: ShipmentName,
        may_be_void: bool,
    },
    VoidEnded(VoidState),
    /// The carrier has accepted a request for a refund, and can be asked how that ends.
    RefundRequested(ShipmentName),
    RefundEnded(RefundState),
    /// The order has a new reason for attention.
    Raised,
    /// The order's own job is done with a key that may yet turn out to have booked.
    KeyLeftBehind {
        key: LeftKey,
        look_at: Time,
    },
    RecheckGivenUp,
    /// The order's own shipment has a new tracking status.
    TrackingChanged,
    /// What kept its store from being told is gone.
    StoreUnblocked,
    /// Its store has its tracking numbers, or has had them taken back.
    StoreTold,
}

/// A key that the order's own job has left behind, with all that is needed to look it up. This is
/// stored as JSON.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LeftKey {
    pub(crate) key: Key,
    /// Without the address, so that it can outlast a prune.
    pub(crate) look_up: String,
    /// Finding nothing counts from then on.
    pub(crate) quiet_at: Time,
    /// Whether its order is cancelled, and `unknown` only until this key is known not to have booked.
    pub(crate) settles: bool,
    /// Whether a "nothing" after the quiet period is checked once more, long after.
    #[serde(default)]
    pub(crate) owes_recheck: bool,
    /// The form that a control must have. Without it, finding nothing settles nothing.
    pub(crate) control: Option<String>,
    /// Whether the carrier refused the key, so that what the look-up finds was bought by someone else.
    #[serde(default)]
    pub(crate) was_refused: bool,
    /// Whether it counts among its order's `keys_left_in_doubt`.
    #[serde(default)]
    pub(crate) is_left_in_doubt: bool,
    /// What the last look-up said. One that says the same is left out of the history.
    #[serde(default)]
    pub(crate) last_answer: Option<String>,
}

impl Event {
    /// Whether the shop is told about it.
    pub(crate) fn is_news(&self) -> bool {
        match self {
            Self::Settled
            | Self::Bought
            | Self::Identified
            | Self::LabelStored
            | Self::LabelGivenUp(_)
            | Self::VoidEnded(_)
            | Self::RefundEnded(_)
            | Self::RecheckGivenUp
            | Self::TrackingChanged
            | Self::StoreTold
            | Self::Raised => true,
            Self::LabelLinked(_)
            | Self::VoidRequested { .. }
            | Self::RefundRequested(_)
            | Self::StoreUnblocked
            | Self::KeyLeftBehind { .. } => false,
        }
    }
}
