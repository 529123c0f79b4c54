//! The Sequential File stage.

use super::file_format::{Direction, FileFormat};
use super::mapping::{Mapping, declared};
use super::modify::engine_name;
use super::parameters::is_number;
use super::rows::{Offer, Rows};
use super::script::{Gap, Name, With, list};
use super::settings::{Settings, unquoted};
use super::{Converted, Converter};
use crate::import::model::{Link, LinkId};
use crate::import::properties::Properties;
use crate::import::read::code_page;
use crate::value::{Column, Type};

/// DataStage puts a column's `default` in place of a field that is not of its type. Such a column is read as text;
/// this gives each with its true type, and its value over the text `$`.
fn read_as_text(link: &Link, columns: &mut [Column]) -> Result<Vec<(Column, String)>, Gap> {
    let mut defaults = Vec::new();
    for column in columns.iter_mut().filter(|column| !column.ty.is_text()) {
        let settings = Settings::parse(link.format_of(&column.name));
        let Some(default) = settings.get("default").map(unquoted) else { continue };
        let type_name = engine_name(column.ty).filter(|_| is_number(&default)).ok_or_else(|| {
            Gap::new(
                "the file format setting default",
                format!("xfm has no counterpart to the default of {}", column.name),
            )
        })?;
        let null = if column.nullable { "If IsNull($) Then SetNull() Else " } else { "" };
        defaults.push((column.clone(), format!("{null}If IsValid(\"{type_name}\", $) Then $ Else {default}")));
        column.ty = Type::TEXT;
    }
    Ok(defaults)
}

impl Converter<'_> {
    pub(super) fn read_file(&mut self) -> Converted {
        let (id, reject_links) = self.main_output()?;
        let link = &self.design.links[id];
        let pin = &link.sending;
        if pin.flag("schemafile") && pin.flag("firstLineColumnNames") && reject_links.is_empty() {
            return self.read_by_header(id);
        }
        self.refuse_file_settings(pin)?;
        self.refuse_settings(pin, &["rowNumberField", "recordNumberField", "first"])?;
        let mut columns = link.columns.iter().map(declared).collect::<Result<Vec<_>, _>>()?;
        let file_column = pin.get("sourceNameField");
        columns.retain(|column| Some(column.name.as_str()) != file_column);
        if columns.is_empty() {
            return Err(Gap::unfinished(format!("{} has no columns", link.name)));
        }
        let mut format = self.file_format(pin, link, &columns, Direction::Read)?;
        let defaults = read_as_text(link, &mut columns)?;
        let mut rows = Rows { link: self.written_names[id].clone(), columns: columns.clone(), ..Rows::default() };
        // With no text for NULL, DataStage cannot read an empty number or date, and drops its line.
        for (column, &spells_null) in columns.iter_mut().zip(&format.spells_null) {
            column.nullable &= spells_null || column.ty.is_text();
        }
        if pin.is("missingFile", "okay") {
            self.note("DataStage went on if the file was missing; xfm stops");
        }
        if let Some(name) = file_column {
            format.options.text("file_column", name);
            rows.columns.push(Column { name: name.to_owned(), ty: Type::TEXT, nullable: false });
        }
        let is_last = |name| link.columns.last().is_some_and(|column| column.name == name);
        let is_mapped = !defaults.is_empty() || file_column.is_some_and(|name| !is_last(name));
        if is_mapped {
            rows.link = self.helper_link(&link.name, "read");
        }

        let mut files: Vec<_> =
            pin.values(if pin.is("selection", "pattern") { "filepattern" } else { "file" }).map(Some).collect();
        if files.is_empty() {
            files.push(None);
        }
        let (mut parts, mut rejects) = (Vec::new(), Vec::new());
        for &file in &files {
            let name = if files.len() == 1 { rows.link.clone() } else { self.helper_link(&link.name, "part") };
            let mut options = format.options.clone();
            if !pin.is("rejects", "fail") {
                rejects.push(self.helper_link(&name.0, "rejects"));
                options.text("reject", &rejects[rejects.len() - 1].0);
            }
            let path = self.file_path(file, &name, Direction::Read);
            self.write_source(&name, &path, &options, &columns, &format.columns);
            parts.push(name);
        }
        self.gather(&rows.link, &parts);
        self.unreadable_lines(link, rejects, reject_links.first().copied())?;
        if is_mapped {
            let fill_in = |(column, template): (Column, String)| {
                let value = template.replace('$', &rows.qualified(&column.name));
                Offer::computed(column, value)
            };
            return self.map_offers(&rows, &rows.offers_with(defaults.into_iter().map(fill_in).collect()), id);
        }
        self.rows[id] = Some(rows);
        Ok(())
    }

    /// No export holds a schema file, but a header line names the columns too.
    fn read_by_header(&mut self, id: LinkId) -> Converted {
        let link = &self.design.links[id];
        self.refuse_settings(&link.sending, &["filter", "filepattern", "sourceNameField", "rowNumberField", "first"])?;
        if link.sending.values("file").count() > 1 {
            return Err(self.no_counterpart("several files with one schema file"));
        }
        self.note(
            "its schema file is not in the export, so the file's header gives the delimiter and the column names",
        );
        let columns = link.columns.iter().map(declared).collect::<Result<_, _>>()?;
        let rows =
            Rows { link: self.written_names[id].clone(), columns, open: true, source: Some(id), ..Rows::default() };
        let path = self.file_path(link.sending.get("file"), &rows.link, Direction::Read);
        self.write_source(&rows.link, &path, With::default().text("blank_lines", "fit"), &rows.columns, &[]);
        self.rows[id] = Some(rows);
        Ok(())
    }

    /// Funnels several links into `name`.
    pub(super) fn gather(&mut self, name: &Name, parts: &[Name]) {
        if parts.len() > 1 {
            self.line(format_args!("funnel {name} from {};", list(parts, ", ")));
        }
    }

    /// The lines that DataStage would drop go to the design's reject link, or else to a file.
    fn unreadable_lines(&mut self, link: &Link, parts: Vec<Name>, reject_link: Option<LinkId>) -> Converted {
        let name = match parts.as_slice() {
            [] if reject_link.is_some() => {
                return Err(Gap::unfinished("it has a reject link, but fails on a bad line"));
            }
            [] => return Ok(()),
            [only] => only.clone(),
            _ => self.helper_link(&link.name, "rejects"),
        };
        self.gather(&name, &parts);
        let rows = Rows { link: name, columns: crate::rows::unreadable_columns(), ..Rows::default() };
        let Some(id) = reject_link else {
            self.csv_target(&rows);
            return Ok(());
        };
        let name = self.design.links[id].columns.first().map_or("rejected", |column| &column.name);
        let text =
            Offer { column: Column::new(name, Type::TEXT), ..rows.offer(Column::new("reject_text", Type::TEXT)) };
        self.map_offers(&rows, &[text], id)
    }

    pub(super) fn write_file(&mut self, input: &Rows) -> Converted {
        let stage = self.stage();
        let link = &self.design.links[stage.inputs[0]];
        let pin = &link.receiving;
        self.refuse_file_settings(pin)?;
        self.refuse_settings(pin, &["writemethod", "maxFileSize"])?;
        let mut format = self.file_format(pin, link, &input.columns, Direction::Write)?;
        if pin.is("append-overwrite", "append") {
            format.options.set("append", true);
        }
        if pin.values("file").count() > 1 {
            return Err(self.no_counterpart("writing one file for each partition"));
        }
        let unspelled = input.columns.iter().zip(&format.spells_null);
        let unspelled: Vec<_> = unspelled
            .filter(|(column, spelled)| column.nullable && !**spelled)
            .map(|(column, _)| &*column.name)
            .collect();
        let rows = match stage.outputs.first() {
            Some(&reject) => self.divert_unwritable(input, &unspelled, reject)?,
            None => input.clone(),
        };
        if stage.outputs.is_empty() && !unspelled.is_empty() {
            self.note("the format has no text for NULL, so DataStage wrote no row with one; xfm writes an empty field");
        }
        let path = self.file_path(pin.get("file"), &input.link, Direction::Write);
        let own: Vec<_> =
            input.columns.iter().zip(&format.columns).filter(|(_, options)| !options.is_empty()).collect();
        self.line(format_args!(
            "target {} to {path}{}{}",
            rows.link,
            format.options,
            if own.is_empty() { ";" } else { " {" }
        ));
        if !own.is_empty() {
            own.iter().for_each(|(column, options)| self.line(format_args!("{}{options};", Name::of(&column.name))));
            self.line("}");
        }
        Ok(())
    }

    /// Sends the rows with a NULL that the format has no text for down the reject link, and gives the others.
    fn divert_unwritable(&mut self, input: &Rows, unspelled: &[&str], reject: LinkId) -> Result<Rows, Gap> {
        let tests = list(unspelled.iter().map(|name| format!("IsNotNull({})", input.qualified(name))), " And ");
        if tests.is_empty() {
            self.deliver(input, reject, |link| format!("filter {link} from {} where false;", input.link))?;
            return Ok(input.clone());
        }
        let everything = || Mapping::of(&Link::default(), &input.offers(), std::slice::from_ref(input));
        self.open_transformer(input, &With::default());
        let name = self.helper_link(&input.link.0, "written");
        let written = self.write_output(name, &format!(" where {tests}"), everything()?, input);
        let rejected = self.write_output(self.written_names[reject].clone(), " otherwise", everything()?, input);
        self.rows[reject] = Some(rejected);
        self.line("}");
        Ok(written)
    }

    fn refuse_file_settings(&self, pin: &Properties) -> Converted {
        if pin.flag("schemafile") {
            return Err(Gap::new(
                "a schema file",
                "its columns and format are in a schema file, which no export holds",
            ));
        }
        if pin.flag("filter") {
            return Err(Gap::new("a filter command on a file", "it passes the file through a command"));
        }
        match pin.get("file_format").filter(|format| *format != "sequential") {
            Some(format) => Err(self.no_counterpart(format_args!("the file format {format}"))),
            None => Ok(()),
        }
    }

    fn file_format(
        &mut self,
        pin: &Properties,
        link: &Link,
        columns: &[Column],
        direction: Direction,
    ) -> Result<FileFormat, Gap> {
        let mut format = FileFormat::of(pin, link, columns, direction)?;
        if format.may_pad {
            self.note("its format has a padchar, with which DataStage may have filled a Char; xfm uses spaces");
        }
        let map = [&self.stage().properties, &self.design.properties].iter().find_map(|owner| owner.get("NLSMapName"));
        if let Some(map) = map.filter(|map| !map.ends_with("ASCII") && !map.starts_with("Project default")) {
            let encoding =
                code_page(map).ok_or_else(|| Gap::new("a character set", format!("xfm lacks the map {map}")))?;
            if encoding != encoding_rs::UTF_8 {
                format.options.text("encoding", encoding.name());
            }
        }
        Ok(format)
    }

    fn file_path(&mut self, file: Option<&str>, link: &Name, direction: Direction) -> String {
        match file.filter(|file| !file.ends_with(['/', '\\'])) {
            Some(file) => self.path(file, link),
            None => {
                self.note("the design names no file");
                self.csv_path(link, direction)
            }
        }
    }
}
