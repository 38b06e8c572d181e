//! One request out and one answer in. Nothing here decides what an answer means.

mod base_url;
mod connect;
mod reach;
mod request;
mod retry_after;
mod transport;

pub(crate) use self::{
    base_url::parse_base_url,
    connect::why_not_connected,
    reach::Reach,
    request::{Rendered, bare_request},
    transport::{Client, Received, Transport, Unreadable},
};
pub use self::{retry_after::retry_after, transport::client_builder};
