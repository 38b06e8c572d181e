//! What a store's answers mean, and how fast Shopify is called.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use shiponce_gateway::{
    HttpStore, ShippingError, StoreKind,
    store::{Changes, StoreGateway, StoreWrite},
};
use shiponce_testkit::{
    Fake, Reply, any,
    sandbox::store::{Kind, Order, Store},
};

fn gateway(fake: &Fake, kind: StoreKind, token: &str) -> HttpStore {
    let builder = HttpStore::builder(kind, "https://store.example.test", token);
    builder.transport(fake.transport()).build().unwrap()
}

fn in_front_of(store: &Store) -> Fake {
    let (fake, store) = (Fake::new(), store.clone());
    fake.on(any("*")).reply_with(move |request| store.reply_to(request));
    fake
}

#[tokio::test]
async fn a_failure_inside_a_200_is_classified() {
    let error =
        |code: &str| json!({ "errors": [{ "message": "…", "extensions": { "code": code } }] });
    let refusal = json!({ "data": { "fulfillmentCancel": { "fulfillment": null, "userErrors": [{ "message": "…" }] } } });
    for (body, expected) in [
        (error("THROTTLED"), "rate limited"),
        (error("ACCESS_DENIED"), "request rejected, for all"),
        (error("MAX_COST_EXCEEDED"), "request rejected"),
        (refusal, "request rejected"),
        (error("INTERNAL_SERVER_ERROR"), "temporarily unavailable, may have happened"),
        (
            json!({ "data": { "fulfillmentCancel": null } }),
            "temporarily unavailable, may have happened",
        ),
        (json!("a firewall's page"), "temporarily unavailable, may have happened"),
    ] {
        let fake = Fake::new();
        fake.on(any("*")).times(1).reply(Reply::ok().json(&body));
        let undo = StoreWrite { name: "Undo".into(), request: "{}".into(), is_last: true };
        let error = gateway(&fake, StoreKind::Shopify, "token").write(&undo).await.unwrap_err();
        let class = error.to_string().split(':').next().unwrap().to_owned();
        let all = if error.failure().is_blanket() { ", for all" } else { "" };
        let doubt = if error.may_have_happened() { ", may have happened" } else { "" };
        assert_eq!(format!("{class}{all}{doubt}"), expected, "{body}");
    }
}

#[tokio::test(start_paused = true)]
async fn shopifys_bucket_sets_the_pace_and_is_neither_overdrawn_nor_left_full() {
    let store = Store::new(Kind::Shopify);
    let (id, fake) = (store.place(Order::default()).to_string(), in_front_of(&store));
    let (gateway, start) =
        (gateway(&fake, StoreKind::Shopify, "id:secret"), tokio::time::Instant::now());
    let read = async |_| assert!(gateway.read_order(&id).await.unwrap().is_some());
    stream::iter(0..400).for_each_concurrent(8, read).await;
    assert_eq!(store.throttled(), 0);
    // 400 reads of 25 points, of which 2,000 were there at the start and 100 come back each second.
    assert!((80..95).contains(&start.elapsed().as_secs()), "{:?}", start.elapsed());
    let token_calls = fake.requests().iter().filter(|it| it.url().path().contains("oauth")).count();
    assert_eq!(token_calls, 1);
}

#[tokio::test]
async fn a_check_refuses_a_missing_scope_and_hidden_customers() {
    let store = Store::new(Kind::Shopify);
    store.place(Order::default());
    let fake = in_front_of(&store);
    let gateway = gateway(&fake, StoreKind::Shopify, "token");
    assert_eq!(gateway.check().await.unwrap().facts.len(), 2);

    let hidden = json!({ "data": { "orders": { "nodes": [{ "shippingAddress": { "name": null, "address1": null } }] } } });
    let customers =
        any("*").when("the query for customers", |it| it.json()["operationName"] == "Customers");
    fake.on(customers).reply(Reply::ok().json(hidden));
    assert!(gateway.check().await.unwrap_err().to_string().contains("hides its customers' names"));
    store.revoke("read_orders");
    assert!(gateway.check().await.unwrap_err().to_string().contains("lacks the scope read_orders"));
}

#[tokio::test]
async fn a_shop_that_ignores_the_bounds_of_a_list_is_an_error_and_not_paged_for_ever() {
    let fake = Fake::new();
    let order = |id: u64| json!({ "id": id, "status": "processing", "date_modified_gmt": "2026-01-01T00:00:00" });
    fake.on(any("*")).reply(Reply::ok().json(Value::from_iter((1..=100).map(order))));
    let (gateway, mut changes) =
        (gateway(&fake, StoreKind::WooCommerce, "key:secret"), Changes::default());
    let error = loop {
        assert!(fake.requests().len() < 10);
        match gateway.list_changes(&changes).await {
            Ok(page) => changes.page = page.next,
            Err(error) => break error,
        }
    };
    assert!(matches!(error, ShippingError::TemporarilyUnavailable(_)), "{error}");
    let since = Some(std::time::SystemTime::now() + Duration::from_secs(1));
    assert!(gateway.list_changes(&Changes { since, page: None }).await.is_err());
}
