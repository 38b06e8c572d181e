//! A pretend store and two sandbox carriers, behind fronts that note what was read and what was sent.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use shiponce_testkit::{
    Fake, SentRequest, Server, any,
    sandbox::{
        Fault, Sandbox,
        store::{Kind, Store},
    },
};

use super::super::carriers::FAULTS;

pub const FIRST_NUMBER: usize = 1001;

pub struct Stage {
    kind: Kind,
    pub store: Store,
    pub carriers: [Sandbox; 2],
    pub log: Arc<Mutex<Log>>,
    /// The store's, then the carriers'.
    servers: Vec<(Server, Fake)>,
}

#[derive(Default)]
pub struct Log {
    /// The store's id for each order, by its number, and how often each has been read.
    pub ids: HashMap<usize, u64>,
    pub reads: HashMap<u64, usize>,
    /// How often an order had been read when it was cancelled, and when it was last set to completed.
    pub cancelled_after: HashMap<u64, usize>,
    pub completed_after: HashMap<u64, usize>,
    /// By the order's number.
    pub sends: HashMap<usize, Vec<Send>>,
}

/// The first send of one key.
pub struct Send {
    pub key: String,
    pub street: String,
    /// How often the order had been read by then.
    pub reads: usize,
}

impl Stage {
    pub fn new(kind: Kind, seed: u64) -> Self {
        let (store, log) = (Store::new(kind), Arc::<Mutex<Log>>::default());
        // A store refuses nothing at random, so that share fails in another way.
        let at_the_store = |(fault, share)| {
            (if fault == Fault::Refuse { Fault::Unavailable } else { fault }, share)
        };
        store.set_faults(seed, FAULTS.map(at_the_store));
        store.set_restore_rate(1_000_000);
        let carriers = [1, 2].map(|index: u64| {
            let carrier = Sandbox::builder()
                .seed(seed ^ index)
                .first_number(index * 10_000_000)
                .ignore_keys();
            FAULTS.into_iter().fold(carrier, |it, (fault, share)| it.fault(fault, share)).build()
        });
        let serve = |fake: Fake| (fake.serve(), fake);
        let (fake, behind, notes) = (Fake::new(), store.clone(), log.clone());
        fake.on(any("*")).reply_with(move |request| {
            let mut notes = notes.lock();
            notes.note_store_call(request);
            behind.reply_to(request)
        });
        let mut servers = vec![serve(fake)];
        for carrier in carriers.clone() {
            let (fake, notes) = (Fake::new(), log.clone());
            fake.on(any("*")).times_within(..).reply_with(move |request| {
                notes.lock().note_carrier_call(request);
                carrier.reply_to(request)
            });
            servers.push(serve(fake));
        }
        Self { kind, store, carriers, log, servers }
    }

    pub fn config(&self) -> String {
        let url = |index: usize| self.servers[index].0.url();
        let account = |name, index| {
            format!(
                "[accounts.{name}]\nprofile = 'sandbox'\nurl = '{}'\ntoken_file = 'token'\n",
                url(index)
            )
        };
        format!(
            "{}{}[[methods]]\nname = 'standard'\nvia = ['main', 'backup']\n\
            [stores.main]\nkind = '{:?}'\nurl = '{}'\ntoken_file = 'token'\nbuy = 'at_once'\npoll_every = '200ms'\ntest = true\n",
            account("main", 1),
            account("backup", 2),
            self.kind,
            url(0)
        )
    }

    /// How many of the store's orders have been sent to a carrier.
    pub fn orders_sent(&self) -> usize {
        self.log.lock().sends.len()
    }
}

impl Log {
    fn note_store_call(&mut self, request: &SentRequest) {
        let body = request.json();
        let named = body["variables"]["id"].as_str().filter(|_| body["operationName"] == "Order");
        let path = named.or(Some(request.url().path()).filter(|it| it.contains("/orders/")));
        let Some(id) = path.and_then(|it| it.rsplit('/').next()?.parse().ok()) else { return };
        let reads = self.reads.entry(id).or_default();
        if request.method() == "PUT" {
            self.completed_after.insert(id, *reads);
        } else {
            *reads += 1;
        }
    }

    fn note_carrier_call(&mut self, request: &SentRequest) {
        let (body, key) = (request.json(), request.header("idempotency-key"));
        let number =
            body["order_id"].as_str().and_then(|id| id.strip_prefix("main-")?.parse().ok());
        let Some((number, key)) = number.zip(key) else { return };
        let reads =
            self.ids.get(&number).and_then(|id| self.reads.get(id)).copied().unwrap_or_default();
        let sends = self.sends.entry(number).or_default();
        if sends.iter().all(|send| send.key != key) {
            let street = body["to"]["line1"].as_str().unwrap_or_default().into();
            sends.push(Send { key: key.into(), street, reads });
        }
    }
}
