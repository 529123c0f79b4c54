//! Finds the header among the first lines of a file or sheet, and matches its names with the declared columns.
//!
//! With a column block, the header is the first line that holds the declared names. Without one, only the shape of the
//! lines can tell a title from a header, and what that leaves in doubt is refused.

use hashbrown::{HashMap, HashSet};

use super::field::is_usual_null;
use crate::flow::Failure;
use crate::options::Options;
use crate::value::{Column, Type, quoted};

/// How many lines a caller should offer. A header further down needs `skip`.
pub const LINES_SEARCHED: usize = 100;
pub const MAX_COLUMNS: usize = 100_000;

/// A record near the top, split into fields.
#[derive(Clone, Debug)]
pub struct Line {
    pub number: u64,
    pub fields: Vec<String>,
}

impl Line {
    /// The number of fields up to the last that is not blank.
    pub fn extent(&self) -> usize {
        self.fields.iter().rposition(|field| !field.trim().is_empty()).map_or(0, |last| last + 1)
    }

    pub fn is_blank(&self) -> bool {
        self.extent() == 0
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.trim()).filter(|field| !field.is_empty())
    }

    fn could_be_names(&self) -> bool {
        let mut seen = HashSet::new();
        self.filled().all(|field| !is_figure(field) && seen.insert(field))
    }

    /// Whether it has several values, parted by any usual delimiter and not as a sentence or a label parts them.
    fn could_be_row(&self) -> bool {
        let parts = self.fields.iter().flat_map(|field| field.split([',', ';', '\t', '|']));
        let mut values = parts.filter(|part| !part.trim().is_empty());
        values.next().is_some_and(|first| !first.trim_end().ends_with(':')) && values.any(|it| !it.starts_with(' '))
    }

    /// The columns in which a word of it stands above nothing but figures in these rows.
    fn figure_columns(&self, rows: &[Line]) -> impl Iterator<Item = usize> {
        (0..self.fields.len()).filter(move |&column| {
            let mut below = rows.iter().filter_map(|row| row.value(column)).peekable();
            self.has_word(column) && below.peek().is_some() && below.all(is_figure)
        })
    }

    /// `31 Jan 2024` and `1e-3` are no words.
    fn has_word(&self, column: usize) -> bool {
        self.value(column)
            .and_then(|value| value.chars().find(|it| it.is_alphanumeric()))
            .is_some_and(char::is_alphabetic)
    }

    fn value(&self, column: usize) -> Option<&str> {
        self.fields.get(column).map(|field| field.trim()).filter(|field| !field.is_empty() && !is_usual_null(field))
    }
}

/// The form in which names are compared.
pub fn fold(name: &str) -> String {
    name.trim().to_lowercase()
}

/// The first line that holds every declared name. `readings` are the same lines, split in different ways; the result is
/// the index of a reading and of a line in it.
pub fn find_declared(
    readings: &[&[Line]],
    declared: &[(Column, Options)],
    file: &str,
) -> Result<(usize, usize), Failure> {
    let names: Vec<_> = declared.iter().map(|(column, _)| fold(&column.name)).collect();
    let candidates = readings.iter().enumerate().flat_map(|(reading, lines)| {
        lines.iter().enumerate().filter(|(_, line)| !line.is_blank()).map(move |(index, line)| (reading, index, line))
    });
    let missing_from = |line: &Line| -> Vec<usize> {
        let present: HashSet<_> = line.filled().map(fold).collect();
        (0..names.len()).filter(|&column| !present.contains(&names[column])).collect()
    };
    let (missing, reading, index, line) = candidates
        .map(|(reading, index, line)| (missing_from(line), reading, index, line))
        .min_by_key(|(missing, _, _, line)| (missing.len(), line.number, usize::MAX - line.extent()))
        .ok_or_else(|| no_header(file))?;
    let Some(&first) = missing.first() else { return Ok((reading, index)) };

    let wanted = list(missing.iter().map(|&column| format!("`{}`", declared[column].0.name)));
    let found = list(line.filled().map(quoted));
    let failure = Failure::new(format!("{file} has no column {wanted}: line {} holds {found}", line.number));
    let likeness = |field: &str| strsim::normalized_damerau_levenshtein(&fold(field), &names[first]);
    let unclaimed = line.filled().filter(|field| field.len() < 200 && !names.contains(&fold(field)));
    Err(match unclaimed.max_by(|left, right| likeness(left).total_cmp(&likeness(right))) {
        Some(near) if likeness(near) >= 0.6 => failure.help(format!("did you mean `{near}`?")),
        _ if missing.len() < names.len() => failure.help("declare the columns under the names that the header has"),
        _ => {
            failure.help("set `header = false` if no line names the columns, or `delimiter` if it is not , ; | or tab")
        }
    })
}

/// The index of the header when the script declares no columns.
pub fn find_undeclared(lines: &[Line], file: &str) -> Result<usize, Failure> {
    let filled: Vec<_> = (0..lines.len()).filter(|&index| !lines[index].is_blank()).collect();
    let &first = filled.first().ok_or_else(|| no_header(file))?;
    let usual_extent = most_common(filled.iter().map(|&index| lines[index].extent())).0;
    // A header may leave a column unnamed, but a title leaves most of them so.
    let spans_table = |line: &Line| {
        let named = line.filled().count();
        (line.extent() >= usual_extent && named * 2 >= usual_extent)
            || (line.fields.len() >= usual_extent && named * 2 > usual_extent)
    };
    let follows_gap = |index: usize| lines[index - 1].is_blank() || lines[index - 1].number + 1 < lines[index].number;
    let heads_figures = |index: usize| lines[index].figure_columns(&lines[index + 1..]).next().is_some();
    let doubt = |one: usize, other: usize| in_doubt(&lines[one], &lines[other], file);

    let later = filled[1..].iter().copied();
    if spans_table(&lines[first]) {
        // A title can have as many fields as a narrow table, by having a comma in it. A line of headings over groups of
        // columns leaves some unnamed.
        let is_prose = |line: &Line| line.fields.iter().skip(1).any(|field| field.starts_with(' '));
        let last = filled[filled.len() - 1];
        let rival = later.take(5).find(|&index| {
            let line = &lines[index];
            let follows_prose = is_prose(&lines[first]) && !is_prose(line);
            let has_words_above = |column| lines[first..index].iter().all(|above| above.has_word(column));
            let follows_words =
                last - index + 1 >= index - first && line.figure_columns(&lines[index + 1..]).any(has_words_above);
            let set_apart = follows_gap(index) || follows_prose || follows_words || index == first + 1;
            // A file that starts with a control record, as `HDR|20240131`, often ends with one.
            let is_framed = index == first + 1 && index < last && !lines[first].could_be_names();
            let only_gap = || filled.iter().filter(|&&other| other > first && follows_gap(other)).count() == 1;
            let stands_out = heads_figures(index)
                || (is_framed && line.figure_columns(&lines[index + 1..last]).next().is_some())
                || (((usual_extent == 1 && index == filled[1]) || follows_prose) && follows_gap(index) && only_gap());
            set_apart && line.filled().count() >= usual_extent && line.could_be_names() && stands_out
        });
        return rival.map_or(Ok(first), |rival| Err(doubt(first, rival)));
    }
    let mut wide = later.filter(|&index| spans_table(&lines[index]));
    let Some(widest_first) = wide.next() else { return Ok(first) };
    let is_header = |&index: &usize| {
        let line = &lines[index];
        line.could_be_names() && line.extent() >= usual_extent && (follows_gap(index) || heads_figures(index))
    };
    // The lines of a title may themselves be as wide as the table, up to the gap below them.
    let after_gap = wide.take(5).find(|&index| follows_gap(index) && heads_figures(index) && is_header(&index));
    match after_gap.or(Some(widest_first).filter(is_header)) {
        Some(index) => table_start(&lines[..index]).map_or(Ok(index), |start| Err(doubt(start, index))),
        // Rows that are wider than their header are reported one by one.
        None if lines[first].filled().count() > 1 && !lines[widest_first].could_be_names() => Ok(first),
        None => Err(doubt(first, widest_first)),
    }
}

/// Where a table starts among lines that would be skipped as a title, if they look like one.
fn table_start(lines: &[Line]) -> Option<usize> {
    let mut rows = (0..lines.len()).filter(|&index| lines[index].could_be_row());
    let one_column = || {
        let is_one_figure = |line: &Line| line.extent() == 1 && is_figure(&line.fields[0]);
        lines.windows(3).position(|three| three[1..].iter().all(is_one_figure))
    };
    rows.next().filter(|_| rows.next().is_some()).or_else(one_column)
}

fn in_doubt(one: &Line, other: &Line, file: &str) -> Failure {
    let (one, other) = (one.number, other.number);
    Failure::new(format!("the header of {file} could be line {one} or line {other}")).help(format!(
        "declare the columns, or set `skip = {}` for the one or `skip = {}` for the other; set `delimiter` too if the \
         lines were split wrongly",
        one - 1,
        other - 1
    ))
}

/// The file's columns: the declared ones as they are declared, and the others as text. An unnamed one is `Column3`.
pub fn columns(
    header: &Line,
    declared: Option<&[(Column, Options)]>,
    file: &str,
) -> Result<Vec<(Column, Options)>, Failure> {
    if header.fields.len() > MAX_COLUMNS {
        return Err(Failure::new(format!("{file} has more than the limit of {MAX_COLUMNS} columns")));
    }
    let declared: HashMap<_, _> = declared.into_iter().flatten().map(|it| (fold(&it.0.name), it)).collect();
    let mut places = HashMap::new();
    let mut columns = Vec::new();
    for (index, name) in header.fields.iter().map(|name| name.trim()).enumerate() {
        let column = if name.is_empty() { unnamed(index) } else { (Column::new(name, Type::TEXT), Options::default()) };
        let key = fold(&column.0.name);
        if let Some(earlier) = places.insert(key.clone(), index) {
            let (name, line, places) = (&column.0.name, header.number, format!("{} and {}", earlier + 1, index + 1));
            let failure =
                Failure::new(format!("{file} has two columns named `{name}`: fields {places} of line {line}"));
            return Err(failure.help("rename one, or declare every column by position with `header = false, skip = 1`"));
        }
        columns.push(declared.get(&key).map_or(column, |&declared| declared.clone()));
    }
    Ok(columns)
}

/// The text column at this index, from 0, of a file that does not name it.
pub fn unnamed(index: usize) -> (Column, Options) {
    (Column::new(format!("Column{}", index + 1), Type::TEXT), Options::default())
}

/// The commonest number and how often it stands there. Of equally common ones it gives the largest.
pub fn most_common(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut times = HashMap::new();
    numbers.for_each(|number| *times.entry(number).or_insert(0) += 1);
    times.into_iter().max_by_key(|&(number, times)| (times, number)).unwrap_or_default()
}

/// Whether a field looks like a number, a date or a time.
pub fn is_figure(field: &str) -> bool {
    field.contains(|it: char| it.is_ascii_digit()) && !field.contains(char::is_alphabetic)
}

pub fn no_header(file: &str) -> Failure {
    Failure::new(format!("{file} is empty: it has no header line"))
}

fn list(items: impl Iterator<Item = String>) -> String {
    const SHOWN: usize = 12;
    let mut items: Vec<_> = items.take(SHOWN + 1).collect();
    if let Some(last) = items.get_mut(SHOWN) {
        *last = "…".into();
    }
    items.join(", ")
}
