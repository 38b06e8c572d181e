//! What has lately been read about products. An order's lines have no weight of their own.

use std::{collections::HashMap, time::Duration};

use shiponce_domain::WeightUnit;
use tokio::time::Instant;

const KEPT_FOR: Duration = Duration::from_mins(5);
/// Someone may be entering the missing weight just now.
const KEPT_WITHOUT_WEIGHT_FOR: Duration = Duration::from_secs(1);
const MOST_PRODUCTS: usize = 20_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Product {
    pub(super) grams: Option<u32>,
    pub(super) is_virtual: bool,
}

/// Each entry is kept with the time until which it counts.
#[derive(Default)]
pub(super) struct Catalogue {
    unit: Option<(WeightUnit, Instant)>,
    products: HashMap<u64, (Product, Instant)>,
}

impl Catalogue {
    pub(super) fn unit(&self) -> Option<WeightUnit> {
        self.unit.and_then(fresh)
    }

    pub(super) fn keep_unit(&mut self, unit: WeightUnit) {
        self.unit = Some((unit, Instant::now() + KEPT_FOR));
    }

    pub(super) fn product(&self, id: u64) -> Option<Product> {
        self.products.get(&id).copied().and_then(fresh)
    }

    pub(super) fn keep_product(&mut self, id: u64, product: Product) {
        if self.products.len() >= MOST_PRODUCTS {
            self.products.clear();
        }
        let is_whole = product.is_virtual || product.grams.is_some();
        let life = if is_whole { KEPT_FOR } else { KEPT_WITHOUT_WEIGHT_FOR };
        self.products.insert(id, (product, Instant::now() + life));
    }
}

fn fresh<T>((value, until): (T, Instant)) -> Option<T> {
    (Instant::now() < until).then_some(value)
}
