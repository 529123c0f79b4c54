//! What has to be done with each field of one file to fill a layout.

use std::ops::Range;

use hashbrown::HashMap;

use super::quick::Quick;
use super::top::Heading;
use crate::flow::Failure;
use crate::formats::field::FieldReader;
use crate::formats::header::fold;
use crate::options::Options;
use crate::rows::{Layout, Slot};
use crate::value::Type;

pub struct Plan {
    pub heading: Heading,
    /// The file, as messages name it and as `file_column` does.
    pub name: String,
    pub short_name: String,
    pub usual_fields: usize,
    /// Cells in a row.
    pub width: usize,
    /// The fields that must be validated or carried, from left to right.
    pub fields: Vec<FieldPlan>,
    pub spelled: Vec<SpelledPlan>,
    /// The cell that takes the file's name.
    pub name_position: Option<usize>,
    pub rejects: bool,
    pub blank_lines: BlankLines,
}

/// What becomes of a line that holds nothing but delimiters or spaces.
#[derive(Clone, Copy)]
pub enum BlankLines {
    Skip,
    /// It is a row if it fits the columns, and is skipped if not.
    Fit,
    Rows,
}

pub struct FieldPlan {
    pub field: usize,
    pub reader: FieldReader,
    pub quick: Quick,
    /// The cell that takes its value.
    pub position: Option<usize>,
    pub is_spelled: bool,
}

pub struct SpelledPlan {
    pub position: usize,
    /// The field of each column that the file has.
    pub fields: Vec<usize>,
    /// Whether the file's name follows them.
    pub has_name: bool,
    /// The same, if they are neighbours in the standard dialect, and so can be a span of the input.
    pub span: Option<Range<usize>>,
}

impl Plan {
    pub fn new(heading: Heading, names: (String, String), layout: &Layout, options: &Options) -> Result<Self, Failure> {
        let (name, short_name) = names;
        let file_columns = layout.columns.len() - usize::from(options.text("file_column").is_some());
        let field_of = match_columns(&heading, layout, file_columns, &name)?;
        let mut uses = vec![(None, false); heading.columns.len()];
        let (mut spelled, mut name_position) = (Vec::new(), None);
        for (position, slot) in layout.slots.iter().enumerate() {
            match slot {
                Slot::Origin => {}
                Slot::Value(column) if *column == file_columns => name_position = Some(position),
                Slot::Value(column) => uses[field_of[*column]].0 = Some(position),
                Slot::Spelled(columns) => {
                    let fields: Vec<_> = columns.clone().filter_map(|column| field_of.get(column).copied()).collect();
                    fields.iter().for_each(|&field| uses[field].1 = true);
                    let span = fields.first().map(|&first| first..first + columns.len());
                    let span = span.filter(|it| heading.dialect.is_standard() && it.clone().eq(fields.iter().copied()));
                    spelled.push(SpelledPlan { position, has_name: columns.contains(&file_columns), fields, span });
                }
            }
        }
        let mut fields = Vec::new();
        for (field, ((column, own), (position, is_spelled))) in heading.columns.iter().zip(uses).enumerate() {
            let reader = FieldReader::new(column, own, options)?.parted_by(&heading.dialect.delimiter);
            let may_be_null = reader.null_text().is_some() && (is_spelled || !column.nullable);
            if position.is_some() || may_be_null || column.ty != Type::TEXT {
                fields.push(FieldPlan { field, quick: Quick::new(&reader), reader, position, is_spelled });
            }
        }
        let (usual_fields, rejects) =
            (heading.columns.len() + heading.trailing.end(), options.text("reject").is_some());
        let blank_lines = match options.text("blank_lines") {
            Some("fit") => BlankLines::Fit,
            Some("rows") => BlankLines::Rows,
            _ => BlankLines::Skip,
        };
        let width = layout.width();
        Ok(Self {
            heading,
            name,
            short_name,
            usual_fields,
            width,
            fields,
            spelled,
            name_position,
            rejects,
            blank_lines,
        })
    }

    pub fn cannot_read(&self, error: std::io::Error) -> Failure {
        Failure::cannot(format_args!("read {}", self.name), error)
    }
}

/// The field that holds each column. The files of a glob may have their columns in different orders.
fn match_columns(heading: &Heading, layout: &Layout, count: usize, file: &str) -> Result<Vec<usize>, Failure> {
    let differs = |what: &str, name: &str| {
        Failure::new(format!("{file} has {what} `{name}`, unlike the first file of the source"))
            .help("files that are read as one must have the same columns")
    };
    let mut fields: HashMap<_, _> =
        heading.columns.iter().zip(0..).map(|(it, field)| (fold(&it.0.name), field)).collect();
    let find = |name: &str| fields.remove(&fold(name)).ok_or_else(|| differs("no column", name));
    let found = layout.columns[..count].iter().map(|it| it.name.as_str()).map(find).collect::<Result<_, _>>()?;
    fields.into_values().min().map_or(Ok(found), |extra| Err(differs("a column", &heading.columns[extra].0.name)))
}
