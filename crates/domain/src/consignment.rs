use std::fmt;

use serde_json::Value;

use crate::{Address, InvalidInput, Item, Parcel};

/// What an order asks of the carrier beyond carriage, such as a signature: any JSON object.
///
/// It is `serde_json`'s map, so `serde_json::from_value(json!({ … }))` makes one.
pub type Options = serde_json::Map<String, Value>;

/// What is to be carried, between where, and how. A quote prices one, and a shipment books one.
///
/// Every part is optional. Before shipping one, [check](crate::Capabilities::check) that the gateway
/// sends all that it has.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Consignment {
    to: Option<Address>,
    from: Option<Address>,
    service: Option<String>,
    parcels: Vec<Parcel>,
    items: Vec<Item>,
    options: Options,
    is_return: bool,
}

impl Consignment {
    /// The most parcels in one consignment.
    pub const MAX_PARCELS: usize = 50;
    /// The most customs items in one consignment.
    pub const MAX_ITEMS: usize = 200;

    /// A consignment with no parts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the destination.
    #[must_use]
    pub fn with_to(self, to: impl Into<Option<Address>>) -> Self {
        Self { to: to.into(), ..self }
    }

    /// Sets the origin, in place of the gateway's own.
    #[must_use]
    pub fn with_origin(self, from: impl Into<Option<Address>>) -> Self {
        Self { from: from.into(), ..self }
    }

    /// Chooses a service by the carrier's code, as a [`Rate`](crate::Rate) gives it. Blank text
    /// clears it.
    #[must_use]
    pub fn with_service(self, service: impl Into<String>) -> Self {
        let service = service.into();
        Self { service: Some(service.trim()).filter(|it| !it.is_empty()).map(Into::into), ..self }
    }

    /// Sets the only parcel.
    #[must_use]
    pub fn with_parcel(self, parcel: impl Into<Option<Parcel>>) -> Self {
        Self { parcels: parcel.into().into_iter().collect(), ..self }
    }

    /// Sets the parcels.
    ///
    /// # Errors
    ///
    /// When there are more than [`MAX_PARCELS`](Self::MAX_PARCELS).
    pub fn with_parcels(
        self,
        parcels: impl IntoIterator<Item = Parcel>,
    ) -> Result<Self, InvalidInput> {
        Ok(Self { parcels: at_most(Self::MAX_PARCELS, "parcels", parcels)?, ..self })
    }

    /// Sets the lines of the customs declaration.
    ///
    /// # Errors
    ///
    /// When there are more than [`MAX_ITEMS`](Self::MAX_ITEMS).
    pub fn with_items(self, items: impl IntoIterator<Item = Item>) -> Result<Self, InvalidInput> {
        Ok(Self { items: at_most(Self::MAX_ITEMS, "items", items)?, ..self })
    }

    /// Sets the options. Any that is `null` is left out.
    #[must_use]
    pub fn with_options(self, mut options: Options) -> Self {
        options.retain(|_, value| !value.is_null());
        Self { options, ..self }
    }

    /// Makes it a return, which a customer sends and the shop pays for. Its origin is then the
    /// customer's address, and its destination the shop's.
    #[must_use]
    pub fn with_return(self, is_return: bool) -> Self {
        Self { is_return, ..self }
    }

    /// Whether it is a [return](Self::with_return).
    pub fn is_return(&self) -> bool {
        self.is_return
    }

    /// The destination.
    pub fn to(&self) -> Option<&Address> {
        self.to.as_ref()
    }

    /// The origin, which an order calls `from`. Without one, a gateway uses its own.
    pub fn origin(&self) -> Option<&Address> {
        self.from.as_ref()
    }

    /// The service. Without one, a gateway buys its usual service, and quotes them all.
    pub fn service(&self) -> Option<&str> {
        self.service.as_deref()
    }

    /// The parcels. Without any, a gateway assumes its usual parcel.
    pub fn parcels(&self) -> &[Parcel] {
        &self.parcels
    }

    /// The lines of the customs declaration.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The options.
    pub fn options(&self) -> &Options {
        &self.options
    }
}

fn at_most<T>(
    most: usize,
    field: &str,
    all: impl IntoIterator<Item = T>,
) -> Result<Vec<T>, InvalidInput> {
    let all: Vec<T> = all.into_iter().take(most + 1).collect();
    if all.len() > most {
        return Err(InvalidInput::new(field, format!("must be a list of at most {most}")));
    }
    Ok(all)
}

/// An option may hold personal data, so only the options' names are shown.
impl fmt::Debug for Consignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Consignment")
            .field("to", &self.to)
            .field("from", &self.from)
            .field("service", &self.service)
            .field("parcels", &self.parcels)
            .field("items", &self.items)
            .field("options", &self.options.keys().collect::<Vec<_>>())
            .field("is_return", &self.is_return)
            .finish()
    }
}
