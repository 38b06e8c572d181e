//! A purchase: writing it once, its free first step, sending it, and asking what became of it.

mod booked;
mod freezing;
mod frozen;
mod labels;
mod parcels;
mod prepared;
mod sections;
mod sending;

pub(crate) use self::{
    frozen::Frozen,
    sections::{Purchases, SECTIONS},
};
