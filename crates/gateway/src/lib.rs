#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

mod account;
mod builder;
mod calls;
mod classify;
mod currencies;
mod destinations;
mod error;
mod gateway;
mod http;
mod json;
mod one_or_more;
mod preview;
mod profile;
mod section;
mod settings;
mod stores;
mod template;

pub use builder::GatewayBuilder;
pub use classify::{Answer, Intent, throw_if_failed};
pub use error::ConfigError;
pub use gateway::HttpShippingGateway;
pub use http::{client_builder, retry_after};
pub use profile::{Profile, draft::ProfileDraft};
pub use shiponce_domain::store;
pub use shiponce_domain::{
    Address, AddressField, Awaited, CannotManifest, CannotTrack, Capabilities, Capability,
    Consignment, Country, Currency, Date, Decimal, Dimension, Failure, IdempotencyKey,
    InvalidInput, Item, Journey, Label, LabelFile, LabelFormat, Manifest, ManifestFile,
    ManifestForm, ManifestLimits, ManifestRequest, ManifestedLabel, Manifesting, Mark, Mode, Money,
    MoneyError, OnDoubt, Options, OrderId, Parcel, PostalCode, PreparedShipment, Quote,
    QuoteRequest, Rate, RateLimit, Shipment, ShipmentRequest, ShippingError, ShippingGateway,
    TrackedParcel, TrackingEvent, TrackingLimits, TrackingStatus, VoidRequest, Voiding,
    async_trait, whole_grams,
};
pub use stores::{HttpStore, StoreBuilder, StoreKind, StoreReport};
