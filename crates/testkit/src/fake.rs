use std::{
    panic::Location,
    sync::{Arc, atomic::Ordering::SeqCst},
};

use reqwest::{Client, ClientBuilder};

use crate::{
    Matcher, Reply, SentRequest, Transport,
    mint::Mint,
    script::{Replies, Script, Stub},
};

/// A script of stubs, and a record of the requests that met it.
///
/// **It is strict.** A request that no stub matches, or that finds its sequence used up, gets a
/// connection error, and the fake panics when it is dropped. Keep it in the test's own body until
/// the code under test has finished.
///
/// **The newest matching stub wins**, so a test can override a shared set-up. Only the winner's
/// sequence advances.
#[derive(Debug)]
pub struct Fake {
    pub(crate) script: Arc<Script>,
    made_at: &'static Location<'static>,
}

impl Fake {
    /// A fake with no stubs.
    #[track_caller]
    pub fn new() -> Self {
        Self { script: Arc::new(Script::new()), made_at: Location::caller() }
    }

    /// Starts a stub for the requests that `matcher` describes.
    #[track_caller]
    pub fn on(&self, matcher: Matcher) -> StubBuilder<'_> {
        StubBuilder { fake: self, matcher, expected_calls: None, written_at: Location::caller() }
    }

    /// Serves the script without a socket. Delays race each request's own timeout.
    pub fn transport(&self) -> Transport {
        self.transport_like(Client::builder)
    }

    /// As [`transport`](Self::transport), and delays also race the `timeout` and `connect_timeout`
    /// of the client that production would build.
    pub fn transport_like(
        &self,
        client: impl Fn() -> ClientBuilder + Send + Sync + 'static,
    ) -> Transport {
        Transport { script: self.script.clone(), mint: Arc::new(Mint::new(client)) }
    }

    /// Every request so far, oldest first, whatever became of it.
    pub fn requests(&self) -> Vec<SentRequest> {
        self.script.requests.lock().iter().map(|request| SentRequest::clone(request)).collect()
    }

    /// Makes now, at this line, the checks that dropping the fake would make.
    ///
    /// # Panics
    ///
    /// On a stray request, an exhausted sequence or an unmet [`times`](StubBuilder::times).
    #[track_caller]
    pub fn verify(&self) {
        if let Some(report) = self.report() {
            self.script.violations.lock().clear();
            panic!("{report}");
        }
    }

    pub(crate) fn report(&self) -> Option<String> {
        let mut problems = self.script.violations.lock().clone();
        problems.extend(self.script.stubs.lock().iter().filter_map(|stub| {
            let (expected, calls) = (stub.expected_calls?, stub.calls.load(SeqCst));
            (calls != expected).then(|| format!("{stub} expected {expected} requests, got {calls}"))
        }));
        (!problems.is_empty())
            .then(|| format!("{}\n{}", problems.join("\n"), self.script.traffic()))
    }
}

impl Default for Fake {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        self.script.fake_dropped.store(true, SeqCst);
        let Some(report) = self.report() else { return };
        if std::thread::panicking() {
            // A second panic would abort the test run. The report may explain the first, though.
            eprintln!("the Fake made at {} also saw:\n{report}", self.made_at);
        } else {
            panic!("the Fake made at {} saw:\n{report}", self.made_at);
        }
    }
}

/// A stub that still needs its reply. Get one from [`Fake::on`].
#[derive(Debug)]
#[must_use = "a stub does nothing until it has a reply"]
pub struct StubBuilder<'a> {
    fake: &'a Fake,
    matcher: Matcher,
    expected_calls: Option<usize>,
    written_at: &'static Location<'static>,
}

impl StubBuilder<'_> {
    /// Requires exactly this many requests by the time the fake is dropped.
    pub fn times(self, requests: usize) -> Self {
        Self { expected_calls: Some(requests), ..self }
    }

    /// Gives every request this reply.
    pub fn reply(self, reply: Reply) {
        self.mount(Replies::Always(reply));
    }

    /// Gives each request the next reply. A request beyond the last fails the test.
    pub fn sequence(self, replies: impl IntoIterator<Item = Reply>) {
        self.mount(Replies::Sequence(replies.into_iter().collect()));
    }

    /// Computes each request's reply. A panic in the closure fails the test.
    pub fn reply_with(self, reply: impl Fn(&SentRequest) -> Reply + Send + Sync + 'static) {
        self.mount(Replies::Computed(Box::new(reply)));
    }

    fn mount(self, replies: Replies) {
        let Self { fake, matcher, expected_calls, written_at } = self;
        let stub = Stub { matcher, replies, expected_calls, calls: 0.into(), written_at };
        fake.script.stubs.lock().push(Arc::new(stub));
    }
}
