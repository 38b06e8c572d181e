//! Places in an answer.

use std::fmt;

use serde::Deserialize;

use crate::one_or_more::OneOrMore;

/// A place in an answer is a JSON pointer (RFC 6901), and `""` is the whole body. A pointer can
/// also choose:
///
/// | Pointer | Finds |
/// |---|---|
/// | `["/agreed/total", "/list/total"]` | The first of them that has a value |
/// | `"/details/[type=ACCOUNT]/total"` | A value in the items whose `type` is that text. `[type!=label]` chooses the others, and `[service.code=03]` looks deeper |
/// | `"/packages/[]/form"` | A value in any item |
///
/// Both kinds of brackets take a lone object as a list of one. Most keys take the first value that
/// is found. A key named `each` takes them all: the items of every list there, or a lone object. So
/// `each = "/options/[]/rates"` joins the rates of all options.
#[derive(Debug, Clone, Deserialize)]
#[serde(transparent)]
pub(crate) struct Pointer(OneOrMore<Path>);

impl Pointer {
    pub(crate) fn parse(text: &str) -> Result<Self, serde::de::value::Error> {
        Self::deserialize(serde::de::value::StrDeserializer::new(text))
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &[Step]> {
        self.0.iter().map(|path| path.steps.as_slice())
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts: Vec<_> = self.0.iter().map(|path| format!("{:?}", path.text)).collect();
        f.write_str(&texts.join(" or "))
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
struct Path {
    text: String,
    steps: Vec<Step>,
}

#[derive(Debug, Clone)]
pub(crate) enum Step {
    /// A member's name, or an index.
    Name(String),
    /// `[]`: every item of a list, where a lone value is a list of one.
    Every,
    /// `[type=label]` or `[type!=label]`: those of the items whose field has, or lacks, that text.
    Where { field: Vec<Step>, text: String, is_equal: bool },
}

impl TryFrom<String> for Path {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if !(text.is_empty() || text.starts_with('/')) {
            return Err("must be a JSON pointer such as \"/data/id\", or \"\" for the whole body");
        }
        let steps = text.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~"));
        Ok(Self { steps: steps.map(Step::new).collect(), text })
    }
}

impl Step {
    fn new(step: String) -> Self {
        let inside = step.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        match inside.map(|test| (test, test.split_once('='))) {
            Some(("", _)) => Self::Every,
            Some((_, Some((field, text)))) => {
                let names = field.trim_end_matches('!').trim().split('.');
                Self::Where {
                    field: names.map(|name| Self::Name(name.into())).collect(),
                    text: text.trim().into(),
                    is_equal: !field.ends_with('!'),
                }
            }
            _ => Self::Name(step),
        }
    }
}
