//! Each quirk, repeated until blocks are cut at every place in it, gives the clean rows on one thread and on several.

use xfm::{Job, Run};

use crate::workdir::Workdir;

const REPEATS: usize = 150;

/// The top of a file, its rows, and the same rows as xfm writes them.
const QUIRKS: &[(&str, &str, &str)] = &[
    ("\nId,Note\n", "\n1,a\n\n,\n2,b\n", "1,a\n2,b\n"),
    ("\u{FEFF}\"Id\",\"Note\"\r\n", "\"1\",\"Crème\"\r\n\"2\",\"a, b\"\r\n", "1,Crème\n2,\"a, b\"\n"),
    ("Id,Note\r", "007,00501\r", "7,00501\n"),
    ("Id,Note\n", "1,\"a\n\n9,no row\n\"\n2,\"\"\"b\"\"\"\n", "1,\"a\n\n9,no row\n\"\n2,\"\"\"b\"\"\"\n"),
    ("Id,Note\n", "1,12\" pipe\n2,b\n", "1,\"12\"\" pipe\"\n2,b\n"),
    ("sep=;\r\nId;Note\r\n", "1;a, b\r\n", "1,\"a, b\"\n"),
    ("Stock, north\n\nId|Note\n", "9007199254740993|a\n", "9007199254740993,a\n"),
    ("Id,Note\n", "1,a,\n2,,\n", "1,a\n2,\n"),
    ("Id, Note\n", "1, \"a,\n2, b\"\n3, c\n", "1,\"a,\n2, b\"\n3,c\n"),
];

fn copy(input: &[u8], threads: usize, block_bytes: usize) -> Result<String, xfm::Error> {
    let folder = Workdir::new();
    let path = |name| folder.path(name).display().to_string();
    folder.write("in.csv", input);
    let run = Run::new().only_input(path("in.csv")).output("s", path("out.csv"));
    Job::compile("source s { Id BigInt; Note VarChar; }")?.run(run.threads(threads).block_bytes(block_bytes))?;
    Ok(folder.read("out.csv"))
}

/// A short file is read with its header, and a long one at offsets.
const SIZES: [(usize, usize, usize); 3] = [(REPEATS, 1, 37), (REPEATS, 3, 61), (10 * REPEATS, 3, 1009)];

#[test]
fn repeated_quirks_give_the_clean_rows() {
    for (top, rows, clean) in QUIRKS {
        for (repeats, threads, block_bytes) in SIZES {
            let input = top.to_string() + &rows.repeat(repeats);
            let expected = "Id,Note\n".to_owned() + &clean.repeat(repeats);
            assert!(copy(input.as_bytes(), threads, block_bytes).unwrap() == expected, "{rows:?} by {block_bytes}");
        }
    }
}

#[test]
fn the_first_of_several_faults_is_reported_at_its_line() {
    for fault in [&b"1,a,b\n"[..], b"x,a\n", b"1,cr\xE8me\n", b"1,\"a\n"] {
        for (repeats, threads, block_bytes) in SIZES {
            let sound = "1,\"a\nb\"\n".repeat(repeats).into_bytes();
            let input = [b"Id,Note\n", &sound[..], fault, &sound, b"y,a\n"].concat();
            let message = copy(&input, threads, block_bytes).unwrap_err().to_string();
            assert!(message.contains(&format!("in.csv, line {}", 2 * repeats + 2)), "{message}");
        }
    }
}
