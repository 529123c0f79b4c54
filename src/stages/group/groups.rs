//! The open groups: their aggregates, and the drafts of the rows that wait for them.

use super::TOO_LARGE;
use super::accumulate::{Accumulators, Batch, Member};
use super::{Keep, Plan, Take};
use crate::flow::Failure;
use crate::operations::{Aggregate, Frame, Function};
use crate::rows::{Block, BlockBuffer, OWN_TEXT, Origin, Spool};
use crate::stages::detour::{Detour, refuse};
use crate::value::{Cell, MAX_TEXT_BYTES};

/// Groups are numbered from 0 as they open.
pub struct Groups {
    len: usize,
    accumulators: Accumulators,
    drafts: Spool,
    /// The arrival of each group's latest row, if only that is kept.
    latest: Vec<u64>,
    /// The results of running and moving aggregates: all the members' for one, then for the next.
    results: BlockBuffer,
    draft: Vec<Cell>,
}

/// Rows for the groups.
#[derive(Clone, Copy)]
pub struct Arrivals<'a> {
    pub batch: Batch<'a>,
    /// If there is one, the rows' arrivals become their positions in the input, of which this is the block's first.
    pub first_position: Option<u64>,
    /// What these have made of the block. Then the members are only the first rows of its groups.
    pub twins: Option<&'a Accumulators>,
}

impl Plan {
    pub(super) fn accumulators(&self) -> Accumulators {
        Accumulators::new(&self.spec.aggregates, self.resources.divided(4))
    }

    fn spool(&self) -> Spool {
        Spool::new(self.resources.memory / 4, self.resources.block_bytes / 2)
    }

    /// Takes back the last row of `out` and fails for it, if one of its results is too large.
    #[inline]
    fn check_last_row(&self, out: &mut BlockBuffer, detour: Option<&Detour>) -> Result<(), Failure> {
        let start = out.cells.len() - self.spec.output.width();
        let mut cells = self.spec.takes.iter().zip(&out.cells[start + 1..]);
        let Some((&Take::Aggregate(index), _)) = cells.find(|(_, cell)| **cell == TOO_LARGE) else { return Ok(()) };
        let failure = too_large(&self.spec.aggregates[index]).at(Origin::of(out.cells[start]));
        out.cells.truncate(start);
        refuse(detour, failure)
    }

    /// Finishes a row that has passed its check.
    #[inline]
    fn finish_origin(&self, origin: &mut Cell) {
        if self.spec.keep == Keep::Summary {
            *origin = Origin { arrival: Origin::of(*origin).arrival, ..Origin::default() }.cell();
        }
    }
}

#[cold]
fn too_large(aggregate: &Aggregate) -> Failure {
    let failure = match aggregate.function {
        Function::Concat => {
            Failure::new(format!("the text of this row's group would pass the limit of {} MiB", MAX_TEXT_BYTES >> 20))
        }
        function => Failure::new(format!("the {} of this row's group is too large to compute", function.name()))
            .help(format!("its result is {}; give the argument a wider type, or use `AsDouble`", aggregate.result())),
    };
    failure.in_script(aggregate.script.clone())
}

impl Groups {
    pub fn new(plan: &Plan) -> Self {
        Self {
            len: 0,
            accumulators: plan.accumulators(),
            drafts: plan.spool(),
            latest: Vec::new(),
            results: BlockBuffer::default(),
            draft: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The memory that grows with the number of groups.
    pub fn bytes(&self) -> usize {
        self.accumulators.bytes() + size_of_val(&self.latest[..])
    }

    /// Rows that are complete at once are appended to `out`, whose text must start with the block's own.
    pub fn add(
        &mut self,
        plan: &Plan,
        arrivals: Arrivals<'_>,
        out: &mut BlockBuffer,
        detour: Option<&Detour>,
    ) -> Result<(), Failure> {
        let Arrivals { batch, first_position, twins } = arrivals;
        self.results.cells.clear();
        // The results' text goes straight to where their rows do.
        std::mem::swap(&mut self.results.text, &mut out.text);
        let added = match twins {
            Some(twins) => {
                self.accumulators.merge(twins, batch);
                Ok(())
            }
            None => self.accumulators.add(batch, &mut self.results),
        };
        std::mem::swap(&mut self.results.text, &mut out.text);
        added?;

        let keep = plan.spec.keep;
        self.latest.resize(if keep == Keep::Last { batch.groups } else { 0 }, 0);
        for (index, &Member { row, group }) in batch.members.iter().enumerate() {
            let is_first = group as usize == self.len;
            self.len += usize::from(is_first);
            if !is_first && matches!(keep, Keep::Summary | Keep::First) {
                continue;
            }
            let cells = batch.block.row(row as usize);
            let origin = first_position.map_or(cells[0], |first| Origin::arriving(cells[0], first + u64::from(row)));
            if !is_first && keep == Keep::Unique {
                refuse(detour, repeated_key(plan, &batch.block, cells).at(Origin::of(origin)))?;
                continue;
            }
            let draft = if plan.is_immediate { &mut out.cells } else { &mut self.draft };
            let start = draft.len();
            draft.push(origin);
            draft.extend(plan.spec.takes.iter().map(|take| {
                match *take {
                    Take::Input(position) => cells[position],
                    Take::Aggregate(aggregate) => plan.result_columns[aggregate]
                        .map_or(Cell::NULL, |column| self.results.cells[column * batch.members.len() + index]),
                }
            }));
            if plan.is_immediate {
                plan.finish_origin(&mut out.cells[start]);
                plan.check_last_row(out, detour)?;
            } else {
                self.hold(plan, group, Block { own_text: &out.text, ..batch.block })?;
            }
        }
        Ok(())
    }

    /// Moves the draft to the spool. `text` has the buffers that it points into.
    #[inline]
    fn hold(&mut self, plan: &Plan, group: u32, text: Block<'_>) -> Result<(), Failure> {
        if let Some(latest) = self.latest.get_mut(group as usize) {
            *latest = Origin::of(self.draft[0]).arrival;
        }
        self.draft.push(Cell::from_int(group.into()));
        plan.draft.pack(&self.draft, |cell| text.text(cell), self.drafts.tail());
        self.draft.clear();
        self.drafts.settle()
    }

    /// Closes all the groups, and gives the number of chunks to [`complete`](Self::complete).
    pub fn finish(&mut self, plan: &Plan) -> Result<usize, Failure> {
        if self.len == 0 && plan.spec.keep == Keep::Summary && !plan.spec.input.has_key() {
            let batch = Batch { block: Block::empty(1), members: &[], groups: 1 };
            self.accumulators.add(batch, &mut self.results)?;
            self.draft.push(Origin::default().cell());
            self.draft.resize(plan.spec.output.width(), Cell::NULL);
            self.hold(plan, 0, batch.block)?;
        }
        self.accumulators.finish()?;
        Ok(self.drafts.chunks())
    }

    /// The packed drafts of one chunk. `buffer` is used if they are on disk.
    pub fn chunk<'a>(&'a self, index: usize, buffer: &'a mut Vec<u8>) -> Result<&'a str, Failure> {
        self.drafts.chunk(index, buffer)
    }

    /// Appends finished rows to `out` and gives the drafts that are left, which is none unless the results are very long
    /// text. `arrival` may give a group's rows a new one.
    pub fn complete<'d>(
        &self,
        plan: &Plan,
        drafts: &'d str,
        arrival: impl Fn(usize) -> Option<u64>,
        out: &mut BlockBuffer,
        detour: Option<&Detour>,
    ) -> Result<&'d str, Failure> {
        let base = out.text.len();
        out.text.push_str(drafts);
        let (mut at, end) = (base, out.text.len());
        while at < end && out.text.len() - end < MAX_TEXT_BYTES {
            let start = out.cells.len();
            at = plan.draft.unpack_at(out.text.as_bytes(), at, OWN_TEXT, &mut out.cells);
            let group = out.cells.pop().map_or(0, |group| group.int() as usize);
            let mut origin = out.cells[start];
            if self.latest.get(group).is_some_and(|&latest| latest != Origin::of(origin).arrival) {
                out.cells.truncate(start);
                continue;
            }
            origin = arrival(group).map_or(origin, |arrival| Origin::arriving(origin, arrival));
            out.cells[start] = origin;
            for (position, take) in (start + 1..).zip(&plan.spec.takes) {
                if let Take::Aggregate(index) = *take
                    && plan.spec.aggregates[index].frame == Frame::Whole
                {
                    out.cells[position] = self.accumulators.result(index, group, out);
                }
            }
            plan.check_last_row(out, detour)?;
            out.cells.get_mut(start).into_iter().for_each(|origin| plan.finish_origin(origin));
        }
        Ok(&drafts[at - base..])
    }

    pub fn clear(&mut self, plan: &Plan) {
        self.len = 0;
        self.accumulators.clear();
        self.latest.clear();
        self.drafts = plan.spool();
    }
}

#[cold]
fn repeated_key(plan: &Plan, block: &Block<'_>, row: &[Cell]) -> Failure {
    Failure::new(format!("an earlier row has {} too", plan.spec.input.describe(block, row)))
        .help("a delta needs one row for each key: add to the key, or put a `distinct` before it")
}
