//! The `serde` feature. Every value is read through its constructor, so no check can be bypassed.

use std::{collections::BTreeMap, error::Error, num::NonZeroU32};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    Address, AddressField, Consignment, Country, Currency, Decimal, Dimension, IdempotencyKey,
    Item, Label, LabelFile, Mark, Mode, Money, OnDoubt, Options, OrderId, Parcel, PostalCode,
    PreparedShipment, Rate, Shipment, ShipmentRequest,
};

/// Gives `$type` the form of `$form`, with a conversion each way.
macro_rules! via {
    ($type:ty, $form:ty, |$it:ident| $write:expr, |$read:ident| $check:expr) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                let $it = self;
                <$form>::serialize(&$write, to)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let check = |$read: $form| -> Result<Self, Box<dyn Error>> { Ok($check) };
                check(<$form>::deserialize(from)?).map_err(de::Error::custom)
            }
        }
    };
}

/// Declares a form: a struct that refuses unknown members.
macro_rules! form {
    ($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* }) => {
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct $name { $($(#[$attribute])* $field: $type),* }
    };
}

via!(Country, String, |it| it.to_string(), |text| text.parse()?);
via!(Currency, String, |it| it.to_string(), |text| text.parse()?);
via!(Mark, String, |it| it.to_string(), |text| text.parse()?);
via!(Mode, String, |it| it.to_string(), |text| text.parse()?);
via!(OnDoubt, String, |it| it.to_string(), |text| text.parse()?);
via!(OrderId, String, |it| it.to_string(), |text| text.try_into()?);
via!(PreparedShipment, String, |it| it.as_str().into(), |text| Self::new(text));
// A code does not know its country. The lenient reading outside Japan keeps every code as it is.
via!(PostalCode, String, |it| it.to_string(), |text| Self::parse_leniently(Country::US, &text)?);

// Decimals are text, so that no format passes them through a float.
form!(MoneyForm { amount: String, currency: Currency });
via!(
    Money,
    MoneyForm,
    |it| MoneyForm { amount: it.amount().to_string(), currency: it.currency() },
    |form| Self::new(Decimal::from_str_exact(&form.amount)?, form.currency)?
);

form!(KeyForm { order_id: OrderId, number: NonZeroU32 });
via!(
    IdempotencyKey,
    KeyForm,
    |it| KeyForm { order_id: it.order_id().clone(), number: it.number() },
    |form| Self::nth(form.order_id, form.number)
);

#[derive(Serialize, Deserialize)]
struct AddressForm {
    country: Option<Country>,
    postal_code: Option<PostalCode>,
    residential: Option<bool>,
    #[serde(flatten)]
    text: BTreeMap<AddressField, Option<String>>,
}
via!(
    Address,
    AddressForm,
    |it| AddressForm {
        country: it.country(),
        postal_code: it.postal_code().cloned(),
        residential: it.residential(),
        text: it.texts().map(|(field, text)| (field, Some(text.into()))).collect(),
    },
    |form| {
        let mut address = Self::new().with_residential(form.residential);
        for (field, text) in form.text {
            address = address.with(field, text.unwrap_or_default());
        }
        let address = form.country.into_iter().fold(address, Self::with_country);
        form.postal_code.into_iter().fold(address, Self::with_postal_code)
    }
);

form!(ParcelForm {
    grams: Option<u32>,
    length_cm: Option<String>,
    width_cm: Option<String>,
    height_cm: Option<String>,
    description: Option<String>
});
via!(
    Parcel,
    ParcelForm,
    |it| {
        let [length_cm, width_cm, height_cm] =
            Dimension::ALL.map(|side| it.cm(side).map(|cm| cm.to_string()));
        let description = it.description().map(Into::into);
        ParcelForm { grams: it.grams(), length_cm, width_cm, height_cm, description }
    },
    |form| {
        let mut parcel = Self::new().with_description(form.description.unwrap_or_default());
        let size = [form.length_cm, form.width_cm, form.height_cm];
        for (side, cm) in Dimension::ALL.into_iter().zip(size) {
            if let Some(cm) = cm {
                parcel = parcel.with_cm(side, Decimal::from_str_exact(&cm)?)?;
            }
        }
        form.grams.into_iter().try_fold(parcel, Self::with_grams)?
    }
);

form!(ItemForm {
    description: String,
    quantity: u32,
    value: Option<Money>,
    grams: Option<u32>,
    hs_code: Option<String>,
    origin_country: Option<Country>,
    sku: Option<String>
});
via!(
    Item,
    ItemForm,
    |it| ItemForm {
        description: it.description().into(),
        quantity: it.quantity(),
        value: it.value(),
        grams: it.grams(),
        hs_code: it.hs_code().map(Into::into),
        origin_country: it.origin_country(),
        sku: it.sku().map(Into::into),
    },
    |form| {
        let item = Self::new(form.description, form.quantity, form.value)?
            .with_hs_code(form.hs_code.unwrap_or_default())
            .with_origin_country(form.origin_country)
            .with_sku(form.sku.unwrap_or_default());
        form.grams.into_iter().try_fold(item, Self::with_grams)?
    }
);

form!(ConsignmentForm {
    to: Option<Address>,
    from: Option<Address>,
    service: Option<String>,
    #[serde(default)]
    parcels: Vec<Parcel>,
    #[serde(default)]
    items: Vec<Item>,
    #[serde(default)]
    options: Options,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_return: bool
});
via!(
    Consignment,
    ConsignmentForm,
    |it| ConsignmentForm {
        to: it.to().cloned(),
        from: it.origin().cloned(),
        service: it.service().map(Into::into),
        parcels: it.parcels().into(),
        items: it.items().into(),
        options: it.options().clone(),
        is_return: it.is_return(),
    },
    |form| Self::new()
        .with_to(form.to)
        .with_origin(form.from)
        .with_service(form.service.unwrap_or_default())
        .with_parcels(form.parcels)?
        .with_items(form.items)?
        .with_options(form.options)
        .with_return(form.is_return)
);

form!(RequestForm {
    key: IdempotencyKey,
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<Mark>,
    consignment: Consignment
});
via!(
    ShipmentRequest,
    RequestForm,
    |it| RequestForm {
        key: it.key().clone(),
        mark: it.mark(),
        consignment: it.consignment().clone()
    },
    |form| Self::new(form.key).with_mark(form.mark).with_consignment(form.consignment)
);

form!(RateForm {
    service: String,
    price: Money,
    days: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>
});
via!(
    Rate,
    RateForm,
    |it| RateForm {
        service: it.service().into(),
        price: it.price(),
        days: it.days(),
        title: it.title().map(Into::into)
    },
    |form| Self::new(form.service, form.price).with_days(form.days).with_title(form.title)
);

via!(LabelFile, String, |it| STANDARD.encode(it.bytes()), |text| Self::new(
    STANDARD.decode(text)?
)?);

form!(LabelForm {
    tracking_number: Option<String>,
    file: Option<LabelFile>,
    link: Option<String>,
    problem: Option<String>,
    is_form: Option<bool>
});
via!(
    Label,
    LabelForm,
    |it| LabelForm {
        tracking_number: it.tracking_number().map(Into::into),
        file: it.file().cloned(),
        link: it.link().map(Into::into),
        problem: it.problem().map(Into::into),
        is_form: it.is_form().then_some(true),
    },
    |form| {
        let label = match (form.file, form.link, form.problem) {
            (Some(file), None, None) => Self::inline(file),
            (None, Some(link), None) => Self::linked(link),
            (None, None, Some(problem)) => Self::unreadable(problem),
            _ => return Err("a label has one of file, link and problem".into()),
        };
        let label = label.with_tracking_number(form.tracking_number);
        if form.is_form == Some(true) { label.into_form() } else { label }
    }
);

form!(ShipmentForm {
    id: String,
    tracking_number: Option<String>,
    label_url: Option<String>,
    #[serde(default)]
    labels: Vec<Label>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parcel_numbers: Vec<String>,
    cost: Option<Money>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    already_existed: bool
});
via!(
    Shipment,
    ShipmentForm,
    |it| ShipmentForm {
        id: it.id().into(),
        tracking_number: it.tracking_number().map(Into::into),
        label_url: it.label_url().map(Into::into),
        labels: it.listed_labels().into(),
        parcel_numbers: it.parcel_numbers().into(),
        cost: it.cost(),
        already_existed: it.did_already_exist(),
    },
    |form| {
        let shipment = Self::new(form.id)?
            .with_tracking_number(form.tracking_number)
            .with_label_url(form.label_url)
            .with_labels(form.labels)
            .with_parcel_numbers(form.parcel_numbers)
            .with_cost(form.cost);
        if form.already_existed { shipment.already_existed() } else { shipment }
    }
);
