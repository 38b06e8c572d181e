//! What all kinds of call have in common: a [`Section`] says what a call is, and [`Sections`] compiles
//! that part of a profile into a [`Call`].

mod call;
mod compiler;
mod file;
mod merge;
mod request;

pub(crate) use self::{
    call::{Call, Deadline, NoAnswer, Sample, Section},
    compiler::{Sections, read_toml},
    file::CallFile,
    merge::merge,
};
