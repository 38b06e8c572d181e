use shiponce_testkit::{Fake, Matcher, Reply, any, get, json, post, tables};

use crate::{assert_panics_with, builder, request};

async fn matches(matcher: Matcher) -> bool {
    let fake = Fake::new();
    fake.on(any("*")).reply(Reply::status(404));
    fake.on(matcher).reply(Reply::ok());
    let sent = request("POST", "/v1/orders?q=%E6%9D%B1+%26").header("x-key", "k");
    let body = r#"{"to": {"city": "大阪"}, "n": 1}"#;
    fake.transport().send(sent.body(body)).await.unwrap().status() == 200
}

#[tokio::test]
async fn each_kind_of_matcher_tells_a_hit_from_a_miss() {
    let all = || any("*");
    for (hit, miss) in [
        (post("/v1/orders"), get("/v1/orders")),
        (post("/*/orders"), post("/v1")),
        (post("api.example.test/*"), post("other.example.test/*")),
        (post("*.example.test/v1/*"), post("api.example.test")),
        (post("https://api.example.test/v1/orders"), post("http://api.example.test/v1/orders")),
        (all().query("q", "東 &"), all().query("q", "東")),
        (all().header("X-Key", "k"), all().header("x-other", "k")),
        (all().json(json!({"n": 1, "to": {"city": "大阪"}})), all().json(json!({"n": 1}))),
        (all().json_at("/to/city", "大阪"), all().json_at("/to/zip", json!(null))),
        (all().when("a body", |r| !r.body().is_empty()), all().when("never", |_| false)),
    ] {
        assert!(matches(hit.clone()).await, "{hit}");
        assert!(!matches(miss.clone()).await, "{miss}");
    }
}

#[tokio::test]
async fn the_newest_stub_wins_and_only_its_sequence_advances() {
    let fake = Fake::new();
    fake.on(any("/x")).sequence([Reply::status(201), Reply::status(202)]);
    fake.on(get("/x")).sequence([Reply::status(503)]);

    for (method, status) in [("GET", 503), ("POST", 201), ("POST", 202)] {
        assert_eq!(fake.transport().send(request(method, "/x")).await.unwrap().status(), status);
    }
    fake.assert_sequences_used_up();
}

#[tokio::test]
async fn a_reply_carries_its_headers_bytes_and_url() {
    let fake = Fake::new();
    fake.on(get("/x")).reply(Reply::ok().header("via", "a").header("via", "b").body([0xFF, 0]));

    let response = fake.transport().send(request("GET", "/x")).await.unwrap();
    assert_eq!(response.url().as_str(), "https://api.example.test/x");
    assert_eq!(response.headers().get_all("via").iter().collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(response.bytes().await.unwrap(), [0xFF, 0].as_slice());
}

#[tokio::test]
async fn a_middleware_client_gets_the_scripts_faults() {
    let fake = Fake::new();
    fake.on(get("/x")).reply(Reply::response_timeout());
    let client = reqwest_middleware::ClientBuilder::new(builder().build().unwrap());
    let sent = client.with(fake.transport()).build().get("https://api.example.test/x").send();
    assert!(sent.await.unwrap_err().is_timeout());
}

#[test]
fn a_script_that_could_never_work_is_refused() {
    assert_panics_with(&["use .query("], || get("/fees?postal_code=1"));
    assert_panics_with(&["has no headers and no body"], || Reply::reset().cut_body());
}

#[test]
fn a_failed_table_check_names_the_row_and_its_source() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let check = tables::check(tables::Call::Ship, async |_| None);
    let parts = ["409 Conflict [a request with this key", "a success", "1 request, got 0", file!()];
    assert_panics_with(&parts, || runtime.block_on(check));
}
