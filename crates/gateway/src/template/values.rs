//! The value of each variable. `addresses` and `goods` have those of their parts.

use jiff::Timestamp;
use serde_json::Value;
use shiponce_domain::clean_text;

use super::{
    facts::{Facts, Found, Shop},
    goods::amount,
    variable::{End, ItemPart, List, ParcelPart, Position, Variable},
};

impl Facts<'_> {
    /// `decimals` is how many a weight or a length is to have, so that it is rounded only once.
    pub(super) fn get(&self, variable: &Variable, decimals: Option<u32>) -> Found {
        let Shop { reference, utc_offset, currencies, .. } = self.shop;
        let now = || *self.now.get_or_init(Timestamp::now);
        let [parcel, item] = self.at;
        Ok(match variable {
            Variable::OrderId => self.key.map(|key| reference.order_id(key).into()),
            Variable::Reference => self
                .key
                .map(|key| reference.reference(key, self.mark))
                .transpose()?
                .map(Value::from),
            Variable::IdempotencyKey => self.key.map(|key| reference.idempotency_key(key).into()),
            Variable::ShipDate => self.ship_date.map(|date| date.to_string().into()),
            Variable::Today => Some(utc_offset.to_datetime(now()).date().to_string().into()),
            Variable::Now => Some(now().strftime("%FT%TZ").to_string().into()),
            Variable::UtcOffset => {
                let seconds = self.utc_offset.unwrap_or(*utc_offset).seconds();
                let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
                Some(format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60).into())
            }
            Variable::Service => {
                self.order.service().map(clean_text).filter(|it| !it.is_empty()).map(Value::from)
            }
            Variable::Abroad => Some((self.country(End::To) != self.country(End::From)).into()),
            Variable::Customs => Some(self.needs_customs().into()),
            Variable::Units => Some(if self.is_imperial() { "imperial" } else { "metric" }.into()),
            Variable::Currency => Some(currencies.code(currencies.home()).into()),
            Variable::Address(end, part) => self.address(*end, *part)?,
            Variable::Parcel(part) => self.parcel(parcel, *part, decimals)?,
            Variable::Item(part) => self.item(item, *part, decimals)?,
            Variable::All(list) => {
                let all = (0..self.count(*list)).map(|index| match list {
                    List::Parcels => self.parcel(index, ParcelPart::Whole, None),
                    List::Items => self.item(index, ItemPart::Whole, None),
                });
                let all = all.collect::<Result<Vec<_>, _>>()?;
                (!all.is_empty()).then(|| all.into())
            }
            Variable::Position(list, position) => Some(match (position, self.at[*list as usize]) {
                (Position::Index, index) => index.into(),
                (Position::Number, index) => (index + 1).into(),
                (Position::IsFirst, index) => (index == 0).into(),
            }),
            Variable::ParcelCount => Some(self.count(List::Parcels).into()),
            Variable::TotalWeight(unit) => self.total_weight(*unit, decimals),
            Variable::TotalValue => {
                self.total_value()?.map(|sum| amount(sum, "items")).transpose()?
            }
            Variable::TotalCurrency => {
                self.total_value()?.map(|sum| currencies.code(sum.currency()).into())
            }
            Variable::Option(path) => self.option(path),
            Variable::Given(wanted) => {
                self.givens.iter().find(|(given, _)| given == wanted).map(|(_, it)| it.clone())
            }
        })
    }

    fn option(&self, path: &str) -> Option<Value> {
        let options = Some(self.order.options()).filter(|options| !options.is_empty())?;
        if path.is_empty() {
            return Some(options.clone().into());
        }
        let mut steps = path.split('.');
        let first = options.get(steps.next()?)?;
        steps.try_fold(first, |value, step| value.get(step)).filter(|it| !it.is_null()).cloned()
    }
}
