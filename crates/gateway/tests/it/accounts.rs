//! What a profile tells about its account: the mode, the host, the usual service and the quotas.

use shiponce_gateway::{HttpShippingGateway, Mode, Profile, ShippingGateway};
use shiponce_testkit::{Fake, Reply, json};

use crate::{STANDARD, answering, driver::shop, postal_code};

const STAND_IN: &str = "http://127.0.0.1:8081";

fn gateway(text: &str, token: &str, url: Option<&str>) -> HttpShippingGateway {
    let builder = HttpShippingGateway::builder(Profile::parse(text, "shop.toml").unwrap(), token);
    let builder = url.into_iter().fold(builder, |builder, url| builder.base_url(url));
    builder.transport(Fake::new().transport()).build().unwrap()
}

#[test]
fn the_mode_is_told_from_the_host_the_token_or_a_value() {
    let (test, live) = (Some(Mode::Test), Some(Mode::Live));
    for (name, token, url, mode) in [
        ("ups", "a:b", None, live),
        ("ups", "a:b", Some("https://wwwcie.ups.com/"), test),
        ("ups", "a:b", Some(STAND_IN), None),
        ("fedex", "a:b", Some("https://apis-sandbox.fedex.com"), test),
        ("usps_international", "a:b", Some("https://apis-tem.usps.com"), test),
        ("dhl_express", "a:b", None, live),
        ("dhl_express", "a:b", Some("https://express.api.dhl.com/mydhlapi/test/"), test),
        ("dhl_express", "a:b", Some("https://express.api.dhl.com/mydhlapi/testing"), live),
        ("dhl_express", "a:b", Some(STAND_IN), None),
        ("easypost", " EZTK123\n", None, test),
        ("easypost", "EZAK123", Some(STAND_IN), live),
        ("easypost", "other", None, None),
        ("shippo", "shippo_test_1", Some(STAND_IN), test),
        ("shipengine", "TEST_1", None, test),
        ("shipengine", "key", None, live),
        ("shipengine", "key", Some(STAND_IN), None),
        ("sendcloud", "a:b", None, live),
        ("shipandco", "key", None, test),
        ("sandbox", "key", Some(STAND_IN), test),
        ("standard", "key", Some(STAND_IN), None),
    ] {
        assert_eq!(gateway(&shop(name), token, url).mode(), mode, "{name} {token} {url:?}");
    }
    let real = shop("shipandco").replace("[values]", "[values]\ntest = false");
    assert_eq!(gateway(&real, "key", None).mode(), live);
}

#[test]
fn a_mode_chooses_among_the_vendors_hosts_but_never_leaves_the_shops_own() {
    let test_url = |text: &str| {
        Profile::parse(text, "shop.toml").unwrap().base_url_for(Mode::Test).map(String::from)
    };
    assert_eq!(test_url(&shop("ups")).unwrap(), "https://wwwcie.ups.com/");
    assert_eq!(test_url(&format!("base_url = '{STAND_IN}'\n{}", shop("ups"))), None);
    assert_eq!(test_url(&shop("shipengine")), None);

    assert_eq!(gateway(STANDARD, "key", Some(STAND_IN)).host(), "127.0.0.1:8081");
    assert_eq!(gateway(STANDARD, "key", Some("https://A.example:443/v1")).host(), "a.example");
}

#[test]
fn every_vendor_has_a_usual_service_and_caches_and_caps_its_quotes() {
    for name in Profile::bundled_names() {
        let gateway = gateway(&shop(name), "a:b", Some(STAND_IN));
        let (profile, is_vendor) = (gateway.profile(), !["standard", "sandbox"].contains(&name));
        let cap = profile.quotes_per_minute().or(profile.calls_per_hour());
        assert_eq!(profile.caches_quotes(), is_vendor, "{name}");
        assert_eq!(cap.is_some(), is_vendor, "{name}");
        assert_eq!(gateway.usual_service().is_some(), is_vendor, "{name}");
        assert_eq!(gateway.usual_grams().is_some(), is_vendor, "{name}");
    }
}

#[tokio::test]
async fn the_fee_is_the_price_of_the_service_that_an_order_would_buy() {
    let rates = json!([{ "code": "economy", "fee": 410 }, { "code": "ground", "fee": 937 }]);
    for (service, fee) in [("ground", Some(937)), ("", Some(410)), ("air", None)] {
        let profile = format!(
            "{STANDARD}values.service = '{service}'
            services.ground = 'Ground'
            quote.answer = {{ list = '', service = '/code' }}
            ship.body.service = '{{service?|values.service?}}'"
        );
        let (gateway, _) = answering(&profile, Reply::ok().json(rates.clone()));
        let price = gateway.quote_fee(&postal_code()).await.unwrap();
        assert_eq!(price.map(|price| price.minor_units()), fee, "{service}");
        assert_eq!(gateway.service_title("ground"), Some("Ground"));
    }
}
