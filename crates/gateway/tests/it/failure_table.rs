//! The failure table, against every call of every bundled profile.

use shiponce_gateway::{Profile, ShippingError};
use shiponce_testkit::tables::{Call, Class, FAILURES, Row, Verdict};

use crate::driver::Driver;

/// Where a vendor gives an answer another meaning: the profile, the call and the row's name. Say
/// why beside each. An entry that is not needed fails the test.
const EXCEPTIONS: &[(&str, &str, &str)] = &[
    // Some of its 422s say that postage exists, and only the body tells which.
    ("easypost", "ship", "422 with a cut body"),
    // Its 422 may be about a label that has been refunded already.
    ("easypost", "void", "422 with a cut body"),
    ("easypost returns", "ship", "422 with a cut body"),
    ("easypost returns", "void", "422 with a cut body"),
];

#[tokio::test(start_paused = true)]
async fn every_call_of_every_bundled_profile_meets_the_failure_table() {
    for name in Profile::bundled_names() {
        let driver = Driver::bundled(name);
        check(name, &driver).await;
        if let Some(returns) = driver.for_returns() {
            check(&format!("{name} returns"), &returns).await;
        }
    }
}

pub async fn check(name: &str, driver: &Driver) {
    let has_oauth = driver.calls().any(|call| call == "token");
    let mut wrong = Vec::new();
    for call in driver.calls() {
        for row in FAILURES {
            let run = driver.run(call, None, row.reply()).await.unwrap();
            let error = run.outcome.as_ref().err();
            let is_stale = has_oauth && call != "token" && error.and_then(status) == Some(401);
            let (actual, expected) = (error.map(reported), expected(call, row, is_stale));
            let is_right = actual == Some(expected)
                && run.requests.len() == 1
                && error.is_some_and(|error| {
                    let failure = error.failure();
                    !failure.is_failed_purchase() && !failure.is_still_live()
                });
            if is_right == EXCEPTIONS.contains(&(name, call, row.name())) {
                let sent = run.requests.len();
                wrong.push(format!(
                    "{call}, {row}: expected {expected:?}, got {actual:?} in {sent}"
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{name}:\n{}", wrong.join("\n"));
}

fn expected(call: &str, row: &Row, is_stale: bool) -> Verdict {
    // Only a purchase or a manifest has an earlier request to conflict with.
    let usual =
        row.expected(if matches!(call, "ship" | "manifest") { Call::Ship } else { Call::Quote });
    match call {
        _ if is_stale => Verdict::new(Class::TemporarilyUnavailable, false, None),
        "token" | "second_token" | "prepare" => {
            Verdict::new(usual.class(), false, usual.retry_after())
        }
        _ => usual,
    }
}

fn status(error: &ShippingError) -> Option<u16> {
    error.failure().status()
}

pub fn reported(error: &ShippingError) -> Verdict {
    let class = match error {
        ShippingError::TemporarilyUnavailable(_) => Class::TemporarilyUnavailable,
        ShippingError::RateLimited(_) => Class::RateLimited,
        ShippingError::RequestRejected(_) => Class::RequestRejected,
    };
    Verdict::new(class, error.may_have_booked(), error.retry_after())
}
