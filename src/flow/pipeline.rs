//! Runs one source and the steps below it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{End, Failure, Flow, Source, Step, Stop, Ticket, Worker};
use crate::rows::Block;

/// Blocks nest one call deep for each stage, and a debug build's frames are large.
pub const THREAD_STACK_BYTES: usize = 16 << 20;

pub struct Pipeline<'a> {
    pub source: &'a dyn Source,
    /// The source's place in the script.
    pub script: Range<usize>,
    pub ports: Vec<Link<'a>>,
}

/// One output of a source or step, and the steps that read it.
pub struct Link<'a> {
    pub width: usize,
    pub rows: &'a AtomicU64,
    pub readers: Vec<Node<'a>>,
}

pub struct Node<'a> {
    pub step: &'a dyn Step,
    /// The stage's place in the script.
    pub script: Range<usize>,
    pub ports: Vec<Link<'a>>,
}

/// Where one thread's source or worker pushes its rows.
pub struct Outlet<'a> {
    flow: &'a Flow,
    ports: Vec<(&'a Link<'a>, Vec<Reader<'a>>)>,
    /// The number being pushed, or last pushed.
    ticket: Option<u64>,
    stopped: bool,
}

struct Reader<'a> {
    node: &'a Node<'a>,
    worker: Box<dyn Worker + 'a>,
    out: Outlet<'a>,
    failed: bool,
}

impl<'a> Outlet<'a> {
    fn new(flow: &'a Flow, ports: &'a [Link<'a>]) -> Self {
        let reader = |node: &'a Node<'a>| Reader {
            node,
            worker: node.step.worker(),
            out: Self::new(flow, &node.ports),
            failed: false,
        };
        let ports = ports.iter().map(|link| (link, link.readers.iter().map(reader).collect())).collect();
        Self { flow, ports, ticket: None, stopped: false }
    }

    pub fn flow(&self) -> &'a Flow {
        self.flow
    }

    pub fn ports(&self) -> usize {
        self.ports.len()
    }

    /// Gives `block` to every reader of a port. One that fails does not keep it from the others, since they may fail on
    /// an earlier row.
    pub fn push(&mut self, port: usize, ticket: Ticket, block: Block<'_>) {
        self.ticket = Some(ticket.number);
        let (link, readers) = &mut self.ports[port];
        link.rows.fetch_add(block.len() as u64, Relaxed);
        for reader in readers.iter_mut().filter(|reader| !reader.failed) {
            if let Err(stop) = reader.worker.push(ticket, block, &mut reader.out) {
                reader.failed = true;
                record(self.flow, ticket.number, stop, &reader.node.script);
            }
            self.stopped |= reader.failed || reader.out.stopped;
        }
        self.stopped |= self.flow.is_unwanted(ticket.number);
    }

    /// Passes the ticket on with no rows.
    pub fn push_nothing(&mut self, port: usize, ticket: Ticket) {
        self.push(port, ticket, Block::empty(self.ports[port].0.width));
    }

    /// Fails once more rows are of no use. Ask between blocks, after pushing to every port.
    pub fn check(&self) -> Result<(), Stop> {
        if self.stopped { Err(Stop::Cancelled) } else { Ok(()) }
    }
}

fn record(flow: &Flow, ticket: u64, stop: Stop, script: &Range<usize>) {
    if let Stop::Failed(failure) = stop {
        flow.fail(ticket, Failure { script: failure.script.clone().or(Some(script.clone())), ..*failure });
    }
}

impl Pipeline<'_> {
    /// Runs until the source is used up. Of several failures it gives the one that a single thread would meet first.
    pub fn run(&self, flow: &Flow) -> Result<(), Stop> {
        let tickets = AtomicU64::new(0);
        let produce = || {
            let _guard = CancelOnPanic(flow);
            let mut out = Outlet::new(flow, &self.ports);
            if let Err(stop) = self.source.produce(&mut out) {
                record(flow, out.ticket.unwrap_or(0), stop, &self.script);
            }
            tickets.fetch_max(out.ticket.map_or(0, |last| last + 1), Relaxed);
            out
        };
        let mut out = std::thread::scope(|scope| {
            for _ in 1..flow.resources.threads.min(self.source.useful_threads()) {
                // With fewer threads than asked for, the result is the same.
                let _ =
                    std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn_scoped(scope, || drop(produce()));
            }
            produce()
        });

        let last = Ticket { number: tickets.into_inner(), end: End::Input };
        if !flow.is_unwanted(u64::MAX - 1) {
            (0..out.ports()).for_each(|port| out.push_nothing(port, last));
        }
        match flow.take_failure() {
            Some(failure) => Err(failure.into()),
            None if flow.is_unwanted(last.number) => Err(Stop::Cancelled),
            None => Ok(()),
        }
    }
}

/// Keeps the other threads from waiting for a turn that will never be passed on.
struct CancelOnPanic<'a>(&'a Flow);

impl Drop for CancelOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.cancel();
        }
    }
}
