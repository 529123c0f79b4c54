"""What the tests share: the command, to compare with, and a Spark cluster of two executors on loopback."""

import csv
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pytest
import xfm

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parents[2]
Rows = list[list[str]]
# Examples with one source, a CSV file.
SCENARIOS = [
    ROOT / "examples" / name
    for name in (
        "active-flag",
        "aggregation",
        "country-split",
        "model-split",
        "ranking",
        "reject-link",
        "store-pairs",
        "vertical-pivot",
    )
]


def read_rows(path: Path) -> Rows:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.fixture
def command_rows(tmp_path: Path) -> Callable[..., dict[str, Rows]]:
    """The header and the rows of each link, from `xfm run` with these arguments."""

    def run(*arguments: str | Path) -> dict[str, Rows]:
        command = [os.environ["XFM"]] if "XFM" in os.environ else [sys.executable, "-m", "xfm"]
        subprocess.run([*command, "run", *arguments, "--out-dir", tmp_path / "out"], check=True)
        return {path.stem: read_rows(path) for path in (tmp_path / "out").iterdir()}

    return run


def spelled(table: pa.Table) -> Rows:
    """The header and the rows, spelled by Python alone."""

    def text(value: object) -> str:
        return "" if value is None else str(int(value) if isinstance(value, bool) else value)

    columns = [map(text, column.to_pylist()) for column in table.columns]
    return [table.column_names, *map(list, zip(*columns, strict=True))]


def deriving(fields: str, *functions: xfm.Function) -> xfm.Job:
    return xfm.Job(f"source i; transformer T from i {{ output o {{ {fields} }} }}", functions=functions)


@pytest.fixture(scope="session")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator["SparkSession"]:
    import pyspark
    from pyspark.sql import SparkSession

    scratch = tmp_path_factory.mktemp("spark")
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.master.rest.enabled": "false",
        "spark.local.dir": str(scratch),
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.task.maxFailures": "1",
        # No task starts until both executors are there, however slow the machine.
        "spark.cores.max": "2",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "900s",
        "spark.network.timeout": "900s",
        "spark.worker.timeout": "900",
        "spark.python.authenticate.socketTimeout": "900s",
    }
    session = SparkSession.builder.config(map=dict(settings)).getOrCreate()
    yield session
    session.stop()
