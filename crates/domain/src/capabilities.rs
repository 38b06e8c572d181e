use serde_json::Value;

use crate::{Address, AddressField, Consignment, InvalidInput, Options};

/// What a gateway can do beyond shipping one parcel to a plain address: which other parts of a
/// [`Consignment`] it sends, and whether it can void. A part that it does not declare is refused,
/// so that nothing is dropped unnoticed.
///
/// ```
/// use shiponce_domain::{Capabilities, Capability, Consignment, Parcel};
///
/// let two = Consignment::new().with_parcels([Parcel::new(), Parcel::new()])?;
/// assert_eq!(Capabilities::new().check(&two).unwrap_err().field(), "parcels[1]");
/// assert!(Capabilities::new().with(Capability::Parcels).check(&two).is_ok());
/// # Ok::<(), shiponce_domain::InvalidInput>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Capabilities {
    declared: Vec<Capability>,
    options: Vec<String>,
}

/// One thing that a gateway may be able to send or do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// A service that the order chooses.
    Service,
    /// An origin that the order chooses.
    Origin,
    /// More than one parcel.
    Parcels,
    /// Customs items.
    Items,
    /// The recipient's company.
    Company,
    /// The recipient's email address.
    Email,
    /// Whether the destination is a home.
    Residential,
    /// Every option, whatever its name.
    AnyOption,
    /// A void of a shipment that it has booked.
    Void,
    /// A quote that prices one service at a time, so that each must be asked for by name. Without
    /// this, a quote that names no service lists them all.
    QuotePerService,
    /// A [return label](Consignment::with_return).
    Returns,
}

impl Capabilities {
    /// A plain address and one parcel, and nothing else.
    pub const fn new() -> Self {
        Self { declared: Vec::new(), options: Vec::new() }
    }

    /// Declares `capability`.
    #[must_use]
    pub fn with(mut self, capability: Capability) -> Self {
        // Sorted, so that equality does not depend on the order of the calls.
        if let Err(place) = self.declared.binary_search_by_key(&(capability as u8), |it| *it as u8)
        {
            self.declared.insert(place, capability);
        }
        self
    }

    /// Declares an option with all that is inside it: `signature`, or `cod.amount` for one member
    /// of an object.
    #[must_use]
    pub fn with_option(mut self, path: impl Into<String>) -> Self {
        let path = path.into();
        if let Err(place) = self.options.binary_search(&path) {
            self.options.insert(place, path);
        }
        self
    }

    /// Whether it is declared.
    pub fn has(&self, capability: Capability) -> bool {
        self.declared.contains(&capability)
    }

    /// Checks that every part of `consignment` would be sent. Run it before
    /// [`prepare_shipment`](crate::ShippingGateway::prepare_shipment): a gateway that has never
    /// heard of a part cannot refuse it itself.
    ///
    /// # Errors
    ///
    /// When a part would not be sent. The field is the first such part, as in `parcels[1]` or
    /// `options.signature`.
    pub fn check(&self, consignment: &Consignment) -> Result<(), InvalidInput> {
        const UNSENT: &str = "is not sent to this carrier";
        if consignment.is_return() && !self.has(Capability::Returns) {
            let cause = "cannot be bought from this carrier, which sells no return labels here";
            return Err(InvalidInput::new("is_return", cause));
        }
        let to = consignment.to();
        let has = |field| to.is_some_and(|to| to.get(field).is_some());
        for (capability, field, is_given) in [
            (Capability::Service, "service", consignment.service().is_some()),
            // Every return has an origin, since that is the customer.
            (
                Capability::Origin,
                "from",
                consignment.origin().is_some() && !consignment.is_return(),
            ),
            (Capability::Parcels, "parcels[1]", consignment.parcels().len() > 1),
            (Capability::Items, "items", !consignment.items().is_empty()),
            (Capability::Company, "to.company", has(AddressField::Company)),
            (Capability::Email, "to.email", has(AddressField::Email)),
            (
                Capability::Residential,
                "to.residential",
                to.and_then(Address::residential).is_some(),
            ),
        ] {
            if is_given && !self.has(capability) {
                return Err(InvalidInput::new(field, UNSENT));
            }
        }
        let Some(path) = self.unsent_option("", consignment.options()) else { return Ok(()) };
        // The name is the shop's own text, and the error may be logged.
        let path: String = path.escape_debug().take(100).collect();
        let cause = match self.options.as_slice() {
            [] => UNSENT.into(),
            taken => format!("{UNSENT}; it takes {}", taken.join(", ")),
        };
        Err(InvalidInput::new(format!("options.{path}"), cause))
    }

    fn unsent_option(&self, parent: &str, options: &Options) -> Option<String> {
        let mut given = options.iter().filter(|(_, value)| !value.is_null());
        given.find_map(|(name, value)| {
            let path = format!("{parent}{name}");
            let inside = format!("{path}.");
            match value {
                _ if self.has(Capability::AnyOption) => None,
                // A dot in a name is not a step into an object.
                _ if name.contains('.') => Some(path),
                _ if self.options.contains(&path) => None,
                Value::Object(members) if self.options.iter().any(|it| it.starts_with(&inside)) => {
                    self.unsent_option(&inside, members)
                }
                _ => Some(path),
            }
        })
    }
}
