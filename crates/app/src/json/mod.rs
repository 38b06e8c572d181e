//! Reading JSON strictly and within limits, with errors that name the field.

mod metadata;
mod values;

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{
        self, DeserializeOwned, IgnoredAny, MapAccess, SeqAccess, Visitor,
        value::MapAccessDeserializer,
    },
};
use serde_json::value::RawValue;
use shiponce_domain::InvalidInput;

use self::values::cause;
pub(crate) use self::{
    metadata::{Metadata, metadata},
    values::{LongText, Number, OptionsJson, Text, number, options},
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum JsonError {
    #[error("not valid JSON in UTF-8: {0}")]
    Syntax(serde_json::Error),
    #[error(transparent)]
    Field(InvalidInput),
}

impl From<JsonError> for InvalidInput {
    fn from(error: JsonError) -> Self {
        match error {
            JsonError::Field(error) => error,
            syntax => Self::new("body", format!("is {syntax}")),
        }
    }
}

/// Reads a JSON object. Nothing at all counts as `{}`.
pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, JsonError> {
    // RFC 8259 §8.1 lets a parser ignore a byte-order mark.
    let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_end();
    let bytes = if bytes.is_empty() { b"{}" } else { bytes };
    serde_json::from_slice::<&RawValue>(bytes).map_err(JsonError::Syntax)?;
    match serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(bytes)) {
        Ok(Object(value)) => Ok(value),
        Err(error) => {
            // An unknown field's name may be as long as the body.
            let path: String = error.path().to_string().chars().take(200).collect();
            let field = if path == "." { "body" } else { &path };
            Err(JsonError::Field(InvalidInput::new(field, cause(error.inner()))))
        }
    }
}

/// For `deserialize_with`. On its own, serde would also fill a struct from an array.
pub(crate) fn object<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    Ok(Option::deserialize(from)?.map(|Object(value)| value))
}

/// As [`object`], for a list of at most `MOST` objects.
pub(crate) fn objects<'de, const MOST: usize, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<Vec<T>>, D::Error> {
    let list = list::<MOST, D, Object<T>>(from)?;
    Ok(list.map(|list| list.into_iter().map(|Object(value)| value).collect()))
}

/// For `deserialize_with`: a list, of which no more than `MOST` elements are ever read.
pub(crate) fn list<'de, const MOST: usize, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<Vec<T>>, D::Error> {
    Ok(Option::<List<T, MOST>>::deserialize(from)?.map(|List(list)| list))
}

struct List<T, const MOST: usize>(Vec<T>);

impl<'de, T: Deserialize<'de>, const MOST: usize> Deserialize<'de> for List<T, MOST> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>, const MOST: usize> Visitor<'de> for List<T, MOST> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<Self, A::Error> {
        while self.0.len() < MOST {
            let Some(element) = elements.next_element()? else { return Ok(self) };
            self.0.push(element);
        }
        match elements.next_element()? {
            Some(IgnoredAny) => Err(de::Error::custom(format!("must be a list of at most {MOST}"))),
            None => Ok(self),
        }
    }
}

/// Something that is given either by its name or in full.
#[derive(Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum NameOr<T> {
    Name(String),
    Object(T),
}

impl<T> NameOr<T> {
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> NameOr<U> {
        match self {
            Self::Name(name) => NameOr::Name(name),
            Self::Object(object) => NameOr::Object(convert(object)),
        }
    }
}

/// serde's own `untagged` would lose the name of a bad field inside the object.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for NameOr<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(NameOrVisitor(PhantomData))
    }
}

struct NameOrVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for NameOrVisitor<T> {
    type Value = NameOr<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name or a JSON object")
    }

    fn visit_str<E>(self, name: &str) -> Result<NameOr<T>, E> {
        Ok(NameOr::Name(name.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<NameOr<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(NameOr::Object)
    }
}

struct Object<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(ObjectVisitor(PhantomData))
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
    type Value = Object<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Object<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Object)
    }
}
