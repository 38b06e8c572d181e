use super::{browser::Browser, process::API_TOKEN, *};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[tokio::test]
async fn an_operator_works_through_the_console_in_chromium() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let (database, fake) = (Database::sqlite(), obliging_carrier());
    let carrier = fake.serve();
    let service = Service::start(
        &database,
        &carrier.url(),
        "--max-attempts 2 --backoff 1ms --quiet-period 1h",
    )
    .await;
    let odd = "reject-<b>#&/?";
    for (id, name) in [("lose-1", "受取 担当"), (odd, MARKUP), ("wait-1", "Desk")] {
        service
            .post(
                "/api/shipments",
                json!({ "order_id": id, "to": { "name": name, "postal_code": "1000001" } }),
            )
            .await;
    }
    service.reaches("lose-1", "unknown").await;
    service.reaches(odd, "rejected").await;

    browser.open(&format!("{}/console", service.url)).await;
    browser.fill("token", "wrong\n").await;
    assert!(!browser.sees("body", "the API token is wrong").await.contains("lose-1"));
    browser.fill("token", &format!(" {API_TOKEN} \n")).await;
    assert!(browser.sees("#counts", "unknown").await.starts_with("1\nunknown"));
    browser.sees("#breakers", "Shipment breaker closed").await;

    browser.click("lose-1").await;
    browser
        .sees(".timeline", "The connection broke before the carrier answered. It may have booked.")
        .await;
    browser.screenshot("unknown").await;
    browser.click("Resolve as not shipped…").await;
    browser.sees("dialog", "will ship it twice").await;
    browser.click("Resolve as not shipped").await;
    browser.sees("dialog", "quiet period").await;
    browser.click("Back").await;
    browser.click("Resolve as shipped…").await;
    browser.fill("shipment_id", "shp_9\n").await;
    browser.sees("#detail", "An operator found it shipped as shp_9.").await;

    browser.fill("order-id", &format!("{odd}\n")).await;
    let detail = browser.sees("#detail", "<i>cannot</i>").await;
    assert!(detail.contains(odd) && detail.contains(MARKUP), "{detail}");
    assert_eq!(browser.run("return document.querySelectorAll('img, b, i').length").await, 0);
    browser.click("Retry…").await;
    browser.click("Correct the address or parcel").await;
    browser.fill("postal_code", "530-0001").await;
    browser.screenshot("retry").await;
    browser.click("Retry").await;
    assert_eq!(
        service.reaches(odd, "shipped").await["to"],
        json!({ "name": MARKUP, "postal_code": "5300001" })
    );

    browser.fill("order-id", "wait-1\n").await;
    browser.click("Cancel order…").await;
    browser.sees("dialog", "may have booked it").await;
    browser.click("Cancel order").await;
    service.reaches("wait-1", "unknown").await;

    let foreign = "return performance.getEntriesByType('resource').filter(r => !r.name.startsWith(location.origin)).length";
    assert_eq!(browser.run(foreign).await, 0);
    browser.click("Sign out").await;
    assert_eq!(
        browser
            .run("return document.body.textContent.includes('wait-1') || sessionStorage.length")
            .await,
        0
    );
}

#[tokio::test]
async fn another_site_can_neither_frame_the_console_nor_call_the_api() {
    let database = Database::sqlite();
    let service = Service::start(&database, "", "--sandbox").await;

    let page = client().get(format!("{}/console", service.url)).send().await.unwrap();
    assert!(
        page.headers()["content-security-policy"]
            .to_str()
            .unwrap()
            .contains("frame-ancestors 'none'")
    );
    for method in [reqwest::Method::OPTIONS, reqwest::Method::POST] {
        let request = client().request(method, format!("{}/api/shipments/A-1/cancel", service.url));
        let answer = request.header("origin", "https://other.example.test").send().await.unwrap();
        assert!(
            answer.status().is_client_error()
                && !answer.headers().contains_key("access-control-allow-origin")
        );
    }
}
