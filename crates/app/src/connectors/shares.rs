//! Shares out what a store's order still has to ship among the orders here.
//!
//! It goes by the order's lines and quantities, and not by the store's parts, whose ids change when they
//! are moved, split or reopened. So nothing that an order here covers can arrive a second time.

use std::collections::BTreeMap;

use shiponce_domain::store::{Fulfilment, Line, Part, Standing, StoreOrder};

use crate::order::{Order, State, booking::Booking, link::Link};

pub(super) enum Share {
    /// The store counts it as shipped because shiponce said so, by the fulfilment with this id if it has any.
    Fulfilled(Option<String>),
    /// A part of the store's order, with only the lines and quantities that are this order's.
    Lines(Box<Part>),
    Nothing,
}

pub(super) struct Shares {
    /// One for each order here.
    pub(super) each: Vec<Share>,
    /// What none of them covers.
    pub(super) rest: Vec<Part>,
}

impl Order {
    /// Whether it can still take over what its store says. If not, it keeps what it covers.
    pub(super) fn follows_store(&self) -> bool {
        match self.state() {
            State::Draft => true,
            State::Queued => self.phase.doubt().is_none(),
            State::Rejected | State::Failed => {
                self.replacement.is_none() && !self.submission.is_pruned()
            }
            State::Cancelled => self.store.as_ref().is_some_and(|it| it.is_cancelled_by_store),
            State::Sending | State::Shipped | State::Unknown => false,
        }
    }

    /// Every tracking number that its store may have been given.
    pub(super) fn numbers_ever(&self) -> Vec<String> {
        let told = self.store.iter().flat_map(|link| link.told.clone());
        self.bookings().flat_map(Booking::numbers_to_tell).chain(told).collect()
    }

    fn fulfilment_in(&self, link: &Link, theirs: &StoreOrder) -> Option<Share> {
        let numbers = self.numbers_ever();
        // A merchant may change the number on shiponce's fulfilment, or complete an order on seeing its label.
        let is_own =
            |it: &&Fulfilment| it.has_any_of(&numbers) || link.fulfilment.as_ref() == Some(&it.id);
        let own = theirs.fulfilments.iter().find(is_own).map(|it| it.id.clone());
        let may_be_ours = link.has_written || self.shipment().is_some();
        (own.is_some() || (theirs.standing == Standing::Completed && may_be_ours))
            .then_some(Share::Fulfilled(own))
    }
}

pub(super) fn share_out(theirs: &StoreOrder, ours: &[Order]) -> Shares {
    let mut pool = theirs.parts.clone();
    let mut each: Vec<_> = ours.iter().map(|_| Share::Nothing).collect();
    let mut claims: Vec<_> = ours
        .iter()
        .enumerate()
        .filter_map(|(at, it)| Some((at, it, it.store.as_deref()?)))
        .collect();
    // An order that may have a label comes first, and one that was given up comes last.
    claims.sort_by_key(|(_, order, _)| (order.follows_store(), order.state() == State::Cancelled));

    let mut homes = Vec::new();
    for &(index, order, link) in &claims {
        if let Some(fulfilled) = order.fulfilment_in(link, theirs) {
            each[index] = fulfilled;
            continue;
        }
        // The same line may leave from two places, so a part that another order ships is left to that one.
        let is_free = |part: &Part| {
            let ships_it = |(_, other, its): &(usize, &Order, &Link)| {
                its.part_id == part.id && other.state() != State::Cancelled
            };
            part.id == link.part_id || !claims.iter().any(ships_it)
        };
        // An order that could not be read has no lines yet, and stands for whatever there turns out to be.
        let is_wanted = |line: &Line| link.covers.is_empty() || link.covers.contains_key(&line.id);
        let home = (pool.iter().position(|part| part.id == link.part_id))
            .or_else(|| pool.iter().position(|it| is_free(it) && it.lines.iter().any(is_wanted)));
        let Some(home) = home else {
            // Its fulfilment's number was changed before any read had shown that fulfilment.
            if link.fulfilment.is_none() && !link.told.is_empty() && !theirs.fulfilments.is_empty()
            {
                each[index] = Share::Fulfilled(None);
            }
            continue;
        };
        let mut wanted =
            if link.covers.is_empty() { quantities(&pool[home]) } else { link.covers.clone() };
        let mut share = Part { lines: vec![], ..pool[home].clone() };
        take(&mut pool[home], &mut wanted, &mut share);
        if order.follows_store() {
            homes.push((index, home));
        } else {
            let free = pool.iter_mut().filter(|part| is_free(part));
            free.for_each(|part| take(part, &mut wanted, &mut share));
        }
        each[index] = Share::Lines(share.into());
    }
    // What has been added to a part joins the first order that can still change.
    for (index, home) in homes {
        if let Share::Lines(share) = &mut each[index] {
            let mut all = quantities(&pool[home]);
            take(&mut pool[home], &mut all, share);
            let place =
                |line: &Line| theirs.parts[home].lines.iter().position(|it| it.id == line.id);
            share.lines.sort_by_key(place);
        }
    }
    for share in &mut each {
        if matches!(share, Share::Lines(part) if part.lines.is_empty()) {
            *share = Share::Nothing;
        }
    }
    pool.retain(|part| !part.lines.is_empty());
    Shares { each, rest: pool }
}

/// Moves as much of `wanted` as there is from one part to another.
fn take(from: &mut Part, wanted: &mut BTreeMap<String, u32>, to: &mut Part) {
    for line in &mut from.lines {
        let Some(wanted) = wanted.get_mut(&line.id).filter(|it| **it > 0) else { continue };
        let quantity = line.quantity.min(*wanted);
        (*wanted, line.quantity) = (*wanted - quantity, line.quantity - quantity);
        to.hold = to.hold.take().or(from.hold.clone());
        match to.lines.iter_mut().find(|it| it.id == line.id) {
            Some(known) => known.quantity = known.quantity.saturating_add(quantity),
            None => to.lines.push(Line { quantity, ..line.clone() }),
        }
    }
    from.lines.retain(|line| line.quantity > 0);
}

/// How many a part has of each line, by the line's id.
pub(super) fn quantities(part: &Part) -> BTreeMap<String, u32> {
    let mut all = BTreeMap::<_, u32>::new();
    for line in &part.lines {
        let total = all.entry(line.id.clone()).or_default();
        *total = total.saturating_add(line.quantity);
    }
    all
}
