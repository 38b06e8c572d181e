//! The least that axum and reqwest can do for a fee: pass the query on, and the body back.

use anyhow::Context;
use axum::{Router, extract::RawQuery, http::StatusCode, routing::get, serve::ListenerExt};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let carrier: &str = std::env::args().nth(1).context("give the carrier's URL")?.leak();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
    let fee = async move |RawQuery(query): RawQuery| {
        let url = format!("{carrier}/fees?{}", query.unwrap_or_default());
        let body = async { client.get(url).send().await?.error_for_status()?.bytes().await };
        body.await
            .map(|body| ([("content-type", "application/json")], body))
            .map_err(|_| StatusCode::BAD_GATEWAY)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    Ok(axum::serve(listener, Router::new().route("/api/shipping-fee", get(fee))).await?)
}
