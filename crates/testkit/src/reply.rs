use std::time::Duration;

use bytes::Bytes;
use reqwest::{
    StatusCode,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use serde::Serialize;

use crate::body::Pace;

/// What a request gets: an answer, an answer that goes wrong half-way, or no answer.
///
/// A fault reaches the code under test as a real [`reqwest::Error`]. A status, header or body that
/// HTTP cannot carry panics at the line that wrote it.
#[derive(Debug, Clone)]
#[must_use = "a reply does nothing until a stub takes it"]
pub struct Reply {
    pub(crate) connect_delay: Duration,
    pub(crate) delay: Duration,
    pub(crate) outcome: Result<Answer, Fault>,
}

#[derive(Debug, Clone)]
pub(crate) struct Answer {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    pub(crate) pace: Pace,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Refused,
    Dns,
    ConnectTimeout,
    ResponseTimeout,
    Reset,
    Closed,
    NotHttp,
}

/// Answers.
impl Reply {
    /// A `200 OK` with no body yet.
    pub fn ok() -> Self {
        Self::status(200)
    }

    /// That status, with no body yet.
    #[track_caller]
    pub fn status(status: u16) -> Self {
        let status = StatusCode::from_u16(status).expect("a status has three digits");
        let (headers, body, pace) = Default::default();
        Self::of(Ok(Answer { status, headers, body, pace }))
    }

    /// Adds a header. Adding a name twice sends it twice.
    #[track_caller]
    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        let name = HeaderName::try_from(name).expect("not a header name");
        let value = HeaderValue::from_bytes(value.as_ref()).expect("not a header value");
        self.answer().headers.append(name, value);
        self
    }

    /// Sets a JSON body, and the content type unless one is set.
    #[track_caller]
    pub fn json(mut self, body: impl Serialize) -> Self {
        let json = HeaderValue::from_static("application/json");
        self.answer().headers.entry(CONTENT_TYPE).or_insert(json);
        self.body(serde_json::to_vec(&body).expect("the body is not JSON"))
    }

    /// Sets the body's bytes.
    #[track_caller]
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.answer().body = body.into().into();
        self
    }
}

/// Faults in place of an answer. None of them waits, whatever the clock.
impl Reply {
    /// Nothing listens on the port.
    pub fn refused() -> Self {
        Self::of(Err(Fault::Refused))
    }

    /// The host name does not resolve.
    pub fn dns_failure() -> Self {
        Self::of(Err(Fault::Dns))
    }

    /// Connecting timed out.
    pub fn connect_timeout() -> Self {
        Self::of(Err(Fault::ConnectTimeout))
    }

    /// The request was sent, and waiting for its answer timed out.
    pub fn response_timeout() -> Self {
        Self::of(Err(Fault::ResponseTimeout))
    }

    /// The server read the request, then reset the connection.
    pub fn reset() -> Self {
        Self::of(Err(Fault::Reset))
    }

    /// The server read the request, then closed the connection.
    pub fn closed() -> Self {
        Self::of(Err(Fault::Closed))
    }

    /// The server answered in some other protocol.
    pub fn not_http() -> Self {
        Self::of(Err(Fault::NotHttp))
    }
}

/// Faults in an answer's body. These do not wait either.
impl Reply {
    /// Sends half of the body, then closes the connection.
    #[track_caller]
    pub fn cut_body(self) -> Self {
        self.paced(Pace::Cut)
    }

    /// Sends half of the body; reading the rest times out.
    #[track_caller]
    pub fn stalled_body(self) -> Self {
        self.paced(Pace::Stall)
    }
}

/// Delays. They run on tokio's clock and race the caller's own timeouts, so under
/// `#[tokio::test(start_paused = true)]` they take no real time.
impl Reply {
    /// Takes this long to connect.
    pub fn connecting_for(self, connect_delay: Duration) -> Self {
        Self { connect_delay, ..self }
    }

    /// Takes this long to answer, or to fail.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Sends half of the body, is silent for this long, then sends the rest.
    #[track_caller]
    pub fn pausing_body(self, silence: Duration) -> Self {
        self.paced(Pace::Pause(silence))
    }

    /// Sends the body one byte at a time, waiting this long before each.
    #[track_caller]
    pub fn dripping_body(self, per_byte: Duration) -> Self {
        self.paced(Pace::Drip(per_byte))
    }
}

impl Reply {
    fn of(outcome: Result<Answer, Fault>) -> Self {
        Self { connect_delay: Duration::ZERO, delay: Duration::ZERO, outcome }
    }

    #[track_caller]
    fn paced(mut self, pace: Pace) -> Self {
        self.answer().pace = pace;
        self
    }

    #[track_caller]
    fn answer(&mut self) -> &mut Answer {
        match &mut self.outcome {
            Ok(answer) => answer,
            Err(fault) => panic!("the fault {fault:?} has no headers and no body"),
        }
    }

    /// Why a listening socket cannot give this reply to one request, if it cannot.
    pub(crate) fn beyond_a_socket(&self) -> Option<String> {
        let (what, instead) = match &self.outcome {
            Err(Fault::Refused) => ("a refused connection", "DeadPort::refusing() or "),
            Err(Fault::ConnectTimeout) => ("a connect timeout", "DeadPort::timing_out() or "),
            Err(Fault::Dns) => ("a DNS failure", ""),
            _ if !self.connect_delay.is_zero() => ("a slow connect", ""),
            Ok(answer) if answer.status.is_informational() => ("a final 1xx status", ""),
            _ => return None,
        };
        Some(format!("a listening socket cannot make {what}; use {instead}Fake::transport()"))
    }
}
