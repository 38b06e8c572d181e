//! Shipments as a person reads them.

use comfy_table::{Table, presets::NOTHING};
use serde::Serialize;
use serde_json::Value;

use crate::{cli::plain, http::view::ShipmentView, json::NameOr, outbox::announcement::Refund};

pub(super) fn list(shipments: &[ShipmentView]) -> String {
    let header = ["ORDER", "STATE", "ATTEMPTS", "RECIPIENT", "UPDATED", "SHIPMENT OR REASON"]
        .map(String::from);
    let row = |shipment: &ShipmentView| {
        let standing = &shipment.standing;
        [
            standing.order_id.clone(),
            state(shipment),
            shipment.attempts.len().to_string(),
            fields(&shipment.to, &["name"]).unwrap_or_default(),
            shipment.updated_at.clone(),
            join([standing.shipment_id.clone(), standing.reason.clone()], ": ").unwrap_or_default(),
        ]
    };
    table(std::iter::once(header).chain(shipments.iter().map(row)))
}

pub(super) fn one(shipment: &ShipmentView) -> String {
    let standing = &shipment.standing;
    let address = ["postal_code", "region", "city", "line1", "line2", "country"];
    let parcels = shipment.parcel.iter().chain(shipment.parcels.iter().flatten()).map(|parcel| {
        let sides = fields(parcel, &["length_cm", "width_cm", "height_cm"]);
        let parts = [
            fields(parcel, &["grams"]).map(|grams| grams + " g"),
            sides.map(|sides| sides.replace(", ", " x ") + " cm"),
            fields(parcel, &["description"]),
        ];
        ("Parcel", join(parts, ", "))
    });
    let items = shipment.items.iter().flatten().map(|item| {
        let price = fields(item, &["value", "currency"])
            .map(|price| format!("at {}", price.replace(", ", " ")));
        ("Item", join([fields(item, &["quantity"]), fields(item, &["description"]), price], " "))
    });
    let from = shipment.from.as_ref().and_then(|from| match from {
        NameOr::Name(name) => Some(name.clone()),
        NameOr::Object(from) => fields(from, &address),
    });
    let void = standing.void.as_ref().and_then(|void| {
        let state = format!("{} for {}", <&str>::from(void.state), void.shipment_id);
        join([Some(state), void.reason.clone()], ": ")
    });
    let refund = |it: &Refund| Some(format!("{} for {}", <&str>::from(it.state), it.shipment_id));
    let attention = shipment
        .attention_notes
        .iter()
        .map(|note| ("Attention", Some(format!("{}: {} {}", note.reason, note.what, note.next))));
    let facts = [
        ("Order", Some(standing.order_id.clone())),
        ("State", Some(state(shipment))),
        ("Version", Some(standing.version.to_string())),
        ("Reason", standing.reason.clone()),
        ("Problem", shipment.problem.as_ref().map(|problem| problem.detail.clone())),
        (if standing.is_return { "Return of" } else { "Parent" }, standing.parent.clone()),
        ("Method", shipment.method.clone()),
        ("Via", join([Some(standing.account.clone()), standing.service.clone()], "/")),
        (
            "Store",
            standing.store.as_ref().and_then(|store| {
                let told = store.told_at.as_ref().map(|at| format!("told at {at}"));
                join([Some(store.name.clone()), store.url.clone(), told], ", ")
            }),
        ),
        ("Shipment", standing.shipment_id.clone()),
        ("Duplicates", join(standing.duplicate_shipment_ids.iter().cloned().map(Some), ", ")),
        ("Tracking", standing.tracking_number.clone()),
        ("Parcel status", standing.tracking.as_ref().map(|it| it.status.0.to_string())),
        ("Cost", standing.cost.as_ref().map(|cost| format!("{} {}", cost.amount, cost.currency))),
        ("Labels", join(standing.labels.iter().map(|label| label.content_type.clone()), ", ")),
        ("No label", standing.label_problem.clone()),
        ("Printed", standing.printed_at.clone()),
        ("Label link", standing.label_url.clone()),
        ("Void", void),
        ("Voided", join(standing.voided_shipment_ids.iter().cloned().map(Some), ", ")),
        ("Refunds", join(standing.refunds.iter().map(refund), ", ")),
        ("Replacement", shipment.replacement.as_ref().map(|fields| fields.get().into())),
        ("Next attempt", shipment.next_attempt_at.clone()),
        ("Quiet at", shipment.quiet_at.clone()),
        ("Recipient", fields(&shipment.to, &["name", "company", "phone", "email"])),
        ("Address", fields(&shipment.to, &address).or(shipment.pruned.then(|| "(pruned)".into()))),
        ("From", from),
        ("Options", shipment.options.as_ref().map(|options| options.as_str().into())),
        ("Metadata", shipment.metadata.as_ref().map(|metadata| metadata.as_str().into())),
    ];
    let facts = table(
        facts
            .into_iter()
            .chain(parcels)
            .chain(items)
            .chain(attention)
            .filter_map(|(name, value)| Some([name.into(), value?])),
    );

    let mut events = vec![[shipment.created_at.clone(), "Submitted.".into()]];
    events
        .extend(shipment.actions.iter().map(|action| [action.at.clone(), action.summary.clone()]));
    events.extend(shipment.attempts.iter().map(|attempt| {
        let said = attempt.carrier_message.as_ref().map(|words| format!(" It said: {words}"));
        [attempt.started_at.clone(), attempt.summary.clone() + &said.unwrap_or_default()]
    }));
    events.sort_by(|a, b| a[0].cmp(&b[0]));
    format!("{facts}\n\n{}", table(events))
}

fn state(shipment: &ShipmentView) -> String {
    let standing = &shipment.standing;
    let state = standing.state.to_string();
    let doubt = (standing.in_doubt && standing.state.is_open()).then(|| "in doubt".to_owned());
    let reasons = standing.attention.iter().map(|reason| reason.to_string().replace('_', " "));
    let reasons = reasons.filter(|reason| *reason != state && Some(reason) != doubt.as_ref());
    let kind = standing.is_return.then(|| "return".to_owned());
    let notes = join([kind, doubt.clone()].into_iter().chain(reasons.map(Some)), ", ");
    join([Some(state.clone()), notes.map(|notes| format!("({notes})"))], " ").unwrap_or_default()
}

/// Those of the named fields that are present, between commas.
fn fields(object: &impl Serialize, names: &[&str]) -> Option<String> {
    let object = serde_json::to_value(object).ok()?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    join(names.iter().map(|name| object.get(name).map(text)), ", ")
}

fn join(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> Option<String> {
    parts.into_iter().flatten().reduce(|all, part| all + separator + &part)
}

/// Columns are aligned by their width on a terminal, where Japanese takes two cells a character.
pub(in crate::cli) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(rows.into_iter().map(|row| row.map(|cell| plain(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}
