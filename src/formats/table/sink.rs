//! The step that writes a link to a table: any thread encodes a block, and the blocks are written in order.

use crate::flow::{End, Failure, Outlet, Step, Stop, Ticket, Turn, Worker};
use crate::formats::TargetSpec;
use crate::rows::{Block, Origin};
use crate::value::{Cell, Column, Type, spell};

/// A column that is written, and its place in a row.
#[derive(Clone, Debug)]
pub struct Written {
    pub column: Column,
    pub position: usize,
}

impl Written {
    pub fn all(spec: &TargetSpec<'_>, cells: &[usize]) -> Vec<Self> {
        let written = |((column, _), &position): (&(Column, _), _)| Self { column: column.clone(), position };
        spec.columns.iter().zip(cells).map(written).collect()
    }

    /// The row's value, or `None` for NULL. No table has a place for DataStage's invalid date.
    #[inline(always)]
    pub fn value(&self, row: &[Cell]) -> Result<Option<Cell>, Failure> {
        match row[self.position] {
            Cell::INVALID => Err(self.invalid_date(row)),
            cell => Ok(Some(cell).filter(|cell| !cell.is_null())),
        }
    }

    #[cold]
    pub fn invalid_date(&self, row: &[Cell]) -> Failure {
        let failure = self.refuse(row, "an invalid date or time cannot be written to a table");
        failure.help("test the value with IsValid, and put NULL in its place")
    }

    #[cold]
    pub fn refuse(&self, row: &[Cell], message: impl Into<String>) -> Failure {
        Failure::new(message).at(Origin::of(row[0])).in_column(&self.column.name)
    }

    /// The Double that is written as this Float or Double is. `format` has neither NaN nor infinity.
    pub fn finite(&self, row: &[Cell], format: &str) -> Result<f64, Failure> {
        let (ty, cell) = (self.column.ty, row[self.position]);
        match cell.double() {
            value if !value.is_finite() => {
                Err(self.refuse(row, format!("{format} cannot hold {}", spell::describe(ty, cell, ""))))
            }
            value if ty == Type::Float => Ok(zmij::Buffer::new().format_finite(value as f32).parse().unwrap_or(value)),
            value => Ok(value),
        }
    }
}

/// Turns rows into bytes, on any thread.
pub trait Encoder: Sync {
    fn encode(&self, block: Block<'_>, out: &mut Vec<u8>) -> Result<(), Failure>;
}

/// For a sink that takes the rows themselves.
impl Encoder for () {
    fn encode(&self, _: Block<'_>, _: &mut Vec<u8>) -> Result<(), Failure> {
        Ok(())
    }
}

/// Takes a link's blocks one at a time, in order.
pub trait Sink: Send {
    fn write(&mut self, block: Block<'_>, encoded: &[u8]) -> Result<(), Failure>;

    fn finish(&mut self) -> Result<(), Failure>;
}

pub fn step(encoder: impl Encoder + 'static, sink: impl Sink + 'static) -> Box<dyn Step> {
    Box::new(Writing { encoder: Box::new(encoder), sink: Turn::new(Box::new(sink)) })
}

struct Writing {
    encoder: Box<dyn Encoder>,
    sink: Turn<Box<dyn Sink>>,
}

impl Step for Writing {
    fn worker(&self) -> Box<dyn Worker + '_> {
        Box::new(Writer { step: self, encoded: Vec::new() })
    }
}

struct Writer<'a> {
    step: &'a Writing,
    encoded: Vec<u8>,
}

impl Worker for Writer<'_> {
    fn push(&mut self, ticket: Ticket, block: Block<'_>, out: &mut Outlet<'_>) -> Result<(), Stop> {
        self.encoded.clear();
        self.step.encoder.encode(block, &mut self.encoded)?;
        self.step.sink.in_turn(ticket, out.flow(), |sink| {
            if !block.is_empty() {
                sink.write(block, &self.encoded)?;
            }
            if ticket.end == End::Input { Ok(sink.finish()?) } else { Ok(()) }
        })
    }
}
