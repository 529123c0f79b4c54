//! The functions that the checker builds itself, because their type follows their arguments or they look at rows.

use super::{Body, Builtin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    IsNull,
    IsNotNull,
    NullToEmpty,
    NullToZero,
    NullToValue,
    MakeNull,
    SetNull,
    Not,
    Abs,
    Neg,
    Min,
    Max,
    Mod,
    Div,
    Ceil,
    Floor,
    AsDouble,
    AsFloat,
    AsInteger,
    IsValidDate,
    IsValidTime,
    IsValidTimestamp,
    IsValidDecimal,
    LastRow,
    LastRowInGroup,
    FirstRowInGroup,
    PreviousValue,
    NextValue,
    SaveInputRecord,
    GetSavedInputRecord,
}

impl Intrinsic {
    /// The arguments as the reference shows them. One in brackets may be left out, and `...` repeats the one before.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::SetNull | Self::LastRow | Self::SaveInputRecord | Self::GetSavedInputRecord => &[],
            Self::IsNull | Self::IsNotNull | Self::NullToEmpty | Self::NullToZero | Self::Not => &["value"],
            Self::IsValidDate | Self::IsValidTime | Self::IsValidTimestamp => &["value"],
            Self::IsValidDecimal => &["value", "[zeros_ok]"],
            Self::NullToValue => &["value", "fallback"],
            Self::MakeNull => &["value", "marker"],
            Self::Abs | Self::Neg | Self::Ceil | Self::Floor | Self::AsDouble | Self::AsFloat | Self::AsInteger => {
                &["number"]
            }
            Self::Min | Self::Max => &["first", "second"],
            Self::Mod | Self::Div => &["dividend", "divisor"],
            Self::LastRowInGroup | Self::FirstRowInGroup => &["column", "..."],
            Self::PreviousValue | Self::NextValue => &["column"],
        }
    }
}

const fn intrinsic(name: &'static str, intrinsic: Intrinsic) -> Builtin {
    Builtin::new(name, Body::Intrinsic(intrinsic))
}

pub const NULLS: &[Builtin] = &[
    intrinsic("IsNull", Intrinsic::IsNull)
        .doc("1 when the value is NULL, else 0. Neither 0 nor empty text is NULL.")
        .examples(&[("IsNull(SetNull())", "1"), (r#"IsNull("")"#, "0")]),
    intrinsic("IsNotNull", Intrinsic::IsNotNull)
        .doc("0 when the value is NULL, else 1.")
        .examples(&[("IsNotNull(0)", "1"), ("IsNotNull(SetNull() + 1)", "0")]),
    intrinsic("NullToEmpty", Intrinsic::NullToEmpty)
        .doc("The value as text, or empty text for NULL.")
        .unconfirmed("that a number or a date becomes text")
        .examples(&[(r#""[" : NullToEmpty(SetNull()) : "]""#, "[]"), ("NullToEmpty(12)", "12")]),
    intrinsic("NullToZero", Intrinsic::NullToZero)
        .doc("The value, or 0 for NULL. For text that is \"0\".")
        .unconfirmed("the result for text")
        .examples(&[("NullToZero(SetNull()) + 5", "5"), ("NullToZero(2.50)", "2.50")]),
    intrinsic("NullToValue", Intrinsic::NullToValue)
        .aliases(&["HandleNull"])
        .doc("The value, or `fallback` for NULL. The result has room for both, and `fallback` is computed only when needed.")
        .unconfirmed("`HandleNull`, and the type of the result")
        .examples(&[(r#"NullToValue(SetNull(), "none")"#, "none"), ("NullToValue(3, 1 / 0)", "3")]),
    intrinsic("MakeNull", Intrinsic::MakeNull)
        .doc("NULL when the value equals `marker`, else the value.")
        .unconfirmed("all of it: IBM lists it without a description")
        .examples(&[(r#"MakeNull("n/a", "n/a")"#, "NULL"), ("MakeNull(4, -1)", "4")]),
    intrinsic("SetNull", Intrinsic::SetNull)
        .doc("NULL, of whatever type its place needs.")
        .examples(&[("If 1 > 2 Then 1 Else SetNull()", "NULL")]),
];

pub const NUMBERS: &[Builtin] = &[
    intrinsic("Not", Intrinsic::Not)
        .doc("1 for zero and for empty text, NULL for NULL, else 0.")
        .examples(&[("Not(3 - 3)", "1"), (r#"Not("no")"#, "0")]),
    intrinsic("Abs", Intrinsic::Abs)
        .doc("The number without its sign, in its own type.")
        .unconfirmed("that the type is kept")
        .examples(&[("Abs(-7)", "7"), ("Abs(-7.50)", "7.50")]),
    intrinsic("Neg", Intrinsic::Neg)
        .doc("The number with the other sign. An exact number stays exact.")
        .examples(&[("Neg(8)", "-8"), ("Neg(-0.25)", "0.25")]),
    intrinsic("Min", Intrinsic::Min)
        .doc("The lesser of two numbers, dates or texts.")
        .unconfirmed("anything but integers")
        .examples(&[("Min(3, 2.5)", "2.5"), (r#"Min("pear", "fig")"#, "fig")]),
    intrinsic("Max", Intrinsic::Max)
        .doc("The greater of two numbers, dates or texts.")
        .unconfirmed("anything but integers")
        .examples(&[("Max(-3, 2)", "2"), ("Max(3, SetNull())", "NULL")]),
    intrinsic("Mod", Intrinsic::Mod)
        .doc("The remainder, with the sign of `dividend`.")
        .unconfirmed("the sign, and anything but integers")
        .examples(&[("Mod(-7, 3)", "-1"), ("Mod(7.5, 2)", "1.5"), ("Mod(1, 0)", "fails")]),
    intrinsic("Div", Intrinsic::Div)
        .doc("The whole part of the quotient, cut toward zero. It is exact for integers and decimals.")
        .unconfirmed("the direction of the cut")
        .examples(&[("Div(7, 2)", "3"), ("Div(-7, 2)", "-3"), ("Div(0.3, 0.1)", "3")]),
    intrinsic("Ceil", Intrinsic::Ceil)
        .doc("The nearest integer that is not below the number.")
        .examples(&[("Ceil(2.01)", "3"), ("Ceil(-2.99)", "-2")]),
    intrinsic("Floor", Intrinsic::Floor)
        .doc("The nearest integer that is not above the number.")
        .examples(&[("Floor(2.99)", "2"), ("Floor(-2.01e0)", "-3")]),
    intrinsic("AsDouble", Intrinsic::AsDouble)
        .doc("The number, or the text of one, as a Double.")
        .examples(&[("AsDouble(7) / 2", "3.5"), (r#"AsDouble("1e3")"#, "1000")]),
    intrinsic("AsFloat", Intrinsic::AsFloat)
        .doc("The number, or the text of one, in single precision.")
        .examples(&[("AsFloat(1.0 / 3)", "0.33333334")]),
    intrinsic("AsInteger", Intrinsic::AsInteger)
        .doc("The number as a BigInt. A decimal rounds to the nearest, and a Double is cut toward zero.")
        .unconfirmed("that a half goes away from zero")
        .examples(&[("AsInteger(2.5)", "3"), ("AsInteger(2.9e0)", "2"), (r#"AsInteger(" 007")"#, "7")]),
];

pub const VALIDITY: &[Builtin] = &[
    intrinsic("IsValidDate", Intrinsic::IsValidDate)
        .doc("1 for a valid date, or text that is one. A conversion straight inside it gives 0 where it would fail.")
        .examples(&[
            (r#"IsValidDate("2024-02-29")"#, "1"),
            (r#"IsValidDate(StringToDate("30.02.2024", "%dd.%mm.%yyyy"))"#, "0"),
        ]),
    intrinsic("IsValidTime", Intrinsic::IsValidTime)
        .doc("As `IsValidDate`, for a time.")
        .examples(&[(r#"IsValidTime("23:59:59")"#, "1"), (r#"IsValidTime("24:00:00")"#, "0")]),
    intrinsic("IsValidTimestamp", Intrinsic::IsValidTimestamp)
        .doc("As `IsValidDate`, for a timestamp.")
        .examples(&[(r#"IsValidTimestamp("2024-01-31 09:05:00")"#, "1")]),
    intrinsic("IsValidDecimal", Intrinsic::IsValidDecimal)
        .doc("As `IsValidDate`, for a decimal. `zeros_ok` concerns packed decimals, and changes nothing.")
        .examples(&[(r#"IsValidDecimal(StringToDecimal("1O.5"))"#, "0"), (r#"IsValidDecimal("10.5", 1)"#, "1")]),
];

/// These need rows, so golden cases test them in place of examples.
pub const ROWS: &[Builtin] = &[
    intrinsic("LastRow", Intrinsic::LastRow).doc("1 on the last input row, else 0."),
    intrinsic("LastRowInGroup", Intrinsic::LastRowInGroup)
        .doc("1 when the next row has another key, and on the last row. The key is the columns named, or for one sort key, that one and all before it.")
        .unconfirmed("that two NULLs are one key; several columns are xfm's own"),
    intrinsic("FirstRowInGroup", Intrinsic::FirstRowInGroup)
        .doc("1 when the row before had another key, and on the first row. The key is as for `LastRowInGroup`. Not in DataStage."),
    intrinsic("PreviousValue", Intrinsic::PreviousValue).doc("The column in the row before, or NULL on the first row. Not in DataStage."),
    intrinsic("NextValue", Intrinsic::NextValue).doc("The column in the next row, or NULL on the last row. Not in DataStage."),
    intrinsic("SaveInputRecord", Intrinsic::SaveInputRecord)
        .doc("Adds the input row to a first-in, first-out cache, and gives the number of rows held. For stage variables only."),
    intrinsic("GetSavedInputRecord", Intrinsic::GetSavedInputRecord)
        .doc("Takes the oldest saved row, makes it the input row, and gives its place among those saved, from 1. For loop variables only."),
];
