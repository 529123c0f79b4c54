"""Runs a job on Spark. Spark partitions and sorts, and each partition goes through the same engine as `xfm run`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import accumulate
from os import PathLike
from typing import Any

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema

from . import _native
from ._errors import UsageError
from ._job import Job
from ._partition import KEY, ORDER, PARTITION, POSITION, ROW_BITS, Task, column_name
from ._results import ByLink
from ._settings import Data, Param, settings

__all__ = ["Result", "run"]


class Result(ByLink[DataFrame]):
    """A DataFrame for each output link. `partition_by` has the columns that were hashed."""

    def __init__(self, frames: Mapping[str, DataFrame], partition_by: list[str], cached: list[DataFrame]) -> None:
        super().__init__(frames)
        self.partition_by = partition_by
        self._cached = cached

    def unpersist(self) -> None:
        """Frees what Spark keeps so that all the links come from one pass."""
        for frame in reversed(self._cached):
            frame.unpersist()


def run(
    job: Job,
    inputs: Mapping[str, DataFrame | Data] | DataFrame,
    *,
    partition_by: Sequence[str] | str | None = None,
    partitions: int | None = None,
    params: Mapping[str, Param] | None = None,
    now: datetime | str | None = None,
    memory: int = 512 << 20,
) -> Result:
    """Gives a DataFrame for each output link, or raises `ScriptError` if the job cannot run by partition.

    Args:
        inputs: One source's DataFrame stays in partitions. Every partition gets all of any other input: the DataFrame
            of a lookup's reference, a local table, or a path that every executor can read.
        partition_by: The columns whose rows belong together, or [] to keep the DataFrame's partitions. By default they
            are the script's own group keys.
        partitions: How many to make; by default `spark.sql.shuffle.partitions`. With 1, any job can run.
        params: The parameters' values.
        now: The clock of every partition; by default the time of this call.
        memory: The bytes of rows that a sort, join or group holds in each task before it spills to disk.
    """
    if isinstance(inputs, DataFrame):
        if len(job.sources) != 1:
            raise UsageError(f"error: the job has {len(job.sources)} sources: give inputs as {{link: DataFrame}}")
        inputs = {job.sources[0]: inputs}
    if partitions is not None and partitions < 1:
        raise UsageError("error: there must be at least one partition")
    partition_by = [partition_by] if isinstance(partition_by, str) else partition_by
    frames = {link: _plain(data) for link, data in inputs.items() if isinstance(data, DataFrame)}
    local = {link: data for link, data in inputs.items() if not isinstance(data, DataFrame)}
    shared = settings(local, {"params": params or {}, "now": now or datetime.now(), "memory": memory, "threads": 1})
    shared.inputs = [
        (link, data if isinstance(data, str | PathLike) else pa.table(data)) for link, data in shared.inputs
    ]

    schemas = {link: _arrow_schema(frame) for link, frame in frames.items()}
    plan = job._compiled.partitioning(shared, list(schemas.items()), partition_by, partitions == 1)
    source = next(link for link in frames if link.lower() == plan.source().lower())
    frame, schema = frames.pop(source), schemas[source]
    shared.inputs += [(link, reference.toArrow()) for link, reference in frames.items()]

    if plan.key_columns() and partitions is None:
        partitions = int(frame.sparkSession.conf.get("spark.sql.shuffle.partitions") or 200)
    task = Task(job, shared, source, schema, partition_by, partitions, plan.outputs())
    needed = sorted({*plan.columns(), *plan.key_columns(), *(column for column, _, _ in plan.order())})
    rows = frame.toDF(*map(column_name, range(len(schema))))
    rows = rows.select(*map(column_name, needed), F.monotonically_increasing_id().alias(POSITION))
    cached = []
    if plan.needs_lines():
        # Counting and running must see the same partitions.
        cached.append(rows.persist())
        task = replace(task, first_lines=_first_lines(rows))
    rows = _arranged(rows, plan, task)
    if partitions is None and partition_by is not None:
        task = replace(task, partitions=rows.rdd.getNumPartitions())

    def run_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        return task.run(batches, context.partitionId() if context else 0)

    rows = rows.select(*map(column_name, needed), *[POSITION][: plan.needs_lines()], _partition_number())
    result = rows.mapInArrow(run_partition, from_arrow_schema(task.result_schema(), prefer_timestamp_ntz=True))
    links, keys = [link for link, _, _ in task.outputs], [schema.names[key] for key in plan.key_columns()]
    if len(links) == 1:
        return Result({links[0]: result}, keys, cached)
    cached.append(result.persist())
    return Result({link: _link(result, column_name(index)) for index, link in enumerate(links)}, keys, cached)


def _plain(frame: DataFrame) -> DataFrame:
    """A timestamp becomes the time that the session shows for it, and text loses its collation."""

    def is_special(ty: T.DataType) -> bool:
        return isinstance(ty, T.TimestampType) or (isinstance(ty, T.StringType) and ty != T.StringType())

    def plain(column: Column, ty: T.DataType) -> Column:
        return column.cast(T.TimestampNTZType()) if ty == T.TimestampType() else F.collate(column, "UTF8_BINARY")

    # Each expression costs several calls to the JVM, so the other columns get none.
    types = {column_name(index): field.dataType for index, field in enumerate(frame.schema)}
    changed = {name: plain(F.col(name), ty) for name, ty in types.items() if is_special(ty)}
    return frame.toDF(*types).withColumns(changed).toDF(*frame.columns) if changed else frame


def _arrow_schema(frame: DataFrame) -> pa.Schema:
    """Any column may be sent as NULLs."""
    return pa.schema((field.name, field.type) for field in frame.limit(0).toArrow().schema)


def _first_lines(rows: DataFrame) -> dict[int, int]:
    """The line of each partition's first row, as if all the rows stood under one header."""
    counts: dict[int, Any] = dict(sorted(rows.groupBy(F.shiftright(POSITION, ROW_BITS)).count().collect()))
    return dict(zip(counts, accumulate(counts.values(), initial=2), strict=False))


def _arranged(rows: DataFrame, plan: _native.Partitioning, task: Task) -> DataFrame:
    """The rows in their partitions, and in order."""
    keys, order = [column_name(key) for key in plan.key_columns()], [_sort_key(*key) for key in plan.order()]
    if not plan.keys_are_plain():
        with_keys = T.StructType([*rows.schema, *(T.StructField(name, T.BinaryType()) for name in (KEY, ORDER))])
        rows = rows.mapInArrow(task.add_keys, with_keys)
        keys, order = [KEY] if keys else [], [F.col(ORDER)]
    if task.partitions is not None:
        rows = rows.repartition(task.partitions, *keys)
    return rows.sortWithinPartitions(*order, POSITION) if order or task.partitions is not None else rows


def _sort_key(index: int, descending: bool, nulls_first: bool) -> Column:
    column = F.col(column_name(index))
    if descending:
        return column.desc_nulls_first() if nulls_first else column.desc_nulls_last()
    return column.asc_nulls_first() if nulls_first else column.asc_nulls_last()


def _partition_number() -> Column:
    return F.spark_partition_id().alias(PARTITION)


def _link(result: DataFrame, struct: str) -> DataFrame:
    return result.where(F.col(struct).isNotNull()).select(f"{struct}.*")
