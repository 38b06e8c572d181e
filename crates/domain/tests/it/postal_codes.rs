use proptest::prelude::*;
use shiponce_domain::{Country, PostalCode};
use shiponce_testkit::tables;

fn read(country: Country, typed: &str) -> Option<String> {
    PostalCode::parse(country, typed).ok().map(|code| code.to_string())
}

#[test]
fn japanese_codes_are_read_as_people_type_them() {
    for (typed, expected) in tables::JAPANESE_POSTAL_CODES {
        assert_eq!(read(Country::JP, typed).as_deref(), *expected, "{typed:?}");
    }
}

#[test]
fn a_short_code_says_how_many_digits_it_has() {
    let error = PostalCode::parse(Country::JP, "600042").unwrap_err();
    assert!(
        error.to_string().starts_with("postal_code: a Japanese postal code has 7 digits, not 6")
    );
}

#[test]
fn other_countries_are_checked_lightly() {
    assert_eq!(read(Country::US, " 78756–3717 ").as_deref(), Some("78756-3717"));
    assert_eq!(read("CA".parse().unwrap(), "k1a  0b1").as_deref(), Some("K1A 0B1"));
    for bad in ["", "1", "--", "12&x=1", "1234567890123"] {
        assert_eq!(read(Country::US, bad), None, "{bad:?}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_way_of_typing_gives_the_same_digits(
        digits in "[0-9]{7}",
        wide in prop::array::uniform7(any::<bool>()),
        before in "[ 　\t]{0,2}〒?[ 　]?",
        dash in "[-－ー‐‑‒–—―−ｰ]?",
        after in "[ 　\r\n]{0,2}",
    ) {
        let mut typed = before;
        for (index, digit) in digits.chars().enumerate() {
            typed += if index == 3 { &dash } else { "" };
            let shift = if wide[index] { 0xFEE0 } else { 0 };
            typed.push(char::from_u32(u32::from(digit) + shift).unwrap());
        }
        prop_assert_eq!(read(Country::JP, &(typed + &after)), Some(digits));
    }

    #[test]
    fn whatever_is_accepted_is_clean_and_stable(typed in "[0-9０-９a〒ー ①-]{0,10}|.*") {
        for country in [Country::JP, Country::US] {
            if let Some(code) = read(country, &typed) {
                prop_assert!(code.is_ascii());
                prop_assert_eq!(read(country, &code), Some(code));
            }
        }
    }
}
