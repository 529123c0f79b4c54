use proptest::prelude::*;

use super::*;
use crate::functions::kinds::Prepare;
use crate::value::calendar::Date;

fn apply(text: &str, code: &str, direction: Direction) -> (String, Status) {
    let (today, mut out) = (Date::from_parts(2024, 6, 1).unwrap(), String::new());
    let status =
        Codes::prepare(code).unwrap().apply(text, direction, today, &mut Default::default(), &mut out).unwrap();
    (out, status)
}

#[test]
fn codes_convert_both_ways() {
    for (internal, code, display) in [
        ("0", "D", "31 DEC 1967"),
        ("-1", "D2", "30 DEC 67"),
        ("20485", "D0", "31 JAN"),
        ("20485", "D/", "01/31/2024"),
        ("20485", "D2.E", "31.01.24"),
        ("20486", "D/MDY[Z,Z,2]", "2/1/24"),
        ("20485", "D DMY[,A,]L", "31 January 2024"),
        ("20485", "DDMY[2'',2'',4]", "31012024"),
        ("20485", "D-YJ", "2024-031"),
        ("20485", "D WBDMBY", "WED 31 JAN 2024"),
        ("0", "MTH", "12:00am"),
        ("43200", "MTH", "12:00pm"),
        ("86399", "MTS.", "23.59.59"),
        ("-5", "MD2", "-0.05"),
        ("123000", "MD03", "123"),
        ("100000000", "MD2,", "1,000,000.00"),
        ("-1250", "MD2$<", "<$12.50>"),
        ("-1250", "MD2-", "12.50-"),
        ("-1250", "MD2D", "12.50DB"),
        ("1250", "MR2(#8)", "   12.50"),
        ("1250", "MD2$8*", "$**12.50"),
        ("-1250", "MD2,9#", "###-12.50"),
        ("-1250", "MD2F", "-F12.50"),
        ("8", "MO", "10"),
        ("FF", "MCXD", "255"),
        ("€", "MU0C", "20AC"),
        ("4869", "MY", "Hi"),
        ("A 1", "MCW", "Ａ\u{3000}１"),
    ] {
        assert_eq!(apply(internal, code, Direction::ToDisplay), (display.to_owned(), Status::Converted), "{code}");
        assert_eq!(apply(display, code, Direction::ToInternal), (internal.to_owned(), Status::Converted), "{code}");
    }
}

#[test]
fn codes_that_lose_something_convert_for_display() {
    for (internal, code, display) in [
        ("20485", "DQ", "1"),
        ("0", "DW", "7"),
        ("12345", "MD13", "12.3"),
        ("12355", "MD13", "12.4"),
        ("12399", "MD13T", "12.3"),
        ("abc", "L3", "abc"),
        ("abc", "L2", ""),
        ("a", "L2,4", ""),
        ("0", "MD2Z", ""),
        ("a.b.c.d", "G1.2", "b.c"),
        ("tel. 020-7946", "MCN\u{FD}L", "7"),
    ] {
        assert_eq!(apply(internal, code, Direction::ToDisplay), (display.to_owned(), Status::Converted), "{code}");
    }
}

#[test]
fn dates_are_read_in_their_usual_spellings() {
    for text in ["2024-01-31", "240131", "20240131", "24031", "2024031", "1/31/24", "31jan2024", "January 31, 2024"] {
        assert_eq!(apply(text, "D", Direction::ToInternal), ("20485".to_owned(), Status::Converted), "{text}");
    }
}

#[test]
fn a_credit_mark_is_read_in_either_case() {
    assert_eq!(apply("12.50cr", "MD2C", Direction::ToInternal).0, "-1250");
}

#[test]
fn bad_text_and_bad_codes_are_told_apart() {
    for (text, code) in [
        ("13/13/24", "D"),
        ("1/32/24", "D"),
        ("24:00", "MT"),
        ("13PM", "MT"),
        ("1x", "MD2"),
        ("-1CR", "MD2C"),
        ("4", "MX0C"),
    ] {
        assert_eq!(apply(text, code, Direction::ToInternal).1, Status::BadText, "{text}");
    }
    assert_eq!(apply("1", "ZZ", Direction::ToDisplay).1, Status::BadCode);
    assert!(Codes::prepare("TFILE;X;;1").is_err());
}

#[test]
fn formats_lay_out_text_and_numbers() {
    for (text, format, expected) in [
        ("Ada", "6.L", "Ada..."),
        ("007", "5R", "  007"),
        ("007", "5RZ", "    7"),
        ("-2.675", "R2", "-2.68"),
        ("123456", "R26", "1234.56"),
        ("1234.5", "R,", "1,234.5"),
        ("n/a", "5R2", "  n/a"),
        ("1234.56", "9*Q", "*1.2346E3"),
        ("to be or not", "6T", "to be \u{FB}or not"),
        ("abcde", "3L", "abc\u{FB}de "),
        ("123456", "L#3", "123"),
        ("123", "R#2-#2", " 1-23"),
        ("123", "8*R#2-#2", "****1-23"),
        ("", "3R", "   "),
        ("12345", "L((##) ###)", "(12) 345"),
        ("1234", "L(##)(##)", "(12)(34)"),
    ] {
        let mut out = String::new();
        format_characters(text, &Format::prepare(format).unwrap(), &mut String::new(), &mut out).unwrap();
        assert_eq!(out, expected, "{format}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn every_day_comes_back(day in -718_430..=2_933_628_i64, code in "D|D/|D4-E|D-YMD|D YJ|D DMY\\[Z,A,4\\]") {
        let (display, _) = apply(&day.to_string(), &code, Direction::ToDisplay);
        prop_assert_eq!(apply(&display, &code, Direction::ToInternal), (day.to_string(), Status::Converted));
    }

    #[test]
    fn no_code_or_format_panics(
        code in "(D|MT|MD|MR|G|)[-0-9DMYJWAZLRTQ#%$,'\\[\\]é ]{0,5}",
        texts in prop::collection::vec("[-0-9./: aé東]{0,10}|[0-9]{0,42}", 20),
    ) {
        for text in &texts {
            if Codes::prepare(&code).is_ok() {
                prop_assert_ne!(apply(text, &code, Direction::ToDisplay).1, Status::Doubtful);
                apply(text, &code, Direction::ToInternal);
            }
            if let Ok(format) = Format::prepare(&code) {
                prop_assert!(format_display(text, &format, None, &mut String::new(), &mut String::new()).is_ok());
            }
        }
    }
}
