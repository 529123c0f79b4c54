//! `xfm eval` on piped lines, and shell completions.

use std::fs::File;

use crate::workdir::{Ran, Workdir};

fn entered(lines: &str) -> Ran {
    let folder = Workdir::new();
    folder.write("lines", lines).write("mine.xfm", "function Twice(n Integer) = 2 * n;");
    Ran::of(folder.command(&["eval"]).stdin(File::open(folder.path("lines")).unwrap()))
}

#[test]
fn each_expression_gives_a_line() {
    let ran = entered("\u{FEFF}1 + 2\r\n\n// a remark\nUpCase('é'); // another\nSetNull()\nQuarter('2024-05-10')");
    assert_eq!(ran.ends(0, &[]).stdout, "3\nÉ\nNULL\n2\n");
}

#[test]
fn an_unfinished_expression_goes_on_in_the_next_line() {
    assert_eq!(entered("If 1 > 2\nThen 'a'\nElse Left('bcd',\n2)\n4 *\n5\n").ends(0, &[]).stdout, "bc\n20\n");
    entered("Left('a',\n\n1)").ends(2, &["expected a value"]);
}

#[test]
fn declarations_are_remembered_and_replaced() {
    let lines = "param Rate Integer = 2\nuse 'mine.xfm'\nfunction F(n Integer) = Twice(n) * Rate;\nF(5)\n";
    assert_eq!(entered(&format!("{lines}param RATE Integer = 3\nF(5)")).ends(0, &[]).stdout, "20\n30\n");
    entered("param Rate Integer").ends(2, &["needs a value"]);
}

#[test]
fn the_first_error_ends_piped_input() {
    assert_eq!(entered("1\nLen(Nope)\n3\n").ends(2, &["`Nope` is not a parameter", "Len(Nope)"]).stdout, "1\n");
    assert_eq!(entered("1\nMod(1, 0)\n3\n").ends(1, &["zero"]).stdout, "1\n");
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_and_their_options() {
    let folder = Workdir::new();
    folder.write("xfm.bash", folder.xfm(&["completions", "bash"]).stdout);
    let complete = "source xfm.bash; COMP_WORDS=(xfm fmt --ch); COMP_CWORD=2; _xfm xfm --ch fmt; echo $COMPREPLY";
    let ran = Ran::of(std::process::Command::new("bash").args(["-c", complete]).current_dir(folder.path("")));
    assert_eq!(ran.ends(0, &[]).stdout, "--check\n");
}
