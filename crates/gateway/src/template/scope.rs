//! Which variables a call can use.

use super::{
    given::{Given, Givens},
    variable::{End, Variable},
};

/// What is known when a call's request is written. `today`, `now`, `currency` and `values` always are.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scope {
    order: OrderKnown,
    given: &'static [Given],
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum OrderKnown {
    Wholly,
    /// Its ids, keys, service and options, but no address, parcel or item.
    ByItsKeys,
    /// Only where it is sent from.
    ByItsOrigin,
    No,
}

impl Scope {
    /// The whole order.
    pub(crate) const ORDER: Self = Self { order: OrderKnown::Wholly, given: &[] };

    /// These values, with the order's ids, keys, service and options.
    pub(crate) const fn keys_and(given: &'static [Given]) -> Self {
        Self { order: OrderKnown::ByItsKeys, given }
    }

    /// Only these values, so that the call can be made after the order has been erased.
    pub(crate) const fn only(given: &'static [Given]) -> Self {
        Self { order: OrderKnown::No, given }
    }

    /// These values, with the address that the parcels are sent from.
    pub(crate) const fn origin_and(given: &'static [Given]) -> Self {
        Self { order: OrderKnown::ByItsOrigin, given }
    }

    pub(crate) fn needs_an_order(self) -> bool {
        matches!(self.order, OrderKnown::Wholly | OrderKnown::ByItsKeys)
    }

    pub(crate) fn has_only_an_origin(self) -> bool {
        self.order == OrderKnown::ByItsOrigin
    }

    pub(crate) fn stand_ins(self) -> Givens {
        self.given.iter().map(|given| (*given, given.stand_in())).collect()
    }

    /// The variable of that name. The error says which ones the call has.
    pub(super) fn variable(self, name: &str) -> Result<Variable, String> {
        use Variable::{Currency, IdempotencyKey, Now, Option, OrderId, Reference, Service, Today};
        if let Some(given) = self.given.iter().find(|given| given.name == name) {
            return Ok(Variable::Given(*given));
        }
        let keys: &[_] = match (self.order, Variable::named(name)) {
            (OrderKnown::Wholly, found) | (_, found @ Ok(Today | Now | Currency)) => return found,
            (
                OrderKnown::ByItsKeys,
                found @ Ok(
                    OrderId | Reference | IdempotencyKey | Service | Option(_) | Variable::Given(_),
                ),
            ) => return found,
            (OrderKnown::ByItsKeys, _) => {
                &["order_id", "reference", "idempotency_key", "uuid", "service", "options"]
            }
            (OrderKnown::ByItsOrigin, found @ Ok(Variable::Address(End::From, _))) => return found,
            (OrderKnown::ByItsOrigin, _) => &["from"],
            (OrderKnown::No, _) => &[],
        };
        let given: Vec<_> = self.given.iter().map(|given| given.name).collect();
        let known = [&given, keys, &["today", "now", "currency"]].concat().join(", ");
        Err(format!("{{{name}}} is not known to this call, which has {known} and values.…"))
    }
}
