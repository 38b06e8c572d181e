use std::{fmt, time::Duration};

use bytes::Bytes;
use reqwest::{Method, Url, header::HeaderMap};

/// A request that the code under test sent, or tried to send.
#[derive(Debug, Clone)]
pub struct SentRequest {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    pub(crate) timeout: Option<Duration>,
    pub(crate) at: Duration,
    /// On a socket the host is always loopback, so patterns cannot be held to theirs.
    pub(crate) over_socket: bool,
}

impl SentRequest {
    /// The method.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The whole URL.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The first value of a query parameter, decoded.
    pub fn query(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// Every header.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The first value of a header, if it is UTF-8.
    pub fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// The body's bytes.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// The body as JSON, or `null` when it is not JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The timeout set on this request. A client-wide timeout does not show here, and none shows
    /// over a socket.
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout
    }

    /// When it was sent, counted on tokio's clock from when the fake was made.
    pub fn at(&self) -> Duration {
        self.at
    }
}

impl fmt::Display for SentRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.url)?;
        if !self.body.is_empty() {
            write!(f, " {:.300}", String::from_utf8_lossy(&self.body))?;
        }
        Ok(())
    }
}
