//! `shiponce config check --connect`, for a store.

use shiponce_domain::ShippingError;
use shiponce_gateway::HttpStore;

use super::connect::{Finding, Report, is_not_the_api, words};
use crate::account::Store;

pub(super) async fn check_store(store: &Store, gateway: &HttpStore) -> Report {
    let subject = format!("store {}, at {}", store.rules.name, store.rules.host);
    let report = match gateway.check().await {
        Ok(report) => report,
        Err(error) => return Report { subject, findings: vec![diagnose(store, &error)] },
    };
    let is_live = store.settings.skips_test_orders;
    let wrong_kind = match report.is_development {
        Some(true) if is_live => Some(Finding::Doubtful(
            "it is a development store, and the accounts buy real labels".into(),
        )),
        Some(false) if !is_live && store.rules.is_written => Some(Finding::Doubtful(
            "it has test = true, and is no development store: its customers would get test tracking numbers".into(),
        )),
        _ => None,
    };
    let facts = report.facts.into_iter().map(Finding::Good);
    let warnings = report.warnings.into_iter().map(Finding::Doubtful);
    Report { subject, findings: facts.chain(warnings).chain(wrong_kind).collect() }
}

fn diagnose(store: &Store, error: &ShippingError) -> Finding {
    let failure = error.failure();
    let is_refused = matches!(error, ShippingError::RequestRejected(_));
    let is_shopify = store.settings.kind == "shopify";
    let either = |shopify, woocommerce| if is_shopify { shopify } else { woocommerce };
    let (verdict, advice) = match failure.status() {
        _ if is_not_the_api(failure) => (
            "wrong host",
            either(
                "`url` must be the store's own, https://NAME.myshopify.com",
                "`url` must be the shop's front page as WordPress has it, and permalinks must not be Plain",
            ),
        ),
        None if !is_refused => {
            ("wrong host, or no way to it", "Check `url`, and this machine's network and proxy")
        }
        None | Some(200) if is_refused => (
            "missing scope, or hidden customer data",
            "Give the app read_orders, write_merchant_managed_fulfillment_orders and access to protected \
            customer data, release that version, and install it again",
        ),
        _ if failure.is_access_denied() || failure.is_stale_token() => (
            "wrong secret",
            either(
                "Check the token, that the app is installed, and that app and store are in one organisation",
                "Check the key and its user's role, that the shop is served over https, and that its host \
                passes on the Authorization header",
            ),
        ),
        _ if is_refused => {
            ("the store refused", "Check that the store is open, and its plan is paid")
        }
        _ => ("the store is out, so nothing was checked", "Try again later"),
    };
    Finding::Wrong(format!("{verdict}: {}. {advice}", words(failure)))
}
