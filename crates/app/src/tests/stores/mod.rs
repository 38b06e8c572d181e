//! Stores, from a paid order to the mail that its customer gets. The pretend stores and the sandbox carrier
//! give the HTTP answers, and their ledgers are the judges.

mod binding;
mod buying;
mod reading;
mod writing;

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::{Value, json};
use shiponce_testkit::{
    Fake, Reply, SentRequest, any,
    sandbox::{
        Sandbox,
        store::{Item, Kind, Order, Status, Store},
    },
};

use super::{Database, HOUR, MINUTE, SECOND, Shop, Then, on_both_databases};
use crate::{
    account::store::QUEUED_LANES,
    jobs::store_work_for,
    ledger::{Due, Target},
    order::State,
    tasks::runner::Job,
};

const KINDS: [Kind; 2] = [Kind::WooCommerce, Kind::Shopify];
const AT_ONCE: &str = "buy = 'at_once'\ntest = true";
const AT_DESK: &str = "test = true";

/// May answer a request to the store in its place. It is given the store, to let it work first.
type Meddler = Box<dyn FnMut(&SentRequest, &Store) -> Option<Reply> + Send>;

struct Scene {
    shop: Shop,
    kind: Kind,
    store: Store,
    carrier: Sandbox,
    meddler: Arc<Mutex<Option<Meddler>>>,
}

/// The flags for a store `main` with these further lines.
fn flags(database: &Database, kind: Kind, lines: &str) -> String {
    let (folder, kind) = (database.folder.path(), format!("{kind:?}"));
    std::fs::write(folder.join("token"), "key:secret\n").unwrap();
    let text = format!(
        "[accounts.main]\nprofile = 'sandbox'\ntoken_file = 'token'\nurl = 'https://carrier.example.test'\n\
        [[methods]]\nname = 'standard'\nvia = ['main/standard']\n\
        [[methods]]\nname = 'fast'\ntitle = 'Express'\nvia = ['main/express']\n\
        [stores.main]\nkind = '{kind}'\nurl = 'https://store.example.test'\ntoken_file = 'token'\n{lines}\n"
    );
    let path = folder.join(format!("{:x}.toml", fastrand::u64(..)));
    std::fs::write(&path, text).unwrap();
    format!("--track-every 0 --config {}", path.display())
}

/// The same flags, with a change to their config file.
fn rewritten(flags: String, from: &str, to: &str) -> String {
    let path = flags.rsplit(' ').next().unwrap();
    std::fs::write(path, std::fs::read_to_string(path).unwrap().replace(from, to)).unwrap();
    flags
}

impl Scene {
    /// Its store has been read once, and was empty.
    async fn connected(kind: Kind, lines: &str) -> Self {
        let scene = Self::new(Database::sqlite(), kind, lines).await;
        scene.poll().await;
        scene
    }

    async fn new(database: Database, kind: Kind, lines: &str) -> Self {
        let flags = flags(&database, kind, lines);
        Self::with_flags(database, kind, &flags).await
    }

    async fn with_flags(database: Database, kind: Kind, flags: &str) -> Self {
        let (shop, store) = (Shop::new(database, flags).await, Store::new(kind));
        store.set_clock(shop.wall_clock());
        store.set_restore_rate(10_000_000);
        let scene = Self { shop, kind, store, carrier: Sandbox::new(), meddler: Arc::default() };
        scene.answer_on(&scene.shop.carrier);
        scene
    }

    fn answer_on(&self, fake: &Fake) {
        let (store, carrier, meddler) =
            (self.store.clone(), self.carrier.clone(), self.meddler.clone());
        fake.on(any("*")).times_within(..).reply_with(move |request| {
            if request.url().host_str() == Some("carrier.example.test") {
                return carrier.reply_to(request);
            }
            let meddled = meddler.lock().as_mut().and_then(|meddle| meddle(request, &store));
            meddled.unwrap_or_else(|| store.reply_to(request))
        });
    }

    fn meddle(&self, meddler: impl FnMut(&SentRequest, &Store) -> Option<Reply> + Send + 'static) {
        *self.meddler.lock() = Some(Box::new(meddler));
    }

    fn stop_meddling(&self) {
        *self.meddler.lock() = None;
    }

    /// Starts the service again with other flags.
    async fn restart(&mut self, flags: &str) {
        self.shop = self.shop.sibling(flags).await;
    }

    fn flags(&self, lines: &str) -> String {
        flags(&self.shop.database, self.kind, lines)
    }

    /// Runs the store's tasks that are due, and returns how many ran.
    async fn run_store_tasks(&self) -> usize {
        let (runner, mut count) = (&self.shop.runner, 0);
        for store in &runner.accounts.stores {
            for lane in QUEUED_LANES {
                let due =
                    runner.ledger.due_tasks(&store.rules.name, lane, self.shop.now(), u32::MAX);
                for Due { target, job, .. } in due.await.unwrap() {
                    let Some(id) = job else { continue };
                    let job = Job { id, target, account: store.clone(), lane };
                    let Ok(permit) = store.gate.admit(job.suspect(), lane).await else { continue };
                    let then = store_work_for(&job.target).unwrap()(runner, &job, permit).await;
                    count +=
                        usize::from(matches!(then, Then::Done | Then::RunAfter(Duration::ZERO)));
                }
            }
        }
        count
    }

    /// The same for the purchases, and for the tasks at the carrier.
    async fn run_carrier_jobs(&self) -> usize {
        let (ledger, account) = (&self.shop.runner.ledger, &self.shop.runner.accounts.first);
        let (now, mut count) = (self.shop.now(), 0);
        for Due { target, .. } in
            ledger.due(&account.name, State::Queued, now, u32::MAX).await.unwrap()
        {
            let Target::Order(id) = target else { continue };
            count += usize::from(self.shop.wake(id.as_str()).await.is_ok());
        }
        for lane in account.gate.lanes() {
            for Due { target, job, .. } in
                ledger.due_tasks(&account.name, lane, now, u32::MAX).await.unwrap()
            {
                let job = Job { id: job.unwrap(), target, account: account.clone(), lane };
                count += usize::from(self.shop.run(&job).await.is_ok());
            }
        }
        count
    }

    /// Waits for the next poll, and lets all that follows from it happen but purchases.
    async fn poll(&self) {
        self.shop.advance(MINUTE);
        self.shop.sweep().await;
        // A poll's last page leaves tasks without counting as work, so one more round follows.
        while self.run_store_tasks().await + self.run_store_tasks().await > 0 {}
    }

    /// Runs every job that is due, until none is.
    async fn work(&self) {
        for _ in 0..200 {
            if self.run_carrier_jobs().await + self.run_store_tasks().await == 0 {
                return;
            }
        }
        panic!("the jobs never end");
    }

    /// Lets so many minutes pass, with all jobs running.
    async fn pass(&self, minutes: u32) {
        for _ in 0..minutes {
            self.poll().await;
            self.work().await;
        }
    }

    /// Places an order and lets it arrive.
    async fn arrive(&self, order: Order) -> u64 {
        let id = self.store.place(order);
        self.poll().await;
        id
    }

    /// Places an order in a store that buys at once, and lets its customer be told.
    async fn ship(&self) -> u64 {
        let id = self.arrive(Order::default()).await;
        self.work().await;
        assert_eq!(self.store.order(id).mails.len(), 1, "{}", self.shop.show("main-1001").await);
        id
    }

    /// An order's state, the field of its problem, and its reasons for attention.
    async fn standing(&self, id: &str) -> String {
        let it = self.shop.show(id).await;
        let parts = [&it["state"], &it["problem"]["field"]]
            .into_iter()
            .chain(it["attention"].as_array().unwrap());
        Vec::from_iter(parts.filter_map(Value::as_str)).join(" ")
    }

    /// The ids that a listing gives, in the order of the alphabet.
    async fn ids(&self, query: &str) -> Vec<String> {
        Vec::from_iter(std::collections::BTreeSet::from_iter(self.shop.list(query).await))
    }

    async fn status(&self) -> Value {
        self.shop.get("/api/status").await.1["stores"][0].take()
    }

    /// The street of each purchase that was sent.
    fn streets(&self) -> Vec<Value> {
        let requests = self.shop.carrier.requests();
        let sends =
            requests.iter().filter(|it| it.method() == "POST" && it.url().path() == "/shipments");
        sends.map(|it| it.json()["to"]["line1"].take()).collect()
    }
}

/// Whether a request changes the store.
fn is_write(request: &SentRequest) -> bool {
    let is_mutation = request.json()["query"].as_str().is_some_and(|it| it.starts_with("mutation"));
    is_mutation || (request.method() != "GET" && request.url().path().starts_with("/wp-json"))
}

fn with_items(items: impl IntoIterator<Item = Item>) -> Order {
    Order { items: items.into_iter().collect(), ..Order::default() }
}

on_both_databases!(one_order_is_one_label_one_fulfilment_and_one_mail);

/// This one has the real workers.
async fn one_order_is_one_label_one_fulfilment_and_one_mail(database: Database) {
    let scene =
        Scene::new(database, Kind::Shopify, &format!("{AT_ONCE}\npoll_every = '100ms'")).await;
    let workers = scene.shop.start_workers();
    crate::support::eventually("the first read", async || {
        (scene.status().await["state"] == "ok").then_some(())
    })
    .await;
    let id = scene.store.place(Order::default());
    let told = async || {
        Some(scene.shop.get("/api/shipments/main-1001").await.1)
            .filter(|it| it["store"]["told_at"].is_string())
    };
    let shipment = crate::support::eventually("the store to be told", told).await;
    workers.stop().await;

    assert_eq!(shipment["store"]["url"], format!("https://store.example.test/admin/orders/{id}"));
    let theirs = scene.store.order(id);
    assert_eq!(json!(theirs.mails), json!([shipment["tracking_number"]]));
    assert_eq!((theirs.fulfilments.len(), scene.carrier.bookings().len()), (1, 1));
}
