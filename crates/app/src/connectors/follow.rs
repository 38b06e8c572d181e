//! The edit by which an order follows what its store says.

use super::sighting::{Age, Sighting};
use crate::order::{
    Effort, State,
    attention::Reason,
    edit::Edit,
    event::Event,
    history::Action,
    link::{Link, Obstacle},
    phase::Phase,
};

/// The order has changed in a way that the read did not reckon with, so the store must be read again.
pub(super) struct Outdated;

impl Edit<'_> {
    /// `was_following` is what the order's share was worked out for.
    pub(super) fn follow_store(
        &mut self,
        seen: &Sighting,
        was_following: bool,
    ) -> Result<(), Outdated> {
        let Some(before) = self.store.clone() else { return Ok(()) };
        let is_overtaken = seen.read_at < before.read_at && before.read_at <= self.now;
        if is_overtaken || was_following != self.follows_store() {
            return Err(Outdated);
        }
        let mut link = Link {
            url: seen.url.clone().or(before.url.clone()),
            seen: seen.facts(&before.seen),
            obstacle: seen.obstacle.clone(),
            fulfilment: seen.fulfilment.clone().or(before.fulfilment.clone()),
            is_unwatched: seen.is_unwatched,
            ..*before.clone()
        };
        if let Some((placed_at, age)) = seen.placed.filter(|_| link.placed_at.is_none()) {
            link.placed_at = Some(placed_at);
            link.buys_itself = seen.is_unwatched && age == Age::New;
            link.goes_on = link.buys_itself;
            if age == Age::Restored {
                self.raise(Reason::Restored);
            }
        }
        if link != *before {
            link.read_at = seen.read_at;
        }
        let is_news = link != *before || link.is_behind();
        self.store = Some(link.into());
        if was_following && is_news {
            self.take_over(seen);
        } else if !was_following {
            self.hear_too_late(&before);
        }
        Ok(())
    }

    /// For an order that has no label and cannot get one just now.
    fn take_over(&mut self, seen: &Sighting) {
        let (state, is_restored) = (self.state(), self.attention.contains(&Reason::Restored));
        let Some(link) = self.store.as_deref() else { return };
        match &link.obstacle {
            Some(_) if state == State::Cancelled => return,
            // A draft from a backup may have a label, so it cannot be called cancelled.
            Some(Obstacle::Over(_)) if !is_restored => return self.cancel_for_store(),
            _ => {}
        }
        let applied = if self.submission.is_pruned() { &<_>::default() } else { &link.applied };
        let details = self.submission.read_details().unwrap_or_default();
        let details = seen.update(details, applied);
        let details = self.world.directory.reader().normalise_draft(&details).unwrap_or(details);
        let Ok(stored) = details.to_stored() else { return };
        let is_changed = link.seen.differ_in_substance(applied)
            && self.submission.details.as_ref() != Some(&stored.json);
        let hold = link.obstacle.as_ref().map(Obstacle::cause);

        let news = match state {
            State::Draft => None,
            State::Cancelled => Some("the store reopened the order".into()),
            _ if is_changed => Some("the order was changed in the store".into()),
            State::Queued => hold,
            _ => None,
        };
        let stays = state != State::Draft && news.is_none();
        let Some(link) = self.store.as_deref_mut() else { return };
        let (items, method) = (link.applied.items.clone(), link.applied.method.clone());
        link.applied = link.seen.clone();
        if let Some(goods) = seen.goods.clone() {
            (link.part_id, link.covers) = (goods.part_id, goods.covers);
            link.shipping_line = goods.shipping_line;
        }
        if stays {
            (link.applied.items, link.applied.method) = (items, method);
            return;
        }
        // A hold only interrupts what somebody asked for. After a change, that is no longer what is bought.
        link.goes_on |= state == State::Queued;
        if is_changed {
            link.goes_on = link.buys_itself && !link.is_edited;
        }
        link.is_cancelled_by_store = false;
        let (goes_on, was_queued) = (link.goes_on && !is_restored, link.was_queued);

        if let Some(news) = news {
            self.stop_buying();
            self.note(Action::Store, format!("{news}, so it is a draft"));
        }
        self.submission.set_details(stored);
        let (draft, route) = self.assess(&*self.world.directory, &details);
        (self.phase, self.route) = (Phase::Draft(draft), route);
        let is_queued =
            goes_on && self.queue_draft(&details, "the store's order was queued").is_ok();
        if is_changed && was_queued && !is_queued {
            self.raise(Reason::StoreChanged);
        }
    }

    /// Leaves the current key, which has certainly bought nothing, so that a draft can begin afresh.
    fn stop_buying(&mut self) {
        self.keys.outdate();
        if self.keys.frozen.is_some() || self.keys.is_finished {
            self.keys.take_next();
        }
        self.keys.last_outdated = self.keys.last_outdated.min(self.keys.current.get() - 1);
        self.effort = Effort { attempts_used: 0, ages_from: None, ..self.effort };
        (self.is_withdrawn, self.reason) = (false, None);
    }

    /// For an order that has a label, may have one, or was given up here.
    fn hear_too_late(&mut self, before: &Link) {
        let Some(link) = self.store.as_deref() else { return };
        let new_obstacle = link.obstacle.as_ref().filter(|_| link.obstacle != before.obstacle);
        let is_changed = link.seen.differ_in_substance(&before.seen);
        let news = (new_obstacle.map(Obstacle::cause))
            .or(is_changed.then(|| "the order was changed in the store".into()));
        let (is_over, is_unblocked) =
            (link.is_over(), link.obstacle.is_none() && before.obstacle.is_some());
        if let Some(news) = news.filter(|_| self.state() != State::Cancelled) {
            self.note(Action::Store, news);
            self.raise(Reason::StoreChanged);
        }
        if is_over && self.state() == State::Queued {
            self.cancel_for_store();
        }
        if is_unblocked {
            self.emit(Event::StoreUnblocked);
        }
    }
}
