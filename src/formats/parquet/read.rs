//! Reads the columns that a job needs, each through a reader of its own, a page at a time.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex};

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampMicrosecondType;
use arrow_schema::{DataType, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ProjectionMask};
use parquet::basic::Type as PhysicalType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{ChunkReader, Length};

use crate::flow::{Failure, Flow, lock};
use crate::formats::arrow::{self, Batches};
use crate::formats::table::source::{Declared, Table};
use crate::options::Options;

/// About how much is decoded at once.
const BATCH_BYTES: usize = 4 << 20;
const MOST_BATCH_ROWS: usize = 16_384;
/// Past this, a reader takes several columns, so that a wide file does not start thousands.
const MOST_READERS: usize = 64;

pub fn open(path: &Path, _: &Options, _: Option<&Declared>) -> Result<Table, Failure> {
    let name = path.display().to_string();
    let cannot = |error: &dyn std::fmt::Display| Failure::cannot(format_args!("read {name}"), error);
    let file = SharedFile::open(path).map_err(|error| cannot(&error))?;
    // Views point into a page, so a long text that a dictionary repeats is not copied for each row.
    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_arrow_string_type(Some(ArrowStringType::Utf8View))
        .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
    let metadata = ArrowReaderMetadata::load(&file, options).map_err(|error| cannot(&error))?;
    let (columns, shown) = (arrow::columns(metadata.schema()), name.clone());
    let start = Box::new(move |fields: Vec<usize>, _: &Flow| {
        let streams = widen_timestamps(&file, &metadata, &fields)
            .and_then(|metadata| readers(&file, &metadata, &fields))
            .map_err(|error| Failure::cannot(format_args!("read {shown}"), error))?;
        let row_bytes = file.size as f64 / metadata.metadata().file_metadata().num_rows().max(1) as f64;
        Ok(arrow::feed(shown, fields, streams, row_bytes))
    });
    Ok(Table { name, columns, start })
}

/// Spark's and Hive's INT96 timestamps are read as nanoseconds, which wrap around outside the years 1677 to 2262. A
/// column that has such a value, as 9999-12-31 is, is read as microseconds instead.
fn widen_timestamps(
    file: &SharedFile,
    metadata: &ArrowReaderMetadata,
    fields: &[usize],
) -> ParquetResult<ArrowReaderMetadata> {
    let (mut metadata, stored) = (metadata.clone(), metadata.parquet_schema().root_schema().get_fields());
    let is_int96 =
        |&&field: &&usize| stored[field].is_primitive() && stored[field].get_physical_type() == PhysicalType::INT96;
    for &field in fields.iter().filter(is_int96) {
        let mut columns = metadata.schema().fields().to_vec();
        let micros = DataType::Timestamp(TimeUnit::Microsecond, None);
        columns[field] = Arc::new(columns[field].as_ref().clone().with_data_type(micros));
        let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(columns)));
        let widened = ArrowReaderMetadata::try_new(metadata.metadata().clone(), options)?;
        for batch in readers(file, &widened, &[field])?.into_iter().flatten() {
            let batch = batch?;
            let values = batch.column(0).as_primitive::<TimestampMicrosecondType>();
            if values.iter().flatten().any(|micros| micros.unsigned_abs() >= i64::MAX as u64 / 1000) {
                metadata = widened;
                break;
            }
        }
    }
    Ok(metadata)
}

fn readers(file: &SharedFile, metadata: &ArrowReaderMetadata, fields: &[usize]) -> ParquetResult<Vec<Batches>> {
    let groups = metadata.metadata().row_groups().iter();
    let stored_row_bytes = groups.map(|group| group.total_byte_size() / group.num_rows().max(1)).max().unwrap_or(0);
    let row_bytes = usize::try_from(stored_row_bytes).unwrap_or(0).max(fields.len() * size_of::<u128>()).max(1);
    let reader = |fields: &[usize]| {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone())
            .with_projection(ProjectionMask::roots(metadata.parquet_schema(), fields.iter().copied()))
            .with_batch_size((BATCH_BYTES / row_bytes).clamp(1, MOST_BATCH_ROWS));
        Ok(Box::new(builder.build()?) as Batches)
    };
    // With no column, one reader still counts the rows.
    let shares = fields.chunks(fields.len().div_ceil(MOST_READERS).max(1));
    shares.chain(fields.is_empty().then_some(fields)).map(reader).collect()
}

/// An open file that many readers use at once, each at its own place.
#[derive(Clone)]
struct SharedFile {
    file: Arc<Mutex<File>>,
    size: u64,
    position: u64,
}

impl SharedFile {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { size: file.metadata()?.len(), file: Arc::new(Mutex::new(file)), position: 0 })
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.position))?;
        file.read(buffer).inspect(|&bytes| self.position += bytes as u64)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Self>;

    fn get_read(&self, position: u64) -> ParquetResult<Self::T> {
        Ok(BufReader::new(Self { position, ..self.clone() }))
    }

    fn get_bytes(&self, position: u64, length: usize) -> ParquetResult<Bytes> {
        if position.saturating_add(length as u64) > self.size {
            return Err(ParquetError::EOF("the file is shorter than its footer says".into()));
        }
        let mut bytes = vec![0; length];
        Self { position, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
