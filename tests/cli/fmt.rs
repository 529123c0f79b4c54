//! `xfm fmt`, and what it does to every script of the project.

use std::fs::{self, File};
use std::path::PathBuf;

use crate::workdir::{Ran, Workdir, project_root};

const ROUGH: &str = "source  größen{\nId Integer;// the key\n}";
const TIDY: &str = "source größen {\n    Id Integer; // the key\n}\n";

fn scripts(folder: &str) -> Vec<PathBuf> {
    xfm::internals::scripts_below(&project_root().join(folder)).into_iter().map(Result::unwrap).collect()
}

#[test]
fn a_folder_is_searched_and_only_its_scripts_change() {
    let folder = Workdir::new();
    folder.write("a.xfm", ROUGH).write("deep/b.XFM", ROUGH).write("c.xfm", TIDY);
    folder.write("notes.txt", ROUGH).write(".hidden/d.xfm", ROUGH);
    folder.xfm(&["fmt", "."]).ends(0, &["3 scripts, 2 changed"]);
    let after = ["a.xfm", "deep/b.XFM", "notes.txt", ".hidden/d.xfm"].map(|name| folder.read(name));
    assert_eq!(after, [TIDY, TIDY, ROUGH, ROUGH]);
    folder.xfm(&["fmt", "--check", "."]).ends(0, &["0 would change"]);
}

#[test]
fn check_prints_the_difference_and_changes_nothing() {
    let folder = Workdir::new();
    let ran = folder.write("a.xfm", "source  a;\n").xfm(&["fmt", "--check", "a.xfm"]);
    assert_eq!(ran.ends(1, &["1 would change"]).stdout, "--- a.xfm\n+++ a.xfm\n@@ -1 +1 @@\n-source  a;\n+source a;\n");
    assert_eq!(folder.read("a.xfm"), "source  a;\n");
}

#[test]
fn a_broken_or_missing_script_is_named_and_stops_no_other() {
    let folder = Workdir::new();
    folder.write("a.xfm", "source  a").write("b.xfm", ROUGH).write("c.xfm", b"// caf\xE9\n").write("none/x", "");
    folder.xfm(&["fmt", "gone.xfm", "."]).ends(2, &["cannot read gone.xfm", "a.xfm:1:9", "line 1 is not UTF-8"]);
    assert_eq!([folder.read("a.xfm"), folder.read("b.xfm")], ["source  a", TIDY]);
    folder.xfm(&["fmt", "none"]).ends(2, &["no .xfm file in none"]);
}

#[test]
fn standard_input_goes_to_standard_output_changed_or_not() {
    let folder = Workdir::new();
    for text in [ROUGH, TIDY] {
        let input = File::open(folder.write("input", text).path("input")).unwrap();
        let ran = Ran::of(folder.command(&["fmt", "-"]).stdin(input));
        assert_eq!(ran, Ran { status: Some(0), stdout: TIDY.into(), stderr: String::new() });
    }
}

#[test]
fn the_encoding_and_the_line_ends_are_kept() {
    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{FEFF}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{FEFF}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let folder = Workdir::new();
    for saved in savings {
        folder.write("a.xfm", saved(ROUGH)).xfm(&["fmt", "a.xfm"]).ends(0, &["1 changed"]);
        assert_eq!(fs::read(folder.path("a.xfm")).unwrap(), saved(TIDY));
    }
}

#[test]
#[cfg(unix)]
fn the_file_is_replaced_whole_and_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Workdir::new();
    let real = folder.write("real.xfm", ROUGH).path("real.xfm");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, folder.path("link.xfm")).unwrap();
    let already_open = File::open(&real).unwrap();
    folder.xfm(&["fmt", "link.xfm"]).ends(0, &[]);
    assert_eq!(std::io::read_to_string(already_open).unwrap(), ROUGH);
    assert_eq!(folder.read("real.xfm"), TIDY);
    assert!(folder.path("link.xfm").is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_examples_and_the_standard_library_are_formatted() {
    let ran = Ran::of(Workdir::new().command(&["fmt", "--check", "examples", "stdlib"]).current_dir(project_root()));
    assert_eq!(ran.status, Some(0), "run `xfm fmt examples stdlib`:\n{}{}", ran.stdout, ran.stderr);
}

/// A script's meaning is that of its tokens, and comments are tokens here.
#[test]
fn every_script_keeps_its_tokens_and_settles_at_once() {
    let spellings = |text: &str| -> Vec<String> {
        xfm_grammar::tokens(text).map(|token| token.text(text).trim_end().to_owned()).collect()
    };
    let mut formatted = 0;
    for path in ["examples", "stdlib", "tests/cases", "benches"].into_iter().flat_map(scripts) {
        // Some golden cases are broken on purpose.
        let Ok(script) = xfm::internals::Reformatted::read("", File::open(&path)) else { continue };
        assert_eq!(spellings(&script.after), spellings(&script.before), "{}", path.display());
        assert_eq!(xfm_grammar::format_script(&script.after).unwrap(), script.after, "{}", path.display());
        formatted += 1;
    }
    assert!(formatted > 50, "only {formatted} scripts were found");
}
