//! Sources and targets whose data has types: which format a location names, and all that those formats share.

pub mod address;
pub mod datum;
pub mod guess;
pub mod rows;
pub mod sink;
pub mod source;
#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub mod sql;
pub mod stream;

use address::{Address, Format, redact, without_scheme};
use sink::Written;
use source::{OpenFile, TableInput};

use super::{Input, Location, OutputFile, Outputs, SourceSpec, TargetSpec};
use crate::flow::{Failure, Flow, Step};

/// The path that stands for it. Only JSON Lines can come that way.
pub const STANDARD_INPUT: &str = "-";

/// The workbooks and databases that a run's targets share.
#[derive(Default)]
#[cfg(any(feature = "excel", feature = "postgres", feature = "sqlite"))]
pub(super) struct Shared {
    #[cfg(feature = "excel")]
    pub workbooks: super::excel::Workbooks,
    #[cfg(feature = "postgres")]
    pub postgres: super::postgres::Databases,
    #[cfg(feature = "sqlite")]
    pub sqlite: super::sqlite::Databases,
}

pub fn open(format: Format, spec: &SourceSpec<'_>, flow: &Flow) -> Result<Box<dyn Input>, Failure> {
    // Only the databases wait while they open.
    let _ = flow;
    let input = match format {
        Format::JsonLines => open_files(super::jsonl::open, spec, &[]),
        #[cfg(feature = "parquet")]
        Format::Parquet => open_files(super::parquet::open, spec, &[]),
        #[cfg(feature = "excel")]
        Format::Excel => open_files(super::excel::open, spec, &["sheet"]),
        #[cfg(feature = "sqlite")]
        Format::Sqlite => TableInput::new(super::sqlite::open(spec, flow)?, spec.options, spec.declared),
        #[cfg(feature = "postgres")]
        Format::Postgres => TableInput::new(super::postgres::open(spec, flow)?, spec.options, spec.declared),
        _ => Err(unavailable(format, "read", spec.location)),
    };
    Ok(Box::new(input?))
}

/// `settings` are the options that the location can give too.
fn open_files(open: OpenFile, spec: &SourceSpec<'_>, settings: &[&'static str]) -> Result<TableInput, Failure> {
    let address = Address::parse(spec.location.text, settings)?;
    let mut options = spec.options.clone();
    settings
        .iter()
        .for_each(|name| address.setting(name).into_iter().for_each(|value| options.set(name, value.into())));
    let files = Location { text: without_scheme(address.place), ..spec.location }.files()?;
    let paths = files.into_iter().map(|file| file.unwrap_or_else(|| STANDARD_INPUT.into())).collect();
    TableInput::of_files(open, paths, &options, spec.declared)
}

pub fn create(
    format: Format,
    outputs: &mut Outputs,
    spec: &TargetSpec<'_>,
    cells: &[usize],
) -> Result<Box<dyn Step>, Failure> {
    let columns = Written::all(spec, cells);
    match format {
        Format::JsonLines => super::jsonl::create(outputs, spec, columns),
        #[cfg(feature = "parquet")]
        Format::Parquet => super::parquet::create(outputs, spec, columns),
        #[cfg(feature = "excel")]
        Format::Excel => super::excel::create(outputs, spec, columns),
        #[cfg(feature = "sqlite")]
        Format::Sqlite => super::sqlite::create(outputs, spec, columns),
        #[cfg(feature = "postgres")]
        Format::Postgres => super::postgres::create(outputs, spec, columns),
        _ => Err(unavailable(format, "write", spec.location)),
    }
}

/// Refuses to replace a file with the rows of a target whose `mode` promises to keep what is there.
pub fn check_mode(spec: &TargetSpec<'_>, mode: Option<&str>, place: Location<'_>) -> Result<(), Failure> {
    let appends = spec.options.flag("append") == Some(true);
    match mode {
        Some(mode) if mode != "replace" && !(mode == "append" && appends) && place.path().is_file() => {
            let why = format!("it exists, and `mode = \"{mode}\"` is only for database tables");
            let failure = Failure::cannot(format_args!("write {}", place.path().display()), why);
            Err(failure.help("remove the file, or add to a CSV or JSON Lines file with `append = true`"))
        }
        _ => Ok(()),
    }
}

/// The file at `address`, for a format that cannot be added to.
pub fn create_whole(
    outputs: &mut Outputs,
    spec: &TargetSpec<'_>,
    address: &Address<'_>,
) -> Result<OutputFile, Failure> {
    let place = Location { text: address.place, ..spec.location };
    if spec.options.flag("append") == Some(true) {
        let why = "only CSV, JSON Lines and database tables can be appended to";
        return Err(Failure::cannot(format_args!("write {}", place.path().display()), why));
    }
    check_mode(spec, address.mode(spec).as_deref(), place)?;
    outputs.create(spec.link, place, false)
}

fn unavailable(format: Format, action: &str, location: Location<'_>) -> Failure {
    let cannot = |why: &str| Failure::cannot(format_args!("{action} {}", redact(location.text)), why);
    match format {
        Format::Foreign(advice) => cannot("xfm does not have this format").help(advice),
        _ => {
            let feature = format!("{format:?}").to_lowercase();
            cannot(&format!("this xfm was built without the feature `{feature}`"))
                .help(format!("build it with `--features {feature}`"))
        }
    }
}
