//! One row for each label bought, and their totals.

use calamine::{Data, Reader, Xlsx};
use serde_json::Value;
use shiponce_testkit::delete;

use super::*;
use crate::clock::Time;

on_both_databases!(
    every_label_has_a_row_that_follows_its_refund_and_outlasts_a_prune,
    totals_keep_currencies_and_unknown_costs_apart,
    a_day_is_that_at_the_origin_and_a_period_takes_days_or_times,
    a_label_that_turns_up_late_has_a_row_but_not_the_corrected_weight,
    a_label_that_an_operator_named_by_its_number_has_one_row,
);

const PROFILE: &str = "
ship.body.from = '{from?}'
ship.body.service = '{service?|values.service}'
ship.body.parcels = '{parcels}'
values.service = 'ground'
services.ground = 'Ground'
default_parcel.grams = 400
ship.answer = { tracking_number = '/number', cost = { format = 'decimal', parts = { amount = '/cost', currency = '/currency' } } }
lookup.query.key = '{idempotency_key}'
lookup.answer.'$like' = 'ship.answer'
void = { method = 'DELETE', path = '/voids/{shipment.id}', rules = [{ status = 200, then = 'voided' }, { status = 202, then = 'refund_requested' }] }
check_void = { '$like' = 'void', method = 'GET' }";

const ORIGINS: &str = "
[origins.tokyo]
postal_code = '1000001'
timezone = 'Asia/Tokyo'
[origins.reno]
country = 'US'
postal_code = '89501'
timezone = 'America/Los_Angeles'";

async fn shop(database: Database, flags: &str) -> Shop {
    let config =
        two_accounts(&database, &profile(&database, PROFILE), &format!("{EITHER}{ORIGINS}"));
    let shop = Shop::new(database, &format!("{config} {flags}")).await;
    shop.carrier.on(look_up()).reply(Reply::status(404));
    shop
}

/// `price` is an amount and a currency, or nothing.
fn sold(id: &str, price: &str) -> Reply {
    let (cost, currency) = price.split_once(' ').unzip();
    let number = format!("00{id}");
    Reply::ok()
        .json(json!({ "shipment_id": id, "number": number, "cost": cost, "currency": currency }))
}

/// Its shipment gets its own id.
async fn buy(shop: &Shop, id: &str, price: &str, mut order: Value) {
    shop.carrier.on(send()).reply(sold(id, price));
    order["order_id"] = id.into();
    let (status, answer) = shop.post("/api/shipments", order).await;
    assert_eq!(status, 202, "{answer}");
    assert_eq!(shop.finish(id).await, "shipped");
}

/// The carrier answers `status`, and is not yet asked about the refund.
async fn void(shop: &Shop, id: &str, status: u16) {
    shop.carrier.on(delete("/voids/*")).reply(Reply::status(status));
    assert_eq!(shop.act(id, "void", json!({})).await.0, 202);
    shop.run(&shop.tasks(id).await[0].1).await.unwrap();
}

/// These fields of each row, from all the pages.
async fn rows(shop: &Shop, query: &str, fields: &[&str]) -> Value {
    let (mut rows, mut after) = (Vec::new(), Some(String::new()));
    while let Some(cursor) = after {
        let (status, page) =
            shop.get(&format!("/api/purchases?limit=2&after={cursor}&{query}")).await;
        assert_eq!(status, 200, "{page}");
        let pick = |row: &Value| Value::from_iter(fields.iter().map(|field| row[field].clone()));
        rows.extend(page["purchases"].as_array().unwrap().iter().map(pick));
        after = page["next"].as_str().map(Into::into);
    }
    rows.into()
}

async fn every_label_has_a_row_that_follows_its_refund_and_outlasts_a_prune(database: Database) {
    let shop = shop(database, "").await;
    let to = json!({ "name": "Private Person" });
    buy(
        &shop,
        "1",
        "7.50 USD",
        json!({ "to": to, "from": "reno", "parcels": [{ "grams": 100 }, {}] }),
    )
    .await;
    let bought_at = shop.now();
    shop.advance(HOUR);
    void(&shop, "1", 202).await;
    assert_eq!(rows(&shop, "refund=pending", &["shipment_id"]).await, json!([["1"]]));

    shop.carrier.on(send()).reply(sold("again", ""));
    let home = json!({ "name": "Private Sender", "postal_code": "5300001" });
    shop.act(
        "1",
        "retry",
        json!({ "from": home, "parcel": { "grams": 9 }, "account": "backup", "service": "air" }),
    )
    .await;
    shop.finish("1").await;
    shop.advance(HOUR);
    assert_eq!(shop.post("/api/prune", json!({ "older_than": "1s" })).await.1["pruned"], 1);
    shop.carrier.on(get("/voids/*")).reply(Reply::ok());
    shop.run_tasks("1").await;

    let (_, mut page) = shop.get("/api/purchases").await;
    page["purchases"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|row| assert!(row["day"].take().is_string()));
    let expected = json!([
        {
            "order_id": "1", "account": "main", "service": "ground", "from": "reno", "grams": 500,
            "shipment_id": "1", "tracking_numbers": ["001"], "cost": { "amount": "7.50", "currency": "USD" },
            "refund": "granted", "bought_at": bought_at.to_string(), "day": null,
        },
        {
            "order_id": "1", "account": "backup", "service": "air", "from": null, "grams": 9,
            "shipment_id": "again", "tracking_numbers": ["00again"], "cost": null,
            "refund": null, "bought_at": (bought_at + HOUR).to_string(), "day": null,
        },
    ]);
    assert_eq!(page, json!({ "purchases": expected, "next": null }));
}

async fn totals_keep_currencies_and_unknown_costs_apart(database: Database) {
    let shop = shop(database, "").await;
    let greatest = format!("{} JPY", i64::MAX);
    for (id, price, account) in [
        ("kept", "0.10 USD", "main"),
        ("granted", "0.20 USD", "main"),
        ("pending", "4.00 USD", "main"),
        ("unconfirmed", "30.00 USD", "main"),
        ("unpriced", "", "main"),
        ("abroad", "3 EUR", "backup"),
        ("dear", &greatest, "backup"),
        ("dear-too", &greatest, "backup"),
    ] {
        buy(&shop, id, price, json!({ "account": account })).await;
    }
    for (id, status) in [("granted", 200), ("pending", 202), ("unpriced", 202)] {
        void(&shop, id, status).await;
    }
    shop.act("unconfirmed", "void", json!({ "already_voided": true })).await;

    let amounts = |currency, labels, [cost, refunded, net, owed, unconfirmed]: [&str; 5]| {
        json!({
            "currency": currency, "labels": labels, "cost": cost, "refunded": refunded, "net": net,
            "owed": owed, "unconfirmed": unconfirmed,
        })
    };
    let twice = (2 * i128::from(i64::MAX)).to_string();
    let (eur, jpy, usd) = (
        amounts("EUR", 1, ["3.00", "0.00", "3.00", "0.00", "0.00"]),
        amounts("JPY", 2, [&twice, "0", &twice, "0", "0"]),
        amounts("USD", 4, ["34.30", "0.20", "34.10", "4.00", "30.00"]),
    );
    let (_, all) = shop.get("/api/spending").await;
    assert_eq!(
        all["total"],
        json!({ "labels": 8, "voided": 4, "unknown_cost": 1, "amounts": [eur, jpy, usd] })
    );
    assert_eq!(all["days"][0]["amounts"], all["total"]["amounts"]);
    assert_eq!(
        all["accounts"],
        json!([
            { "account": "backup", "labels": 3, "voided": 0, "unknown_cost": 0, "amounts": [eur, jpy] },
            { "account": "main", "labels": 5, "voided": 4, "unknown_cost": 1, "amounts": [usd] },
        ])
    );
    let service = &all["services"][1];
    assert_eq!(
        json!([service["account"], service["title"], service["amounts"]]),
        json!(["main", "Ground", [usd]])
    );

    // What is owed does not depend on the period.
    let owed = amounts("USD", 1, ["4.00", "0.00", "4.00", "4.00", "0.00"]);
    let (_, none) = shop.get("/api/spending?until=2001-01-01").await;
    assert_eq!(
        none["total"],
        json!({ "labels": 0, "voided": 0, "unknown_cost": 0, "amounts": [] })
    );
    assert_eq!(
        none["refunds_owed"],
        json!({ "labels": 2, "voided": 2, "unknown_cost": 1, "amounts": [owed] })
    );
    let (_, backup) = shop.get("/api/spending?account=backup").await;
    assert_eq!(json!([backup["total"]["labels"], backup["refunds_owed"]["labels"]]), json!([3, 0]));
    // They were all bought at the same time, so only the cursor tells one page from the next.
    assert_eq!(
        rows(&shop, "account=backup", &["order_id"]).await,
        json!([["abroad"], ["dear"], ["dear-too"]])
    );
}

async fn a_day_is_that_at_the_origin_and_a_period_takes_days_or_times(database: Database) {
    let shop = shop(database, "").await;
    for (id, from, at) in [
        ("a", "reno", "2040-02-29T16:00:00Z"),
        ("b", "tokyo", "2040-02-29T16:00:00Z"),
        ("c", "reno", "2040-03-02T07:59:00Z"),
        ("d", "reno", "2040-03-02T08:00:00Z"),
    ] {
        shop.advance(Time::from(at.parse::<jiff::Timestamp>().unwrap()).since(shop.now()));
        buy(&shop, id, "1 USD", json!({ "from": from })).await;
    }
    for (query, expected) in [
        (
            "",
            json!([
                ["a", "2040-02-29"],
                ["b", "2040-03-01"],
                ["c", "2040-03-01"],
                ["d", "2040-03-02"]
            ]),
        ),
        ("since=2040-03-01&until=2040/03/01", json!([["b", "2040-03-01"], ["c", "2040-03-01"]])),
        (
            "since=2040-03-02T16:59:00+09:00&until=2040-03-02T08:00:00Z",
            json!([["c", "2040-03-01"]]),
        ),
        ("until=2040-02-29T16:00:01Z", json!([["a", "2040-02-29"], ["b", "2040-03-01"]])),
        ("since=9999-12-31&until=9999-12-31", json!([])),
    ] {
        assert_eq!(rows(&shop, query, &["order_id", "day"]).await, expected, "{query}");
        let (_, sums) = shop.get(&format!("/api/spending?{query}")).await;
        assert_eq!(sums["total"]["labels"], expected.as_array().unwrap().len(), "{query}");
    }
    let (_, sums) = shop.get("/api/spending").await;
    let days = sums["days"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["day"], it["amounts"][0]["net"]]));
    assert_eq!(
        Value::from_iter(days),
        json!([["2040-02-29", "1.00"], ["2040-03-01", "2.00"], ["2040-03-02", "1.00"]])
    );
}

/// Leaves the order `A` `unknown`, because the answer to its purchase was lost.
async fn lose_the_answer(shop: &Shop) {
    shop.carrier.on(send()).reply(Reply::reset());
    shop.post("/api/shipments", json!({ "order_id": "A", "parcel": { "grams": 100 } })).await;
    assert_eq!(shop.finish("A").await, "unknown?");
    shop.advance(HOUR);
}

async fn a_label_that_turns_up_late_has_a_row_but_not_the_corrected_weight(database: Database) {
    let shop = shop(database, "--on-doubt lookup").await;
    lose_the_answer(&shop).await;
    shop.resolve_as_not_shipped("A").await;
    assert_eq!(rows(&shop, "", &[]).await, json!([]));
    shop.carrier.on(send()).reply(sold("new", "6 USD"));
    shop.act("A", "retry", json!({ "parcel": { "grams": 200 } })).await;
    shop.finish("A").await;
    shop.carrier.on(look_up().query("key", "shipment-request:A")).reply(sold("late", "5 USD"));
    shop.carrier.on(delete("/voids/late")).reply(Reply::ok());
    shop.run_tasks("A").await;
    assert_eq!(
        rows(&shop, "", &["shipment_id", "grams", "refund"]).await,
        json!([["new", 200, null], ["late", null, "granted"]])
    );
}

async fn a_label_that_an_operator_named_by_its_number_has_one_row(database: Database) {
    let shop = shop(database, "--on-doubt lookup").await;
    let sent_at = shop.now().to_string();
    lose_the_answer(&shop).await;
    let fields = ["shipment_id", "cost", "grams", "bought_at"];
    shop.act("A", "resolve", json!({ "shipment_id": "00real" })).await;
    assert_eq!(rows(&shop, "", &fields).await, json!([["00real", null, 100, sent_at]]));
    shop.carrier.on(look_up()).reply(sold("real", "5 USD"));
    shop.run_tasks("A").await;
    let cost = json!({ "amount": "5.00", "currency": "USD" });
    assert_eq!(rows(&shop, "", &fields).await, json!([["real", cost, 100, sent_at]]));
}

#[tokio::test]
async fn a_price_of_nothing_is_no_known_cost() {
    let shop = shop(Database::sqlite(), "").await;
    buy(&shop, "A", "0.00 USD", json!({})).await;
    assert_eq!(rows(&shop, "", &["shipment_id", "cost"]).await, json!([["A", null]]));
}

#[tokio::test]
async fn a_cost_that_comes_after_the_void_is_counted() {
    let shop = shop(Database::sqlite(), "--on-doubt lookup").await;
    shop.carrier.on(send()).reply(sold("late", "5 USD"));
    shop.carrier.on(look_up()).reply(sold("late", ""));
    shop.submit("A").await;
    let stalled = shop.claim("A").await.call().await;
    shop.advance(HOUR);
    shop.sweep().await;
    assert_eq!(shop.finish("A").await, "shipped");
    assert_eq!(shop.act("A", "void", json!({ "already_voided": true })).await.0, 200);

    stalled.record().await;
    let cost = json!({ "amount": "5.00", "currency": "USD" });
    assert_eq!(rows(&shop, "", &["shipment_id", "cost"]).await, json!([["late", cost]]));
}

#[tokio::test]
async fn an_export_keeps_text_as_text_and_an_unknown_cost_empty() {
    let shop = shop(Database::sqlite(), "").await;
    buy(&shop, "007", "7.50 USD", json!({})).await;
    buy(&shop, "=1+1", "", json!({})).await;
    let (_, name, csv) = shop.download("/api/purchases?format=CSV&limit=1", None).await;
    let csv = String::from_utf8(csv).unwrap();
    let lines: Vec<_> = csv.lines().collect();
    assert!(name.contains("purchases.csv") && lines.len() == 3, "{name} {csv}");
    assert_eq!(
        lines[0],
        "order_id,account,service,from,grams,shipment_id,tracking_numbers,cost,currency,refund,bought_at,day"
    );
    assert!(lines[1].starts_with("007,main,ground,,400,007,00007,7.50,USD,,2"), "{csv}");
    assert!(lines[2].starts_with("'=1+1,main,ground,,400,'=1+1,00=1+1,,,,2"), "{csv}");

    let (.., file) = shop.download("/api/purchases?format=xlsx", None).await;
    let sheet =
        Xlsx::new(std::io::Cursor::new(file)).unwrap().worksheet_range("Purchases").unwrap();
    let cells: Vec<_> =
        sheet.rows().skip(1).map(|row| [0, 6, 7].map(|it| row[it].clone())).collect();
    let text = |text: &str| Data::String(text.into());
    assert_eq!(
        cells,
        [
            [text("007"), text("00007"), Data::Float(7.5)],
            [text("=1+1"), text("00=1+1"), Data::Empty]
        ]
    );
}

#[tokio::test]
async fn a_bad_parameter_is_named() {
    let shop = shop(Database::sqlite(), "").await;
    for (path, field) in [
        ("purchases?since=12/25/2026", "since"),
        ("purchases?until=2026-12-25T09:00:00", "until"),
        ("purchases?refund=owed", "refund"),
        ("purchases?format=pdf", "format"),
        ("purchases?after=x", "after"),
        ("purchases?acount=main", "acount"),
        ("spending?refund=pending", "refund"),
        ("spending?account=a'b", "account"),
    ] {
        let (status, problem) = shop.get(&format!("/api/{path}")).await;
        assert_eq!((status, &problem["field"]), (422, &json!(field)), "{path}");
    }
}
