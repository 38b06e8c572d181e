//! Sends the requests of a frozen purchase.

use shiponce_domain::{Failure, PreparedShipment, Shipment, ShippingError};

use super::{booked::ShipmentShape, frozen::Frozen, prepared::Prepared, sections::Purchases};
use crate::{
    account::{Account, CARRIER, DAMAGED, unsendable},
    classify::{CallKind, Passed, malformed},
    http::Rendered,
    section::Call,
    settings::Settings,
    template::Given,
};

impl Purchases {
    pub(crate) async fn prepare(
        &self,
        account: &Account,
        shipment: &PreparedShipment,
    ) -> Result<PreparedShipment, ShippingError> {
        let Frozen { first_step: Some(step), is_return, .. } = thaw(&account.settings, shipment)?
        else {
            return Ok(shipment.clone());
        };
        let call = self.prepare.as_ref();
        let call = call.ok_or_else(|| unsendable("the profile has no [prepare] call"))?;
        let heard = account.call(call, step.request.clone()).await?;
        let currencies = &account.settings.shop.currencies;
        let prepared =
            heard.read(|answer, words| call.answer.read(answer, &step.wanted, currencies, words));
        match prepared? {
            Prepared::Ready { told, cost } => self
                .second_step(&account.settings, &step, &told)
                .map(|frozen| Frozen { is_return, ..frozen }.with_price(cost).encode())
                .map_err(unsendable),
            Prepared::NoRate(error) => Err(error),
        }
    }

    pub(crate) async fn buy(
        &self,
        account: &Account,
        shipment: &PreparedShipment,
    ) -> Result<Shipment, ShippingError> {
        let mut frozen = thaw(&account.settings, shipment)?;
        let request = frozen.ship.take().ok_or_else(|| match frozen.first_step {
            Some(_) => unsendable("the purchase has a first step, which prepare_purchase takes"),
            None => unsendable("only the request's look-up was kept"),
        })?;
        let booked = self.ask(account, &self.ship, request, frozen).await?;
        booked.ok_or_else(|| {
            ShippingError::TemporarilyUnavailable(malformed(
                CARRIER,
                CallKind::Write,
                "has no shipment",
            ))
        })
    }

    pub(crate) async fn look_up(
        &self,
        account: &Account,
        shipment: &PreparedShipment,
    ) -> Result<Option<Shipment>, ShippingError> {
        let frozen = thaw(&account.settings, shipment)?;
        let check = self.check.as_ref().zip(frozen.check.clone());
        match check.or_else(|| self.lookup.as_ref().zip(frozen.lookup.clone())) {
            Some((call, request)) => self.ask(account, call, request, frozen).await,
            None if self.lookup.is_none() => Err(unsendable("the profile has no look-up")),
            None => Err(unsendable("the stored request has no look-up")),
        }
    }

    /// `Ok(None)` is a look-up that found nothing.
    async fn ask(
        &self,
        account: &Account,
        call: &Call<ShipmentShape>,
        request: Rendered,
        frozen: Frozen,
    ) -> Result<Option<Shipment>, ShippingError> {
        let heard = account.call(call, request).await?;
        match heard.passed {
            Passed::NothingFound => Ok(None),
            Passed::UnderWay { failure, receipt, .. } => {
                Err(ShippingError::TemporarilyUnavailable(self.follow_up(
                    &account.settings,
                    failure,
                    receipt,
                    frozen,
                )))
            }
            Passed::Body { existing_id, was_refused, .. } => {
                let read = heard.read(|it, _| {
                    call.answer.read(it, existing_id, frozen.receipt.as_deref(), account)
                });
                let shipment = read?;
                let cost = shipment.cost().or(frozen.price());
                let shipment = shipment.with_cost(cost);
                let was_there = was_refused && call.rules.kind == CallKind::Write;
                Ok(Some(if was_there { shipment.already_existed() } else { shipment }))
            }
            Passed::Voided(failure) => Err(ShippingError::TemporarilyUnavailable(failure)),
        }
    }

    fn follow_up(
        &self,
        settings: &Settings,
        failure: Failure,
        receipt: Option<String>,
        frozen: Frozen,
    ) -> Failure {
        let check = self.check.as_ref().zip(receipt.clone()).and_then(|(call, receipt)| {
            let filler = settings.filler_without_order([(Given::RECEIPT, receipt.into())]);
            call.request.render(filler).ok()
        });
        let mut frozen = frozen.only_look_up();
        if check.is_some() {
            (frozen.check, frozen.receipt) = (check, receipt);
        }
        failure.with_follow_up(frozen.encode())
    }
}

fn thaw(settings: &Settings, shipment: &PreparedShipment) -> Result<Frozen, ShippingError> {
    match Frozen::decode(shipment).ok_or_else(|| unsendable(DAMAGED))? {
        frozen if settings.goes_by(&frozen.carrier) => Ok(frozen),
        Frozen { carrier, .. } => {
            Err(unsendable(format!("the request was written for another profile, {carrier}")))
        }
    }
}
