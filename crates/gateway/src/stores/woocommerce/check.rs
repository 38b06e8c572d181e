use shiponce_domain::{ShippingError, store::Changes};

use super::api::WooCommerce;
use crate::stores::report::StoreReport;

impl WooCommerce {
    pub(in crate::stores) async fn check(&self) -> Result<StoreReport, ShippingError> {
        let open = self.list_changes(&Changes::default()).await?;
        let unit = self.weight_unit().await?;
        // A key may be allowed to read orders and not products.
        self.get(&["products"], &[("per_page", "1"), ("_fields", "id")]).await?;
        let more = if open.next.is_some() { " or more" } else { "" };
        Ok(StoreReport {
            facts: vec![
                format!("orders that are processing: {}{more}", open.changes.len()),
                format!("its products are weighed in {}", unit.name()),
            ],
            warnings: vec![
                "only a write would show whether the key may write; its permissions must be Read/Write"
                    .into(),
            ],
            is_development: None,
        })
    }
}
