//! What an order can be found by. A term is a letter for its kind, then its text in one spelling.

use std::{collections::BTreeSet, ops::RangeInclusive};

use deunicode::deunicode_char;
use shiponce_domain::{Date, OrderId, Phone};
use unicode_normalization::UnicodeNormalization;

use crate::{
    clock::Time,
    json::NameOr,
    order::{
        AccountName, Order,
        booking::Printing,
        details::{AddressFields, Details},
        tracking::{Stage, Tracking},
    },
};

/// An order id, a shipment id or a tracking number.
const ID: char = 'i';
/// A name or a company, from any of its words on.
const NAME: char = 'n';
const PHONE: char = 'p';
const EMAIL: char = 'e';
const POSTAL_CODE: char = 'z';
const ACCOUNT: char = 'a';
const TRACKING: char = 't';
/// The name of the origin that it names, or else `/` and its account.
const ORIGIN: char = 'o';
/// When it got its shipment, in digits that sort as the times do.
const SHIPPED_AT: char = 's';
/// The id of its parent, exactly.
const PARENT: char = 'c';
/// The account and the ship date of its shipment, unless that is a return.
const SHIP_DAY: char = 'm';
/// The whole term of an order whose labels have been printed.
const PRINTED: char = 'd';
/// The whole term of an order whose labels wait to be printed.
const NOT_PRINTED: char = 'u';

/// The kinds that a prune erases, because it erases the details or the labels that they come from.
pub(super) const PRUNED: [char; 6] = [NAME, PHONE, EMAIL, POSTAL_CODE, ORIGIN, NOT_PRINTED];

/// In characters. PostgreSQL cannot index a term of any length.
const LONGEST: usize = 256;
/// How many words of a name a search can begin with.
const MOST_WORDS: usize = 8;

/// Some ranges of terms. It finds the orders that have a term in any of them.
#[derive(Clone)]
pub(crate) struct Search(pub(super) Vec<RangeInclusive<String>>);

impl Search {
    /// The terms that start with what a person typed.
    pub(crate) fn parse(typed: &str) -> Result<Self, &'static str> {
        if typed.chars().count() > LONGEST {
            return Err("must be at most 256 characters long");
        }
        let text = folded(typed);
        if text.is_empty() {
            // Every term starts with nothing, and `#` alone must not find every order.
            return Ok(Self::exactly([id(typed)]));
        }
        let is_phone = text.chars().all(|c| c.is_ascii_digit() || "+-‐–−ー()./".contains(c));
        let is_code = text.chars().all(|c| c.is_alphanumeric() || "-‐–−〒".contains(c));
        let numbers = [phone(typed).filter(|_| is_phone), postal_code(typed).filter(|_| is_code)];
        let starts = [ID, NAME, EMAIL].map(|kind| term(kind, &text));
        let starts = starts.into_iter().chain(numbers.into_iter().flatten());
        Ok(Self(starts.map(|start| start.clone()..=format!("{start}{}", char::MAX)).collect()))
    }

    /// The orders whose labels have been printed, or those whose labels wait to be.
    pub(crate) fn printed(is_printed: bool) -> Self {
        Self::exactly([if is_printed { PRINTED } else { NOT_PRINTED }.into()])
    }

    /// The orders that name this origin, and those that name none and go through one of its `accounts`.
    pub(crate) fn origin<'a>(name: &str, accounts: impl Iterator<Item = &'a AccountName>) -> Self {
        Self::exactly(accounts.map(usual_origin).chain([term(ORIGIN, name)]))
    }

    /// The orders that got their shipment at `since` or later, and before `until`.
    pub(crate) fn shipped(since: Option<Time>, until: Option<Time>) -> Self {
        let last = until.map_or(i64::MAX, |Time(until)| until.saturating_sub(1));
        Self(vec![shipped_at(since.unwrap_or(Time::EPOCH))..=shipped_at(Time(last))])
    }

    pub(crate) fn children_of(parent: &OrderId) -> Self {
        Self::exactly([term(PARENT, parent.as_str())])
    }

    fn exactly(terms: impl IntoIterator<Item = String>) -> Self {
        Self(terms.into_iter().map(|term| term.clone()..=term).collect())
    }

    /// Its term, if it has only one. The index has that term's orders in the order of submission.
    pub(super) fn only_term(&self) -> Option<&str> {
        match self.0.as_slice() {
            [range] if range.start() == range.end() => Some(range.start()),
            _ => None,
        }
    }
}

/// The terms that do not come from its details.
pub(super) fn lasting(order: &Order) -> BTreeSet<String> {
    let names = order.bookings().flat_map(|it| it.tracking_numbers().chain([&*it.name.id]));
    let ids = names.chain([order.id.as_str()]);
    let printing = match order.shipment().map(|own| own.printing) {
        Some(Printing::Done(_)) => Some(PRINTED),
        Some(Printing::Waiting) if order.printable().is_some() => Some(NOT_PRINTED),
        _ => None,
    };
    ids.map(id)
        .chain(printing.map(String::from))
        .chain(order.shipment().and_then(|own| own.shipped_at).map(shipped_at))
        .chain(order.submission.parent.as_deref().map(|parent| term(PARENT, parent)))
        .chain(order.handover().map(|(own, date)| ship_day(&own.name.account, date)))
        .chain([account(&order.route.via.account)])
        .chain(order.tracking().into_iter().flat_map(Tracking::stages).map(tracking))
        .collect()
}

pub(super) fn all(order: &Order) -> BTreeSet<String> {
    let mut terms = lasting(order);
    let details = order.submission.details.as_deref();
    let Some(Ok(details)) = details.map(|it| Details::from_stored(Some(it))) else { return terms };
    // A return is found by its customer, as any order is.
    let Details { to, from, .. } =
        if details.is_return() { details.outbound().into_owned() } else { details };
    terms.extend(match from {
        Some(NameOr::Name(name)) => Some(term(ORIGIN, &name)),
        Some(NameOr::Object(_)) => None,
        None => Some(usual_origin(&order.route.via.account)),
    });
    if let Some(to) = to {
        terms.extend([&to.name, &to.company].into_iter().flatten().flat_map(|name| names(name)));
        terms.extend(to.email.as_deref().map(|email| term(EMAIL, &folded(email))));
        terms.extend(to.postal_code.as_deref().and_then(postal_code));
        terms.extend(phones(&to));
    }
    terms
}

pub(super) fn id(id: &str) -> String {
    term(ID, &folded(id))
}

pub(super) fn tracking(stage: Stage) -> String {
    format!("{TRACKING}{stage}")
}

pub(super) fn account(name: &AccountName) -> String {
    format!("{ACCOUNT}{name}")
}

pub(super) fn ship_day(account: &AccountName, date: Date) -> String {
    format!("{SHIP_DAY}{account}/{date}")
}

fn usual_origin(account: &AccountName) -> String {
    format!("{ORIGIN}/{account}")
}

fn shipped_at(Time(time): Time) -> String {
    format!("{SHIPPED_AT}{:019}", time.max(0))
}

/// A name from each of its words on, so that `berg` and `der berg` both find `Van der Berg`.
fn names(name: &str) -> impl Iterator<Item = String> {
    let breaks = name.match_indices(|c: char| c.is_whitespace() || "-'’,./(&・".contains(c));
    let starts = breaks.map(|(index, mark)| index + mark.len());
    let rests =
        starts.map(|start| &name[start..]).filter(|rest| rest.starts_with(char::is_alphanumeric));
    std::iter::once(name).chain(rests).take(MOST_WORDS).map(|rest| term(NAME, &folded(rest)))
}

/// The phone as it was typed, and as it is dialled at home and from abroad.
fn phones(to: &AddressFields) -> Vec<String> {
    let typed = to.phone.as_deref().unwrap_or_default();
    // A number with a calling code reads the same in any country.
    let country = to.country.as_deref().or(typed.contains('+').then_some("US"));
    let read = country.and_then(|country| Phone::read(typed, country.parse().ok()?));
    let forms =
        read.into_iter().flat_map(|it| [it.national().to_owned(), it.e164().unwrap_or_default()]);
    forms.chain([typed.into()]).filter_map(|form| phone(&form)).collect()
}

/// People group a number's digits as they like, so only the digits count.
fn phone(text: &str) -> Option<String> {
    keeping(PHONE, text, |c| c.is_ascii_digit())
}

fn postal_code(text: &str) -> Option<String> {
    keeping(POSTAL_CODE, text, char::is_alphanumeric)
}

fn keeping(kind: char, text: &str, counts: fn(char) -> bool) -> Option<String> {
    let kept = folded(text).replace(|c| !counts(c), "");
    (!kept.is_empty()).then(|| term(kind, &kept))
}

fn term(kind: char, text: &str) -> String {
    std::iter::once(kind).chain(text.chars().take(LONGEST)).collect()
}

/// Without case, width, accents, spaces or a leading `#`.
fn folded(text: &str) -> String {
    // Other scripts' marks, such as the one that turns カ into ガ, make another letter, and stay.
    let is_accent = |c: &char| ('\u{300}'..='\u{36F}').contains(c);
    let letters = text.nfkd().filter(|c| !is_accent(c) && !c.is_whitespace() && !c.is_control());
    let mut plain = String::new();
    // Going through upper case makes `ς` meet `σ`.
    for c in letters.nfc().skip_while(|c| *c == '#').flat_map(char::to_uppercase) {
        // Latin letters such as Ł and Ø have no accent to take off.
        match deunicode_char(c).filter(|_| ('À'..='ɏ').contains(&c)) {
            Some(ascii) => plain.push_str(&ascii.to_ascii_lowercase()),
            None => plain.extend(c.to_lowercase()),
        }
    }
    plain
}
