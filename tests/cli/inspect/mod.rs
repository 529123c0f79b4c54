//! The commands that help to write and debug a job.

mod coverage;
mod explain;
mod init;
mod report;
mod trace;

/// The text with single spaces, so that a test need not follow a table's padding.
fn squeezed(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
fn assert_has_lines(text: &str, lines: &[&str]) {
    let all = squeezed(text);
    lines.iter().for_each(|line| assert!(all.iter().any(|it| it == line), "no line {line:?} in:\n{text}"));
}

/// A job with a stage of every kind, and the files that it reads.
fn every_stage() -> crate::workdir::Workdir {
    let folder = crate::workdir::Workdir::new();
    folder.write("a.csv", "Id,Part,Units\n1,x,2\n2,y,-1\n3,z,4\n").write("parts.csv", "Part,Price\nx,1.50\ny,2.00\n");
    folder.write(
        "job.xfm",
        r#"param Tax Integer = 2;
        source a from "a.csv" sorted by Id { Id Integer; Part VarChar; Units Integer; }
        source parts from "parts.csv" { Part VarChar; Price Decimal(6,2); }
        generate numbers from 1 to 3;
        transformer Made from numbers { output made { Id = N + 10; Part = "x"; Units = 1; } }
        funnel both from a, made;
        distinct once from both by Id;
        validate valid from once with (reject = "dirty") { Units > 0 else "no units"; }
        lookup priced from valid, parts on valid.Part = parts.Part with (reject = "unknown");
        join doubled from priced, numbers on priced.Units = numbers.N { Id; Part; Cost = Price * N * Tax; }
        filter dear from doubled where Cost > 1;
        group totals from dear by Part { Total = Sum(Cost + 1); Rows = Count(); }
        sort ranked from totals by Total desc;
        head best from ranked rows 1;
        delta changes from best, totals by Part;
        profile stats from parts;"#,
    );
    folder
}
