//! Where a shipment is, as answers and webhooks say it. It holds no place and no name.

use serde::{Deserialize, Serialize};
use shiponce_domain::TrackingStatus;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ObjectBuilder, RefOr, Schema, Type},
};

use crate::order::{
    Order,
    tracking::{Outlook, Parcel},
};

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Tracking)]
pub(crate) struct TrackingView {
    /// With several parcels, that of one in trouble, or else of the least advanced.
    pub(crate) status: Status,
    /// The carrier's page about the first parcel. It is always `https`.
    pub(crate) url: Option<String>,
    /// The day on which the carrier expects to deliver the last parcel that is on its way.
    #[schema(format = Date)]
    pub(crate) estimated_delivery: Option<String>,
    /// When a poll last had news.
    #[schema(format = DateTime)]
    pub(crate) updated_at: Option<String>,
}

impl TrackingView {
    /// `latest` gives what polls have found about a parcel since its status last changed.
    pub(crate) fn new<'a>(
        order: &'a Order,
        latest: impl Fn(&Parcel) -> Option<&'a Outlook>,
    ) -> Option<Self> {
        let tracking = order.tracking()?;
        let (first, parcels) = (tracking.parcels.first()?, tracking.parcels.iter());
        let outlook = |parcel: &'a Parcel| {
            let is_newer = |it: &&Outlook| it.updated_at > parcel.outlook.updated_at;
            latest(parcel).filter(is_newer).unwrap_or(&parcel.outlook)
        };
        let on_their_way = parcels.clone().filter(|parcel| !parcel.status.is_final());
        Some(Self {
            status: Status(tracking.status()?),
            url: outlook(first).url.clone().or_else(|| first.outlook.url.clone()),
            estimated_delivery: on_their_way
                .filter_map(|parcel| outlook(parcel).estimated_delivery)
                .max()
                .map(|day| day.to_string()),
            updated_at: parcels
                .filter_map(|it| outlook(it).updated_at)
                .max()
                .map(|at| at.to_string()),
        })
    }
}

/// A status, with its place in the OpenAPI file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Status(pub(crate) TrackingStatus);

impl PartialSchema for Status {
    fn schema() -> RefOr<Schema> {
        let names = TrackingStatus::ALL.map(TrackingStatus::as_str);
        let meaning = "Where a parcel is. `pre_transit` has a label and no scan yet, and \
            `available_for_pickup` waits for its recipient. `exception` is held up, as by a wrong \
            address, damage or a failed delivery. `returning` is on its way back to the sender.";
        let status = ObjectBuilder::new().schema_type(Type::String).description(Some(meaning));
        status.enum_values(Some(names)).into()
    }
}

impl ToSchema for Status {
    fn name() -> std::borrow::Cow<'static, str> {
        "TrackingStatus".into()
    }
}
