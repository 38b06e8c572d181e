//! Returns, and other orders that have a parent.

use serde_json::Value;
use shiponce_testkit::sandbox::Sandbox;

use super::*;

on_both_databases!(
    a_return_swaps_its_parents_addresses_and_is_bought_once,
    a_parent_must_be_there_to_give_its_addresses,
);

async fn with_a_shipped_order(database: Database) -> (Shop, Sandbox) {
    let (shop, carrier) = (Shop::new(database, "--carrier sandbox").await, Sandbox::new());
    stand_behind(&shop, &carrier);
    let place = |name| json!({ "name": name, "postal_code": "100-0001", "city": "Chiyoda", "line1": "1-1" });
    let order = json!({ "order_id": "A-1", "to": place("Customer"), "from": place("Shop") });
    assert_eq!(shop.post("/api/shipments", order).await.0, 202);
    assert_eq!(shop.finish("A-1").await, "shipped");
    (shop, carrier)
}

async fn way(shop: &Shop, id: &str) -> Value {
    let shown = shop.show(id).await;
    json!([shown["parent"], shown["is_return"], shown["from"]["name"], shown["to"]["name"]])
}

async fn a_return_swaps_its_parents_addresses_and_is_bought_once(database: Database) {
    let (shop, carrier) = with_a_shipped_order(database).await;
    let back = json!({ "order_id": "R-1", "parent": "A-1", "is_return": true });
    for status in [202, 200] {
        assert_eq!(shop.post("/api/shipments", back.clone()).await.0, status);
    }
    assert_eq!(shop.finish("R-1").await, "shipped");
    assert_eq!(way(&shop, "R-1").await, json!(["A-1", true, "Customer", "Shop"]));
    let returns: Vec<_> = carrier.bookings().iter().map(|it| it.is_return()).collect();
    assert_eq!(returns, [false, true]);
    assert_eq!(
        shop.post("/api/shipments", json!({ "order_id": "R-1", "parent": "A-1" })).await.0,
        409
    );

    // A second parcel goes the same way, and an exchange goes out again.
    for (id, parent) in [("B-1", "A-1"), ("X-1", "R-1")] {
        shop.post("/api/shipments", json!({ "order_id": id, "parent": parent })).await;
        assert_eq!(way(&shop, id).await, json!([parent, false, "Shop", "Customer"]));
    }
    assert_eq!(shop.list("parent=A-1").await, ["R-1", "B-1"]);
    assert_eq!(shop.list("printed=false").await, ["A-1"]);
    let day = shop.get("/api/end-of-day").await.1;
    assert_eq!(day["accounts"][0]["closes"][0]["order_ids"], json!(["A-1"]));
    assert_eq!(day["accounts"][0]["closes"][1], Value::Null);

    shop.act("R-1", "void", json!({})).await;
    assert_eq!(shop.run_tasks("R-1").await, "cancelled");
    shop.act("R-1", "retry", json!({ "from": { "name": "Neighbour" } })).await;
    assert_eq!(shop.finish("R-1").await, "shipped");
    assert!(carrier.bookings().last().unwrap().is_return());
}

async fn a_parent_must_be_there_to_give_its_addresses(database: Database) {
    let (shop, _) = with_a_shipped_order(database).await;
    let back = |id, parent| json!({ "order_id": id, "parent": parent, "is_return": true });
    assert_eq!(shop.post("/api/shipments", back("R-1", "A-1")).await.0, 202);
    shop.post("/api/shipments", json!({ "order_id": "D-1", "draft": true })).await;
    shop.advance(HOUR);
    assert!(shop.runner.ledger.prune(shop.now()).await.unwrap() > 0);

    for (parent, cause) in [("A-9", "any order"), ("R-2", "parent"), ("A-1", "pruned")] {
        let (status, problem) = shop.post("/api/shipments", back("R-2", parent)).await;
        assert_eq!(json!([status, problem["field"]]), json!([422, "parent"]), "{problem}");
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
    // The child has its own copy, and a repeat of it needs no parent.
    assert_eq!(shop.post("/api/shipments", back("R-1", "A-1")).await.0, 200);
    assert_eq!(shop.finish("R-1").await, "shipped");
    assert_eq!(way(&shop, "R-1").await, json!(["A-1", true, "Customer", "Shop"]));
}

#[tokio::test]
async fn an_account_that_sells_no_returns_refuses_one_at_once() {
    let shop = Shop::new(Database::sqlite(), "").await;
    let place =
        json!({ "name": "A", "postal_code": "100-0001", "city": "Chiyoda", "line1": "1-1" });
    let back = json!({ "order_id": "R-1", "is_return": true, "to": place, "from": place });
    let (status, problem) = shop.post("/api/shipments", back).await;
    assert_eq!(json!([status, problem["field"]]), json!([422, "is_return"]), "{problem}");
    assert_eq!(shop.get("/api/status").await.1["accounts"][0]["can_return"], false);
}
