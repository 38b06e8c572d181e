//! Shopify's carrier-service callback.

use axum::{
    Json,
    extract::{FromRequestParts, Path, State},
    http::{StatusCode, request::Parts},
    middleware::{from_extractor_with_state, from_fn_with_state},
};
use serde::{Deserialize, Serialize};
use shiponce_domain::{
    Address, AddressField, Consignment, Country, Decimal, InvalidInput, PostalCode, QuoteRequest,
};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    JsonBody, Role, Site,
    heavy::{Queue, queued},
    offers::{Offer, Offers},
};
use crate::{
    checkout::{self, Checkout, PricedVia, method::Method, origin, price::Subtotal},
    json::{self, Number, Text},
    problem::Problem,
};

pub(super) fn router(site: &Site, queue: Queue) -> OpenApiRouter<Site> {
    OpenApiRouter::new()
        .routes(routes!(shopify_rates))
        .route_layer(from_fn_with_state(queue, queued))
        .route_layer(from_extractor_with_state::<QuoteToken, _>(site.clone()))
}

/// Shopify adds members as it likes, so unknown ones are ignored here and within.
#[derive(Deserialize, ToSchema)]
#[schema(as = ShopifyCallback)]
struct Callback {
    #[serde(default, deserialize_with = "json::object")]
    #[schema(required)]
    rate: Option<Cart>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = ShopifyCart)]
struct Cart {
    #[serde(default, deserialize_with = "json::object")]
    origin: Option<Place>,
    #[serde(default, deserialize_with = "json::object")]
    #[schema(required)]
    destination: Option<Place>,
    #[serde(default, deserialize_with = "json::objects::<1000, _, _>")]
    #[schema(required, max_items = 1000)]
    items: Option<Vec<CartItem>>,
    /// Of the items' prices.
    currency: Option<Text>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = ShopifyAddress)]
struct Place {
    country: Option<Text>,
    postal_code: Option<Text>,
    province: Option<Text>,
    city: Option<Text>,
    name: Option<Text>,
    address1: Option<Text>,
    address2: Option<Text>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = ShopifyItem)]
struct CartItem {
    /// Of one unit.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>)]
    grams: Option<Number>,
    /// Of one unit, times 100.
    #[serde(default, deserialize_with = "json::number")]
    #[schema(value_type = Option<f64>)]
    price: Option<Number>,
    #[schema(value_type = u32)]
    quantity: Number,
    requires_shipping: Option<bool>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ShopifyRates)]
struct Rates {
    /// Empty when nothing ships there.
    rates: Vec<Rate>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ShopifyRate)]
struct Rate {
    service_name: String,
    service_code: String,
    /// Empty. Shopify requires it, and a method's title says all that the shop wants said.
    description: &'static str,
    currency: &'static str,
    /// The amount times 100, in yen too.
    total_price: String,
}

/// Answer Shopify's carrier-service callback
///
/// | Shopify's | Is |
/// |---|---|
/// | `destination` | The address. The profile's `quote_address` stands in for parts that are missing |
/// | `items` | One parcel with the weight of all that `requires_shipping`, in the first box that holds it, or the usual parcel if that weight is 0. The prices of all items are the subtotal, which counts only in the method's currency. Customs values are not sent. A cart may have 1,000 lines |
/// | `origin` | The configured origin with its country and postal code, whatever a ZIP code's last four digits, or else the account's. An order must have the same `from` to get the same price |
/// | `service_code`, `service_name` | The method's name and title. Without methods, they are the carrier's code and the service's title |
///
/// No rate, or an address that the carrier refuses, is an empty list. An outage that leaves no
/// price is a 503. A malformed callback, or a postal code that lacks its country's form, is a 4xx
/// that names the field. For a 503 or a 4xx, Shopify shows the store's backup rates.
#[utoipa::path(
    post, path = "/shopify/rates/{token}", tag = "quotes", security(()), request_body = Callback,
    params(("token" = String, Path, description = "A token whose role is exactly `quote`")),
    responses(
        (status = 200, description = "The rates", body = Rates),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn shopify_rates(
    State(Site { accounts, checkout, .. }): State<Site>,
    JsonBody(Callback { rate }): JsonBody<Callback>,
) -> Result<Json<Rates>, Problem> {
    let cart = rate.ok_or_else(|| InvalidInput::new("rate", "is required"))?;
    let cart = cart.read(&checkout).map_err(|error| error.within("rate"))?;
    let offers = if checkout.methods.is_empty() {
        Offers::of_account(&accounts.first, checkout.request(&cart, &checkout.first)).await?
    } else {
        let request = |_: &Method<PricedVia>, way: &PricedVia| Ok(checkout.request(&cart, way));
        let methods = checkout.fitting(checkout.journey(&cart), None)?;
        Offers::of_methods(methods, (cart.request.consignment(), cart.subtotal), request).await?
    };
    // An empty list would tell the customer that nothing ships there. An error shows the backup rates.
    if offers.list.is_empty() && offers.has_outage {
        let detail = "no carrier gave a price just now, and there is no old price or fallback";
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail));
    }
    let mut rates: Vec<Rate> = Vec::new();
    for rate in offers.list.into_iter().map(Rate::from) {
        // A code must be unique, and a carrier can list a service at several prices.
        if rates.iter().all(|cheaper| cheaper.service_code != rate.service_code) {
            rates.push(rate);
        }
    }
    Ok(Json(Rates { rates }))
}

impl From<Offer> for Rate {
    fn from(Offer { method, title, service, price, .. }: Offer) -> Self {
        let service_code = method.unwrap_or(service);
        Self {
            service_name: title.unwrap_or_else(|| service_code.clone()),
            service_code,
            description: "",
            currency: price.currency().code(),
            total_price: (price.amount() * Decimal::ONE_HUNDRED).ceil().to_string(),
        }
    }
}

impl Cart {
    fn read<'a>(&self, checkout: &'a Checkout) -> Result<checkout::Cart<'a>, InvalidInput> {
        let from = self.origin.as_ref().and_then(|place| place.address(checkout.country).ok());
        Ok(checkout::Cart {
            // As a fee, because a wallet gives only part of an address, and the profile stands in for the rest.
            request: QuoteRequest::fee(self.load(checkout)?),
            from: from.and_then(|from| origin::at(&checkout.origins, &from, checkout.country)),
            subtotal: self.subtotal(),
        })
    }

    /// Of all the items, whether they ship or not. There is none in a currency that is not known.
    fn subtotal(&self) -> Option<Subtotal> {
        let line = |it: &CartItem| {
            it.price.map_or(Decimal::ZERO, |price| price.0.saturating_mul(it.quantity.0))
        };
        let total =
            self.items.iter().flatten().map(line).fold(Decimal::ZERO, Decimal::saturating_add);
        let currency = self.currency.as_ref().map(|code| code.as_str().parse()).transpose().ok()?;
        Some(Subtotal { amount: total / Decimal::ONE_HUNDRED, currency })
    }

    /// The destination, and one parcel of all that is shipped.
    fn load(
        &self,
        Checkout { country: home, packing, .. }: &Checkout,
    ) -> Result<Consignment, InvalidInput> {
        let required = |field| InvalidInput::new(field, "is required");
        let to = self.destination.as_ref().ok_or_else(|| required("destination"))?;
        let to = to.address(*home).map_err(|error| error.within("destination"))?;
        let too_heavy = || InvalidInput::new("items", "must weigh at most 4294967295 grams");
        let mut total = Decimal::ZERO;
        for (index, line) in
            self.items.as_ref().ok_or_else(|| required("items"))?.iter().enumerate()
        {
            let grams = line.grams.map_or(Decimal::ZERO, |Number(grams)| grams);
            for (field, number) in [("grams", grams), ("quantity", line.quantity.0)] {
                if number < Decimal::ZERO {
                    let field = format!("items[{index}].{field}");
                    return Err(InvalidInput::new(field, "must not be negative"));
                }
            }
            if line.requires_shipping != Some(false) {
                let whole = u32::try_from(grams).ok().filter(|_| grams.is_integer());
                let weight =
                    whole.map_or(grams, |grams| packing.exact(grams)).checked_mul(line.quantity.0);
                total = weight.and_then(|it| it.checked_add(total)).ok_or_else(too_heavy)?;
            }
        }
        // A shop that enters no weights gets the price of the usual parcel.
        let parcels = packing.pack(Vec::new(), Some(total).filter(|it| !it.is_zero()), None)?;
        Consignment::new().with_to(to).with_parcels(parcels)
    }
}

impl Place {
    fn address(&self, home: Country) -> Result<Address, InvalidInput> {
        fn filled(text: &Option<Text>) -> Option<&str> {
            text.as_ref().map(Text::as_str).filter(|text| !text.trim().is_empty())
        }
        let country = filled(&self.country).map_or(Ok(home), str::parse)?;
        let mut address = Address::new().with_country(country);
        if let Some(typed) = filled(&self.postal_code) {
            address = address.with_postal_code(PostalCode::parse(country, typed)?);
        }
        let texts = [
            (AddressField::Name, &self.name),
            (AddressField::Region, &self.province),
            (AddressField::City, &self.city),
            (AddressField::Line1, &self.address1),
            (AddressField::Line2, &self.address2),
        ];
        Ok(texts.into_iter().fold(address, |address, (field, text)| {
            address.with(field, filled(text).unwrap_or_default())
        }))
    }
}

/// Proof that the path holds a token that can do nothing but ask for rates. Shopify sends no
/// header of the shop's, and a URL ends up in proxies' logs.
struct QuoteToken;

impl FromRequestParts<Site> for QuoteToken {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, site: &Site) -> Result<Self, Problem> {
        let token = Path::<String>::from_request_parts(parts, site).await.ok();
        match token.and_then(|Path(token)| site.tokens.identify(&token)) {
            Some(caller) if caller.role == Role::Quote => Ok(Self),
            Some(_) => {
                let detail = "a token in a URL must have the role quote, and no higher";
                Err(Problem::new(StatusCode::FORBIDDEN, detail))
            }
            None => Err(Problem::new(StatusCode::UNAUTHORIZED, "the token in the URL is wrong")),
        }
    }
}
