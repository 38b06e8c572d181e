//! Sorts an account's labels that are on no manifest by what the end of the day does with them.

use std::cmp::Ordering;

use shiponce_domain::{Date, InvalidInput, OrderId};

use super::model::{Entry, Manifest};
use crate::order::{AccountName, Order, booking::Booking, edit::World, rules::Origin};

#[derive(Default)]
pub(crate) struct Day {
    /// A manifest for each origin that has labels to hand over today. None of them is stored yet.
    pub(crate) closes: Vec<Manifest>,
    /// Today's labels that cannot go on one, and why.
    pub(crate) held_back: Vec<(OrderId, String)>,
    /// Those whose ship date has passed.
    pub(crate) missed: Vec<OrderId>,
    /// How many have a ship date to come.
    pub(crate) later: usize,
}

impl Day {
    /// Takes in an order whose label is on no manifest. One whose service needs none is passed over.
    pub(crate) fn add(&mut self, order: &Order, world: &World) {
        let Some((own, date)) = order.handover().filter(|(own, _)| needs_manifest(own, world))
        else {
            return;
        };
        let id = order.id.clone();
        let (origin, today) = match departure(order, world) {
            Ok(departure) => departure,
            Err(error) => return self.held_back.push((id, error.to_string())),
        };
        let obstacle = if own.may_be_void() {
            Some("its void is pending or unknown".into())
        } else if order.submission.is_pruned() {
            Some("it was pruned, so its origin is not known".into())
        } else {
            world.change_of_host(&own.name.account, own.host.as_deref())
        };
        match (date.cmp(&today), obstacle) {
            (Ordering::Greater, _) => self.later += 1,
            (Ordering::Less, _) => self.missed.extend((!own.may_be_void()).then_some(id)),
            (Ordering::Equal, Some(why)) => self.held_back.push((id, why)),
            (Ordering::Equal, None) => {
                let mut tracking_numbers: Vec<_> =
                    own.tracking_numbers().map(String::from).collect();
                tracking_numbers.dedup();
                let shipment_id = own.name.id.clone();
                let entry =
                    Entry { order_id: id, shipment_id, tracking_numbers, is_left_out: false };
                self.close_for(&own.name.account, origin, today, world).entries.push(entry);
            }
        }
    }

    fn close_for(
        &mut self,
        account: &AccountName,
        origin: Origin,
        today: Date,
        world: &World,
    ) -> &mut Manifest {
        let has_room =
            |it: &Manifest| it.origin == origin && it.entries.len() < Manifest::MOST_LABELS;
        let index = self.closes.iter().position(has_room).unwrap_or(self.closes.len());
        if index == self.closes.len() {
            self.closes.push(Manifest::new(account.clone(), origin, today, world));
        }
        &mut self.closes[index]
    }
}

fn needs_manifest(own: &Booking, world: &World) -> bool {
    world.directory.terms(&own.name.account).is_some_and(|terms| {
        let service = own.service.as_deref().or(terms.gateway.usual_service());
        terms
            .gateway
            .manifest_limits()
            .is_ok_and(|limits| limits.takes(service.unwrap_or_default()))
    })
}

/// Where an order leaves from, and what day it is there.
fn departure(order: &Order, world: &World) -> Result<(Origin, Date), InvalidInput> {
    let (details, via) = (order.submission.read_details()?, &order.route.via);
    let today = world.directory.ship_day(&details, via, world.clock.time)?.today;
    Ok((world.directory.origin(&details, &via.account)?, today))
}
