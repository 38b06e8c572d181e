//! The end of the day.

use std::num::NonZeroUsize;

use serde_json::Value;
use shiponce_testkit::sandbox::Sandbox;

use super::*;

on_both_databases!(
    each_label_goes_on_one_manifest,
    a_lost_answer_is_looked_up_and_never_sent_again,
    a_lost_request_holds_its_labels_until_a_person_has_checked,
    a_refusal_frees_its_labels,
    a_restore_puts_the_days_labels_in_doubt,
    a_label_that_was_bought_since_a_backup_is_held_back,
    a_label_that_is_voided_meanwhile_is_not_sent,
    a_prune_erases_an_origin_that_is_not_configured,
);

async fn warehouse(database: Database) -> Shop {
    Shop::new(database, "--carrier sandbox").await
}

async fn ship(shop: &Shop, ids: &[&str]) {
    for id in ids {
        shop.submit(id).await;
        assert_eq!(shop.finish(id).await, "shipped");
    }
}

/// The new manifest's path.
async fn close(shop: &Shop) -> String {
    let (status, manifest) = shop.post("/api/manifests", json!({})).await;
    assert_eq!(status, 202, "{manifest}");
    format!("/api/manifests/{}", manifest["id"].as_str().unwrap())
}

/// Runs the jobs of the manifests that are due next, and returns whether there were any.
pub(super) async fn step(shop: &Shop) -> bool {
    let jobs = shop.tasks("").await;
    let Some((due_at, job)) = jobs.iter().find(|(_, job)| job.lane.name == "manifests") else {
        return false;
    };
    shop.advance(due_at.since(shop.now()));
    if shop.run(job).await.is_err() {
        shop.advance(5 * SECOND);
    }
    true
}

async fn settled(shop: &Shop, path: &str) -> Value {
    for _ in 0..500 {
        if !step(shop).await {
            return shop.get(path).await.1;
        }
    }
    panic!("it never settles: {}", shop.get(path).await.1);
}

async fn waiting(shop: &Shop) -> Value {
    shop.get("/api/end-of-day").await.1["accounts"][0]["closes"][0]["order_ids"].clone()
}

async fn each_label_goes_on_one_manifest(database: Database) {
    let shop = warehouse(database).await;
    let carrier = Sandbox::builder().labels_per_form(NonZeroUsize::MIN).build();
    stand_behind(&shop, &carrier);
    ship(&shop, &["A-1", "A-2", "A-3"]).await;
    shop.act("A-3", "void", json!({})).await;
    let day = shop.get("/api/end-of-day").await.1;
    assert_eq!(day["accounts"][0]["held_back"][0]["order_id"], "A-3");

    let other = shop.sibling("--carrier sandbox").await;
    let (a, b) = tokio::join!(
        shop.post("/api/manifests", json!({})),
        other.post("/api/manifests", json!({}))
    );
    let (won, lost) = if a.0 == 202 { (a, b) } else { (b, a) };
    assert_eq!([won.0, lost.0], [202, 409]);
    let path = format!("/api/manifests/{}", won.1["id"].as_str().unwrap());
    assert_eq!(shop.get(&format!("{path}/file")).await.0, 404);
    let made = settled(&shop, &path).await;
    assert_eq!(json!([made["state"], made["order_ids"]]), json!(["done", ["A-1", "A-2"]]));
    assert_eq!(made["forms"].as_array().unwrap().len(), 2);
    assert_eq!(shop.download(&format!("{path}/file"), None).await.0, "application/pdf");
    assert_eq!(shop.get(&format!("{path}/file?form=3")).await.0, 422);

    ship(&shop, &["A-4"]).await;
    assert_eq!(settled(&shop, &close(&shop).await).await["order_ids"], json!(["A-4"]));
    assert_eq!(
        carrier.manifests().iter().map(|it| it.shipment_ids().len()).collect::<Vec<_>>(),
        [2, 1]
    );

    ship(&shop, &["A-5"]).await;
    shop.advance(36 * HOUR);
    assert_eq!(shop.get("/api/end-of-day").await.1["accounts"][0]["missed"], json!(["A-5"]));
    shop.runner.ledger.prune(shop.now()).await.unwrap();
    let (status, problem) = shop.get(&format!("{path}/file")).await;
    assert!(status == 404 && problem["detail"].as_str().unwrap().contains("erased"), "{problem}");
}

async fn a_lost_answer_is_looked_up_and_never_sent_again(database: Database) {
    let (shop, carrier) = (warehouse(database).await, Sandbox::new());
    stand_behind(&shop, &carrier);
    shop.carrier.on(post("/manifests")).reply_with(move |request| {
        let _lost = carrier.reply_to(request);
        Reply::closed()
    });
    ship(&shop, &["A-1"]).await;
    let path = close(&shop).await;
    shop.database.execute("DELETE FROM river_job").await;
    shop.advance(MINUTE);
    shop.sweep().await;
    assert_eq!(settled(&shop, &path).await["state"], "done");
    shop.carrier.assert_sent_times(post("/manifests"), 1);
}

async fn a_lost_request_holds_its_labels_until_a_person_has_checked(database: Database) {
    let shop = warehouse(database).await;
    stand_behind(&shop, &Sandbox::new());
    shop.carrier.on(post("/manifests")).up_to(1).reply(Reply::closed());
    ship(&shop, &["A-1"]).await;
    let path = close(&shop).await;
    let doubted = settled(&shop, &path).await;
    assert_eq!(json!([doubted["state"], doubted["attention"]]), json!(["unknown", ["unknown"]]));
    assert_eq!(
        shop.get("/api/status").await.1["manifests"]["needs_person"],
        json!([doubted["id"]])
    );
    assert_eq!(shop.post("/api/manifests", json!({})).await.0, 409);

    for (made, status) in
        [(json!(null), 422), (json!(false), 200), (json!(false), 200), (json!(true), 409)]
    {
        assert_eq!(shop.post(&format!("{path}/resolve"), json!({ "made": made })).await.0, status);
    }
    assert_eq!(settled(&shop, &close(&shop).await).await["state"], "done");
    shop.carrier.assert_sent_times(post("/manifests"), 2);
}

async fn a_refusal_frees_its_labels(database: Database) {
    let shop = warehouse(database).await;
    stand_behind(&shop, &Sandbox::new());
    shop.carrier.on(post("/manifests")).up_to(1).reply(Reply::status(422).body("too late"));
    shop.carrier.on(post("/manifests")).up_to(1).reply(rate_limited("1"));
    ship(&shop, &["A-1"]).await;
    let refused = settled(&shop, &close(&shop).await).await;
    assert_eq!(
        json!([refused["state"], refused["carrier_message"]]),
        json!(["refused", "too late"])
    );
    assert_eq!(waiting(&shop).await, json!(["A-1"]));
}

async fn a_restore_puts_the_days_labels_in_doubt(database: Database) {
    let shop = warehouse(database).await;
    stand_behind(&shop, &Sandbox::new());
    ship(&shop, &["A-1"]).await;
    let unsent = close(&shop).await;
    ship(&shop, &["A-2"]).await;
    shop.advance(SECOND);
    shop.runner.ledger.recover().await.unwrap();
    shop.advance(MINUTE);
    shop.sweep().await;
    settled(&shop, &unsent).await;

    let listed = shop.get("/api/manifests?state=unknown").await.1;
    let brief = |it: &Value| json!([it["order_ids"], it["attention"]]);
    assert_eq!(
        listed["manifests"].as_array().unwrap().iter().map(brief).collect::<Vec<_>>(),
        ["A-2", "A-1"].map(|id| json!([[id], ["unknown", "restored"]]))
    );
    assert_eq!(waiting(&shop).await, Value::Null);
    shop.carrier.assert_sent_times(post("/manifests"), 0);
}

async fn a_label_that_was_bought_since_a_backup_is_held_back(database: Database) {
    let shop = warehouse(database).await;
    stand_behind(&shop, &Sandbox::new());
    shop.submit("A-1").await;
    shop.runner.ledger.recover().await.unwrap();
    shop.act("A-1", "resolve", json!({ "shipment_id": "bought-meanwhile" })).await;

    let day = &shop.get("/api/end-of-day").await.1["accounts"][0];
    assert_eq!(json!([day["closes"], day["held_back"][0]["order_id"]]), json!([[], "A-1"]));
}

async fn a_label_that_is_voided_meanwhile_is_not_sent(database: Database) {
    let (shop, carrier) = (warehouse(database).await, Sandbox::new());
    stand_behind(&shop, &carrier);
    ship(&shop, &["A-1", "A-2"]).await;
    let path = close(&shop).await;
    shop.act("A-1", "void", json!({})).await;

    let made = settled(&shop, &path).await;
    assert_eq!(json!([made["state"], made["order_ids"]]), json!(["done", ["A-2"]]));
    assert_eq!(carrier.manifests()[0].shipment_ids().len(), 1);
}

async fn a_prune_erases_an_origin_that_is_not_configured(database: Database) {
    let shop = warehouse(database).await;
    stand_behind(&shop, &Sandbox::new());
    let from = json!({ "name": "A seller", "line1": "1-1 Chiyoda", "city": "Chiyoda", "postal_code": "100-0001", "country": "JP" });

    let order = json!({ "order_id": "A-1", "from": from });
    let (status, answer) = shop.post("/api/shipments", order).await;
    assert_eq!(status, 202, "{answer}");
    assert_eq!(shop.finish("A-1").await, "shipped");
    let (status, manifest) = shop.post("/api/manifests", json!({ "from": from })).await;
    assert_eq!(status, 202, "{manifest}");
    let path = format!("/api/manifests/{}", manifest["id"].as_str().unwrap());
    assert_eq!(settled(&shop, &path).await["from"]["name"], "A seller");

    shop.runner.ledger.prune(shop.now()).await.unwrap();
    let pruned = shop.get(&path).await.1.to_string();
    assert!(!pruned.contains("seller") && !pruned.contains("Chiyoda"), "{pruned}");
}

#[tokio::test]
async fn without_a_time_zone_an_afternoon_in_america_can_be_closed_after_midnight_in_utc() {
    let shop = warehouse(Database::sqlite()).await;
    stand_behind(&shop, &Sandbox::new());
    let into_the_day = Duration::from_micros(shop.now().0.unsigned_abs() % 86_400_000_000);
    shop.advance(47 * HOUR - into_the_day);
    ship(&shop, &["A-1"]).await;
    shop.advance(2 * HOUR);
    ship(&shop, &["A-2"]).await;

    let earlier = json!({ "ship_date": shop.show("A-1").await["ship_date"] });
    assert_eq!(shop.post("/api/manifests", earlier).await.1["order_ids"], json!(["A-1"]));
    assert_eq!(shop.post("/api/manifests", json!({})).await.1["order_ids"], json!(["A-2"]));
}

#[tokio::test]
async fn forms_that_list_none_of_the_labels_need_a_person() {
    let (shop, carrier) = (warehouse(Database::sqlite()).await, Sandbox::new());
    stand_behind(&shop, &carrier);
    ship(&shop, &["A-1"]).await;
    let form = json!({ "id": "form-1", "shipment_ids": [], "file": "SCAN FORM" });
    shop.carrier.on(post("/manifests")).reply(Reply::ok().json(json!({ "forms": [form] })));

    let doubted = settled(&shop, &close(&shop).await).await;
    assert_eq!(
        json!([doubted["state"], doubted["reason"]]),
        json!(["unknown", "the carrier's forms do not list 1 of its labels: A-1"])
    );
}

#[tokio::test]
async fn forms_that_may_be_only_the_first_keep_their_labels_and_a_person_decides_the_rest() {
    let (shop, carrier) = (warehouse(Database::sqlite()).await, Sandbox::new());
    stand_behind(&shop, &carrier);
    ship(&shop, &["A-1", "A-2"]).await;
    let first = json!({ "shipment_ids": [shop.show("A-1").await["shipment_id"]], "file": "FORM" });
    shop.carrier.on(post("/manifests")).reply(Reply::ok().json(json!({ "status": "pending" })));
    shop.carrier.on(get("/manifests")).reply(Reply::ok().json(json!({ "forms": [first] })));
    let path = close(&shop).await;
    let doubted = settled(&shop, &path).await;
    assert_eq!(doubted["reason"], "the carrier's forms do not list 1 of its labels: A-2");
    assert_eq!(waiting(&shop).await, Value::Null);

    for (made, status) in [(false, 200), (false, 200), (true, 409)] {
        assert_eq!(shop.post(&format!("{path}/resolve"), json!({ "made": made })).await.0, status);
    }
    let made = shop.get(&path).await.1;
    assert_eq!(json!([made["state"], made["order_ids"]]), json!(["done", ["A-1"]]));
    assert_eq!(waiting(&shop).await, json!(["A-2"]));
}

#[tokio::test]
async fn a_label_stays_on_its_manifest_when_its_typed_id_is_corrected() {
    let shop = Shop::new(Database::sqlite(), "--carrier sandbox --on-doubt hold").await;
    let (id, number) = ("shp_0001", "990000000000000101");
    stand_behind(&shop, &Sandbox::new());
    shop.submit("A-1").await;
    let stalled = shop.claim("A-1").await.call().await;
    shop.advance(MINUTE);
    shop.sweep().await;
    assert_eq!(shop.act("A-1", "resolve", json!({ "shipment_id": number })).await.0, 200);
    close(&shop).await;

    stalled.record().await;
    assert_eq!(shop.show("A-1").await["shipment_id"], id);
    assert_eq!(waiting(&shop).await, Value::Null);
}

#[tokio::test]
async fn an_account_without_manifests_says_so() {
    let shop = Shop::new(Database::sqlite(), "").await;
    assert_eq!(shop.post("/api/manifests", json!({})).await.0, 409);
    assert!(shop.get("/api/end-of-day").await.1["accounts"][0]["note"].is_string());
}
