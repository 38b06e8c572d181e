//! Which parts of an order a request sends. A gateway's capabilities follow from it, so a profile
//! cannot declare what it would drop.

use shiponce_domain::{AddressField, Capabilities, Capability, InvalidInput};

use super::{
    facts::Facts,
    variable::{ADDRESS_FIELDS, AddressPart, End, ITEM_FIELDS, ItemPart, List, Variable},
};

#[derive(Clone, Default)]
pub(crate) struct Uses {
    variables: Vec<Variable>,
    loops: Vec<List>,
    /// The options that a `$if` asks about.
    tested_options: Vec<String>,
    /// The service that is sent for an order which names none.
    pub(crate) usual_service: Option<String>,
}

impl Uses {
    /// The parts that a profile accepts without sending them, as if they were sent.
    pub(crate) fn ignoring(names: &[String]) -> Result<Self, String> {
        let mut ignored = Self::default();
        for name in names {
            ignored.add(&Variable::named(name)?);
        }
        let capabilities = ignored.capabilities();
        let decisive = [Capability::Service, Capability::Origin, Capability::Parcels];
        if decisive.into_iter().any(|capability| capabilities.has(capability)) {
            return Err("cannot have the service, the origin or the parcels".into());
        }
        Ok(ignored)
    }

    pub(super) fn add(&mut self, variable: &Variable) {
        add_once(&mut self.variables, variable.source());
    }

    pub(super) fn add_loop(&mut self, list: List) {
        add_once(&mut self.loops, list);
    }

    pub(super) fn add_test(&mut self, variable: &Variable) {
        if let Variable::Option(path) = variable {
            add_once(&mut self.tested_options, path.clone());
        }
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        other.variables.iter().for_each(|variable| both.add(variable));
        other.loops.iter().for_each(|list| both.add_loop(*list));
        both.tested_options.extend_from_slice(&other.tested_options);
        both.usual_service = both.usual_service.or_else(|| other.usual_service.clone());
        both
    }

    pub(crate) fn has(&self, variable: &Variable) -> bool {
        self.variables.contains(variable)
    }

    /// Whether it has anything that tells one order, or one shipment, from another.
    pub(crate) fn names_the_order(&self) -> bool {
        self.has(&Variable::OrderId) || self.names_the_key()
    }

    /// Whether it has anything that tells one of an order's keys from another.
    pub(crate) fn names_the_key(&self) -> bool {
        use Variable::{Given, IdempotencyKey, Reference};
        self.variables.iter().any(|it| matches!(it, Reference | IdempotencyKey | Given(_)))
    }

    fn has_part(&self, end: End, part: AddressPart) -> bool {
        [part, AddressPart::Whole].into_iter().any(|part| self.has(&Variable::Address(end, part)))
    }

    pub(crate) fn capabilities(&self) -> Capabilities {
        let lists = |list| self.loops.contains(&list) || self.has(&Variable::All(list));
        let sums = |it: &Variable| matches!(it, Variable::ParcelCount | Variable::TotalWeight(_));
        let to = |field| self.has_part(End::To, AddressPart::Text(field));
        let from = |part| self.has_part(End::From, part);
        let declared = [
            (Capability::Service, self.has(&Variable::Service)),
            (
                Capability::Origin,
                from(AddressPart::PostalCode) || from(AddressPart::Text(AddressField::Line1)),
            ),
            (Capability::Parcels, lists(List::Parcels) || self.variables.iter().any(sums)),
            (Capability::Items, lists(List::Items)),
            (Capability::Company, to(AddressField::Company)),
            (Capability::Email, to(AddressField::Email)),
            (Capability::Residential, self.has_part(End::To, AddressPart::Residential)),
            (Capability::AnyOption, self.has(&Variable::Option(String::new()))),
        ];
        let declared = declared.into_iter().filter_map(|(it, is_sent)| is_sent.then_some(it));
        self.options()
            .fold(declared.fold(Capabilities::new(), Capabilities::with), Capabilities::with_option)
    }

    /// An option that is only tested is a switch. If members of it are sent, only those count.
    fn options(&self) -> impl Iterator<Item = &str> {
        let sent = self.variables.iter().filter_map(|variable| match variable {
            Variable::Option(path) => Some(path),
            _ => None,
        });
        let all = sent.clone().chain(&self.tested_options);
        let is_switch = move |path: &&String| {
            !all.clone().any(|it| it.strip_prefix(*path).is_some_and(|it| it.starts_with('.')))
        };
        let options = sent.chain(self.tested_options.iter().filter(is_switch));
        options.map(String::as_str).filter(|path| !path.is_empty())
    }

    /// Only the options among them.
    pub(super) fn of_options(&self) -> Self {
        let variables = self.variables.iter().filter(|it| matches!(it, Variable::Option(_)));
        let tested_options = self.tested_options.clone();
        Self { variables: variables.cloned().collect(), tested_options, ..Self::default() }
    }

    pub(crate) fn sends_country(&self) -> bool {
        self.has_part(End::To, AddressPart::Country)
    }

    pub(crate) fn sends_postal_code(&self) -> bool {
        self.has_part(End::To, AddressPart::PostalCode)
    }

    /// Goes further than the capabilities: into the street, the origin and each item.
    pub(super) fn check_all_sent(&self, facts: &Facts<'_>) -> Result<(), InvalidInput> {
        let sent = self.capabilities();
        let sent = if facts.declares_items { sent } else { sent.with(Capability::Items) };
        sent.with(Capability::Returns).check(facts.order)?;
        let unsent = |field| Err(InvalidInput::new(field, "is not sent to this carrier"));
        for end in [End::To, End::From] {
            let [first, third] = [AddressPart::Text(AddressField::Line1), AddressPart::Line3]
                .map(|line| Variable::Address(end, line));
            if self.has(&first) && !self.has(&third) && facts.get(&third, None)?.is_some() {
                let cause = "needs a third line, which is not sent to this carrier";
                return Err(InvalidInput::new(facts.field(&first), cause));
            }
        }
        if let Some(from) = facts.order.origin() {
            let is_home = from.country().is_none_or(|country| country == facts.shop.country);
            for (name, part) in ADDRESS_FIELDS {
                let is_implied = part == AddressPart::Country && is_home;
                let is_given = facts.as_given(End::From, part).is_some();
                if is_given && !is_implied && !self.has_part(End::From, part) {
                    return unsent(format!("from.{name}"));
                }
            }
        }
        let whole = [Variable::All(List::Items), Variable::Item(ItemPart::Whole)];
        if whole.iter().any(|variable| self.has(variable)) {
            return Ok(());
        }
        for (name, part) in
            ITEM_FIELDS.into_iter().filter(|(_, it)| !self.has(&Variable::Item(*it)))
        {
            for (index, item) in facts.items().iter().enumerate() {
                let is_implied = part == ItemPart::Currency
                    && (item
                        .value()
                        .is_none_or(|it| it.currency() == facts.shop.currencies.home())
                        || self.has(&Variable::TotalCurrency));
                if !is_implied && facts.item(index, part, None)?.is_some() {
                    return unsent(format!("items[{index}].{name}"));
                }
            }
        }
        Ok(())
    }
}

fn add_once<T: PartialEq>(all: &mut Vec<T>, one: T) {
    if !all.contains(&one) {
        all.push(one);
    }
}
