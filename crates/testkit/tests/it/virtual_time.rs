use std::time::Duration;

use shiponce_testkit::{Fake, Reply, any};
use tokio::time::Instant;

use crate::{builder, ms, request};

/// Whether a call with a 1 s connect timeout and a 2 s total timed out, and how long it took.
async fn call(reply: Reply) -> (bool, Duration) {
    let (fake, start) = (Fake::new(), Instant::now());
    fake.on(any("*")).reply(reply);
    let transport = fake.transport_like(|| builder().connect_timeout(ms(1000)));
    let exchange =
        async { transport.send(request("GET", "/").timeout(ms(2000))).await?.text().await };
    (exchange.await.is_err_and(|error| error.is_timeout()), start.elapsed())
}

#[tokio::test(start_paused = true)]
async fn delays_race_the_callers_own_deadlines() {
    let body = || Reply::ok().body("0123456789");
    for (reply, timed_out, took) in [
        (body().after(ms(10_000)), true, 2000),
        (body().after(ms(2001)), true, 2000),
        (body().after(ms(1999)), false, 1999),
        (body().connecting_for(ms(10_000)), true, 1000),
        (body().connecting_for(ms(999)), false, 999),
        (body().connecting_for(ms(900)).after(ms(1500)), true, 2000),
        (body().after(ms(1500)).pausing_body(ms(600)), true, 2000),
        (body().dripping_body(ms(199)), false, 1990),
        (body().dripping_body(ms(201)), true, 2000),
        (Reply::reset().after(ms(700)), false, 700),
    ] {
        assert_eq!(call(reply.clone()).await, (timed_out, ms(took)), "{reply:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_timeout_faults_do_not_wait_for_the_deadline() {
    for reply in [Reply::connect_timeout(), Reply::response_timeout(), Reply::ok().stalled_body()] {
        assert_eq!(call(reply.clone()).await, (true, Duration::ZERO), "{reply:?}");
    }
}

#[tokio::test]
async fn a_response_timeout_needs_no_paused_clock_and_no_timeout() {
    let fake = Fake::new();
    fake.on(any("*")).reply(Reply::response_timeout());
    assert!(fake.transport().send(request("GET", "/")).await.unwrap_err().is_timeout());
}
