//! `xfm diff`.

use std::process::ExitCode;

use crate::diff::{Pairing, Settings, compare};
use crate::options::Options;
use crate::{Error, Value};
use bytesize::ByteSize;
use clap::Args;

use super::{Outcome, terminal};

#[derive(Args)]
#[command(after_help = "\
Quoting, line ends, and the padding of text and numbers do not count.

Examples:
  xfm diff datastage/pay.txt out/pay.csv --key Employee,Month --ignore Loaded_At
  xfm diff old.txt new.txt --unordered --no-header

Exit status: 0 the same, 1 different, 2 they could not be compared.")]
pub struct Arguments {
    /// One file, such as the old system's
    a: String,
    /// The other
    b: String,
    /// Pair rows by these columns, in any order
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    key: Vec<String>,
    /// Let the rows be in any order
    #[arg(long)]
    unordered: bool,
    /// Leave out these columns
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Pair columns by their place, and not by name
    #[arg(long)]
    by_position: bool,
    /// The files have no header line
    #[arg(long)]
    no_header: bool,
    /// Drop this many lines at the top of both files
    #[arg(long, value_name = "N")]
    skip: Option<u32>,
    /// The character between fields, if it cannot be told from the first line
    #[arg(long, value_name = "CHARACTER")]
    delimiter: Option<String>,
    /// The character set of both files, or of each, as in windows-1252,utf-8
    #[arg(long, value_name = "NAME[,NAME]")]
    encoding: Option<String>,
    /// Show at most this many differences
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Spill rows to disk beyond this much memory
    #[arg(long, value_name = "SIZE", default_value = "512MiB")]
    memory: ByteSize,
}

pub fn run(arguments: &Arguments) -> Outcome {
    if arguments.a == "-" && arguments.b == "-" {
        return Err(Error::Usage("only one of the files can be standard input".into()));
    }
    let mut options = Options::default();
    if arguments.no_header {
        options.set("header", Value::from(0));
    }
    if let Some(lines) = arguments.skip {
        options.set("skip", Value::from(i64::from(lines)));
    }
    if let Some(delimiter) = &arguments.delimiter {
        options.set("delimiter", delimiter.as_str().into());
    }
    let mut options = [options.clone(), options];
    if let Some(names) = arguments.encoding.as_deref() {
        let (first, second) = names.split_once(',').unwrap_or((names, names));
        options.iter_mut().zip([first, second]).for_each(|(own, name)| own.set("encoding", name.trim().into()));
    }
    let names = |list: &[String]| list.iter().map(|name| name.trim().to_owned()).collect();
    let pairing = match arguments.key.as_slice() {
        [] if arguments.unordered => Pairing::Unordered,
        [] => Pairing::InOrder,
        key => Pairing::Key(names(key)),
    };
    let settings = Settings {
        pairing,
        ignore: names(&arguments.ignore),
        by_position: arguments.by_position,
        options,
        limit: arguments.limit,
        memory: arguments.memory.as_u64().try_into().unwrap_or(usize::MAX),
    };
    match compare([&arguments.a, &arguments.b], &settings) {
        Ok(comparison) => match terminal::print(&comparison) {
            // A reader that stops early must not turn a difference into success.
            Ok(()) | Err(Error::OutputClosed) => Ok(u8::from(!comparison.is_same()).into()),
            Err(error) => Err(error),
        },
        Err(failure) => {
            terminal::show_error(&failure.into());
            Ok(ExitCode::from(2))
        }
    }
}
