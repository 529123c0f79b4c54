"""Jobs from Python: inputs, outputs, parameters, functions and errors."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
import xfm
from conftest import SCENARIOS, Rows, deriving, read_rows, spelled

READERS: dict[str, Callable[[Path], Any]] = {
    "path": lambda path: path,
    "pyarrow": pyarrow.csv.read_csv,
    "pandas": pd.read_csv,
    "polars": pl.read_csv,
    "duckdb": duckdb.read_csv,
}
# That one declares no types, and has an ID of 002 that the libraries would read as 2.
TYPED_SCENARIOS = [folder for folder in SCENARIOS if folder.name != "country-split"]
NUMBERS = pa.table({"N": [4, 0, 5]})


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("folder", TYPED_SCENARIOS, ids=lambda folder: folder.name)
def test_a_scenario_gives_its_expected_rows(folder: Path, reader: str) -> None:
    result = xfm.Job.load(folder / "job.xfm").run(READERS[reader](next(folder.glob("*.csv"))))
    expected: dict[str, Rows] = {path.stem: read_rows(path) for path in folder.glob("expected/*.csv")}
    assert result.keys() == expected.keys()
    for link, rows in expected.items():
        assert spelled(result[link].select(rows[0])) == rows


def test_every_type_keeps_its_values() -> None:
    values = [
        True,
        -128,
        2**63 - 1,
        0.1,
        Decimal("9" * 36 + ".25"),
        "Zürich",
        b"\0\xff",
        date(1, 1, 1),
        time(0, 0, 1, 2),
    ]
    table = pa.table({f"c{n}": [value, None] for n, value in enumerate([*values, datetime(9999, 12, 31, 1, 2, 3, 4)])})
    assert deriving("i.*;").run(table)["o"].equals(table)


def test_a_link_with_no_rows_has_its_columns() -> None:
    result = deriving("Half Decimal(5,1) = N / 2;").run(NUMBERS.slice(0, 0))
    assert result["O"].schema == pa.schema({"Half": pa.decimal128(5, 1)})
    assert result.summary.rows["o"] == 0


def test_only_a_named_pandas_index_is_a_column() -> None:
    frame = pd.DataFrame({"K": ["a", "b", "c", "d"], "N": [1, None, 3, 4]}).iloc[[3, 0, 1]]
    assert deriving("i.*;").run(frame)["o"].to_pydict() == {"K": ["d", "a", "b"], "N": [4, 1, None]}
    assert deriving("i.*;").run(frame.set_index("K"))["o"].column_names == ["K", "N"]


def test_parameters_and_the_clock_take_python_values() -> None:
    job = xfm.Job("""param D Decimal(12,8); param F Decimal(12,8); param B Bit; param Day Date; param At Timestamp(6);
        generate g from 1 to 1; transformer T from g { output o { X = D + F; Y = B; Z = Day; W = At; Now = CurrentDate(); } }""")
    at = datetime(2024, 1, 31, 9, 5, 0, 7)
    params: dict[str, Any] = {"d": Decimal("1E+2"), "F": 1e-7, "B": True, "Day": at.date(), "At": at}
    assert job.run(params=params, now=at)["o"].to_pylist() == [
        {"X": Decimal("100.0000001"), "Y": 1, "Z": at.date(), "W": at, "Now": at.date()}
    ]
    assert job.params["Day"] == "Date"
    with pytest.raises(TypeError, match="Day must be"):
        job.run(params={**params, "Day": None})  # type: ignore[dict-item]
    with pytest.raises(ValueError, match="time zone"):
        job.run(params=params, now=at.replace(tzinfo=UTC))


def test_files_are_written_only_when_asked_for(tmp_path: Path) -> None:
    job = xfm.Job('source i; filter f from i where N > 0; target f to "f.csv";', path=tmp_path / "job.xfm")
    assert list(job.run(NUMBERS)) == ["f"]
    assert sorted(job.run(NUMBERS, keep=["i", "f"])) == ["f", "i"]
    assert not list(tmp_path.iterdir())
    assert not job.run(NUMBERS, targets=True, outputs={"i": tmp_path / "i.csv"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "f.csv": "N\n4\n5\n",
        "i.csv": "N\n4\n0\n5\n",
    }


@pytest.mark.parametrize(
    ("fields", "arguments", "kind", "status"),
    [
        ("X = Nope(N);", {}, xfm.ScriptError, 2),
        ("X = M;", {}, xfm.ScriptError, 2),
        ("N;", {"Z": "1"}, xfm.UsageError, 2),
        ("X = Div(1, N);", {}, xfm.RunError, 1),
    ],
)
def test_exceptions_have_the_commands_messages(
    tmp_path: Path, fields: str, arguments: dict[str, str], kind: type[xfm.Error], status: int
) -> None:
    script, data = tmp_path / "job.xfm", tmp_path / "data.csv"
    script.write_text(f"source i; transformer T from i {{ output o {{ {fields} }} }}")
    data.write_text("N\n1\n0\n")
    params = [f"-p{name}={value}" for name, value in arguments.items()]
    ran = subprocess.run([sys.executable, "-m", "xfm", "run", script, data, *params], capture_output=True, check=False)
    with pytest.raises(kind) as raised:
        xfm.Job.load(script).run(data, params=arguments)
    assert (ran.returncode, ran.stderr.decode().rstrip()) == (status, str(raised.value))


def test_a_failed_row_is_named_also_after_pickling() -> None:
    with pytest.raises(xfm.RunError) as raised:
        deriving("X = Div(1, N);").run({"i": NUMBERS})
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.source, error.line, str(error)) == ("i", 3, str(raised.value))


def test_wrong_arguments_are_named() -> None:
    with pytest.raises(TypeError, match="the input 'i' must be a path or a table"):
        deriving("N;").run({"i": [1]})  # type: ignore[dict-item]
    with pytest.raises(TypeError, match="unknown argument 'parms'"):
        deriving("N;").run(NUMBERS, parms={})  # type: ignore[call-arg]
    with pytest.raises(KeyError, match="there is o"):
        deriving("N;").run(NUMBERS)["out"]


def test_warnings_and_the_log_reach_python() -> None:
    with pytest.warns(xfm.JobWarning, match="Div"):
        deriving("X = 7 / 2;")
    job = xfm.Job(
        'source i; transformer T from i { stage { s = s + N; p = PrintMessage("row"); } output o { X = s; } }'
    )
    lines: list[str] = []
    with pytest.warns(xfm.JobWarning, match="`s` in T became NULL, on line 3"):
        job.run(pa.table({"N": [1, None]}), log=lines.append)
    assert lines == ["row", "row"]


@pytest.mark.parametrize(
    ("ty", "value"),
    [
        ("Bit", True),
        ("BigInt unsigned", 2**64 - 1),
        ("Decimal(38,2)", Decimal("9" * 36 + ".25")),
        ("Double", 0.1),
        ("VarChar", "Zürich"),
        ("VarBinary", b"\0\xff"),
        ("Date", date(2024, 2, 29)),
        ("Time(6)", time(1, 2, 3, 4)),
        ("Timestamp(6)", datetime(2024, 2, 29, 1, 2, 3, 4)),
    ],
)
def test_a_function_takes_and_gives_python_values(ty: str, value: Any) -> None:
    seen: list[object] = []

    def same(argument: object) -> object:
        seen.append(argument)
        return argument

    table = pa.table({"V": pa.array([value, None], pa.uint64() if "unsigned" in ty else None)})
    result = deriving("X = Same(V);", xfm.Function(f"Same(v {ty}) {ty}", same)).run(table)
    assert seen == result["o"]["X"].to_pylist() == [value, None]
    assert type(seen[0]) is type(value)


def test_a_functions_exception_fails_its_row() -> None:
    share = xfm.Function("Share(n Integer) Integer", lambda n: 20 // n if n < 5 else [], pure=True)
    job = xfm.Job("source i; transformer T from i { output o { X = Share(N); } reject r; }", functions=[share])
    result = job.run(NUMBERS)
    assert result["o"]["X"].to_pylist() == [5]
    zero, wrong = result["r"]["reject_reason"].to_pylist()
    assert "Share: ZeroDivisionError" in zero
    assert "no type for the result, a list" in wrong


def test_a_pickled_job_needs_no_files(tmp_path: Path) -> None:
    (tmp_path / "lib.xfm").write_text("function Twice(n Integer) = Size(n) * 2;")
    script = 'use "lib.xfm"; source i; transformer T from i { output o { X = Twice(-N); } }'
    job = xfm.Job(script, path=tmp_path / "job.xfm", functions=[xfm.Function("Size(n Integer) Integer", abs)])
    pickled = pickle.dumps(job.only("T"))
    (tmp_path / "lib.xfm").unlink()
    assert pickle.loads(pickled).run(NUMBERS)["o"]["X"].to_pylist() == [8, 0, 10]
