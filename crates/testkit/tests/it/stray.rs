use shiponce_testkit::{Fake, Reply, any, get, post};

use crate::{assert_panics_with, builder, request};

#[tokio::test]
async fn a_stray_request_swallowed_in_a_spawned_task_fails_the_test() {
    let fake = Fake::new();
    let transport = fake.transport();
    tokio::spawn(async move { drop(transport.send(request("GET", "/x")).await) }).await.unwrap();

    let parts = ["stray request: GET https://api.example.test/x", "no stubs", file!()];
    assert_panics_with(&parts, || drop(fake));
}

#[tokio::test]
async fn a_stray_misspelt_path_is_no_404_and_names_the_nearest_stub() {
    let fake = Fake::new();
    fake.on(post("/shipmnets")).reply(Reply::status(422));
    fake.on(post("/orders")).reply(Reply::ok());

    assert!(fake.transport().send(request("POST", "/shipments")).await.is_err());
    let parts = ["nearest stub: POST /shipmnets", "URL: expected /shipmnets, got /shipments"];
    assert_panics_with(&parts, || fake.verify());
}

#[tokio::test]
async fn a_stray_header_shows_expected_and_actual() {
    let fake = Fake::new();
    fake.on(get("/x").header("X-Key", "right")).reply(Reply::ok());
    drop(fake.transport().send(request("GET", "/x").header("x-key", "wrong")).await);
    assert_panics_with(&[r#"expected header X-Key = "right", got "wrong""#], || drop(fake));
}

#[tokio::test]
async fn a_stray_past_the_end_of_a_sequence_does_not_fall_through() {
    let fake = Fake::new();
    fake.on(any("*")).reply(Reply::ok());
    fake.on(get("/x")).sequence([Reply::ok()]);

    assert!(fake.transport().send(request("GET", "/x")).await.is_ok());
    assert!(fake.transport().send(request("GET", "/x")).await.is_err());
    assert_panics_with(&["exhausted sequence", "is request 2"], || drop(fake));
}

#[tokio::test]
async fn a_stray_request_over_a_socket_fails_the_test() {
    let fake = Fake::new();
    let server = fake.serve();
    assert!(builder().build().unwrap().get(server.url() + "/x").send().await.is_err());
    assert_panics_with(&["stray request: GET http://127.0.0.1"], || drop(fake));
}

#[tokio::test]
async fn a_stray_request_never_aborts_a_test_that_is_already_panicking() {
    let fake = Fake::new();
    drop(fake.transport().send(request("GET", "/x")).await);
    assert_panics_with(&["the first failure"], move || {
        let _dropped_while_unwinding = fake;
        panic!("{}", String::from("the first failure"));
    });
}

#[tokio::test]
async fn a_stray_request_after_the_fake_is_gone_panics_where_it_is_sent() {
    let transport = Fake::new().transport();
    let task = tokio::spawn(async move { transport.send(request("GET", "/x")).await });
    assert!(task.await.unwrap_err().is_panic());
}

#[tokio::test]
async fn a_stray_panic_in_a_closure_fails_the_test() {
    let fake = Fake::new();
    fake.on(any("*")).reply_with(|_| panic!("wrong body"));
    drop(fake.transport().send(request("GET", "/x")).await);
    assert_panics_with(&["a closure panicked on GET"], || drop(fake));
}
