"""Time xfm on Parquet, JSON Lines and databases beside a peer for each, and check that their results agree.

The PostgreSQL jobs run only under tests/tables/with-postgres, which starts a server for them.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from compare import KIT, POLARS_TIMER, run
from generate import order_lines

DERIVE = KIT / "workloads" / "derive"
SERVER = os.environ.get("XFM_TEST_POSTGRES")
SCAN_CSV = 'pl.scan_csv("../orders.csv", infer_schema=False, schema_overrides=TYPES)'
SCAN_PARQUET = 'pl.scan_parquet("../orders.parquet")'
# Polars reads a JSON number as a float, so the decimals are cast afterwards.
JSON_SCHEMA = f"{SCAN_CSV}.cast({{pl.Decimal: pl.Float64}}).collect_schema()"
SCAN_JSON = f'pl.scan_ndjson("../orders.jsonl", schema={JSON_SCHEMA}).cast(TYPES)'
SINK_PARQUET = 'sink_parquet("out.parquet", compression="snappy")'
SINK_CSV = 'sink_csv("out.csv")'


@dataclass
class Job:
    xfm: list[str]
    peer: str
    peer_command: list[str]
    result: Callable[[Path], pl.DataFrame]  # what a run in this folder has made
    reset: Callable[[], object] = lambda: None


def psql(sql: str) -> list[str]:
    return ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-c", sql]


def as_text(csv: Path | bytes) -> pl.DataFrame:
    return pl.read_csv(csv, infer_schema=False).fill_null("")


def prepare(xfm: str, folder: Path, rows: int, seed: int) -> dict[str, Job]:
    """Write the same rows in each format, and the scripts that read them."""
    script, program = (DERIVE / "job.xfm").read_text(), (DERIVE / "job.py").read_text()
    preamble, steps = program.split(SCAN_CSV)
    (folder / "derive.xfm").write_text(script)
    (folder / "copy.xfm").write_text(script[: script.index("transformer")])

    def ours(job: str, source: str, target: str) -> list[str]:
        link = "derived" if job == "derive" else "orders"
        return [xfm, "run", str(folder / f"{job}.xfm"), source, "-o", f"{link}={target}", "--quiet"]

    def polars(job: str, scan: str, sink: str) -> list[str]:
        rest = steps.replace('sink_csv("derived.csv")', sink) if job == "derive" else f".{sink}"
        with tempfile.NamedTemporaryFile("w", suffix=".py", dir=folder, delete=False) as file:
            file.write(preamble + scan + rest)
        return [sys.executable, "-c", POLARS_TIMER, file.name]

    def in_folder(command: list[str]) -> bytes:
        return subprocess.check_output(command, cwd=folder / "out")

    def parquet(out: Path) -> pl.DataFrame:
        return pl.read_parquet(out / "out.parquet").cast(pl.String)

    def csv(out: Path) -> pl.DataFrame:
        return as_text(out / "out.csv")

    (folder / "out").mkdir()
    order_lines(rows, seed).write_csv(folder / "orders.csv")
    in_folder(polars("copy", SCAN_CSV, SINK_PARQUET.replace("out.", "../orders.")))
    in_folder(ours("copy", "../orders.csv", "../orders.jsonl"))
    in_folder(ours("copy", "../orders.csv", "../orders.db"))
    jobs = {}
    for job in ("copy", "derive"):
        peer = polars(job, SCAN_PARQUET, SINK_PARQUET)
        jobs[f"parquet-{job}"] = Job(ours(job, "../orders.parquet", "out.parquet"), "polars", peer, parquet)
        peer = polars(job, SCAN_JSON, SINK_CSV)
        jobs[f"jsonl-{job}"] = Job(ours(job, "../orders.jsonl", "out.csv"), "polars", peer, csv)

    def dump(database: str) -> list[str]:
        return ["sqlite3", "-csv", "-header", database, "SELECT * FROM orders"]

    shell = ["sqlite3", "out.db", in_folder(["sqlite3", "../orders.db", ".schema"]).decode()]
    jobs["sqlite-load"] = Job(
        ours("copy", "../orders.csv", "out.db"),
        "sqlite3",
        [*shell, ".import --csv --skip 1 ../orders.csv orders"],
        lambda _: as_text(in_folder(dump("out.db"))),
    )
    peer = dump("../orders.db")
    jobs["sqlite-read"] = Job(
        ours("copy", "../orders.db", "out.csv"), "sqlite3", [*peer[:-1], ".once out.csv", peer[-1]], csv
    )

    if SERVER:
        in_folder(ours("copy", "../orders.csv", f"{SERVER}?mode=replace"))
        in_folder(psql("CREATE TABLE loaded (LIKE orders)"))
        jobs["postgres-load"] = Job(
            ours("copy", "../orders.csv", f"{SERVER}?table=loaded&mode=append"),
            "psql",
            psql(r"\copy loaded FROM '../orders.csv' CSV HEADER"),
            lambda _: as_text(in_folder(psql(r"\copy (TABLE loaded ORDER BY 1) TO STDOUT CSV HEADER"))),
            lambda: in_folder([*psql("TRUNCATE loaded"), "-c", "CHECKPOINT"]),
        )
        jobs["postgres-read"] = Job(
            ours("copy", SERVER, "out.csv"), "psql", psql(r"\copy orders TO 'out.csv' CSV HEADER"), csv
        )
    os.sync()  # so that writing the inputs back does not disturb the timed runs
    return jobs


def measure(name: str, job: Job, out: Path, runs: int) -> bool:
    """One run of each takes its peak memory and its result. The timed runs then alternate."""
    commands = {job.peer: job.peer_command, "xfm": job.xfm}
    meter = out.with_name("rss")
    results, memory = [], {}
    times: dict[str, list[float]] = {engine: [] for engine in commands}
    for engine, command in commands.items():
        job.reset()
        run(engine, ["time", "-f", "%M", "-o", str(meter), *command], out)
        memory[engine] = int(meter.read_text()) / 1024
        results.append(job.result(out))
    for engine, command in [*commands.items()] * runs:
        job.reset()
        times[engine].append(run(engine, command, out))
    medians = {engine: statistics.median(seconds) for engine, seconds in times.items()}
    agree = results[0].equals(results[1])
    figures = "".join(f"{engine:>9}{medians[engine]:8.3f} s{memory[engine]:6.0f} MiB" for engine in commands)
    verdict = f"{medians[job.peer] / medians['xfm']:.2f}x" if agree else "RESULTS DIFFER"
    print(f"{name:<15}{figures}  {verdict}", flush=True)
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xfm", metavar="PATH", required=True, help="the xfm binary")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", metavar="PREFIX", action="append", help="run the jobs with such a name (repeatable)")
    parser.add_argument("--runs", type=int, default=5, help="timed runs, after one checked warm-up")
    args = parser.parse_args()

    xfm = os.path.abspath(shutil.which(args.xfm) or parser.error(f"cannot run {args.xfm}"))
    print("Median wall time of the whole process, except polars: timed inside Python, after start-up and import.")
    with tempfile.TemporaryDirectory(prefix="xfm-bench-") as scratch:
        jobs = prepare(xfm, Path(scratch), args.rows, args.seed)
        chosen = [name for name in jobs if name.startswith(tuple(args.only or [""]))]
        agreed = [measure(name, jobs[name], Path(scratch, "out"), args.runs) for name in chosen]
    return 0 if agreed and all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
