use std::{fs::File, io::Write, path::PathBuf};

use anyhow::{Context, ensure};
use clap::{Args, Subcommand, builder::PossibleValuesParser};
use reqwest::Request;
use shiponce_gateway::Profile;

use super::{
    plain, print, sample,
    setting::{Typed, text},
    settings::{AccountSettings, load_profile},
};
use crate::{clock::Clock, order::rules::Directory};

#[derive(Subcommand)]
pub(super) enum Carrier {
    /// Write a commented file that extends a bundled profile, for you to fill in
    #[command(after_help = "Example:\n  shiponce carrier init shipengine")]
    Init {
        #[arg(value_parser = PossibleValuesParser::new(Profile::bundled_names()))]
        name: String,
        /// The file to write, which must not exist [default: NAME.toml]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Validate a profile and print the requests that it would send, sending nothing
    ///
    /// Of a config file it uses only the country and the origins, so the order must name no method
    /// or account.
    #[command(after_help = "Examples:
  shiponce carrier check shipengine.toml
  shiponce carrier check shipengine.toml --order order.json")]
    Check(Box<Check>),
}

#[derive(Args)]
pub(super) struct Check {
    /// A path or a bundled profile's name [default: as --carrier]
    profile: Option<Typed>,
    /// A file with the body of a submission [default: a sample order]
    #[arg(long, value_name = "FILE")]
    order: Option<PathBuf>,
    #[command(flatten)]
    settings: AccountSettings,
}

impl Carrier {
    pub(super) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Init { name, output } => {
                let starter = Profile::starter(&name).context("there is no such profile")?;
                let path = output.unwrap_or_else(|| format!("{name}.toml").into());
                let file = path.display();
                let written =
                    File::create_new(&path).and_then(|mut new| new.write_all(starter.as_bytes()));
                written.with_context(|| format!("cannot write {file}"))?;
                print(format_args!(
                    "Wrote {file}. Fill it in, then run: shiponce carrier check {file}"
                ))
            }
            Self::Check(check) => check.run(),
        }
    }
}

impl Check {
    fn run(mut self) -> anyhow::Result<()> {
        let single = &mut self.settings.carrier;
        let profile = match text(&self.profile) {
            Some(name) => load_profile(name)?,
            None => single.draft()?.complete()?,
        };
        // The real token is never read, so it cannot be shown. The colon suits every kind of auth.
        single.carrier_token = Some("hidden:hidden".parse()?);
        for warning in profile.warnings() {
            print(format_args!("Warning: {}", plain(warning)))?;
        }
        if text(&single.carrier_url).is_none() && profile.base_url().is_none() {
            single.carrier_url = Some("https://carrier.example".parse()?);
            print("The profile has no base_url, so the service will need SHIPONCE_CARRIER_URL.")?;
        }
        let gateway = single.gateway(&profile, |builder| builder)?;
        let accounts = self.settings.around(&gateway)?;
        let (key, details) = sample::order(self.order.as_deref(), &accounts)?;
        ensure!(
            details.method.is_none() && details.account.is_none(),
            "the order names a method or an account, but this checks one profile alone. Name a \
            service instead, or see which way the order goes with: shiponce config check --order FILE"
        );
        let routing = accounts.route(&details, &key).context(match self.order {
            Some(_) => "the order cannot be sent",
            None => "the sample order cannot be sent, so give one of your own with --order",
        })?;
        let day = accounts.ship_day(&details, &routing.route.via, Clock::system().now())?;
        let requests = gateway.preview(
            &accounts.prepare(
                &details,
                day.stated_in(
                    shiponce_domain::ShipmentRequest::new(key)
                        .with_mark(shiponce_domain::Mark::from_random(0)),
                ),
                &routing.route.via,
                &routing.route.via,
            )?,
        )?;
        print(format_args!(
            "The profile {} is valid. In doubt its policy is {}. Nothing was sent.\n\
            The quote is checkout's fee for a sample postal code, whatever the order.",
            profile.name(),
            profile.on_doubt()
        ))?;
        requests.iter().try_for_each(|(call, request)| show(call, request))
    }
}

fn show(call: &str, request: &Request) -> anyhow::Result<()> {
    print(format_args!("\n# {call}\n{} {}", request.method(), request.url()))?;
    for (name, value) in request.headers() {
        let value = if value.is_sensitive() {
            "(hidden)".into()
        } else {
            String::from_utf8_lossy(value.as_bytes())
        };
        print(format_args!("{name}: {value}"))?;
    }
    let body = request.body().and_then(reqwest::Body::as_bytes);
    body.map_or(Ok(()), |body| print(format_args!("\n{}", String::from_utf8_lossy(body))))
}
