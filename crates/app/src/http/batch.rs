//! The route for many orders' labels in one file.

use std::{fmt, pin::pin};

use axum::{
    extract::Extension as Shared,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, TryStreamExt, future::try_join_all, stream};
use serde::Deserialize;
use serde_json::value::RawValue;
use shiponce_domain::{InvalidInput, LabelFile, OrderId};
use utoipa::{ToSchema, openapi::ArrayBuilder};
use utoipa_axum::routes;

use super::{
    App, JsonBody, Role,
    auth::Private,
    desk::no_such_order,
    heavy::{self, Queue},
    labels::{ERASED, file_headers, file_name},
    shipments::{Service, order_id_schema, read_order_id},
};
use crate::{
    order::{
        Order,
        booking::{Booking, LabelEntry, LabelName},
    },
    printing::{Batch, Part, Unfit},
    problem::Problem,
};

pub(super) const MOST_ORDERS: usize = 500;
/// How many labels are on their way at once: one from the database while two are unpacked.
const READERS: usize = 3;

pub(super) fn router() -> Private {
    Private::default().route(Role::Read, routes!(batch))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BatchBody {
    #[serde(default, deserialize_with = "crate::json::list::<MOST_ORDERS, _, _>")]
    #[schema(required, schema_with = order_ids_schema)]
    order_ids: Option<Vec<Box<RawValue>>>,
    /// Only the parcels' labels, or only the customs forms, since they go to different printers.
    /// ZPL labels and a PDF form can be had only this way. It is a 409 if there is no such file.
    #[schema(inline)]
    only: Option<Only>,
    /// Sets each order's `printed_at`, unless it has one. This needs the role `ship`.
    mark_printed: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Only {
    Labels,
    Forms,
}

pub(super) fn order_ids_schema() -> ArrayBuilder {
    ArrayBuilder::new().items(order_id_schema()).min_items(Some(1)).max_items(Some(MOST_ORDERS))
}

pub(super) fn read_ids(given: Option<Vec<Box<RawValue>>>) -> Result<Vec<OrderId>, InvalidInput> {
    let given = given.unwrap_or_default();
    if given.is_empty() {
        let cause = format!("must name 1 to {MOST_ORDERS} orders");
        return Err(InvalidInput::new("order_ids", cause));
    }
    let read = |(index, raw): (_, Box<RawValue>)| {
        read_order_id(&raw).map_err(|error| InvalidInput::new(field(index), error.cause()))
    };
    given.into_iter().enumerate().map(read).collect()
}

/// The field of the body that names an order.
pub(super) fn field(index: usize) -> String {
    format!("order_ids[{index}]")
}

/// Download many orders' labels as one file
///
/// The file has every label and customs form of up to 500 orders. An order that is named twice is
/// printed twice. ZPL labels become one ZPL stream. PDF, PNG and GIF labels become one PDF, in
/// which each page has its label's size:
///
/// | Label | Its pages |
/// |---|---|
/// | A PDF | All of them, with their own size and rotation |
/// | A PNG that states 100 dots an inch or more | As large as that makes it. Less is taken for a screen's default, and ignored |
/// | Another image, shaped like US Letter | 8.5 by 11 inches |
/// | Any other image | 4 inches across its short side. One that lies on its side, as UPS's GIF does, is turned clockwise, and cut to 6 inches if the rest is blank |
///
/// A batch is whole, or else it is a 409 whose `field` is the first order at fault, such as
/// `order_ids[2]`. The 409 names every order that lacks one of its labels. Otherwise it names the
/// first label that is damaged, encrypted or too large, mixes ZPL with the other formats, or takes
/// the batch past 128 MiB. That label can still be downloaded alone.
///
/// A label is too large if it unpacks to more than 48 MiB, or would add more than 16 MiB to the
/// batch. So is a PDF with more than 2,000 streams, 1 MiB of unpacked object streams, or about
/// 200,000 values outside its drawings.
#[utoipa::path(
    post, path = "/api/labels", tag = "labels", request_body = BatchBody,
    responses(
        (status = 200, description = "Every label of each order, in the order asked for", content(("application/pdf"), ("application/zpl"))),
        (status = "4XX", response = Problem),
        (status = 503, response = Problem),
    ),
)]
async fn batch(
    Shared(app): Service,
    Shared(queue): Shared<Queue>,
    JsonBody(body): JsonBody<BatchBody>,
) -> Result<Response, Problem> {
    let (ids, only) = (read_ids(body.order_ids)?, body.only);
    let is_marking = body.mark_printed == Some(true);
    if is_marking && app.caller.as_ref().is_some_and(|caller| caller.role < Role::Ship) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "mark_printed needs the role ship"));
    }
    // An order whose forms alone were printed still has a label to print.
    let is_marking = is_marking && !matches!(only, Some(Only::Forms));
    let places = app.places(&ids, only).await?;
    let mut printed: Vec<_> =
        places.iter().map(|place| (place.order_id.clone(), place.name.shipment.clone())).collect();
    printed.dedup();

    let parts = stream::iter(places).map(|place| place.read(&app)).boxed();
    let mut parts = pin!(parts.buffered(READERS));
    let (mut batch, mut pieces) = (Batch::default(), Vec::new());
    while let Some((place, part)) = parts.try_next().await? {
        pieces.push(queue.hold(batch.add(part).map_err(|unfit| place.refuse(unfit))?).await);
    }
    let (format, ending) = batch.finish().map_err(heavy::bug)?;
    pieces.push(queue.hold(ending).await);
    if is_marking {
        let mark =
            |(id, shipment)| app.runner.ledger.edit(id, move |order| order.mark_printed(&shipment));
        try_join_all(printed.into_iter().map(mark)).await?;
    }
    let kind = if only == Some(Only::Forms) { "forms" } else { "labels" };
    let headers = file_headers(format, &file_name(kind, &ids));
    Ok(heavy::answer_of(headers.into_response().into_parts().0, pieces))
}

/// The numbers of the labels that are wanted of an order. One that has none still needs its first.
fn numbers(order: &Order, only: Option<Only>) -> Vec<u16> {
    let labels = order.printable().map_or(&[][..], |booking| &booking.labels);
    if labels.is_empty() {
        return vec![1];
    }
    let is_wanted =
        |label: &LabelEntry| only.is_none_or(|only| label.is_form == (only == Only::Forms));
    (1..=u16::MAX)
        .zip(labels)
        .filter(|(_, label)| is_wanted(label))
        .map(|(number, _)| number)
        .collect()
}

impl App {
    /// Every label that is wanted, in the order of `ids`.
    async fn places(&self, ids: &[OrderId], only: Option<Only>) -> Result<Vec<Place>, Problem> {
        let (mut places, mut gaps, mut first_gap) = (Vec::new(), Vec::new(), None);
        for (index, id) in ids.iter().enumerate() {
            let why = match self.runner.ledger.order(id).await? {
                Some(order) => {
                    places.extend(Place::all_of(&order, index, only));
                    self.why_unprintable(&order, only).await?
                }
                None => Some(no_such_order().detail),
            };
            if let Some(why) = why {
                gaps.push(format!("{id} ({why})"));
                first_gap.get_or_insert(index);
            }
        }
        if let Some(index) = first_gap {
            let why = format!("these orders lack a label: {}", gaps.join(", "));
            return Err(conflict(why).about(field(index)));
        }
        if places.is_empty() {
            return Err(
                conflict("none of these orders has such a file".into()).about("only".into())
            );
        }
        Ok(places)
    }

    /// Why not all of an order's labels can be printed, if that is so. Their files are read only
    /// when the order shows that one is missing.
    async fn why_unprintable(
        &self,
        order: &Order,
        only: Option<Only>,
    ) -> Result<Option<String>, Problem> {
        let labels = order.printable().map_or(&[][..], |booking| &booking.labels);
        let has_only_forms =
            !labels.is_empty() && order.printable().is_some_and(Booking::has_only_forms);
        if has_only_forms && only != Some(Only::Forms) {
            return Ok(Some("the carrier gave its forms, but no label".into()));
        }
        let from = self.runner.ledger.labels_from();
        let is_kept = |label: &LabelEntry| label.file.as_ref().is_some_and(|(_, at)| *at >= from);
        if !labels.is_empty() && labels.iter().all(is_kept) {
            return Ok(None);
        }
        for number in numbers(order, only) {
            if let Err(why) = self.label(order, number).await? {
                return Ok(Some(why));
            }
        }
        Ok(None)
    }
}

/// One label of one order. The orders themselves are not kept, because each can be large.
struct Place {
    /// Where the request names its order.
    index: usize,
    order_id: OrderId,
    name: LabelName,
}

impl Place {
    fn all_of(order: &Order, index: usize, only: Option<Only>) -> impl Iterator<Item = Self> {
        order.printable().into_iter().flat_map(move |booking| {
            numbers(order, only).into_iter().map(move |number| Self {
                index,
                order_id: order.id.clone(),
                name: LabelName { shipment: booking.name.clone(), number },
            })
        })
    }

    async fn read(self, app: &App) -> Result<(Self, Part), Problem> {
        let bytes = app.runner.ledger.label_file(&self.order_id, &self.name).await?;
        let erased =
            || conflict(format!("{self} cannot be printed: {ERASED}")).about(field(self.index));
        let bytes = bytes.ok_or_else(erased)?;
        let file = LabelFile::new(bytes).map_err(|_| self.refuse(Unfit::Damaged))?;
        let part = heavy::compute(move || Part::read(file)).await?;
        let part = part.map_err(|unfit| self.refuse(unfit))?;
        Ok((self, part))
    }

    fn refuse(&self, unfit: Unfit) -> Problem {
        let status = match unfit {
            Unfit::NoThread(_) | Unfit::NoMemory => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::CONFLICT,
        };
        Problem::new(status, format!("{self} {unfit}")).about(field(self.index))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "label {} of the order {}", self.name.number, self.order_id)
    }
}

fn conflict(why: String) -> Problem {
    Problem::new(StatusCode::CONFLICT, why)
}
