use std::{error::Error, io, time::Duration};

use shiponce_domain::{Failure, RateLimit, ShippingError};
use shiponce_testkit::tables::{self, Call, Class};

#[test]
fn the_three_errors_can_express_every_row_of_the_failure_table() {
    for row in tables::FAILURES {
        let expected = row.expected(Call::Ship);
        let mut cause = Failure::new(row.name()).with_retry_after(expected.retry_after());
        if !expected.may_have_booked() {
            cause = cause.not_booked();
        }
        let error = match expected.class() {
            Class::TemporarilyUnavailable => ShippingError::TemporarilyUnavailable(cause),
            Class::RequestRejected => ShippingError::RequestRejected(cause),
            Class::RateLimited => {
                ShippingError::RateLimited(RateLimit::new(expected.retry_after().unwrap(), cause))
            }
        };
        assert_eq!(error.may_have_booked(), expected.may_have_booked(), "{row}");
        assert_eq!(error.retry_after(), expected.retry_after(), "{row}");
        assert!(error.to_string().ends_with(row.name()), "{row}");
    }
}

#[test]
fn a_failure_may_have_booked_unless_it_is_a_rate_limit() {
    assert!(ShippingError::RequestRejected(Failure::new("301")).may_have_booked());
    let limit = RateLimit::new(Duration::from_secs(5), Failure::new("429"));
    assert!(!ShippingError::RateLimited(limit).may_have_booked());
}

#[test]
fn the_carriers_words_stay_out_of_display_and_debug() {
    let cause = Failure::new("answered 422")
        .with_carrier_message("no such street: Umeda 1-1".to_owned())
        .with_source(io::Error::other("inner"));
    let error = ShippingError::RequestRejected(cause);

    assert_eq!(error.to_string(), "request rejected: answered 422");
    assert!(!format!("{error:?}").contains("Umeda"));
    assert_eq!(error.source().unwrap().to_string(), "inner");
    assert_eq!(error.failure().carrier_message(), Some("no such street: Umeda 1-1"));
}
