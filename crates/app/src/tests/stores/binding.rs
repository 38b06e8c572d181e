//! The wrong store, and the wrong database.

use super::*;

#[tokio::test]
async fn a_real_store_is_read_but_never_told_of_a_test_label() {
    let scene = Scene::connected(Kind::WooCommerce, "buy = 'at_once'").await;
    scene.arrive(Order::default()).await;
    scene.work().await;
    scene.shop.advance(2 * HOUR);
    scene.pass(1).await;
    assert_eq!(scene.standing("main-1001").await, "shipped");
    assert!(!scene.shop.carrier.requests().iter().any(is_write));
    assert_eq!(scene.status().await["is_written"], false);
}

#[tokio::test]
async fn live_accounts_skip_test_orders() {
    let database = Database::sqlite();
    let flags = rewritten(
        flags(&database, Kind::Shopify, ""),
        "profile = 'sandbox'",
        "profile = 'standard'\nmode = 'live'",
    );
    let flags = rewritten(rewritten(flags, "/standard", ""), "/express", "");
    let scene = Scene::with_flags(database, Kind::Shopify, &flags).await;
    scene.store.place(Order { is_test: true, ..Order::default() });
    scene.arrive(Order::default()).await;
    assert_eq!(scene.shop.list("").await, ["main-1002"]);
}

on_both_databases!(a_store_with_a_new_name_waits_for_an_operator_and_then_keeps_its_orders);

async fn a_store_with_a_new_name_waits_for_an_operator_and_then_keeps_its_orders(
    database: Database,
) {
    let mut scene = Scene::new(database, Kind::WooCommerce, AT_ONCE).await;
    scene.poll().await;
    let id = scene.arrive(Order::default()).await;
    scene.run_carrier_jobs().await;
    scene.restart(&rewritten(scene.flags(AT_ONCE), "stores.main", "stores.shop")).await;
    let before = scene.store.requests();
    scene.pass(2).await;
    assert_eq!(
        (scene.status().await["state"].as_str(), scene.store.requests()),
        (Some("changed"), before)
    );

    let identify = async |body| scene.shop.post("/api/stores/shop/identify", body).await.0;
    assert_eq!(identify(json!({})).await, 422);
    assert_eq!(identify(json!({ "same_store": true })).await, 200);
    assert_eq!(identify(json!({ "same_store": false })).await, 409);
    scene.store.place(Order::default());
    scene.pass(2).await;
    assert_eq!(scene.ids("state=shipped").await, ["main-1001", "shop-1002"]);
    assert_eq!((scene.store.order(id).mails.len(), scene.carrier.bookings().len()), (1, 2));
}

#[tokio::test]
async fn another_store_under_the_same_name_gets_nothing_of_the_first() {
    let mut scene = Scene::connected(Kind::WooCommerce, AT_ONCE).await;
    let id = scene.arrive(Order::default()).await;
    scene.run_carrier_jobs().await;
    scene.restart(&rewritten(scene.flags(AT_ONCE), "//store.", "//other.")).await;
    assert_eq!(scene.status().await["state"], "changed");
    assert_eq!(
        scene.shop.post("/api/stores/main/identify", json!({ "same_store": false })).await.0,
        200
    );
    scene.pass(2).await;
    // The pretend store stands in for the other too, so its order has the same id and number.
    assert_eq!(scene.standing(&format!("main-{id}")).await, "draft cannot_buy");
    assert_eq!(scene.store.order(id).mails, [""; 0]);
}

on_both_databases!(after_a_restore_no_store_is_called_until_an_operator_confirms);

async fn after_a_restore_no_store_is_called_until_an_operator_confirms(database: Database) {
    let scene = Scene::new(database, Kind::WooCommerce, AT_ONCE).await;
    scene.poll().await;
    let owed = scene.arrive(Order::default()).await;
    scene.run_carrier_jobs().await;
    scene.store.place(Order::default());
    scene.shop.runner.ledger.recover().await.unwrap();
    let before = scene.store.requests();
    scene.pass(10).await;
    assert_eq!(
        (scene.status().await["state"].as_str(), scene.store.requests()),
        (Some("restored"), before)
    );

    assert_eq!(scene.shop.post("/api/stores/resume", json!({})).await.0, 200);
    scene.shop.advance(SECOND);
    scene.store.place(Order::default());
    scene.pass(4).await;
    assert_eq!(scene.standing("main-1002").await, "draft cannot_buy restored");
    assert_eq!(scene.shop.act("main-1002", "buy", json!({})).await.0, 409);
    assert_eq!(scene.standing("main-1003").await, "shipped");
    assert_eq!(scene.store.order(owed).mails.len(), 0, "the other copy's write may yet land");
    scene.pass(2).await;
    assert_eq!(scene.store.order(owed).mails.len(), 1);
}
