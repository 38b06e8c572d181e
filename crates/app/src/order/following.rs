//! Which of an order's parcels are followed, and what a poll does to the order.

use jiff::{Timestamp, tz::Offset};
use shiponce_domain::{Date, TrackedParcel, TrackingStatus};

use super::{
    attention::Reason,
    booking::{Booking, RefundState, ShipmentName, VoidState, is_same_number},
    edit::Edit,
    event::Event,
    model::Order,
    tracking::{Outlook, Parcel, Sighting, Tracking},
};

impl Order {
    /// The tracking of the shipment that ships it.
    pub(crate) fn tracking(&self) -> Option<&Tracking> {
        self.shipment()?.tracking.as_ref()
    }

    pub(crate) fn tracking_status(&self) -> Option<TrackingStatus> {
        self.tracking()?.status()
    }

    /// The parcels that are to be polled. A voided label's are, for as long as a scan would cost its refund.
    pub(crate) fn followed(&self) -> impl Iterator<Item = (&Booking, &Tracking, &Parcel)> {
        let awaits_refund = |it: &&Booking| {
            it.void.as_ref().is_some_and(|void| void.refund == Some(RefundState::Pending))
        };
        let bookings = self.live().chain(self.voided.iter().filter(awaits_refund));
        let tracked = bookings.filter_map(|it| Some((it, it.tracking.as_ref()?)));
        tracked.flat_map(|(booking, tracking)| {
            let on_their_way = tracking.parcels.iter().filter(|it| !it.status.is_final());
            on_their_way.map(move |parcel| (booking, tracking, parcel))
        })
    }
}

impl Edit<'_> {
    /// How the tracking of a new shipment begins, unless its account does not track.
    pub(super) fn new_tracking(&self, booking: &Booking) -> Option<Tracking> {
        let terms = self.world.directory.terms(&booking.name.account)?;
        terms.rules.track_every.and(terms.gateway.tracking_limits().ok())?;
        // A shipment that is found late may have been scanned already.
        let its_request =
            self.keys.frozen.as_ref().filter(|_| booking.key == Some(self.keys.current));
        let today = Offset::UTC.to_datetime(Timestamp::from_microsecond(self.now.0).ok()?).date();
        let until = |day: Date| day.duration_since(today).try_into().ok();
        Some(Tracking {
            parcels: Vec::new(),
            service: booking.service.as_deref().or(terms.gateway.usual_service()).map(Into::into),
            bought_at: its_request.map_or(self.created_at, |frozen| frozen.first_sent_at),
            ships_at: self.now + booking.ship_date.and_then(until).unwrap_or_default(),
        })
    }

    /// Adds a parcel to a shipment's tracking for each number that the shipment has gained.
    pub(super) fn follow_parcels(&mut self, name: &ShipmentName) {
        let terms = self.world.directory.terms(&name.account);
        let Some(booking) = self.find_live_mut(name) else { return };
        let numbers = booking.numbers_of_parcels();
        let Some(Tracking { parcels, service, .. }) = &mut booking.tracking else { return };
        for number in numbers {
            if parcels.iter().any(|known| is_same_number(&known.number, &number)) {
                continue;
            }
            let asked = TrackedParcel::new(&name.id, &number, service.as_deref());
            let url = terms.and_then(|terms| terms.gateway.tracking_page(&asked));
            let (status, outlook) = (TrackingStatus::PreTransit, Outlook { url, ..<_>::default() });
            parcels.push(Parcel { number, status, is_stalled: false, outlook });
        }
    }

    /// Takes in an answered poll. It changes nothing unless the parcel has a new status, or has
    /// stalled or moved on again.
    pub(crate) fn see_parcel(&mut self, name: &ShipmentName, number: &str, sighting: &Sighting) {
        let now = self.world.clock.at_least(self.world.policy().quiet_period);
        let (before, is_return) = (self.tracking_status(), self.submission.is_return);
        let Order { phase, duplicates, voided, .. } = &mut **self;
        let own = phase.shipped_mut().map(|shipped| &mut shipped.booking);
        let booking = own.into_iter().chain(duplicates).chain(voided).find(|it| it.name == *name);
        let Some(booking) = booking else { return };
        let is_void = booking.void_state() == Some(VoidState::Done);
        let Some(Tracking { parcels, ships_at, .. }) = &mut booking.tracking else { return };
        let Some(parcel) = parcels.iter_mut().find(|parcel| parcel.number == number) else {
            return;
        };
        let old = parcel.clone();
        parcel.see(sighting, *ships_at, now);
        // Nobody expects a voided label to move, and a customer may never use a return label.
        let is_unused_return = is_return && parcel.status == TrackingStatus::PreTransit;
        parcel.is_stalled &= !is_void && !is_unused_return;

        // A reason that was dismissed comes back only when it happens anew.
        let has_moved = parcel.status != old.status;
        let is_new = |it: &Reason| if *it == Reason::Stalled { !old.is_stalled } else { has_moved };
        let troubles = parcel.troubles().filter(is_new);
        if self.is_own(name) {
            troubles.for_each(|reason| self.raise(reason));
        } else if is_void && old.status == TrackingStatus::PreTransit && has_moved {
            self.raise(Reason::VoidedLabelUsed);
        }
        if self.tracking_status() != before {
            self.emit(Event::TrackingChanged);
        }
    }
}
