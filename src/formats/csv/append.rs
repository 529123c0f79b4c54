//! Makes sure that rows added to a file can be read back together with those that it has.

use super::encoding::Charset;
use super::style::Style;
use super::top::Top;
use crate::flow::Failure;
use crate::formats::TargetSpec;
use crate::formats::bytes::ByteReader;
use crate::formats::header::fold;
use crate::options::Options;
use crate::value::{Column, quoted};

/// Checks the file's header, encoding and quotes, gives `style` its line end, and tells whether its last line is ended.
pub fn continue_file(spec: &TargetSpec<'_>, style: &mut Style, has_header: bool) -> Result<bool, Failure> {
    let path = spec.location.path();
    let cannot = |why: String| Failure::cannot(format_args!("append to {}", path.display()), why);
    let wrong_encoding = |name: &str| cannot(format!("it is in {name}, so `encoding` must be too"));
    let open = |charset| Top::new(ByteReader::open(Some(&path))?, charset, 0);

    let mut top = open(style.charset)?;
    if top.reader.charset.name() != style.charset.name() {
        return Err(wrong_encoding(top.reader.charset.name()));
    }
    let first = top.lines(&style.dialect, 1)?.pop().map_or(Vec::new(), |line| line.fields);
    if let Some(line_end) = top.line_end(&style.dialect)?.filter(|_| spec.options.text("line_end").is_none()) {
        style.line_end = line_end;
    }
    let is_ascii = top.skim(&style.dialect).map_err(|failure| match failure.origin {
        Some(origin) => Failure { help: failure.help, ..cannot(format!("line {}: {}", origin.line, failure.message)) },
        None => failure,
    })?;
    // Nearly any bytes are valid in a code page, but its text is hardly ever valid UTF-8.
    let utf8 = Charset::new(&Options::default())?;
    if !is_ascii && style.charset.is_single_byte() && open(utf8)?.skim(&style.dialect).is_ok() {
        return Err(wrong_encoding(utf8.name()));
    }

    let names = |(field, (column, _)): (&String, &(Column, _))| {
        let (field, name) = (fold(field), fold(&column.name));
        field == name || style.dialect.is_fixed_width() && name.starts_with(&field)
    };
    if has_header && (first.len() != spec.columns.len() || !first.iter().zip(spec.columns).all(names)) {
        let (found, link) = (quoted(&first.join(&style.dialect.delimiter)), spec.link);
        return Err(cannot(format!("its header, {found}, does not name the columns of `{link}` in their order")));
    }
    Ok(!top.lacks_line_end)
}
