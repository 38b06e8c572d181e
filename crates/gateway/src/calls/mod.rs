//! The kinds of call. Each has a file that declares its [`Section`]s, says where their answers keep
//! each value, and makes the calls. `void` is the smallest to copy.
//!
//! To add a kind, write its file, list it in [`Calls`], and call it from its trait method.

mod content;
mod download;
mod label;
mod manifest;
mod price;
mod purchase;
mod quote;
mod rates;
mod returns;
mod track;
mod void;

use shiponce_domain::{CannotManifest, PreparedShipment, VoidRequest};

pub(crate) use self::purchase::Frozen;
use crate::{
    ConfigError,
    section::{Section, Sections},
};

/// The calls of one profile.
pub(crate) struct Calls {
    pub(crate) quotes: quote::Quotes,
    pub(crate) purchases: purchase::Purchases,
    pub(crate) labels: label::Labels,
    pub(crate) voids: void::Voids,
    pub(crate) tracker: Option<track::Tracker>,
    pub(crate) returns: Option<returns::Returns>,
    pub(crate) manifests: Result<manifest::Manifests, CannotManifest>,
}

impl Calls {
    pub(crate) const SECTIONS: &[&[Section]] = &[
        &quote::SECTIONS,
        &purchase::SECTIONS,
        &label::SECTIONS,
        &void::SECTIONS,
        &track::SECTIONS,
        &returns::SECTIONS,
        &manifest::SECTIONS,
    ];

    pub(crate) fn compile(sections: &mut Sections<'_>) -> Result<Self, ConfigError> {
        // The calls for returns start from the others' text, which compiling those uses up.
        let returns = returns::Returns::read(sections)?;
        let calls = Self {
            quotes: quote::Quotes::compile(sections)?,
            purchases: purchase::Purchases::compile(sections)?,
            labels: label::Labels::compile(sections)?,
            voids: void::Voids::compile(sections)?,
            tracker: track::Tracker::compile(sections)?,
            manifests: manifest::Manifests::compile(sections)?,
            returns: returns.map(|it| returns::Returns::compile(it, sections)).transpose()?,
        };
        let for_returns = calls.returns.as_ref().is_some_and(|it| it.purchases.fetch_labels());
        calls.labels.check_use(calls.purchases.fetch_labels() || for_returns)?;
        Ok(calls)
    }

    /// The calls that this purchase was written for.
    pub(crate) fn purchases_of(&self, shipment: &PreparedShipment) -> &purchase::Purchases {
        let is_return = |_: &_| Frozen::decode(shipment).is_some_and(|frozen| frozen.is_return);
        self.returns.as_ref().filter(is_return).map_or(&self.purchases, |it| &it.purchases)
    }

    pub(crate) fn voids_of(&self, request: &VoidRequest) -> &void::Voids {
        self.returns.as_ref().filter(|_| request.is_return()).map_or(&self.voids, |it| &it.voids)
    }
}
