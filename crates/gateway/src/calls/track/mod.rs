//! Asks where parcels are.

mod answer;
mod time;

use std::{
    collections::BTreeMap,
    num::{NonZeroU32, NonZeroUsize},
};

use serde::Deserialize;
use serde_json::Value;
use shiponce_domain::{Journey, ShippingError, TrackedParcel, TrackingLimits};
use url::form_urlencoded;

use self::answer::{Statuses, TrackShape, https_link};
use crate::{
    ConfigError,
    account::{Account, unsendable},
    classify::{CallKind, Passed, Then},
    section::{Call, Section, Sections},
    template::{Given, Scope, Variable},
};

pub(super) const SECTIONS: [Section; 1] = [TRACK];
const TRACK: Section = Section {
    outcomes: &[Then::Nothing],
    may_reshape: true,
    ..Section::new(
        "track",
        CallKind::Read,
        Scope::only(&[
            Given::SHIPMENT_ID,
            Given::TRACKING_NUMBER,
            Given::TRACKING_NUMBERS,
            CARRIER,
            REQUEST_ID,
        ]),
    )
};
/// For a reseller, the carrier behind it.
const CARRIER: Given = Given::text("shipment.carrier", "CARRIER");
const REQUEST_ID: Given = Given::text("request_id", "REQUEST-ID");
/// Where the link to a carrier's page has the tracking number.
const NUMBER_IN_PAGE: &str = "{shipment.tracking_number}";
const MOST_PARCELS_PER_CALL: usize = 200;

pub(crate) struct Tracker {
    call: Call<TrackShape>,
    pub(crate) limits: TrackingLimits,
    pub(crate) has_own_credentials: bool,
    /// By the start of a service's code.
    pages: BTreeMap<String, String>,
    carriers: Vec<String>,
    statuses: Statuses,
}

/// `[track]` asks where parcels are. It has the keys below besides those of every call.
///
/// ```toml
/// [track]
/// method = "POST"
/// path = "/tracking"
/// parcels_per_call = 30
/// body = { numbers = "{shipment.tracking_numbers}" }
/// page = "https://carrier.example/track?n={shipment.tracking_number}"
/// rules = [{ status = 404, when = { at = "/code", is = ["unknown_number"] }, then = "nothing" }]
/// statuses = { in_transit = ["PU", "AR"], delivered = ["DL"], exception = ["DE"] }
///
/// [track.answer]
/// each = "/parcels"
/// tracking_number = "/number"
/// events = { each = "/scans", at = "/time", code = "/code", description = "/text", place = ["/city", "/country"] }
/// ```
///
/// The request has `shipment.id`, `shipment.tracking_number`, the list `shipment.tracking_numbers`,
/// `shipment.carrier`, a random `request_id` of 32 characters, and `values`.
#[derive(Deserialize)]
struct TrackFile {
    /// From 1, the default, to 200. Above 1, the request names its parcels only by
    /// `shipment.tracking_numbers`, and the answer needs `tracking_number`.
    parcels_per_call: Option<NonZeroUsize>,
    /// The most polls in a minute.
    calls_per_minute: Option<NonZeroU32>,
    /// With `true`, the carrier wants separate credentials for tracking, and the account does not
    /// track without them.
    #[serde(default)]
    own_credentials: bool,
    /// For a reseller. `shipment.carrier` is the longest of these that the service's code begins
    /// with, or else that code up to its first `_`, `/` or `:`.
    #[serde(default)]
    carriers: Vec<String>,
    /// The `https` link to the carrier's page about a parcel.
    page: Option<String>,
    /// The same, for the services whose codes start with a given text.
    #[serde(default)]
    page_for: BTreeMap<String, String>,
    /// The carrier's codes for each tracking status. A code under `unknown` means nothing, and
    /// hides any coarser code.
    statuses: Statuses,
}

const OWN_KEYS: [&str; 7] = [
    "parcels_per_call",
    "calls_per_minute",
    "own_credentials",
    "carriers",
    "page",
    "page_for",
    "statuses",
];

impl Tracker {
    pub(super) fn compile(sections: &mut Sections<'_>) -> Result<Option<Self>, ConfigError> {
        let file: Option<TrackFile> = sections.take_keys(TRACK, &OWN_KEYS)?;
        let Some((file, call)) = file.zip(sections.optional::<TrackShape>(TRACK)?) else {
            return Ok(None);
        };
        let refuse = |key: &str, cause: &str| Err(ConfigError::new(key, cause));
        let uses = |given| call.uses.has(&Variable::Given(given));
        let per_call = file.parcels_per_call.unwrap_or(NonZeroUsize::MIN);
        if per_call.get() > MOST_PARCELS_PER_CALL {
            return refuse("track.parcels_per_call", "must be at most 200");
        }
        let is_about_one = [Given::SHIPMENT_ID, Given::TRACKING_NUMBER, CARRIER].map(uses);
        if per_call.get() > 1 && (is_about_one.contains(&true) || !call.answer.names_its_parcels())
        {
            let cause = "needs a request that names its parcels only by \
                         {shipment.tracking_numbers}, and an answer.tracking_number";
            return refuse("track.parcels_per_call", cause);
        }
        if ![Given::SHIPMENT_ID, Given::TRACKING_NUMBER, Given::TRACKING_NUMBERS]
            .map(uses)
            .contains(&true)
        {
            return refuse("track", "must name the parcel, such as by {shipment.tracking_number}");
        }
        if !call.answer.has_codes() {
            return refuse("track.answer", "needs `code` or `events`, to find the status");
        }
        let mut pages = file.page_for;
        pages.extend(file.page.map(|page| (String::new(), page)));
        for (service, page) in &pages {
            if !page.contains(NUMBER_IN_PAGE)
                || https_link(&page.replace(NUMBER_IN_PAGE, "1")).is_none()
            {
                let key =
                    if service.is_empty() { "page".into() } else { format!("page_for.{service}") };
                return refuse(
                    &format!("track.{key}"),
                    &format!("must be an https link with {NUMBER_IN_PAGE} in it"),
                );
            }
        }
        let limits = TrackingLimits::new(per_call, file.calls_per_minute);
        let (has_own_credentials, statuses) = (file.own_credentials, file.statuses);
        Ok(Some(Self {
            call,
            limits,
            has_own_credentials,
            pages,
            carriers: file.carriers,
            statuses,
        }))
    }

    pub(crate) fn page(&self, parcel: &TrackedParcel) -> Option<String> {
        let service = parcel.service.as_deref().unwrap_or_default();
        // In this order, the last that fits is the longest.
        let (_, page) = self.pages.iter().rfind(|(start, _)| service.starts_with(*start))?;
        let number: String =
            form_urlencoded::byte_serialize(parcel.tracking_number.as_bytes()).collect();
        https_link(&page.replace(NUMBER_IN_PAGE, &number.replace('+', "%20")))
    }

    pub(crate) async fn track(
        &self,
        account: &Account,
        parcels: &[TrackedParcel],
    ) -> Result<Vec<Journey>, ShippingError> {
        let first = parcels.first().filter(|_| parcels.len() <= self.limits.parcels_per_call.get());
        let first = first.ok_or_else(|| unsendable("a call cannot ask about that many parcels"))?;
        let numbers = || parcels.iter().map(|parcel| parcel.tracking_number.as_str());
        let givens = [
            (Given::SHIPMENT_ID, first.shipment_id.as_str().into()),
            (Given::TRACKING_NUMBER, first.tracking_number.as_str().into()),
            (Given::TRACKING_NUMBERS, Value::from_iter(numbers())),
            (REQUEST_ID, uuid::Uuid::new_v4().simple().to_string().into()),
        ];
        let carrier = first.service.as_deref().map(|it| (CARRIER, self.carrier_of(it).into()));
        let heard = account.call_with(&self.call, givens.into_iter().chain(carrier)).await?;
        if matches!(heard.passed, Passed::NothingFound) {
            return Ok(numbers().map(Journey::new).collect());
        }
        heard.read(|json, _| self.call.answer.read(json, &first.tracking_number, &self.statuses))
    }

    /// The longest of the profile's `carriers` that a service's code begins with, or else its first word.
    fn carrier_of<'a>(&'a self, service: &'a str) -> &'a str {
        let listed = self.carriers.iter().filter(|carrier| service.starts_with(*carrier));
        let first_word = service.split(['_', '/', ':']).next().unwrap_or_default();
        listed.max_by_key(|carrier| carrier.len()).map_or(first_word, String::as_str)
    }
}
