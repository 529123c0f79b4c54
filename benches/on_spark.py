"""Time two workloads on Spark: through xfm, row by row in Python, and with window functions. Check that all agree."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import pyarrow.parquet as pq
import xfm
import xfm.spark
from pyspark.sql import DataFrame, Row, SparkSession, Window
from pyspark.sql import functions as F

KIT = Path(__file__).resolve().parent
RUNNING_INPUTS = ["line_id", "customer_id", "order_date", "quantity", "unit_price"]
Tuples = Iterator[tuple[object, ...]]


def job(workload: str) -> xfm.Job:
    return xfm.Job.load(KIT / "workloads" / workload / "job.xfm")


def with_xfm(workload: str, orders: DataFrame) -> DataFrame:
    partition_by = "customer_id" if workload == "running" else None
    (result,) = xfm.spark.run(job(workload), orders, partition_by=partition_by).values()
    return result


def total_rows(rows: Iterable[Row]) -> Tuples:
    for _, group in groupby(rows, attrgetter("customer_id")):
        lines = list(group)
        total = sum(line.quantity * line.unit_price for line in lines)
        for rank, line in enumerate(lines, 1):
            yield (*line, total, rank)


def running_rows(rows: Iterable[Row]) -> Tuples:
    customer, previous, total = None, None, Decimal(0)
    for line_id, customer_id, day, quantity, unit_price in rows:
        amount = quantity * unit_price
        total, gap = (total + amount, (day - previous).days) if customer_id == customer else (amount, 0)
        customer, previous = customer_id, day
        yield line_id, customer_id, day, amount, total, gap


def row_by_row(workload: str, orders: DataFrame) -> DataFrame:
    orders, logic = (orders.select(RUNNING_INPUTS), running_rows) if workload == "running" else (orders, total_rows)
    partitions = int(orders.sparkSession.conf.get("spark.sql.shuffle.partitions") or 200)
    ordered = orders.repartition(partitions, "customer_id").sortWithinPartitions("customer_id", "line_id")
    return orders.sparkSession.createDataFrame(ordered.rdd.mapPartitions(logic), SCHEMAS[workload], verifySchema=False)


def with_windows(workload: str, orders: DataFrame) -> DataFrame:
    lines = Window.partitionBy("customer_id").orderBy("line_id")
    amount = (F.col("quantity") * F.col("unit_price")).cast("decimal(12,2)")
    if workload == "running":
        total = F.sum(amount).over(lines.rowsBetween(Window.unboundedPreceding, 0)).cast("decimal(14,2)")
        gap = F.coalesce(F.datediff("order_date", F.lag("order_date").over(lines)), F.lit(0))
        return orders.select("line_id", "customer_id", "order_date", amount, total, gap)
    total = F.sum(amount).over(lines.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing))
    return orders.select("*", total.cast("decimal(14,2)"), F.row_number().over(lines))


SCHEMAS = {
    "group-total": """line_id long, customer_id int, customer_name string, country string, order_date date,
        ship_date date, sku string, quantity int, unit_price decimal(9,2), discount decimal(3,2), tags string,
        note string, customer_total decimal(14,2), line_rank int""",
    "running": """line_id long, customer_id int, order_date date, amount decimal(12,2), running_total decimal(14,2),
        days_since_previous int""",
}
ENGINES: dict[str, Callable[[str, DataFrame], DataFrame]] = {
    "xfm": with_xfm,
    "python": row_by_row,
    "windows": with_windows,
}


def checksum(result: DataFrame) -> tuple[object, ...]:
    """It reads every value, so that no engine can leave out a column."""
    return tuple(result.select(F.xxhash64("*").alias("hash")).agg(F.count("hash"), F.bit_xor("hash")).collect()[0])


def measure(workload: str, orders: DataFrame, runs: int) -> dict[str, float]:
    for engine in ENGINES.values():
        checksum(engine(workload, orders))  # starts the workers, and lets the JVM compile the code that is timed
    times: dict[str, list[float]] = {name: [] for name in ENGINES}
    checksums = set()
    for name in list(ENGINES) * runs:
        start = time.perf_counter()
        checksums.add(checksum(ENGINES[name](workload, orders)))
        times[name].append(time.perf_counter() - start)
    if len(checksums) > 1:
        sys.exit(f"{workload}: the engines disagree")
    return {name: statistics.median(each) for name, each in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=list(SCHEMAS), action="append")
    args = parser.parse_args()
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.ui.showConsoleProgress", "false").config("spark.driver.memory", "4g")
    spark = builder.config("spark.sql.shuffle.partitions", os.cpu_count()).getOrCreate()
    with tempfile.TemporaryDirectory(prefix="xfm-bench-") as scratch:
        text, table = Path(scratch, "orders.csv"), Path(scratch, "orders.parquet")
        subprocess.run([sys.executable, KIT / "generate.py", text, "--rows", str(args.rows)], check=True)
        pq.write_table(job("running").run(text, keep=["orders"])["orders"], table, row_group_size=100_000)
        print(f"{'workload':<13}{'rows':>9}" + "".join(f"{name + ' s':>11}" for name in ENGINES) + "  python / xfm")
        for workload in args.only or SCHEMAS:
            medians = measure(workload, spark.read.parquet(str(table)), args.runs)
            figures = "".join(f"{median:>11.2f}" for median in medians.values())
            print(f"{workload:<13}{args.rows:>9}{figures}{medians['python'] / medians['xfm']:>13.1f}x", flush=True)
    spark.stop()


if __name__ == "__main__":
    main()
