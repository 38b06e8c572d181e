//! An order as Shopify writes it.

use serde::Deserialize;
use serde_json::Value;
use shiponce_domain::{
    WeightUnit,
    store::{Line, Standing, StoreAddress},
};

use super::api::Connection;
use crate::stores::text::{Text, shortened};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Order {
    pub(super) name: Text,
    pub(super) created_at: Text,
    pub(super) test: bool,
    pub(super) cancelled_at: Text,
    pub(super) display_financial_status: Text,
    pub(super) email: Text,
    pub(super) phone: Text,
    pub(super) shipping_address: Option<Address>,
    pub(super) fulfillments: Vec<Fulfillment>,
    pub(super) fulfillment_orders: Connection<FulfillmentOrder>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Address {
    pub(super) name: Text,
    pub(super) company: Text,
    pub(super) address1: Text,
    pub(super) address2: Text,
    pub(super) city: Text,
    pub(super) province: Text,
    pub(super) province_code: Text,
    pub(super) zip: Text,
    #[serde(alias = "countryCodeV2")]
    pub(super) country_code: Text,
    pub(super) phone: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fulfillment {
    pub(super) id: String,
    pub(super) status: String,
    pub(super) tracking_info: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FulfillmentOrder {
    pub(super) id: String,
    pub(super) status: Text,
    pub(super) supported_actions: Vec<Value>,
    pub(super) assigned_location: Option<Address>,
    pub(super) delivery_method: Option<DeliveryMethod>,
    pub(super) line_items: Connection<Item>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DeliveryMethod {
    pub(super) method_type: String,
    pub(super) presented_name: Text,
    pub(super) service_code: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Item {
    pub(super) id: String,
    pub(super) remaining_quantity: u32,
    pub(super) requires_shipping: bool,
    pub(super) sku: Text,
    pub(super) weight: Option<Weight>,
    pub(super) line_item: Value,
    #[serde(default)]
    pub(super) variant: Value,
}

#[derive(Deserialize)]
pub(super) struct Weight {
    pub(super) unit: String,
    pub(super) value: Text,
}

impl Order {
    pub(super) fn standing(&self, has_no_fulfillment_order: bool) -> Standing {
        match &*self.display_financial_status.0 {
            _ if !self.cancelled_at.0.is_empty() => Standing::Cancelled("is cancelled".into()),
            "REFUNDED" => Standing::Cancelled("is refunded".into()),
            "VOIDED" => Standing::Cancelled("has had its payment voided".into()),
            // It is still being routed, or a fulfillment service has all of it.
            _ if has_no_fulfillment_order => Standing::Held("has no fulfillment order".into()),
            "PAID" | "AUTHORIZED" | "PARTIALLY_REFUNDED" => Standing::Open,
            _ => Standing::Held("is not paid".into()),
        }
    }
}

impl From<Address> for StoreAddress {
    fn from(it: Address) -> Self {
        // Only some countries' codes are what a label has. Japan's are like JP-13.
        let uses_codes = matches!(&*it.country_code.0, "US" | "CA" | "AU");
        let region = if uses_codes {
            it.province_code.or(it.province)
        } else {
            it.province.or(it.province_code)
        };
        Self {
            name: it.name.0,
            company: it.company.0,
            line1: it.address1.0,
            line2: it.address2.0,
            city: it.city.0,
            region: region.0,
            postal_code: it.zip.0,
            country: it.country_code.0,
            phone: it.phone.0,
            email: String::new(),
        }
    }
}

impl From<Item> for Line {
    fn from(Item { id, remaining_quantity, sku, weight, line_item, variant, .. }: Item) -> Self {
        let price = |name: &str| {
            let money = &line_item[name]["shopMoney"];
            Self::value_of(text(money, "/amount").decimal()?, &text(money, "/currencyCode").0)
        };
        let grams = |Weight { unit, value }| {
            let is_it = |it: &WeightUnit| it.name().eq_ignore_ascii_case(&unit);
            value.grams(WeightUnit::ALL.into_iter().find(is_it)?)
        };
        Self {
            id: text(&line_item, "/id").0,
            id_in_part: id,
            description: shortened(&text(&line_item, "/name").0),
            sku: shortened(&sku.0),
            quantity: remaining_quantity,
            grams: weight.and_then(grams),
            // Customs want a value for a free gift too.
            value: price("discountedUnitPriceAfterAllDiscountsSet")
                .or_else(|| price("originalUnitPriceSet")),
            hs_code: shortened(&text(&variant, "/inventoryItem/harmonizedSystemCode").0),
            origin_country: text(&variant, "/inventoryItem/countryCodeOfOrigin").0,
        }
    }
}

pub(super) fn text(json: &Value, pointer: &str) -> Text {
    json.pointer(pointer).and_then(|it| Text::deserialize(it).ok()).unwrap_or_default()
}
