/// An order of a pretend store. The default is a paid order of one mug, to Tokyo.
#[derive(Debug, Clone, PartialEq)]
pub struct Order {
    /// The number that its customer sees. If it is empty, the store counts from 1001.
    pub number: String,
    /// How it stands.
    pub status: Status,
    /// The recipient.
    pub name: String,
    /// The street.
    pub line1: String,
    /// The city.
    pub city: String,
    /// The postal code.
    pub postal_code: String,
    /// The title of its shipping line.
    pub shipping_line: String,
    /// Whether the customer fetches it.
    pub is_pickup: bool,
    /// Whether Shopify calls it a test.
    pub is_test: bool,
    /// Whether the store's answer about it has a field of the wrong type.
    pub is_garbled: bool,
    /// What was ordered. A line's id is its position, so only add to the end.
    pub items: Vec<Item>,
    /// Each time that it was marked as shipped through the API, oldest first.
    pub fulfilments: Vec<Fulfilment>,
    /// The text of each mail with a tracking number that its customer got, oldest first.
    pub mails: Vec<String>,
    /// Whether it was completed through the API while it was cancelled.
    pub was_revived: bool,
}

/// How an order stands, apart from its fulfilments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is ready to ship.
    Paid,
    /// It awaits its payment.
    Unpaid,
    /// The merchant has put it on hold.
    OnHold,
    /// It is cancelled.
    Cancelled,
    /// It is wholly refunded.
    Refunded,
    /// It is marked as shipped. At Shopify that means by someone else.
    Completed,
    /// The store no longer has it.
    Deleted,
}

/// One line of an order.
#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    /// The product's name. At WooCommerce, items of one name are one product, with the latest weight.
    pub name: String,
    /// How many were ordered.
    pub quantity: u32,
    /// How many of those were refunded.
    pub refunded: u32,
    /// The weight of one.
    pub grams: Option<u32>,
    /// Whether it needs no shipping.
    pub is_virtual: bool,
    /// At Shopify, the items of each location, from 0 to 9, are one fulfillment order.
    pub location: u8,
}

/// A store's record that items were shipped.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fulfilment {
    /// WooCommerce keeps none.
    pub tracking_numbers: Vec<String>,
    /// The position of each line in it, and its quantity. WooCommerce keeps none.
    pub lines: Vec<(usize, u32)>,
    /// Whether it was taken back.
    pub is_cancelled: bool,
}

impl Item {
    /// One of a product.
    pub fn new(name: &str, grams: impl Into<Option<u32>>) -> Self {
        let (name, grams) = (name.into(), grams.into());
        Self { name, quantity: 1, refunded: 0, grams, is_virtual: false, location: 0 }
    }
}

impl Default for Order {
    fn default() -> Self {
        Self {
            number: String::new(),
            status: Status::Paid,
            name: "Receiving Desk".into(),
            line1: "1-1 Chiyoda".into(),
            city: "Chiyoda-ku".into(),
            postal_code: "100-0001".into(),
            shipping_line: "Standard".into(),
            is_pickup: false,
            is_test: false,
            is_garbled: false,
            items: vec![Item::new("Mug & lid", 350)],
            fulfilments: Vec::new(),
            mails: Vec::new(),
            was_revived: false,
        }
    }
}

impl Order {
    /// The fulfilments that have not been taken back.
    pub fn live_fulfilments(&self) -> impl Iterator<Item = &Fulfilment> {
        self.fulfilments.iter().filter(|it| !it.is_cancelled)
    }

    /// How many of a line are neither refunded nor in a fulfilment.
    pub(super) fn remaining(&self, line: usize) -> u32 {
        let lines = self.live_fulfilments().flat_map(|it| &it.lines);
        let fulfilled: u32 = lines.filter(|it| it.0 == line).map(|it| it.1).sum();
        self.items.get(line).map_or(0, |it| it.quantity.saturating_sub(it.refunded + fulfilled))
    }
}
