use super::every_stage;
use crate::workdir::Workdir;

#[test]
fn every_stage_and_link_is_drawn_with_its_rows() {
    let folder = every_stage();
    folder.xfm(&["run", "job.xfm", "--out-dir", "out", "--report", "out/run.html"]).ends(0, &[]);
    let page = folder.read("out/run.html");
    for stage in ["funnel both", "distinct once", "lookup priced", "join doubled", "delta changes", "profile stats"] {
        assert!(page.contains(&format!("<title>{stage}</title>")), "{stage}");
    }
    for (link, rows) in [("both", "6 rows"), ("dirty", "1 row"), ("priced", "4 rows"), ("changes", "0 rows")] {
        let arrow = page.lines().find(|line| line.contains(&format!("<title>{link}</title>"))).unwrap();
        assert!(arrow.contains(&format!(">{rows}<")), "{arrow}");
    }
    assert!(page.contains("<td>no units") && page.contains("Sum(Cost + 1)") && page.contains("Finished with rejects"));
    assert!(!page.contains("://") && !page.contains(" src="));
}

#[test]
fn data_and_names_stay_text_and_no_secret_shows() {
    let job = r#"// <img> password=in-a-comment
        param DbPassword VarChar = "by-its-name";
        param P VarChar = "in-a-login";
        param Url VarChar = "postgres://me:#P#@db/x" : "postgres://me:" : P : "@db/x";
        param Other VarChar = "postgres://me:in@a-url@db/x";
        param Api_Token VarChar;
        source t from "t.csv" { `<img>` VarChar; N VarChar; Pwd VarChar; }
        transformer `<img>T` from t {
            stage { svKey = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"; }
            output `<img>o` { `<img>` Integer = N : Api_Token; Sealed = EncryptString(N, svKey); }
            reject failed;
        }"#;
    let folder = Workdir::new();
    folder.write("job.xfm", job).write("t.csv", "<img>,N,Pwd\n<img>&,<img>,in-a-column\n");
    let arguments = ["run", "job.xfm", "-o", "failed=<img>.csv", "-p", "Api_Token=on-the-line", "--report", "r.html"];
    folder.xfm(&arguments).ends(0, &[]);
    let page = folder.read("r.html");
    assert!(page.contains("<td>&lt;img&gt;&amp;"));
    for unwanted in
        ["<img", "in-a-comment", "by-its-name", "in-a-login", "a-url", "0123456789ab", "in-a-column", "on-the-line"]
    {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn a_failed_run_replaces_the_report_and_nothing_else() {
    let folder = Workdir::new();
    folder.write("job.xfm", r#"source t from "t.csv" { N Integer; } target t to "out.csv";"#);
    folder.write("t.csv", "N\nx\n").write("r.html", "Finished");
    folder.xfm(&["run", "job.xfm", "--report", "r.html"]).ends(1, &["line 2"]);
    let page = folder.read("r.html");
    assert!(page.contains(">Failed<") && page.contains("line 2") && !folder.path("out.csv").exists());
    folder.xfm(&["run", "job.xfm", "--report", "t.csv"]).ends(2, &[".html"]);
    folder.write("t.csv", "N\n1\n").xfm(&["run", "job.xfm", "--report", "gone/r.html"]).ends(1, &["gone"]);
    assert!(!folder.path("out.csv").exists());
}

#[test]
fn a_rare_reason_gets_its_sample_on_any_number_of_threads() {
    let folder = Workdir::new();
    folder.write("job.xfm", r#"source t from "t.csv" with (reject = "bad") { N Integer; D Date; }"#);
    let rows: String = (0..40_000).map(|row| format!("x{row},2024-01-31\n")).collect();
    folder.write("t.csv", format!("N,D\n{rows}1,rare\n"));
    for threads in ["1", "4"] {
        folder.xfm(&["run", "job.xfm", "--out-dir", "out", "--threads", threads, "--report", "r.html"]).ends(0, &[]);
        let page = folder.read("r.html");
        assert!(["4 of 40,001 rejected", "x0,", "x1,", "x2,", "1,rare"].iter().all(|it| page.contains(it)), "{page}");
    }
}
