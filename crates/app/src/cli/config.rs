//! The config file's shape. The comments on its types are what an editor shows, through the schema.

mod nearest;
mod scalar;
mod source;

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use anyhow::anyhow;
use serde::Deserialize;
use shiponce_domain::InvalidInput;
use utoipa::ToSchema;

use self::source::Source;
pub(super) use self::{
    nearest::did_you_mean,
    scalar::{Amount, Count, Percent},
};

/// The file that is read when no other is named.
pub(super) const USUAL_FILE: &str = "shiponce.toml";

/// One TOML file describes a shop: where it ships from, its carriers, its boxes, and what checkout
/// offers. It holds no secret.
///
/// A number may be in quotes, and text that is a plain number may be without them. A mistake stops
/// the command with its key, its cause and its line.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Config {
    #[serde(skip)]
    source: Source,
    /// The country of an address without one. The default is the first account's.
    pub(super) country: Option<String>,
    /// Checkout's usual parcel, and that of an order without a weight. Each part that it has
    /// replaces that of every profile.
    pub(super) default_parcel: Option<ParcelEntry>,
    /// The places that parcels are sent from, by name.
    #[serde(default)]
    pub(super) origins: BTreeMap<String, OriginEntry>,
    /// The accounts at carriers, by name. A name is lower-case letters and digits, with `-` or `_`
    /// between.
    #[serde(default)]
    pub(super) accounts: BTreeMap<String, AccountEntry>,
    /// A parcel without a size gets the first of these that holds its weight.
    #[serde(default)]
    pub(super) boxes: Vec<BoxEntry>,
    /// What a customer can choose. Of several with one name, the first that fits is used.
    #[serde(default)]
    pub(super) methods: Vec<MethodEntry>,
    /// The stores that orders come from, by name.
    #[serde(default)]
    pub(super) stores: BTreeMap<String, StoreEntry>,
    /// Turns the cache of quotes on for every account, and tunes it. Every vendor's bundled profile
    /// has it on without this.
    pub(super) checkout: Option<CheckoutEntry>,
    /// The API's tokens, by name. `shiponce token new` makes one.
    #[serde(default)]
    pub(super) tokens: BTreeMap<String, TokenEntry>,
}

/// Give the weight in one unit, or in pounds and ounces. Give all three sides or none.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ParcelEntry {
    pub(super) grams: Option<Amount>,
    pub(super) kilograms: Option<Amount>,
    pub(super) pounds: Option<Amount>,
    pub(super) ounces: Option<Amount>,
    pub(super) length_cm: Option<Amount>,
    pub(super) width_cm: Option<Amount>,
    pub(super) height_cm: Option<Amount>,
    pub(super) length_in: Option<Amount>,
    pub(super) width_in: Option<Amount>,
    pub(super) height_in: Option<Amount>,
    /// What is inside, for a carrier that asks.
    pub(super) description: Option<String>,
}

/// An address that parcels are sent from. A carrier that has no place for its `company`, `phone` or
/// `email` ships without them. Where a carrier prices nothing without the recipient's city or name,
/// and checkout knows only a postal code, those of the account's origin stand in. They never appear
/// on a label.
///
/// When a purchase is first sent, a ship date that is missing or past becomes the origin's next
/// ship day:
///
/// | The origin has | The next ship day is |
/// |---|---|
/// | A `timezone` and a `cutoff` | Today until the cutoff, and then tomorrow, but only from Monday to Friday. Holidays are not known |
/// | Only a `timezone` | Today there |
/// | Neither | Today in the profile's `utc_offset`. A carrier that needs no date is sent none |
///
/// If that date passes while the order waits, the order takes a new key with a new date, unless it
/// is in doubt.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OriginEntry {
    pub(super) name: Option<String>,
    pub(super) company: Option<String>,
    pub(super) phone: Option<String>,
    pub(super) email: Option<String>,
    pub(super) line1: Option<String>,
    pub(super) line2: Option<String>,
    pub(super) city: Option<String>,
    /// The state, province or prefecture, by its name or code.
    pub(super) region: Option<String>,
    pub(super) postal_code: Option<String>,
    /// An ISO 3166-1 code, or an English name. The default is the file's `country`.
    pub(super) country: Option<String>,
    /// Whether it is a home.
    pub(super) residential: Option<bool>,
    /// The time zone of its ship dates, such as "America/Los_Angeles". Zones come from the system's
    /// database, so a container needs `tzdata`.
    pub(super) timezone: Option<String>,
    /// A time of day, such as "15:00" or "3pm". After it, the ship date is the next day from Monday
    /// to Friday.
    pub(super) cutoff: Option<String>,
}

/// An account at a carrier. What it sets replaces the same key of its profile.
///
/// Without `[accounts]`, the settings `SHIPONCE_CARRIER`, `SHIPONCE_CARRIER_URL` and
/// `SHIPONCE_CARRIER_TOKEN` describe one account, which is called `default`. With it, those three
/// are refused. Orders remember their account by name, so when you first write `[accounts]`, **call
/// the account that you had `default`,** or let its orders settle first.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AccountEntry {
    /// A bundled profile's name, such as "ups", or a path from this file.
    pub(super) profile: String,
    /// The name of the environment variable that holds the token.
    pub(super) token_env: Option<String>,
    /// In place of `token_env`: a path from this file, to one that holds the token.
    #[schema(value_type = Option<String>)]
    pub(super) token_file: Option<PathBuf>,
    /// The variable that holds separate credentials for tracking, which FedEx needs.
    pub(super) tracking_token_env: Option<String>,
    /// Or the file that holds them.
    #[schema(value_type = Option<String>)]
    pub(super) tracking_token_file: Option<PathBuf>,
    /// In place of the profile's base URL.
    pub(super) url: Option<String>,
    /// "test" or "live". It chooses the vendor's host, states the mode where the profile cannot
    /// tell it, and must agree with the token.
    #[schema(examples("test", "live"))]
    pub(super) mode: Option<String>,
    /// Where it ships from, unless an order says. The default is the address in its profile file,
    /// or else the only origin.
    pub(super) origin: Option<String>,
    /// What to do when nobody knows whether the carrier booked. The default is `SHIPONCE_ON_DOUBT`,
    /// or else the profile's.
    #[schema(examples("hold", "lookup", "rebuy", "reconcile", "resend"))]
    pub(super) on_doubt: Option<String>,
    /// What the profile leaves to the shop, such as `account`, `service` and `label_format`.
    /// `shiponce carrier init NAME` writes a file that explains each.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub(super) values: serde_json::Map<String, serde_json::Value>,
    /// The account's home country. For a vendor's profile the default is that of its origin.
    pub(super) country: Option<String>,
    /// The currency of its rates. For a vendor's profile the default is that of its country.
    pub(super) currency: Option<String>,
    /// Goes before every order id at the carrier, for shops that share one account.
    pub(super) reference_prefix: Option<String>,
    /// The most calls of all kinds that the account allows in a minute.
    pub(super) calls_per_minute: Option<Count>,
    /// The most calls of all kinds that the account allows in an hour.
    pub(super) calls_per_hour: Option<Count>,
    /// The most quotes that checkout may ask for in a minute.
    pub(super) quotes_per_minute: Option<Count>,
    /// The most quotes that checkout may ask for in an hour.
    pub(super) quotes_per_hour: Option<Count>,
}

/// A Shopify or WooCommerce store. Its name goes before the number of each of its orders.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StoreEntry {
    /// "shopify" or "woocommerce".
    #[schema(examples("shopify", "woocommerce"))]
    pub(super) kind: String,
    /// For Shopify, `https://NAME.myshopify.com`. For WooCommerce, the shop's front page.
    pub(super) url: String,
    /// The variable that holds "key:secret". For Shopify that is "client_id:client_secret", or a permanent token.
    pub(super) token_env: Option<String>,
    /// In place of `token_env`: a path from this file, to one that holds the token.
    #[schema(value_type = Option<String>)]
    pub(super) token_file: Option<PathBuf>,
    /// "at_desk", the default, makes each order a draft. "at_once" buys those that are placed after the store is connected.
    #[schema(examples("at_desk", "at_once"))]
    pub(super) buy: Option<String>,
    /// How often it is asked for changes, from "100ms" to "1h". The default is "1m".
    pub(super) poll_every: Option<String>,
    /// The method for each of its shipping lines. A method's own name or title needs no entry.
    #[serde(default)]
    pub(super) methods: BTreeMap<String, String>,
    /// True for a development store. Only such a store is told of test labels, and it is refused beside live accounts.
    #[serde(default)]
    pub(super) test: bool,
}

/// A box, with its three sides. List the smallest first. Quotes and purchases pack alike:
///
/// | A parcel | Weighs |
/// |---|---|
/// | With a weight | That, and nothing is added |
/// | Without one, in a cart or in an order whose `items` all have one | Those items, and the empty box |
/// | Otherwise | As `default_parcel` |
///
/// | A parcel | Measures |
/// |---|---|
/// | With a size | That. Naming a `box` as well is a 422 |
/// | In an order that names a `box` | As that box, whatever its `max_grams` |
/// | That weighs as a `default_parcel` which has a size | As `default_parcel` |
/// | Otherwise | As the first box that holds its weight |
///
/// A parcel that no box holds gains the weight of the box that holds the most, and has the size of
/// `default_parcel`. If that has no size and the carrier demands one, it has the size of that box.
/// With several `parcels`, each is given its box, and the items' weight is not used.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BoxEntry {
    /// What an order gives as its `box`.
    pub(super) name: String,
    pub(super) length_cm: Option<Amount>,
    pub(super) width_cm: Option<Amount>,
    pub(super) height_cm: Option<Amount>,
    pub(super) length_in: Option<Amount>,
    pub(super) width_in: Option<Amount>,
    pub(super) height_in: Option<Amount>,
    /// The weight of the empty box, here or in another unit. It is added to the weight of a cart or
    /// of an order's items, never to a parcel's own.
    pub(super) grams: Option<Amount>,
    pub(super) kilograms: Option<Amount>,
    pub(super) pounds: Option<Amount>,
    pub(super) ounces: Option<Amount>,
    /// The most that it may weigh when it is packed. The default is any weight.
    pub(super) max_grams: Option<Count>,
}

/// A way of shipping that a customer can choose. It fits an order that is within all of its limits,
/// and what it leaves out sets no limit.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MethodEntry {
    /// What an order gives as its `method`.
    pub(super) name: String,
    /// What the customer sees.
    pub(super) title: Option<String>,
    /// It fits only parcels from these origins. An address in `from` counts as the origin that has
    /// its postal code. An order without `from` fits only if the first account has an `origin`, and
    /// no account has one that is not listed.
    pub(super) origins: Option<Vec<String>>,
    /// It fits only parcels to these countries.
    pub(super) countries: Option<Vec<String>>,
    /// It fits only postal codes that start with one of these, whatever their spaces and dashes.
    pub(super) postal_prefixes: Option<Vec<String>>,
    /// It fits only parcels that together weigh at most this. A parcel without a weight counts as
    /// the usual parcel of the first `via`.
    pub(super) max_grams: Option<Count>,
    /// Each is "account" or "account/service", the preferred first.
    pub(super) via: Vec<String>,
    /// Which `via` is tried first: "first", the default, or "cheapest".
    #[schema(examples("first", "cheapest"))]
    pub(super) choose: Option<String>,
    /// What checkout shows in place of the carrier's price.
    pub(super) price: Option<PriceEntry>,
    /// Prices by weight, for when no carrier gives one.
    #[serde(default)]
    pub(super) fallback: Vec<BandEntry>,
}

/// What checkout shows for a method, by every route. It never changes what is bought, or a label's
/// `cost`. Amounts are in the currency of the method's first `via`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PriceEntry {
    /// This share of the carrier's price is added, and rounded up to the minor unit. It is from
    /// -100 to 1000.
    pub(super) percent: Option<Percent>,
    /// This amount is added after the percentage, and may be negative. A price never goes below 0.
    /// With it, a rate in another currency is not offered.
    pub(super) add: Option<Amount>,
    /// The price, in place of the carrier's. No carrier is asked, so limit the method with
    /// `countries` and `max_grams`.
    pub(super) flat: Option<Amount>,
    /// Shipping is free from this subtotal on. Without a subtotal, nothing is free. A cart that
    /// ships free is offered in an outage too, but not where the carrier has no rate.
    pub(super) free_over: Option<Amount>,
}

/// A price for when every `via` is out. The narrowest band that holds the weight is used, and a
/// parcel without a weight counts as the usual parcel.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BandEntry {
    /// The default is any weight.
    pub(super) max_grams: Option<Count>,
    /// It is shown as it is written, in the currency of the method's first `via`.
    pub(super) amount: Amount,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckoutEntry {
    /// How long a quote is reused. The default is "10m".
    pub(super) cache_for: Option<String>,
    /// How much longer it stands in while the carrier is out. The default is "24h".
    pub(super) stale_for: Option<String>,
}

/// A token for the API. SIGHUP makes a process read these again, and nothing else. To withdraw a
/// token, delete its lines and signal every process. If the file is bad, the process logs the cause
/// and keeps the tokens that it had.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TokenEntry {
    /// "quote", "read", "ship" or "operate". Each may do all that those before it may.
    #[schema(examples("quote", "read", "ship", "operate"))]
    pub(super) role: String,
    /// The token's SHA-256, as 64 hex digits.
    pub(super) sha256: String,
}

impl Config {
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        let text = std::fs::read_to_string(path)
            .map_err(|error| anyhow!("{}: cannot be read: {error}", path.display()))?;
        Self::parse(&text, path)
    }

    /// `text` as if it were in the file at `path`.
    pub(super) fn parse(text: &str, path: &Path) -> anyhow::Result<Self> {
        let (config, source) = Source::parse(text, path)?;
        Ok(Self { source, ..config })
    }

    /// In the order of the file.
    pub(super) fn accounts_in_order(&self) -> Vec<(&String, &AccountEntry)> {
        let mut entries: Vec<_> = self.accounts.iter().collect();
        entries.sort_by_key(|(name, _)| self.source.offset(&format!("accounts.{name}")));
        entries
    }

    /// Names the file, the key, the cause and the line.
    pub(super) fn bad(&self, key: impl fmt::Display, cause: impl fmt::Display) -> anyhow::Error {
        self.source.bad(&key.to_string(), cause)
    }

    /// For an error whose field is a key of the table `parent`.
    pub(super) fn bad_within(&self, parent: &str, error: &InvalidInput) -> anyhow::Error {
        self.bad(format_args!("{parent}.{}", error.field()), error.cause())
    }

    /// The folder from which the file's paths start.
    pub(super) fn folder(&self) -> &Path {
        self.source.path.parent().unwrap_or(Path::new(""))
    }
}
