//! The limits of docs/limits.md, each under a cap on memory and on processor time.

use crate::workdir::{Ran, Workdir};

const SOURCE: &str = "source s { N Integer; }";

fn capped(folder: &Workdir, mebibytes: usize, line: &str) -> Ran {
    folder.run_line(&format!("ulimit -d {} -t 120; {line}", mebibytes << 10))
}

fn run(script: &str, input: &str) -> Ran {
    capped(&Workdir::with_job(script, input), 512, "xfm run -q job.xfm in.csv --threads 2")
}

/// Derives one column where `N` is 3.
fn derive(functions: &str, expression: &str) -> Ran {
    run(&format!("{functions} {SOURCE} transformer T from s {{ output o {{ X = {expression}; }} }}"), "N\n3\n")
}

fn numbered(numbers: std::ops::Range<usize>, text: impl Fn(usize) -> String) -> String {
    numbers.map(text).collect()
}

#[test]
fn a_record_without_end_is_refused() {
    let rows = "N,Note\n".to_owned() + &"1,a\n".repeat(2000) + "2,\"open\n";
    let line = "cat in.csv /dev/zero | xfm run job.xfm - -o s=/dev/null --threads 2";
    capped(&Workdir::with_job(SOURCE, rows), 512, line).ends(1, &["line 2002", "limit of 64 MiB"]);
}

#[test]
fn too_many_columns_are_refused() {
    let header = numbered(0..100_001, |column| format!("c{column},"));
    run("source s;", &header).ends(1, &["limit of 100000 columns"]);
}

#[test]
fn too_long_a_text_is_refused() {
    derive("", "Str('x', 2000000000 + N)").ends(1, &["limit of 64 MiB"]);
}

#[test]
fn too_long_a_script_is_refused() {
    capped(&Workdir::new(), 128, "xfm check /dev/zero").ends(2, &["at most 16 MiB"]);
}

#[test]
fn a_chain_of_5000_branches_runs() {
    let chain = numbered(0..5000, |branch| format!("If N + 4996 = {branch} Then 'v{branch}' Else ")) + "'none'";
    assert_eq!(derive("", &chain).ends(0, &[]).stdout, "X\nv4999\n");
}

#[test]
fn the_deepest_expression_runs_and_a_deeper_one_is_refused() {
    let nested = |levels| "N Or N = N : N + N * N ^ (".repeat(levels) + "1" + &")".repeat(levels);
    assert_eq!(derive("", &nested(200)).ends(0, &[]).stdout, "X\n1\n");
    derive("", &nested(201)).ends(2, &["more than 200 levels"]);
    derive("", &"(".repeat(100_000)).ends(2, &["more than 200 levels"]);
}

#[test]
fn thousands_of_mistakes_are_cut_short() {
    let fields = numbered(0..5000, |field| format!("X{field} = N + {field}\n"));
    let ran = run(&format!("{SOURCE} transformer T from s {{ output o {{\n{fields} }} }}"), "");
    assert!(ran.ends(2, &["missing `;`"]).stderr.lines().count() < 1000);
}

#[test]
fn calls_that_go_too_deep_or_multiply_are_refused() {
    let functions = |count, body: &str| {
        let later = |n: usize| format!("function f{n}(x Integer) = {};", body.replace('f', &format!("f{}", n - 1)));
        "function f0(x Integer) = x;".to_owned() + &numbered(1..count, later)
    };
    derive(&functions(70, "f(x) + 1"), "f69(N)").ends(2, &["more than 64 deep"]);
    derive(&functions(40, "f(x) + f(x)"), "f39(N)").ends(2, &["more than 1000000 parts"]);
}

#[test]
fn too_many_stages_or_modules_are_refused() {
    let stages = numbered(0..2000, |n| format!("filter s{} from s{n} where N > 0;", n + 1));
    run(&format!("source s0 {{ N Integer; }} {stages}"), "").ends(2, &["at most 2000 stages"]);

    let folder = Workdir::new();
    (0..1100).for_each(|n| _ = folder.write(&format!("m{n}.xfm"), format!("use 'm{}.xfm';", n + 1)));
    capped(&folder, 512, "xfm check m0.xfm").ends(2, &["1000"]);
}

#[test]
fn a_runaway_loop_is_stopped() {
    let script = format!("{SOURCE} transformer T from s {{ loop while @ITERATION; output o where N < 0 {{ N; }} }}");
    run(&script, "N\n3\n").ends(1, &["line 2", "10000000 passes", "`max_iterations`"]);
}

#[test]
fn a_group_larger_than_memory_spills() {
    let script = "
        source s { N Integer; }
        transformer Make from s {
            loop while @ITERATION <= N;
            output wide { N; Row = @ITERATION; Text = Str('0123456789', N * 3) : @ITERATION; }
        }
        transformer Hold from wide {
            stage { svSaved = SaveInputRecord(); svRows = If LastRowInGroup(N) Then svSaved Else 0; }
            loop while @ITERATION <= svRows { lvRow = GetSavedInputRecord(); }
            output ends where Row = 1 Or Row = N { Row; Length = Len(Text); End = Right(Text, 5); Of = svRows; }
        }";
    // 2,000 rows of 60 kB.
    let (folder, line) = (Workdir::with_job(script, "N\n2000\n"), "xfm run job.xfm in.csv --threads 1 --memory 4MiB");
    assert_eq!(
        capped(&folder, 64, line).ends(0, &[]).stdout,
        "Row,Length,End,Of\n1,60001,67891,2000\n2000,60004,92000,2000\n"
    );
    capped(&folder, 64, &format!("TMPDIR=missing {line}")).ends(1, &["temporary file in missing", "--memory"]);
}
