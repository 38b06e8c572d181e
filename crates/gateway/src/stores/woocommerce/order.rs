//! Reads one order, with the weights of its products and without what was refunded.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use shiponce_domain::{
    Decimal, ShippingError, WeightUnit,
    store::{Line, Part, Standing, StoreAddress, StoreOrder},
};

use super::{api::WooCommerce, catalogue::Product, listing::read_time};
use crate::stores::{
    line::senseless,
    text::{MOST_LINES, Text, record, shortened, too_many_lines, unreadable},
};

const PICKUPS: [&str; 3] = ["local_pickup", "legacy_local_pickup", "pickup_location"];
const REFUNDS_IN_A_PAGE: usize = 100;

#[derive(Deserialize)]
struct Order {
    #[serde(default)]
    number: Text,
    status: Text,
    #[serde(default)]
    currency: Text,
    #[serde(default)]
    date_created_gmt: Text,
    #[serde(default)]
    billing: Contact,
    shipping: Contact,
    line_items: Vec<Item>,
    shipping_lines: Vec<ShippingLine>,
    #[serde(default)]
    refunds: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Contact {
    first_name: Text,
    last_name: Text,
    company: Text,
    address_1: Text,
    address_2: Text,
    city: Text,
    state: Text,
    postcode: Text,
    country: Text,
    phone: Text,
    email: Text,
}

#[derive(Deserialize)]
struct Item {
    id: u64,
    name: Text,
    quantity: u32,
    #[serde(default)]
    product_id: u64,
    #[serde(default)]
    variation_id: u64,
    #[serde(default)]
    sku: Text,
    /// Of the whole line, after discounts and before them.
    #[serde(default)]
    total: Text,
    #[serde(default)]
    subtotal: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShippingLine {
    method_title: Text,
    method_id: Text,
}

#[derive(Deserialize)]
struct Refund {
    line_items: Vec<RefundedItem>,
}

#[derive(Deserialize)]
struct RefundedItem {
    /// It is negative.
    quantity: i32,
    meta_data: Vec<Value>,
}

impl WooCommerce {
    pub(in crate::stores) async fn read_order(
        &self,
        id: &str,
    ) -> Result<Option<StoreOrder>, ShippingError> {
        let answer = self.get(&["orders", id], &[]).await?;
        if answer.is_nothing() {
            return Ok(None);
        }
        let json: Value = answer.json()?;
        let its_id = json.get("id").and_then(|it| Text::deserialize(it).ok());
        if its_id.is_none_or(|it| it.0 != id) {
            return Err(senseless("is not about the order that was asked for"));
        }
        let mut page = self.line.base_url.clone();
        page.set_path(&format!("{}/wp-admin/post.php", page.path().trim_end_matches('/')));
        // A shop with the new order tables redirects this to its own page.
        page.query_pairs_mut().extend_pairs([("post", id), ("action", "edit")]);
        let order = match record::<Order>(&json) {
            Ok(order) if order.line_items.len() > MOST_LINES => unreadable(id, too_many_lines()),
            Ok(order) => self.complete(id, order).await?,
            Err(why) => unreadable(id, why),
        };
        Ok(Some(StoreOrder { url: Some(page.into()), ..order }))
    }

    async fn complete(&self, id: &str, order: Order) -> Result<StoreOrder, ShippingError> {
        let standing = match order.status.0.as_str() {
            "processing" => Standing::Open,
            "completed" => Standing::Completed,
            "cancelled" => Standing::Cancelled("is cancelled".into()),
            "refunded" => Standing::Cancelled("is refunded".into()),
            "trash" => Standing::Cancelled("is in the trash".into()),
            "on-hold" => Standing::Held("is on hold".into()),
            _ => Standing::Held(format!("has the status {}", order.status.code())),
        };
        let delivery = order.shipping_lines.iter().find(|it| !PICKUPS.contains(&&*it.method_id.0));
        let is_pickup = delivery.is_none() && !order.shipping_lines.is_empty();
        let is_wanted = matches!(standing, Standing::Open | Standing::Held(_)) && !is_pickup;
        let lines = if is_wanted { self.lines(id, &order).await? } else { Vec::new() };
        let names = delivery.into_iter().flat_map(|it| [&it.method_title, &it.method_id]);
        let part = Part {
            shipping_line: names.map(|it| shortened(&it.decoded())).collect(),
            lines,
            ..Part::default()
        };
        Ok(StoreOrder {
            id: id.into(),
            number: shortened(order.number.0.trim_start_matches('#')),
            placed_at: read_time(&order.date_created_gmt.0).map(Into::into),
            standing,
            to: address(order.shipping, order.billing),
            parts: Vec::from_iter(Some(part).filter(|part| !part.lines.is_empty())),
            ..StoreOrder::default()
        })
    }

    async fn lines(&self, id: &str, order: &Order) -> Result<Vec<Line>, ShippingError> {
        let refunded = self.refunded(id, order.refunds.len()).await?;
        let mut lines = Vec::new();
        for item in &order.line_items {
            let line_id = item.id.to_string();
            let quantity = item.quantity.saturating_sub(*refunded.get(&line_id).unwrap_or(&0));
            if quantity == 0 {
                continue;
            }
            let product_id =
                if item.variation_id > 0 { item.variation_id } else { item.product_id };
            let Product { grams, is_virtual } = self.product(product_id).await?;
            let value = |total: &Text| {
                let each = total.decimal()?.checked_div(Decimal::from(item.quantity))?;
                Line::value_of(each, &order.currency.0)
            };
            lines.extend((!is_virtual).then(|| Line {
                id_in_part: line_id.clone(),
                id: line_id,
                description: shortened(&item.name.decoded()),
                sku: shortened(&item.sku.0),
                quantity,
                grams,
                // Customs want a value for a free gift too.
                value: value(&item.total).or_else(|| value(&item.subtotal)),
                ..Line::default()
            }));
        }
        Ok(lines)
    }

    /// How many of each line were refunded. A refund changes neither a line's quantity nor the status.
    async fn refunded(
        &self,
        id: &str,
        count: usize,
    ) -> Result<HashMap<String, u32>, ShippingError> {
        let mut refunded = HashMap::<_, u32>::new();
        for page in 1..=count.div_ceil(REFUNDS_IN_A_PAGE) {
            let (per_page, page) = (REFUNDS_IN_A_PAGE.to_string(), page.to_string());
            let query = [("per_page", &*per_page), ("page", &*page)];
            let refunds: Vec<Refund> =
                self.get(&["orders", id, "refunds"], &query).await?.json()?;
            for item in refunds.iter().flat_map(|refund| &refund.line_items) {
                let link = item.meta_data.iter().find(|it| it["key"] == "_refunded_item_id");
                let Some(Ok(Text(line_id))) = link.map(|it| Text::deserialize(&it["value"])) else {
                    continue;
                };
                let total = refunded.entry(line_id).or_default();
                *total = total.saturating_add(item.quantity.unsigned_abs());
            }
        }
        Ok(refunded)
    }

    /// A product or a variation, which has its parent's weight unless it has its own.
    async fn product(&self, id: u64) -> Result<Product, ShippingError> {
        #[derive(Deserialize)]
        struct Fields {
            weight: Text,
            r#virtual: bool,
        }
        // A line whose product was deleted has the id 0.
        let known = self.catalogue.lock().product(id);
        if let Some(product) = known.or((id == 0).then(Product::default)) {
            return Ok(product);
        }
        let unit = self.weight_unit().await?;
        let answer =
            self.get(&["products", &id.to_string()], &[("_fields", "weight,virtual")]).await?;
        let product = if answer.is_nothing() {
            Product::default()
        } else {
            let Fields { weight, r#virtual } = answer.json()?;
            Product { grams: weight.grams(unit), is_virtual: r#virtual }
        };
        self.catalogue.lock().keep_product(id, product);
        Ok(product)
    }

    pub(super) async fn weight_unit(&self) -> Result<WeightUnit, ShippingError> {
        if let Some(unit) = self.catalogue.lock().unit() {
            return Ok(unit);
        }
        let path = ["settings", "products", "woocommerce_weight_unit"];
        let unit = match self.get(&path, &[]).await?.json::<Value>()?["value"].as_str() {
            Some("g") => WeightUnit::Grams,
            Some("kg") => WeightUnit::Kilograms,
            Some("lbs") => WeightUnit::Pounds,
            Some("oz") => WeightUnit::Ounces,
            _ => return Err(senseless("names a unit of weight other than g, kg, lbs and oz")),
        };
        self.catalogue.lock().keep_unit(unit);
        Ok(unit)
    }
}

/// The e-mail address, and often the phone, is only under `billing`.
fn address(to: Contact, billing: Contact) -> StoreAddress {
    let mut names = [to.first_name.decoded(), to.last_name.decoded()];
    if to.country.0 == "JP" {
        names.reverse();
    }
    StoreAddress {
        name: names.join(" ").trim().into(),
        company: to.company.decoded(),
        line1: to.address_1.decoded(),
        line2: to.address_2.decoded(),
        city: to.city.decoded(),
        region: region(&to.country.0, to.state.decoded()),
        postal_code: to.postcode.0,
        country: to.country.0,
        phone: to.phone.or(billing.phone).0,
        email: billing.email.0,
    }
}

/// WooCommerce writes some regions with their country, as `JP13` or `DE-BE`, which is on no label.
fn region(country: &str, state: String) -> String {
    let region = country.parse().ok().and_then(|it| shiponce_domain::Region::find(it, &state));
    let has_prefix = state.len() > 2 && state.starts_with(country);
    region.filter(|_| has_prefix).map_or(state, |region| region.local_name().into())
}
