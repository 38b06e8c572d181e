//! Returns among the orders, and a warehouse that closes the day over and over.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{
    Plot, Storm,
    carriers::Carrier,
    customers::{Apis, PATIENCE},
};
use crate::service::{Api, Shipment, order, order_id};

/// With voids, every tenth order is the return of the one before it.
pub fn submission(storm: Storm, number: usize) -> Value {
    let mut body = order(&order_id(number));
    if storm.plot == Plot::Voids && number % 10 == 9 {
        (body["parent"], body["is_return"]) = (order_id(number - 1).into(), true.into());
    }
    body
}

/// Has two processes at once close each account's day, until it is dropped. Any request may meet a crash.
pub async fn keep_closing(storm: Storm, apis: &Apis) -> Result<()> {
    for turn in 0.. {
        sleep(Duration::from_millis(500)).await;
        for account in storm.accounts().iter().filter(|_| storm.plot == Plot::Voids) {
            tokio::try_join!(close(apis.at(turn), account), close(apis.at(turn + 1), account))?;
        }
    }
    Ok(())
}

async fn close(api: Api, account: &str) -> Result<()> {
    if let Ok((status, text)) =
        api.ask("/api/manifests", Some(&json!({ "account": account }))).await
    {
        ensure!(matches!(status.as_u16(), 202 | 409 | 503), "closing the day got {status}: {text}");
    }
    Ok(())
}

#[derive(Deserialize)]
struct Manifest {
    id: String,
    state: String,
    order_ids: Vec<String>,
}

/// What the carriers' ledgers show of the day.
#[derive(Default)]
pub struct Tally {
    pub returns: usize,
    pub manifests: usize,
    pub misreported: Vec<String>,
}

impl Tally {
    pub async fn take(
        storm: Storm,
        api: &Api,
        orders: &[Shipment],
        carriers: &[Carrier],
    ) -> Result<Self> {
        let (manifests, mut tally) = (settled(api).await?, Self::default());
        // The end of the day names each label that is waiting, held back or missed.
        let day = api.get("/api/end-of-day").await?;
        let in_doubt =
            manifests.iter().filter(|it| it.state == "unknown").flat_map(|it| &it.order_ids);
        let in_doubt: HashSet<_> = in_doubt.collect();
        let returns =
            (0..storm.orders).filter(|number| submission(storm, *number)["is_return"] == true);
        let returns: HashSet<_> = returns.map(order_id).collect();

        let (mut made, mut times) = (HashSet::new(), HashMap::<_, usize>::new());
        for Carrier { account, ledger, .. } in carriers {
            for manifest in ledger.manifests() {
                made.insert(manifest.reference().to_owned());
                for id in manifest.shipment_ids() {
                    *times.entry((*account, id.clone())).or_default() += 1;
                }
            }
            for booking in ledger.bookings() {
                let (id, is_return) = (booking.order_id(), booking.is_return());
                let times = times.get(&(*account, booking.shipment_id().into())).copied();
                tally.returns += usize::from(is_return);
                tally.check(
                    is_return == returns.contains(id),
                    id,
                    "was bought the wrong way round",
                );
                tally.check(
                    times.unwrap_or(0) <= usize::from(!is_return),
                    id,
                    "is on a manifest too many",
                );
            }
        }
        for Manifest { id, state, .. } in &manifests {
            let truth = if made.contains(id) { "done" } else { "refused" };
            tally.check(
                state == truth || state == "unknown",
                id,
                &format!("is {state}, not {truth}"),
            );
        }
        for said in
            orders.iter().filter(|it| it.state == "shipped" && !returns.contains(&it.order_id))
        {
            let (id, label) = (&said.order_id, said.shipment_id.clone().unwrap_or_default());
            let is_told = in_doubt.contains(id) || day.contains(&format!("{id:?}"));
            let is_on_one = times.contains_key(&(&*said.account, label));
            tally.check(is_on_one || is_told, id, "is on no manifest, and nobody is told");
        }
        Ok(Self { manifests: made.len(), ..tally })
    }

    fn check(&mut self, is_so: bool, id: &str, untruth: &str) {
        self.misreported.extend((!is_so).then(|| format!("{id} {untruth}")));
    }
}

/// Every manifest, once none is pending or patience has run out.
async fn settled(api: &Api) -> Result<Vec<Manifest>> {
    let (start, series) = (Instant::now(), "/api/manifests?limit=100");
    while start.elapsed() < PATIENCE
        && api.get(&format!("{series}&state=pending")).await?.contains("mf_")
    {
        sleep(Duration::from_millis(200)).await;
    }
    let (mut all, mut path) = (Vec::new(), Some(series.to_owned()));
    while let Some(next) = path {
        let mut page: Value = api.get(&next).await?.parse()?;
        all.extend(serde_json::from_value::<Vec<Manifest>>(page["manifests"].take())?);
        path = page["next"].as_str().map(|after| format!("{series}&after={after}"));
    }
    Ok(all)
}
