//! The ways for short text give what the general ways give.

use proptest::prelude::*;

use super::{case, cut, replace, search, trim};
use crate::value::Excerpt;

/// The results of every function that has both ways.
fn results(text: Excerpt<'_>, part: Excerpt<'_>, first: i64, second: i64) -> Vec<String> {
    let built = |write: &dyn Fn(&mut String) -> Option<String>| {
        let mut out = String::new();
        write(&mut out).unwrap_or(out)
    };
    vec![
        cut::right(text, first).text().into(),
        cut::substring_from_zero(text, first, second, None).text().into(),
        cut::scanned_field(text, part, first, second, None).text().into(),
        search::length(text, None).to_string(),
        search::count(text, part, second % 2).to_string(),
        search::index(text, part, first, None).to_string(),
        built(&|out| (case::scanned_upper(text, out), None).1),
        built(&|out| (case::scanned_lower(text, out), None).1),
        built(&|out| trim::trim(text, None, None, out).map(Into::into)),
        built(&|out| replace::scanned_change(text, part, text, 0, second, out).unwrap().map(Into::into)),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn what_follows_a_text_changes_no_result(
        text in "[aB| ]{0,34}|[a|éΣ€ \t]{0,12}|\\|{28,33}",
        part in "[a|é ]{0,2}",
        first in prop_oneof![-1..5_i64, 28..36_i64, Just(i64::MAX)],
        second in prop_oneof![-1..5_i64, Just(i64::MAX)],
    ) {
        let buffers = [&text, &part].map(|own| format!("é|{own}{}", "|a  ".repeat(9)));
        let [inside, part_inside] = [0, 1].map(|it| Excerpt { buffer: &buffers[it], start: 3, len: buffers[it].len() - 39 });
        let alone = results(text.as_str().into(), part.as_str().into(), first, second);
        prop_assert_eq!(&alone[6..8], [text.to_uppercase(), text.to_lowercase()]);
        prop_assert_eq!(results(inside, part_inside, first, second), alone);
    }
}
