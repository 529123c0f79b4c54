use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::format_script;
use crate::testing::{EVERY_FORM, seeded, spellings};

fn formatted(source: &str) -> String {
    format_script(source).unwrap()
}

#[test]
fn the_standard_style_is_left_alone() {
    assert_eq!(formatted(EVERY_FORM), EVERY_FORM);
}

#[test]
fn indentation_and_spacing_are_restored() {
    let rough: String =
        EVERY_FORM.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect();
    assert_eq!(formatted(&rough), EVERY_FORM);
}

#[test]
fn spacing_follows_the_grammar() {
    for (rough, expected) in [
        ("a+-b*- - c", "a + -b * - -c"),
        ("# a . b ## # c #", "#a.b# # #c#"),
        ("First ( in . x ) [ 1,2 ]in(1,2)", "First(in.x)[1, 2] in (1, 2)"),
        ("NOT (a)and not b", "NOT(a) and not b"),
        ("if(a)then'x'else\"y\"", "if (a) then 'x' else \"y\""),
    ] {
        assert_eq!(formatted(&format!("function f ( )={rough};")), format!("function f() = {expected};\n"));
    }
}

#[test]
fn blank_lines_shrink_to_one_and_leave_the_edges_of_blocks() {
    let rough = "\n\nsource a {\n\n b Date;\n\n\n c Date;\n\n}\n\n\n\nsource d;\n\n";
    assert_eq!(formatted(rough), "source a {\n    b Date;\n\n    c Date;\n}\n\nsource d;\n");
    assert_eq!(formatted(" \n"), "");
    assert_eq!(formatted("// alone"), "// alone\n");
}

#[test]
fn windows_line_ends_are_kept() {
    let windows = EVERY_FORM.replace('\n', "\r\n");
    assert_eq!(formatted(&windows), windows);
}

#[test]
fn a_comment_in_an_expression_breaks_only_what_holds_it() {
    let rough = "function f() = If a And b Then 1 // one\nElse\n// the rest\ng(2, /* two */ 3);";
    let expected =
        "function f() =\n    If a And b Then 1 // one\n    Else\n        // the rest\n        g(2, /* two */ 3);\n";
    assert_eq!(formatted(rough), expected);
}

#[test]
fn long_lists_and_blocks_are_broken_to_fit() {
    let names = (0..60).map(|number| format!("Column{number}")).collect::<Vec<_>>().join(", ");
    let fields = names.replace(',', ";");
    let rough = format!(
        "sort a from b by {names}; filter c from d where x In ({names}) Or f({names});
        join e from f, g on 1 {{ f.* except ({names}); {fields}; }}"
    );
    assert!(formatted(&rough).lines().all(|line| line.len() <= 120));
}

#[test]
fn a_broken_script_is_not_formatted() {
    assert_eq!(format_script("source a").unwrap_err()[0].message, "missing `;`");
}

fn assert_safe_and_settled(source: &str) {
    let once = formatted(source);
    assert_eq!(spellings(&once), spellings(source));
    assert_eq!(formatted(&once), once);
    assert!(once.lines().all(|line| line == line.trim_end()), "{once}");
}

const GAPS: &[&str] = &[
    "\n",
    "\n\n\n",
    " // after \n",
    "\n// above\n",
    "\n\n// apart\n\n",
    " /* within */ ",
    "\n/* before */ ",
    " /* two\n lines */ ",
    " /* a */ /* b */\n/* c */ // d\n",
    " /* a remark that is long enough to push whatever follows it past the edge of the page, or nearly so */ ",
];

fn with_gaps<'g>(mut gap: impl FnMut(usize) -> &'g str) -> String {
    let words = spellings(EVERY_FORM).into_iter().filter(|word| !word.starts_with("//"));
    words.enumerate().flat_map(|(index, word)| [gap(index), word]).collect()
}

#[test]
fn the_same_comment_may_stand_in_every_gap() {
    for gap in GAPS {
        assert_safe_and_settled(&with_gaps(|_| gap));
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn comments_anywhere_are_kept_and_settle_at_once(
        gaps in prop::collection::vec((any::<Index>(), select(GAPS)), 0..150),
    ) {
        let mut chosen = vec![" "; spellings(EVERY_FORM).len()];
        for (place, gap) in gaps {
            *place.get_mut(&mut chosen) = gap;
        }
        assert_safe_and_settled(&with_gaps(|index| chosen[index]));
    }
}
