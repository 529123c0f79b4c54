"""What a run gives: all its rows at once, or as they come."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

from . import _native
from ._errors import JobWarning, UsageError

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")


class ByLink(Mapping[str, T]):
    """Like a script, it ignores the letter case of a link's name."""

    def __init__(self, links: Mapping[str, T]) -> None:
        self._links = dict(links)

    def __getitem__(self, link: str) -> T:
        for name, value in self._links.items():
            if name.lower() == str(link).lower():
                return value
        raise KeyError(f"no link {link!r}; there is {', '.join(self._links) or 'none'}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._links)

    def __len__(self) -> int:
        return len(self._links)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._links!r})"


class Summary:
    """What became of every row. It prints as the command's summary, and `stages` is as in `xfm run --summary`."""

    def __init__(self, text: str, as_json: str) -> None:
        self._text = text.rstrip()
        figures = json.loads(as_json)
        self.stages: list[dict[str, Any]] = figures["stages"]
        self.seconds: float = figures["seconds"]
        self.rows: Mapping[str, int] = ByLink({link["name"]: link["rows"] for s in self.stages for link in s["links"]})

    def __str__(self) -> str:
        return self._text


def summarise(run: _native.Stream, stacklevel: int) -> Summary | None:
    """The summary of a run that has succeeded. Its warnings go to the caller's caller."""
    if not (forms := run.summary()):
        return None
    for line in forms[0].splitlines():
        if line.startswith("warning: "):
            warnings.warn(line.removeprefix("warning: "), JobWarning, stacklevel=stacklevel + 1)
    return Summary(*forms)


class Result(ByLink["pa.Table"]):
    """A `pyarrow.Table` for each output link, and the `summary`."""

    def __init__(self, tables: Mapping[str, pa.Table], summary: Summary) -> None:
        super().__init__(tables)
        self.summary = summary


class Stream(Iterator[tuple[str, "pa.RecordBatch"]]):
    """A run in progress. It yields each link's name with its next batch, and waits while none is taken.

    Closing it early stops the run, which then writes no file. `summary` is set once the run has succeeded.
    """

    def __init__(self, run: _native.Stream) -> None:
        self._run = run
        self.schemas: Mapping[str, pa.Schema] = ByLink(dict(run.schemas()))
        self.summary: Summary | None = None

    def __next__(self) -> tuple[str, pa.RecordBatch]:
        if batch := self._run.next_batch():
            return batch
        self.summary = self.summary or summarise(self._run, stacklevel=2)
        raise StopIteration

    def reader(self) -> pa.RecordBatchReader:
        """The batches of a run that streams one link, for DuckDB, Polars, a Parquet writer or another job."""
        import pyarrow as pa

        if len(self.schemas) != 1:
            links = ", ".join(self.schemas) or "none"
            raise UsageError(
                f"error: a reader has one link, and this run streams {links}; place the rest with outputs="
            )
        return pa.RecordBatchReader.from_batches(*self.schemas.values(), (batch for _, batch in self))

    def close(self) -> None:
        self._run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
