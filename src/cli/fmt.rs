//! `xfm fmt`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::Error;
use crate::job::Reformatted;
use clap::Args;
use similar::TextDiff;

use super::{Outcome, terminal};

#[derive(Args)]
pub struct Arguments {
    /// Scripts, folders to search for .xfm files, or `-` to format standard input to standard output
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing: print the differences, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (mut scripts, mut changed, mut status) = (0, 0, 0);
    for path in arguments.paths.iter().flat_map(|path| crate::walk::scripts_below(path)) {
        scripts += 1;
        match path.and_then(|path| format(&path, arguments.check)) {
            Ok(is_changed) => changed += usize::from(is_changed),
            Err(error) => {
                terminal::show_error(&error);
                // Only a difference is printed, so a check whose reader has gone has found one.
                status = status.max(error.exit_code()).max(arguments.check.into());
            }
        }
    }
    if scripts == 0 {
        return Err(Error::Usage(format!("there is no .xfm file in {}", arguments.paths[0].display())));
    }
    if !arguments.paths.iter().all(|path| is_standard_input(path)) {
        let verb = if arguments.check { "would change" } else { "changed" };
        terminal::note(format_args!("{}, {changed} {verb}\n", terminal::counted(scripts, "script")));
    }
    Ok(status.max((arguments.check && changed > 0).into()).into())
}

fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Gives whether the layout differs.
fn format(path: &Path, check: bool) -> Result<bool, Error> {
    let name = path.display().to_string();
    let script = match is_standard_input(path) {
        true => Reformatted::read("standard input", Ok(io::stdin()))?,
        false => Reformatted::read(&name, File::open(path))?,
    };
    if check && script.is_changed() {
        let lines = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&script.before, &script.after);
        terminal::print(lines.unified_diff().header(&name, &name))?;
    } else if !check && (script.is_changed() || is_standard_input(path)) {
        script.write(path)?;
    }
    Ok(script.is_changed())
}
