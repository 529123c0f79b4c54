use super::squeezed;
use crate::workdir::{Ran, Workdir, project_root};

const JOB: &str = r#"use "sign.xfm";
source t from "t.csv" { N Integer; }
validate v from t with (reject = "bad") { N < 100 else "too large"; }
transformer T from v {
    stage { svSize = (If NullToZero(N) > 9 Then "large" Else If 1 = 2 Then "odd" Else "small"); }
    output low where N < 5 { Size = svSize; Sign = SignOf(N); }
    output rest otherwise { N; }
}"#;

fn job_with_a_case() -> Workdir {
    let folder = Workdir::new();
    folder.write("job.xfm", JOB).write("sign.xfm", "function SignOf(n Integer) =\nIf n < 0 Then \"-\" Else \"+\";");
    folder.write("cases/one/t.csv", "N\n1\n");
    folder
}

#[test]
fn it_lists_what_no_case_reached() {
    let folder = job_with_a_case();
    folder.xfm(&["test", "--bless"]).ends(0, &[]);
    let expected = [
        "./job.xfm:3: the link `bad` never had a row",
        "./job.xfm:3: the rule `N < 100` was never false",
        "./job.xfm:5: the branch `Then \"large\"` was never taken",
        "./job.xfm:5: the branch `Then \"odd\"` was never taken",
        "./job.xfm:6: the constraint `N < 5` was never false",
        "./job.xfm:7: the link `rest` never had a row",
        "sign.xfm:2: the branch `Then \"-\"` was never taken",
        "reached 2 of 5 branches, 2 of 4 condition outcomes, 3 of 5 links",
    ];
    assert_eq!(squeezed(&folder.xfm(&["test", "--coverage"]).ends(0, &[]).stdout)[2..], expected);

    folder.write("cases/two/t.csv", "N\n-1\n10\n100\n");
    let lines = squeezed(&folder.xfm(&["test", "--bless", "--coverage"]).ends(0, &[]).stdout);
    assert_eq!(
        lines[lines.len() - 2..],
        [expected[3], "reached 4 of 5 branches, 4 of 4 condition outcomes, 5 of 5 links"]
    );
    let inside = Ran::of(folder.command(&["test"]).current_dir(folder.path("cases/two")));
    assert!(inside.ends(0, &[]).stdout.ends_with("1 passed, 0 failed\n"));
}

#[test]
fn counting_changes_no_result() {
    let folders = ["examples", "tests/cases"].map(|folder| project_root().join(folder).display().to_string());
    Workdir::new().xfm(&["test", "--coverage", &folders[0], &folders[1]]).ends(0, &[]);
}

#[test]
fn junit_has_each_case_and_is_well_formed_whatever_the_data() {
    let folder = job_with_a_case();
    folder.xfm(&["test", "--bless"]).ends(0, &[]);
    folder.write("cases/a&b/t.csv", "N\n</failure>\u{1}\u{ffff}\n").xfm(&["test", "--junit", "out.xml"]).ends(1, &[]);
    let xml = folder.read("out.xml");
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&xml), 0);
    loop {
        match reader.read_event().unwrap() {
            quick_xml::events::Event::Start(_) | quick_xml::events::Event::Empty(_) => elements += 1,
            quick_xml::events::Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(elements, 5, "{xml}");
    assert!(
        xml.contains(r#"tests="2" failures="1""#) && xml.contains("a&amp;b") && !xml.contains(['\u{1}', '\u{ffff}'])
    );
}
