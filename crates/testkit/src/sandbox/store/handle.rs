use std::{fmt, io, net::SocketAddr, sync::Arc, time::SystemTime};

use jiff::fmt::rfc2822::DateTimePrinter;
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::Instant;

use super::{
    morning,
    order::Order,
    shop::{Entry, Kind, Shop},
    shopify::BUCKET,
};
use crate::{Reply, SentRequest, Server, sandbox::fault::Fault};

/// A pretend store. Clones share one ledger.
#[derive(Clone)]
pub struct Store(Arc<Mutex<Shop>>);

impl Store {
    /// An empty store that answers at once and never fails.
    pub fn new(kind: Kind) -> Self {
        let scopes = [
            "read_orders",
            "read_products",
            "read_merchant_managed_fulfillment_orders",
            "write_merchant_managed_fulfillment_orders",
        ];
        let (faults, requests, throttled, entries, by_change, products) = Default::default();
        let shop = Shop {
            kind,
            clock: Arc::new(SystemTime::now),
            faults,
            dice: fastrand::Rng::with_seed(0),
            requests,
            throttled,
            entries,
            by_change,
            products,
            scopes: scopes.map(Into::into).into(),
            points: (BUCKET, Instant::now()),
            restore_rate: 100.0,
        };
        Self(Arc::new(shop.into()))
    }

    /// Sets the store's clock, which dates its orders and its answers.
    pub fn set_clock(&self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) {
        self.0.lock().clock = Arc::new(clock);
    }

    /// Makes each fault strike its share of the requests. A store never refuses at random, so
    /// [`Fault::Refuse`] does nothing.
    pub fn set_faults(&self, seed: u64, faults: impl IntoIterator<Item = (Fault, f64)>) {
        let mut shop = self.0.lock();
        (shop.dice, shop.faults) = (fastrand::Rng::with_seed(seed), Vec::from_iter(faults));
    }

    /// Sets how many of Shopify's cost points come back each second. The default is 100.
    pub fn set_restore_rate(&self, points: u32) {
        self.0.lock().restore_rate = points.into();
    }

    /// Takes a scope from the Shopify app.
    pub fn revoke(&self, scope: &str) {
        self.0.lock().scopes.retain(|it| it != scope);
    }

    /// Adds an order, and returns its id.
    pub fn place(&self, order: Order) -> u64 {
        self.0.lock().place(order)
    }

    /// Adds a small shop's morning: two dozen orders, a few of which cannot be shipped as they are.
    pub fn place_a_morning(&self) {
        for order in morning::orders() {
            self.place(order);
        }
    }

    /// Changes an order, as its merchant would.
    ///
    /// # Panics
    ///
    /// When no order was given that id.
    #[track_caller]
    pub fn edit<T>(&self, id: u64, edit: impl FnOnce(&mut Order) -> T) -> T {
        self.0.lock().change(id, edit).expect("the store has no such order")
    }

    /// An order as it is now.
    ///
    /// # Panics
    ///
    /// When no order was given that id.
    #[track_caller]
    pub fn order(&self, id: u64) -> Order {
        self.0.lock().entry(id).expect("the store has no such order").order.clone()
    }

    /// How many requests it has had.
    pub fn requests(&self) -> u64 {
        self.0.lock().requests
    }

    /// How many of those found too few points in Shopify's bucket.
    pub fn throttled(&self) -> u64 {
        self.0.lock().throttled
    }

    /// Serves it on `address`. Port 0 picks a free one.
    ///
    /// # Errors
    ///
    /// When the address cannot be bound.
    pub fn serve(&self, address: SocketAddr) -> io::Result<Server> {
        let store = self.clone();
        Server::start(address, Arc::new(move |request| store.reply_to(&request).into()))
    }

    /// Handles one request, so that it can stand behind a stub without a socket.
    pub fn reply_to(&self, request: &SentRequest) -> Reply {
        let shop = &mut *self.0.lock();
        if request.url().path() == "/ledger" {
            return Reply::ok()
                .json(json!({ "orders": Vec::from_iter(shop.entries.iter().map(line)) }));
        }
        shop.requests += 1;
        let fault = Fault::roll(&shop.faults, &mut shop.dice);
        let reply = match (fault, shop.kind) {
            (Some(Fault::Unavailable), _) => return page(503, "Service Unavailable"),
            (Some(Fault::RateLimit), _) => {
                return page(429, "Slow down").header("retry-after", "1");
            }
            (Some(Fault::Reset), _) => return Reply::reset(),
            (_, Kind::Shopify) => shop.reply_as_shopify(request),
            (_, Kind::WooCommerce) => shop.reply_as_woocommerce(request),
        };
        let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&shop.now());
        match fault {
            Some(Fault::ReplyLost) => Reply::closed(),
            Some(Fault::ErrorAfterBooking) => page(500, "There has been a critical error"),
            Some(Fault::Hang) => Reply::response_timeout(),
            _ => reply.header("date", date.unwrap_or_default()),
        }
    }
}

fn page(status: u16, text: &str) -> Reply {
    Reply::status(status).header("content-type", "text/html").body(format!("<h1>{text}</h1>"))
}

fn line(Entry { id, order, .. }: &Entry) -> serde_json::Value {
    json!({
        "id": id,
        "number": order.number,
        "status": format!("{:?}", order.status).to_lowercase(),
        "fulfilments": order.live_fulfilments().count(),
        "mails": order.mails,
    })
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("kind", &self.0.lock().kind).finish_non_exhaustive()
    }
}
