//! A return and the end of the day, in Chromium.

use shiponce_testkit::{any, sandbox::Sandbox};

use super::{
    browser::{Browser, NO_DIALOG},
    process::API_TOKEN,
    *,
};

const SHOP: &str = "[origins.shop]\nname = 'Tea Shop'\npostal_code = '600-8001'\ncity = 'Kyoto'\nline1 = '2-2 Shijo'";

/// A signed-in page, of a service that has shipped `A-1` and `A-2` through this carrier.
async fn shipped(browser: &Browser, database: &Database, url: &str) -> Service {
    let config = database.folder.path().join("config.toml");
    std::fs::write(&config, SHOP).unwrap();
    let flags = format!(
        "--carrier sandbox --quiet-period 1s --shipment-timeout 1s --config {}",
        config.display()
    );
    let service = Service::start(database, url, &flags).await;
    for id in ["A-1", "A-2"] {
        let to = json!({ "name": "Aiko", "email": "aiko@example.test", "postal_code": "100-0001", "city": "Chiyoda", "line1": "1-1" });
        let order = json!({ "order_id": id, "to": to, "parcel": { "grams": 700 } });
        assert_eq!(service.post("/api/shipments", order).await.0, 202);
        service.reaches(id, "shipped").await;
    }
    browser.sign_in(&service.url, API_TOKEN).await;
    service
}

fn carrier() -> (Sandbox, Fake) {
    let (ledger, fake) = (Sandbox::new(), Fake::new());
    let answering = ledger.clone();
    fake.on(any("*")).reply_with(move |request| answering.reply_to(request));
    (ledger, fake)
}

#[tokio::test]
async fn a_return_ends_with_a_label_to_send_and_a_second_look_buys_nothing() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let (database, (ledger, fake)) = (Database::sqlite(), carrier());
    let server = fake.serve();
    let service = shipped(&browser, &database, &server.url()).await;
    browser.open(&format!("{}/console#state=all&order=A-1", service.url)).await;
    browser.click("Return…").await;
    browser.sees("dialog", "From Aiko").await;
    browser.fill("parcels[0].grams", "300").await;
    browser.audit("return").await;
    browser.click("Buy the return label").await;
    browser.sees("dialog", "Send this label to Aiko, aiko@example.test.").await;
    browser.audit("return-label").await;
    let bought = service.reaches("A-1-return", "shipped").await;
    assert_eq!(
        json!([
            bought["parent"],
            bought["from"]["name"],
            bought["to"]["name"],
            bought["parcel"]["grams"]
        ]),
        json!(["A-1", "Aiko", "Tea Shop", 300])
    );

    browser.click("Close").await;
    browser.until(NO_DIALOG).await;
    browser.click("Return…").await;
    browser.sees("dialog", "Buy another").await;
    browser.click("Open A-1-return").await;
    let shown = browser.sees("#order", "Return of").await;
    assert!(!shown.contains("Return…"), "{shown}");
    assert_eq!(ledger.bookings().iter().filter(|it| it.is_return()).count(), 1);
}

#[tokio::test]
async fn the_day_is_closed_and_printed_after_a_lost_request_is_resolved() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let (database, (ledger, fake)) = (Database::sqlite(), carrier());
    fake.on(post("/manifests")).up_to(1).reply(Reply::closed());
    let server = fake.serve();
    let _service = shipped(&browser, &database, &server.url()).await;
    browser.click("End of day").await;
    let shown = browser.sees("dialog", "2 labels to hand over").await;
    assert!(shown.contains("2 orders bought and not printed"), "{shown}");
    browser.audit("day").await;

    browser.click("Close the day").await;
    let shown = browser.sees("dialog", "Unknown manifest of 2 labels").await;
    assert!(!shown.contains("Close the day"), "{shown}");
    browser.sees("#health", "may or may not have made 1 manifest").await;
    browser.click("The carrier does not have it").await;
    browser.sees("dialog", "2 labels to hand over").await;
    browser.click("Close the day").await;
    browser.sees("dialog", "Done manifest of 2 labels").await;
    browser.audit("day-closed").await;
    browser.click("Print the forms").await;
    browser.until("performance.getEntriesByName('print').length === 1").await;
    assert_eq!(
        ledger.manifests().iter().map(|it| it.shipment_ids().len()).collect::<Vec<_>>(),
        [2]
    );
}
