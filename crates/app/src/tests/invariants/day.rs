//! Random days of purchases, voids and closes against a faulty carrier, judged by its ledger.

use std::collections::BTreeSet;

use serde_json::Value;
use shiponce_testkit::sandbox::{Fault, Sandbox};

use super::super::{manifests::step, shop::Worker, *};

on_both_databases!(no_label_is_on_two_manifests_or_on_none_in_silence);

async fn no_label_is_on_two_manifests_or_on_none_in_silence(database: Database) {
    let shop = Shop::new(database, "--carrier sandbox --breaker-after 0 --quiet-period 30s").await;
    let faults = [
        Fault::Unavailable,
        Fault::Reset,
        Fault::ReplyLost,
        Fault::ErrorAfterBooking,
        Fault::Refuse,
    ];
    let carrier = faults
        .into_iter()
        .fold(Sandbox::builder().seed(1), |it, fault| it.fault(fault, 0.07))
        .build();
    stand_behind(&shop, &carrier);
    let (mut dice, mut frozen) = (fastrand::Rng::with_seed(1), Vec::<Worker>::new());
    let is_made = |it: &Value| carrier.manifests().iter().any(|made| it["id"] == made.reference());

    for turn in 0..400 {
        match dice.u8(..12) {
            0..=2 => {
                shop.submit(&format!("A-{turn}")).await;
                shop.finish(&format!("A-{turn}")).await;
            }
            3 => drop(shop.act(&format!("A-{}", turn - dice.i32(0..10)), "void", json!({})).await),
            4 | 5 => drop(shop.post("/api/manifests", json!({})).await),
            6 | 7 => drop(step(&shop).await),
            8 => {
                for (_, job) in
                    shop.tasks("").await.into_iter().filter(|(_, job)| job.lane.name == "manifests")
                {
                    frozen.extend(shop.try_claim(job).await);
                }
            }
            // A worker wakes up late, and may then crash.
            9 => {
                let called = match frozen.pop() {
                    Some(worker) => worker.call().await,
                    None => continue,
                };
                if dice.bool() {
                    called.record().await;
                }
            }
            10 => {
                shop.database.execute("DELETE FROM river_job").await;
                shop.advance(MINUTE);
                shop.sweep().await;
            }
            _ => {
                for it in all(&shop).await.iter().filter(|it| it["state"] == "unknown").take(1) {
                    let path = format!("/api/manifests/{}/resolve", it["id"].as_str().unwrap());
                    assert_eq!(shop.post(&path, json!({ "made": is_made(it) })).await.0, 200);
                }
            }
        }
    }
    shop.advance(10 * MINUTE);
    shop.sweep().await;
    while step(&shop).await {}

    let (manifests, mut handed_over) = (all(&shop).await, BTreeSet::new());
    for id in carrier.manifests().iter().flat_map(|it| it.shipment_ids()) {
        assert!(handed_over.insert(id.clone()), "{id} is on two manifests");
    }
    let mut told = shop.get("/api/end-of-day").await.1.to_string();
    for manifest in &manifests {
        match manifest["state"].as_str().unwrap() {
            "unknown" => told += &manifest["order_ids"].to_string(),
            state => assert_eq!(state, if is_made(manifest) { "done" } else { "refused" }),
        }
    }
    for id in shop.list("state=shipped").await {
        let shown = shop.show(&id).await;
        let is_on_one = handed_over.contains(shown["shipment_id"].as_str().unwrap());
        assert!(
            is_on_one || told.contains(&format!("{id:?}")) || !shown["void"].is_null(),
            "{shown}"
        );
    }
    let doubted = manifests.iter().filter(|it| it["reason"].to_string().contains("found that"));
    assert!(carrier.manifests().len() > 10 && doubted.count() > 0, "the days are too calm");
}

async fn all(shop: &Shop) -> Vec<Value> {
    serde_json::from_value(shop.get("/api/manifests?limit=100").await.1["manifests"].take())
        .unwrap()
}
