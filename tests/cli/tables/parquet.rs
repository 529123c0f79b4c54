use std::fs;

use crate::workdir::Workdir;

#[test]
fn threads_do_not_change_the_bytes_of_several_row_groups() {
    let folder = Workdir::new();
    let rows: String = (0..300_000).map(|number| format!("{number}\n")).collect();
    folder.write("in.csv", format!("n\n{rows}")).write("job.xfm", "source t { n Integer; }");
    let written = ["1", "4"].map(|threads| {
        folder.xfm(&["run", "job.xfm", "in.csv", "-o", "t=out.parquet", "--threads", threads]).ends(0, &[]);
        fs::read(folder.path("out.parquet")).unwrap()
    });
    assert!(written[0] == written[1]);
    assert!(folder.rows_at("out.parquet") == folder.read("in.csv"));
}

#[test]
fn a_declared_type_is_never_reached_by_rounding() {
    let folder = Workdir::new();
    folder.load("Pay Decimal(6,3);", "Pay\n1.500\n1.505\n", "in.parquet").ends(0, &[]);
    let ran = folder.convey("source t { Pay Decimal(6,2); }", "in.parquet", "out.csv");
    ran.ends(1, &["in.parquet, line 3, column `Pay`", "1.505 has more decimals"]);
    let script = "source t with (reject = 'bad') { Pay Decimal(6,2); } target bad to 'bad.csv';";
    assert_eq!(folder.convey(script, "in.parquet", "-").stdout, "Pay\n1.50\n");
    assert!(folder.read("bad.csv").contains("\n1.505,3,"));
}

#[test]
fn a_job_that_needs_no_column_still_gets_every_row() {
    let folder = Workdir::new();
    folder.load("a Integer;", "a\n5\n6\n", "in.parquet").ends(0, &[]);
    let script = "source s; transformer T from s { output t { n = @INROWNUM; } }";
    assert_eq!(folder.convey(script, "in.parquet", "-").stdout, "n\n1\n2\n");
}

#[test]
fn a_damaged_file_is_an_error_and_never_a_crash() {
    let folder = Workdir::new();
    folder.write("rows.csv", "a,b,c\n1,x,1.50\n,,\n3,zzz,2.25\n");
    let script = "source t { a Integer; b VarChar; c Decimal(20,2); } target t with (compression = 'none');";
    folder.convey(script, "rows.csv", "whole.parquet").ends(0, &[]);
    let (whole, job) = (fs::read(folder.path("whole.parquet")).unwrap(), xfm::Job::compile("source t;").unwrap());
    let [from, to] = ["in.parquet", "out.csv"].map(|name| folder.path(name).display().to_string());
    let mut refused = 0;
    for (at, change) in (0..whole.len()).flat_map(|at| [(at, 0x01), (at, 0xFF)]) {
        let mut damaged = whole.clone();
        damaged[at] ^= change;
        folder.write("in.parquet", damaged);
        refused += usize::from(job.run(xfm::Run::new().only_input(&from).output("t", &to).threads(1)).is_err());
    }
    assert!(refused > whole.len() / 2);
    folder.write("in.parquet", &whole[..whole.len() / 2]);
    folder.convey("source t;", "in.parquet", "-").ends(1, &["cannot read in.parquet"]);
}
