//! Which way round each vendor is told of a return. The wrong way sends the parcel to the customer.

use serde_json::Value;
use shiponce_gateway::AddressField::Name;
use shiponce_testkit::Reply;

use crate::{awkward::address, driver::Driver, *};

async fn sent(vendor: &str, call: &'static str, order: Consignment) -> Result<Value, String> {
    let driver = Driver::bundled(vendor).for_returns().unwrap();
    let run = driver.run(call, Some(&order), Reply::status(500)).await;
    Ok(run.map_err(|error| error.to_string())?.requests[0].json())
}

/// The driver turns it round.
fn back_from_denver() -> Consignment {
    let place = |name| address("US", "CO", "80202").with(Name, name);
    Consignment::new().with_origin(place("Shop")).with_to(place("Customer"))
}

#[tokio::test]
async fn each_vendor_gets_the_addresses_as_it_wants_them() {
    for (vendor, call, customer, shop) in [
        // These two turn them round themselves.
        ("easypost", "prepare", "/shipment/to_address/name", "/shipment/from_address/name"),
        ("shippo", "prepare", "/address_to/name", "/address_from/name"),
        ("shipengine", "ship", "/shipment/ship_from/name", "/shipment/ship_to/name"),
        (
            "ups",
            "ship",
            "/ShipmentRequest/Shipment/ShipFrom/Name",
            "/ShipmentRequest/Shipment/Shipper/Name",
        ),
        (
            "fedex",
            "ship",
            "/requestedShipment/shipper/contact/personName",
            "/requestedShipment/recipients/0/contact/personName",
        ),
    ] {
        let body = sent(vendor, call, back_from_denver()).await.unwrap();
        let names = [customer, shop].map(|at| body.pointer(at).and_then(Value::as_str));
        assert_eq!(names, [Some("Customer"), Some("Shop")], "{vendor}: {body}");
    }
}

#[tokio::test]
async fn shippo_is_not_asked_for_a_return_that_it_would_not_turn_round() {
    let order = back_from_denver().with_service("dhl_express_worldwide");
    assert!(sent("shippo", "prepare", order).await.unwrap_err().contains("service"));
}
