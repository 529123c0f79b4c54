//! Writes Parquet. The thread whose block fills a row group encodes that group while the others fill the next.

use std::collections::BTreeMap;
use std::sync::Mutex;

use arrow_array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves};
use parquet::basic::Compression;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::ColumnPath;

use crate::flow::{End, Failure, Outlet, Step, Stop, Ticket, Turn, Worker, lock};
use crate::formats::arrow::BatchMaker;
use crate::formats::table::address::Address;
use crate::formats::table::create_whole;
use crate::formats::table::sink::Written;
use crate::formats::{OutputFile, Outputs, TargetSpec};
use crate::rows::Block;

/// A row group ends with the block that takes it past either.
const GROUP_ROWS: usize = 128 << 10;
const GROUP_BYTES: usize = 64 << 20;
/// A column with more distinct values than fit here gains little from a dictionary, which then also misses the cache.
const DICTIONARY_BYTES: usize = 32 << 10;
/// Text that has no dictionary is slow to compress, so it gets a larger one.
const TEXT_DICTIONARY_BYTES: usize = 256 << 10;
/// More rows than a block usually has, so that none is split.
const ENCODED_AT_ONCE: usize = 4096;

pub fn create(outputs: &mut Outputs, spec: &TargetSpec<'_>, columns: Vec<Written>) -> Result<Box<dyn Step>, Failure> {
    let file = create_whole(outputs, spec, &Address::parse(spec.location.text, &[])?)?;
    let compression = match spec.options.text("compression") {
        Some("zstd") => Compression::ZSTD(Default::default()),
        Some("gzip") => Compression::GZIP(Default::default()),
        Some("none") => Compression::UNCOMPRESSED,
        _ => Compression::SNAPPY,
    };
    let common = WriterProperties::builder()
        .set_compression(compression)
        .set_write_batch_size(ENCODED_AT_ONCE)
        .set_dictionary_page_size_limit(DICTIONARY_BYTES);
    let texts = columns.iter().filter(|written| written.column.ty.is_held_as_text());
    let properties = texts
        .map(|written| ColumnPath::new(vec![written.column.name.clone()]))
        .fold(common, |properties, path| properties.set_column_dictionary_page_size_limit(path, TEXT_DICTIONARY_BYTES))
        .build();
    // Parquet's own types say all that the Arrow schema would.
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let (name, maker) = (file.name().to_owned(), BatchMaker::new(columns));
    let (writer, encoders) = ArrowWriter::try_new_with_options(file, maker.schema(), options)
        .and_then(ArrowWriter::into_serialized_writer)
        .map_err(|error| cannot_write(&name, error))?;
    let file = Mutex::new(GroupFile { writer, written: 0, waiting: BTreeMap::new() });
    Ok(Box::new(ParquetTarget { name, maker, encoders, filling: Turn::default(), file }))
}

fn cannot_write(name: &str, error: ParquetError) -> Failure {
    Failure::cannot(format_args!("write {name}"), error)
}

struct ParquetTarget {
    name: String,
    maker: BatchMaker,
    encoders: ArrowRowGroupWriterFactory,
    filling: Turn<Group>,
    file: Mutex<GroupFile>,
}

#[derive(Default)]
struct Group {
    number: usize,
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl Group {
    /// Gives the group if it is now complete, and starts the next.
    fn add(&mut self, batch: Option<RecordBatch>, end: End) -> Option<Self> {
        if let Some(batch) = batch {
            self.rows += batch.num_rows();
            self.bytes += batch.get_array_memory_size();
            self.batches.push(batch);
        }
        // In the middle of a ticket other threads would wait for the encoding, so there a group may grow larger.
        let slack = if end == End::More { 2 } else { 1 };
        let complete = self.rows >= GROUP_ROWS * slack
            || self.bytes >= GROUP_BYTES * slack
            || (end == End::Input && self.rows > 0);
        complete.then(|| std::mem::replace(self, Self { number: self.number + 1, ..Self::default() }))
    }
}

struct GroupFile {
    writer: SerializedFileWriter<OutputFile>,
    written: usize,
    /// Groups that were encoded before an earlier one.
    waiting: BTreeMap<usize, Vec<ArrowColumnChunk>>,
}

impl ParquetTarget {
    fn write(&self, group: Group) -> ParquetResult<()> {
        let (schema, mut chunks) = (self.maker.schema(), Vec::new());
        for (index, mut encoder) in self.encoders.create_column_writers(group.number)?.into_iter().enumerate() {
            for batch in &group.batches {
                compute_leaves(schema.field(index), batch.column(index))?
                    .iter()
                    .try_for_each(|leaf| encoder.write(leaf))?;
            }
            chunks.push(encoder.close()?);
        }
        let file = &mut *lock(&self.file);
        file.waiting.insert(group.number, chunks);
        while let Some(chunks) = file.waiting.remove(&file.written) {
            let mut writer = file.writer.next_row_group()?;
            chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut writer))?;
            writer.close()?;
            file.written += 1;
        }
        Ok(())
    }
}

impl Step for ParquetTarget {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &ParquetTarget {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let batch = (!block.is_empty()).then(|| self.maker.batch(block)).transpose()?;
        if let Some(group) = self.filling.in_turn(ticket, out.flow(), |group| Ok(group.add(batch, ticket.end)))? {
            self.write(group).map_err(|error| cannot_write(&self.name, error))?;
        }
        // By now every other thread has ended, and so has written its groups.
        if ticket.end == End::Input {
            let writer = &mut lock(&self.file).writer;
            writer.finish().map_err(|error| cannot_write(&self.name, error))?;
            writer.inner_mut().finish()?;
        }
        Ok(())
    }
}
