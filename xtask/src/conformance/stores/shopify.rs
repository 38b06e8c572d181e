use std::{collections::BTreeSet, fs, path::Path, time::SystemTime};

use anyhow::{Context, Result, anyhow, bail, ensure};
use apollo_compiler::{
    ExecutableDocument, Schema, request::coerce_variable_values, validation::Valid,
};
use serde_json::{Value, json};
use shiponce_gateway::{
    ShippingError, StoreKind,
    store::{Changes, Step, StoreGateway, StoreWrite},
};
use shiponce_testkit::{
    Reply, SentRequest,
    sandbox::store::{Item, Kind, Order, Store},
};

use super::{super::recordings::Exchange, Verdicts, gateway, wish};

/// Every operation that the gateway has.
const OPERATIONS: usize = 9;
const WRITES: [(&str, &str); 3] = [
    ("Fulfil", "fulfillmentCreate"),
    ("Correct", "fulfillmentTrackingInfoUpdate"),
    ("Undo", "fulfillmentCancel"),
];

pub async fn check(folder: &Path, recorded: &[Exchange]) -> Result<Verdicts> {
    let requests = requests().await?;
    let version = requests[0].url().path().split('/').nth(3).context("no version in the path")?;
    let path = folder.join(format!("admin_{version}.graphql"));
    let text = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
    // The schema is Shopify's to get right, and only what is sent to it is judged.
    let schema =
        Valid::assume_valid(Schema::parse(text, &path).map_err(|it| anyhow!("{}", it.errors))?);

    let (mut verdicts, mut names) = (Vec::new(), BTreeSet::new());
    for body in requests.iter().map(SentRequest::json) {
        let name = body["operationName"].as_str().unwrap_or_default().to_owned();
        verdicts.push((format!("the operation {name}"), validate(&schema, &name, &body)));
        names.insert(name);
    }
    ensure!(names.len() == OPERATIONS, "only these operations were sent: {names:?}");
    for exchange in recorded {
        verdicts.extend(replay(exchange).await.transpose().map(|it| (exchange.name.clone(), it)));
    }
    Ok(verdicts)
}

/// All that the gateway sends in the life of an order.
async fn requests() -> Result<Vec<SentRequest>> {
    let store = Store::new(Kind::Shopify);
    store.set_restore_rate(1_000_000);
    let items = (0..6).map(|n| Item::new(&format!("Item {n}"), 100)).collect();
    let id = store.place(Order { items, ..Order::default() }).to_string();
    let (gateway, fake) = gateway(StoreKind::Shopify, move |request| store.reply_to(request))?;
    gateway.check().await?;
    for since in [None, Some(SystemTime::now())] {
        gateway.list_changes(&Changes { since, page: None }).await?;
    }
    for (numbers, earlier) in [(&["A", "B"][..], &[][..]), (&["C"], &["A"]), (&[], &["C"])] {
        let order = gateway.read_order(&id).await?.context("the order is gone")?;
        match gateway.next_step(&order, &wish(&order, numbers, earlier)).await? {
            Step::Write(write) => gateway.write(&write).await?,
            step => bail!("{numbers:?} needs no write: {step:?}"),
        }
    }
    Ok(fake.requests())
}

fn validate(schema: &Valid<Schema>, name: &str, body: &Value) -> Result<String> {
    let text = body["query"].as_str().context("it has no query")?;
    let document = ExecutableDocument::parse_and_validate(schema, text, name)
        .map_err(|it| anyhow!("{}", it.errors))?;
    let operation =
        document.operations.get(Some(name)).map_err(|it| anyhow!("{}", it.message()))?;
    let variables = serde_json::from_value(body["variables"].clone())?;
    coerce_variable_values(schema, operation, &variables)
        .map_err(|it| anyhow!("{}", it.message()))?;
    let mut fields = operation.all_fields(&document);
    if let Some(field) = fields.find(|field| field.definition.directives.has("deprecated")) {
        bail!("{} is deprecated", field.name);
    }
    Ok(String::new())
}

/// `None` for an answer to something that the gateway never sends.
async fn replay(Exchange { status, answer, .. }: &Exchange) -> Result<Option<String>> {
    let has_errors = answer["errors"].is_array();
    let written = WRITES.into_iter().find(|(_, field)| answer["data"][field].is_object());
    let Some((name, field)) = written.or(has_errors.then_some(WRITES[0])) else { return Ok(None) };
    let reply = Reply::status(*status).json(answer);
    let (gateway, _fake) = gateway(StoreKind::Shopify, move |_| reply.clone())?;
    let write = StoreWrite { name: name.into(), request: json!({}).to_string(), is_last: true };
    let refusal = answer["data"][field]["userErrors"][0]["message"].as_str();
    Ok(Some(match (gateway.write(&write).await, refusal) {
        (Ok(()), None) if !has_errors => "it succeeded".into(),
        (Err(error), None) if has_errors => error.to_string(),
        (Err(ShippingError::RequestRejected(failure)), Some(words)) => {
            ensure!(
                failure.carrier_message() == Some(words) && !failure.is_blanket(),
                "{failure:?}"
            );
            "it was refused".into()
        }
        (result, _) => bail!("it was read as {result:?}"),
    }))
}
