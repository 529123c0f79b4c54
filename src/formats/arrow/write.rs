//! Makes a record batch of each block of a link.

use std::hint::select_unpredictable;
use std::sync::Arc;

use arrow_array::builder::BinaryBuilder;
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, RecordBatch, RecordBatchOptions, StringArray,
    types as arrow,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef, TimeUnit};

use crate::flow::{Failure, Outlet, Step, Stop, Ticket, Turn, Worker};
use crate::formats::csv::pen::joined;
use crate::formats::table::datum::bytes_of_hex;
use crate::formats::table::sink::Written;
use crate::rows::Block;
use crate::value::{Cell, IntType, Type};

pub struct BatchMaker {
    columns: Vec<Written>,
    schema: SchemaRef,
}

impl BatchMaker {
    pub fn new(columns: Vec<Written>) -> Self {
        let field = |Written { column, .. }: &Written| Field::new(&column.name, data_type(column.ty), column.nullable);
        Self { schema: Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>())), columns }
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn batch(&self, block: Block<'_>) -> Result<RecordBatch, Failure> {
        let dates: Vec<_> = self.columns.iter().filter(|written| written.column.ty.is_temporal()).collect();
        block.rows().try_for_each(|row| dates.iter().try_for_each(|written| written.value(row).map(drop)))?;
        let array = |(written, field): (&Written, &Arc<Field>)| {
            Cells { block, position: written.position }.array(field.data_type())
        };
        let arrays: Result<_, _> = self.columns.iter().zip(self.schema.fields()).map(array).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(block.len()));
        arrays
            .and_then(|arrays| RecordBatch::try_new_with_options(self.schema(), arrays, &options))
            .map_err(|error| Failure::cannot("make a record batch", error))
    }
}

fn data_type(ty: Type) -> DataType {
    match ty {
        Type::Int(IntType::Bit) => DataType::Boolean,
        Type::Int(IntType::I8) => DataType::Int8,
        Type::Int(IntType::I16) => DataType::Int16,
        Type::Int(IntType::I32) => DataType::Int32,
        Type::Int(IntType::I64) => DataType::Int64,
        Type::Int(IntType::U8) => DataType::UInt8,
        Type::Int(IntType::U16) => DataType::UInt16,
        Type::Int(IntType::U32) => DataType::UInt32,
        Type::Int(IntType::U64) => DataType::UInt64,
        Type::Decimal(decimal) => DataType::Decimal128(decimal.digits().max(decimal.scale), decimal.scale as i8),
        Type::Float => DataType::Float32,
        Type::Double => DataType::Float64,
        Type::Char(_) | Type::VarChar(_) | Type::Null => DataType::Utf8,
        Type::Binary(_) => DataType::Binary,
        Type::Date => DataType::Date32,
        Type::Time(_) => DataType::Time64(TimeUnit::Microsecond),
        Type::Timestamp(_) => DataType::Timestamp(TimeUnit::Microsecond, None),
    }
}

/// One column of a block.
#[derive(Clone, Copy)]
struct Cells<'a> {
    block: Block<'a>,
    position: usize,
}

impl Cells<'_> {
    fn iter(self) -> impl ExactSizeIterator<Item = Cell> {
        self.block.rows().map(move |row| row[self.position])
    }

    fn bits(self, bit: impl Fn(Cell) -> bool) -> BooleanBuffer {
        let word = |cells: &[Cell]| {
            let rows = cells.chunks_exact(self.block.width).enumerate();
            rows.fold(0, |word, (index, row)| word | u64::from(bit(row[self.position])) << index).to_le()
        };
        let words: Vec<u64> = self.block.cells.chunks(64 * self.block.width).map(word).collect();
        BooleanBuffer::new(words.into(), 0, self.block.len())
    }

    fn nulls(self) -> Option<NullBuffer> {
        self.iter().any(Cell::is_null).then(|| NullBuffer::new(self.bits(|cell| !cell.is_null())))
    }

    fn array(self, data_type: &DataType) -> Result<ArrayRef, ArrowError> {
        Ok(match data_type {
            DataType::Boolean => Arc::new(BooleanArray::new(self.bits(Cell::is_true), self.nulls())),
            DataType::Int8 => self.primitive::<arrow::Int8Type>(data_type, |cell| cell.int() as i8),
            DataType::Int16 => self.primitive::<arrow::Int16Type>(data_type, |cell| cell.int() as i16),
            DataType::Int32 => self.primitive::<arrow::Int32Type>(data_type, |cell| cell.int() as i32),
            DataType::Int64 => self.primitive::<arrow::Int64Type>(data_type, Cell::int),
            DataType::UInt8 => self.primitive::<arrow::UInt8Type>(data_type, |cell| cell.int() as u8),
            DataType::UInt16 => self.primitive::<arrow::UInt16Type>(data_type, |cell| cell.int() as u16),
            DataType::UInt32 => self.primitive::<arrow::UInt32Type>(data_type, |cell| cell.int() as u32),
            DataType::UInt64 => self.primitive::<arrow::UInt64Type>(data_type, |cell| cell.int() as u64),
            DataType::Decimal128(..) => self.primitive::<arrow::Decimal128Type>(data_type, |cell| {
                select_unpredictable(cell.is_null(), 0, cell.exact())
            }),
            DataType::Float32 => self.primitive::<arrow::Float32Type>(data_type, |cell| cell.double() as f32),
            DataType::Float64 => self.primitive::<arrow::Float64Type>(data_type, Cell::double),
            DataType::Date32 => self.primitive::<arrow::Date32Type>(data_type, |cell| cell.int() as i32),
            DataType::Time64(_) => self.primitive::<arrow::Time64MicrosecondType>(data_type, Cell::int),
            DataType::Timestamp(..) => self.primitive::<arrow::TimestampMicrosecondType>(data_type, Cell::int),
            DataType::Binary => self.binary(),
            _ => self.text()?,
        })
    }

    fn primitive<T: ArrowPrimitiveType>(self, data_type: &DataType, native: impl Fn(Cell) -> T::Native) -> ArrayRef {
        let values: Vec<_> = self.iter().map(native).collect();
        Arc::new(PrimitiveArray::<T>::new(values.into(), self.nulls()).with_data_type(data_type.clone()))
    }

    fn text(self) -> Result<ArrayRef, ArrowError> {
        let first = self.iter().find(|cell| cell.text().len > 0).unwrap_or(Cell::EMPTY_TEXT);
        let (buffer, start) = (first.text().buffer, first.text().start as usize);
        // Text that came from an array, and has lost no row since, still lies in one piece.
        let (mut total, mut is_one_piece) = (0, true);
        let mut offsets = vec![0; self.block.len() + 1];
        for (offset, text) in offsets[1..].iter_mut().zip(self.iter().map(Cell::text)) {
            is_one_piece &= (text.len == 0) | ((text.buffer == buffer) & (text.start as usize == start + total));
            total += text.len as usize;
            *offset = total as i32;
        }
        i32::try_from(total).map_err(|_| ArrowError::OffsetOverflowError(total))?;
        let buffer_of = |cell: Cell| self.block.buffer_of(cell).as_bytes();
        let bytes = if is_one_piece {
            buffer_of(first)[start..start + total].to_vec()
        } else {
            joined(total, self.iter().map(|cell| (buffer_of(cell), cell.text().range())))
        };
        Ok(Arc::new(StringArray::try_new(OffsetBuffer::new(offsets.into()), bytes.into(), self.nulls())?))
    }

    fn binary(self) -> ArrayRef {
        let total = self.iter().map(|cell| cell.text().len as usize / 2).sum();
        let (mut builder, mut bytes) = (BinaryBuilder::with_capacity(self.block.len(), total), Vec::new());
        for cell in self.iter() {
            bytes.clear();
            bytes.extend(bytes_of_hex(self.block.text(cell)));
            builder.append_option((!cell.is_null()).then_some(&bytes));
        }
        Arc::new(builder.finish())
    }
}

type Receive<'a> = Box<dyn FnMut(RecordBatch) -> Result<(), Failure> + Send + 'a>;

/// The step that hands a link's rows to `receive`, in order, as batches of `maker`'s schema. None is empty.
pub fn step<'a>(
    maker: BatchMaker,
    receive: impl FnMut(RecordBatch) -> Result<(), Failure> + Send + 'a,
) -> Box<dyn Step + 'a> {
    Box::new(Batching { maker, receive: Turn::new(Box::new(receive)) })
}

struct Batching<'a> {
    maker: BatchMaker,
    receive: Turn<Receive<'a>>,
}

impl Step for Batching<'_> {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &Batching<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        let batch = (!block.is_empty()).then(|| self.maker.batch(block)).transpose()?;
        self.receive.in_turn(ticket, out.flow(), |receive| Ok(batch.map_or(Ok(()), receive)?))
    }
}
