"""Jobs on a Spark cluster of two executors give the rows that `xfm run` gives."""

import csv
import os
import subprocess
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pytest
import xfm
import xfm.spark
from conftest import ROOT, SCENARIOS, Rows, deriving, spelled
from pyspark.errors import PythonException
from pyspark.sql import DataFrame, SparkSession

CommandRows = Callable[..., dict[str, Rows]]


def in_any_order(links: dict[str, Rows]) -> dict[str, Rows]:
    return {link: [rows[0], *sorted(rows[1:])] for link, rows in links.items()}


def collected(result: xfm.spark.Result) -> dict[str, Rows]:
    links = {link: spelled(frame.toArrow()) for link, frame in result.items()}
    result.unpersist()
    return in_any_order(links)


def as_text(spark: SparkSession, path: Path) -> DataFrame:
    """The file's fields as text, in order, in three partitions."""
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return spark.createDataFrame(spark.sparkContext.parallelize(rows, 3), ", ".join(f"`{n}` string" for n in header))


@pytest.mark.parametrize("folder", SCENARIOS, ids=lambda folder: folder.name)
def test_a_scenario_gives_the_commands_rows(spark: SparkSession, command_rows: CommandRows, folder: Path) -> None:
    result = xfm.spark.run(xfm.Job.load(folder / "job.xfm"), as_text(spark, next(folder.glob("*.csv"))))
    assert collected(result) == in_any_order(command_rows(folder / "job.xfm"))


@pytest.mark.parametrize(("workload", "partition_by"), [("group-total", None), ("running", "customer_id")])
def test_a_workload_gives_the_commands_rows(
    spark: SparkSession, command_rows: CommandRows, tmp_path: Path, workload: str, partition_by: str | None
) -> None:
    script, orders = ROOT / "benches/workloads" / workload / "job.xfm", tmp_path / "orders.csv"
    subprocess.run([sys.executable, ROOT / "benches/generate.py", orders, "--rows", "40000"], check=True)
    frame = spark.read.csv(str(orders), header=True, inferSchema=True, multiLine=True, escape='"')
    result = xfm.spark.run(xfm.Job.load(script), {"orders": frame}, partition_by=partition_by)
    assert result.partition_by == ["customer_id"]
    assert collected(result) == in_any_order(command_rows(script, orders))


def test_keys_are_compared_as_the_script_reads_them(spark: SparkSession) -> None:
    job = xfm.Job("""source i sorted by Name nocase, Id desc { Name VarChar; Id Integer; }
        transformer T from i { stage { n = If FirstRowInGroup(Id) Then 1 Else n + 1; }
        output o where LastRowInGroup(Id) { Name = UpCase(Name); Id; Rows = n; } }""")
    rows = [(name, f"{zeros}{n}") for zeros in ("", "0", " ") for name in ("ann", "ANN") for n in (9, 10)]
    result = xfm.spark.run(job, spark.createDataFrame(rows, "Name string, Id string"))
    assert collected(result)["o"][1:] == [["ANN", "10", "6"], ["ANN", "9", "6"]]


def test_partition_numbers_are_real_and_outlast_a_union(spark: SparkSession) -> None:
    process = xfm.Function("Executor() Integer", os.getppid)
    job = deriving("P = @PARTITIONNUM; Of = @NUMPARTITIONS; Key = NextSurrogateKey(); E = Executor();", process)
    frame = xfm.spark.run(job, spark.range(0, 40, numPartitions=4), partition_by=[])["o"]
    rows = frame.where("P < 0").union(frame).collect()
    assert {(row.P, row.Of) for row in rows} == {(0, 4), (1, 4), (2, 4), (3, 4)}
    assert sorted(row.Key for row in rows) == list(range(1, 41))
    # The first two tasks start together, one on each executor.
    assert len({row.E for row in frame.collect()}) == 2


def test_all_links_come_from_one_pass(spark: SparkSession) -> None:
    token = xfm.Function("Token() VarChar", lambda: os.urandom(8).hex())
    script = "source i; transformer T from i { stage { t = Token(); } output a { X = t; } output b { X = t; } }"
    links = collected(xfm.spark.run(xfm.Job(script, functions=[token]), spark.range(9), partition_by=[]))
    assert links["a"] == links["b"]
    assert len(links["a"]) == 10


def test_every_partition_has_a_lookups_whole_reference(spark: SparkSession) -> None:
    job = xfm.Job("""source rates with (reject = "unread") { Id Integer; Rate Integer; }
        source i { Id Integer; }
        lookup o from i, rates on i.Id = rates.Id with (reject = "unmatched");""")
    rates = pa.table({"Id": [0, 1, 2, 3], "Rate": ["10", "11", "x", "13"]})
    expected = job.run({"i": pa.table({"id": range(5)}), "rates": rates})
    for reference in (rates, spark.createDataFrame(rates)):
        result = xfm.spark.run(job, {"rates": reference, "i": spark.range(0, 5, numPartitions=3)})
        assert collected(result) == in_any_order({link: spelled(table) for link, table in expected.items()})


def test_one_partition_runs_any_job(spark: SparkSession) -> None:
    job, frame = xfm.Job("source i; head h from i rows 3 with (skip = 4);"), spark.range(0, 9, numPartitions=3)
    with pytest.raises(xfm.ScriptError, match="the head `h` cannot run by partition"):
        xfm.spark.run(job, frame)
    assert [row.id for row in xfm.spark.run(job, frame, partitions=1)["h"].collect()] == [4, 5, 6]


def test_state_that_depends_on_the_partitions_is_refused(spark: SparkSession) -> None:
    with pytest.raises(xfm.ScriptError, match="depends on how rows fall into partitions"):
        xfm.spark.run(deriving("X = @INROWNUM;"), spark.range(3))


def test_types_that_spark_lacks_have_stand_ins(spark: SparkSession) -> None:
    job = deriving('`a.b`; Stamp; U BigInt unsigned = "18446744073709551615"; Clock Time = Stamp; Now = CurrentDate();')
    frame = spark.sql("select 1 as `a.b`, timestamp'2024-01-31 09:05:00' as Stamp, array(1) as Unread")
    assert collected(xfm.spark.run(job, frame, now=datetime(2001, 2, 3)))["o"][1:] == [
        ["1", "2024-01-31 09:05:00", "18446744073709551615", "09:05:00.000000", "2001-02-03"]
    ]


def test_an_empty_input_gives_empty_links(spark: SparkSession) -> None:
    job = xfm.Job("source i; transformer T from i { output o where LastRowInGroup(id) { id; } reject r; }")
    links = collected(xfm.spark.run(job, spark.range(0)))
    assert links == {"o": [["id"]], "r": [["id", "reject_line", "reject_reason"]]}


def test_a_failed_row_fails_the_action_with_the_commands_message(spark: SparkSession) -> None:
    with pytest.raises(PythonException, match="column `id`: 1 / 0 divides by zero"):
        xfm.spark.run(deriving("X = Div(1, id);"), spark.range(3))["o"].collect()
