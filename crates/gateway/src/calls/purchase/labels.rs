//! Reads labels and customs forms out of a successful answer.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use serde::Deserialize;
use shiponce_domain::{Label, LabelFile};

use crate::json::{Indexed, Json, LONGEST_NAME, Pointer, lacks};

/// The most bytes in a link. Signed ones reach 2,000.
pub(crate) const LONGEST_URL: usize = 8192;
/// Twice the parcels that an order can have.
const MOST_LABELS: usize = 100;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Where an answer keeps some labels or forms.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LabelShape {
    /// The list of them. The other pointers then start at each. Without it there is one, and they
    /// start at the top of the answer.
    each: Option<Pointer>,
    /// The number of that label's parcel.
    tracking_number: Option<Pointer>,
    /// A link, base64, or a `data:` URL.
    file: Pointer,
}

/// What an answer has where a label should be.
pub(crate) struct FoundLabel<'a> {
    shape: &'a LabelShape,
    tracking_number: Option<String>,
    file: Option<Json<'a>>,
}

impl LabelShape {
    pub(crate) fn find<'a>(&'a self, answer: Json<'a>) -> Vec<FoundLabel<'a>> {
        let holders = self.each.as_ref().map_or(Some(vec![answer]), |each| answer.each(each));
        let found = |holder: Indexed<'a>| FoundLabel {
            shape: self,
            tracking_number: (self.tracking_number.as_ref())
                .and_then(|at| holder.at(at)?.name(LONGEST_NAME)),
            file: holder.at(&self.file).filter(|file| file.raw() != "\"\""),
        };
        holders.into_iter().flatten().take(MOST_LABELS).map(Indexed::new).map(found).collect()
    }
}

impl FoundLabel<'_> {
    pub(crate) fn has_file(&self) -> bool {
        self.file.is_some()
    }

    pub(crate) fn read(&self) -> Label {
        let at = &self.shape.file;
        let label = match self.file.and_then(Json::string) {
            None => Err(lacks("label", at)),
            Some(text) if is_link(&text) => Ok(Label::linked(text)),
            Some(text) => decode(&text).map_err(|how| format!("has a label at {at} that {how}")),
        };
        let label = label.unwrap_or_else(|how| Label::unreadable(format!("the answer {how}")));
        label.with_tracking_number(self.tracking_number.clone())
    }
}

fn decode(text: &str) -> Result<Label, String> {
    LabelFile::new(from_base64(text)?).map(Label::inline).map_err(|invalid| invalid.cause().into())
}

/// Reads base64, which may be wrapped in lines or in a `data:` URL.
pub(crate) fn from_base64(text: &str) -> Result<Vec<u8>, &'static str> {
    let data = text.strip_prefix("data:").and_then(|url| url.split_once(";base64,"));
    // A search for one character is many times quicker than a search for either.
    let lines = data.map_or(text, |(_, digits)| digits).split('\n');
    let digits: String = lines.flat_map(|line| line.split('\r')).collect();
    BASE64.decode(digits.trim()).map_err(|_| "is neither a link nor base64")
}

/// Some carriers put the label itself, as base64 or a `data:` URL, where others put a link.
pub(crate) fn is_link(text: &str) -> bool {
    text.len() <= LONGEST_URL
        && url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}
