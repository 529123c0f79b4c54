//! Outputs appear only when the whole job has succeeded. These tests hold for root and for any other user.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::{Child, Stdio};

use rustix::fs::{XattrFlags, getxattr, setxattr};

use crate::workdir::Workdir;

const JOB: &str = "
    source s { N Integer; Note VarChar; }
    transformer T from s { output first { Twice = N * 2; Note; } output second { N; } }
    target first to 'first.csv';
    target second to 'second.csv';";
const COPY: &str = "source s { N Integer; Note VarChar; }";
const OLD: &str = "old\n";
const FIRST: &str = "Twice,Note\n2,a\n";

/// More than a pipe holds, and than one block.
fn many_rows() -> String {
    "N,Note\n".to_owned() + &format!("1,{}\n", "x".repeat(200)).repeat(3000)
}

fn with_old_outputs(input: &str) -> Workdir {
    let folder = Workdir::with_job(JOB, input);
    folder.write("first.csv", OLD).write("second.csv", OLD);
    folder
}

fn with_one_row() -> Workdir {
    with_old_outputs("N,Note\n1,a\n")
}

#[track_caller]
fn assert_no_other_files(folder: &Workdir) {
    let mut names: Vec<_> = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["first.csv", "in.csv", "job.xfm", "second.csv"]);
}

#[track_caller]
fn assert_untouched(folder: &Workdir) {
    assert_eq!([folder.read("first.csv"), folder.read("second.csv")], [OLD; 2]);
    assert_no_other_files(folder);
}

/// A job that has taken in rows, and waits for more on standard input.
fn started(folder: &Workdir, arguments: &[&str]) -> Child {
    let mut command = folder.command(&[&["run", "job.xfm", "-"], arguments].concat());
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(many_rows().as_bytes()).unwrap();
    child
}

/// Ends the job's input, and gives its exit status.
fn finished(mut child: Child) -> Option<i32> {
    child.wait().unwrap().code()
}

#[test]
fn success_replaces_every_output() {
    let folder = with_one_row();
    folder.run_job(&[]).ends(0, &[]);
    assert_eq!([folder.read("first.csv"), folder.read("second.csv")], [FIRST, "N\n1\n"]);
    assert_no_other_files(&folder);
}

#[test]
fn a_bad_last_row_leaves_everything_as_it_was() {
    let folder = with_old_outputs(&(many_rows() + "x,y\n"));
    folder.run_job(&[]).ends(1, &["line 3002"]);
    folder.run_job(&["--out-dir", "new/inner"]).ends(1, &["line 3002"]);
    assert_untouched(&folder);
}

#[test]
fn a_full_disk_leaves_everything_as_it_was() {
    let folder = with_old_outputs(&many_rows());
    folder.run_line("trap '' XFSZ; ulimit -f 200; xfm run job.xfm in.csv").ends(1, &["cannot write first.csv"]);
    folder.run_job(&["-o", "second=/dev/full"]).ends(1, &["cannot write /dev/full", "No space left"]);
    folder.run_line("xfm run job.xfm in.csv -o second=- >/dev/full").ends(1, &["cannot write standard output"]);
    assert_untouched(&folder);
}

#[test]
fn an_unwritable_second_output_leaves_the_first_as_it_was() {
    let folder = with_one_row();
    for place in ["missing/second.csv", "in.csv/second.csv", "."] {
        folder.run_job(&["-o", &format!("second={place}")]).ends(1, &[&format!("cannot write {place}")]);
    }
    folder.run_job(&["-o", "second="]).ends(2, &["is empty"]);
    assert_untouched(&folder);
}

#[test]
fn an_output_that_cannot_take_its_place_puts_the_others_back() {
    let folder = with_one_row();
    let job = started(&folder, &[]);
    fs::remove_file(folder.path("second.csv")).unwrap();
    fs::create_dir(folder.path("second.csv")).unwrap();
    assert_eq!(finished(job), Some(1));
    assert_eq!(folder.read("first.csv"), OLD);
    assert_no_other_files(&folder);
}

#[test]
fn an_interrupt_leaves_everything_as_it_was() {
    for (signal, input_stays_open) in [("INT", true), ("TERM", true), ("INT", false)] {
        let folder = with_one_row();
        let mut job = started(&folder, &["-o", "first=first.csv", "--out-dir", "new"]);
        let _input = job.stdin.take_if(|_| input_stays_open);
        folder.run_line(&format!("kill -{signal} {}", job.id())).ends(0, &[]);
        assert_eq!(finished(job), Some(130));
        assert_untouched(&folder);
    }
}

#[test]
fn a_kill_leaves_the_old_files_whole() {
    let folder = with_one_row();
    let mut job = started(&folder, &[]);
    job.kill().unwrap();
    assert_eq!(finished(job), None);
    assert_eq!([folder.read("first.csv"), folder.read("second.csv")], [OLD; 2]);
}

#[test]
fn appending_keeps_what_another_program_added_meanwhile() {
    let folder = Workdir::with_job(&format!("{COPY} target s to 'log.csv' with (append = true);"), "");
    let job = started(folder.write("log.csv", "N,Note\n"), &[]);
    folder.write("log.csv", "N,Note\n9,theirs\n");
    assert_eq!(finished(job), Some(1));
    assert_eq!(folder.read("log.csv"), "N,Note\n9,theirs\n");
}

#[test]
fn an_input_is_replaced_only_on_success() {
    let bad = many_rows() + "x,y\n";
    let folder = with_old_outputs(&bad);
    folder.run_job(&["-o", "first=in.csv"]).ends(1, &["line 3002"]);
    assert!(folder.read("in.csv") == bad);
    folder.write("in.csv", many_rows()).run_job(&["-o", "first=in.csv"]).ends(0, &[]);
    assert!(folder.read("in.csv") == many_rows().replace("N,", "Twice,").replace('1', "2"));
}

#[test]
fn a_pattern_may_not_read_the_last_run_back() {
    let folder = Workdir::with_job(COPY, "N,Note\n1,a\n");
    let run = || folder.xfm(&["run", "job.xfm", "*.csv", "-o", "s=all.csv"]);
    run().ends(0, &[]);
    run().ends(2, &["all.csv", "pattern"]);
    assert_eq!(folder.read("all.csv"), "N,Note\n1,a\n");
}

#[test]
fn two_links_cannot_share_a_file_under_any_names() {
    let folder = with_one_row();
    symlink("first.csv", folder.path("soft.csv")).unwrap();
    symlink("new.csv", folder.path("dangling.csv")).unwrap();
    fs::hard_link(folder.path("first.csv"), folder.path("hard.csv")).unwrap();
    for places in [
        "-o second=./first.csv",
        "-o second=soft.csv",
        "-o second=hard.csv",
        "-o first=new.csv -o second=dangling.csv",
        "-o first=- -o second=/dev/stdout",
        "-o second=- >>first.csv",
        "--summary first.csv",
    ] {
        folder.run_line(&format!("xfm run job.xfm in.csv {places}")).ends(2, &["would both be written"]);
    }
    assert_eq!(folder.read("first.csv"), OLD);
    assert!(!folder.path("new.csv").exists());
}

#[test]
fn permissions_and_symbolic_links_survive() {
    let folder = with_one_row();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    fs::set_permissions(folder.path("first.csv"), Permissions::from_mode(0o600)).unwrap();
    symlink("first.csv", folder.path("soft.csv")).unwrap();
    symlink("new.csv", folder.path("dangling.csv")).unwrap();
    folder.run_line("umask 027; xfm run job.xfm in.csv -o first=soft.csv -o second=dangling.csv").ends(0, &[]);
    assert_eq!([folder.read("first.csv"), folder.read("new.csv")], [FIRST, "N\n1\n"]);
    assert_eq!([mode("first.csv"), mode("new.csv")], [0o600, 0o640]);
    assert!(folder.path("soft.csv").is_symlink() && folder.path("dangling.csv").is_symlink());
}

#[test]
fn an_access_list_survives() {
    const NAME: &str = "system.posix_acl_access";
    let folder = with_one_row();
    // Version 2, then a tag, permissions and a user each: the owner and user 0 may read, and the group may not.
    let entry = |(tag, may, user): (u8, u8, u32)| [[tag, 0, may, 0], user.to_le_bytes()].concat();
    let entries = [(1, 6, u32::MAX), (2, 4, 0), (4, 0, u32::MAX), (16, 4, u32::MAX), (32, 0, u32::MAX)];
    let list = [vec![2, 0, 0, 0], entries.map(entry).concat()].concat();
    match setxattr(folder.path("first.csv"), NAME, &list, XattrFlags::empty()) {
        Err(rustix::io::Errno::NOTSUP) => return,
        set => set.unwrap(),
    }
    folder.run_job(&[]).ends(0, &[]);
    let mut kept = vec![0; list.len()];
    getxattr(folder.path("first.csv"), NAME, &mut kept[..]).unwrap();
    assert_eq!((folder.read("first.csv").as_str(), kept), (FIRST, list));
}

#[test]
fn a_read_only_file_is_replaced_only_by_whoever_could_write_it() {
    let folder = with_one_row();
    fs::set_permissions(folder.path("second.csv"), Permissions::from_mode(0o444)).unwrap();
    let is_root = fs::File::options().write(true).open(folder.path("second.csv")).is_ok();
    folder.run_job(&[]).ends(if is_root { 0 } else { 1 }, &[]);
    assert_eq!(folder.read("first.csv"), if is_root { FIRST } else { OLD });
    assert!(fs::metadata(folder.path("second.csv")).unwrap().permissions().readonly());
}

#[test]
fn pipes_and_devices_work() {
    let folder = with_one_row();
    let line = "mkfifo pipe; xfm run job.xfm <(cat in.csv) -o first=pipe -o second=/dev/null & cat pipe; wait $!";
    assert_eq!(folder.run_line(line).ends(0, &[]).stdout, FIRST);
    assert!(fs::metadata(folder.path("pipe")).unwrap().file_type().is_fifo());
    folder.run_job(&["-o", "first=/dev/null", "-o", "second=/dev/null"]).ends(0, &[]);
    folder.run_line("xfm run job.xfm in.csv -o first=/dev/fd/3 3>>first.csv").ends(0, &[]);
    assert_eq!(folder.read("first.csv"), format!("{OLD}{FIRST}"));
}

#[test]
fn head_ends_the_job_quietly_once_other_outputs_are_complete() {
    let folder = with_old_outputs(&many_rows());
    let ran = folder.write("copy.xfm", COPY).run_line("set -o pipefail; xfm run copy.xfm in.csv | head -1");
    assert_eq!((ran.status, &*ran.stdout, &*ran.stderr), (Some(0), "N,Note\n", ""));
    folder.run_line("set -o pipefail; xfm run job.xfm in.csv -o first=- | head -1").ends(0, &[]);
    assert_eq!(folder.read("second.csv").lines().count(), 3001);
}
