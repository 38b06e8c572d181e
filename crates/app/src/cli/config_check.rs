//! `shiponce config`.

use std::{path::PathBuf, time::Duration};

use clap::{Args, Subcommand};
use futures_util::future::join_all;
use parking_lot::Mutex;
use shiponce_domain::{Consignment, Dimension, IdempotencyKey, Mode, QuoteRequest};
use shiponce_gateway::HttpShippingGateway;

use super::{
    config_schema::schema,
    connect::{Report, check_account},
    connect_store::check_store,
    plain, print, sample,
    settings::{AccountSettings, JobSettings, WebhookSettings},
};
use crate::{
    account::{Accounts, metrics::CallMetrics},
    checkout::{Cart, method::Method, packing::Carton},
    clock::Clock,
    json::NameOr,
    order::{
        binding::StoreRules,
        details::Details,
        key::Via,
        route::Routing,
        rules::{Directory, Rules},
    },
};

/// A first call must also connect and sign in, so it gets longer than checkout would wait.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Subcommand)]
pub(super) enum ConfigCommand {
    /// Validate the whole set-up, and show which way an order would go
    ///
    /// It checks the config file, its profiles and tokens, and the other settings. Without
    /// --connect it sends nothing. It exits with 1 if it finds an error.
    #[command(after_help = "Examples:
  shiponce config check shiponce.toml
  shiponce config check --connect
  shiponce config check --order order.json")]
    Check(Box<Check>),
    /// Print the config file's JSON Schema, from which an editor can complete it
    ///
    /// An editor that uses Taplo, such as VS Code with Even Better TOML, finds the saved schema
    /// from a first line of `#:schema ./shiponce.schema.json`.
    #[command(after_help = "Example:\n  shiponce config schema > shiponce.schema.json")]
    Schema,
}

#[derive(Args)]
pub(super) struct Check {
    /// The config file [default: as --config]
    file: Option<super::setting::Typed>,
    /// A file with the body of a submission [default: a sample order]
    #[arg(long, value_name = "FILE")]
    order: Option<PathBuf>,
    /// Also ask each account for a price and each store for its orders, and say what is wrong. It
    /// buys and writes nothing
    ///
    /// It prices the usual parcel to the account's own origin, or the parcel of --order. That is
    /// one quote, or one for each service where a carrier prices them apart.
    ///
    /// "wrong host" means that nothing answers there, or that the answer is a 404, a redirect or
    /// not the API's. "wrong secret" means that the carrier refuses the credentials. "missing
    /// scope" means that it knows them, but will not give them rates, or USPS's token for payments.
    /// "unknown service" means that neither the profile nor the carrier's rates have the code of
    /// the usual service, or of a via that fits the parcel. A known service that has no price for
    /// this parcel is only a warning.
    ///
    /// Except at USPS, a quote cannot show that an account may also buy labels. Buy a test label to
    /// be sure.
    #[arg(long)]
    connect: bool,
    #[command(flatten)]
    accounts: AccountSettings,
    #[command(flatten)]
    job: JobSettings,
    #[command(flatten)]
    webhooks: WebhookSettings,
}

impl ConfigCommand {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let Self::Check(mut check) = self else { return print(schema()?) };
        check.accounts.config = check.file.take().or(check.accounts.config.take());
        let _warnings = tracing::subscriber::set_default(
            tracing_subscriber::fmt()
                .without_time()
                .with_target(false)
                .with_writer(std::io::stderr)
                .finish(),
        );
        let set_up = check.accounts.read()?;
        let gateways = Mutex::new(Vec::new());
        let mut accounts =
            set_up.accounts(&check.job, (&CallMetrics::new(), Clock::system()), |account| {
                let gateway = account.gateway(|builder| builder.quote_timeout(PATIENCE))?;
                gateways.lock().push(gateway.clone());
                Ok(Box::new(gateway))
            })?;
        let stores = set_up.add_stores(&mut accounts, &Clock::system(), |builder| builder)?;
        let tokens = set_up.config.named_tokens()?;
        check.job.keep_labels()?;
        check.webhooks.webhooks(check.accounts.carrier.allows_http()?)?;

        print(if check.connect {
            "The set-up is valid.\n"
        } else {
            "The set-up is valid. Nothing was sent.\n"
        })?;
        for line in describe(&accounts) {
            print(plain(&line))?;
        }
        for (_, token) in tokens {
            print(format_args!("token {}: its role is {}", token.name, token.role))?;
        }
        let (key, details) = sample::order(check.order.as_deref(), &accounts)?;
        let order = if check.order.is_some() {
            "The order".into()
        } else {
            format!("A sample order of 500 g within {}", accounts.country)
        };
        let routing = accounts.route(&details, &key);
        match &routing {
            Err(error) if check.order.is_some() => {
                anyhow::bail!("the order cannot be sent: {error}")
            }
            Err(error) => print(format_args!("\n{order} would be refused: {error}."))?,
            Ok(routing) => {
                print("")?;
                way_of(&order, routing).iter().try_for_each(|line| print(plain(line)))?;
            }
        }
        let load = accounts.load(&details)?;
        let warnings = [unusable_origins(&accounts, &details, &key), unpriceable(&accounts, &load)];
        warnings.iter().flatten().try_for_each(|warning| print(plain(warning)))?;
        if !check.connect {
            return Ok(());
        }
        let order = check.order.is_some().then_some(&load);
        let mut reports = reports(&accounts, &gateways.into_inner(), order).await;
        let stores = accounts.stores.iter().zip(&stores);
        reports.extend(join_all(stores.map(|(store, gateway)| check_store(store, gateway))).await);
        show(&reports)
    }
}

/// One for each account, in the order of the file. They are all asked at once.
async fn reports(
    accounts: &Accounts,
    gateways: &[HttpShippingGateway],
    order: Option<&Consignment>,
) -> Vec<Report> {
    let each = accounts.all().map(|account| &**account).zip(gateways);
    join_all(each.map(|account| check_account(accounts, account, order))).await
}

fn show(reports: &[Report]) -> anyhow::Result<()> {
    for Report { subject, findings } in reports {
        print(format_args!("\n{subject}"))?;
        findings.iter().try_for_each(|finding| print(plain(&format!("  {finding}"))))?;
    }
    print("\nNothing was bought.")?;
    let wrong = reports.iter().filter(|report| report.is_wrong()).count();
    anyhow::ensure!(wrong == 0, "{wrong} of {} failed the check", reports.len());
    Ok(())
}

fn way_of(order: &str, Routing { route, left_out }: &Routing) -> Vec<String> {
    let method =
        route.method.as_ref().map_or("goes".into(), |name| format!("gets the method {name},"));
    let vias = [&route.via].into_iter().chain(route.choices.iter().skip(1).map(|it| &it.via));
    let mut lines = vec![format!("{order} {method} via {}.", list(vias, route.is_unranked()))];
    lines.extend(
        left_out
            .iter()
            .map(|(via, why)| format!("{via} is left out, because it cannot send it: {why}.")),
    );
    lines
}

/// An origin that lacks what a carrier needs would otherwise show only when an order names it.
fn unusable_origins(accounts: &Accounts, details: &Details, key: &IdempotencyKey) -> Vec<String> {
    let mut warnings = Vec::new();
    for account in accounts.all() {
        for origin in accounts.origins.keys() {
            let from_there = Details {
                from: Some(NameOr::Name(origin.clone())),
                method: None,
                account: Some(account.name.to_string()),
                service: None,
                ..details.clone()
            };
            if let Err(error) = accounts.route(&from_there, key)
                && error.field().starts_with("from")
            {
                warnings
                    .push(format!("Warning: {} cannot ship from {origin}: {error}.", account.name));
            }
        }
    }
    warnings
}

/// A warning for each way whose account can buy its service, but cannot be asked what that costs.
fn unpriceable(accounts: &Accounts, load: &Consignment) -> Vec<String> {
    let (checkout, mut warnings) = (accounts.checkout(), Vec::new());
    let cart = Cart { request: QuoteRequest::fee(load.clone()), from: None, subtotal: None };
    for method in checkout.methods.iter().filter(|it| it.price.flat.is_none() || it.buys_cheapest) {
        for way in &method.via {
            if let Err(error) =
                way.quotes.gateway().check_quote_request(&checkout.request(&cart, way))
                && error.field() == "service"
            {
                let (account, method) = (&way.account, &method.name);
                warnings.push(format!("Warning: {account} gives no price for {method}: {error}."));
            }
        }
    }
    warnings
}

fn describe(accounts: &Accounts) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(accounts.all().map(|account| {
        let Rules { mode, host, on_doubt, .. } = &account.rules;
        let mode = match mode {
            Some(Mode::Test) => "in test mode",
            Some(Mode::Live) => "live",
            None => "of unknown mode",
        };
        let from =
            account.own_origin().map(|it| format!("; it ships from {it}")).unwrap_or_default();
        format!(
            "account {}: {mode}, at {host}; in doubt its policy is {on_doubt}{from}",
            account.name
        )
    }));
    lines.extend(accounts.origins.keys().map(|name| {
        let calendar = accounts.calendars.get(name);
        let zone = calendar.and_then(|it| it.zone.iana_name()).map(|it| format!(": in {it}"));
        let cutoff = calendar
            .and_then(|it| it.cutoff)
            .map(|it| format!(", with the cutoff {}", it.strftime("%H:%M")));
        format!("origin {name}{}{}", zone.unwrap_or_default(), cutoff.unwrap_or_default())
    }));
    lines.extend(accounts.packing.usual.grams().map(|grams| format!("default parcel: {grams} g")));
    lines.extend(accounts.packing.boxes.iter().map(
        |Carton { name, size, empty_grams, max_grams }| {
            let sides = Dimension::ALL
                .map(|side| size.cm(side).unwrap_or_default().to_string())
                .join(" by ");
            let most =
                max_grams.map(|most| format!(", and up to {most} g packed")).unwrap_or_default();
            format!("box {name}: {sides} cm, {empty_grams} g empty{most}")
        },
    ));
    lines.extend(accounts.methods.iter().map(
        |Method { name, title, via, buys_cheapest, price, .. }| {
            let title = title.as_ref().map(|title| format!(" ({title})")).unwrap_or_default();
            format!(
                "method {name}{title}: via {}; checkout shows {price}",
                list(via, *buys_cheapest)
            )
        },
    ));
    lines.extend(accounts.stores.iter().map(|store| {
        let StoreRules { name, host, buys_at_once, is_written, .. } = &store.rules;
        let orders =
            if *buys_at_once { "new orders are bought at once" } else { "orders arrive as drafts" };
        let told =
            if *is_written { "gets their tracking numbers" } else { "is not told of test labels" };
        format!("store {name}: {} at {host}; its {orders}, and it {told}", store.settings.kind)
    }));
    lines
}

fn list<'a>(vias: impl IntoIterator<Item = &'a Via>, is_by_price: bool) -> String {
    let names: Vec<_> = vias.into_iter().map(Via::to_string).collect();
    if is_by_price {
        format!("the cheapest of {}", names.join(", "))
    } else {
        names.join(", then ")
    }
}
