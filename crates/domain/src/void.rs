use crate::{Label, Shipment};

/// Names a shipment to void. It holds no address, so it can be made after the order is erased.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VoidRequest {
    shipment_id: String,
    tracking_numbers: Vec<String>,
    receipt: Option<String>,
    is_return: bool,
}

impl VoidRequest {
    /// Takes the shipment's id and its tracking numbers, and nothing else.
    pub fn new(shipment: &Shipment) -> Self {
        let on_labels = shipment.labels().iter().filter_map(Label::tracking_number);
        let of_parcels = on_labels.chain(shipment.parcel_numbers().iter().map(String::as_str));
        let mut tracking_numbers: Vec<String> = Vec::new();
        for number in shipment.tracking_number().into_iter().chain(of_parcels) {
            if !tracking_numbers.iter().any(|known| known == number) {
                tracking_numbers.push(number.into());
            }
        }
        Self {
            shipment_id: shipment.id().into(),
            tracking_numbers,
            receipt: None,
            is_return: false,
        }
    }

    /// Adds the receipt of [`Voiding::Accepted`], for
    /// [`check_void`](crate::ShippingGateway::check_void).
    #[must_use]
    pub fn with_receipt(self, receipt: impl Into<String>) -> Self {
        Self { receipt: Some(receipt.into()), ..self }
    }

    /// Says whether the shipment is a return, which some carriers void by another call.
    #[must_use]
    pub fn with_return(self, is_return: bool) -> Self {
        Self { is_return, ..self }
    }

    /// Whether the shipment is a return.
    pub fn is_return(&self) -> bool {
        self.is_return
    }

    /// The carrier's id of the shipment.
    pub fn shipment_id(&self) -> &str {
        &self.shipment_id
    }

    /// The shipment's tracking number, then those of its parcels, each once.
    pub fn tracking_numbers(&self) -> &[String] {
        &self.tracking_numbers
    }

    /// What the carrier gave when it accepted the void.
    pub fn receipt(&self) -> Option<&str> {
        self.receipt.as_deref()
    }
}

/// The carrier's answer to a void that it has not refused. The enum is closed on purpose: callers
/// handle both cases.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Voiding {
    /// The shipment is void, and no refund is still to come.
    Done,
    /// The carrier has the request, and has not decided. Do not send it again.
    #[non_exhaustive]
    Accepted {
        /// Store it, and pass it to [`VoidRequest::with_receipt`].
        receipt: String,
        /// Whether [`check_void`](crate::ShippingGateway::check_void) can tell how it ends.
        can_be_checked: bool,
        /// What the carrier has yet to decide.
        awaited: Awaited,
    },
}

/// What a carrier has yet to decide about a void that it has accepted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    /// Whether the shipment can be stopped at all. It may still be delivered.
    Void,
    /// Only whether the money comes back. The label must not be used, and another may be bought.
    Refund,
}

impl Voiding {
    /// Makes [`Accepted`](Self::Accepted). Where the carrier gives no receipt, use the shipment's id.
    pub fn accepted(receipt: impl Into<String>, can_be_checked: bool) -> Self {
        Self::Accepted { receipt: receipt.into(), can_be_checked, awaited: Awaited::Void }
    }

    /// As [`accepted`](Self::accepted), where only [the refund](Awaited::Refund) is still open.
    pub fn refund_requested(receipt: impl Into<String>, can_be_checked: bool) -> Self {
        Self::Accepted { receipt: receipt.into(), can_be_checked, awaited: Awaited::Refund }
    }
}
