#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

mod address;
mod address_field;
mod capabilities;
mod consignment;
mod country;
mod country_names;
mod error;
mod failure;
mod gateway;
mod invalid;
mod item;
mod label;
mod manifest;
mod mark;
mod mode;
mod money;
mod on_doubt;
mod order;
mod parcel;
mod phone;
mod place;
mod postal_code;
mod postal_shapes;
mod quote;
mod region;
mod region_names;
mod retention;
mod route;
#[cfg(feature = "serde")]
mod serde_forms;
mod shipment;
pub mod store;
mod text;
mod tracking;
mod units;
mod void;
mod weight;
mod wording;

pub use address::Address;
pub use address_field::AddressField;
pub use async_trait::async_trait;
pub use capabilities::{Capabilities, Capability};
pub use consignment::{Consignment, Options};
pub use country::Country;
pub use error::{RateLimit, ShippingError};
pub use failure::Failure;
pub use gateway::ShippingGateway;
pub use invalid::InvalidInput;
pub use item::Item;
pub use jiff::civil::Date;
pub use label::{Label, LabelFile, LabelFormat};
pub use manifest::{
    CannotManifest, Manifest, ManifestFile, ManifestForm, ManifestLimits, ManifestRequest,
    ManifestedLabel, Manifesting,
};
pub use mark::Mark;
pub use mode::Mode;
pub use money::{Currency, Money, MoneyError};
pub use on_doubt::OnDoubt;
pub use order::{IdempotencyKey, OrderId};
pub use parcel::{Dimension, Parcel};
pub use phone::Phone;
pub use place::{Place, SpecialArea};
pub use postal_code::PostalCode;
pub use quote::{Quote, QuoteRequest, Rate};
pub use region::Region;
pub use retention::refuse_minutes_or_months;
pub use route::Route;
pub use rust_decimal::Decimal;
pub use shipment::{PreparedShipment, Shipment, ShipmentRequest};
pub use text::{Charset, TextError, clean_text, wrap_lines};
pub use tracking::{
    CannotTrack, Journey, TrackedParcel, TrackingEvent, TrackingLimits, TrackingStatus,
};
pub use units::{LengthUnit, WeightUnit};
pub use void::{Awaited, VoidRequest, Voiding};
pub use weight::{Weight, whole_grams};
pub use wording::plain_cause;
