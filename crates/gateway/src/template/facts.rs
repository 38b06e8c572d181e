//! What is known when one request is written.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
};

use jiff::{Timestamp, civil::Date, tz::Offset};
use serde_json::{Map, Value};
use shiponce_domain::{
    Address, Consignment, Country, Decimal, IdempotencyKey, InvalidInput, Item, Mark, Parcel,
    Place, Route, ShipmentRequest, clean_text,
};

use super::{
    conventions::Conventions,
    given::Givens,
    reference::ReferenceRules,
    variable::{ItemPart, List, Variable},
};
use crate::currencies::Currencies;

/// What a profile knows without an order.
#[derive(Clone)]
pub(crate) struct Shop {
    pub(crate) country: Country,
    pub(crate) currencies: Currencies,
    pub(crate) utc_offset: Offset,
    pub(crate) reference: ReferenceRules,
    pub(crate) default_parcel: Parcel,
    /// `values.from`.
    pub(crate) default_origin: Option<Address>,
    /// What `values.units` says. Without it, the origin's country decides.
    pub(crate) is_imperial: Option<bool>,
    pub(crate) usual_service: Option<String>,
    pub(crate) conventions: Conventions,
    /// By the start of a service's code, for a vendor that sells several carriers' labels.
    pub(crate) conventions_for: BTreeMap<String, Conventions>,
    pub(crate) sends_items_everywhere: bool,
}

/// What is known when a request is written.
pub(crate) struct Facts<'a> {
    pub(super) shop: &'a Shop,
    pub(super) key: Option<&'a IdempotencyKey>,
    pub(super) mark: Option<Mark>,
    pub(super) ship_date: Option<Date>,
    /// The origin's, on the ship date.
    pub(super) utc_offset: Option<Offset>,
    pub(super) order: &'a Consignment,
    pub(super) route: Route,
    pub(super) conventions: Conventions,
    pub(super) declares_items: bool,
    pub(super) item_weights: RefCell<Vec<ItemWeights>>,
    pub(super) now: OnceCell<Timestamp>,
    pub(super) givens: Givens,
    /// Where the enclosing `$each` loops are, by [`List`]. Outside one, it is the first.
    pub(super) at: [usize; 2],
}

/// The weights of all customs lines, which depend on one another and so are worked out once.
pub(super) struct ItemWeights {
    pub(super) asked: (ItemPart, u32),
    pub(super) weights: Vec<Option<Decimal>>,
}

pub(super) type Found = Result<Option<Value>, InvalidInput>;

impl<'a> Facts<'a> {
    pub(crate) fn new(shop: &'a Shop, order: &'a Consignment) -> Self {
        Self::of(shop, order, None, None)
    }

    pub(crate) fn of_purchase(shop: &'a Shop, request: &'a ShipmentRequest) -> Self {
        let facts = Self::of(shop, request.consignment(), Some(request.key()), request.mark());
        Self { ship_date: request.ship_date(), utc_offset: request.utc_offset(), ..facts }
    }

    fn of(
        shop: &'a Shop,
        order: &'a Consignment,
        key: Option<&'a IdempotencyKey>,
        mark: Option<Mark>,
    ) -> Self {
        let place = |it: Option<_>| Place::of(it.unwrap_or(&Address::new()), shop.country);
        let route =
            Route::new(place(order.origin().or(shop.default_origin.as_ref())), place(order.to()));
        let service = order.service().or(shop.usual_service.as_deref()).unwrap_or_default();
        let conventions = shop.conventions.for_service(service, &shop.conventions_for);
        // A quote does without items that have no values yet.
        let declares_items = (shop.sends_items_everywhere || conventions.needs_customs(route))
            && (key.is_some() || order.items().iter().all(|item| item.value().is_some()));
        let (item_weights, now, givens, at) = Default::default();
        Self {
            shop,
            key,
            mark,
            ship_date: None,
            utc_offset: None,
            order,
            route,
            conventions,
            declares_items,
            item_weights,
            now,
            givens,
            at,
        }
    }

    pub(crate) fn with(self, givens: Givens) -> Self {
        Self { givens, ..self }
    }

    /// Whether this carrier wants a customs declaration on the order's route.
    pub(crate) fn needs_customs(&self) -> bool {
        self.conventions.needs_customs(self.route)
    }

    /// The items that go to the carrier. Elsewhere they serve only for picking.
    pub(super) fn items(&self) -> &'a [Item] {
        if self.declares_items { self.order.items() } else { &[] }
    }

    /// An order without parcels has one: the default.
    pub(super) fn count(&self, list: List) -> usize {
        match list {
            List::Parcels => self.order.parcels().len().max(1),
            List::Items => self.items().len(),
        }
    }

    /// The field of the order that supplies a variable, such as `parcels[2].grams`.
    pub(super) fn field(&self, variable: &Variable) -> String {
        let variable = variable.source();
        let (top, member) = variable.name();
        let [parcel, item] = self.at;
        let top = match top {
            "parcel" if self.count(List::Parcels) > 1 => format!("parcels[{parcel}]"),
            "item" => format!("items[{item}]"),
            top => top.into(),
        };
        member.into_iter().fold(top, |top, member| format!("{top}.{member}"))
    }

    pub(super) fn is_purchase(&self) -> bool {
        self.key.is_some()
    }

    pub(super) fn is_imperial(&self) -> bool {
        self.shop.is_imperial.unwrap_or_else(|| self.route.origin().country().uses_pounds())
    }

    /// Text as the carrier can print it, or `None` if nothing is left. A quote prints nothing, so
    /// it takes any script.
    pub(super) fn printable(
        &self,
        typed: &str,
        blame: impl FnOnce(String) -> InvalidInput,
    ) -> Result<Option<String>, InvalidInput> {
        let text = match self.conventions.charset().map(|charset| charset.write(typed)) {
            Some(Ok(text)) => text,
            Some(Err(error)) if self.is_purchase() => return Err(blame(error.to_string())),
            _ => clean_text(typed),
        };
        Ok(Some(text).filter(|text| !text.is_empty()))
    }
}

pub(super) fn object(
    members: impl IntoIterator<Item = (&'static str, Option<Value>)>,
) -> Option<Value> {
    let object: Map<_, _> =
        members.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
    (!object.is_empty()).then(|| object.into())
}
