use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use shiponce_gateway::{
    HttpStore, StoreKind,
    store::{Changes, Standing, Step, StoreGateway, StoreOrder},
};
use shiponce_testkit::{Fake, Reply, SentRequest};

use super::{
    super::{recordings::Exchange, vendor},
    Verdicts, gateway, wish,
};

const ORDERS: &str = "/wp-json/wc/v3/orders";

pub async fn check(folder: &Path, recorded: Vec<Exchange>) -> Result<Verdicts> {
    let (recorded, mut verdicts) = (Arc::new(recorded), Vec::new());
    for (index, exchange) in recorded.iter().enumerate() {
        let path = exchange.path.split('?').next().unwrap_or_default();
        let verdict =
            if exchange.status >= 400 && exchange.method == "GET" && path.starts_with(ORDERS) {
                failure(exchange).await
            } else if path == ORDERS && exchange.answer.is_array() {
                list(exchange).await
            } else if exchange.answer["shipping_lines"].is_array()
                && exchange.answer["status"].is_string()
            {
                order(&recorded, index).await
            } else {
                continue;
            };
        verdicts.push((exchange.name.clone(), verdict));
    }
    let schema: Value = vendor::read(&folder.join("orders.schema.json"))?;
    verdicts.push(("the writes".into(), writes(&recorded, &schema).await));
    Ok(verdicts)
}

fn answering(exchange: &Exchange) -> Result<(HttpStore, Fake)> {
    let reply = Reply::status(exchange.status).json(&exchange.answer);
    gateway(StoreKind::WooCommerce, move |_| reply.clone())
}

/// Only a missing order may be read as one.
async fn failure(exchange: &Exchange) -> Result<String> {
    let is_gone = exchange.answer["code"] == "woocommerce_rest_shop_order_invalid_id";
    let (gateway, _fake) = answering(exchange)?;
    match gateway.read_order("1").await {
        Ok(None) if is_gone => Ok("there is no such order".into()),
        Err(error) if !is_gone && error.failure().is_blanket() == (exchange.status != 400) => {
            Ok(error.to_string())
        }
        result => bail!("it was read as {result:?}"),
    }
}

async fn list(exchange: &Exchange) -> Result<String> {
    let (gateway, _fake) = answering(exchange)?;
    let page = gateway.list_changes(&Changes::default()).await?;
    let orders = exchange.answer.as_array().into_iter().flatten();
    let expected = orders.map(|it| (it["id"].to_string(), true, it["status"] == "processing"));
    let found = page.changes.iter().map(|it| (it.id.clone(), it.changed_at.is_some(), it.is_open));
    ensure!(found.eq(expected) && page.next.is_none(), "it was read as {page:?}");
    Ok(format!("{} orders", page.changes.len()))
}

/// The shop as it was recorded, with the order of the exchange at `index`.
fn shop(recorded: &Arc<Vec<Exchange>>, index: usize) -> Result<(HttpStore, Fake)> {
    let recorded = recorded.clone();
    gateway(StoreKind::WooCommerce, move |request: &SentRequest| {
        let (path, order) = (request.url().path(), &recorded[index].answer);
        let is_its = |it: &&Exchange| {
            let (recorded_path, id) =
                (it.path.split('?').next().unwrap_or_default(), &it.answer["id"]);
            let is_creation = it.status == 201 && it.answer["weight"].is_string();
            (it.method == request.method().as_str() && recorded_path == path)
                || (is_creation && path.ends_with(&format!("/products/{id}")))
        };
        match recorded.iter().rfind(is_its) {
            _ if path == format!("{ORDERS}/{}", order["id"]) => Reply::ok().json(order),
            Some(exchange) => Reply::ok().json(&exchange.answer),
            None => Reply::status(501),
        }
    })
}

async fn read(gateway: &HttpStore, json: &Value) -> Result<StoreOrder> {
    gateway.read_order(&json["id"].to_string()).await?.context("it was read as deleted")
}

async fn order(recorded: &Arc<Vec<Exchange>>, index: usize) -> Result<String> {
    let (json, (gateway, _fake)) = (&recorded[index].answer, shop(recorded, index)?);
    let order = read(&gateway, json).await?;
    let lines: Vec<_> = order.parts.iter().flat_map(|part| &part.lines).collect();
    let is_as_recorded = match (&order.standing, json["status"].as_str()) {
        (Standing::Open, Some("processing")) => {
            lines.is_empty() == (json["shipping_lines"] == json!([]))
        }
        (Standing::Completed, Some("completed")) | (Standing::Cancelled(_), Some("cancelled")) => {
            true
        }
        _ => false,
    };
    ensure!(
        is_as_recorded && order.to.postal_code == json["shipping"]["postcode"],
        "it was read as {order:?}"
    );
    // The recorded shop weighs in pounds, its variation inherits a weight, and one mug was refunded.
    for line in &lines {
        let items = json["line_items"].as_array().into_iter().flatten();
        let ordered =
            items.filter(|it| it["sku"] == line.sku).find_map(|it| it["quantity"].as_u64());
        let refunded = u64::from(line.sku == "MUG-1" && json["refunds"] != json!([]));
        let expected =
            if line.sku == "MUG-1" { ("Mug & lid", Some(159)) } else { ("Shirt - S", Some(91)) };
        ensure!((&*line.description, line.grams) == expected, "it was read as {line:?}");
        ensure!(ordered == Some(u64::from(line.quantity) + refunded), "it was read as {line:?}");
    }
    Ok(format!("{} lines to ship", lines.len()))
}

/// The recorded notes of one order have the number TEST123.
async fn writes(recorded: &Arc<Vec<Exchange>>, schema: &Value) -> Result<String> {
    let noted = recorded.iter().find(|it| it.method == "POST" && it.path.ends_with("/notes"));
    let noted = noted.context("no note was recorded")?;
    let is_its = |it: &Exchange| {
        it.answer["status"] == "processing"
            && noted.path == format!("{ORDERS}/{}/notes", it.answer["id"])
    };
    let index = recorded.iter().position(is_its).context("its order was not recorded")?;
    let (gateway, fake) = shop(recorded, index)?;
    let order = read(&gateway, &recorded[index].answer).await?;
    for (number, expected) in [("TEST12", "note"), ("TEST123", "complete")] {
        match gateway.next_step(&order, &wish(&order, &[number], &[])).await? {
            Step::Write(write) if write.name == expected => gateway.write(&write).await?,
            step => bail!("{number} needs {step:?}"),
        }
    }
    let requests = fake.requests();
    let sent =
        |method: &str| requests.iter().find(|it| it.method() == method).map(SentRequest::json);
    let fields = |body: &Value| {
        Vec::from_iter(
            body.as_object()
                .into_iter()
                .flat_map(|it| it.keys().cloned().collect::<std::collections::BTreeSet<_>>()),
        )
    };
    ensure!(
        sent("POST").as_ref().map(fields) == Some(fields(&noted.request)),
        "the note has other fields"
    );
    let properties = schema
        .pointer("/schema/properties")
        .or(schema.get("properties"))
        .context("no properties")?;
    let statuses =
        properties["status"]["enum"].as_array().context("the schema lists no statuses")?;
    ensure!(
        sent("PUT").is_some_and(|it| statuses.contains(&it["status"])),
        "the status is not in the schema"
    );
    Ok(String::new())
}
