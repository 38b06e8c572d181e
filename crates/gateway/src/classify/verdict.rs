//! The one place that gives a status its meaning.

use std::time::Duration;

use reqwest::Url;
use shiponce_domain::{
    Failure, RateLimit,
    ShippingError::{self, RateLimited, RequestRejected, TemporarilyUnavailable},
};

use super::{
    rules::{CallKind, CallRules, Then},
    words::Words,
};
use crate::{
    http::{Received, Unreadable, retry_after, why_not_connected},
    json::{Condition, Json, LONGEST_NAME, Pointer},
};

const ASSUMED_RATE_LIMIT_WAIT: Duration = Duration::from_secs(30);

/// An answer that is not a failure.
pub(crate) enum Passed<'a> {
    Body {
        body: Vec<u8>,
        /// Where the id is, when a rule says that the shipment existed already.
        existing_id: Option<&'a Pointer>,
        /// Whether the status was a refusal, so that this request bought nothing.
        was_refused: bool,
        has_length: bool,
    },
    NothingFound,
    /// The carrier is working on it. To a purchase that is a failure, and to a void it is not.
    UnderWay {
        failure: Failure,
        /// The id by which to ask again.
        receipt: Option<String>,
        /// Whether it is a void of which only the refund is still open.
        is_refund: bool,
    },
    /// The shipment is void, which is a failure to all but a void.
    Voided(Failure),
}

impl Passed<'_> {
    /// The body, which is empty where a rule has given the answer its meaning.
    pub(crate) fn into_body(self) -> Vec<u8> {
        if let Self::Body { body, .. } = self { body } else { Vec::new() }
    }
}

/// Classifies what became of a request. This is [`throw_if_failed`](crate::throw_if_failed) with a
/// profile's rules, and every answer of every call goes through it.
pub(crate) fn classify<'a>(
    sent: reqwest::Result<Received>,
    rules: &'a CallRules,
    words: &Words<'_>,
) -> Result<Passed<'a>, ShippingError> {
    let (kind, server) = (rules.kind, words.server);
    let Received { status, headers, location, has_length, body } =
        sent.map_err(|error| no_answer(server, kind, error))?;
    let retry_after = retry_after(&headers);
    let code = status.as_u16();
    let is_stale = code == 401 && !words.tokens.is_empty();
    let failure = |note: &str| {
        // The body of a token call that succeeded holds the token, wherever the profile expects it.
        let is_secret = kind == CallKind::Token && status.is_success();
        let said = words.of(body.as_deref().ok().filter(|_| !is_secret).unwrap_or_default());
        let named = said.code.map(|code| format!(" ({code})")).unwrap_or_default();
        let failure = about(kind, format!("{server} answered {code}{named}{note}"))
            .with_status(code)
            .with_carrier_message(said.message);
        match (kind, code) {
            _ if is_stale => failure.stale_token(),
            // A link that has expired or moved says nothing about the account.
            (CallKind::Download, 301..=303 | 307 | 308) => {
                location.iter().map(Url::as_str).fold(failure, Failure::with_moved_to)
            }
            (CallKind::Download, _) => failure,
            // RFC 6749 §5.2 refuses a client with a 400.
            (_, 401 | 403) | (CallKind::Token, 400) => failure.access_denied(),
            // These come from whatever stands in front of the API, such as a maintenance page.
            (_, 100..=199 | 300..=399) => failure.blanket(),
            _ => failure,
        }
    };
    // A refused token call concerns the whole account, since no request can be made without a token.
    let rejected = |failure: Failure| {
        RequestRejected(if kind == CallKind::Token { failure.blanket() } else { failure })
    };
    let refusal = |note: &str| failure(note).not_booked();
    let temporary =
        |failure: Failure| TemporarilyUnavailable(failure.with_retry_after(retry_after));
    // An earlier request for this order is in progress, or is done.
    let is_conflict = code == 409 && kind == CallKind::Write;
    let doubt = |note: &str| {
        let is_acknowledged = is_conflict || (status.is_success() && kind.is_about_a_write());
        temporary(if is_acknowledged { failure(note).acknowledged() } else { failure(note) })
    };

    let rate_limited = |note: &str| {
        RateLimited(match retry_after {
            Some(wait) => RateLimit::new(wait, failure(note)),
            None => RateLimit::assumed(ASSUMED_RATE_LIMIT_WAIT, failure(note)),
        })
    };

    if code == 429 {
        return Err(rate_limited(""));
    }

    if is_stale {
        return Err(temporary(failure(", so its access token is dropped")));
    }

    let covering = || rules.body_rules.iter().filter(|rule| rule.status.covers(code));
    let found_at = rules.found_at.as_ref().filter(|_| status.is_success());
    let is_read = covering().next().is_some() || found_at.is_some();
    let json = body.as_deref().ok().filter(|_| is_read).and_then(Json::parse);
    let is_empty_list = json.zip(found_at).is_some_and(|(json, at)| json.is_empty_towards(at));
    // An empty list lacks every field of a shipment, so a rule about a missing field does not apply.
    let holds = |condition: &Condition| {
        let found = json.map(|json| json.at(&condition.at));
        found.is_some_and(|found| condition.holds(found) && !(is_empty_list && found.is_none()))
    };
    let rule = covering().find(|rule| rule.when.iter().all(holds));
    let unread_body_may_say_booked =
        json.is_none() && covering().any(|rule| !rule.then.rules_out_booking());
    let admission = |note: &str| failure(note).with_retry_after(retry_after).acknowledged();

    let existing_id = match rule.map(|rule| (rule, rule.then)) {
        Some((rule, Then::Created)) => Ok(rule.id.as_ref().or(rule.when.first().map(|it| &it.at))),
        Some((rule, then @ (Then::UnderWay | Then::RefundRequested))) => {
            let receipt = json.zip(rule.id.as_ref()).and_then(|(json, at)| json.at(at));
            return Ok(Passed::UnderWay {
                failure: admission(", and says that the purchase is under way").under_way(),
                receipt: receipt.and_then(|receipt| receipt.name(LONGEST_NAME)),
                is_refund: then == Then::RefundRequested,
            });
        }
        Some((_, Then::Voided)) => {
            return Ok(Passed::Voided(admission(", and says that the shipment has been voided")));
        }
        Some((_, Then::Nothing)) => return Ok(Passed::NothingFound),
        Some((_, Then::Rejected)) => Err(rejected(refusal(", and its body says that it refused"))),
        Some((_, Then::Live)) => {
            Err(rejected(refusal(", and its body says that the shipment stands").still_live()))
        }
        Some((_, Then::Inconclusive)) => {
            Err(rejected(refusal(", and its body says that it refused").inconclusive()))
        }
        Some((_, Then::Account)) => {
            Err(rejected(refusal(", and its body blames the account").blanket()))
        }
        Some((_, Then::Address)) => {
            Err(rejected(refusal(", and its body blames the address").about_address()))
        }
        Some((_, Then::Expired)) => {
            Err(rejected(refusal(", and its body says that the rate has expired").expired_offer()))
        }
        Some((_, Then::Failed)) => {
            Err(rejected(failure(", and its body says that the purchase failed").failed_purchase()))
        }
        Some((_, Then::Temporary)) => Err(temporary(refusal(", and its body says to try later"))),
        Some((_, Then::RateLimited)) => Err(rate_limited(", and its body says to slow down")),
        Some((_, Then::InDoubt)) => Err(doubt(", and its body leaves the outcome open")),
        Some((_, Then::Exists)) => {
            Err(TemporarilyUnavailable(admission(", and its body says that it has this purchase")))
        }
        None if is_empty_list || (code == 404 && kind == CallKind::Find) => {
            return Ok(Passed::NothingFound);
        }
        None if status.is_success() => Ok(None),
        None if code == 408
            || is_conflict
            || status.is_server_error()
            || rules.temporary_statuses.contains(&code) =>
        {
            Err(doubt(""))
        }
        // A conflict says that something exists, and a redirect may follow work that was done.
        None if status.is_client_error() && code != 409 && !unread_body_may_say_booked => {
            // That the carrier has no such shipment does not show that its label is live.
            let is_unknown_to_it = code == 404 && kind == CallKind::Cancel;
            Err(rejected(if is_unknown_to_it { refusal("").inconclusive() } else { refusal("") }))
        }
        None => Err(rejected(failure(""))),
    }?;

    let was_refused = !status.is_success();
    body.map(|body| Passed::Body { body, existing_id, was_refused, has_length }).map_err(|why| {
        TemporarilyUnavailable(match why {
            Unreadable::TooLarge => malformed(server, kind, "is too large"),
            Unreadable::Garbled => malformed(server, kind, "cannot be decompressed"),
            Unreadable::Cut(error) => {
                let how =
                    if error.is_timeout() { "did not arrive in time" } else { "was cut short" };
                malformed(server, kind, how).with_source(error.without_url())
            }
        })
    })
}

/// A success whose body cannot be used. The carrier may well have booked.
pub(crate) fn malformed(server: &str, kind: CallKind, how: &str) -> Failure {
    let failure = about(kind, format!("{server}'s answer {how}")).malformed_answer();
    if kind.is_about_a_write() { failure.acknowledged() } else { failure }
}

fn about(kind: CallKind, reason: impl Into<String>) -> Failure {
    let during = if kind == CallKind::Token { "in a call for an access token, " } else { "" };
    let failure = Failure::new(format!("{during}{}", reason.into()));
    if kind.is_harmless() { failure.not_booked() } else { failure }
}

fn no_answer(server: &str, kind: CallKind, error: reqwest::Error) -> ShippingError {
    if error.is_builder() {
        let failure = about(kind, "the request could not be built").not_booked();
        return RequestRejected(failure.with_source(error.without_url()));
    }
    let failure = match (error.is_connect(), error.is_timeout()) {
        (true, true) => about(kind, format!("connecting to {server} timed out")).not_booked(),
        (true, false) => {
            let why = why_not_connected(&error).map(|why| format!(": {why}")).unwrap_or_default();
            about(kind, format!("could not connect to {server}{why}")).not_booked()
        }
        (false, true) => about(kind, format!("{server} did not answer in time")),
        (false, false) => about(kind, format!("the connection broke before {server} answered")),
    };
    // The URL is left out because its query may hold a postal code.
    TemporarilyUnavailable(failure.with_source(error.without_url()))
}
