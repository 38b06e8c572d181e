use std::num::NonZeroU32;

use rust_decimal::Decimal;

use crate::InvalidInput;

/// What is shipped. Every part is optional, because the carrier decides which it needs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Parcel {
    grams: Option<NonZeroU32>,
    centimetres: [Option<Decimal>; 3],
    description: Option<String>,
}

/// One side of a [`Parcel`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dimension {
    /// The length.
    Length,
    /// The width.
    Width,
    /// The height.
    Height,
}

impl Parcel {
    /// A parcel with no parts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the weight.
    ///
    /// # Errors
    ///
    /// When it is zero.
    pub fn with_grams(self, grams: u32) -> Result<Self, InvalidInput> {
        let grams = NonZeroU32::new(grams)
            .ok_or_else(|| InvalidInput::new("grams", "must be more than 0"))?;
        Ok(Self { grams: Some(grams), ..self })
    }

    /// Sets one side.
    ///
    /// # Errors
    ///
    /// Unless it is more than 0 and at most 10,000.
    pub fn with_cm(mut self, side: Dimension, cm: Decimal) -> Result<Self, InvalidInput> {
        if cm <= Decimal::ZERO || cm > Decimal::from(10_000) {
            let field = ["length_cm", "width_cm", "height_cm"][side as usize];
            return Err(InvalidInput::new(field, "must be more than 0 and at most 10000"));
        }
        self.centimetres[side as usize] = Some(cm.normalize());
        Ok(self)
    }

    /// Says what is inside. Blank text clears it.
    #[must_use]
    pub fn with_description(self, description: impl Into<String>) -> Self {
        let description = Some(description.into()).filter(|text| !text.trim().is_empty());
        Self { description, ..self }
    }

    /// The weight in grams.
    pub fn grams(&self) -> Option<u32> {
        self.grams.map(NonZeroU32::get)
    }

    /// One side in centimetres.
    pub fn cm(&self, side: Dimension) -> Option<Decimal> {
        self.centimetres[side as usize]
    }

    /// What is inside.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }
}
