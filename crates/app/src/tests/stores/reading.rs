//! Which orders arrive, and as what.

use super::*;

#[tokio::test]
async fn an_order_arrives_once_as_a_draft_with_all_that_a_label_needs() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_DESK).await;
        let mugs = Item { quantity: 3, refunded: 1, ..Item::new("Mug & lid", 350) };
        let book = Item { is_virtual: true, ..Item::new("E-book", None) };
        scene.arrive(Order { shipping_line: " EXPRESS".into(), ..with_items([mugs, book]) }).await;
        let first = scene.shop.show("main-1001").await;
        scene.pass(4).await;

        assert_eq!(scene.shop.list("").await, ["main-1001"]);
        assert_eq!(scene.shop.show("main-1001").await, first, "a read without news changed it");
        assert_eq!(scene.standing("main-1001").await, "draft");
        let (to, items) = (&first["to"], first["items"].as_array().unwrap());
        assert_eq!(
            json!([
                to["name"],
                to["line1"],
                to["country"],
                to["email"],
                to["phone"],
                first["method"]
            ]),
            json!([
                "Receiving Desk",
                "1-1 Chiyoda",
                "JP",
                "buyer@example.com",
                "0300000000",
                "fast"
            ])
        );
        assert!(to["region"] == "東京都" || to["region"] == "Tōkyō", "{to}");
        let mugs = json!({ "description": "Mug & lid", "quantity": 2, "value": 1200, "currency": "JPY", "grams": 350 });
        assert_eq!(*items, [mugs]);
        assert_eq!(
            json!([first["store"]["name"], first["store"]["told_at"]]),
            json!(["main", null])
        );
    }
}

#[tokio::test]
async fn only_paid_orders_that_need_shipping_arrive() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_DESK).await;
        let in_status = |status| scene.store.place(Order { status, ..Order::default() });
        let [unpaid, held, ..] = [
            Status::Unpaid,
            Status::OnHold,
            Status::Cancelled,
            Status::Refunded,
            Status::Completed,
        ]
        .map(in_status);
        scene.store.place(Order { is_pickup: true, ..Order::default() });
        scene.arrive(with_items([Item { is_virtual: true, ..Item::new("E-book", None) }])).await;
        assert_eq!(scene.shop.list("").await, [""; 0]);

        scene.pass(5).await;
        for id in [unpaid, held] {
            scene.store.edit(id, |order| order.status = Status::Paid);
        }
        scene.poll().await;
        assert_eq!(scene.ids("").await, ["main-1001", "main-1002"]);
    }
}

#[tokio::test]
async fn no_default_stands_in_for_what_the_store_left_out_and_a_mended_order_goes_on() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_ONCE).await;
        let ids = [
            with_items([Item::new("Mug & lid", 350), Item::new("Gift box", None)]),
            Order { shipping_line: "Bicycle".into(), ..Order::default() },
            Order { postal_code: "12".into(), ..Order::default() },
            Order { line1: String::new(), ..Order::default() },
            Order { line1: "x".repeat(501), ..Order::default() },
            Order { is_garbled: true, ..Order::default() },
        ]
        .map(|order| scene.store.place(order));
        scene.store.place(Order::default());
        scene.pass(2).await;
        for (number, field) in
            (1001..).zip(["parcel.grams", "method", "to.postal_code", "to.line1", "store", "store"])
        {
            let id = format!("main-{number}");
            assert_eq!(scene.standing(&id).await, format!("draft {field} cannot_buy"));
            assert_eq!(scene.shop.act(&id, "buy", json!({})).await.0, 422);
        }
        assert_eq!(scene.standing("main-1007").await, "shipped");

        ids.into_iter().for_each(|id| {
            scene.store.edit(id, |order| {
                *order = Order { number: order.number.clone(), ..Order::default() };
            })
        });
        scene.pass(1).await;
        assert_eq!((scene.shop.count("shipped").await, scene.carrier.bookings().len()), (7, 7));
    }
}

#[tokio::test]
async fn a_weight_that_is_entered_for_a_product_mends_an_order_that_did_not_change() {
    let scene = Scene::connected(Kind::WooCommerce, AT_ONCE).await;
    scene.arrive(with_items([Item::new("Gift box", None)])).await;
    scene.pass(4).await;
    scene.store.place(Order { status: Status::Unpaid, ..with_items([Item::new("Gift box", 80)]) });
    // The gateway remembers products by the runtime's clock.
    tokio::time::pause();
    tokio::time::advance(MINUTE).await;
    tokio::time::resume();
    scene.pass(10).await;
    assert_eq!(scene.standing("main-1001").await, "shipped");
}

#[tokio::test]
async fn a_shipping_line_that_is_added_to_the_file_mends_its_drafts() {
    let mut scene = Scene::connected(Kind::WooCommerce, AT_DESK).await;
    scene.arrive(Order { shipping_line: "Flat rate".into(), ..Order::default() }).await;
    scene.pass(4).await;
    let problem = scene.shop.show("main-1001").await["problem"]["detail"].take();
    assert!(
        problem.as_str().unwrap().contains(r#""Flat rate"; choose one, or add it to `methods`"#),
        "{problem}"
    );
    scene.restart(&scene.flags("methods = { 'flat Rate' = 'fast' }")).await;
    scene.poll().await;
    assert_eq!(scene.shop.show("main-1001").await["service"], "express");
    assert_eq!(scene.standing("main-1001").await, "draft");
}

#[tokio::test]
async fn an_order_that_the_store_keeps_failing_to_give_is_shown_and_stops_no_other() {
    let scene = Scene::connected(Kind::WooCommerce, AT_ONCE).await;
    let path = format!("/orders/{}", scene.store.place(Order::default()));
    scene.meddle(move |request, _| {
        request.url().path().ends_with(&path).then(|| Reply::status(500))
    });
    scene.store.place(Order::default());
    scene.pass(5).await;
    assert_eq!(scene.standing("main-1001").await, "draft store cannot_buy");
    assert_eq!(scene.standing("main-1002").await, "shipped");
    scene.stop_meddling();
    scene.pass(7).await;
    assert_eq!(scene.standing("main-1001").await, "shipped");
}

#[tokio::test]
async fn orders_from_before_the_first_read_are_not_bought_at_once() {
    for kind in KINDS {
        let scene = Scene::new(Database::sqlite(), kind, AT_ONCE).await;
        let unpaid = scene.store.place(Order { status: Status::Unpaid, ..Order::default() });
        scene.shop.advance(HOUR);
        // This one shares its second with the first read.
        scene.store.place(Order::default());
        scene.shop.sweep().await;
        scene.work().await;
        scene.work().await;
        scene.store.edit(unpaid, |order| order.status = Status::Paid);
        scene.store.place(Order::default());
        scene.pass(2).await;
        assert_eq!(scene.shop.list("state=draft&attention=cannot_buy").await.len(), 2);
        assert_eq!(scene.shop.list("state=shipped").await, ["main-1003"]);
    }
}

#[tokio::test]
async fn the_stores_id_stands_in_for_a_number_that_is_taken_invalid_or_too_long() {
    let scene = Scene::connected(Kind::WooCommerce, AT_DESK).await;
    for id in ["main-77", "main-5004"] {
        scene.shop.submit(id).await;
    }
    for number in ["77", "A 1", &"9".repeat(100), "5004"] {
        scene.store.place(Order { number: number.into(), ..Order::default() });
    }
    scene.poll().await;
    scene.poll().await;
    assert_eq!(
        scene.ids("state=draft").await,
        ["main-5001", "main-5002", "main-5003", "main-id5004"]
    );
}

#[tokio::test]
async fn a_draft_follows_the_stores_edits_and_keeps_what_the_packer_set() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_DESK).await;
        let id = scene.arrive(Order::default()).await;
        let patch =
            json!({ "parcel": { "grams": 900 }, "to": { "line2": "Rear door" } }).to_string();
        let request = axum::http::Request::patch("/api/shipments/main-1001")
            .header("authorization", "Bearer token");
        assert_eq!(scene.shop.request(request.body(patch.into()).unwrap()).await.0, 200);
        let seen = async || {
            scene.poll().await;
            let it = scene.shop.show("main-1001").await;
            json!([
                it["to"]["line1"],
                it["to"]["line2"],
                it["parcel"]["grams"],
                it["items"].as_array().unwrap().len(),
                it["attention"]
            ])
        };
        scene.store.edit(id, |order| order.items.push(Item::new("Teapot", 800)));
        assert_eq!(seen().await, json!(["1-1 Chiyoda", "Rear door", 900, 2, []]));
        scene.store.edit(id, |order| order.line1 = "2-2".into());
        assert_eq!(seen().await, json!(["2-2", null, 900, 2, []]));
    }
}

#[tokio::test]
async fn a_further_part_arrives_only_for_what_no_order_covers() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_ONCE).await;
        let id = scene.ship().await;
        scene.store.edit(id, |order| (order.items[0].quantity, order.status) = (3, Status::Paid));
        scene.pass(4).await;
        assert_eq!(scene.ids("state=shipped").await, ["main-1001", "main-1001-2"]);
        assert_eq!(scene.shop.show("main-1001-2").await["items"][0]["quantity"], 2);
        assert_eq!(scene.shop.list("needs_person=true").await, [""; 0]);
        assert_eq!((scene.store.order(id).mails.len(), scene.carrier.bookings().len()), (2, 2));
    }
}

#[tokio::test]
async fn each_location_at_shopify_is_a_part_from_its_own_origin_however_long_its_lists() {
    let origins = "[origins.a]\npostal_code = '530-0001'\n[origins.b]\npostal_code = '530-0002'";
    let scene = Scene::connected(Kind::Shopify, &format!("{AT_ONCE}\n{origins}")).await;
    let item = |n: u8| Item { location: n.min(2), ..Item::new(&format!("Item {n}"), 10) };
    let id = scene.arrive(with_items((0..42).map(item))).await;
    scene.pass(2).await;
    let mut parts = Vec::new();
    for id in ["main-1001", "main-1001-2", "main-1001-3"] {
        let it = scene.shop.show(id).await;
        parts.push(json!([it["state"], it["from"], it["items"].as_array().unwrap().len()]));
    }
    assert_eq!(
        json!(parts),
        json!([["shipped", "a", 1], ["shipped", "b", 1], ["shipped", null, 40]])
    );
    assert_eq!(
        Vec::from_iter(scene.store.order(id).fulfilments.iter().map(|it| it.lines.len())),
        [1, 1, 40]
    );
}

on_both_databases!(no_order_is_missed_in_a_full_second_that_changes_while_it_is_paged);

async fn no_order_is_missed_in_a_full_second_that_changes_while_it_is_paged(database: Database) {
    let kind = if database.is_sqlite() { Kind::WooCommerce } else { Kind::Shopify };
    let scene = Scene::new(database, kind, AT_DESK).await;
    scene.poll().await;
    // Only every tenth is paid, which keeps the test short.
    let status = |n| if n % 10 == 0 { Status::Paid } else { Status::Cancelled };
    let ids = Vec::from_iter(
        (0..450).map(|n| scene.store.place(Order { status: status(n), ..Order::default() })),
    );
    // After a week's outage, each page that is read moves 35 orders from the front of the list to its end.
    scene.shop.advance(7 * 24 * HOUR);
    let mut movers = ids.into_iter().take(140);
    scene.meddle(move |request, store| {
        let reply = store.reply_to(request);
        let is_list = request.url().path().ends_with("/orders")
            || request.json()["operationName"] == "ChangedOrders";
        movers.by_ref().take(if is_list { 35 } else { 0 }).for_each(|id| store.edit(id, |_| {}));
        Some(reply)
    });
    scene.poll().await;
    assert_eq!(scene.shop.count("draft").await, 45);
}

#[tokio::test]
async fn a_second_change_within_one_second_and_one_that_is_listed_late_are_both_seen() {
    let scene = Scene::connected(Kind::WooCommerce, AT_DESK).await;
    scene.shop.advance(MINUTE);
    let id = scene.store.place(Order::default());
    scene.work().await;
    scene.work().await;
    assert_eq!(scene.standing("main-1001").await, "draft");
    scene.store.edit(id, |order| order.line1 = "2-2".into());
    scene.poll().await;
    assert_eq!(scene.shop.show("main-1001").await["to"]["line1"], "2-2");

    let clock = scene.shop.wall_clock();
    scene.store.set_clock(move || clock() - 90 * SECOND);
    scene.store.place(Order::default());
    scene.store.set_clock(scene.shop.wall_clock());
    scene.poll().await;
    assert_eq!(scene.standing("main-1002").await, "draft");
}

#[tokio::test]
async fn a_quiet_store_costs_two_requests_for_each_poll() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_ONCE).await;
        scene.ship().await;
        scene.pass(1).await;
        let before = scene.store.requests();
        scene.pass(5).await;
        assert_eq!(scene.store.requests() - before, 5 * 2);
        let status = scene.status().await;
        assert_eq!(
            json!([status["state"], status["last_read_at"]]),
            json!(["ok", scene.shop.now().to_string()])
        );
    }
}

#[tokio::test]
async fn a_missing_scope_is_a_failing_store_and_cancels_nothing() {
    let scene = Scene::connected(Kind::Shopify, AT_ONCE).await;
    scene.arrive(Order::default()).await;
    scene.store.revoke("write_merchant_managed_fulfillment_orders");
    scene.pass(2).await;
    let status = scene.status().await;
    assert_eq!(status["state"], "failing");
    assert!(
        status["reason"].as_str().unwrap().contains("lacks the scope write_merchant"),
        "{status}"
    );
    assert_eq!(scene.standing("main-1001").await, "queued");
    scene.shop.assert_metrics(&[r#"shiponce_store_up{store="main"} 0"#]).await;
}

#[tokio::test]
async fn no_order_is_missed_in_the_hour_that_a_shops_clocks_skip() {
    let scene = Scene::new(Database::sqlite(), Kind::WooCommerce, AT_DESK).await;
    let night: jiff::Timestamp = "2127-03-09T01:50:00Z".parse().unwrap();
    scene.shop.advance(crate::clock::Time::from(night).since(scene.shop.now()));
    // As in New York on this Sunday, where a bound of 02:10 is read as 03:10.
    scene.meddle(|request, _| {
        let bounds = ["modified_after", "modified_before"].map(|name| request.query(name));
        bounds.iter().flatten().for_each(|bound| assert!(!bound.contains("T02:"), "{bound}"));
        None
    });
    for _ in 0..6 {
        scene.arrive(Order::default()).await;
        scene.shop.advance(25 * MINUTE);
        scene.poll().await;
    }
    assert_eq!(scene.shop.count("draft").await, 6);
}

#[tokio::test]
async fn a_draft_whose_order_goes_to_the_trash_is_cancelled() {
    let scene = Scene::connected(Kind::WooCommerce, AT_DESK).await;
    let id = scene.arrive(Order::default()).await;
    scene.pass(3).await;
    scene.store.edit(id, |order| order.status = Status::Deleted);
    scene.poll().await;
    assert_eq!(scene.standing("main-1001").await, "cancelled");
}

#[tokio::test]
async fn an_unreadable_order_that_a_person_cancelled_does_not_come_back() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_ONCE).await;
        let id = scene.arrive(Order { is_garbled: true, ..Order::default() }).await;
        assert_eq!(scene.shop.act("main-1001", "cancel", json!({})).await.0, 200);
        scene.store.edit(id, |order| order.is_garbled = false);
        scene.pass(2).await;
        assert_eq!((scene.ids("").await.len(), scene.carrier.bookings().len()), (1, 0));
    }
}

#[tokio::test]
async fn a_process_that_has_not_heard_of_a_store_yet_drops_none_of_its_orders() {
    let mut scene = Scene::new(Database::sqlite(), Kind::WooCommerce, AT_DESK).await;
    let other = scene.shop.sibling(&scene.flags(AT_DESK)).await;
    scene.store.place(Order::default());
    scene.shop.advance(HOUR);
    scene.shop.sweep().await;
    // The first process lists the order, and fails to read it.
    scene
        .meddle(|request, _| request.url().path().contains("/orders/").then(|| Reply::status(503)));
    scene.run_store_tasks().await;
    scene.stop_meddling();
    scene.shop = other;
    scene.shop.advance(30 * SECOND);
    scene.run_store_tasks().await;
    scene.poll().await;
    assert_eq!(scene.ids("").await, ["main-1001"]);
}

#[tokio::test]
async fn a_fulfilment_whose_number_the_merchant_changed_is_still_known() {
    let scene = Scene::connected(Kind::Shopify, AT_ONCE).await;
    let id = scene.ship().await;
    scene.pass(1).await;
    scene.store.edit(id, |order| {
        order.fulfilments[0].tracking_numbers = vec!["BY-HAND".into()];
        order.items[0].quantity = 2;
    });
    scene.pass(1).await;
    assert_eq!(scene.ids("state=shipped").await, ["main-1001", "main-1001-2"]);
}
