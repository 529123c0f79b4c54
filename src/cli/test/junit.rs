//! The results as JUnit XML, which CI servers show.

use std::fmt::Write;
use std::time::Duration;

use super::case::Verdict;
use crate::inspect::Escaped;

pub struct Tested {
    pub name: String,
    pub verdict: Verdict,
    pub time: Duration,
}

pub fn document(cases: &[Tested]) -> String {
    let failures = cases.iter().filter(|case| matches!(case.verdict, Verdict::Failed(_))).count();
    let seconds = cases.iter().map(|case| case.time).sum::<Duration>().as_secs_f64();
    let totals = format!(r#"name="xfm" tests="{}" failures="{failures}" errors="0" time="{seconds:.3}""#, cases.len());
    let mut xml =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n");
    for Tested { name, verdict, time } in cases {
        let _ =
            write!(xml, r#"    <testcase classname="xfm" name="{}" time="{:.3}""#, Escaped(name), time.as_secs_f64());
        let _ = match verdict {
            Verdict::Passed => writeln!(xml, "/>"),
            Verdict::Blessed(changes) => writeln!(xml, "><system-out>{}</system-out></testcase>", Escaped(changes)),
            Verdict::Failed(why) => {
                let first_line = Escaped(why.lines().next().unwrap_or_default());
                writeln!(xml, r#"><failure message="{first_line}">{}</failure></testcase>"#, Escaped(why))
            }
        };
    }
    xml + "  </testsuite>\n</testsuites>\n"
}
