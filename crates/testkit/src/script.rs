//! The state that a fake shares with its back ends: stubs, traffic and what went wrong.

use std::{
    fmt,
    panic::{self, AssertUnwindSafe, Location},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{Matcher, Reply, SentRequest};

#[derive(Debug)]
pub(crate) struct Script {
    made: Instant,
    pub(crate) stubs: Mutex<Vec<Arc<Stub>>>,
    pub(crate) requests: Mutex<Vec<Arc<SentRequest>>>,
    pub(crate) violations: Mutex<Vec<String>>,
    pub(crate) fake_dropped: AtomicBool,
}

pub(crate) struct Stub {
    pub(crate) matcher: Matcher,
    pub(crate) replies: Replies,
    pub(crate) expected_calls: Option<usize>,
    pub(crate) calls: AtomicUsize,
    pub(crate) written_at: &'static Location<'static>,
}

pub(crate) enum Replies {
    Always(Reply),
    Sequence(Vec<Reply>),
    Computed(Box<dyn Fn(&SentRequest) -> Reply + Send + Sync>),
}

impl Script {
    pub(crate) fn new() -> Self {
        let (stubs, requests, violations, fake_dropped) = Default::default();
        Self { made: Instant::now(), stubs, requests, violations, fake_dropped }
    }

    pub(crate) fn age(&self) -> Duration {
        self.made.elapsed()
    }

    /// Records the request and picks its reply. One that has none is noted for the fake to report,
    /// because a panic here could be swallowed along with the task that made the request.
    pub(crate) fn reply_to(&self, request: SentRequest) -> Reply {
        let request = Arc::new(request);
        self.requests.lock().push(request.clone());
        let picked = panic::catch_unwind(AssertUnwindSafe(|| self.pick(&request)));
        picked.unwrap_or_else(|_| Err(format!("a closure panicked on {request}"))).unwrap_or_else(
            |violation| {
                let reported_later = !self.fake_dropped.load(SeqCst);
                assert!(reported_later, "{violation}\n(its Fake was already dropped)");
                self.violations.lock().push(violation);
                if request.over_socket { Reply::closed() } else { Reply::refused() }
            },
        )
    }

    fn pick(&self, request: &SentRequest) -> Result<Reply, String> {
        // Closures run without the lock, so they may use the fake themselves.
        let stubs = self.stubs.lock().clone();
        let Some(stub) = stubs.iter().rev().find(|stub| stub.matcher.matches(request)) else {
            return Err(explain_stray(request, &stubs));
        };
        let call = stub.calls.fetch_add(1, SeqCst);
        let reply = match &stub.replies {
            Replies::Always(reply) => reply.clone(),
            Replies::Computed(compute) => compute(request),
            Replies::Sequence(replies) => replies.get(call).cloned().ok_or_else(|| {
                let (number, length) = (call + 1, replies.len());
                format!("exhausted sequence: {request}\n  is request {number} to {stub}, which has {length} replies")
            })?,
        };
        match request.over_socket.then(|| reply.beyond_a_socket()).flatten() {
            Some(why) => Err(format!("{stub}: {why}")),
            None => Ok(reply),
        }
    }

    /// Every request so far, a line each.
    pub(crate) fn traffic(&self) -> String {
        let requests = self.requests.lock();
        let lines = requests.iter().zip(1..).map(|(r, n)| format!("\n  {n}. at {:?}: {r}", r.at));
        match requests.len() {
            0 => "no request was sent".into(),
            _ => format!("requests sent:{}", lines.collect::<String>()),
        }
    }
}

fn explain_stray(request: &SentRequest, stubs: &[Arc<Stub>]) -> String {
    let compared = stubs.iter().rev().map(|stub| (stub, stub.matcher.compare(request)));
    match compared.min_by_key(|(_, (distance, _))| *distance) {
        Some((stub, (_, lines))) => {
            format!(
                "stray request: {request}\n  nearest stub: {stub}\n    {}",
                lines.join("\n    ")
            )
        }
        None => format!("stray request: {request}\n  the fake has no stubs"),
    }
}

impl fmt::Display for Stub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (at {})", self.matcher, self.written_at)
    }
}

impl fmt::Debug for Stub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stub({self})")
    }
}
