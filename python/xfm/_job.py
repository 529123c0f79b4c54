"""A compiled script."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Unpack

from . import _native
from ._errors import JobWarning
from ._results import Result, Stream, summarise
from ._settings import Data, Location, Options, settings


@dataclass(frozen=True)
class Function:
    """A Python function for scripts to call.

    `signature` is written as in a script, with the type of the result: `Rate(day Date) Decimal(9,4)`. `body` gets None
    for NULL, and its exception fails the row. It is called for each row in order, unless it is `pure`: its result then
    depends only on its arguments.
    """

    signature: str
    body: Callable[..., object]
    _: KW_ONLY
    pure: bool = False


class Job:
    """A checked script. It can be run any number of times, from any thread, and it can be pickled."""

    def __init__(self, text: str, *, path: Location = "job.xfm", functions: Iterable[Function] = ()) -> None:
        """Compiles a script, as if it had been read from `path`."""
        self._functions = list(functions)
        self._compiled = _native.Job.compile(text, path, self._functions)
        self._warn()

    @classmethod
    def load(cls, path: Location, *, functions: Iterable[Function] = ()) -> Job:
        """Reads and compiles a script. Paths in it are relative to its folder."""
        functions = list(functions)
        job = cls._of(_native.Job.load(path, functions), functions)
        job._warn()
        return job

    @classmethod
    def _of(cls, compiled: _native.Job, functions: list[Function]) -> Job:
        job = cls.__new__(cls)
        job._compiled, job._functions = compiled, functions
        return job

    def _warn(self) -> None:
        if text := self._compiled.warnings():
            warnings.warn(text.removeprefix("warning: "), JobWarning, stacklevel=3)

    @property
    def sources(self) -> list[str]:
        return self._compiled.sources()

    @property
    def outputs(self) -> list[str]:
        """The links that leave the job: those with a `target`, and those that no stage reads."""
        return self._compiled.outputs()

    @property
    def params(self) -> dict[str, str]:
        """The type of each parameter."""
        return dict(self._compiled.params())

    def only(self, transformer: str) -> Job:
        """The job of just this transformer, whose input link becomes its source."""
        return self._of(self._compiled.only(transformer), self._functions)

    def run(self, inputs: Mapping[str, Data] | Data | None = None, **options: Unpack[Options]) -> Result:
        """Runs the job, and gives a `pyarrow.Table` for each output link.

        Args:
            inputs: A path or a table for each source that is not to read the script's own path. A job with one source
                takes it bare.
            params: The parameters' values.
            outputs: A path or URL for each link that is to be written, and not returned.
            keep: Links from the middle of the job that are to be returned as well.
            targets: Whether to write to the paths of the script's targets. By default those links are returned.
            now: Fixes the clock.
            max_rejects: Fails the run once more rows than this have been rejected.
            threads: By default one for each core.
            memory: The bytes of rows that a sort, join or group holds before it spills to disk.
            log: Takes the lines of `PrintMessage` and its kin, which otherwise go to standard error.
        """
        run = self._compiled.stream(settings(inputs, options))
        tables = {link: batches.read_all() for link, batches in run.read_all()}
        summary = summarise(run, stacklevel=2)
        assert summary, "a run that raises nothing has succeeded"
        return Result(tables, summary)

    def stream(self, inputs: Mapping[str, Data] | Data | None = None, **options: Unpack[Options]) -> Stream:
        """As `run`, but it yields `(link, batch)` as rows come, in flat memory."""
        return Stream(self._compiled.stream(settings(inputs, options)))

    def __getstate__(self) -> tuple[str, list[Function]]:
        return self._compiled.to_bundle(), self._functions

    def __setstate__(self, state: tuple[str, list[Function]]) -> None:
        self._compiled, self._functions = _native.Job.from_bundle(*state), state[1]

    def __repr__(self) -> str:
        return f"<xfm.Job from {', '.join(self.sources) or 'nothing'} to {', '.join(self.outputs)}>"
