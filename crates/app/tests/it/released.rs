//! A database that a release wrote opens whole, and its unfinished work is finished.
//! `../fixtures/README.md` says what each one holds.

use std::fs;

use sha2::{Digest, Sha256};
use shiponce_testkit::{
    SentRequest, delete, get,
    sandbox::store::{Kind, Store},
};

use super::{
    process::{API_TOKEN, configure, run},
    *,
};

on_both_databases!(
    the_first_format_opens_whole_and_its_work_goes_on,
    the_format_with_accounts_labels_and_voids_opens_whole_and_its_work_goes_on,
    the_format_with_stores_tracking_and_manifests_opens_whole_and_its_work_goes_on,
);

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

async fn the_first_format_opens_whole_and_its_work_goes_on(database: Database) {
    let then = restore("0001", &database).await;
    let fake = Fake::new();
    fake.on(post("/shipments")).reply(booked("shp_new"));
    fake.on(post("/hook")).reply(Reply::ok());
    let server = fake.serve();
    let flags = format!(
        "--give-up-after 99y --backoff 1ms --webhook-url {}/hook --webhook-secret whsec_{}",
        server.url(),
        "A".repeat(32)
    );
    let service = Service::start(&database, &server.url(), &flags).await;

    for old in then["shipments"].as_array().unwrap() {
        let (id, state) = (old["order_id"].as_str().unwrap(), old["state"].as_str().unwrap());
        if matches!(state, "queued" | "sending") {
            let new = service.reaches(id, "shipped").await;
            assert_eq!((&new["to"], &new["created_at"]), (&old["to"], &old["created_at"]));
        } else {
            assert_holds(&service.reaches(id, state).await, old, id);
        }
    }
    fake.assert_sent_times(post("/shipments"), 3);
    assert_counts_match_the_listing(&service).await;
    assert_each_shipment_is_a_purchase(&service).await;
    for (key, body) in then["unanswered_requests"].as_object().unwrap() {
        let resent = fake.assert_sent(post("/shipments").header("idempotency-key", key));
        assert_eq!(resent.body(), body.as_str().unwrap().as_bytes());
    }
    for (id, body) in then["unheard_webhooks"].as_object().unwrap() {
        let is_it = |request: &SentRequest| request.header("webhook-id") == Some(id);
        let heard = eventually(id, async || fake.requests().into_iter().find(is_it)).await;
        assert_eq!(heard.body(), body.as_str().unwrap().as_bytes());
    }

    let name: String =
        form_urlencoded::byte_serialize(then["to"]["name"].as_str().unwrap().as_bytes()).collect();
    let found =
        service.get(&format!("/api/shipments?q={name}&needs_person=true&state=rejected")).await.1;
    assert_eq!(found["shipments"][0]["order_id"], "rejected");

    let repeat = json!({ "order_id": "pruned", "to": then["to"], "parcel": then["parcel"] });
    assert_eq!(service.post("/api/shipments", repeat).await.0, 200);
    assert_eq!(service.submit("pruned").await, 409);
    assert_eq!(service.submit("new").await, 202);
    service.post("/api/shipments/rejected/retry", json!({})).await;
    let retried = service.reaches("rejected", "shipped").await;
    assert_eq!(retried["attempts"][1]["idempotency_key"], "shipment-request-2:rejected");
}

async fn the_format_with_accounts_labels_and_voids_opens_whole_and_its_work_goes_on(
    database: Database,
) {
    const FOLDER: &str = "0009";
    let then = restore(FOLDER, &database).await;
    let fake = Fake::new();
    fake.on(get("/main/shipments").query("reference", "not-shipped"))
        .times(1)
        .reply(Reply::status(404));
    fake.on(get("/backup/shipments").query("reference", "in-doubt"))
        .times(1)
        .reply(Reply::ok().json(json!({ "shipment_id": "shp_found" })));
    fake.on(delete("/backup/shipments/shp_0001"))
        .times(1)
        .reply(Reply::ok().json(json!({ "voided": true })));
    let server = fake.serve();
    let config = fs::read_to_string(format!("{FIXTURES}/{FOLDER}/shiponce.toml")).unwrap();
    let config = config
        .replace("MAIN_URL", &format!("{}/main", server.url()))
        .replace("BACKUP_URL", &format!("{}/backup", server.url()));
    fs::write(database.folder.path().join("shiponce.toml"), config).unwrap();
    let mut serve = shiponce(
        "serve --config shiponce.toml --on-doubt lookup --give-up-after 99y --keep-labels 99y",
    );
    configure(&mut serve, &database, "").env_remove("SHIPONCE_CARRIER_TOKEN").env("TOKEN", "token");
    let service = Service::spawn(serve.current_dir(&database.folder)).await;

    eventually("the three calls that were owed", async || {
        (fake.requests().len() >= 3).then_some(())
    })
    .await;
    let unfinished =
        [("in-doubt", "shipped"), ("void-pending", "cancelled"), ("not-shipped", "failed")];
    for old in then["shipments"].as_array().unwrap() {
        let id = old["order_id"].as_str().unwrap();
        let Some((_, end)) = unfinished.iter().find(|(unfinished, _)| *unfinished == id) else {
            assert_holds(&service.get(&format!("/api/shipments/{id}")).await.1, old, id);
            continue;
        };
        let mut new = service.reaches(id, end).await;
        new["attempts"].as_array_mut().unwrap().truncate(old["attempts"].as_array().unwrap().len());
        for field in ["account", "to", "created_at", "attempts", "actions"] {
            assert_holds(&new[field], &old[field], &format!("{id}.{field}"));
        }
    }
    assert_counts_match_the_listing(&service).await;
    assert_eq!(service.get("/api/shipments/in-doubt").await.1["shipment_id"], "shp_found");
    assert_eq!(service.get("/api/shipments/void-pending").await.1["void"]["state"], "done");

    let purchases = assert_each_shipment_is_a_purchase(&service).await;
    let facts = |order: &str| {
        let its = purchases.iter().filter(|it| it["order_id"] == order);
        Value::from_iter(its.map(|it| {
            json!([it["service"], it["from"], it["grams"], it["cost"]["amount"], it["refund"]])
        }))
    };
    assert_eq!(facts("pruned"), json!([[null, null, null, "800", null]]));
    assert_eq!(facts("labelled"), json!([["express", "west", 580, "2800", null]]));
    assert_eq!(facts("void-pending"), json!([[null, null, null, "800", "granted"]]));
    assert_eq!(
        facts("reshipped"),
        json!([["standard", null, null, "800", "unknown"], ["standard", null, null, "800", null]])
    );

    let labels = then["label_sha256"].as_object().unwrap();
    assert_eq!(labels.len(), 5);
    for (path, digest) in labels {
        assert_eq!(&sha256(&service, &format!("shipments/{path}")).await, digest, "{path}");
    }
    assert_eq!(service.get("/api/shipments/voided/labels/1").await.0, 404);

    for (query, expected) in [
        ("q=émile", &["labelled"][..]),
        ("q=emile&shipped_since=2020-01-01T00:00:00Z", &["labelled"]),
        // Only this one has shipped since the upgrade.
        ("printed=false", &["in-doubt"]),
        ("q=990000000000000202", &["labelled"]),
        ("q=shp_0002", &["labelled", "failed-over"]),
        ("q=shp_0004", &["reshipped"]),
        ("account=backup", &["void-pending", "failed-over", "in-doubt"]),
    ] {
        let found = service.get(&format!("/api/shipments?{query}")).await.1;
        let ids: Vec<_> =
            found["shipments"].as_array().unwrap().iter().map(|it| &it["order_id"]).collect();
        assert_eq!(json!(ids), json!(expected), "{query}");
    }

    let to = &then["shipments"].as_array().unwrap().last().unwrap()["to"];
    let repeat = json!({ "order_id": "pruned", "account": "main", "to": to });
    assert_eq!(service.post("/api/shipments", repeat).await.0, 200);
    assert_eq!(service.submit("pruned").await, 409);
    fake.on(post("/main/shipments").header("idempotency-key", "shipment-request-2:voided"))
        .times(1)
        .reply(booked("shp_new"));
    service.post("/api/shipments/voided/retry", json!({})).await;
    let retried = service.reaches("voided", "shipped").await;
    assert_eq!(retried["voided_shipment_ids"], json!(["shp_0003"]));
}

async fn the_format_with_stores_tracking_and_manifests_opens_whole_and_its_work_goes_on(
    database: Database,
) {
    const FOLDER: &str = "0018";
    let then = restore(FOLDER, &database).await;
    let (store, carrier) = (Store::new(Kind::WooCommerce), Fake::new());
    store.place_a_morning();
    let servers = (store.serve(([127, 0, 0, 1], 0).into()).unwrap(), carrier.serve());
    let config = fs::read_to_string(format!("{FIXTURES}/{FOLDER}/shiponce.toml")).unwrap();
    let config =
        config.replace("STORE_URL", &servers.0.url()).replace("CARRIER_URL", &servers.1.url());
    fs::write(database.folder.path().join("shiponce.toml"), config).unwrap();
    let (is_moved, output) =
        run(shiponce("database moved").env("SHIPONCE_DATABASE_URL", &database.url)).await;
    assert!(is_moved, "{output}");
    let mut serve = shiponce("serve --track-every 0 --give-up-after 99y --keep-labels 99y");
    configure(&mut serve, &database, "").env_remove("SHIPONCE_CARRIER_TOKEN").env("TOKEN", "k:s");
    let service = Service::spawn(serve.current_dir(&database.folder)).await;

    for mut old in then["shipments"].as_array().unwrap().clone() {
        let id = old["order_id"].as_str().unwrap().to_owned();
        // Its store has long gone untold, so the first sweep calls a person to it at about this moment.
        if id == "web-1003" {
            let changing = ["attention", "attention_notes", "version", "updated_at"];
            old.as_object_mut().unwrap().retain(|name, _| !changing.contains(&name.as_str()));
        }
        assert_holds(&service.get(&format!("/api/shipments/{id}")).await.1, &old, &id);
    }
    for (path, old) in then["answers"].as_object().unwrap() {
        assert_holds(&service.get(&format!("/api/{path}")).await.1, old, path);
    }
    for (path, digest) in then["file_sha256"].as_object().unwrap() {
        assert_eq!(&sha256(&service, path).await, digest, "{path}");
    }
    assert_counts_match_the_listing(&service).await;
    assert_each_shipment_is_a_purchase(&service).await;

    // The store has another port now, so it is written to only on an operator's word.
    let identity = json!({ "same_store": true });
    assert_eq!(service.post("/api/stores/web/identify", identity).await.0, 200);
    eventually("the write that was owed", async || {
        service.get("/api/shipments/web-1003").await.1["store"]["told_at"].as_str().map(drop)
    })
    .await;
    assert_eq!(carrier.requests().len(), 0);
}

async fn sha256(service: &Service, path: &str) -> String {
    let request = client().get(format!("{}/api/{path}", service.url));
    let file = request.bearer_auth(API_TOKEN).send().await.unwrap().bytes().await.unwrap();
    hex::encode(Sha256::digest(file))
}

/// Puts a fixture into `database`, and returns what was recorded beside it.
async fn restore(folder: &str, database: &Database) -> Value {
    let path = |name| format!("{FIXTURES}/{folder}/{name}");
    let record = if database.is_sqlite() {
        fs::copy(path("sqlite.db"), database.folder.path().join("shiponce.db")).unwrap();
        "sqlite.json"
    } else {
        database.execute(&fs::read_to_string(path("postgres.sql")).unwrap()).await;
        "postgres.json"
    };
    fs::read_to_string(path(record)).unwrap().parse().unwrap()
}

async fn assert_counts_match_the_listing(service: &Service) {
    let status = service.get("/api/status").await.1;
    for (state, count) in status["orders"].as_object().unwrap() {
        let listed = service.get(&format!("/api/shipments?state={state}")).await.1;
        assert_eq!(*count, listed["shipments"].as_array().unwrap().len(), "{state}");
    }
}

/// Each has one row, which is dated by the answer that gave it. It returns the rows.
async fn assert_each_shipment_is_a_purchase(service: &Service) -> Vec<Value> {
    let list = |value: &Value| value.as_array().unwrap().clone();
    let purchases = list(&service.get("/api/purchases").await.1["purchases"]);
    for order in list(&service.get("/api/shipments").await.1["shipments"]) {
        let mut ids =
            [list(&order["duplicate_shipment_ids"]), list(&order["voided_shipment_ids"])].concat();
        ids.extend(order["shipment_id"].as_str().map(Value::from));
        let its: Vec<_> =
            purchases.iter().filter(|it| it["order_id"] == order["order_id"]).collect();
        assert!(
            its.len() == ids.len() && its.iter().all(|it| ids.contains(&it["shipment_id"])),
            "{order}"
        );
        for send in list(&order["attempts"]).iter().filter(|it| it["kind"] == "send") {
            let bought = its.iter().find(|it| it["shipment_id"] == send["shipment_id"]);
            assert!(
                bought.is_none_or(|it| it["bought_at"] == send["ended_at"]),
                "{bought:?} {order}"
            );
        }
    }
    purchases
}

/// A later release may add fields, and reword a summary.
fn assert_holds(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        (_, Value::Object(fields)) => {
            for (name, old) in fields.iter().filter(|(name, _)| *name != "summary") {
                assert_holds(&new[name], old, &format!("{path}.{name}"));
            }
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter().zip(old).for_each(|(new, old)| assert_holds(new, old, path));
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}
