//! Makes calls with an account's credentials.

mod credentials;
mod heard;
mod sending;
mod tokens;

pub(crate) use self::{
    credentials::{Auth, Credentials, CredentialsIn, secret_header},
    heard::Heard,
    sending::{Account, CARRIER, DAMAGED, issued_token, unsendable},
    tokens::Token,
};
