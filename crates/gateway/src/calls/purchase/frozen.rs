//! What a `PreparedShipment` holds. Callers store it, so this format must stay readable.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use shiponce_domain::{Money, Options, PreparedShipment};

use crate::http::Rendered;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Frozen {
    /// The profile's name. A request is never sent to another carrier than it was written for.
    pub(crate) carrier: String,
    /// The request that buys. It is `None` until a first step has been taken, and in a copy that is
    /// kept only for look-ups.
    pub(crate) ship: Option<Rendered>,
    pub(crate) lookup: Option<Rendered>,
    /// The first step of a purchase in two, until it has been taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) first_step: Option<FirstStep>,
    /// Asks about a purchase under way, in place of `lookup`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) check: Option<Rendered>,
    /// The price of the rate that the first step chose: its minor units and its currency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) price: Option<(i64, String)>,
    /// Whether it was written for the calls in `[returns]`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_return: bool,
    /// What `check` asks about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) receipt: Option<String>,
}

/// The free request, and what the requests after it may use of the order.
#[derive(Serialize, Deserialize)]
pub(crate) struct FirstStep {
    pub(crate) request: Rendered,
    /// The text that each of the profile's pointers must find in the rate to buy.
    pub(crate) wanted: Vec<(String, String)>,
    pub(crate) order_id: String,
    pub(crate) key_number: NonZeroU32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) mark: Option<String>,
    pub(crate) uuid: String,
    pub(crate) service: Option<String>,
    pub(crate) options: Options,
}

impl Frozen {
    /// `None` when it is damaged.
    pub(crate) fn decode(shipment: &PreparedShipment) -> Option<Self> {
        serde_json::from_str(shipment.as_str()).ok()
    }

    pub(crate) fn encode(&self) -> PreparedShipment {
        // Only a map whose keys are not text could fail to be written, and there is none.
        PreparedShipment::new(serde_json::to_string(self).unwrap_or_default())
    }

    pub(crate) fn with_price(self, price: Option<Money>) -> Self {
        Self { price: price.map(|it| (it.minor_units(), it.currency().to_string())), ..self }
    }

    pub(crate) fn price(&self) -> Option<Money> {
        let (minor_units, currency) = self.price.as_ref()?;
        Some(Money::from_minor_units(*minor_units, currency.parse().ok()?))
    }

    /// Without the address, and with nothing that could buy.
    pub(crate) fn only_look_up(self) -> Self {
        Self { ship: None, first_step: None, ..self }
    }
}
