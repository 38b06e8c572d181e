//! The read before a purchase, and what a store's changes do to an order that is on its way.

use shiponce_testkit::post;

use super::*;

/// An order that is queued, and whose store has then changed it without a poll noticing.
async fn queued_then(kind: Kind, lines: &str, edit: impl FnOnce(&mut Order)) -> (Scene, u64) {
    let scene = Scene::connected(kind, lines).await;
    let id = scene.arrive(Order::default()).await;
    if lines == AT_DESK {
        assert_eq!(scene.shop.act("main-1001", "buy", json!({})).await.0, 202);
    }
    assert_eq!(scene.standing("main-1001").await, "queued");
    scene.store.edit(id, edit);
    scene.work().await;
    (scene, id)
}

#[tokio::test]
async fn a_hold_makes_it_a_draft_that_goes_on_when_the_hold_ends() {
    for kind in KINDS {
        let (scene, id) = queued_then(kind, AT_DESK, |order| order.status = Status::OnHold).await;
        assert_eq!(scene.standing("main-1001").await, "draft store cannot_buy");
        assert_eq!(
            scene.shop.show("main-1001").await["problem"]["detail"],
            "store: the store's order is on hold"
        );
        assert!(scene.streets().is_empty());
        scene.store.edit(id, |order| order.status = Status::Paid);
        scene.pass(1).await;
        assert_eq!(scene.standing("main-1001").await, "shipped");
    }
}

#[tokio::test]
async fn an_order_that_is_over_in_the_store_is_cancelled_and_is_a_draft_if_it_reopens() {
    for kind in KINDS {
        for status in [Status::Cancelled, Status::Refunded, Status::Deleted, Status::Completed] {
            let (scene, id) = queued_then(kind, AT_ONCE, |order| order.status = status).await;
            assert_eq!(scene.standing("main-1001").await, "cancelled", "{kind:?} {status:?}");
            assert_eq!(scene.shop.act("main-1001", "retry", json!({})).await.0, 200);
            scene.pass(1).await;
            assert_eq!(scene.standing("main-1001").await, "cancelled");

            scene.store.edit(id, |order| order.status = Status::Paid);
            scene.pass(1).await;
            assert_eq!(scene.standing("main-1001").await, "draft cannot_buy");
            assert!(scene.streets().is_empty());
            assert_eq!(scene.shop.act("main-1001", "buy", json!({})).await.0, 202);
            scene.work().await;
            assert_eq!(
                (scene.standing("main-1001").await, scene.store.order(id).mails.len()),
                ("shipped".into(), 1)
            );
        }
    }
}

#[tokio::test]
async fn a_change_stops_a_packers_purchase_and_is_followed_by_one_that_nobody_touched() {
    for kind in KINDS {
        let (scene, _) = queued_then(kind, AT_DESK, |order| order.line1 = "2-2".into()).await;
        assert_eq!(scene.standing("main-1001").await, "draft store_changed");
        assert_eq!(scene.shop.act("main-1001", "buy", json!({})).await.0, 202);
        scene.work().await;
        assert_eq!(
            (scene.standing("main-1001").await, scene.streets()),
            ("shipped".into(), vec![json!("2-2")])
        );

        let (scene, _) = queued_then(kind, AT_ONCE, |order| order.line1 = "2-2".into()).await;
        assert_eq!(
            (scene.standing("main-1001").await, scene.streets()),
            ("shipped".into(), vec![json!("2-2")])
        );
    }
}

#[tokio::test]
async fn an_order_that_a_person_cancelled_stays_cancelled() {
    let scene = Scene::connected(Kind::Shopify, AT_ONCE).await;
    let id = scene.arrive(Order::default()).await;
    assert_eq!(scene.shop.act("main-1001", "cancel", json!({})).await.0, 200);
    scene.store.edit(id, |order| order.line1 = "2-2".into());
    scene.pass(2).await;
    assert_eq!(scene.shop.list("state=cancelled").await, scene.shop.list("").await);
    assert_eq!(scene.shop.act("main-1001", "retry", json!({})).await.0, 200);
    scene.work().await;
    assert_eq!(scene.streets(), ["2-2"]);
}

#[tokio::test]
async fn a_resend_does_not_read_the_store_but_heeds_a_cancellation_that_a_poll_has_heard() {
    for is_cancelled in [false, true] {
        let scene = Scene::connected(Kind::WooCommerce, AT_ONCE).await;
        let id = scene.arrive(Order::default()).await;
        scene.shop.carrier.on(post("/shipments")).up_to(1).reply(Reply::reset());
        scene.work().await;
        assert_eq!(scene.shop.state("main-1001").await, "queued?");
        scene.store.edit(id, |order| {
            order.status = if is_cancelled { Status::Cancelled } else { Status::Paid }
        });
        scene.poll().await;
        let before = scene.store.requests();
        scene.run_carrier_jobs().await;
        assert_eq!(scene.store.requests(), before);
        assert_eq!(
            scene.shop.state("main-1001").await,
            if is_cancelled { "unknown?" } else { "shipped" }
        );
        assert_eq!(scene.streets().len(), if is_cancelled { 1 } else { 2 });
    }
}

#[tokio::test]
async fn a_store_that_is_down_delays_only_its_own_orders_and_uses_up_nothing() {
    let scene = Scene::connected(Kind::WooCommerce, AT_ONCE).await;
    scene.arrive(Order::default()).await;
    // A site without its plugin answers 404 too, which must not pass for a deleted order.
    scene.meddle(|_, _| Some(Reply::status(404).json(json!({ "code": "rest_no_route" }))));
    scene.shop.submit("own").await;
    scene.pass(14).await;
    assert_eq!(
        [scene.standing("own").await, scene.standing("main-1001").await],
        ["shipped", "queued"]
    );
    scene.pass(3).await;
    assert_eq!(scene.standing("main-1001").await, "queued store_unreachable");

    scene.shop.advance(48 * HOUR);
    scene.stop_meddling();
    scene.pass(2).await;
    assert_eq!(scene.standing("main-1001").await, "shipped");
    assert_eq!(scene.shop.show("main-1001").await["attempts"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_read_that_a_long_wait_for_the_carrier_has_outlasted_is_made_again() {
    let scene = Scene::connected(Kind::Shopify, AT_ONCE).await;
    let id = scene.arrive(Order::default()).await;
    let job = scene.shop.job("main-1001").await;
    crate::jobs::prelude(&scene.shop.runner, &job).await.unwrap();
    scene.shop.advance(2 * MINUTE);
    scene.store.edit(id, |order| order.status = Status::Cancelled);
    assert!(scene.shop.try_claim(job).await.is_none());
    scene.run_carrier_jobs().await;
    assert_eq!((scene.standing("main-1001").await, scene.streets().len()), ("cancelled".into(), 0));
}

#[tokio::test]
async fn an_old_order_that_shopify_no_longer_shows_is_held_and_not_called_deleted() {
    let scene = Scene::connected(Kind::Shopify, AT_DESK).await;
    let id = scene.arrive(Order::default()).await;
    scene.shop.advance(61 * 24 * HOUR);
    scene.store.edit(id, |order| order.status = Status::Deleted);
    scene.shop.act("main-1001", "buy", json!({})).await;
    scene.work().await;
    assert_eq!(scene.standing("main-1001").await, "draft store cannot_buy");
}
