use clap::Args;

use crate::{
    cli::{
        client::{client_for, is_loopback, parse_url},
        setting::{Typed, bad, read},
    },
    outbox::webhook::{Secret, Webhooks},
};

#[derive(Debug, Args)]
#[command(next_help_heading = "Webhooks")]
pub(crate) struct WebhookSettings {
    /// Where news of orders is posted
    #[arg(long, env = "SHIPONCE_WEBHOOK_URL", value_name = "URL", hide_env_values = true)]
    webhook_url: Option<Typed>,
    /// The key that signs webhooks. Make one with `echo whsec_$(openssl rand -base64 32)`
    #[arg(long, env = "SHIPONCE_WEBHOOK_SECRET", value_name = "SECRET", hide_env_values = true)]
    webhook_secret: Option<Typed>,
    /// The key that is being replaced. While it is set, events are signed with both
    ///
    /// To change the key, move it here, set a new one and restart. Then give the receiver the new
    /// key, and remove this one.
    #[arg(
        long,
        env = "SHIPONCE_WEBHOOK_OLD_SECRET",
        value_name = "SECRET",
        hide_env_values = true
    )]
    webhook_old_secret: Option<Typed>,
}

impl WebhookSettings {
    pub(crate) fn webhooks(&self, allows_http: bool) -> anyhow::Result<Option<Webhooks>> {
        let Some(url) = read("WEBHOOK_URL", &self.webhook_url, parse_url)? else { return Ok(None) };
        if url.scheme() == "http" && !is_loopback(&url) && !allows_http {
            return Err(bad("WEBHOOK_URL", super::carrier::ALLOW_HTTP_HINT));
        }
        let secret = read("WEBHOOK_SECRET", &self.webhook_secret, Secret::parse)?
            .ok_or_else(|| bad("WEBHOOK_SECRET", "is required with a webhook URL"))?;
        let old = read("WEBHOOK_OLD_SECRET", &self.webhook_old_secret, Secret::parse)?;
        let secrets = [secret].into_iter().chain(old).collect();
        Ok(Some(Webhooks::new(client_for(&url)?, url, secrets)))
    }
}
