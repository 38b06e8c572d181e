//! The shape of a profile's TOML, apart from the sections for its calls.

use std::{collections::BTreeMap, fmt::Display, num::NonZeroU32, str::FromStr, time::Duration};

use jiff::{Span, civil::Date};
use serde::{Deserialize, Deserializer, de::Error};
use shiponce_domain::{Currency, refuse_minutes_or_months};
use toml::{Table, Value};

use super::{
    defaults::{AddressFile, ParcelFile},
    modes::ModesFile,
};
use crate::{
    account::Auth,
    classify::ErrorShape,
    destinations::Destinations,
    section::CallFile,
    settings::TokenShape,
    template::{Conventions, ReferenceRules},
};

/// A profile is a TOML file with the keys below, and a section for each kind of call. A bad profile
/// is refused at start-up, with the file, the key and the cause. An unknown key is an error.
///
/// `extends = "NAME"` starts from a bundled profile. Tables are merged with that profile's. Other
/// values are replaced, and so is a table with `$each`, `$value`, `$map` or `$jq`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProfileFile {
    /// It is stored with each request that is sent. Renaming the profile stops the orders that were
    /// sent under the old name, unless `former_names` lists it.
    pub(super) name: String,
    /// Earlier names, whose orders this profile may finish.
    #[serde(default)]
    pub(super) former_names: Vec<String>,
    /// Every call's path goes below it. An account's `url` replaces all of it, path included.
    pub(super) base_url: Option<String>,
    /// The country of checkout's postal codes, and of an address that names none.
    pub(super) country: String,
    /// The currency of checkout's fees, and of a customs value that names none.
    #[serde(deserialize_with = "parsed")]
    pub(super) currency: Currency,
    /// The carrier's own codes, such as `{ GBP = "UKL" }`. They apply to requests and answers.
    #[serde(default)]
    pub(super) currency_codes: BTreeMap<String, String>,
    /// `"home"`, `"abroad"` or `"anywhere"`. Elsewhere there is no rate, and an order is a 422. A
    /// request that sends no country serves only the home country.
    pub(super) destinations: Option<Destinations>,
    /// Where a purchase sends the order's [items](#items).
    #[serde(default)]
    pub(super) items: ItemsFile,
    /// How the carrier wants [addresses and text](#addresses-and-text).
    #[serde(default)]
    pub(super) conventions: Conventions,
    /// The same, for the services whose codes start with a given text.
    #[serde(default)]
    pub(super) conventions_for: BTreeMap<String, Conventions>,
    /// With `true`, the call `rates` prices every order that has the fields it needs.
    #[serde(default)]
    pub(super) prefer_rates: bool,
    /// The zone of `{today}`, such as `"+09:00"`. The default is UTC.
    pub(super) utc_offset: Option<String>,
    /// The policy for a purchase whose answer was lost. `resend` needs `key_retention`, and
    /// `reconcile` and `lookup` need `[lookup]`. If you are unsure, choose `hold`.
    pub(super) on_doubt: String,
    /// How long the carrier remembers the `{idempotency_key}`, `{reference}` or `{uuid}` of a
    /// purchase.
    #[serde(default, deserialize_with = "retention")]
    pub(super) key_retention: Option<Duration>,
    /// A cap on checkout's quotes in each process, so that checkout cannot spend the quota that
    /// labels need.
    pub(super) quotes_per_minute: Option<NonZeroU32>,
    /// What the account allows in a minute, of all calls together.
    pub(super) calls_per_minute: Option<NonZeroU32>,
    /// The same cap as `quotes_per_minute`, for an hour.
    pub(super) quotes_per_hour: Option<NonZeroU32>,
    /// What the account allows in an hour. Quotes get at most half of it.
    pub(super) calls_per_hour: Option<NonZeroU32>,
    /// Whether checkout reuses prices by default.
    #[serde(default)]
    pub(super) cache_quotes: bool,
    /// How to tell a [test account from a live one](#test-and-live).
    #[serde(default)]
    pub(super) modes: ModesFile,
    /// A title for each service's code, for customers to see, such as `{ 03 = "UPS Ground" }`.
    #[serde(default)]
    pub(super) services: BTreeMap<String, String>,
    /// How the carrier wants its [token](#authentication).
    pub(super) auth: Auth,
    /// A [further token](#a-second-token) that some calls need.
    pub(super) second_token: Option<SecondTokenFile>,
    /// The `Accept` header for downloading a label. The default is `*/*`.
    pub(super) label_accept: Option<String>,
    /// Where a failing answer has its [message and code](#errors).
    #[serde(default)]
    pub(super) error: ErrorShape,
    /// The [deadlines](#timeouts) of calls.
    #[serde(default)]
    pub(super) timeouts: Timeouts,
    /// How the order id is [written for the carrier](#references).
    #[serde(default)]
    pub(super) reference: ReferenceRules,
    /// Your own constants, for `{values.…}`. `values.from` is the origin of an order that names
    /// none, and `values.units` overrules `{units}`.
    #[serde(default)]
    pub(super) values: Table,
    /// The parcel for checkout's fee, and for what an order leaves out. It takes a parcel's fields,
    /// such as `grams`, `pounds` or `length_in`.
    #[serde(default)]
    pub(super) default_parcel: ParcelFile,
    /// The address fields, other than the postal code, that the carrier needs for checkout's fee.
    #[serde(default)]
    pub(super) quote_address: AddressFile,
    /// The same for one country, as in `quote_address_in.CA`.
    #[serde(default)]
    pub(super) quote_address_in: BTreeMap<String, AddressFile>,
    /// Fields that an order may have though they are not sent, such as `["to.email", "item.sku"]`.
    /// The service, the origin and the parcels cannot be ignored.
    #[serde(default)]
    pub(super) ignores: Vec<String>,
}

/// A token that some calls need beside the access token. Its own call carries the access token.
///
/// ```toml
/// [second_token]
/// header = "X-Payment-Token"
/// lasts = "8h"
/// sent_with = ["ship", "void"]
/// call = { method = "POST", path = "/payments", body = { account = "{values.account}" }, answer = { token = "/token" } }
/// ```
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SecondTokenFile {
    /// The header that carries it.
    pub(super) header: String,
    /// How long it is valid.
    #[serde(deserialize_with = "duration")]
    pub(super) lasts: Duration,
    /// The calls that need it.
    pub(super) sent_with: Vec<String>,
    /// The call that asks for it. `answer.token` points to the token.
    pub(super) call: CallFile<TokenShape>,
}

/// Buying a label can take a minute or more, so most carriers need a longer `shipment`.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Timeouts {
    /// The whole of a quote. The default is `"2s"`.
    #[serde(deserialize_with = "duration")]
    pub(crate) quote: Duration,
    /// Connecting, for a quote. The default is `"1s"`.
    #[serde(deserialize_with = "duration")]
    pub(crate) quote_connect: Duration,
    /// The whole of any other call. The default is `"5s"`.
    #[serde(deserialize_with = "duration")]
    pub(crate) shipment: Duration,
    /// Connecting, for any other call. The default is `"2s"`.
    #[serde(deserialize_with = "duration")]
    pub(crate) shipment_connect: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        let [quote_connect, quote, shipment_connect, shipment] =
            [1, 2, 2, 5].map(Duration::from_secs);
        Self { quote, quote_connect, shipment, shipment_connect }
    }
}

/// Where a purchase sends the order's items. The EU is one customs area.
///
/// Where items are not sent, the request is written as if there were none, and an option that is
/// used under `"$if" = "items"` is accepted unsent. Items' weights are rounded so that they never
/// add up to more than the parcels. Items that really are heavier are a 422.
#[derive(Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ItemsFile {
    /// Only on a route that needs a customs declaration. Only there do they need a `value`. This is
    /// the default.
    #[default]
    ForCustoms,
    /// The same, and an order on such a route is a 422 without them.
    RequiredForCustoms,
    /// On every route, as for a warehouse that picks by them.
    Everywhere,
}

fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(from: D) -> Result<T, D::Error> {
    String::deserialize(from)?.parse().map_err(Error::custom)
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let span = Value::deserialize(from)?.as_str().and_then(|text| text.trim().parse::<Span>().ok());
    let duration =
        span.and_then(|span| Duration::try_from(span.to_duration(Date::ZERO).ok()?).ok());
    duration.filter(|duration| !duration.is_zero() && duration.as_secs() <= 366 * 86_400).ok_or_else(|| {
        Error::custom("must be a duration in quotes, such as \"5s\" or \"24h\", above 0 and within a year")
    })
}

fn retention<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    let value = Value::deserialize(from)?;
    refuse_minutes_or_months(value.as_str().unwrap_or_default()).map_err(Error::custom)?;
    duration(value).map(Some).map_err(|error| Error::custom(error.message()))
}
