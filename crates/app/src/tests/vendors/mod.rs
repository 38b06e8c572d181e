//! Each bundled vendor takes an order from its submission to a stored label and a void, against a
//! stand-in that is written from its spec. The answer to each request is lost in turn.

/// Adds the shop's origin to a profile that ends in its `[values]`.
macro_rules! from_the_us_depot {
    ($profile:literal) => {
        concat!($profile, "from = { name = 'Shop', phone = '5125550100', email = 'shop@example.com', line1 = '1 Depot PricedVia', city = 'Austin', region = 'TX', postal_code = '78701', country = 'US' }")
    };
}

mod dhl_express;
mod easypost;
mod fedex;
mod refunds;
mod sendcloud;
mod shipengine;
mod shippo;
mod ups;
mod usps;

use std::collections::HashMap;

use serde_json::Value;
use shiponce_testkit::{Explorer, Fake, SentRequest, Strike, any};

use super::*;

/// The content of a label, and the same in base64.
const PDF: &str = "%PDF-1.4 a label";
const PDF_IN_BASE64: &str = "JVBERi0xLjQgYSBsYWJlbA==";

struct Vendor {
    /// A shop's profile, which extends the bundled one. Its token is `id:secret`.
    profile: &'static str,
    order: fn() -> Value,
    stand_in: fn(&mut Books, &SentRequest) -> Reply,
    /// The cost that the stand-in's purchase must be read as, or nothing if it names none.
    cost: &'static str,
    /// Whether a person must end the doubt when the purchase's answer is lost.
    lost_purchase_needs_a_person: bool,
    /// The same for a void.
    lost_void_needs_a_person: bool,
    /// A request, the vendor's refusal of it, and the words that an operator must then see.
    refusal: fn() -> (Matcher, Reply, &'static str),
}

/// What a stand-in remembers.
#[derive(Clone, Default)]
struct Books {
    sales: Vec<Sale>,
    /// Whether it told of the sale in an answer that has no place for the cost.
    left_out_the_cost: bool,
    /// Anything else, such as a draft by its id.
    notes: HashMap<String, Value>,
}

#[derive(Clone, Debug)]
struct Sale {
    /// What the profile reads as the shipment's id.
    id: String,
    /// What it can be looked up by.
    reference: String,
    is_void: bool,
}

impl Books {
    fn sell(&mut self, id: &str, reference: &str) {
        self.sales.push(Sale { id: id.into(), reference: reference.into(), is_void: false });
    }

    fn find(&self, reference: &str) -> Option<&Sale> {
        self.sales.iter().find(|sale| sale.reference == reference)
    }

    /// Whether the shipment was live until now.
    fn void(&mut self, id: &str) -> bool {
        let sale = self.sales.iter_mut().find(|sale| sale.id == id).expect("it was sold");
        !std::mem::replace(&mut sale.is_void, true)
    }
}

fn order_within_the_us() -> Value {
    let address = |name, line1, city, region, postal_code| {
        json!({
            "name": name, "phone": "5125550100", "line1": line1, "city": city, "region": region,
            "postal_code": postal_code, "country": "US",
        })
    };
    json!({
        "order_id": "A-1",
        "from": address("Example Shop", "1 Depot PricedVia", "Austin", "TX", "78701"),
        "to": address("Example Customer", "2 Main St", "Denver", "CO", "80202"),
        "parcel": { "grams": 500, "length_cm": 20, "width_cm": 15, "height_cm": 10 },
    })
}

impl Vendor {
    async fn check(&self) {
        let mut people_needed = (false, false);
        Explorer::new()
            .strikes([Strike::after_work(Reply::reset())])
            .identify_by(|request| request.method().to_string())
            .max_faults(1)
            .allow_partial()
            .run(async |fake| {
                let (for_purchase, for_void) = self.ship_and_void(fake).await;
                people_needed = (people_needed.0 | for_purchase, people_needed.1 | for_void);
            })
            .await;
        assert_eq!(
            people_needed,
            (self.lost_purchase_needs_a_person, self.lost_void_needs_a_person)
        );
        self.check_refusal().await;
    }

    async fn check_refusal(&self) {
        let (fake, (request, refusal, words)) = (Fake::new(), (self.refusal)());
        fake.on(any("*")).reply_with_state(Books::default(), self.stand_in);
        fake.on(request).reply(refusal);
        let (shop, flags) = self.submit(&fake).await;
        let shown = settle(&shop, &flags).await;
        assert_eq!(shown["state"], "rejected", "{shown}");
        // The refusal may be followed by a look-up.
        let attempts = shown["attempts"].as_array().unwrap();
        assert!(attempts.iter().any(|attempt| attempt["carrier_message"] == words), "{shown}");
    }

    /// Whether the purchase, and whether the void, needed a person.
    async fn ship_and_void(&self, fake: &Fake) -> (bool, bool) {
        let books = fake.on(any("*")).reply_with_state(Books::default(), self.stand_in);
        let (shop, flags) = self.submit(fake).await;
        let shown = settle(&shop, &flags).await;
        let sales = books.get().sales;
        let [sale] = sales.as_slice() else { panic!("it sold {sales:?}: {shown}") };

        let is_held = shown["state"] == "unknown";
        if is_held {
            shop.act("A-1", "resolve", json!({ "shipment_id": sale.id })).await;
        } else {
            let expected = if books.get().left_out_the_cost { "" } else { self.cost };
            let cost = shown["cost"]["amount"].as_str().unwrap_or_default();
            assert_eq!(
                json!([shown["state"], shown["shipment_id"], cost]),
                json!(["shipped", sale.id, expected]),
                "{shown}"
            );
            assert_eq!(shop.get("/api/shipments/A-1/labels/1").await, (200, PDF.into()), "{shown}");
        }

        let (status, answer) = shop.act("A-1", "void", json!({})).await;
        assert_eq!(status, 202, "{answer}");
        let shown = settle(&shop, &flags).await;
        let is_unsure = shown["void"]["state"] == "unknown";
        assert_eq!(shown["state"], if is_unsure { "shipped" } else { "cancelled" }, "{shown}");
        assert!(books.get().sales.iter().all(|sale| sale.is_void), "{shown}");
        (is_held, is_unsure)
    }

    async fn submit(&self, fake: &Fake) -> (Shop, String) {
        let database = Database::sqlite();
        let path = database.folder.path().join("vendor.toml");
        std::fs::write(&path, self.profile).unwrap();
        let flags = format!("--carrier {}", path.display());
        let shop = Shop::explored(fake, database, &flags).await;
        let (status, answer) = shop.post("/api/shipments", (self.order)()).await;
        assert_eq!(status, 202, "{answer}");
        (shop, flags)
    }
}

/// Runs the order's jobs until none is left. Each runs in a new process, which knows only what was committed.
async fn settle(shop: &Shop, flags: &str) -> Value {
    for _ in 0..30 {
        let Some((at, job)) = shop.jobs("A-1").await.into_iter().min_by_key(|(at, _)| *at) else {
            return shop.show("A-1").await;
        };
        shop.advance(at.since(shop.now()));
        let process = shop.sibling(flags).await;
        let (_, job) =
            process.jobs("A-1").await.into_iter().find(|(_, it)| it.id == job.id).unwrap();
        process.run(&job).await.unwrap();
    }
    panic!("it never settles: {}", shop.show("A-1").await);
}
