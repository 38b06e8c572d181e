//! The shop that `serve --sandbox --demo` pretends to be.

use std::net::Ipv4Addr;

use shiponce_testkit::{
    Server,
    sandbox::store::{Kind, Store},
};

use super::settings::CarrierSettings;

const SHOP: &str = r#"
methods = [
    { name = "standard", title = "Standard", via = ["default/standard"] },
    { name = "express", title = "Express", via = ["default/express"] },
]
boxes = [
    { name = "small", length_cm = 25, width_cm = 20, height_cm = 10, grams = 120, max_grams = 1500 },
    { name = "large", length_cm = 40, width_cm = 30, height_cm = 25, grams = 400 },
]

[stores.demo]
kind = "woocommerce"
poll_every = "5s"
test = true
"#;

/// Starts a pretend store with a morning's orders, and gives the settings a config file that names it.
pub(super) fn start(settings: &mut CarrierSettings) -> anyhow::Result<Server> {
    let store = Store::new(Kind::WooCommerce);
    store.place_a_morning();
    let server = store.serve((Ipv4Addr::LOCALHOST, 0).into())?;
    settings.demo_config = Some(format!("{SHOP}url = \"{}\"\n", server.url()));
    Ok(server)
}
