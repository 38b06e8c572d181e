use std::{fmt, str::FromStr};

use crate::InvalidInput;

/// An ISO 3166-1 country. It parses from its two-letter code in either case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Country([u8; 2]);

impl Country {
    /// Japan.
    pub const JP: Self = Self(*b"JP");
    /// The United States.
    pub const US: Self = Self(*b"US");
}

impl FromStr for Country {
    type Err = InvalidInput;

    fn from_str(code: &str) -> Result<Self, InvalidInput> {
        let code = code.trim().to_ascii_uppercase();
        // Kosovo has no assigned code; carriers use this one from the user-assigned range.
        let known = code == "XK" || code.parse::<iso_currency::Country>().is_ok();
        match code.as_bytes().try_into() {
            Ok(letters) if known => Ok(Self(letters)),
            _ => Err(InvalidInput::new(
                "country",
                "must be a two-letter ISO 3166-1 code, such as JP, US or GB",
            )),
        }
    }
}

impl fmt::Display for Country {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", char::from(self.0[0]), char::from(self.0[1]))
    }
}

impl fmt::Debug for Country {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
