//! Parquet, JSON Lines, Excel and SQLite. What needs other programs or a server is in `tests/tables`.

#[cfg(feature = "excel")]
mod excel;
mod jsonl;
#[cfg(feature = "parquet")]
mod parquet;
mod round_trip;
#[cfg(feature = "sqlite")]
mod sqlite;

use crate::workdir::{Ran, Workdir};

impl Workdir {
    /// Runs `script`, which has one source and whose last link is `t`, from one location to another.
    fn convey(&self, script: &str, from: &str, to: &str) -> Ran {
        self.write("job.xfm", script).xfm(&["run", "job.xfm", from, "-o", &format!("t={to}")])
    }

    /// The rows at a location, as CSV in which NULL is `~`.
    #[track_caller]
    fn rows_at(&self, location: &str) -> String {
        let ran = self.convey("source t; target t with (null = '~');", location, "-");
        ran.ends(0, &[]);
        ran.stdout
    }

    /// Writes CSV, in which NULL is `~`, to a location. `columns` is a column block.
    #[cfg(any(feature = "excel", feature = "parquet", feature = "sqlite"))]
    fn load(&self, columns: &str, rows: &str, to: &str) -> Ran {
        self.write("rows.csv", rows).convey(&format!("source t with (null = '~') {{ {columns} }}"), "rows.csv", to)
    }
}

#[test]
fn a_format_that_xfm_lacks_is_not_taken_for_csv() {
    let folder = Workdir::new();
    folder.write("in.csv", "a\n1\n");
    folder.convey("source t;", "in.csv", "out.xls").ends(1, &["does not have this format", ".xlsx"]);
    folder.convey("source t;", "in.parquet.gz", "-").ends(1, &["compressed"]);
    assert!(!folder.path("out.xls").exists());
}

#[test]
fn a_missing_feature_is_named() {
    let folder = Workdir::new();
    folder.write("in.csv", "a\n1\n");
    for (built, feature, location) in [
        (cfg!(feature = "excel"), "excel", "a.xlsx"),
        (cfg!(feature = "parquet"), "parquet", "a.parquet"),
        (cfg!(feature = "postgres"), "postgres", "postgres:"),
        (cfg!(feature = "sqlite"), "sqlite", "sqlite:a.db"),
    ] {
        for (from, to) in [("in.csv", location), (location, "-")].into_iter().filter(|_| !built) {
            folder.convey("source t;", from, to).ends(1, &[&format!("--features {feature}")]);
        }
    }
}

#[test]
fn a_tables_mode_never_costs_a_file_its_rows() {
    let folder = Workdir::new();
    let script = "source t; target t with (mode = 'append');";
    folder.write("in.csv", "a\n1\n").write("old.csv", "a\n0\n");
    folder.convey(script, "in.csv", "old.csv").ends(1, &["only for database tables", "append = true"]);
    folder.convey("source t;", "in.csv", "old.csv?mode=append").ends(1, &["`mode` is not a setting"]);
    assert_eq!(folder.read("old.csv"), "a\n0\n");
    for _ in 0..2 {
        folder.xfm(&["run", "job.xfm", "in.csv", "--out-dir", "out"]).ends(0, &[]);
    }
}

#[test]
fn a_tables_columns_can_be_compared_without_a_column_block() {
    let folder = Workdir::new();
    let script = |path| format!("source s from '{path}'; sort t from s by n;");
    folder.write("typed.xfm", script("in.jsonl")).write("text.xfm", script("in.csv"));
    folder.write("in.jsonl", "{\"n\":10}\n{\"n\":9}\n");
    folder.xfm(&["check", "typed.xfm"]).ends(0, &[]);
    folder.xfm(&["check", "text.xfm"]).ends(2, &[]);
    assert_eq!(folder.xfm(&["run", "typed.xfm"]).stdout, "n\n9\n10\n");
}

#[test]
fn neither_a_password_nor_its_length_is_shown() {
    let folder = Workdir::new();
    let url = |password: &str| format!("postgres://ann:{password}@127.0.0.1/db?table=a");
    let explained = |password: &str| {
        let script = format!("source s {{ n Integer; }} target s to '{}';", url(password));
        folder.write("job.xfm", script).xfm(&["explain", "job.xfm"]).ends(0, &[]).stdout.clone()
    };
    assert!(explained("x").contains(&url("***")));
    assert_eq!(explained("x"), explained("a-long*sécret"));
    let ran = folder.xfm(&["run", "job.xfm", "a.csv", &url("SECRET")]);
    assert!(!ran.ends(2, &[&url("***")]).stderr.contains("SECRET"));
}
