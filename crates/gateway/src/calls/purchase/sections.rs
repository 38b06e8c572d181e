//! The calls of a purchase, as a profile describes them.

use super::{
    booked::ShipmentShape,
    prepared::{PREPARED_ID, PREPARED_RATE, PreparedShape},
};
use crate::{
    ConfigError,
    classify::{CallKind, Then},
    json::Pointer,
    section::{Call, Section, Sections},
    template::{Given, Scope, Template, Uses, Variable},
};

/// `[ship]` buys a label. The optional `[lookup]` asks whether a purchase took effect. A look-up
/// finds nothing when it gets a 404, or when the first list on the way to `id` is empty, as
/// `{"data":[]}` is for `/data/0/id`. A rule can add other ways.
///
/// **What an order may have** follows from what `ship` and `prepare` send. An order with a
/// `service`, a `from`, a second parcel, `items` on a route with customs, an option, or the
/// recipient's `company`, `email` or `residential` is a 422 unless the request sends it or
/// `ignores` lists it. So is a field of the origin or of an item that the request leaves out.
///
/// **The usual service** is what follows `service?|` in the purchase, as in
/// `{service?|values.service}`. Checkout's fee is its price. Only a profile without one gives its
/// cheapest rate.
///
/// **A purchase that is `under_way`** is never sent again. It is polled by `[check_ship]`, with the
/// value at the rule's `id` as `{receipt}`, or else by `lookup`. `check_ship` is a look-up with
/// rules of its own, and its `answer` gives only what differs from `ship`'s.
///
/// ```toml
/// ship.rules = [{ status = "2xx", when = { at = "/status", is = ["QUEUED"] }, then = "under_way", id = "/job" }]
/// check_ship = { method = "GET", path = "/jobs/{receipt}", rules = [{ status = 200, when = { at = "/status", is = ["QUEUED"] }, then = "under_way" }] }
/// ```
pub(crate) const SECTIONS: [Section; 4] = [PREPARE, SHIP, LOOKUP, CHECK_SHIP];
const PREPARE: Section = Section {
    outcomes: &[Then::Address],
    may_reshape: true,
    ..Section::new("prepare", CallKind::Draft, Scope::ORDER)
};
const SHIP: Section = {
    use Then::*;
    let outcomes = &[Address, Expired, Exists, Created, UnderWay, Voided];
    Section { outcomes, ..Section::new("ship", CallKind::Write, Scope::ORDER) }
};
const LOOKUP: Section = {
    use Then::*;
    let outcomes = &[Exists, Created, Failed, Nothing, UnderWay, Voided];
    Section { outcomes, ..Section::new("lookup", CallKind::Find, Scope::ORDER) }
};
const CHECK_SHIP: Section =
    Section { name: "check_ship", scope: Scope::only(&[Given::RECEIPT]), ..LOOKUP };

/// What `ship` and `lookup` can use in a profile that has `prepare`.
pub(super) const AFTER_PREPARE: Scope = Scope::keys_and(&[PREPARED_ID, PREPARED_RATE]);

pub(crate) struct Purchases {
    pub(crate) prepare: Option<Call<PreparedShape>>,
    /// `prepare.answer.rate.where`, compiled.
    pub(super) wanted_rate: Vec<(String, Template)>,
    pub(crate) ship: Call<ShipmentShape>,
    pub(crate) lookup: Option<Call<ShipmentShape>>,
    pub(super) check: Option<Call<ShipmentShape>>,
}

impl Purchases {
    pub(crate) fn compile(sections: &mut Sections<'_>) -> Result<Self, ConfigError> {
        sections.inherit_answer(SHIP, CHECK_SHIP, &[]);
        let prepare = sections.read::<PreparedShape>(PREPARE)?;
        let rate = prepare.as_ref().and_then(|file| file.answer.rate.as_ref());
        let chooses_rate = rate.is_some();
        sections.compiler.scope = PREPARE.scope;
        let mut wanted_rate = Vec::new();
        for (at, template) in rate.into_iter().flat_map(|rate| &rate.wanted) {
            let key = format!("prepare.answer.rate.where.{at}");
            Pointer::parse(at).map_err(|cause| ConfigError::new(&key, cause))?;
            wanted_rate.push((at.clone(), sections.compiler.compile(&key, template)?));
        }
        let prepare = prepare.map(|file| sections.compile(PREPARE, file)).transpose()?;

        let (scope, names) = match prepare {
            Some(_) => (AFTER_PREPARE, "{prepared.id}, {prepared.rate} or {reference}"),
            None => (Scope::ORDER, "{reference}, {order_id} or {idempotency_key}"),
        };
        let ship = sections.required(Section { scope, ..SHIP })?;
        let lookup = look_up(sections, Section { scope, ..LOOKUP }, names)?;
        let check = look_up(sections, CHECK_SHIP, "{receipt}")?;
        let uses_rate = |call: &Call<_>| call.uses.has(&Variable::Given(PREPARED_RATE));
        if !chooses_rate && lookup.iter().chain([&ship]).any(uses_rate) {
            let cause = "is required, because a request uses {prepared.rate}";
            return Err(ConfigError::new("prepare.answer.rate", cause));
        }
        Ok(Self { prepare, wanted_rate, ship, lookup, check })
    }

    /// Whether any of its answers leaves a file to the `[label]` call.
    pub(crate) fn fetch_labels(&self) -> bool {
        let mut calls = self.lookup.iter().chain(&self.check).chain([&self.ship]);
        calls.any(|call| call.answer.fetches_labels())
    }

    /// The variables that a purchase sends, in either of its steps.
    pub(crate) fn uses(&self) -> Uses {
        self.prepare.iter().fold(self.ship.uses.clone(), |uses, call| uses.and(&call.uses))
    }
}

/// `names` are the variables by which the call can say which purchase it asks about.
fn look_up(
    sections: &mut Sections<'_>,
    section: Section,
    names: &str,
) -> Result<Option<Call<ShipmentShape>>, ConfigError> {
    let Some(mut call) = sections.optional::<ShipmentShape>(section)? else { return Ok(None) };
    if !call.uses.names_the_order() {
        let cause = format!("must use {names}, or it would find another order");
        return Err(ConfigError::new(section.name, cause));
    }
    call.rules.found_at = Some(call.answer.id.clone());
    Ok(Some(call))
}
