//! What labels have cost, in the console and on the command line, and the label that cannot be voided.

use std::fs;

use shiponce_testkit::{any, delete};

use super::{
    browser::Browser,
    process::{API_TOKEN, run},
    *,
};

/// It has bought for 1,200.50 and 4.25 dollars, for 800 yen and for an unknown cost, and is owed the 4.25.
async fn shop_that_has_spent(database: &Database, fake: &Fake, carrier: &str) -> Service {
    fake.on(any("/voids/*")).reply(Reply::status(202));
    fake.on(post("/shipments")).reply_with(|request| {
        let id = request.json()["order_id"].as_str().unwrap().to_owned();
        let (cost, currency) = id.split_once('-').unzip();
        Reply::ok()
            .json(json!({ "shipment_id": format!("<b>{id}"), "cost": cost, "currency": currency }))
    });
    let path = database.folder.path().join("priced.toml");
    let profile = "extends = 'standard'
        ship.body.service = '{service?}'
        ship.answer.cost = { format = 'decimal', parts = { amount = '/cost', currency = '/currency' } }
        void = { method = 'DELETE', path = '/voids/{shipment.id}', rules = [{ status = 202, then = 'refund_requested' }] }
        check_void = { '$like' = 'void', method = 'GET' }";
    fs::write(&path, profile).unwrap();
    let service = Service::start(database, carrier, &format!("--carrier {}", path.display())).await;
    for (id, code) in [
        ("1200.50-USD", "<i>air"),
        ("4.25-USD", "ground"),
        ("800-JPY", "ground"),
        ("unpriced", "ground"),
    ] {
        service.post("/api/shipments", json!({ "order_id": id, "service": code })).await;
        service.reaches(id, "shipped").await;
    }
    service.post("/api/shipments/4.25-USD/void", json!({})).await;
    service.reaches("4.25-USD", "cancelled").await;
    fake.assert_sent(delete("/voids/*"));
    service
}

#[tokio::test]
async fn the_console_plots_each_currency_and_exports_the_rows() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let (database, fake) = (Database::sqlite(), Fake::new());
    let carrier = fake.serve();
    let service = shop_that_has_spent(&database, &fake, &carrier.url()).await;
    browser.sign_in(&service.url, API_TOKEN).await;
    browser.click("Spending").await;
    let sums = browser.sees(".sums", "1,204.75 USD for 2 labels").await;
    assert!(
        sums.contains("800 JPY for 1 label") && sums.contains("1 label of unknown cost"),
        "{sums}"
    );
    browser.sees(".breakdowns", "default · <i>air").await;
    browser.sees("#owed", "For 1 voided label, whenever bought: 4.25 USD.").await;
    let charts = "return [...document.querySelectorAll('.days svg')].map(chart =>
        [chart.ariaLabel.match(/most was (\\S+ \\w+)/)[1], chart.querySelectorAll('g').length >= 30, chart.querySelector('.unpriced') !== null])";
    assert_eq!(
        browser.run(charts).await,
        json!([["800 JPY", true, true], ["1,204.75 USD", true, true]])
    );
    assert_eq!(browser.run("return document.querySelectorAll('b, i').length").await, 0);
    browser.audit("spending").await;

    let folder = database.folder.path().join("downloads");
    browser
        .devtools(
            "Browser.setDownloadBehavior",
            json!({ "behavior": "allow", "downloadPath": folder }),
        )
        .await;
    browser.click("Export the rows").await;
    browser.choose("format", "csv").await;
    browser.click("Download").await;
    let read =
        async || fs::read_to_string(folder.join("purchases.csv")).ok().filter(|it| !it.is_empty());
    let export = eventually("the download", read).await;
    assert!(export.lines().count() == 5 && export.contains(",4.25,USD,pending,"), "{export}");

    // What is owed shows in any period, and leads to its order.
    browser.choose("period", "last_year").await;
    browser.sees("#figures", "No label was bought in this period.").await;
    browser.click("4.25-USD").await;
    browser.sees("#order", "<b>4.25-USD: pending").await;
    browser.click("Sign out").await;
    assert_eq!(browser.run("return document.body.textContent.includes('4.25')").await, false);
}

#[tokio::test]
async fn the_command_line_shows_totals_and_rows() {
    let (database, fake) = (Database::sqlite(), Fake::new());
    let carrier = fake.serve();
    let service = shop_that_has_spent(&database, &fake, &carrier.url()).await;
    let cli = async |arguments: &str| {
        let (succeeded, said) = run(&mut service.cli(arguments)).await;
        assert!(succeeded, "{arguments}: {said}");
        said.lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
            .collect::<String>()
    };
    let totals = cli("spending --since 2020-01-01").await;
    for line in [
        "default/ground 1 JPY 800 0 800\n",
        "total 2 USD 1204.75 0.00 1204.75\n",
        "total 1 unknown\n",
        "from any day: 4.25 USD.",
    ] {
        assert!(totals.contains(line), "{line} in {totals}");
    }
    assert!(cli("spending --by account").await.contains("\ndefault 2 USD"));
    assert!(cli("spending --via other").await.starts_with("No label was bought."));
    let owed = cli("purchases --refund pending").await;
    assert!(owed.lines().count() == 2 && owed.ends_with("4.25 USD pending\n"), "{owed}");
    assert!(cli("purchases --limit 1").await.contains("add --after "));
    assert_eq!(cli("purchases --csv").await.lines().count(), 5);
}

#[tokio::test]
async fn the_console_says_what_to_do_with_a_label_that_cannot_be_voided() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let (database, fake) = (Database::sqlite(), obliging_carrier());
    let carrier = fake.serve();
    let service = Service::start(&database, &carrier.url(), "").await;
    for (id, state) in [("A-1", "shipped"), ("reject-1", "rejected")] {
        service.submit(id).await;
        service.reaches(id, state).await;
    }
    service.post("/api/shipments/reject-1/cancel", json!({})).await;
    service.post("/api/shipments/reject-1/resolve", json!({ "shipment_id": "shp_9" })).await;

    browser.sign_in(&service.url, API_TOKEN).await;
    let advice = browser.sees("#list", "The account default cannot void. Dismiss this if").await;
    assert!(!advice.contains("Void the label"), "{advice}");
    browser.fill("q", "A-1\n").await;
    browser.sees("#no-void", "If this label is not wanted, destroy every printed copy").await;
    browser.click("Mark as voided…").await;
    browser.click("Mark a shipment of A-1 as voided").await;
    service.reaches("A-1", "cancelled").await;
}
