use std::{
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use anyhow::{Context, ensure};
use clap::Args;
use shiponce_testkit::{
    Server,
    sandbox::{
        self, Fault,
        store::{Kind, Store},
    },
};

use super::{print, setting::parse_address, settings::CarrierSettings, stop_signal};
use crate::duration::{parse_duration, parse_retention};

#[derive(Args)]
#[command(after_help = "Faults:
  unavailable          answers 503 and does nothing
  rate-limit           answers 429 with Retry-After: 1
  reset                resets the connection and does nothing
  refuse               refuses a shipment with 422
  reply-lost           books, then closes the connection
  error-after-booking  books, then answers 500
  hang                 books, then never answers

GET /ledger shows what it booked, or what a store's customers were told.

Example:
  shiponce sandbox --fault reply-lost=0.1 --fault unavailable=5% --latency 200ms --seed 7")]
pub(super) struct Sandbox {
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8081", value_parser = parse_address)]
    listen: SocketAddr,
    /// Be a pretend store with a morning's orders, and not a carrier
    #[arg(long, value_name = "KIND", value_parser = ["shopify", "woocommerce"], ignore_case = true)]
    #[arg(conflicts_with_all = ["latency", "key_retention", "ignore_keys", "refunds_after", "refuse_refunds", "token"])]
    store: Option<String>,
    /// Make a fault strike a share of the requests. It can be repeated
    #[arg(long, value_name = "NAME=SHARE", value_delimiter = ',', value_parser = parse_fault)]
    fault: Vec<(Fault, f64)>,
    /// The same seed and the same requests give the same faults
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How long each request takes
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = parse_duration)]
    latency: Duration,
    /// How long it remembers an idempotency key
    #[arg(long, value_name = "TIME", default_value = "24h", value_parser = parse_retention)]
    key_retention: Duration,
    /// Ignore idempotency keys, as most carriers do: every request books
    #[arg(long, conflicts_with = "key_retention")]
    ignore_keys: bool,
    /// How long the refund of a voided label is pending
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = parse_duration)]
    refunds_after: Duration,
    /// Refuse each refund once it is no longer pending
    #[arg(long)]
    refuse_refunds: bool,
    /// Answer 401 to any other bearer token [default: accept all]
    #[arg(long)]
    token: Option<String>,
}

impl Sandbox {
    pub(super) async fn run(self) -> anyhow::Result<()> {
        let total: f64 = self.fault.iter().map(|(_, share)| share).sum();
        ensure!(total < 1.000_001, "--fault: the shares add up to more than 1");
        let _ = rlimit::increase_nofile_limit(16_384);
        let (stop_signal, address) = (stop_signal()?, self.listen);
        let (what, server) = match &self.store {
            Some(kind) => ("pretend store", self.store(kind).serve(address)),
            None => ("sandbox carrier", self.carrier().serve(address)),
        };
        let server = server.with_context(|| format!("--listen: cannot listen on {address}"))?;
        print(format_args!("the {what} is listening on {}", server.url()))?;
        stop_signal.await;
        Ok(())
    }

    fn store(&self, kind: &str) -> Store {
        let is_shopify = kind.eq_ignore_ascii_case("shopify");
        let store = Store::new(if is_shopify { Kind::Shopify } else { Kind::WooCommerce });
        store.set_faults(self.seed, self.fault.iter().copied());
        store.place_a_morning();
        store
    }

    fn carrier(self) -> sandbox::Sandbox {
        let mut builder = sandbox::Sandbox::builder().seed(self.seed).latency(self.latency);
        builder = if self.ignore_keys {
            builder.ignore_keys()
        } else {
            builder.key_retention(self.key_retention)
        };
        builder = builder.refunds_after(self.refunds_after);
        if self.refuse_refunds {
            builder = builder.refuse_refunds();
        }
        for (fault, share) in self.fault {
            builder = builder.fault(fault, share);
        }
        if let Some(token) = self.token {
            builder = builder.token(token);
        }
        builder.build()
    }
}

/// Starts a sandbox carrier, and points the settings at it instead of any real one.
///
/// It forgets its shipments when it stops, so beside a database that may hold some, its ids start from the clock.
pub(super) fn stand_in(
    settings: &mut CarrierSettings,
    is_database_new: bool,
) -> anyhow::Result<Server> {
    let first_number =
        if is_database_new { 1 } else { jiff::Timestamp::now().as_millisecond().unsigned_abs() };
    let server = sandbox::Sandbox::builder()
        .first_number(first_number)
        .build()
        .serve((Ipv4Addr::LOCALHOST, 0).into())?;
    settings.is_built_in_sandbox = true;
    settings.carrier = Some("sandbox".parse()?);
    settings.carrier_url = Some(server.url().parse()?);
    settings.carrier_token = Some("sandbox".parse()?);
    settings.tracking_token = None;
    Ok(server)
}

fn parse_fault(text: &str) -> Result<(Fault, f64), String> {
    let (name, share) = text.split_once('=').ok_or("must be NAME=SHARE, such as reply-lost=0.1")?;
    let fault =
        Fault::ALL.iter().find(|fault| fault.to_string() == name.trim()).ok_or_else(|| {
            let names: Vec<_> = Fault::ALL.iter().map(Fault::to_string).collect();
            format!("the name must be one of {}", names.join(", "))
        })?;
    let share = match share.trim().strip_suffix('%') {
        Some(percent) => percent.parse().map(|percent: f64| percent / 100.0),
        None => share.trim().parse(),
    };
    let share = share.ok().filter(|share| (0.0..=1.0).contains(share));
    Ok((*fault, share.ok_or("the share must be from 0 to 1, or from 0% to 100%")?))
}
