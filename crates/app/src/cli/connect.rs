//! `shiponce config check --connect`: asks each account for a price, and says what its answer shows.

use std::fmt;

use shiponce_domain::{
    Address, AddressField, Consignment, Failure, PostalCode, Quote, QuoteRequest, ShippingError,
    ShippingGateway,
};
use shiponce_gateway::HttpShippingGateway;

use super::config::did_you_mean;
use crate::{
    account::{Account, Accounts},
    checkout::{
        method::{Departure, Journey},
        place,
    },
};

/// What was found out about one account, or about anything else that shiponce calls.
pub(super) struct Report {
    pub(super) subject: String,
    pub(super) findings: Vec<Finding>,
}

pub(super) enum Finding {
    Good(String),
    /// It may be fine, and the check cannot tell.
    Doubtful(String),
    Wrong(String),
}

/// The call that failed.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    SignIn,
    Quote,
    SignInToBuy,
}

/// A service that the set-up would buy.
struct Wanted<'a> {
    /// `None` is whichever the account buys.
    code: Option<&'a str>,
    /// Whether it should have a rate for the sample. A method for parcels abroad need not.
    is_expected: bool,
}

impl Report {
    pub(super) fn is_wrong(&self) -> bool {
        self.findings.iter().any(|finding| matches!(finding, Finding::Wrong(_)))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Good(text) => write!(f, "ok: {text}"),
            Self::Doubtful(text) => write!(f, "warning: {text}"),
            Self::Wrong(text) => write!(f, "error: {text}"),
        }
    }
}

/// `order` is the destination and the parcels to price, in place of a sample.
pub(super) async fn check_account(
    accounts: &Accounts,
    (account, gateway): (&Account, &HttpShippingGateway),
    order: Option<&Consignment>,
) -> Report {
    let subject = format!("account {}, at {}", account.name, account.rules.host);
    if let Err(error) = gateway.sign_in().await {
        return Report { subject, findings: vec![diagnose(Step::SignIn, &error)] };
    }
    let load = order.cloned().unwrap_or_else(|| sample(accounts, account));
    let placed = load.to().map(|to| place(to.clone(), accounts.country, gateway));
    let mut findings = Vec::new();
    // Most carriers list every service in one answer, so this is one call.
    let mut asked: Option<(QuoteRequest, Result<Quote, ShippingError>)> = None;
    for wanted in wanted_services(accounts, account, &load) {
        let question = account.way(wanted.code.map(Into::into)).question(load.clone());
        let request = QuoteRequest::fee(question.with_to(placed.clone()));
        let names_service = request.consignment().service().is_some();
        let answer = match asked.take().filter(|(earlier, _)| *earlier == request) {
            Some((_, answer)) => answer,
            None => gateway.quote(&request).await,
        };
        match &answer {
            Ok(quote) => findings.push(judge(gateway, &wanted, quote)),
            Err(error) if names_service && is_about_the_request(error) => {
                findings.push(judge_refusal(gateway, &wanted, error.failure()));
            }
            Err(error) => {
                findings.push(diagnose(Step::Quote, error));
                return Report { subject, findings };
            }
        }
        asked = Some((request, answer));
    }
    let may_not_buy = gateway.sign_in_to_buy().await.err();
    findings.extend(may_not_buy.map(|error| diagnose(Step::SignInToBuy, &error)));
    Report { subject, findings }
}

/// The usual parcel, to the account's own origin: that is the one address that is known to exist.
fn sample(accounts: &Accounts, account: &Account) -> Consignment {
    let home = account.gateway().home_country();
    let origin = account.base.origin.as_ref().and_then(|name| accounts.origins.get(name));
    let is_of_use = |it: &&Address| {
        it.country().unwrap_or(accounts.country) == home && it.postal_code().is_some()
    };
    let mut to = Address::new().with_country(home).with_postal_code(PostalCode::sample(home));
    if let Some(origin) = origin.filter(is_of_use) {
        to = origin.postal_code().into_iter().cloned().fold(to, Address::with_postal_code);
        for part in
            [AddressField::Name, AddressField::Line1, AddressField::City, AddressField::Region]
        {
            to = to.with(part, origin.get(part).unwrap_or_default());
        }
    }
    Consignment::new().with_to(to)
}

/// The account's usual service, then each other that a method names.
fn wanted_services<'a>(
    accounts: &'a Accounts,
    account: &'a Account,
    load: &Consignment,
) -> Vec<Wanted<'a>> {
    let journey = Journey { load, from: Departure::Usual, home: accounts.country };
    let mut all = vec![Wanted { code: account.gateway().usual_service(), is_expected: true }];
    for method in &accounts.methods {
        let own = method.via.iter().filter(|via| via.account == account.name);
        for code in own.filter_map(|via| via.service.as_deref()) {
            let is_expected = method.fits(journey);
            match all.iter_mut().find(|wanted| wanted.code == Some(code)) {
                Some(wanted) => wanted.is_expected |= is_expected,
                None => all.push(Wanted { code: Some(code), is_expected }),
            }
        }
    }
    all
}

fn judge(gateway: &HttpShippingGateway, wanted: &Wanted<'_>, quote: &Quote) -> Finding {
    if let Some(rate) = quote.rate_for(wanted.code) {
        return Finding::Good(format!(
            "{} costs {}",
            titled(gateway, rate.service()),
            rate.price()
        ));
    }
    let mut offered: Vec<_> = quote.rates().iter().map(|rate| rate.service()).collect();
    offered.sort_unstable();
    offered.dedup();
    let instead = if offered.is_empty() {
        let currency = gateway.currency().map(|it| format!(" in {it}")).unwrap_or_default();
        let why = quote.left_out().first().map(|why| format!(": {}", words(why)));
        format!("the carrier gave no rate{currency}{}", why.unwrap_or_default())
    } else {
        let titles: Vec<_> = offered.iter().map(|code| titled(gateway, code)).collect();
        format!("the carrier offers {}", titles.join(", "))
    };
    match wanted.code {
        Some(code) if !offered.is_empty() && is_unknown(gateway, wanted) => {
            let hint = did_you_mean(code, &offered);
            Finding::Wrong(format!("unknown service {code}: {instead}{hint}"))
        }
        code => no_rate(gateway, code, &instead),
    }
}

/// For a carrier that prices one service at a time, and would not price this one.
fn judge_refusal(gateway: &HttpShippingGateway, wanted: &Wanted<'_>, why: &Failure) -> Finding {
    match wanted.code {
        Some(code) if is_unknown(gateway, wanted) => {
            Finding::Wrong(format!("unknown service {code}: {}", words(why)))
        }
        code => no_rate(gateway, code, &words(why)),
    }
}

fn is_unknown(gateway: &HttpShippingGateway, wanted: &Wanted<'_>) -> bool {
    wanted.is_expected && wanted.code.is_some_and(|code| gateway.service_title(code).is_none())
}

fn no_rate(gateway: &HttpShippingGateway, code: Option<&str>, instead: &str) -> Finding {
    let service = code.map_or("it".into(), |code| titled(gateway, code));
    Finding::Doubtful(format!(
        "{service} has no price for this parcel: {instead}. Try one that it carries, with --order FILE"
    ))
}

fn titled(gateway: &HttpShippingGateway, code: &str) -> String {
    gateway.service_title(code).map_or(code.into(), |title| format!("{code} ({title})"))
}

/// Whether the carrier understood the call, let it in, and found fault with what it asked.
fn is_about_the_request(error: &ShippingError) -> bool {
    let failure = error.failure();
    matches!(error, ShippingError::RequestRejected(_))
        && !failure.is_blanket()
        && !is_not_the_api(failure)
}

pub(super) fn is_not_the_api(failure: &Failure) -> bool {
    failure.is_malformed_answer() || matches!(failure.status(), Some(300..=399 | 404 | 405 | 410))
}

fn diagnose(step: Step, error: &ShippingError) -> Finding {
    let failure = error.failure();
    let is_refused = matches!(error, ShippingError::RequestRejected(_));
    let is_denied = failure.is_access_denied() || failure.is_stale_token();
    let (verdict, advice) = match (step, failure.status()) {
        _ if is_not_the_api(failure) => (
            "wrong host",
            "What answers there is not this carrier's API. Check `url` and `profile`",
        ),
        (_, None) if !is_refused => {
            ("wrong host, or no way to it", "Check `url`, and this machine's network and proxy")
        }
        (Step::SignIn, _) if is_refused => ("wrong secret", WRONG_SECRET),
        (Step::Quote, Some(401)) if failure.is_access_denied() => ("wrong secret", WRONG_SECRET),
        (Step::Quote, _) if is_denied => (
            "missing scope",
            "The credentials may not ask for rates. Add that to the app or the key, at the vendor",
        ),
        (Step::SignInToBuy, _) if is_denied => (
            "missing scope",
            "The credentials may ask for rates, but not buy labels. Ask the vendor to allow that",
        ),
        (Step::SignInToBuy, _) if is_refused => {
            ("it cannot pay for labels", "Check the account's numbers in `values`")
        }
        _ if is_refused => (
            "the quote was refused",
            "Check the account's `values` and its origin, or try a real order with --order FILE",
        ),
        _ => ("the carrier is out, so nothing was checked", "Try again later"),
    };
    Finding::Wrong(format!("{verdict}: {}. {advice}", words(failure)))
}

const WRONG_SECRET: &str =
    "Check the token, and that it is for this `mode`: test and live credentials often differ";

pub(super) fn words(failure: &Failure) -> String {
    let said = failure.carrier_message().map(|words| format!(", and said \"{words}\""));
    format!("{}{}", failure.reason(), said.unwrap_or_default())
}
