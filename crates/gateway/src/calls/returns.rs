//! Buys return labels. `[returns]` says how that differs from an ordinary purchase: its tables are laid
//! over those of the purchase and the void, as a file's are over the profile that it extends.

use serde::Deserialize;
use shiponce_domain::{Capability, InvalidInput, ShipmentRequest};
use toml::{Table, Value};

use super::{
    purchase::{self, Frozen, Purchases},
    void::{self, Voids},
};
use crate::{
    ConfigError,
    classify::CallKind,
    section::{Sample, Section, Sections, merge, read_toml},
    settings::Settings,
    template::{Scope, Uses},
};

/// A profile with `[returns]` sells return labels. Its calls, such as `[returns.ship]`, are laid over
/// those of a purchase and a void, as a file is over the profile that it extends. `{from}` is then the
/// customer, and `{to}` the shop. A call that is `false` is one that returns lack, and `returns = false`
/// takes them out of a profile that is extended.
pub(super) const SECTIONS: [Section; 1] = [RETURNS];
const RETURNS: Section = Section::new("returns", CallKind::Write, Scope::ORDER);

pub(crate) struct Returns {
    pub(crate) purchases: Purchases,
    pub(crate) voids: Voids,
    /// Its own calls that take no order, for a preview.
    pub(crate) samples: Vec<Sample>,
    vendor_swaps_addresses: bool,
    ignored: Uses,
}

/// The keys of `[returns]` that are no calls.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReturnsFile {
    /// With `true`, the vendor wants the addresses of the outbound parcel and turns them round
    /// itself, so the templates get the customer as `to`.
    #[serde(default)]
    vendor_swaps_addresses: bool,
    /// The fields of an order that a return may have and is not sent, beside the profile's own `ignores`.
    #[serde(default)]
    ignores: Vec<String>,
}

/// The text of the calls for returns.
pub(super) struct Uncompiled {
    file: ReturnsFile,
    tables: Table,
    with_second_token: Vec<String>,
}

impl Returns {
    /// `returns = false` takes them out of a profile that is extended, and a call that is `false` is one
    /// that returns lack.
    pub(super) fn read(sections: &mut Sections<'_>) -> Result<Option<Uncompiled>, ConfigError> {
        let mut own = match sections.tables.remove(RETURNS.name) {
            None | Some(Value::Boolean(false)) => return Ok(None),
            Some(Value::Table(own)) => own,
            Some(_) => return Err(ConfigError::new(RETURNS.name, "must be a table, or false")),
        };
        let names = || purchase::SECTIONS.iter().chain(&void::SECTIONS).map(|it| it.name);
        let outbound = |name: &str| Some((name.into(), sections.tables.get(name)?.clone()));
        let mut tables: Table = names().filter_map(outbound).collect();
        merge(&mut tables, names().filter_map(|name| own.remove_entry(name)).collect(), "")?;
        tables.retain(|_, call| call.as_bool() != Some(false));
        let file = read_toml(RETURNS.name, own.into())?;
        Ok(Some(Uncompiled { file, tables, with_second_token: sections.with_second_token.clone() }))
    }

    pub(super) fn compile(
        Uncompiled { file, tables, with_second_token }: Uncompiled,
        sections: &mut Sections<'_>,
    ) -> Result<Self, ConfigError> {
        let unclaimed = std::mem::replace(&mut sections.with_second_token, with_second_token);
        let (samples, warnings) = (sections.samples.len(), sections.warnings.len());
        sections.tables = tables;
        let within = |error: ConfigError| error.within(RETURNS.name);
        let purchases = Purchases::compile(sections).map_err(within)?;
        let voids = Voids::compile(sections).map_err(within)?;
        sections.with_second_token = unclaimed;
        sections.capabilities.push(Capability::Returns);
        // A rule that is inherited has been warned of already.
        let mut own_warnings = sections.warnings.split_off(warnings);
        own_warnings.retain(|warning| !sections.warnings.contains(warning));
        sections.warnings.extend(own_warnings.iter().map(|warning| format!("returns.{warning}")));
        Ok(Self {
            purchases,
            voids,
            samples: sections.samples.split_off(samples),
            vendor_swaps_addresses: file.vendor_swaps_addresses,
            ignored: Uses::ignoring(&file.ignores)
                .map_err(|cause| ConfigError::new("returns.ignores", cause))?,
        })
    }

    pub(crate) fn freeze(
        &self,
        settings: &Settings,
        request: &ShipmentRequest,
    ) -> Result<Frozen, InvalidInput> {
        let order = request.consignment();
        let required = "is required for a return: it is the customer's address";
        let customer = order.origin().ok_or_else(|| InvalidInput::new("from", required))?;
        let shop = order.to().or(settings.shop.default_origin.as_ref()).cloned();
        let order = if self.vendor_swaps_addresses {
            order.clone().with_to(customer.clone()).with_origin(shop).with_return(false)
        } else {
            order.clone().with_to(shop)
        };
        let (request, ignored) = (request.clone().with_consignment(order), &self.ignored);
        match self.purchases.freeze(settings, &request, &settings.ignored.and(ignored)) {
            Ok(frozen) => Ok(Frozen { is_return: true, ..frozen }),
            Err(error) if self.vendor_swaps_addresses => {
                Err(InvalidInput::new(swap_ends(error.field()), swap_ends(error.cause())))
            }
            Err(error) => Err(error),
        }
    }
}

/// Puts `from.…` in place of each `to.…`, and the other way round.
fn swap_ends(text: &str) -> String {
    let swap = |word: &str| match word.split_once('.') {
        Some(("to", field)) => format!("from.{field}"),
        Some(("from", field)) => format!("to.{field}"),
        _ => word.into(),
    };
    text.split(' ').map(swap).collect::<Vec<_>>().join(" ")
}
