//! Where an answer keeps each parcel's status and events, and what the carrier's codes mean.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use shiponce_domain::{Journey, TrackingEvent, TrackingStatus};
use url::Url;

use super::time;
use crate::{
    json::{Condition, Json, LONGEST_NAME, Pointer},
    one_or_more::OneOrMore,
};

const LONGEST_TEXT: usize = 2048;
/// A parcel with more events than this has its answer refused.
const MOST_EVENTS: usize = 2000;

/// Where the answer of `track` keeps its parcels. An answer without a status or events is a failure
/// unless it says "not found", so a changed API cannot make parcels look stalled.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TrackShape {
    /// The parcels. Without it, the whole answer is about one. The other pointers start at a parcel.
    each: Option<Pointer>,
    /// The parcel's number. Without it, the answer is about the parcel that was asked for.
    tracking_number: Option<Pointer>,
    /// A condition that holds for a parcel that the carrier does not know yet.
    not_found: Option<Condition>,
    /// The carrier's summary. Of several pointers, the first whose code is in `statuses` counts.
    /// Without a known summary, the status is that of the latest known event, and a delivery after
    /// `returning` is `returned`.
    #[serde(default)]
    code: OneOrMore<Pointer>,
    /// A day or a time.
    estimated_delivery: Option<Pointer>,
    /// A link, which is dropped unless it is `https`.
    url: Option<Pointer>,
    /// The parcel's [events](#tracking-events).
    events: Option<EventShape>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EventShape {
    /// The list of events. The other pointers start at an event.
    each: Pointer,
    /// Its time, in ISO 8601 or in seconds since 1970.
    at: Pointer,
    /// The time of day, for a carrier that gives it apart from the day.
    time: Option<Pointer>,
    /// The offset from UTC, for a carrier that gives it apart.
    offset: Option<Pointer>,
    /// Its code, or several pointers to codes.
    code: OneOrMore<Pointer>,
    /// The carrier's words for it.
    description: Option<Pointer>,
    /// Pointers to the parts of its place, which are joined by commas.
    #[serde(default)]
    place: OneOrMore<Pointer>,
}

/// What each code means. One that is listed as `unknown` means nothing, and hides any coarser code.
#[derive(Deserialize)]
#[serde(try_from = "BTreeMap<String, Vec<String>>")]
pub(super) struct Statuses(HashMap<String, Option<TrackingStatus>>);

impl TrackShape {
    pub(super) fn names_its_parcels(&self) -> bool {
        self.tracking_number.is_some()
    }

    pub(super) fn has_codes(&self) -> bool {
        !self.code.is_empty() || self.events.is_some()
    }

    /// The error completes "the carrier's answer …".
    pub(super) fn read(
        &self,
        answer: Json<'_>,
        asked: &str,
        statuses: &Statuses,
    ) -> Result<Vec<Journey>, String> {
        let parcels = self.each.as_ref().map_or(Some(vec![answer]), |each| answer.each(each));
        let journeys =
            parcels.into_iter().flatten().filter_map(|it| self.journey(it, asked, statuses));
        let journeys: Vec<_> = journeys.collect();
        // To take this for "not found yet" would make every parcel look stalled.
        if journeys.is_empty() { Err("says nothing about any parcel".into()) } else { Ok(journeys) }
    }

    /// `None` for an entry that has neither a status nor events, as an error about one parcel has.
    fn journey(&self, parcel: Json<'_>, asked: &str, statuses: &Statuses) -> Option<Journey> {
        let mut journey = match &self.tracking_number {
            Some(at) => Journey::new(&parcel.at(at)?.name(LONGEST_NAME)?),
            None => Journey::new(asked),
        };
        if self.not_found.as_ref().is_some_and(|condition| condition.holds_in(parcel)) {
            return Some(journey);
        }
        let summary = statuses.read(parcel, &self.code);
        let events = self.events.as_ref().and_then(|shape| shape.read_all(parcel, statuses));
        if summary.is_none() && events.is_none() {
            return None;
        }
        journey.status = summary.and_then(|(_, status)| status);
        journey.events = events.unwrap_or_default();
        journey.estimated_delivery =
            text(parcel, self.estimated_delivery.as_ref()).and_then(|it| time::day(&it));
        journey.url = text(parcel, self.url.as_ref()).and_then(|it| https_link(&it));
        Some(journey)
    }
}

impl EventShape {
    /// Oldest first. An event without a readable time is left out, and `None` means that none has one.
    fn read_all(&self, parcel: Json<'_>, statuses: &Statuses) -> Option<Vec<TrackingEvent>> {
        let listed = parcel.each(&self.each).filter(|all| all.len() <= MOST_EVENTS)?;
        let mut events: Vec<_> = listed.iter().filter_map(|it| self.read(*it, statuses)).collect();
        // Events at the same time keep their sequence, whichever way the carrier lists them.
        if events.first().map(|it| it.at) > events.last().map(|it| it.at) {
            events.reverse();
        }
        events.sort_by_key(|event| event.at);
        (listed.is_empty() || !events.is_empty()).then_some(events)
    }

    fn read(&self, json: Json<'_>, statuses: &Statuses) -> Option<TrackingEvent> {
        let [at, time, offset, description] =
            [Some(&self.at), self.time.as_ref(), self.offset.as_ref(), self.description.as_ref()]
                .map(|pointer| text(json, pointer));
        let (at, is_time_exact) = time::instant(&at?, time.as_deref(), offset.as_deref())?;
        let (code, status) = statuses.read(json, &self.code).unzip();
        let place: Vec<_> = self.place.iter().filter_map(|part| text(json, Some(part))).collect();
        let texts = [code.as_deref(), description.as_deref(), Some(&*place.join(", "))];
        let mut event = TrackingEvent::new(at.into(), status.flatten(), texts);
        event.is_time_exact = is_time_exact;
        Some(event)
    }
}

impl Statuses {
    /// The first of the codes there that is listed, with its meaning, or else the first of all.
    fn read(&self, json: Json<'_>, at: &[Pointer]) -> Option<(String, Option<TrackingStatus>)> {
        let mut codes = at.iter().filter_map(|pointer| text(json, Some(pointer)));
        let listed = codes.clone().find_map(|code| self.0.get(&code).map(|status| (code, *status)));
        listed.or_else(|| Some((codes.next()?, None)))
    }
}

impl TryFrom<BTreeMap<String, Vec<String>>> for Statuses {
    type Error = String;

    fn try_from(lists: BTreeMap<String, Vec<String>>) -> Result<Self, String> {
        let mut meanings = HashMap::new();
        for (name, codes) in lists {
            let status = (name != "unknown").then(|| name.parse::<TrackingStatus>()).transpose();
            let status =
                status.map_err(|error| format!("{name:?} {} or unknown", error.cause()))?;
            for code in codes {
                if meanings.insert(code.trim().to_owned(), status).is_some() {
                    return Err(format!("lists the code {code:?} twice"));
                }
            }
        }
        Ok(Self(meanings))
    }
}

fn text(json: Json<'_>, at: Option<&Pointer>) -> Option<String> {
    Some(json.at(at?)?.name(LONGEST_TEXT)?.trim().into())
}

/// People click on it, so it must not be able to run a script, or to pass for another host.
pub(super) fn https_link(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    (url.scheme() == "https" && url.username().is_empty() && url.password().is_none())
        .then(|| url.into())
}
