use std::time::SystemTime;

use crate::{Decimal, Money};

/// An order as its store shows it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StoreOrder {
    /// The store's own id for it.
    pub id: String,
    /// The number that its customer sees, without a leading `#`.
    pub number: String,
    /// Its page in the store's administration.
    pub url: Option<String>,
    /// When it was placed, by the store's clock.
    pub placed_at: Option<SystemTime>,
    /// Whether it was paid with a test payment.
    pub is_test: bool,
    /// Whether it may be shipped.
    pub standing: Standing,
    /// Where it goes.
    pub to: StoreAddress,
    /// What is still to be shipped. Pickups and virtual goods are left out.
    pub parts: Vec<Part>,
    /// Those that have not been cancelled, where the store keeps any.
    pub fulfilments: Vec<Fulfilment>,
}

/// Whether an order may be shipped. Each text completes "the order …", and holds nothing personal.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Standing {
    /// Its parts may be shipped.
    #[default]
    Open,
    /// Not now: it is unpaid, on hold, or in a status that is not known.
    Held(String),
    /// It is cancelled or wholly refunded.
    Cancelled(String),
    /// It is marked as shipped, and the store does not say by whom.
    Completed,
    /// The store's answer about it makes no sense, or is past a limit.
    Unreadable(String),
}

/// An address as the customer typed it. What is missing is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct StoreAddress {
    pub name: String,
    pub company: String,
    pub line1: String,
    pub line2: String,
    pub city: String,
    pub region: String,
    pub postal_code: String,
    pub country: String,
    pub phone: String,
    pub email: String,
}

/// The items of an order that leave from one place together.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Part {
    /// The store's id for it. The same items may later be in a part with another id.
    pub id: String,
    /// Why it must wait, if it must.
    pub hold: Option<String>,
    /// The names of the shipping line that the customer chose, the most readable first.
    pub shipping_line: Vec<String>,
    /// Where the store expects it to leave from.
    pub from: Option<StoreAddress>,
    /// Each has a quantity of 1 or more.
    pub lines: Vec<Line>,
}

/// One product of a part.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Line {
    /// The id of the order's line, which stays the same from one part to another.
    pub id: String,
    /// Its id within this part.
    pub id_in_part: String,
    /// The product's name.
    pub description: String,
    /// It is empty if the product has none.
    pub sku: String,
    /// How many are still to be shipped.
    pub quantity: u32,
    /// The weight of one.
    pub grams: Option<u32>,
    /// What was paid for one.
    pub value: Option<Money>,
    /// For customs. It is empty if the store has none.
    pub hs_code: String,
    /// Where it was made. It is empty if the store does not say.
    pub origin_country: String,
}

impl Line {
    /// The price of one as money, rounded to the currency's minor unit. `None` unless it is more than 0.
    pub fn value_of(price: Decimal, currency: &str) -> Option<Money> {
        let currency: crate::Currency = currency.parse().ok()?;
        let value = Money::new(price.round_dp(currency.decimals()), currency).ok();
        value.filter(|value| value.minor_units() > 0)
    }
}

/// The store's record that items have been shipped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fulfilment {
    /// The store's id for it.
    pub id: String,
    /// One for each parcel.
    pub tracking_numbers: Vec<String>,
}

impl Fulfilment {
    /// Whether it has any of these tracking numbers.
    pub fn has_any_of(&self, numbers: &[String]) -> bool {
        numbers.iter().any(|number| self.tracking_numbers.contains(number))
    }
}
