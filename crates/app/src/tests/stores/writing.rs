//! What a store and its customers are told.

use shiponce_testkit::{Explorer, Strike};

use super::*;

/// The numbers of the order's labels that each mail has, counted from 1.
fn mails(scene: &Scene, id: u64, numbers: &[&Value]) -> Vec<Vec<usize>> {
    let within = |mail: &String| {
        (1..)
            .zip(numbers)
            .filter(|(_, it)| mail.contains(it.as_str().unwrap()))
            .map(|it| it.0)
            .collect()
    };
    scene.store.order(id).mails.iter().map(within).collect()
}

#[tokio::test]
async fn every_parcel_is_in_the_one_mail_and_the_order_is_fulfilled() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_DESK).await;
        let id = scene.arrive(Order::default()).await;
        scene
            .shop
            .act("main-1001", "buy", json!({ "parcels": [{ "grams": 300 }, { "grams": 200 }] }))
            .await;
        scene.pass(4).await;
        let it = scene.shop.show("main-1001").await;
        let numbers = [0, 1].map(|index| &it["labels"][index]["tracking_number"]);
        assert_eq!(mails(&scene, id, &numbers), [[1, 2]]);
        assert_eq!(scene.store.order(id).fulfilments.len(), 1);
        assert!(it["store"]["told_at"].is_string() && it["attention"] == json!([]), "{it}");
    }
}

#[tokio::test]
async fn a_write_that_lands_late_is_waited_for_and_not_repeated() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_ONCE).await;
        let (id, held) = (scene.arrive(Order::default()).await, Arc::new(Mutex::new(Vec::new())));
        let writes = held.clone();
        scene.meddle(move |request, _| {
            is_write(request).then(|| writes.lock().push(request.clone())).map(|()| Reply::reset())
        });
        scene.pass(5).await;
        assert_eq!(held.lock().len(), 1, "it was repeated within the quiet period");
        let _unheard = scene.store.reply_to(&held.lock()[0]);
        scene.stop_meddling();
        scene.pass(3).await;
        let theirs = scene.store.order(id);
        assert_eq!((theirs.mails.len(), theirs.fulfilments.len()), (1, 1));
    }
}

#[tokio::test]
async fn a_cancelled_order_is_never_revived() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_ONCE).await;
        let id = scene.arrive(Order::default()).await;
        scene.run_carrier_jobs().await;
        scene.store.edit(id, |order| order.status = Status::Cancelled);
        scene.work().await;
        scene.shop.advance(2 * HOUR);
        scene.pass(2).await;
        let theirs = scene.store.order(id);
        assert_eq!(
            (theirs.status, theirs.was_revived, theirs.mails.len()),
            (Status::Cancelled, false, 0)
        );
        assert_eq!(scene.standing("main-1001").await, "shipped store_changed");
    }
}

#[tokio::test]
async fn a_hold_after_the_purchase_holds_the_mail_too() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_ONCE).await;
        let id = scene.arrive(Order::default()).await;
        scene.run_carrier_jobs().await;
        scene.store.edit(id, |order| order.status = Status::OnHold);
        scene.pass(2).await;
        assert_eq!(
            (scene.standing("main-1001").await, scene.store.order(id).mails.len()),
            ("shipped store_changed".into(), 0)
        );
        scene.store.edit(id, |order| order.status = Status::Paid);
        scene.pass(1).await;
        assert_eq!(scene.store.order(id).mails.len(), 1);
    }
}

#[tokio::test]
async fn a_replacement_sends_one_correction_and_its_own_fulfilment_does_not_stop_it() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_ONCE).await;
        let id = scene.ship().await;
        scene.pass(1).await;
        let mut first = scene.shop.show("main-1001").await;
        first["to"]["line1"] = "9-9".into();
        let body = json!({ "shipment_id": first["shipment_id"], "to": first["to"] });
        assert_eq!(scene.shop.act("main-1001", "replace", body).await.0, 202);
        scene.pass(3).await;
        let second = scene.shop.show("main-1001").await;
        assert_eq!(scene.standing("main-1001").await, "shipped");
        assert_eq!(scene.streets(), ["1-1 Chiyoda", "9-9"]);
        assert_eq!(
            mails(&scene, id, &[&first["tracking_number"], &second["tracking_number"]]),
            [[1], [2]]
        );
        assert_eq!(scene.store.order(id).fulfilments.len(), 1);
    }
}

#[tokio::test]
async fn a_void_undoes_the_fulfilment_and_what_reopens_is_bought_only_by_a_retry() {
    for kind in KINDS {
        let scene = Scene::connected(kind, AT_ONCE).await;
        let id = scene.ship().await;
        assert_eq!(scene.shop.act("main-1001", "void", json!({})).await.0, 202);
        scene.pass(4).await;
        assert_eq!(scene.shop.list("").await, ["main-1001"]);
        assert_eq!(
            (scene.standing("main-1001").await, scene.carrier.bookings().len()),
            ("cancelled".into(), 1)
        );
        assert_eq!(scene.store.order(id).live_fulfilments().count(), 0);

        assert_eq!(scene.shop.act("main-1001", "retry", json!({})).await.0, 200);
        scene.pass(2).await;
        let theirs = scene.store.order(id);
        assert_eq!((theirs.live_fulfilments().count(), theirs.mails.len()), (1, 2));
        assert_eq!(scene.standing("main-1001").await, "shipped");
    }
}

#[tokio::test]
async fn a_label_for_a_cancelled_order_is_held_back_until_a_person_wants_it() {
    let scene = Scene::connected(Kind::Shopify, AT_ONCE).await;
    let id = scene.arrive(Order::default()).await;
    scene.shop.act("main-1001", "cancel", json!({})).await;
    scene
        .shop
        .act("main-1001", "resolve", json!({ "shipment_id": "shp_9", "tracking_number": "TN9" }))
        .await;
    scene.pass(2).await;
    assert!(scene.standing("main-1001").await.starts_with("shipped unwanted"));
    assert_eq!(scene.store.order(id).mails, [""; 0]);
    scene.shop.act("main-1001", "dismiss", json!({ "reasons": ["unwanted"] })).await;
    scene.work().await;
    assert_eq!(scene.store.order(id).mails, ["TN9"]);
}

#[tokio::test]
async fn a_store_that_refuses_the_number_or_has_not_had_it_for_an_hour_needs_a_person() {
    let scene = Scene::connected(Kind::Shopify, AT_ONCE).await;
    scene.arrive(Order::default()).await;
    let refusal = json!({ "data": { "fulfillmentCreate": { "fulfillment": null, "userErrors": [{ "message": "No." }] } } });
    scene.meddle(move |request, _| is_write(request).then(|| Reply::ok().json(&refusal)));
    scene.work().await;
    assert_eq!(scene.standing("main-1001").await, "shipped store_not_told");
    assert_eq!(scene.shop.show("main-1001").await["attempts"][1]["carrier_message"], "No.");

    scene.arrive(Order::default()).await;
    scene.meddle(|request, _| is_write(request).then(|| Reply::status(403)));
    scene.work().await;
    scene.shop.advance(58 * MINUTE);
    scene.pass(1).await;
    assert_eq!(scene.standing("main-1002").await, "shipped");
    scene.pass(2).await;
    assert_eq!(scene.standing("main-1002").await, "shipped store_not_told");
    scene.stop_meddling();
    scene.pass(8).await;
    assert_eq!(scene.standing("main-1002").await, "shipped");
}

#[tokio::test]
async fn every_schedule_of_three_faults_tells_a_customer_at_woocommerce_once() {
    explore(Kind::WooCommerce).await;
}

#[tokio::test]
async fn every_schedule_of_three_faults_tells_a_customer_at_shopify_once() {
    explore(Kind::Shopify).await;
}

/// Only the writes are struck, since a read that fails is simply made again.
async fn explore(kind: Kind) {
    let (scene, mut number) = (Scene::connected(kind, AT_ONCE).await, 1000);
    let (store, runner) = (&scene.shop.runner.accounts.stores[0], &scene.shop.runner);
    let strikes = [
        Strike::after_work(Reply::reset()),
        Strike::cut_answer(),
        Strike::before_work(Reply::status(503)),
        Strike::before_work(Reply::refused()),
    ];
    let explorer = Explorer::new().strikes(strikes).identify_by(|request| {
        let path = request.url().path().replace(|c: char| c.is_ascii_digit(), "");
        format!("{} {path} {}", request.method(), request.json()["operationName"])
    });
    // Each schedule has an order of its own, and a process that calls the explorer's fake.
    let (flags, quiet) = (scene.flags(AT_ONCE), runner.accounts.first.rules.policy.quiet_period);
    let explorer = explorer.only(any("*").when("changes the store", is_write)).max_faults(3);
    let explored = explorer.allow_partial().run(async |fake| {
        number += 1;
        let (id, name) = (scene.arrive(Order::default()).await, format!("main-{number}"));
        assert_eq!(scene.shop.finish(&name).await, "shipped");
        scene.answer_on(fake);
        let shop = scene.shop.sibling_calling(fake, &flags).await;
        let writes = &crate::account::store::WRITES;
        for _ in 0..40 {
            let due =
                runner.ledger.due_tasks(&store.rules.name, writes, crate::clock::Time(i64::MAX), 1);
            let Some(Due { target, job, at }) = due.await.unwrap().pop() else { break };
            shop.advance(at.since(shop.now()).min(2 * quiet));
            let account = shop.runner.accounts.stores[0].clone();
            let job = Job { id: job.unwrap(), target, account, lane: writes };
            shop.runner.run(&job, async { Ok(()) }, store_work_for(&job.target).unwrap()).await;
        }
        let theirs = scene.store.order(id);
        assert_eq!((theirs.mails.len(), theirs.fulfilments.len()), (1, 1));
        assert!(shop.show(&name).await["store"]["told_at"].is_string());
    });
    let explored = explored.await;
    assert!(explored.schedules() > 20, "{explored:?}");
}

#[tokio::test]
async fn an_order_that_is_cancelled_while_its_notes_are_read_is_not_completed() {
    let scene = Scene::connected(Kind::WooCommerce, AT_ONCE).await;
    let id = scene.arrive(Order::default()).await;
    scene.meddle(move |request, store| {
        if request.url().path().ends_with("/notes") && !store.order(id).mails.is_empty() {
            store.edit(id, |order| order.status = Status::Cancelled);
        }
        None
    });
    scene.pass(2).await;
    assert_eq!(scene.store.order(id).status, Status::Cancelled);
}
