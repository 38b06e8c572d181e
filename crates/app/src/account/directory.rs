//! All the accounts, and the choice among them for an order.

use std::{collections::BTreeMap, sync::Arc};

use shiponce_domain::{
    Address, Consignment, Country, Date, IdempotencyKey, InvalidInput, Mode, PreparedShipment,
    ShipmentRequest,
};

use super::{calendar::Calendar, carrier::Account, store::Store};
use crate::{
    checkout::{
        method::{Departure, Journey, Method, fitting, none_of},
        origin::{self, Origins},
        packing::Packing,
        place,
    },
    clock::Time,
    json::NameOr,
    order::{
        AccountName,
        binding::StoreRules,
        details::Details,
        key::Via,
        reading::Reader,
        route::{Route, Routing},
        rules::{Directory, Dispatch, Origin, Terms},
        ship_date::ShipDay,
    },
    retry::policy::RetryPolicy,
};

pub(crate) struct Accounts {
    /// There is always one.
    pub(crate) first: Arc<Account>,
    pub(crate) others: Vec<Arc<Account>>,
    /// Of an address without one.
    pub(crate) country: Country,
    pub(crate) origins: Origins,
    /// Of each origin that has a time zone.
    pub(crate) calendars: BTreeMap<String, Calendar>,
    pub(crate) packing: Packing,
    pub(crate) methods: Vec<Method<Via>>,
    pub(crate) stores: Vec<Arc<Store>>,
}

impl Accounts {
    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Account>> {
        std::iter::once(&self.first).chain(&self.others)
    }

    pub(crate) fn get(&self, name: &AccountName) -> Option<&Arc<Account>> {
        self.all().find(|account| account.name == *name)
    }

    pub(crate) fn store_named(&self, name: &str) -> Option<&Arc<Store>> {
        self.stores.iter().find(|store| store.rules.name.as_str() == name)
    }

    /// The account that a person named.
    pub(crate) fn named(&self, name: &str) -> Result<&Arc<Account>, InvalidInput> {
        let unknown = || {
            InvalidInput::new(
                "account",
                none_of("account", self.all().map(|account| &account.name)),
            )
        };
        self.all().find(|account| account.name.as_str() == name).ok_or_else(unknown)
    }

    /// Whether any order may have to be priced before it is bought.
    pub(crate) fn buys_cheapest(&self) -> bool {
        self.methods.iter().any(|method| method.buys_cheapest)
    }

    /// Chooses the route of these details. A `via` that `check` refuses is left out, and it is
    /// an error only if that leaves none.
    pub(crate) fn choose(
        &self,
        details: &Details,
        check: impl Fn(&Account, Consignment) -> Result<(), InvalidInput>,
    ) -> Result<Routing, InvalidInput> {
        let (method, candidates) = self.candidates(details)?;
        let (mut usable, mut left_out) = (Vec::new(), Vec::new());
        for via in candidates {
            let consignment = self.consignment(details, &via, usable.first().unwrap_or(&via));
            match consignment.and_then(|(account, consignment)| check(account, consignment)) {
                Ok(()) => usable.push(via),
                Err(error) => left_out.push((via, error)),
            }
        }
        let mut usable = usable.into_iter();
        let unsold = || {
            InvalidInput::new(
                "service",
                "is not one that the method buys; name an account in place of the method",
            )
        };
        let refusal = || left_out.first().map_or_else(unsold, |(_, error)| error.clone());
        let first = usable.next().ok_or_else(refusal)?;
        let route = Route::new(method.map(|method| method.name.clone()), first, usable.collect());
        let route =
            if method.is_some_and(|it| it.buys_cheapest) { route.unranked() } else { route };
        Ok(Routing { route, left_out })
    }

    /// The details as `via` is to get them. `first` is the order's first choice, whose currency
    /// its values are in wherever it goes.
    pub(crate) fn consignment(
        &self,
        details: &Details,
        via: &Via,
        first: &Via,
    ) -> Result<(&Arc<Account>, Consignment), InvalidInput> {
        let account = self.named(via.account.as_str())?;
        let gateway = account.gateway();
        let placed = |address| place(address, self.country, gateway);
        let origin = self.address_of(&details.from, &account.name)?;
        let currency = self.get(&first.account).and_then(|first| first.gateway().currency());
        let load = self.load(details)?;
        let consignment = load
            .clone()
            .with_to(load.to().cloned().map(placed))
            .with_origin(origin)
            .with_service(via.service.as_deref().unwrap_or_default())
            .with_items(details.items(currency)?)?
            .with_options(details.options()?)
            .with_return(details.is_return());
        Ok((account, consignment))
    }

    /// The destination, and the parcels as they are packed.
    pub(crate) fn load(&self, details: &Details) -> Result<Consignment, InvalidInput> {
        let to = details.to.as_ref().map(|to| self.reader().address("to", to)).transpose()?;
        let (parcels, contents) = (
            self.reader().parcels(details)?,
            details.grams_of_items(|grams| self.packing.exact(grams))?,
        );
        let parcels = self.packing.pack(parcels, contents, details.r#box.as_deref())?;
        Consignment::new().with_to(to.flatten()).with_parcels(parcels)
    }

    /// What a method fits or does not. `load` is that of these details.
    pub(crate) fn journey<'a>(
        &'a self,
        details: &Details,
        load: &'a Consignment,
    ) -> Result<Journey<'a>, InvalidInput> {
        Ok(Journey { load, from: self.departure(details)?, home: self.country })
    }

    /// An address counts as the origin that has its postal code.
    fn departure(&self, details: &Details) -> Result<Departure<'_>, InvalidInput> {
        Ok(match &details.from {
            None => Departure::Usual,
            Some(NameOr::Name(name)) => Departure::Origin(origin::named(&self.origins, name)?.0),
            Some(NameOr::Object(from)) => (self.reader().address("from", from)?)
                .and_then(|from| origin::at(&self.origins, &from, self.country))
                .map_or(Departure::Elsewhere, Departure::Origin),
        })
    }

    fn candidates(
        &self,
        details: &Details,
    ) -> Result<(Option<&Method<Via>>, Vec<Via>), InvalidInput> {
        let service = &details.service;
        let only = |account: &Account| {
            Ok((None, vec![Via { account: account.name.clone(), service: service.clone() }]))
        };
        // A method fits a return if it fits the parcel that went out.
        let outbound = details.outbound();
        let load = self.load(&outbound)?;
        let journey = self.journey(&outbound, &load)?;
        let serves =
            |method: &&Method<Via>| method.fits(journey) && !buying(method, service).is_empty();
        let method = match (&details.method, &details.account) {
            (Some(_), Some(_)) => {
                return Err(InvalidInput::new(
                    "account",
                    "goes in place of method, so give only one of the two",
                ));
            }
            (None, Some(name)) => return only(self.named(name)?),
            (Some(name), None) => {
                fitting(&self.methods, Some(name), journey)?.pop().ok_or_else(|| {
                    InvalidInput::new(
                        "method",
                        "does not serve this origin, country, postal code or weight",
                    )
                })?
            }
            (None, None) => match self.methods.iter().find(serves) {
                Some(method) => method,
                None if self.others.is_empty() => return only(&self.first),
                None => {
                    return Err(InvalidInput::new(
                        "method",
                        "or account is required, because no method fits this order",
                    ));
                }
            },
        };
        Ok((Some(method), buying(method, service)))
    }
}

/// The method's ways, or those of them that buy `service`.
fn buying(method: &Method<Via>, service: &Option<String>) -> Vec<Via> {
    let named: Vec<_> = method
        .via
        .iter()
        .filter(|via| service.is_none() || via.service == *service)
        .cloned()
        .collect();
    // The code is one carrier's, so it is tried at no more than one account that does not name it.
    let open = method.via.iter().find(|via| via.service.is_none() && named.is_empty());
    open.map_or(named, |via| vec![Via { account: via.account.clone(), service: service.clone() }])
}

fn prepare(
    account: &Account,
    request: ShipmentRequest,
    consignment: Consignment,
) -> Result<PreparedShipment, InvalidInput> {
    account.gateway().capabilities().check(&consignment)?;
    account.gateway().prepare_shipment(&request.with_consignment(consignment))
}

/// No time zone is further behind UTC.
const FURTHEST_WEST: std::time::Duration = std::time::Duration::from_hours(12);

impl Directory for Accounts {
    fn policy(&self) -> &RetryPolicy {
        &self.first.rules.policy
    }

    fn terms(&self, account: &AccountName) -> Option<Terms<'_>> {
        self.get(account).map(|account| Terms { rules: &account.rules, gateway: account.gateway() })
    }

    fn store(&self, name: &AccountName) -> Option<&StoreRules> {
        self.store_named(name.as_str()).map(|store| &store.rules)
    }

    fn mode(&self) -> Option<Mode> {
        self.all().find_map(|account| account.rules.mode)
    }

    fn hosts(&self) -> Vec<(AccountName, String)> {
        self.all().map(|account| (account.name.clone(), account.rules.host.clone())).collect()
    }

    fn reader(&self) -> Reader {
        Reader { country: self.country, is_strict: false }
    }

    fn route(&self, details: &Details, key: &IdempotencyKey) -> Result<Routing, InvalidInput> {
        self.choose(details, |account, consignment| {
            prepare(account, ShipmentRequest::new(key.clone()), consignment).map(drop)
        })
    }

    fn origin(&self, details: &Details, account: &AccountName) -> Result<Origin, InvalidInput> {
        Ok(match (self.departure(details)?, &details.from) {
            (Departure::Usual, _) => {
                self.named(account.as_str())?.base.origin.clone().map(NameOr::Name)
            }
            (Departure::Origin(name), _) => Some(NameOr::Name(name.into())),
            (Departure::Elsewhere, from) => from.clone(),
        })
    }

    fn address_of(
        &self,
        origin: &Origin,
        account: &AccountName,
    ) -> Result<Option<Address>, InvalidInput> {
        let account = self.named(account.as_str())?;
        let address = match origin {
            None => None,
            Some(NameOr::Object(from)) => self.reader().address("from", from)?,
            Some(NameOr::Name(name)) if account.own_origin() == Some(name) => None,
            Some(NameOr::Name(name)) => Some(origin::named(&self.origins, name)?.1.clone()),
        };
        Ok(address.map(|address| place(address, self.country, account.gateway())))
    }

    fn ship_day(&self, details: &Details, via: &Via, now: Time) -> Result<ShipDay, InvalidInput> {
        let base = &self.named(via.account.as_str())?.base;
        let origin = match self.departure(details)? {
            Departure::Usual => base.origin.as_deref(),
            Departure::Origin(name) => Some(name),
            Departure::Elsewhere => None,
        };
        let of_origin = origin.and_then(|name| self.calendars.get(name));
        let of_account = || self.calendars.get(base.origin.as_deref()?);
        let calendar = of_origin.or_else(of_account).unwrap_or(&base.calendar);
        let today = calendar.today(now);
        let asked = details.ship_date()?.filter(|date| *date >= today);
        let date = asked.unwrap_or_else(|| calendar.next_ship_day(now));
        let utc_offset = calendar.utc_offset_on(date);
        // A profile that states no offset has UTC's, which says nothing of where the shop is.
        let is_zone_known = of_origin.or_else(of_account).is_some() || !utc_offset.is_zero();
        let earliest_today =
            if is_zone_known { today } else { calendar.today(now - FURTHEST_WEST) };
        let is_stated = asked.is_some() || of_origin.is_some();
        Ok(ShipDay { date, today, earliest_today, utc_offset, is_stated })
    }

    fn dispatch(&self, details: &Details, account: &AccountName) -> Dispatch {
        let account = self.get(account);
        let origin = match self.departure(details) {
            Ok(Departure::Usual) => account.and_then(|it| it.base.origin.clone()),
            Ok(Departure::Origin(name)) => Some(name.into()),
            Ok(Departure::Elsewhere) | Err(_) => None,
        };
        let usual = account.and_then(|it| it.gateway().usual_grams());
        let grams = self.load(details).ok().and_then(|load| match load.parcels() {
            [] => usual.map(i64::from),
            parcels => parcels.iter().map(|it| it.grams().or(usual).map(i64::from)).sum(),
        });
        Dispatch { origin, grams }
    }

    fn day_at(&self, origin: Option<&str>, account: &AccountName, time: Time) -> Date {
        let base = &self.get(account).unwrap_or(&self.first).base;
        let mut origins = origin.into_iter().chain(base.origin.as_deref());
        origins.find_map(|name| self.calendars.get(name)).unwrap_or(&base.calendar).today(time)
    }

    fn prepare(
        &self,
        details: &Details,
        request: ShipmentRequest,
        via: &Via,
        first: &Via,
    ) -> Result<PreparedShipment, InvalidInput> {
        let (account, consignment) = self.consignment(details, via, first)?;
        prepare(account, request, consignment)
    }
}
