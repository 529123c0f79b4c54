//! A queue of packed rows that stays in memory up to a budget, and goes to disk beyond it.
//!
//! Rows are packed onto its tail, and come back in chunks of whole rows: once through [`Spool::pop`], or any number of
//! times, on any thread, through [`Spool::chunk`].

use std::collections::VecDeque;
use std::ops::Range;

use super::Failure;
use super::{SpillFile, packed_text};

#[derive(Debug)]
pub struct Spool {
    chunks: VecDeque<Chunk>,
    tail: Vec<u8>,
    chunk_bytes: usize,
    /// What is left of the budget.
    memory: usize,
    file: SpillFile,
}

#[derive(Debug)]
enum Chunk {
    Held(Vec<u8>),
    Spilled(Range<u64>),
}

impl Spool {
    /// A chunk has about `chunk_bytes`. The tail does not count against `memory`.
    pub fn new(memory: usize, chunk_bytes: usize) -> Self {
        Self { chunks: VecDeque::new(), tail: Vec::new(), chunk_bytes, memory, file: SpillFile::default() }
    }

    /// Where new rows are packed. Those added since the last `settle` or `pop` can be taken back by cutting it short.
    #[inline]
    pub fn tail(&mut self) -> &mut Vec<u8> {
        &mut self.tail
    }

    /// Makes a chunk of the tail if it has grown large enough. Call it between rows.
    #[inline]
    pub fn settle(&mut self) -> Result<(), Failure> {
        if self.tail.len() < self.chunk_bytes.max(1) { Ok(()) } else { self.seal() }
    }

    fn seal(&mut self) -> Result<(), Failure> {
        self.chunks.push_back(if let Some(left) = self.memory.checked_sub(self.tail.len()) {
            self.memory = left;
            Chunk::Held(self.tail.clone())
        } else {
            let start = self.file.reserve(self.tail.len());
            self.file.write_at(start, &self.tail)?;
            Chunk::Spilled(start..start + self.tail.len() as u64)
        });
        self.tail.clear();
        Ok(())
    }

    /// How many chunks there are. The tail is the last, unless it is empty.
    pub fn chunks(&self) -> usize {
        self.chunks.len() + usize::from(!self.tail.is_empty())
    }

    /// The rows of one chunk. `buffer` is used if they are on disk.
    pub fn chunk<'a>(&'a self, index: usize, buffer: &'a mut Vec<u8>) -> Result<&'a str, Failure> {
        packed_text(match self.chunks.get(index) {
            Some(Chunk::Held(bytes)) => bytes,
            Some(Chunk::Spilled(range)) => {
                buffer.clear();
                self.file.read(range.clone(), buffer)?;
                buffer
            }
            None => &self.tail,
        })
    }

    /// Removes the oldest chunk and appends its rows to `out`. An empty spool appends nothing.
    pub fn pop(&mut self, out: &mut String) -> Result<(), Failure> {
        out.push_str(self.chunk(0, &mut Vec::new())?);
        match self.chunks.pop_front() {
            Some(Chunk::Held(bytes)) => self.memory += bytes.len(),
            Some(Chunk::Spilled(_)) => {}
            None => self.tail.clear(),
        }
        if self.chunks.is_empty() {
            self.file.clear();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_leave_in_the_order_they_came_wherever_they_waited() {
        for memory in [0, 20, usize::MAX] {
            let mut spool = Spool::new(memory, 8);
            let (mut pushed, mut popped) = (String::new(), String::new());
            for number in 0..200 {
                let row = format!("{number}é,");
                spool.tail().extend_from_slice(row.as_bytes());
                spool.settle().unwrap();
                pushed += &row;
                if number % 50 > 20 {
                    spool.pop(&mut popped).unwrap();
                }
            }
            while spool.chunks() > 0 {
                spool.pop(&mut popped).unwrap();
            }
            assert_eq!(popped, pushed);
            assert_eq!(spool.memory, memory);
        }
    }
}
