//! The service's HTTP API, from the outside.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Context, anyhow, bail};
use clap::Args;
use reqwest::{Client, Method, Response, Url, header::CONTENT_TYPE};
use serde::de::DeserializeOwned;

use crate::{
    cli::{
        client::{client_for, parse_url},
        plain, print,
        setting::{Typed, api_token, bad, read, text},
    },
    problem::Problem,
};

#[derive(Args)]
#[command(next_help_heading = "Service")]
pub(in crate::cli) struct ApiSettings {
    /// Where the service is [default: http://127.0.0.1:8080]
    #[arg(long, global = true, env = "SHIPONCE_URL", hide_env_values = true)]
    url: Option<Typed>,
    /// The service's API token
    #[arg(
        long,
        global = true,
        env = "SHIPONCE_API_TOKEN",
        value_name = "TOKEN",
        hide_env_values = true
    )]
    api_token: Option<Typed>,
}

#[derive(Clone)]
pub(in crate::cli) struct Api {
    client: Client,
    base: Url,
    token: String,
    wait: Option<u8>,
}

/// A successful answer, both as it came and parsed.
pub(in crate::cli) struct Reply<T> {
    pub(in crate::cli) status: u16,
    pub(in crate::cli) json: String,
    pub(in crate::cli) value: T,
}

impl<T> Reply<T> {
    /// Prints it as it came, or as `render` words it for a person.
    pub(in crate::cli) fn show(
        &self,
        as_json: bool,
        render: impl Fn(&T) -> String,
    ) -> anyhow::Result<()> {
        if as_json { print(&self.json) } else { print(render(&self.value)) }
    }
}

/// The service answered, and said no.
#[derive(Debug, thiserror::Error)]
#[error("{} (HTTP {status})", plain(&problem.detail))]
pub(in crate::cli) struct Refused {
    pub(in crate::cli) status: u16,
    pub(in crate::cli) json: String,
    pub(in crate::cli) problem: Problem,
}

impl Refused {
    /// Whether another order might fare better.
    pub(in crate::cli) fn is_about_the_order(&self) -> bool {
        matches!(self.status, 404 | 409 | 413 | 422)
    }
}

impl Api {
    pub(in crate::cli) fn new(settings: &ApiSettings) -> anyhow::Result<Self> {
        let base = parse_url(text(&settings.url).unwrap_or("http://127.0.0.1:8080"))
            .map_err(|cause| bad("URL", cause))?;
        let token = read("API_TOKEN", &settings.api_token, api_token)?
            .ok_or_else(|| bad("API_TOKEN", "is required"))?;
        Ok(Self { client: client_for(&base)?, base, token: token.into(), wait: None })
    }

    pub(in crate::cli) async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
    ) -> anyhow::Result<Reply<T>> {
        self.call(Method::GET, path, query, Vec::new()).await
    }

    pub(in crate::cli) async fn post<T: DeserializeOwned>(
        &self,
        path: &[&str],
        body: impl Into<Vec<u8>>,
    ) -> anyhow::Result<Reply<T>> {
        self.call(Method::POST, path, &[], body.into()).await
    }

    pub(in crate::cli) async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        query: &[(&str, &str)],
        body: Vec<u8>,
    ) -> anyhow::Result<Reply<T>> {
        self.parse(self.send(method, path, query, body).await?).await
    }

    /// The same API, whose purchases are answered once their labels are stored, or after `seconds`.
    pub(in crate::cli) fn waiting(&self, seconds: Option<u8>) -> Self {
        Self { wait: seconds, ..self.clone() }
    }

    /// A file, got with a GET, or with a POST of `body`.
    pub(in crate::cli) async fn download(
        &self,
        path: &[&str],
        body: Option<String>,
    ) -> anyhow::Result<Vec<u8>> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let response = self.send(method, path, &[], body.unwrap_or_default().into()).await?;
        Ok(response.bytes().await.map_err(|error| self.silence(error))?.into())
    }

    /// Copies an answer to standard output as it arrives.
    pub(in crate::cli) async fn print(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
    ) -> anyhow::Result<()> {
        let mut response = self.send(Method::GET, path, query, Vec::new()).await?;
        let bar = indicatif::ProgressBar::no_length()
            .with_style(indicatif::ProgressStyle::with_template("{spinner} {bytes}")?)
            .with_finish(indicatif::ProgressFinish::AndClear);
        while let Some(chunk) = response.chunk().await.context("the answer was cut short")? {
            match bar.suspend(|| io::stdout().write_all(&chunk)) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                written => written?,
            }
            bar.inc(chunk.len() as u64);
        }
        Ok(())
    }

    /// A successful answer, whose body is yet to be read.
    async fn send(
        &self,
        method: Method,
        path: &[&str],
        query: &[(&str, &str)],
        body: Vec<u8>,
    ) -> anyhow::Result<Response> {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("api").extend(path);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        // Pruning or exporting years of orders is the slowest call.
        let request = self.client.request(method, url).timeout(Duration::from_mins(10));
        let request =
            request.bearer_auth(&self.token).header(CONTENT_TYPE, "application/json").body(body);
        let request =
            self.wait.iter().fold(request, |it, wait| it.header("prefer", format!("wait={wait}")));
        let response = request.send().await.map_err(|error| self.silence(error))?;
        if !response.status().is_success() {
            let Reply { status, json, value: problem } = self.parse(response).await?;
            bail!(Refused { status, json, problem });
        }
        Ok(response)
    }

    async fn parse<T: DeserializeOwned>(&self, response: Response) -> anyhow::Result<Reply<T>> {
        let (origin, status) = (self.base.origin().ascii_serialization(), response.status());
        let json = response.text().await.map_err(|error| self.silence(error))?;
        let foreign =
            || format!("{origin} answered {status}, but not as shiponce does; check SHIPONCE_URL");
        let value = serde_json::from_str(&json).ok().with_context(foreign)?;
        Ok(Reply { status: status.as_u16(), json, value })
    }

    fn silence(&self, error: reqwest::Error) -> anyhow::Error {
        anyhow!(
            "no answer from {}: {}; is shiponce serving there (SHIPONCE_URL)?",
            self.base.origin().ascii_serialization(),
            anyhow::Error::new(error).root_cause()
        )
    }
}
