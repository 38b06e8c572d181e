//! What follows a purchase. Each kind of call is one file, with one [`Task`](crate::tasks::task::Task).

pub(crate) mod label;
pub(crate) mod manifest;
mod operator;
mod polling;
pub(crate) mod recheck;
pub(crate) mod refund;
mod replace;
pub(crate) mod track;
pub(crate) mod void;
