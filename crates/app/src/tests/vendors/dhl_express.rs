//! DHL Express has no void, and gives a label only once, so it cannot take the others' course.

use super::*;
use crate::{clock::Time, ledger::Due, pacing::polls::POLLS, tasks::runner::Job};

const WAYBILL: &str = "1000000001";
const PIECES: [&str; 2] = ["JD010000000000000001", "JD010000000000000002"];
/// In base64, `%PDF-1`, `%PDF-2`, `%PDF-waybill` and `%PDF-invoice`.
const FILES: [&str; 4] = ["JVBERi0x", "JVBERi0y", "JVBERi13YXliaWxs", "JVBERi1pbnZvaWNl"];

fn vendor() -> Vendor {
    Vendor {
        profile: include_str!("../../../../gateway/tests/shops/dhl_express.toml"),
        order: two_parcels_abroad,
        stand_in,
        cost: "84.10",
        lost_purchase_needs_a_person: false,
        lost_void_needs_a_person: true,
        refusal: || {
            let words = "420505: The destination location is invalid.";
            (post("/shipments"), refuse(400, words), words)
        },
    }
}

fn two_parcels_abroad() -> Value {
    json!({
        "order_id": "A-1",
        "to": { "name": "Example Customer", "phone": "+41 44 000 00 00", "line1": "Weg 2", "city": "Zürich", "postal_code": "8001", "country": "CH" },
        "parcels": [{ "grams": 500 }, { "grams": 900 }],
        "items": [{ "description": "Tea", "quantity": 2, "value": "4.50", "grams": 100, "origin_country": "JP" }],
    })
}

fn refuse(status: u16, detail: &str) -> Reply {
    Reply::status(status).json(json!({ "detail": detail, "title": "Bad request" }))
}

fn stand_in(books: &mut Books, request: &SentRequest) -> Reply {
    assert_eq!(request.header("authorization"), Some("Basic aWQ6c2VjcmV0"));
    assert_eq!(request.header("x-version"), Some("3.1.0"));
    let pieces = |events: [Value; 2]| {
        let piece = |((n, number), events)| json!({ "number": n, "trackingNumber": number, "events": events });
        Value::from_iter((1..).zip(PIECES).zip(events).map(piece))
    };
    let found = |pieces| {
        Reply::ok().json(json!({ "shipments": [{
            "shipmentTrackingNumber": WAYBILL, "status": "Success", "productCode": "P",
            "shipmentTimestamp": "2026-03-31T23:59:00", "events": [], "pieces": pieces,
        }] }))
    };
    match (request.method().as_str(), request.url().path().replace(WAYBILL, "N").as_str()) {
        ("POST", "/shipments") => {
            let body = request.json();
            assert_eq!(
                json!([body["productCode"], body["content"]["declaredValue"]]),
                json!(["P", 9])
            );
            books.sell(WAYBILL, body["customerReferences"][0]["value"].as_str().unwrap());
            let package = |(n, number)| json!({ "referenceNumber": n, "trackingNumber": number });
            Reply::status(201).json(json!({
                "shipmentTrackingNumber": WAYBILL,
                "packages": Value::from_iter((1..).zip(PIECES).map(package)),
                "documents": [
                    { "typeCode": "label", "content": FILES[1], "packageReferenceNumber": 2 },
                    { "typeCode": "label", "content": FILES[2] },
                    { "typeCode": "label", "content": FILES[0], "packageReferenceNumber": 1 },
                    { "typeCode": "invoice", "content": FILES[3] },
                ],
                "shipmentCharges": [
                    { "currencyType": "BASEC", "priceCurrency": "EUR", "price": 77.1 },
                    { "currencyType": "BILLC", "priceCurrency": "USD", "price": 84.1 },
                ],
            }))
        }
        ("GET", "/tracking") => match books.find(&request.query("shipmentReference").unwrap()) {
            Some(_) => {
                books.left_out_the_cost = true;
                found(pieces([json!([]), json!([])]))
            }
            None => refuse(404, "No Shipments Found for ReferenceID"),
        },
        ("GET", "/shipments/N/get-image") => {
            assert_eq!(request.query("pickupYearAndMonth").unwrap(), "2026-03");
            let kind = request.query("typeCode").unwrap();
            // No image is there at the first try.
            if books.notes.insert(kind.clone(), Value::Null).is_none() {
                return refuse(
                    404,
                    "1504: No document images found for the provided search criteria.",
                );
            }
            let content = if kind == "waybill" { FILES[2] } else { FILES[3] };
            Reply::ok().json(json!({ "documents": [{ "typeCode": kind, "content": content }] }))
        }
        ("GET", "/shipments/N/tracking") => {
            let scan = |code| json!([{ "date": "2099-01-02", "time": "09:00:00", "GMTOffset": "+01:00", "typeCode": code }]);
            found(pieces([scan("OK"), scan("WC")]))
        }
        other => panic!("the vendor has no {other:?}"),
    }
}

/// Each file's tracking number, whether it is a form, and its content.
async fn files(shop: &Shop, shown: &Value) -> Value {
    let mut files = Vec::new();
    for (number, label) in (1..).zip(shown["labels"].as_array().unwrap()) {
        let (_, content) = shop.get(&format!("/api/shipments/A-1/labels/{number}")).await;
        files.push(json!([label["tracking_number"], label["is_form"] == true, content]));
    }
    files.into()
}

/// Asks about the parcel that has waited longest.
async fn poll(shop: &Shop) {
    shop.advance(3 * HOUR);
    shop.sweep().await;
    let account = shop.runner.accounts.first.clone();
    let pollers = shop.runner.ledger.due_tasks(&account.name, &POLLS, Time(i64::MAX), 1).await;
    let Due { target, job, .. } = pollers.unwrap().remove(0);
    shop.run(&Job { id: job.unwrap(), target, account, lane: &POLLS }).await.unwrap();
}

#[tokio::test]
async fn each_piece_has_its_own_number_label_and_journey() {
    let (vendor, fake) = (vendor(), Fake::new());
    fake.on(any("*")).reply_with_state(Books::default(), stand_in);
    let (shop, flags) = vendor.submit(&fake).await;
    let shown = settle(&shop, &flags).await;
    assert_eq!(
        json!([
            shown["state"],
            shown["tracking_number"],
            shown["cost"]["amount"],
            shown["attention"]
        ]),
        json!(["shipped", WAYBILL, vendor.cost, []])
    );
    assert_eq!(
        files(&shop, &shown).await,
        json!([
            [PIECES[0], false, "%PDF-1"],
            [PIECES[1], false, "%PDF-2"],
            [null, true, "%PDF-waybill"],
            [null, true, "%PDF-invoice"],
        ])
    );
    assert_eq!(shop.list(&format!("q={}", PIECES[1])).await, ["A-1"]);

    for _ in PIECES {
        poll(&shop).await;
    }
    let (_, journeys) = shop.get("/api/shipments/A-1/tracking").await;
    let parcel = |it: &Value| json!([it["tracking_number"], it["status"], it["events"][0]["at"]]);
    let at = "2099-01-02T08:00:00.000Z";
    assert_eq!(
        Value::from_iter(journeys["parcels"].as_array().unwrap().iter().map(parcel)),
        json!([[PIECES[0], "delivered", at], [PIECES[1], "out_for_delivery", at]])
    );

    let (status, refusal) = shop.act("A-1", "void", json!({})).await;
    assert!(
        status == 409 && refusal["detail"].as_str().unwrap().contains("destroy the label"),
        "{refusal}"
    );
    assert_eq!(
        shop.act("A-1", "void", json!({ "already_voided": true })).await.1["state"],
        "cancelled"
    );
}

#[tokio::test]
async fn it_buys_once_and_fetches_what_it_can_whichever_answers_are_lost() {
    let mut look_ups = 0;
    Explorer::new()
        .strikes([Strike::after_work(Reply::reset())])
        .identify_by(|request| format!("{} {:?}", request.url().path(), request.query("typeCode")))
        .max_faults(2)
        .allow_partial()
        .run(async |fake| {
            let books = fake.on(any("*")).reply_with_state(Books::default(), stand_in);
            let (shop, flags) = vendor().submit(fake).await;
            let shown = settle(&shop, &flags).await;
            assert_eq!(
                json!([shown["shipment_id"], books.get().sales.len()]),
                json!([WAYBILL, 1]),
                "{shown}"
            );
            let (_, listed) = shop.get("/api/purchases").await;
            assert_eq!(
                listed["purchases"][0]["tracking_numbers"],
                json!([WAYBILL, PIECES[0], PIECES[1]])
            );
            if !books.get().left_out_the_cost {
                return;
            }
            look_ups += 1;
            let fetched = json!([[null, true, "%PDF-waybill"], [null, true, "%PDF-invoice"]]);
            assert_eq!(files(&shop, &shown).await, fetched, "{shown}");
            // Neither of those goes on a parcel, so a person is told, and no batch passes over the order.
            assert_eq!(shown["attention"], json!(["no_label"]));
            let batch = json!({ "order_ids": ["A-1"], "only": "labels" });
            let (status, refusal) = shop.post("/api/labels", batch).await;
            assert!(
                status == 409 && refusal["detail"].as_str().unwrap().contains("but no label"),
                "{refusal}"
            );
        })
        .await;
    assert!(look_ups > 1);
}

#[tokio::test]
async fn an_answer_that_comes_after_the_look_up_still_brings_the_labels() {
    let fake = Fake::new();
    fake.on(any("*")).reply_with_state(Books::default(), stand_in);
    let (shop, flags) = vendor().submit(&fake).await;
    let stalled = shop.claim("A-1").await.call().await;
    shop.advance(HOUR);
    shop.sweep().await;
    assert_eq!(settle(&shop, &flags).await["attention"], json!(["no_label"]));

    stalled.record().await;
    let shown = shop.show("A-1").await;
    assert_eq!(shown["attention"], json!([]));
    assert_eq!(
        files(&shop, &shown).await,
        json!([
            [null, true, "%PDF-waybill"],
            [null, true, "%PDF-invoice"],
            [PIECES[0], false, "%PDF-1"],
            [PIECES[1], false, "%PDF-2"],
        ])
    );
}

#[tokio::test]
async fn a_refusal_shows_in_the_carriers_words() {
    vendor().check_refusal().await;
}

#[tokio::test]
async fn the_ship_date_is_in_the_time_zone_of_the_origin() {
    let database = Database::sqlite();
    let (config, token) =
        (database.folder.path().join("shiponce.toml"), database.folder.path().join("token"));
    std::fs::write(token, "id:secret").unwrap();
    let file = "country = 'US'
        default_parcel.grams = 500
        origins.main = { name = 'Shop', phone = '7755550100', line1 = '1 Depot Road', city = 'Reno', region = 'NV', postal_code = '89501', timezone = 'America/Los_Angeles' }
        accounts.dhl = { profile = 'dhl_express', token_file = 'token', url = 'https://dhl.example.test', values = { account = '1', service = 'express' } }";
    std::fs::write(&config, file).unwrap();
    let shop = Shop::new(database, &format!("--config {}", config.display())).await;
    shop.carrier
        .on(send())
        .reply(Reply::status(201).json(json!({ "shipmentTrackingNumber": WAYBILL })));
    for (day, offset) in [("2090-01-10", "-08:00"), ("2090-07-10", "-07:00")] {
        let order = json!({ "order_id": day, "ship_date": day, "to": order_within_the_us()["to"] });
        assert_eq!(shop.post("/api/shipments", order).await.0, 202);
        shop.finish(day).await;
        let sent = shop.carrier.requests().pop().unwrap().json();
        assert_eq!(
            json!([sent["plannedShippingDateAndTime"], sent["productCode"]]),
            json!([format!("{day}T23:59:59 GMT{offset}"), "N"])
        );
    }
}
