//! What the VM hands to a built-in.

use std::any::Any;
use std::sync::Arc;

use super::Native;
use super::kinds::Parameter;
use crate::value::calendar::Timestamp;
use crate::value::excerpt::SLACK;
use crate::value::{Cell, Excerpt, Fault, TextRef, Type};

/// The buffers that text cells point into: the two of the input block, then the VM's own.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    pub input: &'a [&'a str; 2],
    /// Indexed by buffer number, so the first two are never used.
    pub buffers: &'a [String],
}

impl<'a> Texts<'a> {
    #[inline(always)]
    pub fn get(&self, cell: Cell) -> &'a str {
        self.excerpt(cell).text()
    }

    #[inline(always)]
    pub fn bytes(&self, cell: Cell) -> &'a [u8] {
        self.excerpt(cell).bytes()
    }

    #[inline(always)]
    pub fn excerpt(&self, cell: Cell) -> Excerpt<'a> {
        let TextRef { buffer, start, len } = cell.text();
        let buffer = self.input.get(buffer as usize).copied().unwrap_or_else(|| &self.buffers[buffer as usize]);
        Excerpt { buffer, start: start as usize, len: len as usize }
    }
}

/// What a machine keeps for its calls.
pub struct Workspace {
    /// By buffer number. The first two stand for the input block's, and the last is a spare.
    pub buffers: Vec<String>,
    /// By call site.
    pub memos: Vec<Box<[Memo]>>,
    pub environment: Environment,
}

/// The emptied buffer with this number, or else the spare one, and the texts below it.
///
/// An instruction is given its buffer after its operands have been given theirs, so those are all that it reads.
#[inline(always)]
pub fn split_buffers<'a>(
    buffers: &'a mut [String],
    buffer: u32,
    input: &'a [&'a str; 2],
) -> (Texts<'a>, &'a mut String) {
    let (buffers, rest) = buffers.split_at_mut((buffer as usize).min(buffers.len() - 1));
    rest[0].clear();
    (Texts { input, buffers }, &mut rest[0])
}

/// One place in a program that calls a built-in.
#[derive(Debug)]
pub struct CallSite {
    pub name: &'static str,
    pub native: &'static Native,
    /// Its place among the program's.
    pub index: usize,
    pub arguments: Box<[(u32, Type)]>,
    /// A bit for each argument that is a constant.
    pub constant: u32,
    /// The register that changes whenever the first argument may have. It holds 0 where the compiler cannot tell.
    pub epoch: u32,
    pub result: Type,
    pub buffer: u32,
}

/// Calls a built-in, and puts its result in the register with the given index.
pub type Entry = fn(&mut [Cell], usize, &CallSite, &mut Workspace, &[&str; 2]) -> Result<(), Fault>;

/// Makes the [`Entry`] for a function of a [`Call`]. Each has its own, so it prepares only what that function uses.
macro_rules! entry {
    ($body:expr) => {
        |registers, to, site, workspace, input| {
            let cell = $crate::functions::Call::new(registers, site, workspace, input).run($body)?;
            registers[to] = cell;
            Ok(())
        }
    };
}
pub(super) use entry;

/// What is fixed for a whole run.
pub struct RunFacts {
    pub now: Timestamp,
    pub partition: i64,
    pub partitions: i64,
    pub functions: super::Functions,
    /// Takes a line for the job's log.
    pub log: Box<dyn Fn(&str) + Send + Sync>,
}

/// What the functions of one transformer share.
pub struct Environment {
    pub run: Arc<RunFacts>,
    /// What `StatusCode()` gives.
    pub status: i64,
    /// The state of `Random`; `None` until it is seeded or used.
    pub random: Option<u64>,
    /// The last key that `NextSurrogateKey()` gave.
    pub surrogate_key: Option<i64>,
    pub observer: Option<Arc<dyn super::Observer>>,
}

impl Environment {
    pub fn new(run: Arc<RunFacts>) -> Self {
        Self { run, status: 0, random: None, surrogate_key: None, observer: None }
    }
}

/// What one parameter of one call site keeps from call to call.
#[derive(Default)]
pub struct Memo(Option<Box<dyn Any + Send>>);

impl Memo {
    #[inline]
    pub(super) fn get<T: Any + Send + Default>(&mut self) -> Result<&mut T, Fault> {
        let kept = self.0.get_or_insert_with(|| Box::new(T::default())).downcast_mut();
        kept.ok_or_else(|| Fault::invalid("a function's memory was of the wrong type"))
    }
}

/// One call of a built-in.
pub struct Call<'a> {
    pub registers: &'a [Cell],
    pub texts: Texts<'a>,
    /// The register and the type of each argument, defaults included.
    pub arguments: &'a [(u32, Type)],
    /// A bit for each argument, set if it is the same on every call.
    pub constant: u32,
    /// Changes whenever the first argument may have. It is 0 where the compiler cannot tell.
    pub epoch: u64,
    pub result: Type,
    /// Empty, for the text of the result.
    pub out: &'a mut String,
    pub out_buffer: u32,
    /// One for each parameter.
    pub memos: &'a mut [Memo],
    pub environment: &'a mut Environment,
}

/// Gives a function's parameters their values, from left to right.
pub struct Reader<'a> {
    pub(super) registers: &'a [Cell],
    pub(super) texts: Texts<'a>,
    pub(super) arguments: &'a [(u32, Type)],
    pub(super) position: usize,
    pub(super) constant: u32,
    pub(super) epoch: u64,
    pub(super) result: Type,
    pub(super) out: Option<&'a mut String>,
    pub(super) memos: std::slice::IterMut<'a, Memo>,
    pub(super) environment: Option<&'a mut Environment>,
    /// The first text argument, which a result is most often a part of, with the number of its buffer.
    pub(super) subject: Option<(u32, Excerpt<'a>)>,
}

/// What is needed to turn a function's result into a cell.
#[derive(Clone, Copy)]
pub struct Finisher<'a> {
    pub(super) result: Type,
    pub(super) subject: Option<(u32, Excerpt<'a>)>,
}

pub enum Finished {
    Cell(Cell),
    /// The result is what the function wrote to its `Out`.
    Built,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub(super) fn new(
        registers: &'a [Cell],
        site: &'a CallSite,
        workspace: &'a mut Workspace,
        input: &'a [&'a str; 2],
    ) -> Self {
        let (texts, out) = split_buffers(&mut workspace.buffers, site.buffer, input);
        Self {
            registers,
            texts,
            arguments: &site.arguments,
            constant: site.constant,
            epoch: registers.get(site.epoch as usize).map_or(0, |cell| cell.int() as u64),
            result: site.result,
            out,
            out_buffer: site.buffer,
            memos: workspace.memos.get_mut(site.index).map_or(&mut [], |memos| memos),
            environment: &mut workspace.environment,
        }
    }

    #[inline(always)]
    pub(super) fn run(mut self, body: impl FnOnce(&mut Self) -> Result<Cell, Fault>) -> Result<Cell, Fault> {
        body(&mut self)
    }

    #[inline(always)]
    pub fn reader(&mut self) -> Reader<'_> {
        Reader {
            registers: self.registers,
            texts: self.texts,
            arguments: self.arguments,
            position: 0,
            constant: self.constant,
            epoch: self.epoch,
            result: self.result,
            out: Some(self.out),
            memos: self.memos.iter_mut(),
            environment: Some(self.environment),
            subject: None,
        }
    }

    #[inline(always)]
    pub fn complete(&mut self, finished: Finished) -> Result<Cell, Fault> {
        match finished {
            Finished::Cell(cell) => Ok(cell),
            Finished::Built => {
                let len = self.out.len();
                Fault::check_text_size(len)?;
                self.out.push_str(SLACK);
                Ok(Cell::from_text(self.out_buffer, 0..len))
            }
        }
    }
}

impl<'a> Reader<'a> {
    /// The next parameter, or `None` if its argument is NULL.
    #[inline(always)]
    pub fn next<P: Parameter>(&mut self) -> Result<Option<P::Value<'a>>, Fault> {
        P::read(self)
    }

    /// The next argument, unless it is NULL.
    #[inline(always)]
    pub(super) fn cell(&mut self) -> Option<Cell> {
        let cell = self.registers[self.arguments[self.position].0 as usize];
        self.position += 1;
        (!cell.is_null()).then_some(cell)
    }

    #[inline(always)]
    pub fn finisher(&self) -> Finisher<'a> {
        Finisher { result: self.result, subject: self.subject }
    }
}
