//! The production client, whose settings the socketless fake bypasses.

use shiponce_gateway::HttpShippingGateway;
use shiponce_testkit::{DeadPort, Fake, Reply, post, sandbox::Sandbox};

use crate::{TOKEN, look_up, quote, ship, verdict};

#[tokio::test]
async fn it_speaks_the_standard_contract_to_the_sandbox_carrier() {
    let carrier = Sandbox::builder().token(TOKEN).build();
    let server = carrier.serve(([127, 0, 0, 1], 0).into()).unwrap();
    let gateway = HttpShippingGateway::standard(&server.url(), &format!("{TOKEN}\r\n")).unwrap();

    assert_eq!(quote(&gateway).await.unwrap().minor_units(), 800);
    assert_eq!(look_up(&gateway).await.unwrap(), None);
    let shipment = ship(&gateway).await.unwrap();
    assert_eq!(ship(&gateway).await.unwrap(), shipment);
    assert_eq!(look_up(&gateway).await.unwrap(), Some(shipment));
    assert_eq!(carrier.bookings().len(), 1);
}

#[tokio::test]
async fn it_neither_follows_a_redirect_nor_retries() {
    for (reply, expected) in [
        (Reply::status(301).header("location", "/moved"), "rejected maybe"),
        (Reply::status(307).header("location", "/shipments"), "rejected maybe"),
        (Reply::reset(), "temporary maybe"),
        (Reply::closed(), "temporary maybe"),
    ] {
        let fake = Fake::new();
        fake.on(post("/shipments")).times(1).reply(reply);
        let server = fake.serve();
        let gateway = HttpShippingGateway::standard(&server.url(), TOKEN).unwrap();
        assert_eq!(verdict(ship(&gateway).await), expected);
    }
}

#[tokio::test]
async fn a_refused_connection_certainly_booked_nothing() {
    let port = DeadPort::refusing();
    let gateway = HttpShippingGateway::standard(&port.url(), TOKEN).unwrap();
    assert_eq!(verdict(ship(&gateway).await), "temporary no");
}
