use serde_json::Value;

use super::*;

on_both_databases!(
    the_cursor_visits_each_order_once_while_states_change,
    a_page_has_at_most_500_rows
);

fn ids(page: &Value) -> Vec<&str> {
    page["shipments"]
        .as_array()
        .unwrap()
        .iter()
        .map(|shipment| shipment["order_id"].as_str().unwrap())
        .collect()
}

async fn the_cursor_visits_each_order_once_while_states_change(database: Database) {
    let shop = Shop::new(database, "").await;
    for id in ["d", "D", "b", "a"] {
        shop.submit(id).await;
    }
    let first = shop.get("/api/shipments?state=queued&limit=2&after=").await.1;
    assert_eq!(ids(&first), ["d", "D"]);
    shop.act("d", "cancel", json!({})).await;

    let after = first["next"].as_str().unwrap();
    let last = shop.get(&format!("/api/shipments?state=queued&limit=2&after={after}")).await.1;
    assert_eq!((ids(&last), &last["next"]), (vec!["b", "a"], &Value::Null));
    assert_eq!(ids(&shop.get("/api/shipments?state=Cancelled").await.1), ["d"]);
    assert_eq!(ids(&shop.get("/api/shipments?state=&limit=&after=").await.1).len(), 4);

    for (query, field) in [
        ("state=lost", "state"),
        ("limit=0", "limit"),
        ("after=x", "after"),
        ("status=failed", "status"),
        ("state=failed&state=queued", "state"),
    ] {
        let (status, problem) = shop.get(&format!("/api/shipments?{query}")).await;
        assert_eq!((status, problem["field"].as_str()), (422, Some(field)));
    }
}

async fn a_page_has_at_most_500_rows(database: Database) {
    let shop = Shop::new(database, "").await;
    futures_util::future::join_all((0..501).map(async |n: u32| shop.submit(&n.to_string()).await))
        .await;

    let page = shop.get("/api/shipments?limit=99999999999").await.1;
    assert_eq!((ids(&page).len(), page["next"].is_string()), (500, true));
}
