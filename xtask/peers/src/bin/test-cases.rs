//! The same test case in four libraries. It prints the median microseconds of each as JSON.
//!
//! Each case has a client of its own, as a test would, without root certificates. The peers keep
//! their pools of servers, and the runtime is shared.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use reqwest::{Client, Method, Request};
use serde_json::json;
use shiponce_testkit::{Fake, Reply, get};

const FEE: &str = r#"{"fee":800}"#;

fn main() -> Result<()> {
    let runtime = |paused| {
        tokio::runtime::Builder::new_current_thread().enable_all().start_paused(paused).build()
    };
    let (real, paused) = (runtime(false)?, runtime(true)?);
    let figures = json!({
        "testkit": real.block_on(median(testkit))?,
        "wiremock": real.block_on(median(wiremock))?,
        "httpmock": real.block_on(median(httpmock))?,
        "mockito": real.block_on(median(mockito))?,
        "timeout": paused.block_on(median(timeout))?,
    });
    println!("{figures}");
    Ok(())
}

async fn median(case: impl AsyncFn() -> Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..1001 {
        let start = Instant::now();
        case().await?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e6)
}

fn request(server: &str) -> Result<Request> {
    let mut request = Request::new(Method::GET, format!("{server}/fees").parse()?);
    *request.timeout_mut() = Some(Duration::from_secs(2));
    Ok(request)
}

async fn fetch(server: &str) -> Result<()> {
    let client = Client::builder().no_proxy().tls_certs_only([]).build()?;
    ensure!(client.execute(request(server)?).await?.text().await? == FEE);
    Ok(())
}

async fn testkit() -> Result<()> {
    let fake = Fake::new();
    fake.on(get("/fees")).times(1).reply(Reply::ok().body(FEE));
    ensure!(fake.transport().execute(request("http://carrier.test")?).await?.text().await? == FEE);
    fake.verify();
    Ok(())
}

async fn timeout() -> Result<()> {
    let fake = Fake::new();
    fake.on(get("/fees")).times(1).reply(Reply::ok().after(Duration::from_secs(10)));
    ensure!(
        fake.transport()
            .execute(request("http://carrier.test")?)
            .await
            .is_err_and(|error| error.is_timeout())
    );
    fake.verify();
    Ok(())
}

async fn wiremock() -> Result<()> {
    use wiremock::{Mock, MockServer, ResponseTemplate, matchers};
    let server = MockServer::start().await;
    let mock = Mock::given(matchers::method("GET")).and(matchers::path("/fees"));
    mock.respond_with(ResponseTemplate::new(200).set_body_string(FEE))
        .expect(1)
        .mount(&server)
        .await;
    // The server verifies when it is dropped.
    fetch(&server.uri()).await
}

async fn httpmock() -> Result<()> {
    let server = httpmock::MockServer::start_async().await;
    let mock = server.mock_async(|when, then| {
        when.method("GET").path("/fees");
        then.status(200).body(FEE);
    });
    let mock = mock.await;
    fetch(&server.base_url()).await?;
    mock.assert_async().await;
    Ok(())
}

async fn mockito() -> Result<()> {
    let mut server = mockito::Server::new_async().await;
    let mock = server.mock("GET", "/fees").with_body(FEE).create_async().await;
    fetch(&server.url()).await?;
    mock.assert_async().await;
    Ok(())
}
