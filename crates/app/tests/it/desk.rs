//! The packing desk in Chromium, as a packer uses it.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};
use shiponce_testkit::get;

use super::{
    browser::{Browser, ENTER, NO_DIALOG},
    *,
};

const F9: &str = "\u{E039}";
const PRINTS: &str = "performance.getEntriesByName('print').length";
/// A white GIF of one dot, which is enough for a label that is an image.
const GIF: &str = "R0lGODlhAQABAIAAAP///wAAACH5BAAAAAAALAAAAAABAAEAAAICRAEAOw==";
const BOX: &str = "[[boxes]]\nname = 'small'\nlength_cm = 30\nwidth_cm = 20\nheight_cm = 10";
/// Stands in for WebHID. `weigh` sends a scale's report.
const SCALE: &str = "const device = Object.assign(new EventTarget(), { opened: true, collections: [{ usagePage: 0x8d }] });
    const hid = Object.assign(new EventTarget(), { getDevices: async () => [], requestDevice: async () => [device] });
    Object.defineProperty(navigator, 'hid', { value: hid });
    window.weigh = (...bytes) => device.dispatchEvent(
        Object.assign(new Event('inputreport'), { reportId: 3, data: new DataView(new Uint8Array(bytes).buffer) }));";

/// A service with a draft for each id, and a packer with the role `ship` who is signed in to it.
async fn warehouse(
    browser: &Browser,
    database: &Database,
    carrier: &str,
    flags: &str,
    ids: &[&str],
) -> Service {
    let digest: String =
        Sha256::digest("packer").iter().map(|byte| format!("{byte:02x}")).collect();
    let config = database.folder.path().join("config.toml");
    fs::write(&config, format!("[tokens.packer]\nrole = 'ship'\nsha256 = '{digest}'\n{BOX}"))
        .unwrap();
    let service =
        Service::start(database, carrier, &format!("{flags} --config {}", config.display())).await;
    for id in ids {
        let postal_code = if id.starts_with("bad") { "12" } else { "100-0001" };
        let to = json!({ "name": "受取 担当", "postal_code": postal_code, "city": "Chiyoda", "line1": "1-1 Marunouchi" });
        let items = json!([{ "description": "Sencha, 100 g", "sku": "TEA-1", "quantity": 2 }, { "description": "Teapot", "quantity": 1 }]);
        let draft = json!({ "order_id": id, "draft": true, "to": to, "items": items });
        assert_eq!(service.post("/api/shipments", draft).await.0, 202);
    }
    browser.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": SCALE })).await;
    browser.sign_in(&service.url, "packer").await;
    service
}

/// Scans a draft, and waits for the desk to ask for its weight.
async fn scan(browser: &Browser, text: &str, id: &str) {
    browser.press(&format!("{text}{ENTER}")).await;
    browser.sees(".bench h2", id).await;
    browser.until("document.activeElement.name === 'weight'").await;
}

#[tokio::test]
async fn a_packer_scans_weighs_and_prints_and_no_stray_key_buys() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let (database, ids) = (Database::sqlite(), ["A-1", "A-2", "bad-3", "A-4"]);
    let carrier = Service::spawn(&mut shiponce("sandbox --listen 127.0.0.1:0")).await;
    let service = warehouse(&browser, &database, &carrier.url, "--carrier sandbox", &ids).await;
    browser.click("Packing desk").await;
    browser.until("document.activeElement.id === 'scan'").await;

    // The start of an id opens nothing.
    browser.press(&format!("A-{ENTER}")).await;
    browser.sees("#bench", "No order is called A-").await;
    scan(&browser, "a-1", "A-1").await;
    browser.press(F9).await;
    browser.sees(".weighing .callout", "has no weight yet").await;
    browser.press(&format!("740{ENTER}")).await;
    let price = browser.sees("#price", "JPY").await;
    browser.audit("desk").await;
    // A scan that ends on the button does not press it.
    browser.run("document.getElementById('buy').focus()").await;
    browser.press(&format!("A-1{ENTER}")).await;
    browser
        .until("document.activeElement.name === 'weight' && !document.activeElement.value")
        .await;
    service.reaches("A-1", "draft").await;
    browser.press("740").await;
    browser.hold("F9", 120).await;
    browser.sees("#bench", "A-1 is printed").await;
    browser.until(&format!("{PRINTS} === 1 && document.activeElement.id === 'scan'")).await;
    let bought = service.reaches("A-1", "shipped").await;
    assert!(
        price.starts_with(bought["cost"]["amount"].as_str().unwrap())
            && bought["printed_at"].is_string()
    );
    assert_eq!(
        json!([bought["parcel"]["grams"], bought["actions"].as_array().unwrap().len()]),
        json!([740, 1])
    );
    browser.audit("desk-printed").await;

    browser.press(&format!("A-1{ENTER}")).await;
    browser.sees("#bench", "A-1 is already bought").await;
    browser.audit("desk-again").await;
    browser.click("Print it again").await;
    browser.until(&format!("{PRINTS} === 2")).await;

    // Another desk buys the draft that is open here.
    scan(&browser, "A-2", "A-2").await;
    service.post("/api/shipments/A-2/buy", json!({ "parcel": { "grams": 300 } })).await;
    service.reaches("A-2", "shipped").await;
    browser.press(&format!("300{F9}")).await;
    browser.sees("#bench", "A-2 is already bought").await;
    assert_eq!(browser.run(&format!("return {PRINTS}")).await, 2);

    scan(&browser, "bad-3", "bad-3").await;
    browser.sees(".weighing .callout", "postal_code").await;
    browser.click("Mend the address or items…").await;
    browser.fill("to.postal_code", "530-0001").await;
    browser.click("Save").await;
    browser.until(NO_DIALOG).await;
    browser.click("Connect a scale").await;
    browser.sees("#scale", "connected").await;
    browser.run("weigh(4, 11, 255, 160, 0)").await;
    browser.click("Add a parcel").await;
    browser.run("weigh(3, 2, 0, 44, 1)").await;
    browser.press(F9).await;
    browser.sees(".weighing .callout", "Parcel 2 is not at rest on the scale").await;
    browser.run("weigh(4, 2, 0, 44, 1)").await;
    browser.choose("box", "small").await;
    browser.sees("#price", "JPY").await;
    browser.audit("desk-parcels").await;
    browser.click("Buy and print (F9)").await;
    let mended = service.reaches("bad-3", "shipped").await;
    assert_eq!(
        json!([mended["to"]["postal_code"], mended["parcels"]]),
        json!(["5300001", [{ "grams": 454 }, { "grams": 300, "length_cm": 30, "width_cm": 20, "height_cm": 10 }]])
    );
}

#[tokio::test]
async fn a_scan_ends_at_its_enter_however_soon_the_next_key_comes() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let database = Database::sqlite();
    let carrier = Service::spawn(&mut shiponce("sandbox --listen 127.0.0.1:0")).await;
    let _service =
        warehouse(&browser, &database, &carrier.url, "--carrier sandbox", &["A-1", "A-2"]).await;
    browser.click("Packing desk").await;
    browser.until("document.activeElement.id === 'scan'").await;

    scan(&browser, "A-1", "A-1").await;
    browser.burst(&format!("740{ENTER}A-2{ENTER}")).await;
    let bench = browser.sees("#bench h2", "A-2").await;
    assert_eq!(bench, "A-2");

    // A scan that lands in a form is not saved, though it ends with two.
    browser.click("Mend the address or items…").await;
    browser.fill("to.city", "Kita").await;
    browser
        .run("addEventListener('submit', () => (window.wasSubmitted = true), { capture: true })")
        .await;
    browser.burst(&format!("A-1{ENTER}{ENTER}")).await;
    let form = "return [document.activeElement.value, 'wasSubmitted' in window]";
    assert_eq!(browser.run(form).await, json!(["KitaA-1", false]));
}

#[tokio::test]
async fn a_label_that_arrives_late_waits_under_not_printed() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let (database, fake) = (Database::sqlite(), Fake::new());
    let carrier = fake.serve();
    let answer = json!({ "shipment_id": "shp_1", "label": format!("{}/label", carrier.url().trim_end_matches('/')) });
    fake.on(post("/shipments")).reply(Reply::status(201).json(answer));
    let is_ready = Arc::new(AtomicBool::new(false));
    let has_label = is_ready.clone();
    fake.on(get("/label")).reply_with(move |_| match has_label.load(Ordering::SeqCst) {
        true => Reply::ok().body(BASE64_STANDARD.decode(GIF).unwrap()),
        false => Reply::status(503),
    });
    fake.on(get("/fees")).reply(Reply::status(503));
    let profile = database.folder.path().join("profile.toml");
    fs::write(&profile, "extends = 'standard'\nship.answer.label_url = '/label'").unwrap();
    let flags = format!("--carrier {} --backoff 200ms --breaker-after 0", profile.display());
    let service = warehouse(&browser, &database, &carrier.url(), &flags, &["A-1", "A-2"]).await;
    browser.click("Packing desk").await;
    browser.until("document.activeElement.id === 'scan'").await;

    scan(&browser, "A-1", "A-1").await;
    browser.press("500").await;
    browser.sees("#price", "There is no price just now").await;
    browser.press(F9).await;
    scan(&browser, "A-2", "A-2").await;
    browser.sees("#unfinished", "Waiting for the carrier").await;
    is_ready.store(true, Ordering::SeqCst);
    browser.until("document.getElementById('print-A-1')").await;
    // It must not come out while another order's parcel is on the bench.
    assert_eq!(browser.run(&format!("return {PRINTS}")).await, 0);
    browser.click("Print").await;
    browser.sees("dialog", "Labels of A-1").await;
    browser.click("Print").await;
    browser.sees("#unfinished", "Nothing is waiting").await;
    browser.sees(".bench h2", "A-2").await;
    assert_eq!(service.get("/api/shipments/A-1").await.1["labels"][0]["content_type"], "image/gif");
    fake.assert_sent_times(post("/shipments"), 1);
}

#[tokio::test]
async fn drafts_get_slips_and_are_bought_together_after_one_confirmation() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let database = Database::sqlite();
    let carrier = Service::spawn(&mut shiponce("sandbox --listen 127.0.0.1:0")).await;
    let service =
        warehouse(&browser, &database, &carrier.url, "--carrier sandbox", &["A-1", "A-2", "bad-3"])
            .await;
    browser.sees("#list", "Cannot buy").await;
    browser.click("Drafts").await;
    browser.sees("#list", "3 orders").await;
    browser.tick("tick-page", 1).await;
    browser.audit("drafts").await;

    browser.click("Packing slips…").await;
    let slip = "document.querySelector('.sheet')?.contentDocument?.querySelector('section')";
    browser.until(&format!("{slip} && getComputedStyle({slip}).breakAfter === 'page'")).await;
    browser.audit("slips").await;
    browser.click("Print").await;
    browser.until(&format!("{PRINTS} === 1")).await;

    let each =
        service.post("/api/shipments/A-1/estimate", json!({})).await.1["cost"]["amount"].take();
    let total = 2 * each.as_str().unwrap().parse::<u32>().unwrap();
    browser.click("Buy…").await;
    browser.sees("dialog", &format!("2 orders for about {total} JPY.")).await;
    browser.hold("Enter", 13).await;
    browser.audit("buy").await;
    service.reaches("A-1", "draft").await;
    browser.click("Buy 2 orders").await;
    browser.sees("dialog", "Done for 2 of 3 orders.").await;
    browser.click("Close").await;
    browser.sees("#title", "Orders just bought").await;
    for (id, state) in [("A-1", "shipped"), ("A-2", "shipped"), ("bad-3", "draft")] {
        service.reaches(id, state).await;
    }
}

#[tokio::test]
async fn the_cli_does_all_that_needs_no_hardware() {
    let database = Database::sqlite();
    let service = Service::start(&database, "", "--sandbox").await;
    let folder = database.folder.path().display();
    let cli = async |arguments: &str| process::run(&mut service.cli(arguments)).await;
    let succeeds = async |arguments: &str| {
        let (is_ok, output) = cli(arguments).await;
        assert!(is_ok, "{arguments}: {output}");
        output
    };
    fs::write(
        format!("{folder}/orders.csv"),
        "order_id,postal_code,Notes\nC,12,\nB,1000001,\nA,1000001,",
    )
    .unwrap();
    assert!(
        succeeds(&format!("submit --draft --file {folder}/orders.csv"))
            .await
            .contains("not used: Notes")
    );
    assert!(succeeds("show C").await.contains("to.postal_code"));
    assert!(succeeds("slips A B").await.contains("<svg"));
    succeeds("edit C --postal-code 530-0001").await;
    assert!(succeeds("buy C --pounds 2 --wait 30").await.contains("application/pdf"));
    succeeds(&format!("label C --mark-printed -o {folder}/label.pdf")).await;
    assert!(succeeds("list --printed true").await.contains("\nC "));

    let (is_ok, question) = cli("buy --state draft").await;
    assert!(!is_ok && question.contains("add --yes to buy 2 drafts for about"), "{question}");
    service.reaches("A", "draft").await;
    succeeds("buy --state draft --yes").await;
    service.reaches("A", "shipped").await;
    let export = succeeds("export").await;
    assert_eq!(export.lines().skip(1).map(|line| &line[..1]).collect::<String>(), "CBA");
}
