//! Shows what a gateway would send, without sending anything.

use reqwest::{Request, header::AUTHORIZATION};
use shiponce_domain::{Consignment, InvalidInput, PreparedShipment, QuoteRequest};

use crate::{
    HttpShippingGateway,
    account::{Account, DAMAGED, secret_header},
    calls::Frozen,
    http::Rendered,
    section::Sample,
};

/// A call's name in the profile, its request, and whether that carries the second token.
type Step = (&'static str, Rendered, bool);

impl HttpShippingGateway {
    /// Each request that the profile could make for checkout's fee and for this shipment, under the
    /// name of its call, to be shown to a person. They hold no secret, and a stand-in such as
    /// `SHIPMENT-ID` takes the place of what only the carrier could tell.
    ///
    /// # Errors
    ///
    /// When a request cannot be written, or `shipment` is damaged.
    pub fn preview(
        &self,
        shipment: &PreparedShipment,
    ) -> Result<Vec<(&'static str, Request)>, InvalidInput> {
        let Account { settings, base_url, credentials, .. } = &self.account;
        let damaged = || InvalidInput::new("shipment", DAMAGED);
        let steps = self.steps(Frozen::decode(shipment).ok_or_else(damaged)?)?;
        let show = |(name, request, has_second_token): Step| {
            let mut request = request.into_request(base_url).ok_or_else(damaged)?;
            let first = match &credentials.header {
                Some((header, _)) => Some(header),
                None => Some(&AUTHORIZATION).filter(|_| name != "token"),
            };
            let second = settings.second_token.as_ref().filter(|_| has_second_token);
            for header in first.into_iter().chain(second.map(|second| &second.header)) {
                request
                    .headers_mut()
                    .extend(secret_header("", HIDDEN).map(|it| (header.clone(), it)));
            }
            Ok((name, request))
        };
        steps.into_iter().map(show).collect()
    }

    fn steps(&self, mut frozen: Frozen) -> Result<Vec<Step>, InvalidInput> {
        let (profile, settings) = (self.profile(), &self.account.settings);
        let quotes = &profile.calls.quotes;
        let (purchases, samples) = match profile.calls.returns.as_ref().filter(|_| frozen.is_return)
        {
            Some(returns) => (&returns.purchases, &returns.samples[..]),
            None => (&profile.calls.purchases, &profile.samples[..]),
        };
        let mut steps = Vec::new();
        steps.extend(profile.auth.token_call(HIDDEN, HIDDEN).map(|call| ("token", call, false)));
        if let Some(second) = &settings.second_token {
            let request = second.call.request.render(settings.filler_without_order([]))?;
            steps.push(("second_token", request, false));
        }
        let fee = QuoteRequest::fee(Consignment::new().with_to(profile.sample_destination()));
        let fee = quotes.render(settings, &fee)?;
        steps.extend(fee.map(|(call, fee)| ("quote", fee, call.has_second_token)));
        if let Some((step, prepare)) = frozen.first_step.take().zip(purchases.prepare.as_ref()) {
            frozen = purchases.sample_second_step(settings, &step)?;
            steps.push(("prepare", step.request, prepare.has_second_token));
        }
        steps.extend(frozen.ship.map(|request| ("ship", request, purchases.ship.has_second_token)));
        let lookup = frozen.lookup.zip(purchases.lookup.as_ref());
        steps.extend(lookup.map(|(request, call)| ("lookup", request, call.has_second_token)));
        for Sample { section, request, has_second_token } in samples {
            match request.render(settings.filler_without_order(section.scope.stand_ins())) {
                Ok(request) => steps.push((section.name, request, *has_second_token)),
                // Each order then names its own origin.
                Err(_) if section.scope.has_only_an_origin() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(steps)
    }
}

const HIDDEN: &str = "HIDDEN";
