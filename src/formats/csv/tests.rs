//! Runs the reader and the writer on their own, against each other and against the `csv` crate.

use std::path::Path;
use std::sync::atomic::AtomicU64;

use proptest::prelude::*;

use super::dialect::Dialect;
use super::index::{Index, PADDING, whole_lines};
use super::quick::{self, Quick};
use super::{masks, plain};
use crate::flow::{Failure, Flow, Link, Node, Pipeline, Resources, Step, Stop, Tally};
use crate::formats::field::{Field, FieldReader};
use crate::formats::{self, Location, Outputs, SourceSpec, TargetSpec};
use crate::options::Options;
use crate::rows::{Layout, Slot};
use crate::value::{Cell, Column, Fraction, IntType, Type, Value, spell};

fn options(given: &[(&'static str, &str)]) -> Options {
    let mut options = Options::default();
    given.iter().for_each(|&(name, value)| options.set(name, Value::from(value)));
    options
}

fn columns(types: &[Type]) -> Vec<(Column, Options)> {
    types.iter().zip('a'..).map(|(&ty, name)| (Column::new(name, ty), Options::default())).collect()
}

/// A job that copies a source to a target.
#[derive(Clone, Default)]
struct Copy {
    source: Options,
    declared: Vec<(Column, Options)>,
    target: Options,
    spelled: bool,
    resources: Resources,
}

#[derive(Debug, PartialEq)]
struct Copied {
    rows: Vec<u8>,
    rejects: String,
    counts: String,
}

impl Copy {
    fn of(types: &[Type]) -> Self {
        Self { declared: columns(types), ..Self::default() }
    }

    fn in_blocks(&self, block_bytes: usize, threads: usize) -> Self {
        Self { resources: Resources { block_bytes, threads, ..self.resources }, ..self.clone() }
    }

    /// A failure is its line and its message.
    fn run(&self, input: &[u8]) -> Result<Copied, String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("in.csv"), input).unwrap();
        self.run_in(folder.path()).map_err(|failure| {
            let message = failure.message.replace(folder.path().to_str().unwrap(), "");
            format!("{}: {message}", failure.origin.map_or(0, |origin| origin.line))
        })
    }

    fn run_in(&self, base: &Path) -> Result<Copied, Failure> {
        let (flow, tally, rows) = (Flow::new(self.resources, Default::default()), Tally::default(), AtomicU64::new(0));
        let location = Location { text: "in.csv", base };
        let spec =
            SourceSpec { link: "in", location, options: &self.source, declared: Some(&self.declared), parameters: &[] };
        let input = formats::open(&spec, &flow)?;
        let mut layout = Layout::complete(input.columns().to_vec());
        if self.spelled {
            layout.slots = vec![Slot::Origin, Slot::Spelled(0..layout.columns.len())];
        }
        let mut outputs = Outputs::default();
        let mut write = |text: &str, layout: &Layout, options: &Options| {
            let columns: Vec<_> = layout.columns.iter().map(|it| (it.clone(), Options::default())).collect();
            let spec = TargetSpec { link: text, location: Location { text, base }, options, columns: &columns };
            outputs.open(&spec, layout, &Vec::from_iter(1..layout.width())).map(|step| (step, layout.width()))
        };
        let rejects = Layout::complete(crate::rows::unreadable_columns());
        let mut steps = vec![write("out.csv", &layout, &self.target)?];
        if self.source.text("reject").is_some() {
            steps.push(write("rejects.csv", &rejects, &Options::default())?);
        }
        let ports = steps.iter().map(|(step, width)| {
            let step: &dyn Step = &**step;
            Link { width: *width, rows: &rows, readers: vec![Node { step, script: 0..0, ports: Vec::new() }] }
        });
        let ports = ports.collect();
        let source = input.into_source(&layout, &tally);
        if let Err(Stop::Failed(failure)) = (Pipeline { source: &*source, script: 0..0, ports }).run(&flow) {
            return Err(*failure);
        }
        outputs.commit()?;
        let read = |name| std::fs::read(base.join(name)).unwrap_or_default();
        let rejects = String::from_utf8(read("rejects.csv")).unwrap();
        Ok(Copied { rows: read("out.csv"), rejects, counts: format!("{:?}", tally.counts()) })
    }
}

/// Up to `most` of these pieces, in any order.
fn jumble(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

const TEXT: &[&str] = &["a", "é", " ", ",", ";", "|", "\"", "'", "\n", "\r", "\r\n", "a longer piece of text"];
const UNTIDY: &[&str] = &[
    "1,x,2.50\n",
    "-7,\"y\",3\r\n",
    "07,\"a,\n\"\"b\",\n",
    ",,\n",
    "\n",
    "\r",
    "\"\",,\n",
    "2,12\" é,1.00\n",
    "3,z,1.00,\n",
    "x,",
    "\"",
    "4,\"a\" ,0.10\n",
    "5,\"1,x,2.50\n1,x,2.50\n\",9.99\n",
];
const MIXED: [Type; 3] = [Type::BIGINT, Type::TEXT, Type::decimal(5, 2)];

fn table() -> impl Strategy<Value = Vec<[String; 3]>> {
    prop::collection::vec([jumble(TEXT, 4), jumble(TEXT, 6), jumble(TEXT, 3)], 0..40)
}

fn write_with_csv_crate(rows: &[[String; 3]], builder: &csv::WriterBuilder) -> Vec<u8> {
    let mut writer = builder.from_writer(Vec::new());
    writer.write_record(["a", "b", "c"]).unwrap();
    rows.iter().filter(|row| row.iter().any(|it| !it.is_empty())).for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn masks_and_the_state_machine_agree(
        text in jumble(&["a,", "b\n", "\"c\",", "\"d,\"\"\r\n\"\r\n", "\"\"\n", "\r", ",", "eeeeeeeeeeeee,", "\"f\"\"\","], 60),
        stray in prop::option::weighted(0.2, any::<prop::sample::Index>()),
        usual_fields in 1..4_usize,
    ) {
        let mut text = text.into_bytes();
        stray.into_iter().for_each(|place| text.insert(place.index(text.len() + 1), b'"'));
        let (len, dialect) = (whole_lines(&text), Dialect::new(&Options::default(), &[]).unwrap());
        text.extend([b'"'; PADDING]);
        let (mut fast, mut slow) = (Index::default(), Index::default());
        plain::scan(&mut slow, &text[..len], &dialect, usize::MAX);
        let describe = |index: &Index| -> Vec<_> {
            let fields = |record| (0..).map(move |field| index.field(record, field, 1));
            index.records.iter().map(|it| (it.line, it.shape, Vec::from_iter(fields(it).take(it.fields as usize)))).collect()
        };
        if masks::scan(&mut fast, &text, len, &dialect, usual_fields) {
            prop_assert_eq!((describe(&fast), fast.bytes, fast.lines), (describe(&slow), slow.bytes, slow.lines));
            let is_needless = |field: &[u8]| matches!(field, [b'"', inner @ .., b'"'] if !inner.iter().any(|it| b",\"\r\n".contains(it)));
            let needless = describe(&slow).into_iter().flat_map(|it| it.2).any(|field| is_needless(&text[field]));
            prop_assert!(fast.minimal_quotes != needless || !needless && fast.bytes < len);
        } else {
            prop_assert!(stray.is_some());
        }
    }

    #[test]
    fn what_is_read_quickly_is_exactly_what_is_in_standard_spelling(
        text in prop_oneof![
            "-?[0-9]{1,21}", "-?[0-9]{0,9}\\.[0-9]{1,3}", "-?[0-9]{1,12}\\.[0-9]{9}", "[-+0-9 .:/é]{1,5}", "-?0\\.?00?",
            "[0129]0[0-4]{2}-[01][0-3]-[0-3][0189]( [012][034]:[056]0:[056]9(\\.[0-9]{6})?)?", "[012][034]:[056]0:[056]9",
        ]
    ) {
        let padded = [text.as_bytes(), &[b'7'; PADDING]].concat();
        let whole = [Type::BIGINT, Type::Int(IntType::I8), Type::Int(IntType::U64), Type::decimal(4, 0)];
        let times = [Type::Date, Type::Time(Fraction::None), Type::Timestamp(Fraction::None), Type::Timestamp(Fraction::Micros)];
        for ty in whole.into_iter().chain(times).chain([Type::decimal(5, 2), Type::decimal(38, 9), Type::decimal(12, 3)]) {
            let reader = FieldReader::new(&Column::new("a", ty), &Options::default(), &Options::default()).unwrap();
            let (field, len) = (padded.first_chunk().unwrap(), text.len());
            let quickly = match Quick::new(&reader) {
                Quick::Number(form) => {
                    if let Some(value) = form.loosely(field, len) {
                        prop_assert_eq!(reader.read(&text, &mut String::new()), Ok(Field::Cell(Cell::from_int(value))));
                    }
                    if form.scale == 0 { form.integer(field, len) } else { form.decimal(field, len) }
                }
                Quick::Date => quick::date(field, len),
                Quick::Time(fraction) => quick::time(field, len, fraction),
                Quick::Timestamp(fraction) => quick::timestamp(field, len, fraction),
                Quick::None | Quick::Text { .. } | Quick::Double => unreachable!(),
            };
            let standard = match reader.read(&text, &mut String::new()) {
                Ok(Field::Cell(cell)) if spell::describe(ty, cell, "") == text => Some(cell),
                _ => None,
            };
            prop_assert_eq!(quickly, standard.and_then(Cell::small), "{}", ty);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn reads_what_the_csv_crate_writes(
        rows in table(),
        delimiter in prop::sample::select(&b",;\t|"[..]),
        (crlf, quote_all, spelled) in any::<(bool, bool, bool)>(),
        block_bytes in 1..300_usize,
    ) {
        let mut builder = csv::WriterBuilder::new();
        let expected = write_with_csv_crate(&rows, &builder);
        builder.delimiter(delimiter).terminator(if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') });
        builder.quote_style(if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary });
        let copy = Copy { spelled, ..Copy::of(&[Type::TEXT; 3]) }.in_blocks(block_bytes, 1);
        prop_assert_eq!(copy.run(&write_with_csv_crate(&rows, &builder)).map(|it| it.rows), Ok(expected));
    }

    #[test]
    fn reads_back_what_it_writes(
        rows in table(),
        delimiter in prop::sample::select(&[",", "tab", "||", "¦", " "][..]),
        quote in prop::sample::select(&["\"", "'"][..]),
        encoding in prop::sample::select(&["utf-8", "utf-16be", "windows-1252"][..]),
    ) {
        let standard = [write_with_csv_crate(&rows, &csv::WriterBuilder::new()), b"\"\",,\n".into()].concat();
        let dialect = options(&[("delimiter", delimiter), ("quote", quote), ("encoding", encoding)]);
        let written = Copy { target: dialect.clone(), ..Copy::of(&[Type::TEXT; 3]) }.run(&standard).unwrap().rows;
        let read = Copy { source: dialect, ..Copy::of(&[Type::TEXT; 3]) }.in_blocks(50, 1).run(&written);
        prop_assert_eq!(read.map(|it| it.rows), Ok(standard));
    }

    #[test]
    fn threads_blocks_and_layout_change_nothing(
        body in jumble(UNTIDY, 30),
        invalid in prop::option::weighted(0.1, any::<prop::sample::Index>()),
        (rejects, long) in any::<(bool, bool)>(),
        block_bytes in 2..200_usize,
    ) {
        let mut body = body.into_bytes();
        invalid.into_iter().for_each(|place| body.insert(place.index(body.len() + 1), 0xFF));
        // A file of a few kilobytes is read whole with its header, and a longer one at offsets.
        let filler = format!("1,{},1.00\n", "x".repeat(if long { 4100 } else { 1 }));
        let input = [b"a,b,c\n", filler.as_bytes(), &body].concat();
        let copy = Copy { source: options(&[("reject", "bad")][..rejects.into()]), ..Copy::of(&MIXED) };
        let expected = copy.run(&input);
        let spelled = Copy { spelled: true, ..copy.clone() };
        for other in [copy.in_blocks(1, 1), copy.in_blocks(block_bytes, 3), spelled.in_blocks(block_bytes, 1), spelled] {
            prop_assert_eq!(&other.run(&input), &expected);
        }
    }
}
