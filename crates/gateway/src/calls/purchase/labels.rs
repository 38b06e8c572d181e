//! Reads labels and customs forms out of a successful answer.

use serde::Deserialize;
use shiponce_domain::{Label, Shipment};

use crate::{
    calls::{content::Content, label::Wanted},
    json::{Indexed, Json, LONGEST_NAME, Pointer, lacks},
};

/// Twice the parcels that an order can have.
pub(super) const MOST_LABELS: usize = 100;

/// [`LabelKeys`] that name exactly one source of the file.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "LabelKeys")]
pub(crate) struct LabelShape {
    each: Option<Pointer>,
    tracking_number: Option<Pointer>,
    key: Option<Pointer>,
    source: Source,
}

#[derive(Debug, Clone)]
enum Source {
    File(Pointer),
    /// The `[label]` call fetches it, and is told this kind.
    Call(String),
}

/// Where an answer keeps some labels or forms.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LabelKeys {
    /// The list of them. The other pointers then start at each. Without it there is one, and they
    /// start at the top of the answer.
    each: Option<Pointer>,
    /// The number of that label's parcel.
    tracking_number: Option<Pointer>,
    /// A link, base64, or a `data:` URL.
    file: Option<Pointer>,
    /// In place of `file`, for one that takes [a call of its own](#labels-by-a-second-call). It is a
    /// text of your choice, which that call has as `{label.kind}`.
    fetch: Option<String>,
    /// What names the label: to the answer's `parcels`, and to that call as `{label.key}`.
    key: Option<Pointer>,
}

impl TryFrom<LabelKeys> for LabelShape {
    type Error = &'static str;

    fn try_from(keys: LabelKeys) -> Result<Self, Self::Error> {
        let LabelKeys { each, tracking_number, key, file, fetch } = keys;
        let source = match (file, fetch) {
            (Some(file), None) => Source::File(file),
            (None, Some(kind)) => Source::Call(kind),
            _ => return Err("needs either `file` or `fetch`"),
        };
        Ok(Self { each, tracking_number, key, source })
    }
}

/// What an answer has where a label should be.
pub(crate) struct FoundLabel<'a> {
    source: &'a Source,
    pub(super) tracking_number: Option<String>,
    pub(super) key: Option<String>,
    file: Option<Json<'a>>,
}

impl LabelShape {
    pub(crate) fn is_fetched(&self) -> bool {
        matches!(self.source, Source::Call(_))
    }

    pub(crate) fn find<'a>(&'a self, answer: Json<'a>) -> Vec<FoundLabel<'a>> {
        let holders = self.each.as_ref().map_or(Some(vec![answer]), |each| answer.each(each));
        let found = |holder: Indexed<'a>| {
            let name = |at: &Option<Pointer>| holder.at(at.as_ref()?)?.name(LONGEST_NAME);
            FoundLabel {
                source: &self.source,
                tracking_number: name(&self.tracking_number),
                key: name(&self.key),
                file: match &self.source {
                    Source::File(at) => holder.at(at).filter(|file| file.raw() != "\"\""),
                    Source::Call(_) => None,
                },
            }
        };
        holders.into_iter().flatten().take(MOST_LABELS).map(Indexed::new).map(found).collect()
    }
}

impl FoundLabel<'_> {
    /// Whether the answer has its file, or the file is to be fetched.
    pub(crate) fn has_file(&self) -> bool {
        self.file.is_some() || matches!(self.source, Source::Call(_))
    }

    /// `host` is that of the carrier which has the shipment.
    pub(crate) fn read(&self, shipment: &Shipment, host: &str) -> Label {
        let content = match self.source {
            Source::File(at) => (self.file.and_then(Json::string))
                .ok_or_else(|| lacks("label", at))
                .and_then(|text| Content::read(text, at)),
            Source::Call(kind) => {
                let number = self.tracking_number.as_deref().or(shipment.tracking_number());
                let wanted = Wanted {
                    host: host.into(),
                    shipment_id: shipment.id().into(),
                    tracking_number: number.map(Into::into),
                    kind: kind.clone(),
                    key: self.key.clone(),
                };
                Ok(Content::Link(wanted.link()))
            }
        };
        let label = match content {
            Ok(Content::File(file)) => Label::inline(file),
            Ok(Content::Link(link)) => Label::linked(link),
            Err(how) => Label::unreadable(format!("the answer {how}")),
        };
        label.with_tracking_number(self.tracking_number.clone())
    }
}
