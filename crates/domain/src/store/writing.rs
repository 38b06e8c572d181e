use std::collections::BTreeMap;

/// What a store should say about one part of an order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Wish {
    /// That it has been shipped, or with `None`, that it has not been after all.
    pub notice: Option<Notice>,
    /// The tracking numbers of its earlier labels, which the store may have been given.
    pub earlier_numbers: Vec<String>,
}

/// The news that a part of an order has been shipped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Notice {
    /// One for each parcel. There is at least one.
    pub parcels: Vec<TrackingNumber>,
    /// The title of the carrier's service, such as `UPS Ground`.
    pub service: Option<String>,
    /// The id of the store's part that it was made from.
    pub part_id: String,
    /// The quantity of each of the order's lines, by the line's id.
    pub quantities: BTreeMap<String, u32>,
    /// Whether nothing else of the order is waiting to be shipped.
    pub is_last: bool,
}

impl Notice {
    /// The numbers of its parcels.
    pub fn numbers(&self) -> Vec<String> {
        self.parcels.iter().map(|parcel| parcel.number.clone()).collect()
    }
}

/// How a customer follows a parcel.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TrackingNumber {
    /// The carrier's number.
    pub number: String,
    /// The carrier's page about it.
    pub url: Option<String>,
}

/// What is still to be done for a wish.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// Nothing: the store says so already.
    Done,
    /// This write, and perhaps more after it.
    Write(StoreWrite),
    /// No write can make it so, for this reason.
    Impossible(String),
}

/// One request that changes a store. It holds no credentials.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct StoreWrite {
    /// What it does, such as `fulfil`. Once the next step of a wish has another name, it has happened.
    pub name: String,
    /// The request, in a form that only its gateway reads.
    pub request: String,
    /// Whether the wish has come true when it succeeds.
    pub is_last: bool,
}
