"""The arguments of a run, and the form in which the native module takes them."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from numbers import Real
from os import PathLike, fspath
from typing import Protocol, TypeAlias, TypedDict


class ArrowStream(Protocol):
    """A table of pyarrow, Polars, pandas, DuckDB or any other library that has the Arrow stream interface."""

    def __arrow_c_stream__(self, requested_schema: None = None, /) -> object: ...


Location: TypeAlias = str | PathLike[str]
Data: TypeAlias = Location | ArrowStream
Param: TypeAlias = Location | float | Decimal | date | time

# Each block costs a batch, so those of a table are four times the size that suits a file.
TABLE_BLOCK_BYTES = 512 << 10


class Options(TypedDict, total=False):
    """The keyword arguments of `Job.run` and `Job.stream`."""

    params: Mapping[str, Param]
    outputs: Mapping[str, Location]
    keep: Sequence[str]
    targets: bool
    now: datetime | str
    max_rejects: int
    threads: int
    memory: int
    log: Callable[[str], object]


def print_to_stderr(line: str) -> None:
    print(line, file=sys.stderr)


@dataclass
class Settings:
    inputs: list[tuple[str | None, Data]] = field(default_factory=list)
    outputs: list[tuple[str, Location]] = field(default_factory=list)
    params: list[tuple[str, str]] = field(default_factory=list)
    keep: Sequence[str] = ()
    write_targets: bool = False
    now: str | None = None
    max_rejects: int | None = None
    threads: int | None = None
    memory: int | None = None
    block_bytes: int | None = None
    log: Callable[[str], object] = print_to_stderr
    partition: tuple[int, int] | None = None
    numbered: str | None = None  # the input whose last column is its rows' lines


def settings(inputs: Mapping[str, Data] | Data | None, options: Options) -> Settings:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown argument {min(unknown)!r}; a run takes {', '.join(Options.__annotations__)}")
    named = inputs.items() if isinstance(inputs, Mapping) else [] if inputs is None else [(None, inputs)]
    now = options.get("now")
    return Settings(
        inputs=[(link, readable(link, data)) for link, data in named],
        outputs=list(options.get("outputs", {}).items()),
        params=[(name, spell(name, value)) for name, value in options.get("params", {}).items()],
        keep=options.get("keep", ()),
        write_targets=options.get("targets", False),
        now=None if now is None else spell("now", now),
        max_rejects=options.get("max_rejects"),
        threads=options.get("threads"),
        memory=options.get("memory"),
        block_bytes=None if all(isinstance(data, str | PathLike) for _, data in named) else TABLE_BLOCK_BYTES,
        log=options.get("log", print_to_stderr),
    )


def readable(link: str | None, data: Data) -> Data:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        import pyarrow as pa

        # An index with no name is left over from filtering or sorting, and is no column of the data.
        is_named = any(name is not None for name in data.index.names)
        table: Data = pa.Table.from_pandas(data.reset_index() if is_named else data, preserve_index=False)
        return table
    if isinstance(data, str | PathLike) or hasattr(data, "__arrow_c_stream__"):
        return data
    name, kind = "the input" if link is None else f"the input {link!r}", type(data).__name__
    raise TypeError(f"{name} must be a path or a table with the Arrow stream interface, not a {kind}")


def spell(name: str, value: Param) -> str:
    """The value as it would be written on the command line."""
    match value:
        case bool():
            return str(int(value))
        case float() | Decimal():
            return format(Decimal(str(value)), "f")
        case datetime() | time() if value.tzinfo:
            raise ValueError(f"{name} has a time zone, and xfm's times have none")
        case PathLike():
            return fspath(value)
        case str() | Real() | date() | time():
            return str(value)
    raise TypeError(f"{name} must be text, a number, a date or a time, not {value!r}")
