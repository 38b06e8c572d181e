//! Voids a shipment, and asks how a void or a refund that was only accepted has ended.

use serde_json::Value;
use shiponce_domain::{Capability, ShippingError, VoidRequest, Voiding};

use crate::{
    ConfigError,
    account::{Account, unsendable},
    classify::{CallKind, Passed, Then},
    section::{Call, NoAnswer, Section, Sections},
    template::{Given, Scope, Variable},
};

/// `[void]` has `shipment.id`, `shipment.tracking_number`, the list `shipment.tracking_numbers`,
/// and `values`. It has nothing of the order, which may have been erased. It has no `answer`: its
/// rules say what happened, and a 2xx that no rule covers may or may not have voided.
///
/// ```toml
/// [void]
/// method = "DELETE"
/// path = "/shipments/{shipment.id}"
/// rules = [
///     { status = 200, when = { at = "/status", is = ["cancelled"] }, then = "voided" },
///     { status = 202, then = "refund_requested", id = "/refund_id" },
///     { status = 409, when = { at = "/code", is = ["in_transit"] }, then = "live" },
/// ]
/// ```
///
/// | `then` | The void is | The refund is |
/// |---|---|---|
/// | `voided` | `done` | `granted` |
/// | `refund_requested` | `done` | Polled for 45 days, or `unknown` without `check_void` |
/// | `under_way`, for an answer that may mean "still trying" or "too late" | Polled for 15 days, or `unknown` without `check_void` | |
/// | `live` | `refused` | |
/// | `inconclusive` | `unknown` | |
/// | `rejected`, or any other refusal | `refused`, or `unknown` if an earlier answer was lost | |
///
/// `[check_void]` polls a void or a refund. It is written like `void`, and also has `{receipt}`,
/// the value at the `id` of the rule that accepted the void. There `voided` means that the void or
/// the refund was granted, and `live` that it was refused. Any other failure is only a poll that
/// failed.
///
/// If the carrier refuses a second void as it refuses a late one, give that refusal `under_way`,
/// and let `check_void` tell which it was.
pub(super) const SECTIONS: [Section; 2] = [VOID, CHECK_VOID];
const VOID: Section = Section {
    outcomes: &[
        Then::Voided,
        Then::RefundRequested,
        Then::UnderWay,
        Then::Live,
        Then::Inconclusive,
    ],
    ..Section::new(
        "void",
        CallKind::Cancel,
        Scope::only(&[Given::SHIPMENT_ID, Given::TRACKING_NUMBER, Given::TRACKING_NUMBERS]),
    )
};
const CHECK_VOID: Section = Section {
    name: "check_void",
    scope: Scope::only(&[
        Given::RECEIPT,
        Given::SHIPMENT_ID,
        Given::TRACKING_NUMBER,
        Given::TRACKING_NUMBERS,
    ]),
    ..VOID
};
const ACCEPTING: [Then; 3] = [Then::Voided, Then::RefundRequested, Then::UnderWay];

pub(crate) struct Voids {
    void: Option<Call<NoAnswer>>,
    check: Option<Call<NoAnswer>>,
}

impl Voids {
    pub(super) fn compile(sections: &mut Sections<'_>) -> Result<Self, ConfigError> {
        let voids = Self { void: sections.optional(VOID)?, check: sections.optional(CHECK_VOID)? };
        for call in voids.void.iter().chain(&voids.check) {
            let name = call.section.name;
            if call.rules.body_rules.iter().all(|rule| !ACCEPTING.contains(&rule.then)) {
                let cause = "must have a rule with then = \"voided\", \"refund_requested\" or \
                             \"under_way\"; a 2xx alone is not believed";
                return Err(ConfigError::new(format!("{name}.rules"), cause));
            }
            if !call.uses.names_the_order() {
                return Err(ConfigError::new(
                    name,
                    "must name the shipment, such as by {shipment.id}",
                ));
            }
        }
        sections.capabilities.extend(voids.void.as_ref().map(|_| Capability::Void));
        Ok(voids)
    }

    pub(crate) async fn void(
        &self,
        account: &Account,
        request: &VoidRequest,
    ) -> Result<Voiding, ShippingError> {
        let call =
            self.void.as_ref().ok_or_else(|| unsendable("the profile has no [void] call"))?;
        self.ask(account, call, request).await
    }

    pub(crate) async fn check(
        &self,
        account: &Account,
        request: &VoidRequest,
    ) -> Result<Voiding, ShippingError> {
        let call = self.check.as_ref();
        let call = call.ok_or_else(|| unsendable("the profile has no [check_void] call"))?;
        self.ask(account, call, request).await
    }

    async fn ask(
        &self,
        account: &Account,
        call: &Call<NoAnswer>,
        request: &VoidRequest,
    ) -> Result<Voiding, ShippingError> {
        let numbers = request.tracking_numbers();
        let givens = [
            Some((Given::SHIPMENT_ID, request.shipment_id().into())),
            numbers.first().map(|number| (Given::TRACKING_NUMBER, number.as_str().into())),
            numbers.first().map(|_| (Given::TRACKING_NUMBERS, Value::from(numbers))),
            request.receipt().map(|receipt| (Given::RECEIPT, receipt.into())),
        ];
        let heard = account.call_with(call, givens.into_iter().flatten()).await?;
        match heard.passed {
            Passed::Voided(_) => Ok(Voiding::Done),
            Passed::UnderWay { receipt, is_refund, .. } => {
                let receipt = receipt.or_else(|| request.receipt().map(Into::into));
                let can_be_checked = self.check.as_ref().is_some_and(|check| {
                    receipt.is_some() || !check.uses.has(&Variable::Given(Given::RECEIPT))
                });
                let receipt = receipt.unwrap_or_else(|| request.shipment_id().into());
                Ok(if is_refund {
                    Voiding::refund_requested(receipt, can_be_checked)
                } else {
                    Voiding::accepted(receipt, can_be_checked)
                })
            }
            // A 2xx alone is not believed: several carriers refuse a void inside one.
            Passed::Body { .. } | Passed::NothingFound => {
                heard.read(|_, _| Err("does not say that the shipment is void".into()))
            }
        }
    }
}
