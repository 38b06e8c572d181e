//! Tells a customer by a note on the order, which works in every shop, and then completes the order.

use html_escape::encode_text;
use serde::Deserialize;
use serde_json::{Value, json};
use shiponce_domain::{
    Failure, ShippingError,
    store::{Notice, Standing, Step, StoreOrder, StoreWrite, Wish},
};

use super::api::{WooCommerce, request};
use crate::{
    account::{DAMAGED, unsendable},
    classify::CallKind,
    http::Rendered,
    stores::text::Text,
};

#[derive(Deserialize)]
struct Note {
    note: Text,
}

impl WooCommerce {
    pub(in crate::stores) async fn next_step(
        &self,
        order: &StoreOrder,
        wish: &Wish,
    ) -> Result<Step, ShippingError> {
        let notice = match (&wish.notice, &order.standing) {
            (None, Standing::Completed) => {
                return self.set_status(order, "reopen", ["completed", "processing"]).await;
            }
            (None, _) => return Ok(Step::Done),
            (Some(notice), Standing::Open | Standing::Completed) => notice,
            (_, Standing::Held(why) | Standing::Cancelled(why) | Standing::Unreadable(why)) => {
                return Ok(Step::Impossible(format!("the order {why}")));
            }
        };
        let path = ["orders", &order.id, "notes"];
        let notes: Vec<Note> = self.get(&path, &[("type", "customer")]).await?.json()?;
        let notes: Vec<_> = notes.iter().map(|it| it.note.decoded()).collect();
        let is_told = |number: &String| notes.iter().any(|note| mentions(note, number));
        let must_complete = notice.is_last && order.standing == Standing::Open;
        Ok(if !notice.numbers().iter().all(is_told) {
            let note = note(notice, wish.earlier_numbers.iter().any(is_told));
            let body = json!({ "note": note, "customer_note": true });
            write("note", request("POST", &path), body, !must_complete)
        } else if must_complete {
            self.set_status(order, "complete", ["processing", "completed"]).await?
        } else {
            Step::Done
        })
    }

    /// A write has no condition, and would complete a cancelled order too. So the status is the last thing
    /// that is read before it.
    async fn set_status(
        &self,
        order: &StoreOrder,
        name: &str,
        [from, to]: [&str; 2],
    ) -> Result<Step, ShippingError> {
        let path = ["orders", &order.id];
        let answer = self.get(&path, &[("_fields", "status")]).await?;
        if answer.is_nothing() || answer.json::<Value>()?["status"] != from {
            let failure = Failure::new("the order's status changed while it was being read");
            return Err(ShippingError::TemporarilyUnavailable(failure.not_booked()));
        }
        Ok(write(name, request("PUT", &path), json!({ "status": to }), true))
    }

    pub(in crate::stores) async fn write(&self, write: &StoreWrite) -> Result<(), ShippingError> {
        #[derive(Deserialize)]
        struct Written {
            #[serde(rename = "id")]
            _id: u64,
        }
        let request = serde_json::from_str(&write.request).map_err(|_| unsendable(DAMAGED))?;
        // A firewall's page is a 200 too.
        self.line.send((CallKind::Write, request), None, |_| {}).await?.json::<Written>().map(drop)
    }
}

fn write(name: &str, request: Rendered, body: Value, is_last: bool) -> Step {
    let request = json!(Rendered { body: Some(body.to_string()), ..request }).to_string();
    Step::Write(StoreWrite { name: name.into(), request, is_last })
}

/// A note is HTML. WooCommerce's mail makes a link of each address in it.
fn note(notice: &Notice, is_correction: bool) -> String {
    let service = notice.service.as_ref().map(|it| format!(" by {it}")).unwrap_or_default();
    let mut lines = vec![if is_correction {
        format!("Your order has a new shipping label{service}. Please ignore the earlier number.")
    } else {
        format!("Your order has been shipped{service}.")
    }];
    for parcel in &notice.parcels {
        lines.push(format!("Tracking number: {}", parcel.number));
        lines.extend(parcel.url.clone());
    }
    encode_text(&lines.join("\n")).into()
}

/// Whether the number stands in the note by itself, and not as a part of a longer one.
fn mentions(note: &str, number: &str) -> bool {
    note.match_indices(number).any(|(start, _)| {
        !note[..start].ends_with(char::is_alphanumeric)
            && !note[start + number.len()..].starts_with(char::is_alphanumeric)
    })
}
