use proptest::prelude::*;
use shiponce_domain::{Currency, Decimal, Money, MoneyError};

fn money(amount: &str, currency: &str) -> Result<Money, MoneyError> {
    Money::new(amount.parse().unwrap(), currency.parse()?)
}

#[test]
fn minor_units_follow_the_currency() {
    for (amount, currency, minor_units, shown) in [
        ("800", "JPY", 800, "800 JPY"),
        ("800.00", "jpy", 800, "800 JPY"),
        ("7.5", "usd", 750, "7.50 USD"),
        ("1.234", "KWD", 1234, "1.234 KWD"),
    ] {
        let money = money(amount, currency).unwrap();
        assert_eq!((money.minor_units(), money.to_string().as_str()), (minor_units, shown));
    }
}

#[test]
fn nothing_is_rounded_or_guessed() {
    assert_eq!(money("649.99", "JPY"), Err(MoneyError::TooManyDecimals(Currency::JPY)));
    assert_eq!(money("7.585", "USD"), Err(MoneyError::TooManyDecimals(Currency::USD)));
    assert_eq!(money("1", "YEN"), Err(MoneyError::UnknownCurrency));
    assert_eq!(money("1", "XAU"), Err(MoneyError::UnknownCurrency), "gold has no minor unit");
    assert_eq!(Money::new(Decimal::MAX, Currency::USD), Err(MoneyError::Overflow));
}

#[test]
fn currencies_do_not_mix() {
    let (yen, dollar) = (money("1", "JPY").unwrap(), money("1", "USD").unwrap());
    let mixed = Err(MoneyError::MixedCurrencies(Currency::JPY, Currency::USD));
    assert_eq!(yen.checked_add(dollar), mixed);
    assert_eq!(yen.checked_sub(dollar), mixed);
    assert_eq!(yen.partial_cmp(&dollar), None);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn minor_units_survive_the_trip_through_text(units: i64, code in "JPY|USD|KWD|CLF") {
        let original = Money::from_minor_units(units, code.parse().unwrap());
        prop_assert_eq!(money(&original.amount().to_string(), &code), Ok(original));
    }

    #[test]
    fn arithmetic_is_exact_or_refused(a: i64, b: i64, times in -3_i64..3) {
        let usd = |units| Money::from_minor_units(units, Currency::USD);
        let exact = |wide: i128| i64::try_from(wide).map(usd).map_err(|_| MoneyError::Overflow);
        prop_assert_eq!(usd(a).checked_add(usd(b)), exact(i128::from(a) + i128::from(b)));
        prop_assert_eq!(usd(a).checked_sub(usd(b)), exact(i128::from(a) - i128::from(b)));
        prop_assert_eq!(usd(a).checked_mul(times), exact(i128::from(a) * i128::from(times)));
    }
}
