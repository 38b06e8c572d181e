//! Adds an order for a part of a store's order that no order here covers.

use shiponce_domain::{IdempotencyKey, OrderId};

use super::{follow::Outdated, sighting::Sighting};
use crate::{
    ledger::{Ledger, LedgerError},
    order::{
        Order,
        details::{Details, Stored},
        edit::{Change, World},
        link::Link,
    },
    purchase::draft::assess,
};

/// A longer id would not fit most carriers' references.
const LONGEST_ID: usize = 64;

/// `link` says which store, order and part it is. `first` is the order for the first part, if this is a later one.
pub(super) async fn arrive(
    ledger: &Ledger,
    (link, number): (Link, &str),
    first: Option<&OrderId>,
    seen: &Sighting,
) -> Result<Result<OrderId, Outdated>, LedgerError> {
    let Link { name, id, key, part, .. } = &link;
    let suffix = if *part > 1 { format!("-{part}") } else { String::new() };
    let usual =
        first.map(ToString::to_string).or((!number.is_empty()).then(|| format!("{name}-{number}")));
    // At WooCommerce the id is often the number, and the last is taken only on purpose.
    let stand_ins =
        [format!("{name}-{id}"), format!("{name}-id{id}"), format!("{name}-{key}-{id}")];
    let fits =
        |name: &String| name.len() <= LONGEST_ID && fits_its_carrier(&ledger.world(), name, seen);
    let usual = usual.map(|name| name + &suffix).filter(fits);
    let names = usual.into_iter().chain(stand_ins.map(|name| name + &suffix));

    for order_id in names.filter_map(|name| OrderId::try_from(name).ok()) {
        let (new, seen) = ((order_id.clone(), link.clone()), seen.clone());
        let (is_new, order) =
            ledger.add(order_id, move |world| submit(new.clone(), &seen, world)).await?;
        if is_new {
            return Ok(Ok(order.id));
        }
        if order.store.is_some_and(|it| (&it.key, &it.id, it.part) == (key, id, *part)) {
            break;
        }
    }
    Ok(Err(Outdated))
}

fn fits_its_carrier(world: &World, name: &str, seen: &Sighting) -> bool {
    let details = seen.update(Details::default(), &<_>::default());
    // A later key's reference is longer, and must fit too.
    let key = name.parse().map(|id| IdempotencyKey::first(id).next());
    let routed = key.and_then(|key| world.directory.route(&details, &key));
    routed.err().is_none_or(|error| error.field() != "order_id")
}

/// It begins as an empty draft, and follows its store like any other.
fn submit((id, link): (OrderId, Link), seen: &Sighting, world: &World) -> Change {
    let key = IdempotencyKey::first(id.clone());
    let (draft, route) = assess(&*world.directory, &Details::default(), (&key, Some(&link)));
    let nothing = Stored { json: "{}".into(), fields: String::new() };
    let mut empty = Order::submit_draft(id, nothing, route, draft, world);
    empty.order.store = Some(link.into());
    empty.order.edit(world, |order| order.follow_store(seen, true)).1.unwrap_or(empty)
}
