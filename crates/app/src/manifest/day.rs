//! Sorts an account's labels that are on no manifest by what the end of the day does with them.

use std::num::NonZeroU32;

use shiponce_domain::{Date, InvalidInput, OrderId};

use super::model::{Entry, Manifest};
use crate::order::{
    AccountName, Order, booking::Booking, edit::World, rules::Origin, ship_date::ShipDay,
};

#[derive(Default)]
pub(crate) struct Day {
    /// A manifest for each origin and ship date that has labels to hand over today. None is stored yet.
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
    /// `restored_key` is the key that it had when a restore last found it open.
    pub(crate) fn add(&mut self, order: &Order, restored_key: Option<NonZeroU32>, world: &World) {
        let Some((own, date)) = order.handover().filter(|(own, _)| needs_manifest(own, world))
        else {
            return;
        };
        let id = order.id.clone();
        let (origin, day) = match departure(order, world) {
            Ok(departure) => departure,
            Err(error) => return self.held_back.push((id, error.to_string())),
        };
        let obstacle = if own.may_be_void() {
            Some("its void is pending or unknown".into())
        } else if order.submission.is_pruned() {
            Some("it was pruned, so its origin is not known".into())
        } else if restored_key.is_some_and(|restored| own.key.is_none_or(|key| key <= restored)) {
            Some("it was bought after a backup that was then restored, so it may be on a manifest already".into())
        } else {
            world.change_of_host(&own.name.account, own.host.as_deref())
        };
        match obstacle {
            _ if date > day.today => self.later += 1,
            _ if date < day.earliest_today => {
                self.missed.extend((!own.may_be_void()).then_some(id))
            }
            Some(why) => self.held_back.push((id, why)),
            None => self.close_for(&own.name.account, origin, date, world).entries.push(Entry {
                order_id: id,
                shipment_id: own.name.id.clone(),
                tracking_numbers: own.tracking_numbers().map(String::from).collect(),
                shipped_at: own.shipped_at,
                is_left_out: false,
                is_in_doubt: false,
            }),
        }
    }

    /// Takes out the manifest that closing `origin` makes for `date`, or else for the latest date.
    pub(crate) fn take_close(&mut self, origin: &Origin, date: Option<Date>) -> Option<Manifest> {
        let is_wanted =
            |it: &Manifest| it.origin == *origin && date.is_none_or(|date| date == it.ship_date);
        let own = self.closes.iter().enumerate().filter(|(_, it)| is_wanted(it));
        let (index, _) = own.rev().max_by_key(|(_, it)| it.ship_date)?;
        Some(self.closes.remove(index))
    }

    fn close_for(
        &mut self,
        account: &AccountName,
        origin: Origin,
        date: Date,
        world: &World,
    ) -> &mut Manifest {
        let has_room = |it: &Manifest| {
            it.origin == origin && it.ship_date == date && it.entries.len() < Manifest::MOST_LABELS
        };
        let index = self.closes.iter().position(has_room).unwrap_or(self.closes.len());
        if index == self.closes.len() {
            self.closes.push(Manifest::new(account.clone(), origin, date, world));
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
fn departure(order: &Order, world: &World) -> Result<(Origin, ShipDay), InvalidInput> {
    let (details, via) = (order.submission.read_details()?, &order.route.via);
    let day = world.directory.ship_day(&details, via, world.clock.time)?;
    Ok((world.directory.origin(&details, &via.account)?, day))
}
