//! A manifest hands a day's labels to a carrier at once. Like an order's edits, all of this is pure.

pub(crate) mod day;
mod model;
mod steps;

pub(crate) use self::{
    model::{Content, Entry, Manifest, ManifestState},
    steps::{Outcome, Step},
};
