//! The reasons for which an order needs a person, and what to tell that person.

use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::ToSchema;

/// Why an order needs a person, the gravest first. A reason that can be dismissed also ends when it
/// no longer holds, and comes back if it happens anew.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub(crate) enum Reason {
    Unknown,
    InDoubt,
    Rejected,
    Failed,
    CannotBuy,
    BookedTwice,
    VoidUnknown,
    VoidRefused,
    Unwanted,
    Restored,
    StoreChanged,
    StoreUnreachable,
    StoreNotTold,
    NoLabel,
    RefundRefused,
    VoidedLabelUsed,
    Exception,
    Returning,
    Stalled,
}

impl Reason {
    /// The others end only with their cause.
    pub(crate) fn can_be_dismissed(self) -> bool {
        use Reason::{BookedTwice, CannotBuy, Failed, InDoubt, Rejected, Unknown, VoidUnknown};
        !matches!(
            self,
            Unknown | InDoubt | Rejected | Failed | CannotBuy | BookedTwice | VoidUnknown
        )
    }

    /// What happened, and what to do next.
    pub(crate) fn explain(self) -> (&'static str, &'static str) {
        match self {
            Self::Unknown => (
                "The carrier may have sold a label for this order without saying so.",
                "Look for the order in the carrier's dashboard, then resolve it with what you find.",
            ),
            Self::InDoubt => (
                "An answer from the carrier was lost, and its look-ups show no label so far.",
                "Wait for the next look-up, or look for the order in the carrier's dashboard and resolve it now.",
            ),
            Self::Rejected => (
                "The carrier refused the order, and sold no label.",
                "Correct what the carrier names and retry the order, or cancel it.",
            ),
            Self::Failed => (
                "The order stopped without a label, and nothing is booked.",
                "Retry the order, or cancel it.",
            ),
            Self::CannotBuy => (
                "No label will be bought for this draft until a person has checked it.",
                "Correct any problem that it shows and buy it, or cancel it.",
            ),
            Self::BookedTwice => (
                "The carrier has a further label for this order, which is not yet void.",
                "Void the extra label, unless its void is under way. If you voided it at the carrier, say so.",
            ),
            Self::VoidUnknown => (
                "The carrier did not say whether it voided a label, so that label cannot be printed.",
                "Void it again, or check in the carrier's dashboard and say that it is already voided.",
            ),
            Self::VoidRefused => (
                "The carrier refused to void a label, so the label is still live and may be billed.",
                "Ask the carrier to stop the parcel or to refund the label. Dismiss this if the parcel should go.",
            ),
            Self::Unwanted => (
                "A label turned up for a request that had since been cancelled or corrected, and it was not voided.",
                "Void the label, or dismiss this if the parcel should go as it is addressed.",
            ),
            Self::Restored => (
                "The database was restored from a backup, and this order may have been dealt with since.",
                "Check in the carrier's dashboard that it has no newer label, then dismiss this to let it go on.",
            ),
            Self::StoreChanged => (
                "The order was changed, held or cancelled in its store after it was queued here.",
                "Check a draft and buy it again. If it has a label, hold the parcel, then replace or void the label, or dismiss this.",
            ),
            Self::StoreUnreachable => (
                "The store must be read before a label is bought, and has not answered for 15 minutes.",
                "See what the status says about the store. The order goes on by itself once the store answers.",
            ),
            Self::StoreNotTold => (
                "The store refused the tracking number or its withdrawal, or has not had it for an hour.",
                "See what the status says about the store. If it refused, update the order there by hand, and dismiss this.",
            ),
            Self::NoLabel => (
                "The order is shipped, but the carrier did not hand over its label.",
                "Print it from the carrier's dashboard and dismiss this. If it is not there, void the label or mark it as voided, and buy another.",
            ),
            Self::RefundRefused => (
                "The carrier refused to refund a voided label. That often means that the label was used.",
                "Check whether a parcel left with that label, dispute the charge if none did, then dismiss this.",
            ),
            Self::VoidedLabelUsed => (
                "The carrier scanned a label that was voided, so a parcel left with it and may be billed.",
                "Check whether the customer will get two parcels, or one at an old address, then dismiss this.",
            ),
            Self::Exception => (
                "The carrier reports something that stands in the way of delivering a parcel.",
                "Read the parcel's latest event, and contact the customer or the carrier if it needs that.",
            ),
            Self::Returning => (
                "A parcel is on its way back to you, or has come back.",
                "Contact the customer, send the goods again or refund them, then dismiss this.",
            ),
            Self::Stalled => (
                "A parcel has had no first scan three days after its ship date, or no event for seven days.",
                "Check that it left your building. If it did, ask the carrier to trace it.",
            ),
        }
    }

    /// Reads a reason as a person typed it.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        text.trim().replace('-', "_").parse().map_err(|_| {
            let all: Vec<&str> = Self::VARIANTS.iter().map(Into::into).collect();
            format!("must be one of {}", all.join(", "))
        })
    }
}
