//! `shiponce shipments return`.

use serde_json::Value;
use shiponce_domain::OrderId;

use super::{api::Api, details::DetailFlags};

/// The submission of a return that goes back as its parent came, but for what the flags say.
pub(super) async fn body(
    api: &Api,
    parent: &OrderId,
    own_id: Option<OrderId>,
    flags: &DetailFlags,
) -> anyhow::Result<Value> {
    let mut outbound: Value = api.get(&["shipments", parent.as_str()], &[]).await?.value;
    // Flags for an address must not be laid over the customer's.
    let base = serde_json::json!({ "parcel": outbound["parcel"] });
    let mut body = flags.over(&base)?;
    let inherited: [(&[&str], &[&str]); 3] = [
        (&["account"], &["account", "method"]),
        (&["parcel", "parcels", "box"], &["parcel", "parcels", "box"]),
        (&["items"], &["items"]),
    ];
    for (fields, unless_given) in inherited {
        if !unless_given.iter().any(|field| body.contains_key(*field)) {
            body.extend(fields.iter().map(|field| ((*field).into(), outbound[field].take())));
        }
    }
    let mut body = Value::from(body);
    body["order_id"] = own_id.map_or(format!("{parent}-return"), |id| id.to_string()).into();
    (body["parent"], body["is_return"]) = (parent.as_str().into(), true.into());
    Ok(body)
}
