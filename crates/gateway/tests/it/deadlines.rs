use std::time::Duration;

use shiponce_testkit::{Reply, json};
use tokio::time::Instant;

use crate::{STANDARD, answering, look_up, quote, ship, verdict};

const LONG: Duration = Duration::from_secs(60);

async fn timed(call: impl Future<Output = String>) -> String {
    let start = Instant::now();
    format!("{} after {:?}", call.await, start.elapsed())
}

#[tokio::test(start_paused = true)]
async fn each_call_gives_up_at_its_connect_or_total_deadline() {
    let fine = || Reply::ok().json(json!({ "fee": 800, "shipment_id": "shp_1" }));
    let total = ("temporary maybe after 2s", "temporary maybe after 5s");
    for (reply, (quoted, shipped)) in [
        (fine().connecting_for(LONG), ("temporary no after 1s", "temporary no after 2s")),
        (fine().after(LONG), total),
        (fine().pausing_body(LONG), total),
        (fine().dripping_body(Duration::from_millis(500)), total),
    ] {
        let (gateway, _fake) = answering(STANDARD, reply);
        assert_eq!(timed(async { verdict(quote(&gateway).await) }).await, quoted);
        assert_eq!(timed(async { verdict(ship(&gateway).await) }).await, shipped);
        assert_eq!(timed(async { verdict(look_up(&gateway).await) }).await, shipped);
    }
}

#[tokio::test]
async fn an_answer_is_read_up_to_its_calls_limit() {
    for (size, quotes, ships) in
        [(1 << 20, true, true), ((1 << 20) + 1, false, true), ((8 << 20) + 1, false, false)]
    {
        let mut body = br#"{"fee":800,"shipment_id":"shp_1"}"#.to_vec();
        body.resize(size, b' ');
        let (gateway, _fake) = answering(STANDARD, Reply::ok().body(body));
        assert_eq!(quote(&gateway).await.is_ok(), quotes, "{size}");
        match ship(&gateway).await {
            Ok(_) => assert!(ships, "{size}"),
            failed => assert_eq!((ships, verdict(failed).as_str()), (false, "temporary maybe")),
        }
    }
}
