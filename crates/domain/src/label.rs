use std::{fmt, str::FromStr, sync::Arc};

use crate::InvalidInput;

/// One thing to print for a shipment: a parcel's label, or a customs form.
///
/// It has a [`file`](Self::file) or a [`link`](Self::link), or else a [`problem`](Self::problem).
/// A link may be signed, so `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Label {
    tracking_number: Option<String>,
    content: Content,
    is_form: bool,
}

#[derive(Clone, PartialEq, Eq)]
enum Content {
    File(LabelFile),
    Link(String),
    Problem(String),
}

impl Label {
    /// A label that came inside the carrier's answer.
    pub fn inline(file: LabelFile) -> Self {
        Self { tracking_number: None, content: Content::File(file), is_form: false }
    }

    /// A label for [`fetch_label`](crate::ShippingGateway::fetch_label) to download.
    pub fn linked(link: impl Into<String>) -> Self {
        Self { tracking_number: None, content: Content::Link(link.into()), is_form: false }
    }

    /// A label that could not be read. The problem is logged, so it must not quote the answer.
    pub fn unreadable(problem: impl Into<String>) -> Self {
        Self { tracking_number: None, content: Content::Problem(problem.into()), is_form: false }
    }

    /// Sets the parcel's tracking number.
    #[must_use]
    pub fn with_tracking_number(self, tracking_number: impl Into<Option<String>>) -> Self {
        Self { tracking_number: tracking_number.into(), ..self }
    }

    /// Marks it as a customs form, which goes to another printer than a parcel's label.
    #[must_use]
    pub fn into_form(self) -> Self {
        Self { is_form: true, ..self }
    }

    /// Whether it is a customs form.
    pub fn is_form(&self) -> bool {
        self.is_form
    }

    /// The parcel's tracking number. A customs form has none.
    pub fn tracking_number(&self) -> Option<&str> {
        self.tracking_number.as_deref()
    }

    /// The file, if it came inside the answer.
    pub fn file(&self) -> Option<&LabelFile> {
        if let Content::File(file) = &self.content { Some(file) } else { None }
    }

    /// Where the file can be downloaded. For a file that takes a call of the carrier's API, it is not an
    /// `http` link, and only the gateway that made it can follow it.
    pub fn link(&self) -> Option<&str> {
        if let Content::Link(link) = &self.content { Some(link) } else { None }
    }

    /// Why there is neither a file nor a link, in words that are safe to log.
    pub fn problem(&self) -> Option<&str> {
        if let Content::Problem(problem) = &self.content { Some(problem) } else { None }
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Label")
            .field("tracking_number", &self.tracking_number)
            .field("file", &self.file())
            .field("problem", &self.problem())
            .finish_non_exhaustive()
    }
}

/// The bytes of a label, of a known format. Its clones share them.
///
/// ```
/// use shiponce_domain::{LabelFile, LabelFormat};
///
/// assert_eq!(LabelFile::new(b"^XA^FDHello^FS^XZ".to_vec())?.format(), LabelFormat::Zpl);
/// assert!(LabelFile::new(b"<html>This link has expired</html>".to_vec()).is_err());
/// # Ok::<(), shiponce_domain::InvalidInput>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct LabelFile {
    format: LabelFormat,
    bytes: Arc<Vec<u8>>,
}

impl LabelFile {
    /// The most bytes in a file: 8 MiB.
    pub const MAX_BYTES: usize = 8 << 20;

    /// A file whose format is told by how it starts. Nothing checks that the rest is sound.
    ///
    /// # Errors
    ///
    /// When it is too large, or is none of the formats.
    pub fn new(bytes: Vec<u8>) -> Result<Self, InvalidInput> {
        let refuse = |cause| InvalidInput::new("label", cause);
        if bytes.len() > Self::MAX_BYTES {
            return Err(refuse("is larger than 8 MiB"));
        }
        let format = LabelFormat::of(&bytes).ok_or_else(|| refuse(NO_FORMAT))?;
        Ok(Self { format, bytes: bytes.into() })
    }

    /// Its format.
    pub fn format(&self) -> LabelFormat {
        self.format
    }

    /// The file, as the carrier made it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for LabelFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LabelFile({:?}, {} bytes)", self.format, self.bytes.len())
    }
}

const NO_FORMAT: &str = "is not a PDF, PNG, GIF or ZPL file";

/// What kind of file a label is. It parses from its [`content_type`](Self::content_type).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LabelFormat {
    /// A PDF document.
    Pdf,
    /// A PNG image.
    Png,
    /// A GIF image.
    Gif,
    /// Commands for a thermal printer, in the Zebra Programming Language.
    Zpl,
}

impl LabelFormat {
    /// The media type to serve it with.
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Pdf => "application/pdf",
            Self::Png => "image/png",
            Self::Gif => "image/gif",
            Self::Zpl => "application/zpl",
        }
    }

    fn of(bytes: &[u8]) -> Option<Self> {
        let text = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        let has = |command: &[u8]| text.windows(3).any(|it| it.eq_ignore_ascii_case(command));
        // Zebra's own designer starts a file by resetting the printer's prefixes, with `CT~~`.
        let commands: [&[u8]; 4] = [b"^", b"~", b"CT~~", b"\x10CT~~"];
        if bytes.starts_with(b"\x89PNG\r\n\x1a\n") {
            Some(Self::Png)
        } else if bytes.starts_with(b"GIF87a") || bytes.starts_with(b"GIF89a") {
            Some(Self::Gif)
        } else if text.starts_with(b"%PDF-") {
            Some(Self::Pdf)
        } else if commands.iter().any(|it| text.starts_with(it)) && has(b"^XA") && has(b"^XZ") {
            Some(Self::Zpl)
        } else {
            None
        }
    }
}

impl FromStr for LabelFormat {
    type Err = InvalidInput;

    fn from_str(content_type: &str) -> Result<Self, InvalidInput> {
        [Self::Pdf, Self::Png, Self::Gif, Self::Zpl]
            .into_iter()
            .find(|format| format.content_type().eq_ignore_ascii_case(content_type.trim()))
            .ok_or_else(|| InvalidInput::new("content_type", NO_FORMAT))
    }
}
