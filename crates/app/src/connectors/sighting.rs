//! What one read of a store means for one order here.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use shiponce_domain::store::{Line, Part, Standing, StoreAddress, StoreOrder};

use super::shares::{Share, quantities};
use crate::{
    account::{Accounts, Store},
    checkout::origin,
    clock::Time,
    json::{NameOr, Number},
    order::{
        details::{AddressFields, Details, ItemFields},
        link::{Facts, Obstacle},
        rules::Directory,
    },
};

#[derive(Clone)]
pub(super) struct Sighting {
    pub(super) read_at: Time,
    pub(super) url: Option<String>,
    pub(super) placed: Option<(Time, Age)>,
    pub(super) is_unwatched: bool,
    pub(super) obstacle: Option<Obstacle>,
    pub(super) fulfilment: Option<String>,
    /// Each of these two is missing where the read says nothing about it.
    to: Option<AddressFields>,
    pub(super) goods: Option<Goods>,
}

/// When an order was placed, as far as that bears on buying it without being asked.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Age {
    New,
    /// Before its store was connected, so it may have been shipped another way.
    Old,
    /// Before a restore was confirmed, so the lost copy of the database may have shipped it.
    Restored,
}

#[derive(Clone)]
pub(super) struct Goods {
    pub(super) part_id: String,
    pub(super) covers: BTreeMap<String, u32>,
    pub(super) shipping_line: Option<String>,
    items: Vec<ItemFields>,
    method: Option<String>,
    /// A configured origin's name.
    from: Option<String>,
}

/// One read of a store's order.
pub(super) struct Reading<'a> {
    pub(super) accounts: &'a Accounts,
    pub(super) store: &'a Store,
    pub(super) theirs: &'a StoreOrder,
    pub(super) began_at: Time,
    pub(super) placed: Option<(Time, Age)>,
}

impl Reading<'_> {
    pub(super) fn sighting(&self, share: &Share) -> Sighting {
        let over = |why: &str| Some(Obstacle::Over(why.into()));
        let part = if let Share::Lines(part) = share { Some(&**part) } else { None };
        let mut obstacle = match (&self.theirs.standing, share) {
            _ if self.is_skipped_test() => over("is a test"),
            (Standing::Cancelled(why), _) => over(why),
            (Standing::Held(why) | Standing::Unreadable(why), _) => {
                Some(Obstacle::Held(why.clone()))
            }
            (Standing::Completed, Share::Nothing) => over("was completed by someone else"),
            (_, Share::Nothing) => over("has nothing left for this order to ship"),
            _ => part.and_then(|part| part.hold.clone()).map(Obstacle::Held),
        };
        let says_where = !matches!(share, Share::Nothing);
        let mut to = says_where.then(|| address(&self.theirs.to));
        let only_to = Details { to: to.clone(), ..Details::default() };
        if let Err(error) = self.accounts.reader().normalise_draft(&only_to) {
            to = None;
            obstacle.get_or_insert(Obstacle::Held(format!("is past a limit: {error}")));
        }
        Sighting {
            read_at: self.began_at,
            url: self.theirs.url.clone(),
            placed: self.placed,
            is_unwatched: self.store.rules.buys_at_once,
            obstacle,
            fulfilment: if let Share::Fulfilled(id) = share { id.clone() } else { None },
            to,
            goods: part.map(|part| self.goods(part)),
        }
    }

    pub(super) fn is_skipped_test(&self) -> bool {
        self.theirs.is_test && self.store.settings.skips_test_orders
    }

    fn goods(&self, part: &Part) -> Goods {
        let Accounts { origins, country, .. } = self.accounts;
        let from = part.from.as_ref().filter(|_| origins.len() > 1);
        let from = from.and_then(|it| self.accounts.reader().address("from", &address(it)).ok()?);
        Goods {
            part_id: part.id.clone(),
            covers: quantities(part),
            shipping_line: part.shipping_line.iter().find(|name| !name.is_empty()).cloned(),
            items: part.lines.iter().map(item).collect(),
            method: self.store.settings.method_for(&part.shipping_line).cloned(),
            from: from.and_then(|from| origin::at(origins, &from, *country).map(Into::into)),
        }
    }
}

impl Sighting {
    /// What it says, and where it says nothing, what was `known`.
    pub(super) fn facts(&self, known: &Facts) -> Facts {
        let to = self.to.as_ref().map_or_else(|| known.to.clone(), digest);
        let Some(goods) = &self.goods else { return Facts { to, ..known.clone() } };
        Facts {
            to,
            way: digest(&(&goods.shipping_line, &goods.from)),
            goods: digest(&goods.covers),
            items: digest(&goods.items),
            method: digest(&goods.method),
        }
    }

    /// Puts into `details` what the store has changed since they were made from `applied`. The rest stays
    /// as a person may have set it.
    pub(super) fn update(&self, mut details: Details, applied: &Facts) -> Details {
        let facts = self.facts(applied);
        if facts.to != applied.to {
            details.to.clone_from(&self.to);
        }
        let Some(goods) = self.goods.clone() else { return details };
        if facts.items != applied.items || facts.goods != applied.goods {
            details.items = Some(goods.items);
        }
        if facts.way != applied.way || facts.method != applied.method {
            (details.method, details.account, details.service) = (goods.method, None, None);
        }
        if facts.way != applied.way {
            details.from = goods.from.map(NameOr::Name).or(details.from);
        }
        details
    }
}

pub(super) fn digest(value: &impl Serialize) -> String {
    BASE64_STANDARD_NO_PAD.encode(&Sha256::digest(json!(value).to_string())[..12])
}

fn filled(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

fn address(it: &StoreAddress) -> AddressFields {
    AddressFields {
        name: filled(&it.name),
        company: filled(&it.company),
        line1: filled(&it.line1),
        line2: filled(&it.line2),
        city: filled(&it.city),
        region: filled(&it.region),
        postal_code: filled(&it.postal_code),
        country: filled(&it.country),
        phone: filled(&it.phone),
        email: filled(&it.email),
        residential: None,
    }
}

fn item(line: &Line) -> ItemFields {
    ItemFields {
        description: filled(&line.description),
        quantity: Some(Number(line.quantity.into())),
        value: line.value.map(|value| Number(value.amount())),
        currency: line.value.map(|value| value.currency().to_string()),
        grams: line.grams.map(|grams| Number(grams.into())),
        hs_code: filled(&line.hs_code),
        origin_country: filled(&line.origin_country),
        sku: filled(&line.sku),
        ..ItemFields::default()
    }
}
