//! A store, from its table in the config file to its orders in the console.

use std::{fs, path::Path, process::Stdio};

use shiponce_testkit::sandbox::store::{Kind, Store};
use tempfile::tempdir;
use tokio::process::Command;

use super::{
    browser::Browser,
    process::{API_TOKEN, run},
    *,
};

const SHOP: &str = r#"
accounts.main = { profile = "sandbox", url = "http://127.0.0.1:9", token_env = "TOKEN" }
methods = [{ name = "standard", via = ["main"] }]

[stores.web]
kind = "woocommerce"
url = "http://127.0.0.1:10"
token_env = "TOKEN"
test = true
"#;

fn within(folder: &Path, arguments: &str) -> Command {
    let mut command = shiponce(arguments);
    command.current_dir(folder).stdin(Stdio::null()).env("TOKEN", "key:s3cret");
    command
}

async fn check(config: &str) -> (bool, String) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("shiponce.toml"), config).unwrap();
    run(&mut within(folder.path(), "config check")).await
}

#[tokio::test]
async fn a_mistake_in_a_stores_table_is_named() {
    let (is_valid, output) = check(SHOP).await;
    assert!(is_valid && output.contains("store web"), "{output}");

    let twin = "test = true\n[stores.twin]\nkind = 'woocommerce'\nurl = 'http://127.0.0.1:10/'\ntoken_env = 'TOKEN'";
    let own = r#"profile = "sandbox""#;
    for (from, to, message) in [
        ("woocommerce", "magento", "stores.web.kind"),
        ("test = true", "buy = 'now'", "must be at_desk or at_once"),
        ("test = true", "poll_every = '2h'", "must be from 100ms to 1h"),
        ("test = true", "methods = { 'Flat rate' = 'standrd' }", "did you mean `standard`?"),
        ("http://127.0.0.1:10", "http://shop.example.test", "stores.web.url"),
        (own, r#"profile = "standard", mode = "live""#, "test orders would buy real labels"),
        (own, r#"profile = "standard""#, "needs to know whether labels are real"),
        ("test = true", twin, "each order would ship twice"),
    ] {
        let (is_valid, output) = check(&SHOP.replace(from, to)).await;
        assert!(!is_valid && output.contains(message), "{to}: {output}");
        assert!(!output.contains("s3cret"), "{output}");
    }
}

#[tokio::test]
async fn init_adds_a_store_of_either_kind() {
    for (kind, url) in [("Shopify", "tea.myshopify.com"), ("woocommerce", "shop.example.test")] {
        let folder = tempdir().unwrap();
        let flags = format!(
            "init --store {kind} --store-url {url} --carrier shippo --name Depot --phone 775-555-0100 \
            --email ship@shop.example --line1 1_West_Street --city Reno --region NV --postal-code 89501 \
            --country US --weight 1lb --size 10x8x4in"
        );
        let (is_written, output) = run(&mut within(folder.path(), &flags)).await;
        assert!(is_written && output.contains("export STORE_TOKEN="), "{output}");

        let tokens = [("STORE_TOKEN", "id:secret"), ("SHIPPO_TOKEN", "shippo_test_1")];
        let (is_valid, output) = run(within(folder.path(), "config check").envs(tokens)).await;
        assert!(is_valid && output.contains("store main") && output.contains(url), "{output}");
    }
}

#[tokio::test]
async fn the_demo_has_a_mornings_orders_and_a_few_need_a_person() {
    let folder = tempdir().unwrap();
    let mut serve = within(folder.path(), "serve --sandbox --demo --listen 127.0.0.1:0");
    let service = Service::spawn(serve.env("SHIPONCE_API_TOKEN", API_TOKEN)).await;
    let count = async |query: &str| {
        let (_, page) = service.get(&format!("/api/shipments?{query}")).await;
        page["shipments"].as_array().unwrap().len()
    };
    eventually("the morning's orders", async || {
        let (drafts, troubled) = (count("state=draft").await, count("needs_person=true").await);
        (drafts >= 10 && (2..drafts / 2).contains(&troubled)).then_some(())
    })
    .await;
}

#[tokio::test]
async fn the_console_shows_the_store_and_links_an_order_to_it() {
    let Some(browser) = Browser::start(module_path!()).await else { return };
    let (folder, store) = (tempdir().unwrap(), Store::new(Kind::WooCommerce));
    store.place_a_morning();
    let server = store.serve(([127, 0, 0, 1], 0).into()).unwrap();
    let config = SHOP.replace("http://127.0.0.1:10", &server.url());
    fs::write(folder.path().join("shiponce.toml"), config).unwrap();
    let mut serve = within(folder.path(), "serve --listen 127.0.0.1:0");
    let service = Service::spawn(serve.env("SHIPONCE_API_TOKEN", API_TOKEN)).await;
    let id = eventually("an order", async || {
        let (_, page) = service.get("/api/shipments?state=draft").await;
        page["shipments"][0]["order_id"].as_str().map(String::from)
    })
    .await;

    browser.sign_in(&service.url, API_TOKEN).await;
    browser
        .until("document.body.textContent.includes('Orders were last read from 127.0.0.1')")
        .await;
    browser.open(&format!("{}/console#state=all&order={id}", service.url)).await;
    browser.sees("#order", "Open it in web").await;
    browser
        .until(&format!(
            "!!document.querySelector('#order a[href^=\"{}/wp-admin\"]')",
            server.url()
        ))
        .await;
    browser.audit("store-order").await;
}
