//! Writes the requests of a purchase once, so that every send has the same bytes.

use shiponce_domain::{Consignment, IdempotencyKey, InvalidInput, Mark, ShipmentRequest};

use super::{
    frozen::{FirstStep, Frozen},
    sections::{AFTER_PREPARE, Purchases},
};
use crate::{
    http::Rendered,
    settings::Settings,
    template::{Facts, Filler, Given, Givens, Uses},
};

impl Purchases {
    /// `ignored` has the parts that the order may have although they are not sent.
    pub(crate) fn freeze(
        &self,
        settings: &Settings,
        request: &ShipmentRequest,
        ignored: &Uses,
    ) -> Result<Frozen, InvalidInput> {
        let (key, order) = (request.key(), request.consignment());
        settings.capabilities.check(order)?;
        let facts = Facts::of_purchase(&settings.shop, request);
        settings.destinations.check(order, settings.shop.country)?;
        if settings.requires_customs && facts.needs_customs() && order.items().is_empty() {
            let cause =
                "are required, because this carrier needs a customs declaration to go there";
            return Err(InvalidInput::new("items", cause));
        }
        let uuid = uuid::Uuid::new_v4().to_string();
        // With a first step, the later requests are written here only to check the order. They are
        // written again once the carrier has given the real values.
        let filler = || order_filler(settings, request, &uuid, AFTER_PREPARE.stand_ins());
        let mut sending = filler().dropping_only(ignored);
        let mut frozen = Frozen { carrier: settings.name.clone(), ..Frozen::default() };
        if let Some(prepare) = &self.prepare {
            let draft = prepare.request.fill(&mut sending)?;
            let mut wanted = Vec::new();
            for (at, template) in &self.wanted_rate {
                wanted.extend(sending.text(template)?.map(|text| (at.clone(), text)));
            }
            frozen.first_step = Some(FirstStep {
                request: draft,
                wanted,
                order_id: key.order_id().to_string(),
                key_number: key.number(),
                mark: request.mark().map(|mark| mark.to_string()),
                uuid: uuid.clone(),
                service: order.service().map(Into::into),
                options: order.options().clone(),
            });
        }
        let (ship, lookup) = (self.ship.request.render(sending)?, self.look_up_of(filler())?);
        Ok(match frozen.first_step {
            Some(_) => frozen,
            None => Frozen { ship: Some(ship), lookup, ..frozen },
        })
    }

    fn look_up_of(&self, filler: Filler<'_>) -> Result<Option<Rendered>, InvalidInput> {
        self.lookup.as_ref().map(|call| call.request.render(filler)).transpose()
    }

    /// The purchase and its look-up, now that the first step has told its part.
    pub(super) fn second_step(
        &self,
        settings: &Settings,
        step: &FirstStep,
        told: &Givens,
    ) -> Result<Frozen, InvalidInput> {
        let key = IdempotencyKey::nth(step.order_id.parse()?, step.key_number);
        let order = Consignment::new()
            .with_service(step.service.clone().unwrap_or_default())
            .with_options(step.options.clone());
        let mark = step.mark.as_deref().map(str::parse::<Mark>).transpose()?;
        let request = ShipmentRequest::new(key).with_mark(mark).with_consignment(order);
        let filler = || order_filler(settings, &request, &step.uuid, told.clone());
        Ok(Frozen {
            carrier: settings.name.clone(),
            ship: Some(self.ship.request.render(filler())?),
            lookup: self.look_up_of(filler())?,
            ..Frozen::default()
        })
    }

    /// The purchase and its look-up, with stand-ins for what the first step would tell.
    pub(crate) fn sample_second_step(
        &self,
        settings: &Settings,
        step: &FirstStep,
    ) -> Result<Frozen, InvalidInput> {
        self.second_step(settings, step, &AFTER_PREPARE.stand_ins())
    }
}

fn order_filler<'a>(
    settings: &'a Settings,
    request: &'a ShipmentRequest,
    uuid: &str,
    mut givens: Givens,
) -> Filler<'a> {
    givens.push((Given::UUID, uuid.into()));
    Filler::new(Facts::of_purchase(&settings.shop, request).with(givens))
}
