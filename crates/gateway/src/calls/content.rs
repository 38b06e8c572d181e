//! What a carrier puts where a label should be: a link, base64 or a `data:` URL.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use shiponce_domain::LabelFile;

use crate::json::Pointer;

/// The most bytes in a link. Signed ones reach 2,000.
pub(super) const LONGEST_URL: usize = 8192;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) enum Content {
    File(LabelFile),
    Link(String),
}

impl Content {
    /// `text` was found `at` that place. The error completes "the answer …", without quoting it.
    pub(super) fn read(text: String, at: &Pointer) -> Result<Self, String> {
        if is_link(&text) {
            return Ok(Self::Link(text));
        }
        decode(&text).map(Self::File).map_err(|how| format!("has a label at {at} that {how}"))
    }
}

fn decode(text: &str) -> Result<LabelFile, String> {
    LabelFile::new(from_base64(text)?).map_err(|invalid| invalid.cause().into())
}

/// Reads base64, which may be wrapped in lines or in a `data:` URL.
pub(super) fn from_base64(text: &str) -> Result<Vec<u8>, &'static str> {
    let data = text.strip_prefix("data:").and_then(|url| url.split_once(";base64,"));
    // A search for one character is many times quicker than a search for either.
    let lines = data.map_or(text, |(_, digits)| digits).split('\n');
    let digits: String = lines.flat_map(|line| line.split('\r')).collect();
    BASE64.decode(digits.trim()).map_err(|_| "is neither a link nor base64")
}

/// Some carriers put the label itself, as base64 or a `data:` URL, where others put a link.
pub(super) fn is_link(text: &str) -> bool {
    text.len() <= LONGEST_URL
        && url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}
