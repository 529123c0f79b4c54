//! The thread count, the block size and the memory budget change no output byte, count or message.

use std::fs;

use proptest::prelude::*;
use proptest::sample::select;
use xfm::{Job, Run};

use crate::workdir::{Workdir, seeded};

const COLUMNS: &str = "{ Key Integer; Amount VarChar; Day Date; Note VarChar; }";

/// Each reads the link `data`.
const STAGES: &[&str] = &[
    // No state, two links, and failures in both.
    "transformer T from data {
         output big where Amount > 50 { data.*; Share = 100 / AsDouble(Amount - 77); }
         output rest otherwise { Row = @INROWNUM; Short VarChar(9) = Note; }
     }",
    // Carried text, rolled back when a row is rejected.
    "transformer T from data {
         stage { svNotes = Right(svNotes : Note, 12); svSum Integer = svSum + Amount; svFirst = FirstRowInGroup(Key); }
         output sums { svNotes = svNotes; svSum = svSum; svFirst = svFirst; Row = @OUTROWNUM; }
         reject failed;
     }",
    // The cache and look-ahead across blocks.
    "transformer T from data with (groups = 'runs') {
         stage { svSaved = SaveInputRecord(); svRows = If LastRowInGroup(Key) Then svSaved Else 0; svNext = NextValue(Note); }
         loop while @ITERATION <= svRows { lvRow = GetSavedInputRecord(); }
         output rows { data.*; Rank = lvRow; Next = svNext; Whole Integer = Amount; }
         reject failed;
     }",
    // A chain whose later stage may fail on an earlier row.
    "transformer A from data {
         loop while @ITERATION <= DCount(Note, ' ');
         output words { Key; Amount; Word VarChar(7) = Field(Note, ' ', @ITERATION); }
     }
     transformer B from words { output out { words.*; Next = NextValue(Word); Whole TinyInt = Amount; } }",
    // A sort, and a link with two readers.
    "sort ordered from data by Note nocase, Day desc;
     transformer A from ordered { output ranked { ordered.*; Before = PreviousValue(Day); Last = LastRowInGroup(Note); } }
     transformer B from data { output some with (abort_after = 6) { Note; } }",
    "transformer T from data with (lossy = true) { output cut { Short VarChar(3) = Note; Whole TinyInt = Amount; Half = 100 / Key; } }",
];

fn field(usual: &'static [&'static str], rare: &'static [&'static str]) -> impl Strategy<Value = &'static str> {
    prop_oneof![40 => select(usual), 1 => select(rare)]
}

fn file() -> impl Strategy<Value = String> {
    let line = (
        0..3usize,
        field(&["5", "60", "007", "-3", "120"], &["77", "x", "", "300"]),
        field(&["2024-01-31", "2023-12-01", "", "2024/2/3"], &["2024-02-30", "1,2"]),
        field(
            &["", "a b", "A B", "Zürich", "\"x, y\"", "\"1\n2\"", "\"say \"\"a\"\"\"", "5\" pipe"],
            &["far too long", "\"open"],
        ),
        field(&["\n", "\n", "\r\n"], &["\n\n", "\r"]),
    );
    prop::collection::vec(line, 0..40).prop_map(|lines| {
        let mut key = 0;
        let lines = lines.into_iter().map(|(step, amount, day, note, end)| {
            key += step / 2;
            format!("{key},{amount},{day},{note}{end}")
        });
        "Key,Amount,Day,Note\n".to_owned() + &lines.collect::<String>()
    })
}

/// All that a run leaves for its user to see.
fn outcome(dir: &Workdir, job: &Job, run: Run) -> Result<Vec<String>, String> {
    let out = dir.path("out");
    let summary = job.run(run.out_dir(&out)).map_err(|error| error.to_string())?;
    let outputs = summary.links().filter(|link| link.written_to.is_some());
    let mut seen: Vec<String> = outputs.map(|link| dir.read(&format!("out/{}.csv", link.name))).collect();
    seen.push(summary.to_string());
    fs::remove_dir_all(out).unwrap();
    Ok(seen)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn resources_never_change_a_result(
        stages in select(STAGES),
        options in select(&["", "with (reject = 'unreadable')"][..]),
        data in file(),
        threads in 1..5usize,
        block_bytes in 1..200usize,
        memory in select(&[1, 1 << 30][..]),
    ) {
        let dir = Workdir::new();
        dir.write("data.csv", data).write("job.xfm", format!("source data from 'data.csv' {options} {COLUMNS}\n{stages}"));
        let job = Job::load(dir.path("job.xfm")).unwrap();
        let expected = outcome(&dir, &job, Run::new().threads(1));
        prop_assert!(expected.as_ref().map_or_else(|error| error.contains("data.csv"), |_| true), "{expected:?}");
        prop_assert_eq!(outcome(&dir, &job, Run::new().threads(threads).block_bytes(block_bytes).memory(memory)), expected);
    }
}
