"""Streams, threads and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import pyarrow as pa
import pytest
import xfm
from conftest import deriving

SCHEMA = pa.schema({"N": pa.int64()})


def reader(numbers: Iterator[int]) -> pa.RecordBatchReader:
    return pa.RecordBatchReader.from_batches(SCHEMA, (pa.record_batch([[n]], schema=SCHEMA) for n in numbers))


def test_a_stream_reads_only_a_little_ahead_and_writes_nothing_once_closed(tmp_path: Path) -> None:
    numbers = count()
    with deriving("X = N * 2;").stream(reader(numbers), outputs={"i": tmp_path / "i.csv"}, threads=2) as stream:
        assert stream.schemas["o"].names == ["X"]
        assert [(link, batch["X"][0].as_py()) for link, batch in islice(stream, 3)] == [("o", 0), ("o", 2), ("o", 4)]
    assert next(numbers) < 50
    assert (list(stream), stream.summary) == ([], None)
    assert not (tmp_path / "i.csv").exists()


def test_one_job_streams_into_another() -> None:
    first = deriving("N = N + 1;").stream(reader(iter(range(100))))
    assert deriving("N = N * 2;").run(first.reader())["o"]["N"].to_pylist() == list(range(2, 202, 2))
    assert first.summary
    assert first.summary.rows["o"] == 100


def test_a_failure_follows_the_rows_before_it() -> None:
    stream = deriving("X = Div(6, N);").stream(reader(iter([2, 0])))
    assert next(stream)[1]["X"].to_pylist() == [3]
    with pytest.raises(xfm.RunError, match="line 3"):
        next(stream)


def test_an_inputs_exception_fails_the_run() -> None:
    with pytest.raises(xfm.RunError, match="by zero"):
        deriving("N;").run(reader(6 // n for n in (1, 0)))


def test_a_reader_needs_a_single_link() -> None:
    job = xfm.Job("source i; filter a from i where N > 0; filter b from i where N < 0;")
    with job.stream(reader(iter([1]))) as stream, pytest.raises(xfm.UsageError, match="streams a, b"):
        stream.reader()


def test_runs_on_two_threads_overlap() -> None:
    """Each run's input waits for the other's, which it could not if a run held the interpreter."""
    both, job = threading.Barrier(2, timeout=600), deriving("N;")
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(job.run, [reader(both.wait() for _ in range(3)) for _ in range(2)])
    assert [result["o"].num_rows for result in results] == [3, 3]


ENDLESS = 'generate g from 1 to 9000000000000000000; filter f from g where N = 1 And PrintMessage("started") = 1;'
BLOCKED = 'source i from "-"; transformer T from i { output f { X = PrintMessage("started"); } }'


@pytest.mark.parametrize("script", [ENDLESS, BLOCKED], ids=["busy", "blocked"])
@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (
            ["-c", "import xfm; xfm.Job.load('job.xfm').run(outputs={'f': 'f.csv'})"],
            -signal.SIGINT,
            "KeyboardInterrupt",
        ),
        (["-m", "xfm", "run", "job.xfm", "-o", "f=f.csv"], 130, "interrupted"),
    ],
    ids=["run", "command"],
)
def test_ctrl_c_stops_a_run(tmp_path: Path, script: str, arguments: list[str], status: int, said: str) -> None:
    (tmp_path / "job.xfm").write_text(script.replace("output f {", "stage { n = @INROWNUM; } output f where n = 1 {"))
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        assert process.stdin
        assert process.stderr
        if script is BLOCKED:
            process.stdin.write("A\n" + "some text\n" * 200_000)
            process.stdin.flush()
        assert process.stderr.readline() == "started\n"
        os.kill(process.pid, signal.SIGINT)
        assert said in process.stderr.read()
        assert process.wait() == status
    assert not (tmp_path / "f.csv").exists()
