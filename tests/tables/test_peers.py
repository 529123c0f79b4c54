"""Files that pyarrow, DuckDB, openpyxl and Python's own modules write are read correctly, and they read xfm's."""

import json
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Xfm
from openpyxl.utils.datetime import CALENDAR_MAC_1904

WIDEST = "1234567890123456789012345678.0123456789"
# Each column's type in xfm and in Arrow, and a value as Python and as CSV have it.
COLUMNS: dict[str, tuple[str, pa.DataType, Any, str]] = {
    "bit": ("Bit", pa.bool_(), True, "1"),
    "i8": ("TinyInt", pa.int8(), -128, "-128"),
    "i16": ("SmallInt", pa.int16(), -32768, "-32768"),
    "i32": ("Integer", pa.int32(), 2**31 - 1, "2147483647"),
    "i64": ("BigInt", pa.int64(), -(2**63), "-9223372036854775808"),
    "u8": ("TinyInt unsigned", pa.uint8(), 255, "255"),
    "u32": ("Integer unsigned", pa.uint32(), 2**32 - 1, "4294967295"),
    "u64": ("BigInt unsigned", pa.uint64(), 2**64 - 1, "18446744073709551615"),
    "pay": ("Decimal(9,2)", pa.decimal128(9, 2), Decimal("-12.50"), "-12.50"),
    "wide": ("Decimal(38,10)", pa.decimal128(38, 10), Decimal(WIDEST), WIDEST),
    "f32": ("Float", pa.float32(), 1.5, "1.5"),
    "f64": ("Double", pa.float64(), 0.1 + 0.2, "0.30000000000000004"),
    "text": ("VarChar", pa.string(), "=Zoë 山", "=Zoë 山"),
    "empty": ("VarChar", pa.string(), "", ""),
    "bytes": ("VarBinary", pa.binary(), b"\x00\xff", "00ff"),
    "day": ("Date", pa.date32(), date(9999, 12, 31), "9999-12-31"),
    "clock": ("Time(6)", pa.time64("us"), time(23, 59, 59, 999999), "23:59:59.999999"),
    "moment": ("Timestamp(6)", pa.timestamp("us"), datetime(1969, 1, 2, 3, 4, 5, 6), "1969-01-02 03:04:05.000006"),
}
TABLE = pa.table({name: pa.array([value, None], arrow) for name, (_, arrow, value, _) in COLUMNS.items()})
LINES = [",".join(COLUMNS), ",".join(column[3] for column in COLUMNS.values()), ",".join("~" for _ in COLUMNS)]
BLOCK = "{ " + " ".join(f"`{name}` {column[0]};" for name, column in COLUMNS.items()) + " }"


def write(xfm: Xfm, location: str, options: str = "") -> None:
    Path("in.csv").write_text("\n".join(LINES), encoding="utf-8")
    xfm.output(f"source t with (null = '~') {BLOCK} target t {options};", "in.csv", "-o", f"t={location}")


def duckdb(sql: str) -> str:
    settings = "SET autoinstall_known_extensions = false;"
    return subprocess.check_output(
        ["duckdb", "-no-init", "-bail", "-csv", "-noheader", "-c", settings + sql], text=True
    )


def workbook(*rows: list[Any]) -> openpyxl.Workbook:
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    "options",
    [
        *({"compression": codec} for codec in ("none", "snappy", "gzip", "zstd", "lz4")),
        {"use_dictionary": False, "data_page_version": "2.0", "row_group_size": 1},
        {"store_decimal_as_integer": True},
        {"use_deprecated_int96_timestamps": True},
    ],
)
def test_parquet_from_pyarrow(xfm: Xfm, options: dict[str, Any]) -> None:
    pq.write_table(TABLE, "in.parquet", **options)
    assert xfm.rows("in.parquet") == LINES


@pytest.mark.parametrize("compression", ["snappy", "zstd", "gzip", "none"])
def test_parquet_to_pyarrow(xfm: Xfm, compression: str) -> None:
    write(xfm, "out.parquet", f"with (compression = '{compression}')")
    assert pq.read_table("out.parquet").equals(TABLE)


def test_parquet_through_duckdb(xfm: Xfm) -> None:
    write(xfm, "ours.parquet")
    assert duckdb("SELECT wide, u64, moment FROM 'ours.parquet' LIMIT 1").strip() == ",".join(
        COLUMNS[name][3] for name in ("wide", "u64", "moment")
    )
    duckdb("COPY (FROM 'ours.parquet') TO 'theirs.parquet'")
    assert xfm.rows("theirs.parquet") == LINES


def test_other_arrow_types(xfm: Xfm) -> None:
    table = {
        "category": pa.array(["a"]).dictionary_encode(),
        "zoned": pa.array([datetime(2024, 1, 31, 9, tzinfo=UTC)], pa.timestamp("ms", "Asia/Tokyo")),
        "nanos": pa.array([1_000], pa.timestamp("ns")),
        "huge": pa.array([Decimal("1.5")], pa.decimal256(50, 1)),
        "nothing": pa.nulls(1),
        "no_bytes": pa.array([b""]),
    }
    pq.write_table(pa.table(table), "in.parquet")
    assert xfm.rows("in.parquet")[1] == "a,2024-01-31 09:00:00,1970-01-01 00:00:00.000001,1.5,~,"


def test_the_high_date_of_a_spark_file(xfm: Xfm) -> None:
    table = pa.table({"until": [datetime(9999, 12, 31, 23, 59, 59, 999999), datetime(1, 1, 1)], "list": [[1], []]})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True)
    script = "source s; transformer T from s { output t { until; } }"
    assert xfm.output(script, "in.parquet") == "until\n9999-12-31 23:59:59.999999\n0001-01-01 00:00:00\n"


def test_what_xfm_cannot_hold_is_refused_only_if_it_is_used(xfm: Xfm) -> None:
    pq.write_table(pa.table({"id": [1], "list": [[1]], "nanos": pa.array([1], pa.timestamp("ns"))}), "in.parquet")
    keep = "source s; transformer T from s {{ output t {{ {}; }} }}".format
    assert xfm.output(keep("id"), "in.parquet") == "id\n1\n"
    assert "cannot read the type" in xfm.error(keep("list"), "in.parquet")
    assert "00:00:00.000000001" in xfm.error(keep("nanos"), "in.parquet")


def test_nan_stays_in_parquet_and_is_refused_elsewhere(xfm: Xfm) -> None:
    pq.write_table(pa.table({"x": [float("nan")]}), "in.parquet")
    xfm.output("source t;", "in.parquet", "-o", "t=out.parquet")
    assert pq.read_table("out.parquet")["x"].is_nan().to_pylist() == [True]
    for name in ("out.jsonl", "out.xlsx", "out.db"):
        assert "cannot hold NaN" in xfm.error("source t;", "in.parquet", "-o", f"t={name}")


def test_json_lines_to_python_and_through_duckdb(xfm: Xfm) -> None:
    write(xfm, "ours.jsonl")
    lines = Path("ours.jsonl").read_text(encoding="utf-8").splitlines()
    full, nulls = (json.loads(line, parse_float=Decimal) for line in lines)
    expected = {
        name: column[3] if name in ("bytes", "day", "clock", "moment") else column[2]
        for name, column in COLUMNS.items()
    }
    assert (full, nulls) == (expected | {"f64": Decimal("0.30000000000000004")}, dict.fromkeys(COLUMNS))

    types = "{pay: 'DECIMAL(9,2)', i64: 'BIGINT', text: 'VARCHAR', empty: 'VARCHAR', moment: 'TIMESTAMP'}"
    duckdb(f"COPY (FROM read_json('ours.jsonl', columns = {types})) TO 'theirs.jsonl'")
    assert xfm.rows("theirs.jsonl", "{ pay Decimal(9,2); moment Timestamp(6); }")[1:] == [
        "-12.50,-9223372036854775808,=Zoë 山,,1969-01-02 03:04:05.000006",
        "~,~,~,~,~",
    ]


def test_sqlite_to_python(xfm: Xfm) -> None:
    write(xfm, "out.db")
    as_text = ("u64", "pay", "wide", "day", "clock", "moment")
    with closing(sqlite3.connect("out.db")) as database:
        assert database.execute("SELECT * FROM t").fetchall() == [
            tuple(column[3] if name in as_text else column[2] for name, column in COLUMNS.items()),
            (None,) * len(COLUMNS),
        ]


def test_sheet_to_openpyxl(xfm: Xfm) -> None:
    write(xfm, "out.xlsx")
    header, cells, _ = openpyxl.load_workbook("out.xlsx")["t"].iter_rows(max_col=len(COLUMNS))
    as_text = ("i64", "u64", "wide", "bytes", "clock", "moment")
    expected = {name: column[3] if name in as_text else column[2] for name, column in COLUMNS.items()}
    assert {name.value: cell.value for name, cell in zip(header, cells)} == expected | {"day": datetime(9999, 12, 31)}
    assert "f" not in {cell.data_type for cell in cells}
    assert cells[list(COLUMNS).index("pay")].number_format == "0.00"


@pytest.mark.parametrize("from_1904", [False, True])
def test_sheet_from_openpyxl(xfm: Xfm, from_1904: bool) -> None:
    book = workbook(
        ["id", "pay", "zip", "day", "moment", "clock", "ok", "span"],
        [
            1,
            12.5,
            "00123",
            date(2024, 1, 31),
            datetime(2024, 1, 31, 9, 5, 0, 250000),
            time(9, 5),
            True,
            timedelta(hours=36),
        ],
        [2, 3, None, date(1904, 3, 1), datetime(2024, 2, 1), time(0), False, None],
    )
    if from_1904:
        book.epoch = CALENDAR_MAC_1904
    book.save("in.xlsx")
    assert xfm.rows("in.xlsx")[1:] == [
        "1,12.5,00123,2024-01-31,2024-01-31 09:05:00.250000,09:05:00,1,36:00:00",
        "2,3,~,1904-03-01,2024-02-01 00:00:00,00:00:00,0,~",
    ]


@pytest.mark.parametrize("columns", [";", "{ id Integer; pay Decimal(6,1); }"])
@pytest.mark.parametrize(
    "rows",
    [
        [["Payroll, March"], [], ["id", "pay"], [1, 2.5], [2, 3.5]],
        [["Payroll"], [], [None, None, " id ", "pay"], [None, None, 1, 2.5], [], [None, None, 2, 3.5]],
        [["id", "pay", None], [1, 2.5, " "], [" ", None], [2, 3.5], [None], ["  "]],
        [["id", "pay"], ["1", "2.5"], [2, 3.5]],
    ],
)
def test_a_sheet_as_people_lay_it_out(xfm: Xfm, rows: list[list[Any]], columns: str) -> None:
    workbook(*rows).save("in.xlsx")
    assert xfm.rows("in.xlsx", columns) == ["id,pay", "1,2.5", "2,3.5"]


def test_a_boolean_among_other_cells_keeps_its_word(xfm: Xfm) -> None:
    workbook(["id", "mixed", "ok"], [1, True, True], [2, "x", False], [3, 1, True]).save("in.xlsx")
    assert xfm.rows("in.xlsx")[1:] == ["1,TRUE,1", "2,x,0", "3,1,1"]


@pytest.mark.parametrize("columns", [";", "{ Name VarChar; }", "{ Name VarChar; Net Integer; }", "{ Net Integer; }"])
@pytest.mark.parametrize("more", [[], ["Team"], ["Team", "Site"]])
def test_a_header_of_two_rows_is_refused(xfm: Xfm, columns: str, more: list[str]) -> None:
    book = workbook(["Name", "Pay", None, *more], [None, "Gross", "Net"], ["Ann", 9, 7, *more], ["Bo", 8, 6, *more])
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:C1")
    book.save("in.xlsx")
    assert "`header = false, skip = 2`" in xfm.error(f"source t {columns}", "in.xlsx")
    every = "".join(f"{name} VarChar;" for name in ["Name", "Gross", "Net", *more])
    rows = xfm.rows("in.xlsx", f"with (header = false, skip = 2) {{ {every} }}")
    assert rows[-2:] == [",".join(["Ann,9,7", *more]), ",".join(["Bo,8,6", *more])] and "Pay" not in "".join(rows)


def test_only_a_merged_cell_makes_figures_part_of_a_header(xfm: Xfm) -> None:
    book = workbook(["Name", "Pay", None, "Team"], [None, 2023, 2024], ["Ann", 9, 7, "x"], ["Bo", 8, 6, "y"])
    book.save("in.xlsx")
    assert xfm.rows("in.xlsx")[1] == "~,2023,2024,~"
    book.active.merge_cells("B1:C1")
    book.save("in.xlsx")
    assert "rows 1 and 2" in xfm.error("source t;", "in.xlsx")


def test_skip_counts_a_sheets_rows(xfm: Xfm) -> None:
    workbook([], ["from", "to"], [], ["id", "pay"], [1, 2], [3, 4]).save("in.xlsx")
    for options in ("with (skip = 2);", "with (skip = 3);", "with (skip = 3) { pay Integer; }"):
        assert xfm.rows("in.xlsx", options) == ["id,pay", "1,2", "3,4"]
    assert xfm.rows("in.xlsx", "with (skip = 4);") == ["1,2", "3,4"]
    assert xfm.rows("in.xlsx", "with (skip = 5, header = false);")[-1:] == ["3,4"]
    assert "1,2" not in xfm.rows("in.xlsx", "with (skip = 5, header = false);")
    assert "no header" in xfm.error("source t with (skip = 6);", "in.xlsx")


def test_a_cover_sheet_is_not_taken_for_the_table(xfm: Xfm) -> None:
    book = workbook(["Read me"], ["Exported in March"])
    sheet = book.create_sheet("Pay")
    sheet.append(["id", "pay"])
    sheet.append([1, 2.5])
    book.save("in.xlsx")
    assert xfm.rows("in.xlsx", "{ id Integer; }") == xfm.rows("in.xlsx?sheet=Pay") == ["id,pay", "1,2.5"]
    assert "set `sheet` to one of `Sheet`, `Pay`" in xfm.error("source t;", "in.xlsx")


def test_a_sum_is_read_as_excel_shows_it(xfm: Xfm) -> None:
    workbook(["pay"], [1.1 * 3], [4.35 * 100]).save("in.xlsx")
    assert xfm.rows("in.xlsx", "{ pay Decimal(6,2); }") == ["pay", "3.30", "435.00"]


@pytest.mark.parametrize(
    ("row", "message"),
    [([1, "#DIV/0!"], "#DIV/0!"), ([1, "=A3*2"], "no stored result"), ([1, 2, None, "stray"], "cell D3")],
)
def test_a_cell_that_has_no_value_or_no_column_is_named(xfm: Xfm, row: list[Any], message: str) -> None:
    workbook(["id", "pay"], [0, 1], row, [2, 3]).save("in.xlsx")
    error = xfm.error("source t { id Integer; pay Integer; }", "in.xlsx")
    assert "line 3" in error and message in error


def test_a_sheet_is_never_cut_short(xfm: Xfm) -> None:
    error = xfm.error("generate t from 1 to 1048576;", "-o", "t=out.xlsx")
    assert "1048576 rows" in error and not Path("out.xlsx").exists()
