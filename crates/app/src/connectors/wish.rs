//! What an order wants its store to say.

use shiponce_domain::{
    TrackedParcel,
    store::{Notice, TrackingNumber, Wish},
};

use crate::order::{Order, edit::World, link::Link};

/// `numbers` are those that the order owes its store. Whether it is the last part is not known yet.
pub(super) fn wish(order: &Order, link: &Link, numbers: &[String], world: &World) -> Wish {
    let mut earlier_numbers = order.numbers_ever();
    earlier_numbers.retain(|number| !numbers.contains(number));
    let notice = order.shipment().map(|own| {
        let gateway = world.directory.terms(&own.name.account).map(|terms| terms.gateway);
        let service = own.service.as_deref().or_else(|| gateway?.usual_service());
        let parcel = |number: &String| {
            let mut followed = own.tracking.iter().flat_map(|tracking| &tracking.parcels);
            let url =
                followed.find(|it| it.number == *number).and_then(|it| it.outlook.url.clone());
            let asked = TrackedParcel::new(&own.name.id, number, service);
            TrackingNumber {
                number: number.clone(),
                url: url.or_else(|| gateway?.tracking_page(&asked)),
            }
        };
        Notice {
            parcels: numbers.iter().map(parcel).collect(),
            service: service.and_then(|code| gateway?.service_title(code)).map(Into::into),
            part_id: link.part_id.clone(),
            quantities: link.covers.clone(),
            is_last: false,
        }
    });
    Wish { notice, earlier_numbers }
}
