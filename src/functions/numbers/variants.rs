//! DataStage's variants: text that holds either a number or a string. IBM does not publish their encoding, so here a
//! variant is the plain text of what it holds.

use super::spelled::{write_fixed, write_trimmed};
use crate::functions::Builtin;
use crate::functions::builtin::native;
use crate::functions::kinds::{Built, Double, Int, Optional, Out, Text, TextOrBuilt, Truth};
use crate::value::Fault;
use crate::value::number::{self, parse_double};

const ENCODING: &str = "the encoding of a variant";

pub const BUILTINS: &[Builtin] = &[
    Builtin::new(
        "NumToVar",
        native!((|number: f64, out: &mut String| number::write_shortest(out, number))(number: Double, out: Out) -> Built),
    )
    .doc("A variant that holds the number. In xfm a variant is plain text, and `VarToNum` is `StrToNum`.")
    .unconfirmed(ENCODING)
    .examples(&[("VarToNum(NumToVar(0.1))", "0.1")]),
    Builtin::new("StrToVar", native!((|text| text)(text: Text) -> Text))
        .doc("A variant that holds the text.")
        .unconfirmed(ENCODING)
        .examples(&[(r#"VarToStr(StrToVar("007"), 2)"#, "007")]),
    Builtin::new(
        "VarToStr",
        native!((|variant, places, out| to_text(variant, places, out, write_trimmed))(
            variant: Text, places: Int, out: Out
        ) -> TextOrBuilt),
    )
    .doc("A number as `NumToStr` writes it. Other text is unchanged, and so is a code such as \"007\".")
    .unconfirmed("how a number is written")
    .examples(&[("VarToStr(NumToVar(2.0 / 3), 3)", "0.667")]),
    Builtin::new(
        "VarToStrFixed",
        native!((|variant, places, out| to_text(variant, places, out, write_fixed))(
            variant: Text, places: Int, out: Out
        ) -> TextOrBuilt),
    )
    .doc("As `VarToStr`, but a number is written as by `NumToStrFixed`.")
    .unconfirmed("how a number is written")
    .examples(&[(r#"VarToStrFixed("2.50", 3)"#, "2.500"), (r#"VarToStrFixed("two", 3)"#, "two")]),
    Builtin::new(
        "VarToBool",
        native!((|variant: &str| !variant.is_empty() && parse_double(variant) != Some(0.0))(variant: Text) -> Truth),
    )
    .doc("0 for zero and for empty text, else 1.")
    .unconfirmed("the cases that give 0")
    .examples(&[(r#"VarToBool("0.0")"#, "0"), (r#"VarToBool("no")"#, "1")]),
    Builtin::new("IsVarNum", native!((|variant| parse_double(variant).is_some())(variant: Text) -> Truth))
        .doc("Whether the variant holds a number.")
        .examples(&[("IsVarNum(NumToVar(-1e30))", "1"), (r#"IsVarNum("")"#, "0")]),
    Builtin::new(
        "VarCmp",
        native!((|first, second, _| compare(first, second))(first: Text, second: Text, places: Optional<Int>) -> Int),
    )
    .doc("-1, 0 or 1, as `first` is less, equal or greater. Two numbers compare as numbers. `places` changes nothing.")
    .unconfirmed("the -1, and how numbers compare")
    .examples(&[(r#"VarCmp("9", "10", 0)"#, "-1"), (r#"VarCmp("9x", "10", 0)"#, "1")]),
];

type Writer = fn(f64, i64, &mut String) -> Result<(), Fault>;

fn to_text<'a>(variant: &'a str, places: i64, out: &mut String, write: Writer) -> Result<Option<&'a str>, Fault> {
    let Some(value) = parse_double(variant) else { return Ok(Some(variant)) };
    // Text that a Double would not give back, such as a long account number, is not one.
    number::write_shortest(out, value);
    if out != variant && out != number::without_trailing_zeros(variant) {
        return Ok(Some(variant));
    }
    out.clear();
    write(value, places, out).map(|()| None)
}

fn compare(first: &str, second: &str) -> i64 {
    let as_numbers = || parse_double(first)?.partial_cmp(&parse_double(second)?);
    as_numbers().unwrap_or_else(|| first.cmp(second)) as i64
}
