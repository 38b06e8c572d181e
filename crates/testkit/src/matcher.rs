use std::{fmt, sync::Arc};

use reqwest::Method;
use serde::Serialize;
use serde_json::Value;

use crate::SentRequest;

/// A description of requests, for a stub or an assertion. Start with [`get`], [`post`] or [`any`].
///
/// In the URL pattern `*` stands for any text, `/` included. `/fees` matches that path on any host;
/// `api.example.test/fees` and `https://api.example.test/*` also match the host. The path is
/// compared as it is sent, percent-encoded. The query is no part of it: use [`query`](Self::query).
#[derive(Clone)]
#[must_use = "a matcher does nothing until a stub or an assertion takes it"]
pub struct Matcher {
    method: Option<Method>,
    origin: String,
    path: String,
    conditions: Vec<Condition>,
}

#[derive(Clone)]
enum Condition {
    Query(String, String),
    Header(String, String),
    Json(Value),
    JsonAt(String, Value),
    Custom(String, Arc<dyn Fn(&SentRequest) -> bool + Send + Sync>),
}

/// Matches the URL pattern, whatever the method.
///
/// # Panics
///
/// When the pattern has a query, which could never match. So do the other constructors.
#[track_caller]
pub fn any(pattern: &str) -> Matcher {
    assert!(!pattern.contains('?'), "the pattern {pattern:?} has a query; use .query(name, value)");
    let after_scheme = pattern.find("://").map_or(0, |index| index + 3);
    let (origin, path) = match pattern[after_scheme..].find('/') {
        Some(slash) => pattern.split_at(after_scheme + slash),
        None if pattern == "*" => ("", "*"),
        None if pattern.ends_with('*') => (pattern, "/*"),
        None => (pattern, "/"),
    };
    Matcher { method: None, origin: origin.into(), path: path.into(), conditions: Vec::new() }
}

/// Matches the method and the URL pattern.
#[track_caller]
pub fn method(method: Method, pattern: &str) -> Matcher {
    Matcher { method: Some(method), ..any(pattern) }
}

macro_rules! method_matchers {
    ($($name:ident => $method:ident),*) => {$(
        #[doc = concat!("Matches a `", stringify!($method), "` to the URL pattern.")]
        #[track_caller]
        pub fn $name(pattern: &str) -> Matcher {
            method(Method::$method, pattern)
        }
    )*};
}
method_matchers!(get => GET, post => POST, put => PUT, patch => PATCH, delete => DELETE);

impl Matcher {
    /// Also requires a query parameter with this decoded value.
    pub fn query(self, name: &str, value: impl Into<String>) -> Self {
        self.and(Condition::Query(name.into(), value.into()))
    }

    /// Also requires a header with this value.
    pub fn header(self, name: &str, value: impl Into<String>) -> Self {
        self.and(Condition::Header(name.into(), value.into()))
    }

    /// Also requires this JSON body, whatever its key order and spacing.
    #[track_caller]
    pub fn json(self, body: impl Serialize) -> Self {
        self.and(Condition::Json(serde_json::to_value(body).expect("the body is not JSON")))
    }

    /// Also requires this value at a JSON pointer, such as `/to/city`, in the body.
    #[track_caller]
    pub fn json_at(self, pointer: &str, value: impl Serialize) -> Self {
        let value = serde_json::to_value(value).expect("the value is not JSON");
        self.and(Condition::JsonAt(pointer.into(), value))
    }

    /// Also requires a closure to hold. A failure shows the `description`.
    pub fn when(
        self,
        description: &str,
        holds: impl Fn(&SentRequest) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.and(Condition::Custom(description.into(), Arc::new(holds)))
    }

    fn and(mut self, condition: Condition) -> Self {
        self.conditions.push(condition);
        self
    }

    pub(crate) fn matches(&self, request: &SentRequest) -> bool {
        self.method_matches(request)
            && self.url_matches(request)
            && self.conditions.iter().all(|condition| condition.actual_if_unmet(request).is_none())
    }

    /// How far the request is from matching, and a line for each thing that differs.
    pub(crate) fn compare(&self, request: &SentRequest) -> (usize, Vec<String>) {
        let mut lines = Vec::new();
        let mut distance = 0;
        if let Some(method) = self.method.as_ref().filter(|_| !self.method_matches(request)) {
            lines.push(format!("method: expected {method}, got {}", request.method));
            distance += 10;
        }
        if !self.url_matches(request) {
            let (origin, path) = (self.origin_of(request), request.url.path());
            lines.push(format!("URL: expected {}{}, got {origin}{path}", self.origin, self.path));
            let shared = self.path.bytes().zip(path.bytes()).take_while(|(a, b)| a == b).count();
            distance += 100 - shared.min(50);
        }
        if distance == 0 {
            // A closure may assume the route it was written for, so it sees no other.
            lines.extend(self.conditions.iter().filter_map(|condition| {
                Some(format!("expected {condition}, got {}", condition.actual_if_unmet(request)?))
            }));
        }
        (distance + lines.len(), lines)
    }

    fn method_matches(&self, request: &SentRequest) -> bool {
        self.method.as_ref().is_none_or(|method| *method == request.method)
    }

    fn url_matches(&self, request: &SentRequest) -> bool {
        let any_host = self.origin.is_empty() || request.over_socket;
        glob(&self.path, request.url.path())
            && (any_host || glob(&self.origin, &self.origin_of(request)))
    }

    /// As much of the request's origin as the pattern spells out.
    fn origin_of(&self, request: &SentRequest) -> String {
        match self.origin.as_str() {
            "" => String::new(),
            origin if origin.contains("://") => request.url.origin().ascii_serialization(),
            _ => request.url.authority().into(),
        }
    }
}

fn glob(pattern: &str, text: &str) -> bool {
    pattern == text || wildmatch::WildMatch::new(pattern).matches(text)
}

impl Condition {
    fn actual_if_unmet(&self, request: &SentRequest) -> Option<String> {
        let among = |expected: &str, values: Vec<String>| match values.as_slice() {
            values if values.iter().any(|value| value == expected) => None,
            [] => Some("none".into()),
            [value] => Some(format!("{value:?}")),
            values => Some(format!("{values:?}")),
        };
        let at =
            |pointer: &str, expected: &Value| match serde_json::from_slice::<Value>(&request.body)
                .as_ref()
                .map(|b| b.pointer(pointer))
            {
                Ok(Some(actual)) => (actual != expected).then(|| actual.to_string()),
                Ok(None) => Some("nothing there".into()),
                Err(_) => Some("a body that is not JSON".into()),
            };
        match self {
            Self::Query(name, value) => {
                let pairs = request.url.query_pairs().filter(|(key, _)| key == name);
                among(value, pairs.map(|(_, value)| value.into_owned()).collect())
            }
            Self::Header(name, value) => {
                let values = request.headers.get_all(name.as_str()).iter();
                among(value, values.map(|v| String::from_utf8_lossy(v.as_bytes()).into()).collect())
            }
            Self::Json(body) => at("", body),
            Self::JsonAt(pointer, value) => at(pointer, value),
            Self::Custom(_, holds) => (!holds(request)).then(|| "false".into()),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Query(name, value) => write!(f, "query {name} = {value:?}"),
            Self::Header(name, value) => write!(f, "header {name} = {value:?}"),
            Self::Json(body) => write!(f, "JSON {body}"),
            Self::JsonAt(pointer, value) => write!(f, "JSON at {pointer} = {value}"),
            Self::Custom(description, _) => f.write_str(description),
        }
    }
}

impl fmt::Display for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method.as_ref().map_or("ANY", Method::as_str);
        write!(f, "{method} {}{}", self.origin, self.path)?;
        self.conditions.iter().try_for_each(|condition| write!(f, ", {condition}"))
    }
}

impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Matcher({self})")
    }
}
