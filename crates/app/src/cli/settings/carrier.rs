use std::{path::Path, time::Duration};

use anyhow::anyhow;
use clap::Args;
use shiponce_gateway::{ConfigError, GatewayBuilder, HttpShippingGateway, Profile, ProfileDraft};

use super::profiles::load_draft;
use crate::cli::setting::{Typed, bad, positive_duration, read, text, yes_or_no};

#[derive(Debug, Args)]
#[command(next_help_heading = "Carrier")]
pub(crate) struct CarrierSettings {
    /// Without [accounts]: a bundled profile's name, or the path of a profile [default: standard]
    #[arg(long, env = "SHIPONCE_CARRIER", value_name = "PROFILE")]
    pub(in crate::cli) carrier: Option<Typed>,
    /// Without [accounts]: the carrier's base URL [default: the profile's]
    #[arg(long, env = "SHIPONCE_CARRIER_URL", value_name = "URL", hide_env_values = true)]
    pub(in crate::cli) carrier_url: Option<Typed>,
    /// Without [accounts]: the carrier's token or API key, or client_id:client_secret for OAuth.
    /// Prefer the variable: other users can see flags
    #[arg(long, env = "SHIPONCE_CARRIER_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    pub(in crate::cli) carrier_token: Option<Typed>,
    /// Separate credentials for tracking, which FedEx needs [default: the carrier token]
    #[arg(long, env = "SHIPONCE_TRACKING_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    pub(in crate::cli) tracking_token: Option<Typed>,
    /// That carrier has a new port at each start, and is the same carrier all the same.
    #[arg(skip)]
    pub(in crate::cli) is_built_in_sandbox: bool,
    /// The text that stands in for the config file in a demonstration. Its store is built in too.
    #[arg(skip)]
    pub(in crate::cli) demo_config: Option<String>,
    /// Permit plain http beyond loopback, to carriers and for webhooks
    #[arg(long, env = "SHIPONCE_ALLOW_HTTP", value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    allow_http: Option<Typed>,
    /// The deadline of a quote [default: the profile's; 2s for standard]
    #[arg(long, env = "SHIPONCE_QUOTE_TIMEOUT", value_name = "TIME")]
    quote_timeout: Option<Typed>,
    /// The deadline of any other call to a carrier [default: the profile's; 5s for standard]
    #[arg(long, env = "SHIPONCE_SHIPMENT_TIMEOUT", value_name = "TIME")]
    shipment_timeout: Option<Typed>,
}

/// How long an account's calls may take.
#[derive(Clone, Copy)]
pub(crate) struct Deadlines {
    pub(super) quote: Duration,
    pub(super) shipment: Duration,
}

impl CarrierSettings {
    pub(in crate::cli) fn draft(&self) -> anyhow::Result<ProfileDraft> {
        load_draft(text(&self.carrier).unwrap_or("standard"), Path::new(""))
            .map_err(|error| bad("CARRIER", error))
    }

    pub(crate) fn allows_http(&self) -> anyhow::Result<bool> {
        Ok(read("ALLOW_HTTP", &self.allow_http, yes_or_no)?.unwrap_or(false))
    }

    pub(crate) fn deadlines(&self, profile: &Profile) -> anyhow::Result<Deadlines> {
        let quote = read("QUOTE_TIMEOUT", &self.quote_timeout, positive_duration)?;
        let shipment = read("SHIPMENT_TIMEOUT", &self.shipment_timeout, positive_duration)?;
        Ok(Deadlines {
            quote: quote.unwrap_or(profile.quote_timeout()),
            shipment: shipment.unwrap_or(profile.shipment_timeout()),
        })
    }

    /// The gateway, once `adjust` has had its say.
    pub(crate) fn gateway(
        &self,
        profile: &Profile,
        adjust: impl FnOnce(GatewayBuilder) -> GatewayBuilder,
    ) -> anyhow::Result<HttpShippingGateway> {
        let token = text(&self.carrier_token).ok_or_else(|| {
            bad(
                "CARRIER_TOKEN",
                "is required without a config file, which shiponce init writes; to try shiponce without a carrier, run: shiponce serve --sandbox",
            )
        })?;
        let builder = self.builder(profile, token, text(&self.carrier_url))?;
        adjust(text(&self.tracking_token).into_iter().fold(builder, GatewayBuilder::tracking_token))
            .build()
            .map_err(|error| self.name_the_setting(error))
    }

    fn name_the_setting(&self, error: ConfigError) -> anyhow::Error {
        match (error.key(), error.cause()) {
            (Some("allow_http"), _) if text(&self.carrier_url).is_none() => {
                anyhow!("the profile's base_url {ALLOW_HTTP_HINT}")
            }
            (Some("allow_http"), _) => bad("CARRIER_URL", ALLOW_HTTP_HINT),
            (Some("base_url"), cause) => bad("CARRIER_URL", cause),
            (Some("token"), cause) => bad("CARRIER_TOKEN", cause),
            (Some("tracking_token"), cause) => bad("TRACKING_TOKEN", cause),
            _ => error.into(),
        }
    }

    /// Applies the settings that hold for every account.
    pub(super) fn builder(
        &self,
        profile: &Profile,
        token: &str,
        url: Option<&str>,
    ) -> anyhow::Result<GatewayBuilder> {
        let deadlines = self.deadlines(profile)?;
        let builder = HttpShippingGateway::builder(profile.clone(), token)
            .allow_http(self.allows_http()?)
            .quote_timeout(deadlines.quote)
            .shipment_timeout(deadlines.shipment);
        Ok(url.into_iter().fold(builder, GatewayBuilder::base_url))
    }
}

pub(super) const ALLOW_HTTP_HINT: &str =
    "must be https; SHIPONCE_ALLOW_HTTP=true permits plain http";
