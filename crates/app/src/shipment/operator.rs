//! What an operator can do about a shipment.

use shiponce_domain::InvalidInput;

use crate::order::{
    booking::{RefundState, ShipmentName, VoidState},
    edit::{Edit, Refusal},
    history::Action,
};

impl Edit<'_> {
    /// Asks for a void. Asking again changes nothing. It returns whether the void is pending.
    pub(crate) fn request_void(
        &mut self,
        id: Option<&str>,
        account: Option<&str>,
        is_already_voided: bool,
    ) -> Result<bool, Refusal> {
        let name = self.shipment_named(id, account)?;
        let Some(booking) = self.find_live(&name) else { return Ok(false) };
        let must_begin = !is_already_voided && booking.void_state() != Some(VoidState::Pending);
        if let Some(why) = self.why_not_void(booking).filter(|_| must_begin) {
            let advice = "void it at the carrier, or destroy the label if the carrier has no void, \
                          then say so with already_voided";
            return Err(Refusal::Conflict(format!("{why}; {advice}")));
        }
        self.is_withdrawn |= self.is_own(&name) && self.replacement.is_none();
        if is_already_voided {
            self.note(Action::Void, format!("an operator found {} voided at the carrier", name.id));
            self.finish_void(&name, RefundState::Unknown);
        } else if must_begin {
            self.begin_void(&name, format!("an operator asked to void {}", name.id));
        }
        Ok(!is_already_voided)
    }

    /// The shipment that an operator means.
    fn shipment_named(
        &self,
        id: Option<&str>,
        account: Option<&str>,
    ) -> Result<ShipmentName, Refusal> {
        let is_meant = |name: &&ShipmentName| {
            id.is_none_or(|id| id == name.id)
                && account.is_none_or(|it| it == name.account.as_str())
        };
        let mut meant = self.bookings().map(|booking| &booking.name).filter(is_meant);
        let required = |field, why: &str| {
            Err(InvalidInput::new(field, format!("is required, because {why}")).into())
        };
        match (meant.next(), meant.next(), id) {
            (Some(name), None, _) => Ok(name.clone()),
            (None, _, None) => Err(Refusal::Conflict(format!(
                "the order is {}, and has no shipment to void",
                self.state()
            ))),
            (None, _, Some(_)) => {
                Err(Refusal::Conflict("the order has no shipment with that id".into()))
            }
            (_, _, None) => {
                let live =
                    self.live().map(|booking| &*booking.name.id).collect::<Vec<_>>().join(", ");
                required(
                    "shipment_id",
                    &format!("the order has had more than one shipment; live: {live}"),
                )
            }
            (_, _, Some(_)) => required("account", "two accounts gave that shipment id"),
        }
    }
}
