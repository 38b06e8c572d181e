//! The orders of a demonstration.

use super::order::{Item, Order, Status};

const RECIPIENTS: [(&str, &str, &str, &str); 8] = [
    ("Example Books", "1-1 Chiyoda", "Chiyoda-ku", "100-0001"),
    ("Sample Cafe", "4-2 Ginza", "Chuo-ku", "104-0061"),
    ("Demo Bakery", "3-5 Roppongi", "Minato-ku", "106-0032"),
    ("Trial Studio", "2-8 Nishishinjuku", "Shinjuku-ku", "160-0023"),
    ("Pretend Gallery", "1-9 Jingumae", "Shibuya-ku", "150-0001"),
    ("Model Kitchen", "2-3 Asakusa", "Taito-ku", "111-0032"),
    ("Mock Florist", "1-4 Oshiage", "Sumida-ku", "131-0045"),
    ("Test Teahouse", "5-6 Toyosu", "Koto-ku", "135-0061"),
];
const PRODUCTS: [(&str, u32); 5] = [
    ("Mug & lid", 350),
    ("Green tea, 100 g", 120),
    ("Teapot", 820),
    ("Linen towel", 90),
    ("Cast iron kettle", 1900),
];

pub(super) fn orders() -> impl Iterator<Item = Order> {
    (0..24).map(|n: usize| {
        let (name, line1, city, postal_code) = RECIPIENTS[n % RECIPIENTS.len()];
        let item = |line: usize| {
            let (name, grams) = PRODUCTS[(n + 2 * line) % PRODUCTS.len()];
            Item { quantity: 1 + u32::from(n % 4 == 3), ..Item::new(name, grams) }
        };
        let mut order = Order {
            name: name.into(),
            line1: line1.into(),
            city: city.into(),
            postal_code: postal_code.into(),
            shipping_line: if n % 5 == 2 { "Express" } else { "Standard" }.into(),
            items: (0..=n % 3).map(item).collect(),
            ..Order::default()
        };
        match n {
            4 => order.items.push(Item::new("Gift box", None)),
            9 => order.postal_code = "104-006".into(),
            13 => order.shipping_line = "Bicycle courier".into(),
            16 => order.is_pickup = true,
            19 => order.status = Status::Unpaid,
            _ => {}
        }
        order
    })
}
