use std::sync::atomic::Ordering::SeqCst;

use crate::{Fake, Matcher, SentRequest, script::Replies};

/// Assertions. Each panics at the caller's line, and lists the requests that were sent.
impl Fake {
    /// Requires a matching request, and returns the first.
    #[track_caller]
    pub fn assert_sent(&self, matcher: Matcher) -> SentRequest {
        let requests = self.requests();
        if let Some(request) = requests.iter().find(|request| matcher.matches(request)) {
            return request.clone();
        }
        let nearest = requests.iter().map(|request| matcher.compare(request)).min();
        let differences = nearest.map(|(_, lines)| lines).unwrap_or_default();
        let hint: String = differences.iter().map(|line| format!("\n  nearest: {line}")).collect();
        self.fail(&format!("expected a request like {matcher}{hint}"))
    }

    /// Requires that no request matches.
    #[track_caller]
    pub fn assert_not_sent(&self, matcher: Matcher) {
        self.assert_sent_times(matcher, 0);
    }

    /// Requires exactly this many matching requests.
    #[track_caller]
    pub fn assert_sent_times(&self, matcher: Matcher, expected: usize) {
        let requests = self.script.requests.lock().clone();
        let sent = requests.iter().filter(|request| matcher.matches(request)).count();
        if sent != expected {
            self.fail(&format!("expected {expected} requests like {matcher}, got {sent}"));
        }
    }

    /// Requires exactly this many requests in all.
    #[track_caller]
    pub fn assert_sent_count(&self, expected: usize) {
        let sent = self.script.requests.lock().len();
        if sent != expected {
            self.fail(&format!("expected {expected} requests, got {sent}"));
        }
    }

    /// Requires that there was no request at all.
    #[track_caller]
    pub fn assert_nothing_sent(&self) {
        self.assert_sent_count(0);
    }

    /// Requires matching requests in this order. Others may come between them.
    #[track_caller]
    pub fn assert_sent_in_order(&self, matchers: impl IntoIterator<Item = Matcher>) {
        let mut requests = self.requests().into_iter();
        for (matcher, step) in matchers.into_iter().zip(1..) {
            if !requests.any(|request| matcher.matches(&request)) {
                self.fail(&format!("expected, as step {step}, a request like {matcher}"));
            }
        }
    }

    /// Requires that every sequence gave its last reply.
    #[track_caller]
    pub fn assert_sequences_used_up(&self) {
        let stubs = self.script.stubs.lock().clone();
        for stub in stubs {
            let calls = stub.calls.load(SeqCst);
            if let Replies::Sequence(replies) = &stub.replies
                && calls < replies.len()
            {
                self.fail(&format!("{stub} gave only {calls} of its {} replies", replies.len()));
            }
        }
    }

    #[track_caller]
    fn fail(&self, what: &str) -> ! {
        panic!("{what}\n{}", self.script.traffic())
    }
}
