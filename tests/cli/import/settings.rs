//! Nothing that could change a job's rows is dropped without a word, and no password is repeated.

use super::{Design, Imported};

fn deriving(design: Design, derivation: &str) -> Design {
    let design = design.transformer("T", &[]).link("In > rows > T", &["Id int"]);
    design.link("T > out > Out", &[&format!("Value text = {derivation}")])
}

#[test]
fn an_engine_variable_is_marked_if_it_changes_results_and_noted_if_it_may() {
    for (name, value, status, is_named) in [
        ("$APT_DATE_CENTURY_BREAK_YEAR", "1950", "partial", true),
        ("$APT_DATE_CENTURY_BREAK_YEAR", "1900", "complete", false),
        ("$APT_DATE_CENTURY_BREAK_YEAR", "$PROJDEF", "complete", true),
        ("$APT_DECIMAL_INTERM_SCALE", "4", "partial", true),
        ("$APT_IMPORT_HANDLE_SHORT", "True", "partial", true),
        ("$APT_IMPORT_BUFFER_SIZE", "256", "complete", false),
        ("$APT_SOMETHING_ELSE", "1", "complete", true),
    ] {
        let in_set = Design::new("job").parameter_set("Engine", &[[name, "0", value]]);
        for design in [Design::new("job").parameter(name, "0", value), in_set] {
            let report = Imported::new(&deriving(design, "1")).report;
            assert!(report["status"] == status && report.to_string().contains(name) == is_named, "{name}: {report}");
        }
    }
}

#[test]
fn an_unknown_property_is_noted_without_its_value() {
    let properties = [("key", "Id|shuffle=1"), ("twist", "tiger"), ("idle", "0"), ("stable", "stable")];
    let design = Design::new("job").stage("S", "PxSort", &properties).link("In > rows > S", &["Id int"]);
    let job = Imported::complete(&design.link("S > out > Out", &["Id int"]));
    assert_eq!(job.report["notes"][0], "S: xfm does not know, and has left out, what it sets with shuffle, twist");
    assert!(job.script.contains("shuffle, twist") && !job.script.contains("tiger"), "{}", job.script);

    let file = Design::new("job").stage("In", "PxSequentialFile", &[]).link("In > rows > Out", &["Id int"]);
    let job = Imported::complete(&file.sending("file ", "a.txt").sending("twist", "1"));
    assert_eq!(job.report["notes"][0], "In: xfm does not know, and has left out, what it sets with twist");
}

#[test]
fn a_password_in_a_literal_is_marked_and_a_login_loses_its_default() {
    for derivation in ["\"password=tiger\"", "Login : 'scott/tiger@db'"] {
        let job = Imported::new(&deriving(Design::new("job"), derivation));
        assert_eq!(job.report["blockers"][0], "a password in an expression");
        assert!(!format!("{}{}", job.script, job.report).contains("tiger"), "{}", job.script);
    }
    let design = Design::new("job").parameter("Login", "0", "scott/tiger@db");
    let job = Imported::complete(&deriving(design.job_field("Description", "user ann using tiger"), "Login"));
    assert!(!job.script.contains("tiger"), "{}", job.script);
}

#[test]
fn only_is_suggested_for_a_transformer_that_can_run() {
    let outside = Imported::new(&deriving(Design::new("job").job_field("BeforeSubr", "DSU.ExecSH"), "1"));
    assert!(outside.try_run(&[], &[]).1.contains("--only T`"));
    assert_eq!(outside.try_run(&[("rows.csv", "Id\n1\n")], &["--only", "T"]).0, 0);
    let (status, message) = Imported::new(&deriving(Design::new("job"), "Tidy(1)")).try_run(&[], &["--only", "T"]);
    assert!(status != 0 && message.contains("not complete") && !message.contains("--only"), "{message}");
}
