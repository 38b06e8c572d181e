use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use shiponce_testkit::sandbox::{Fault, Sandbox};
use tokio::process::Command;

use super::{
    Rig,
    nginx::Nginx,
    report::{
        Reach::{AtLeast, AtMost},
        Report,
    },
    wrk,
};
use crate::service::{Api, Installation, Service};

pub async fn throughput(rig: &Rig) -> Result<()> {
    let carrier = Nginx::carrier().await?;
    let nginx = Nginx::proxy_to(&carrier).await?;
    let bare =
        Service::spawn(Command::new(rig.peers.join("bare-proxy")).arg(carrier.url())).await?;
    let installation = Installation::new(&rig.shiponce, None)?;
    let shiponce = installation.start(&carrier.url(), "").await?;

    let (mut report, mut answered) = (Report::new("Fee route, wrk -t1 -c64"), 0.0);
    for _ in 0..rig.rounds {
        let ours = wrk::fees(&shiponce.api.url, 64, 5).await?;
        report.add("shiponce, requests/s", ours.per_second, None);
        for (peer, url, reach) in [("bare proxy", &bare.api.url, 0.9), ("nginx", &nginx.url(), 0.7)]
        {
            let theirs = wrk::fees(url, 64, 5).await?.per_second;
            report.add(&format!("{peer}, requests/s"), theirs, None);
            report.add(&format!("shiponce / {peer}"), ours.per_second / theirs, AtLeast(reach));
        }
        report.add("peak memory, MiB", shiponce.peak_memory()?, AtMost(64.0));
        answered += ours.requests;
    }
    ensure_none_was_null(&shiponce.api, answered).await?;
    report.print();
    Ok(())
}

pub async fn ensure_none_was_null(api: &Api, answered: f64) -> Result<()> {
    let quoted =
        api.metric(r#"shiponce_carrier_calls_total{call="quote",class="success"}"#).await?;
    ensure!(quoted >= answered, "some answers were null, which is no fair race");
    Ok(())
}

pub async fn while_the_carrier_hangs(rig: &Rig) -> Result<()> {
    let mut report = Report::new("Fee route while the carrier hangs, 1,000 connections");
    for _ in 0..rig.rounds {
        let carrier =
            Sandbox::builder().fault(Fault::Hang, 1.0).build().serve(([127, 0, 0, 1], 0).into())?;
        let installation = Installation::new(&rig.shiponce, None)?;
        let shiponce = installation.start(&carrier.url(), "").await?;
        let api = &shiponce.api;

        // One postal code counts once, so the breaker stays closed and every request waits.
        report.add(
            "slowest answer, ms",
            wrk::fees(&api.url, 1000, 7).await?.slowest_ms,
            AtMost(2100.0),
        );
        try_join_all(
            (0..10)
                .map(async |n| api.get(&format!("/api/shipping-fee?postal_code=200000{n}")).await),
        )
        .await?;
        ensure!(
            api.metric(r#"shiponce_breaker_open{breaker="quotes"}"#).await? == 1.0,
            "the breaker did not open"
        );
        report.add(
            "p99 with the breaker open, ms",
            wrk::fees(&api.url, 1000, 7).await?.p99_ms,
            AtMost(50.0),
        );
        report.add("peak memory, MiB", shiponce.peak_memory()?, None);
    }
    report.print();
    Ok(())
}
