"""Time each workload from Arrow tables to Arrow tables and from CSV to CSV, and check that the two agree."""

import argparse
import filecmp
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import xfm
from compare import KIT, Workload, generate

COPY = xfm.Job("source rows;")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()  # freeing it is not part of the run
    elapsed = time.perf_counter() - start
    del result
    return elapsed


def measure(workload: Workload, script: Path, rows: int, runs: int, scratch: Path) -> tuple[float, float]:
    """The median times of the CSV path and of the Arrow path."""
    generate(workload, rows, 1, scratch / "orders.csv")
    job, out = xfm.Job.load(script), scratch / "out"
    files = {link: scratch / f"{link}.csv" for link in job.sources}
    written = {link: out / f"{link}.csv" for link in job.outputs}
    out.mkdir()
    tables = {link: rows.combine_chunks() for link, rows in job.run(files, outputs=written, keep=job.sources).items()}
    for link, table in job.run(tables).items():
        COPY.run(table, outputs={"rows": scratch / "copy.csv"})
        if not filecmp.cmp(scratch / "copy.csv", written[link], shallow=False):
            sys.exit(f"{workload.folder.name}: the two paths disagree on {link}")

    csv_times, arrow_times = [], []
    for _ in range(runs):
        shutil.rmtree(out)
        out.mkdir()
        csv_times.append(seconds(lambda: job.run(files, outputs=written)))
        arrow_times.append(seconds(lambda: job.run(tables)))
    return statistics.median(csv_times), statistics.median(arrow_times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", metavar="NAME", action="append", help="run this workload only (repeatable)")
    args = parser.parse_args()
    print(f"{'workload':<13}{'rows':>9}{'CSV s':>9}{'Arrow s':>9}  speed-up")
    for name in args.only or sorted(folder.name for folder in (KIT / "workloads").iterdir()):
        workload = Workload.load(KIT / "workloads" / name)
        script = workload.job("xfm") or sys.exit(f"there is no workload {name}")
        rows = workload.rows or round(args.rows * workload.row_share)
        with tempfile.TemporaryDirectory(prefix="xfm-bench-") as scratch:
            csv, arrow = measure(workload, script, rows, max(args.runs, workload.min_runs), Path(scratch))
        print(f"{name:<13}{rows:>9}{csv:>9.4f}{arrow:>9.4f}{csv / arrow:>9.2f}x", flush=True)


if __name__ == "__main__":
    main()
