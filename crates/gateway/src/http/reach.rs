//! The client that suits a base URL.

use std::time::Duration;

use reqwest::ClientBuilder;
use url::{Host, Url};

use super::transport::{Transport, client_builder};
use crate::error::ConfigError;

#[derive(Clone, Copy)]
pub(crate) struct Reach {
    is_loopback: bool,
    is_plain: bool,
}

impl Reach {
    pub(crate) fn of(base_url: &Url, allow_http: bool) -> Result<Self, ConfigError> {
        let is_loopback = match base_url.host() {
            Some(Host::Ipv4(ip)) => ip.is_loopback(),
            Some(Host::Ipv6(ip)) => ip.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let is_plain = base_url.scheme() == "http";
        if is_plain && !is_loopback && !allow_http {
            let cause = "is off, so the URL must be https; plain http would expose the token";
            return Err(ConfigError::new("allow_http", cause));
        }
        Ok(Self { is_loopback, is_plain })
    }

    pub(crate) fn client_builder(self, connect_timeout: Duration) -> ClientBuilder {
        let builder = client_builder(connect_timeout);
        if self.is_loopback { builder.no_proxy() } else { builder }
    }

    pub(crate) fn transport(self, connect_timeout: Duration) -> Result<Transport, ConfigError> {
        let builder = self.client_builder(connect_timeout);
        // Without TLS there is no need for root certificates, which a host may lack.
        let is_local = self.is_plain && self.is_loopback;
        let client = if is_local { builder.tls_certs_only([]) } else { builder }.build();
        client.map(Transport::new).map_err(|error| {
            let cause = std::error::Error::source(&error).map(ToString::to_string);
            let cause = cause.unwrap_or_default();
            ConfigError::whole_file(format!("cannot set up the HTTP client: {cause}"))
        })
    }
}
