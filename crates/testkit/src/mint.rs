//! Makes real `reqwest::Error`s.
//!
//! The type has no constructor, so an inner client is made to fail in the wanted way. Its connector
//! or resolver is always replaced, so it can never reach a network. The `fidelity` tests hold the
//! results to what real sockets give.

use std::{
    fmt, future, io,
    sync::{Arc, OnceLock},
    task::{Context, Poll},
    time::Duration,
};

use futures_util::future::BoxFuture;
use reqwest::{
    Client, ClientBuilder, Method, Request, Url, Version,
    dns::{Name, Resolve, Resolving},
};
use tower::{Service, layer::layer_fn};

use crate::{body::BoxError, reply::Fault};

pub(crate) type Minted = BoxFuture<'static, reqwest::Error>;

/// Mints errors, with the timeouts of the caller's own client.
pub(crate) struct Mint {
    builder: Box<dyn Fn() -> ClientBuilder + Send + Sync>,
    connecting: OnceLock<Client>,
    connected: OnceLock<Client>,
}

impl Mint {
    pub(crate) fn new(builder: impl Fn() -> ClientBuilder + Send + Sync + 'static) -> Self {
        Self { builder: Box::new(builder), connecting: OnceLock::new(), connected: OnceLock::new() }
    }

    /// The error of that fault, without waiting.
    pub(crate) fn fault(&self, fault: Fault, url: &Url) -> Minted {
        let failing = |kind| broken(Client::builder(), Some(kind));
        match fault {
            Fault::Refused => run(&failing(io::ErrorKind::ConnectionRefused), probe(None), url),
            Fault::ConnectTimeout => run(&failing(io::ErrorKind::TimedOut), probe(None), url),
            Fault::Dns => {
                let client = build(Client::builder().dns_resolver(Arc::new(NoSuchHost)));
                run(&client, probe(None), url)
            }
            Fault::ResponseTimeout => self.deadline(Some(Duration::ZERO), url),
            Fault::Reset | Fault::Closed | Fault::NotHttp => {
                // An error from the connector would wrongly be `is_connect()`. hyper refuses
                // HTTP/0.9 before it connects, which gives a plain `is_request()`.
                let mut request = probe(None);
                *request.version_mut() = Version::HTTP_09;
                run(self.connected(), request, url)
            }
        }
    }

    /// Resolves when the caller would give up connecting, counted from this call.
    pub(crate) fn connect_deadline(&self, timeout: Option<Duration>, url: &Url) -> Minted {
        run(self.connecting.get_or_init(|| broken((self.builder)(), None)), probe(timeout), url)
    }

    /// Resolves when the caller would give up on a connected request, counted from this call.
    pub(crate) fn deadline(&self, timeout: Option<Duration>, url: &Url) -> Minted {
        run(self.connected(), probe(timeout), url)
    }

    fn connected(&self) -> &Client {
        self.connected.get_or_init(|| broken((self.builder)().connect_timeout(Duration::MAX), None))
    }
}

impl fmt::Debug for Mint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mint").finish_non_exhaustive()
    }
}

/// A stand-in for the real request. Its host is a name, so that the resolver is always asked.
fn probe(timeout: Option<Duration>) -> Request {
    let mut request = Request::new(Method::GET, "https://fake.invalid/".parse().expect("a URL"));
    *request.timeout_mut() = timeout;
    request
}

fn run(client: &Client, request: Request, url: &Url) -> Minted {
    let (pending, url) = (client.execute(request), url.clone());
    Box::pin(async { pending.await.expect_err("the client cannot connect").with_url(url) })
}

/// A client whose connector fails with that error, or hangs.
fn broken(builder: ClientBuilder, error: Option<io::ErrorKind>) -> Client {
    build(builder.connector_layer(layer_fn(move |real| BrokenConnector { _real: real, error })))
}

fn build(builder: ClientBuilder) -> Client {
    // Loading root certificates would take longer than all the rest of a test.
    builder.no_proxy().tls_certs_only([]).build().expect("the client builder is valid")
}

#[derive(Clone)]
struct BrokenConnector<S> {
    _real: S,
    error: Option<io::ErrorKind>,
}

impl<S: Service<R, Response: Send + 'static>, R> Service<R> for BrokenConnector<S> {
    type Response = S::Response;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<S::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: R) -> Self::Future {
        match self.error {
            Some(kind) => Box::pin(future::ready(Err(io::Error::from(kind).into()))),
            None => Box::pin(future::pending()),
        }
    }
}

struct NoSuchHost;

impl Resolve for NoSuchHost {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(future::ready(Err("failed to lookup address information".into())))
    }
}
