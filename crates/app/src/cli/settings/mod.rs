//! The service's settings. Each is a flag and a variable, and is checked before anything starts.

mod accounts;
mod carrier;
mod checkout;
mod job;
mod methods;
mod origins;
mod packing;
mod profiles;
mod stores;
mod tokens;
mod webhook;

#[cfg(test)]
pub(crate) use self::accounts::Blueprint;
pub(crate) use self::{
    accounts::AccountSettings, carrier::CarrierSettings, job::JobSettings, webhook::WebhookSettings,
};
pub(super) use self::{
    origins::{read_time, read_zone},
    profiles::load_profile,
    tokens::token_name,
};
