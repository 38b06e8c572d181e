//! Fetches a label that the answer about its shipment does not hold, by a call of its own.
//!
//! Such a label is given to the caller as a link that only this gateway can follow, so the caller stores
//! and retries it like any other.

use serde::{Deserialize, Serialize};
use shiponce_domain::{Failure, LabelFile, ShippingError};

use super::{content::Content, download::download};
use crate::{
    ConfigError,
    account::{Account, unsendable},
    classify::CallKind,
    json::{Json, Pointer, lacks},
    section::{Call, Section, Sections},
    template::{Given, Scope},
};

/// `[label]` fetches each label or form that has `fetch`, as after a look-up that gives no files. Its
/// answer is JSON, in which `file` is a link, base64, or a `data:` URL.
///
/// ```toml
/// lookup.answer.labels = { each = "/parcels", key = "/document_id", fetch = "label" }
/// label = { method = "GET", path = "/documents/{label.key}", answer = { file = "/content" } }
/// ```
///
/// It has `shipment.id`, `shipment.tracking_number` (the label's own, if it has one), `label.kind`,
/// `label.key` and `values`. It is retried like a download, so it must be free and safe to repeat. Give
/// an answer that means "not ready yet" the outcome `temporary`.
pub(super) const SECTIONS: [Section; 1] = [LABEL];
const LABEL: Section = Section::new(
    "label",
    CallKind::Read,
    Scope::only(&[Given::SHIPMENT_ID, Given::TRACKING_NUMBER, KIND, KEY]),
);
const KIND: Given = Given::text("label.kind", "LABEL-KIND");
const KEY: Given = Given::text("label.key", "LABEL-KEY");
const SCHEME: &str = "label-call:";

/// All that the call needs to know of one label. Callers store it, so this format must stay readable.
#[derive(Serialize, Deserialize)]
pub(super) struct Wanted {
    /// Of the carrier that sold it. Another may have given the same id to another parcel.
    pub(super) host: String,
    pub(super) shipment_id: String,
    pub(super) tracking_number: Option<String>,
    pub(super) kind: String,
    pub(super) key: Option<String>,
}

impl Wanted {
    pub(super) fn link(&self) -> String {
        format!("{SCHEME}{}", serde_json::json!(self))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileShape {
    file: Pointer,
}

pub(crate) struct Labels(Option<Call<FileShape>>);

impl Labels {
    pub(super) fn compile(sections: &mut Sections<'_>) -> Result<Self, ConfigError> {
        sections.optional(LABEL).map(Self)
    }

    /// `is_needed` says whether an answer of the profile has a label with `fetch`.
    pub(super) fn check_use(&self, is_needed: bool) -> Result<(), ConfigError> {
        let cause = match (&self.0, is_needed) {
            (None, true) => "is required, because a label or a form has `fetch`",
            (Some(_), false) => "is never called, because no label or form has `fetch`",
            _ => return Ok(()),
        };
        Err(ConfigError::new(LABEL.name, cause))
    }

    /// Follows either kind of link.
    pub(crate) async fn fetch(
        &self,
        account: &Account,
        link: &str,
    ) -> Result<LabelFile, ShippingError> {
        let Some(wanted) = link.strip_prefix(SCHEME) else { return download(account, link).await };
        let Wanted { host, shipment_id, tracking_number, kind, key } =
            serde_json::from_str(wanted).map_err(|_| unsendable("the label's link is damaged"))?;
        let call = self.0.as_ref().ok_or_else(|| unsendable("the profile has no [label] call"))?;
        if host != account.base_url.authority() {
            return Err(unsendable(
                "the label was bought at another host than the account now has",
            ));
        }
        let givens = [
            (Given::SHIPMENT_ID, Some(shipment_id)),
            (Given::TRACKING_NUMBER, tracking_number),
            (KIND, Some(kind)),
            (KEY, key),
        ];
        let givens = givens.into_iter().filter_map(|(given, text)| Some((given, text?.into())));
        let heard = account.call_with(call, givens).await?;
        let at = &call.answer.file;
        let found = heard.read(|answer, _| {
            let text = answer.at(at).and_then(Json::string).ok_or_else(|| lacks("label", at))?;
            Content::read(text, at)
        });
        match found? {
            Content::File(file) => Ok(file),
            // Each call sends one request, so the caller follows this as it does a redirect.
            Content::Link(link) => {
                let moved = Failure::new("the carrier gave a link to the label").not_booked();
                Err(ShippingError::RequestRejected(moved.with_moved_to(link)))
            }
        }
    }
}
