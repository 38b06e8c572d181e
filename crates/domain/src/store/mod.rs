//! A shop's store: where paid orders come from, and where their tracking numbers go.
//!
//! These types are plain records. Build one with `..Default::default()`, so that a field which is added
//! later does not break your code. Everything in them is the store's own text, and cannot be trusted.

mod gateway;
mod order;
mod writing;

pub use self::{
    gateway::{Change, ChangePage, Changes, StoreGateway},
    order::{Fulfilment, Line, Part, Standing, StoreAddress, StoreOrder},
    writing::{Notice, Step, StoreWrite, TrackingNumber, Wish},
};
