use parking_lot::Mutex;
use shiponce_domain::ShippingError;

use super::catalogue::Catalogue;
use crate::{
    classify::CallKind,
    http::Rendered,
    stores::line::{Answered, Line},
};

/// Only WooCommerce's own code says that a record is gone. Any other 404 comes from a site without
/// WooCommerce or pretty permalinks, and must not cancel an order.
pub(in crate::stores) const RULES: &str = r#"
error = { message = "/message", code = "/code" }
read_rules = [
    { status = 404, then = "nothing", when = { at = "/code", is = [
        "woocommerce_rest_shop_order_invalid_id",
        "woocommerce_rest_product_invalid_id",
        "woocommerce_rest_invalid_product_id",
    ] } },
    { status = 404, then = "account" },
]
rules = [{ status = 404, when = { at = "/code", is = ["rest_no_route"] }, then = "account" }]
"#;

pub(in crate::stores) struct WooCommerce {
    pub(in crate::stores) line: Line,
    pub(super) catalogue: Mutex<Catalogue>,
}

impl WooCommerce {
    pub(in crate::stores) fn new(line: Line) -> Self {
        Self { line, catalogue: Mutex::default() }
    }

    pub(super) async fn get(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
    ) -> Result<Answered<'_>, ShippingError> {
        let query = query.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let request = Rendered { query, ..request("GET", path) };
        self.line.send((CallKind::Read, request), None, |_| {}).await
    }
}

pub(super) fn request(method: &str, path: &[&str]) -> Rendered {
    let path = ["wp-json", "wc", "v3"].iter().chain(path).map(|&segment| segment.into()).collect();
    Rendered { method: method.into(), path, ..Rendered::default() }
}
