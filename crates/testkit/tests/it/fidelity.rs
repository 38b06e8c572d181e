//! The socketless fake must report what a real socket reports, so that a reqwest upgrade that
//! breaks the fake fails here.

use std::{error::Error, io, time::Duration};

use reqwest::{ClientBuilder, Response};
use shiponce_testkit::{DeadPort, Fake, Reply, any, json};
use tokio::time::Instant;

use crate::{assert_panics_with, builder, ms};

fn production() -> ClientBuilder {
    builder().connect_timeout(ms(1000)).timeout(ms(2000))
}

/// Everything that calling code can tell about an exchange.
async fn observe(sent: reqwest::Result<Response>) -> String {
    let predicates = |error: reqwest::Error| {
        let all = [
            ("connect", error.is_connect()),
            ("dns", error.is_dns()),
            ("timeout", error.is_timeout()),
            ("request", error.is_request()),
            ("body", error.is_body()),
            ("decode", error.is_decode()),
            ("builder", error.is_builder()),
        ];
        let held: Vec<_> = all.iter().filter(|(_, holds)| *holds).map(|(name, _)| *name).collect();
        held.join(" ")
    };
    match sent {
        Err(error) => {
            format!("{} to {}", error.url().unwrap().path().to_owned(), predicates(error))
        }
        Ok(response) => {
            let head = format!("{} {:?}", response.status().as_u16(), response.content_length());
            format!("{head}, {}", response.text().await.unwrap_or_else(predicates))
        }
    }
}

async fn through_seam(reply: Reply) -> String {
    let fake = Fake::new();
    fake.on(any("/x")).times(1).reply(reply);
    observe(fake.transport_like(production).send(crate::request("POST", "/x")).await).await
}

async fn through_socket(url: String) -> String {
    observe(production().build().unwrap().post(url + "/x").send().await).await
}

#[tokio::test(start_paused = true)]
async fn fidelity_of_every_fault_that_a_stub_can_serve() {
    let ten_bytes = || Reply::ok().json(json!({"fee":80}));
    for (reply, expected) in [
        (ten_bytes(), r#"200 Some(10), {"fee":80}"#),
        (Reply::status(204).body("ignored"), "204 Some(0), "),
        (Reply::response_timeout(), "/x to timeout request"),
        (Reply::reset(), "/x to request"),
        (Reply::closed(), "/x to request"),
        (Reply::not_http(), "/x to request"),
        (ten_bytes().cut_body(), "200 Some(10), decode"),
        (Reply::ok().cut_body(), "200 Some(1), decode"),
        (ten_bytes().stalled_body(), "200 Some(10), timeout decode"),
        (ten_bytes().pausing_body(ms(5000)), "200 Some(10), timeout decode"),
        (ten_bytes().dripping_body(ms(300)), "200 Some(10), timeout decode"),
        (ten_bytes().dripping_body(ms(100)), r#"200 Some(10), {"fee":80}"#),
        (ten_bytes().after(ms(10_000)), "/x to timeout request"),
        (ten_bytes().after(ms(1500)), r#"200 Some(10), {"fee":80}"#),
    ] {
        let fake = Fake::new();
        fake.on(any("/x")).times(1).reply(reply.clone());
        let server = fake.serve();
        assert_eq!(through_socket(server.url()).await, expected, "socket: {reply:?}");
        assert_eq!(through_seam(reply.clone()).await, expected, "seam: {reply:?}");
    }
}

#[tokio::test]
async fn fidelity_of_a_refused_connection() {
    let port = DeadPort::refusing();
    assert_eq!(through_socket(port.url()).await, "/x to connect request");
    assert_eq!(through_seam(Reply::refused()).await, "/x to connect request");
}

#[cfg(target_os = "linux")]
#[tokio::test(start_paused = true)]
async fn fidelity_of_a_connect_timeout() {
    let (port, start) = (DeadPort::timing_out(), Instant::now());
    let real = through_socket(port.url()).await;
    assert_eq!((real.as_str(), start.elapsed()), ("/x to connect timeout request", ms(1000)));
    assert_eq!(through_seam(Reply::connect_timeout()).await, real);
    assert_eq!(through_seam(Reply::ok().connecting_for(Duration::from_secs(9))).await, real);
}

#[tokio::test]
async fn fidelity_of_a_reset_on_a_socket_is_a_true_reset() {
    let fake = Fake::new();
    fake.on(any("*")).reply(Reply::reset());
    let server = fake.serve();

    let error = production().build().unwrap().get(server.url()).send().await.unwrap_err();
    let io = std::iter::successors(error.source(), |&error| error.source())
        .find_map(|error| error.downcast_ref::<io::Error>());
    assert_eq!(io.map(io::Error::kind), Some(io::ErrorKind::ConnectionReset));
}

#[tokio::test]
async fn a_dns_failure_is_a_dns_error_even_for_an_ip_address() {
    let fake = Fake::new();
    fake.on(any("*")).reply(Reply::dns_failure());
    let request = builder().build().unwrap().get("http://127.0.0.1:1/x");
    assert_eq!(observe(fake.transport().send(request).await).await, "/x to connect dns request");
}

#[tokio::test]
async fn a_socket_refuses_the_faults_that_it_cannot_make() {
    for (reply, what) in [
        (Reply::refused(), "DeadPort::refusing()"),
        (Reply::connect_timeout(), "DeadPort::timing_out()"),
        (Reply::dns_failure(), "a DNS failure"),
        (Reply::ok().connecting_for(ms(1)), "a slow connect"),
    ] {
        let early = Fake::new();
        early.on(any("*")).sequence([Reply::ok(), reply.clone()]);
        assert_panics_with(&["cannot make", what], || early.serve());

        let late = Fake::new();
        let server = late.serve();
        late.on(any("*")).reply_with(move |_| reply.clone());
        through_socket(server.url()).await;
        assert_panics_with(&["cannot make", what], || drop(late));
    }
}
