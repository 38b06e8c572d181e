use std::panic::Location;

use super::{Call, FAILURES, Row, Verdict, Wire};
use crate::{Fake, Reply, any};

/// Runs every row of [`FAILURES`] against a gateway.
///
/// For each row, `run` gets a fake that gives any request the row's reply. It builds the gateway on
/// that fake, makes one `call`, and returns the gateway's verdict, or `None` for a success.
///
/// # Panics
///
/// When a verdict is wrong, or a call did not send exactly one request. The message names every
/// such row and its source.
#[track_caller]
pub fn check(call: Call, run: impl AsyncFn(&Fake) -> Option<Verdict>) -> impl Future<Output = ()> {
    let caller = Location::caller();
    async move {
        let mut wrong = String::new();
        for row in FAILURES {
            let fake = Fake::new();
            fake.on(any("*")).reply(row.reply());
            let expected = row.expected(call);
            let actual = run(&fake).await.map(|actual| match call {
                Call::Quote => Verdict { may_have_booked: expected.may_have_booked, ..actual },
                Call::Ship => actual,
            });
            if actual != Some(expected) {
                let actual = actual.map_or("a success".into(), |verdict| format!("{verdict:?}"));
                wrong += &format!("\n{row}\n  expected {expected:?}\n       got {actual}");
            }
            let sent = fake.requests().len();
            if sent != 1 {
                wrong += &format!("\n{row}\n  expected 1 request, got {sent}");
            }
        }
        assert!(wrong.is_empty(), "the {call:?} call checked at {caller} is wrong for:{wrong}");
    }
}

impl Row {
    /// The reply that plays this row.
    pub fn reply(&self) -> Reply {
        let answer = |status| Reply::status(status).json(crate::json!({ "message": self.name }));
        match self.wire {
            Wire::Status(status, headers) => headers
                .iter()
                .fold(answer(status), |reply, (name, value)| reply.header(name, value)),
            Wire::Success(body) => Reply::ok().body(body),
            Wire::CutBody(status) => answer(status).cut_body(),
            Wire::StalledBody(status) => answer(status).stalled_body(),
            Wire::Refused => Reply::refused(),
            Wire::Dns => Reply::dns_failure(),
            Wire::ConnectTimeout => Reply::connect_timeout(),
            Wire::ResponseTimeout => Reply::response_timeout(),
            Wire::Reset => Reply::reset(),
            Wire::Closed => Reply::closed(),
            Wire::NotHttp => Reply::not_http(),
        }
    }
}
