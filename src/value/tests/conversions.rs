use proptest::prelude::*;

use super::scaled;
use crate::value::{Cell, Conversion, Converted, FaultKind, Fraction, IntType, Loss, Type, Value};

const TINY: Type = Type::Int(IntType::I8);
const MONEY: Type = Type::decimal(5, 2);
const STAMP: Type = Type::Timestamp(Fraction::Micros);

fn value(ty: Type, text: &str) -> Value {
    Value::from(text).convert(ty).expect("the text is of that type")
}

fn conversion(from: Type, to: Type) -> Conversion {
    Conversion::new(from, to).expect("the conversion is allowed")
}

/// The kind of the fault, and then what `lossy` gives instead.
fn salvaged(conversion: Conversion, text: &str) -> (FaultKind, String, Loss) {
    let (value, mut out) = (value(conversion.from, text), String::new());
    let fault = conversion.apply(value.cell(), value.text(), &mut String::new()).expect_err("the conversion fails");
    let (converted, loss) = conversion.salvage(value.cell(), value.text(), &mut out);
    let shown = match converted {
        Converted::Cell(cell) if conversion.to.is_text() => value.text()[cell.text().range()].to_owned(),
        Converted::Cell(cell) => Value::of(conversion.to, cell).to_string(),
        Converted::Built => out,
    };
    (fault.kind(), shown, loss)
}

#[test]
fn assignments_that_succeed() {
    for (from, text, to, expected) in [
        (MONEY, "-2.50", TINY, "-3"),
        (Type::Double, "-2.9", TINY, "-2"),
        (Type::Double, "2.675", MONEY, "2.68"),
        (Type::Float, "0.1", Type::wide_decimal(12), "0.100000000000"),
        (Type::TEXT, " +007.0 ", TINY, "7"),
        (Type::TEXT, "1.005", MONEY, "1.01"),
        (Type::TEXT, "7.038531e-26", Type::Float, "7.038531e-26"),
        (MONEY, "3.5", Type::TEXT, " 003.50"),
        (Type::LOOSE_DECIMAL, "3.5", Type::Char(5), "3.5  "),
        (Type::Double, "25000000", Type::TEXT, "25000000"),
        (Type::TEXT, "né", Type::Char(3), "né "),
        (Type::TEXT, "née  ", Type::Char(3), "née"),
        (Type::Char(5), "ab", Type::VarChar(Some(3)), "ab "),
        (STAMP, "1969-12-31 23:59:59.9", Type::Date, "1969-12-31"),
        (STAMP, "1969-12-31 23:59:59.9", Type::Time(Fraction::None), "23:59:59"),
        (STAMP, "1969-12-31 23:59:59.9", Type::Timestamp(Fraction::None), "1969-12-31 23:59:59"),
        (Type::Date, "0001-01-01", STAMP, "0001-01-01 00:00:00.000000"),
    ] {
        assert_eq!(value(from, text).convert(to).map(|value| value.to_string()), Ok(expected.into()), "{text} to {to}");
    }
}

#[test]
fn assignments_that_fail_and_what_lossy_gives() {
    use FaultKind::{Invalid, Overflow, TooLong};
    for (from, text, to, kind, expected, loss) in [
        (Type::BIGINT, "200", TINY, Overflow, "-56", Loss::Wrapped),
        (MONEY, "127.50", TINY, Overflow, "-128", Loss::Wrapped),
        (Type::TEXT, "200", TINY, Overflow, "127", Loss::Cut),
        (Type::TEXT, "-1000000000000000000000000000000000000000", TINY, Overflow, "-128", Loss::Cut),
        (Type::TEXT, "1.9", TINY, Invalid, "1", Loss::Cut),
        (Type::TEXT, "", TINY, Invalid, "0", Loss::Defaulted),
        (Type::Double, "1e300", Type::BIGINT, Overflow, "0", Loss::Defaulted),
        (Type::Double, "1e39", Type::Float, Overflow, "0", Loss::Defaulted),
        (Type::TEXT, "1e39", Type::Float, Overflow, "0", Loss::Defaulted),
        (Type::TEXT, "nan", Type::Float, Invalid, "0", Loss::Defaulted),
        (Type::TEXT, "999.995", MONEY, Overflow, "0.00", Loss::Defaulted),
        (Type::TEXT, "Zürich", Type::VarChar(Some(2)), TooLong, "Zü", Loss::Cut),
        (Type::BIGINT, "12345", Type::Char(3), TooLong, "123", Loss::Cut),
        (Type::TEXT, "2023-02-29", Type::Date, Invalid, "**********", Loss::Defaulted),
        (Type::TEXT, "23:59:60", Type::Time(Fraction::None), Invalid, "********", Loss::Defaulted),
    ] {
        assert_eq!(salvaged(conversion(from, to), text), (kind, expected.into(), loss), "{text} to {to}");
    }
}

#[test]
fn without_rounding_no_decimal_is_lost() {
    for from in [Type::TEXT, Type::wide_decimal(3), Type::Double, Type::Float] {
        let whole = conversion(from, TINY).rounding(None);
        assert_eq!(salvaged(whole, "1.5"), (FaultKind::Invalid, "1".into(), Loss::Cut), "{from}");
        let money = conversion(from, MONEY).rounding(None);
        assert_eq!(salvaged(money, "1.005").0, FaultKind::Invalid, "{from}");
        let exact = value(from, "1.1");
        assert_eq!(money.exact(exact.cell(), exact.text()), Ok(110), "{from}");
    }
}

#[test]
fn unrelated_types_do_not_convert() {
    let time = Type::Time(Fraction::None);
    for (one, other) in
        [(Type::Date, TINY), (Type::Date, time), (STAMP, Type::Double), (Type::Binary(None), Type::TEXT)]
    {
        assert_eq!((Conversion::new(one, other), Conversion::new(other, one)), (None, None), "{one} and {other}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn integers_wrap_as_a_cast_does(number in scaled(38)) {
        for (int, expected) in [
            (IntType::I16, i128::from(number as i16)),
            (IntType::I64, i128::from(number as i64)),
            (IntType::U32, i128::from(number as u32)),
            (IntType::U64, i128::from(number as u64)),
        ] {
            let (conversion, cell) = (conversion(Type::wide_decimal(0), Type::Int(int)), Cell::from_exact(number));
            prop_assert_eq!(conversion.exact(cell, "").ok(), (expected == number).then_some(number));
            prop_assert_eq!(conversion.salvage(cell, "", &mut String::new()).0, Converted::Cell(Cell::from_exact(expected)));
        }
    }

    #[test]
    fn text_is_measured_in_characters(text in "[aé漢😀]{0,6}", length in 1..6_u32) {
        let to = Type::VarChar(Some(length));
        if text.chars().count() <= length as usize {
            prop_assert_eq!(value(to, &text).to_string(), text);
        } else {
            let kept: String = text.chars().take(length as usize).collect();
            prop_assert_eq!(salvaged(conversion(Type::TEXT, to), &text), (FaultKind::TooLong, kept, Loss::Cut));
        }
    }
}
