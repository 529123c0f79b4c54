//! The first-in, first-out cache behind `SaveInputRecord` and `GetSavedInputRecord`.
//!
//! A row is saved by copying its cells. Only those still held when their block ends are packed with their text, into a
//! spool that goes to disk past the memory budget.

use super::machine::State;
use super::{Program, Reg};
use crate::flow::{Failure, Resources};
use crate::functions::Texts;
use crate::rows::{Layout, Origin, Packing, Spool};
use crate::value::{Cell, Fault, FaultKind};

pub struct RowCache {
    packing: Packing,
    width: usize,
    /// Rows of earlier blocks.
    older: Spool,
    /// How far the chunk of `older` in the buffer for restored rows has been read.
    chunk_read: usize,
    unpacked: Vec<Cell>,
    /// Rows of this block, and how many of their cells have been taken.
    recent: Vec<Cell>,
    recent_taken: usize,
    saved: i64,
    taken: i64,
    /// The `@INROWNUM` that the last restored row had, which a saved row keeps in place of its arrival.
    pub restored_row: Option<u64>,
}

/// What [`RowCache::roll_back`] returns to.
#[derive(Clone, Copy)]
pub struct Mark(i64);

impl RowCache {
    pub fn new(layout: &Layout, resources: Resources) -> Self {
        Self {
            packing: Packing::new(layout).keeping_arrival(),
            width: layout.width(),
            older: Spool::new(resources.memory, resources.block_bytes),
            chunk_read: 0,
            unpacked: Vec::new(),
            recent: Vec::new(),
            recent_taken: 0,
            saved: 0,
            taken: 0,
            restored_row: None,
        }
    }

    pub fn held(&self) -> i64 {
        self.saved - self.taken
    }

    pub fn mark(&self) -> Mark {
        Mark(self.saved)
    }

    /// Forgets what the current row saved.
    pub fn roll_back(&mut self, Mark(saved): Mark) {
        self.recent.truncate(self.recent.len() - (self.saved - saved) as usize * self.width);
        self.saved = saved;
    }

    /// Copies out the rows whose text is about to go away.
    pub fn end_block(&mut self, texts: Texts<'_>) -> Result<(), Failure> {
        for row in self.recent[self.recent_taken..].chunks_exact(self.width) {
            self.packing.pack(row, |cell| texts.get(cell), self.older.tail());
            self.older.settle()?;
        }
        self.recent.clear();
        self.recent_taken = 0;
        Ok(())
    }

    /// The oldest row. One from an earlier block has its text in `chunk`.
    #[inline(always)]
    fn oldest(&mut self, chunk: &mut String) -> Result<&[Cell], Fault> {
        if self.held() as usize * self.width > self.recent.len() - self.recent_taken {
            return self.oldest_packed(chunk);
        }
        self.recent_taken += self.width;
        Ok(&self.recent[self.recent_taken - self.width..self.recent_taken])
    }

    fn oldest_packed(&mut self, chunk: &mut String) -> Result<&[Cell], Fault> {
        if self.chunk_read == chunk.len() {
            chunk.clear();
            self.chunk_read = 0;
            self.older.pop(chunk).map_err(|failure| misuse(failure.message))?;
        }
        self.unpacked.clear();
        self.chunk_read =
            self.packing.unpack_at(chunk.as_bytes(), self.chunk_read, Program::RESTORED_ROWS, &mut self.unpacked);
        Ok(&self.unpacked)
    }
}

impl State {
    #[inline(never)]
    pub(super) fn save(&mut self, registers: &[Cell]) -> Result<Cell, Fault> {
        let Some(cache) = self.cache.as_mut().filter(|cache| cache.taken == 0) else { return Err(self.partly_read()) };
        let row = &registers[Reg::ROW.index()..][..cache.width];
        cache.recent.push(Origin::arriving(row[0], registers[Reg::IN_ROW_NUM].int() as u64));
        cache.recent.extend(row[1..].iter().copied());
        cache.saved += 1;
        self.accounted = true;
        Ok(Cell::from_int(cache.saved))
    }

    /// `free` says that the pass does not count against the loop's limit.
    #[inline(never)]
    pub(super) fn restore(&mut self, registers: &mut [Cell], free: bool) -> Result<Cell, Fault> {
        self.close_row(registers[Reg::ROW]);
        self.pass_limit += i64::from(free);
        let Some(cache) = self.cache.as_mut().filter(|cache| cache.held() > 0) else {
            return Err(misuse(
                "`GetSavedInputRecord` found the cache empty: the loop makes more passes than rows were saved",
            ));
        };
        let arrival = Origin::of(registers[Reg::ROW]).arrival;
        super::transform::load(registers, cache.oldest(&mut self.workspace.buffers[Program::RESTORED_ROWS as usize])?);
        cache.restored_row = Some(Origin::of(registers[Reg::ROW]).arrival);
        registers[Reg::ROW] = Origin::arriving(registers[Reg::ROW], arrival);
        cache.taken += 1;
        let place = cache.taken;
        if cache.held() == 0 {
            cache.recent.clear();
            (cache.saved, cache.taken, cache.recent_taken) = (0, 0, 0);
        }
        Ok(Cell::from_int(place))
    }

    #[cold]
    fn partly_read(&self) -> Fault {
        let left = self.cache.as_ref().map_or(0, RowCache::held);
        misuse(format!(
            "`SaveInputRecord` found the cache partly read: the loop must take every saved row, and left {left}"
        ))
    }
}

#[cold]
fn misuse(message: impl Into<String>) -> Fault {
    Fault::new(FaultKind::Fatal, message)
}
