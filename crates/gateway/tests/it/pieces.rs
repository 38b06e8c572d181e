//! Tracking numbers that are listed apart from the labels, and labels that take a call of their own.

use serde_json::Value;
use shiponce_gateway::{Profile, Shipment, ShippingGateway, VoidRequest};
use shiponce_testkit::{Fake, Reply, get, json};

use crate::{
    STANDARD, TOKEN, answering,
    awkward::{address, order, pick, usual},
    body, builder,
    driver::shop,
    look_up, ship, verdict,
};

/// Each label's tracking number, or `form`, and the end of its link.
fn described(shipment: &Shipment) -> Vec<String> {
    let labels = shipment.labels().iter().map(|label| {
        let name = if label.is_form() { "form" } else { label.tracking_number().unwrap() };
        let file = label.link().map_or("missing", |link| link.rsplit('/').next().unwrap());
        format!("{name} {file}")
    });
    labels.collect()
}

#[tokio::test]
async fn a_label_gets_the_number_of_the_parcel_with_its_key_or_in_its_place() {
    let profile = format!(
        "{STANDARD}[ship.answer]
        tracking_number = '/waybill'
        parcels = {{ each = '/pieces', tracking_number = '/number', key = '/n' }}
        labels = {{ each = '/files', file = '/url', key = '/piece' }}"
    );
    let file = |name: &str, piece: Value| json!({ "url": format!("https://a.test/{name}"), "piece": piece });
    let plain = |name| file(name, Value::Null);
    for (files, expected) in [
        (
            json!([plain("x"), file("b", json!("2")), file("a", json!(1))]),
            &["P1 a", "P2 b", "form x"][..],
        ),
        (json!([file("b", json!(2))]), &["P1 missing", "P2 b"]),
        (json!([plain("a"), plain("b"), plain("x")]), &["P1 a", "P2 b", "form x"]),
        (json!([plain("both")]), &["P1 both"]),
        (json!([]), &[]),
    ] {
        let pieces = json!([{ "n": 1, "number": "P1" }, { "n": 2, "number": "P2" }]);
        let answer =
            json!({ "shipment_id": "S", "waybill": "W", "pieces": pieces, "files": files });
        let shipment = ship(&answering(&profile, Reply::ok().json(answer)).0).await.unwrap();
        assert_eq!(described(&shipment), expected);
        assert_eq!(VoidRequest::new(&shipment).tracking_numbers(), ["W", "P1", "P2"]);
    }
}

const FETCHED: &str = "
lookup.answer.labels = { each = '/pieces', tracking_number = '/number', key = '/document', fetch = 'label' }
label = { method = 'GET', path = '/files/{label.key}', query = { of = '{shipment.id} {shipment.tracking_number} {label.kind}' }, answer.file = '/file' }";

#[tokio::test]
async fn a_label_that_a_look_up_lacks_is_fetched_by_a_call_of_its_own() {
    let (profile, fake) = (format!("{STANDARD}{FETCHED}"), Fake::new());
    let gateway = builder(&profile).transport(fake.transport()).build().unwrap();
    let piece = |document| json!({ "number": "P", "document": document });
    let pieces = ["a/b?", "linked", "empty", ".."].map(piece);
    fake.on(get("/shipments"))
        .reply(Reply::ok().json(json!({ "shipment_id": "S", "pieces": pieces })));
    fake.on(get("/files/*")).reply_with(|request| {
        assert_eq!(request.query("of").unwrap(), "S P label");
        assert_eq!(request.header("authorization").unwrap(), format!("Bearer {TOKEN}"));
        Reply::ok().json(match request.url().path() {
            "/files/a%2Fb%3F" => json!({ "file": "JVBERi0x" }),
            "/files/linked" => json!({ "file": "https://files.test/1" }),
            _ => json!({}),
        })
    });
    let found = look_up(&gateway).await.unwrap().unwrap();
    assert_eq!(fake.requests().len(), 1);
    let link = |index: usize| found.labels()[index].link().unwrap();
    assert_eq!(gateway.fetch_label(link(0)).await.unwrap().bytes(), b"%PDF-1");
    let moved = gateway.fetch_label(link(1)).await.unwrap_err();
    assert_eq!(moved.failure().moved_to(), Some("https://files.test/1"));
    assert!(gateway.fetch_label(link(2)).await.unwrap_err().failure().is_malformed_answer());
    assert_eq!(verdict(gateway.fetch_label(link(3)).await), "rejected no");

    let elsewhere =
        builder(&profile).base_url("https://other.example.test").transport(fake.transport());
    assert_eq!(verdict(elsewhere.build().unwrap().fetch_label(link(0)).await), "rejected no");
    assert_eq!(fake.requests().len(), 4);
}

#[test]
fn a_dhl_return_is_bought_on_the_import_account_as_returned_goods() {
    let profile = shop("dhl_express").replace("[values]", "[values]\nreturn_account = '950000000'");
    let goods = order("dhl_express", usual("dhl_express")).with_to(None);
    let back = goods.with_origin(address("CA", "ON", "K1A 0B1")).with_return(true);
    let sent = body(&format!("auth.username = 'key'\n{profile}"), back).unwrap();
    let pointers = "/accounts /valueAddedServices /productCode /content/exportDeclaration/exportReasonType \
        /customerDetails/shipperDetails/postalAddress/countryCode /customerDetails/receiverDetails/postalAddress/cityName";
    assert_eq!(
        pick(&sent, pointers),
        json!([[{ "typeCode": "shipper", "number": "950000000" }], [{ "serviceCode": "PT" }], "P", "return", "CA", "Austin"])
    );
}

#[test]
fn a_mistake_names_its_key() {
    let lines: Vec<_> = FETCHED.trim().lines().collect();
    for (mistake, key) in [
        (lines[0], "label"),
        (lines[1], "label"),
        ("ship.answer.labels = { fetch = 'label', file = '/file' }", "ship.answer.labels"),
        ("ship.answer.labels = { each = '/files' }", "ship.answer.labels"),
        ("ship.answer.parcels = { each = '/pieces' }", "ship.answer.parcels"),
    ] {
        let error = Profile::parse(&format!("{STANDARD}{mistake}"), "shop.toml").unwrap_err();
        assert_eq!(error.key(), Some(key), "{mistake}: {error}");
    }
}
