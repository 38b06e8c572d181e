use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};

use super::*;

on_both_databases!(a_settled_order_is_announced_signed_and_again_until_it_is_heard);

const KEY: &[u8] = b"twenty-four bytes or more";

async fn start(database: &Database, carrier: &str, receiver: &str, flags: &str) -> Service {
    let secret = BASE64_STANDARD.encode(KEY);
    Service::start(
        database,
        carrier,
        &format!("--webhook-url {receiver}/hook --webhook-secret whsec_{secret} {flags}"),
    )
    .await
}

async fn a_settled_order_is_announced_signed_and_again_until_it_is_heard(database: Database) {
    let (fake, shop) = (obliging_carrier(), Fake::new());
    shop.on(post("/hook")).sequence([Reply::status(500), Reply::status(204), Reply::ok()]);
    let (carrier, receiver) = (fake.serve(), shop.serve());
    let service = start(&database, &carrier.url(), &receiver.url(), "--on-doubt hold").await;
    let heard = async |count| {
        eventually("a webhook", async || Some(shop.requests()).filter(|all| all.len() >= count))
            .await
    };

    service
        .post("/api/shipments", json!({ "order_id": "lose-1", "to": { "name": "Receiving Desk" } }))
        .await;
    heard(2).await;
    service.post("/api/shipments/lose-1/resolve", json!({ "shipment_id": "shp_7" })).await;
    let [failed, repeated, resolved] = &heard(3).await[..] else { panic!("too many webhooks") };

    assert_eq!(
        (failed.header("webhook-id"), failed.body()),
        (repeated.header("webhook-id"), repeated.body())
    );
    assert_ne!(failed.header("webhook-id"), resolved.header("webhook-id"));
    assert_eq!(
        [&failed.json()["type"], &resolved.json()["type"]],
        ["shipment.unknown", "shipment.shipped"]
    );
    assert_eq!(resolved.json()["data"]["shipment_id"], "shp_7");
    for request in [failed, repeated, resolved] {
        let [id, time, signature] = ["id", "timestamp", "signature"]
            .map(|name| request.header(&format!("webhook-{name}")).unwrap());
        let mac = Hmac::<sha2::Sha256>::new_from_slice(KEY)
            .unwrap()
            .chain_update(format!("{id}.{time}."))
            .chain_update(request.body());
        mac.verify_slice(&BASE64_STANDARD.decode(signature.strip_prefix("v1,").unwrap()).unwrap())
            .unwrap();
        assert!(!request.json().to_string().contains("Receiving"));
    }
}

#[tokio::test]
async fn a_receiver_that_hangs_takes_no_slot_from_shipments() {
    let (database, fake, shop) = (Database::sqlite(), obliging_carrier(), Fake::new());
    shop.on(post("/hook")).reply(Reply::response_timeout());
    let (carrier, receiver) = (fake.serve(), shop.serve());
    let service = start(&database, &carrier.url(), &receiver.url(), "--concurrency 1").await;

    for n in 0..20 {
        service.submit(&format!("A-{n}")).await;
        service.reaches(&format!("A-{n}"), "shipped").await;
    }
    assert!(!shop.requests().is_empty());
}
