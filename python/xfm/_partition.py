"""What runs on a Spark executor: one partition through the job. It needs only Arrow."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import pyarrow as pa

from . import _native
from ._job import Job
from ._results import Stream
from ._settings import Settings

# Spark is given columns by number, so that no name in the data needs quoting or can meet these.
POSITION, PARTITION, KEY, ORDER = "position", "partition", "key", "order"
ROW_BITS = 33  # `monotonically_increasing_id` has the partition's number above the row's
BATCH_PIECES = 8

# The types that Spark lacks, and those that hold their values.
STAND_INS = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.time64("us"): pa.string(),
}


def column_name(index: int) -> str:
    return f"_{index}"


def for_spark(schema: pa.Schema) -> pa.Schema:
    return pa.schema((field.name, STAND_INS.get(field.type, field.type)) for field in schema)


@dataclass
class Task:
    """All that an executor needs. Spark pickles it."""

    job: Job
    settings: Settings  # with every input but the one that is in partitions
    source: str
    schema: pa.Schema  # of that source
    partition_by: Sequence[str] | None
    partitions: int | None  # unknown if it cannot matter
    outputs: list[tuple[str, pa.Schema, bool]]  # as `Partitioning.outputs`
    first_lines: dict[int, int] | None = None  # by the input's own partition, if lines are needed

    def result_schema(self) -> pa.Schema:
        """The only link's columns, or else a struct for each link, of which a row has one."""
        schemas = [for_spark(schema) for _, schema, _ in self.outputs]
        if len(schemas) == 1:
            return schemas[0]
        return pa.schema((column_name(index), pa.struct(schema)) for index, schema in enumerate(schemas))

    def add_keys(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Adds the bytes to hash and to sort by, for keys that Spark would compare differently."""
        source = [(self.source, self.schema)]
        plan = self.job._compiled.partitioning(self.settings, source, self.partition_by, self.partitions == 1)
        for batch in batches:
            key, order = plan.encode(pa.record_batch(self._source_columns(batch), schema=self.schema))
            yield batch.append_column(KEY, key).append_column(ORDER, order)

    def run(self, batches: Iterable[pa.RecordBatch], task_number: int) -> Iterator[pa.RecordBatch]:
        rest = (batch for batch in batches if batch.num_rows)
        first = next(rest, None)
        # A later `union` or `coalesce` renumbers the tasks, but not this column.
        number = task_number if first is None else first[PARTITION][0].as_py()
        if first is None and number > 0:
            return
        schema = self.schema.append(pa.field("line", pa.int64()))
        rows = (
            pa.record_batch([*self._source_columns(batch), self._lines(batch)], schema=schema)
            for batch in chain([] if first is None else [first], rest)
        )
        settings = replace(
            self.settings,
            inputs=[*self.settings.inputs, (self.source, pa.RecordBatchReader.from_batches(schema, rows))],
            numbered=self.source,
            partition=(number, self.partitions or number + 1),
        )
        yield from self._results(self.job._compiled.stream(settings), keeps_repeated=number == 0)

    def _source_columns(self, batch: pa.RecordBatch) -> list[pa.Array]:
        """Spark sends only those that the job looks at."""
        sent = dict(zip(batch.schema.names, batch.columns, strict=True))
        names = map(column_name, range(len(self.schema)))
        types = self.schema.types
        return [sent[name] if name in sent else pa.nulls(len(batch), ty) for name, ty in zip(names, types, strict=True)]

    def _lines(self, batch: pa.RecordBatch) -> pa.Array:
        if self.first_lines is None:
            return pa.nulls(len(batch), pa.int64())
        import pyarrow.compute as pc

        firsts = pa.array([self.first_lines.get(index) for index in range(max(self.first_lines) + 1)], pa.int64())
        position = batch[POSITION]
        return pc.add(firsts.take(pc.shift_right(position, ROW_BITS)), pc.bit_wise_and(position, 2**ROW_BITS - 1))

    def _results(self, run: _native.Stream, keeps_repeated: bool) -> Iterator[pa.RecordBatch]:
        schema = self.result_schema()
        places = {
            link: index for index, (link, _, repeated) in enumerate(self.outputs) if keeps_repeated or not repeated
        }

        def packed(link: str, pieces: list[pa.RecordBatch]) -> pa.RecordBatch:
            rows = pa.concat_batches(pieces)
            rows = rows.cast(for_spark(rows.schema))
            if len(self.outputs) == 1:
                return rows
            columns = [pa.nulls(len(rows), ty) for ty in schema.types]
            columns[places[link]] = rows.to_struct_array()
            return pa.record_batch(columns, schema=schema)

        waiting: dict[str, list[pa.RecordBatch]] = {}
        with Stream(run) as stream:
            for link, batch in stream:
                if link in places:
                    pieces = waiting.setdefault(link, [])
                    pieces.append(batch)
                    # xfm's batches are sized for a processor's cache, and Spark pays for each one.
                    if len(pieces) >= BATCH_PIECES:
                        yield packed(link, waiting.pop(link))
        yield from (packed(link, pieces) for link, pieces in waiting.items())
