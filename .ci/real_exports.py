#!/usr/bin/env python3
"""Import real DataStage exports, and compare what their jobs write with what DataStage wrote.

    real_exports.py XFM EXPORTS

EXPORTS has a folder for each project, with its input and output files in `data/`. Exits 1 if a check fails.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trial_run import trial_run

Job = dict[str, Any]

LEAST_TRANSFORMERS_CONVERTED = 0.95
LEAST_JOBS_COMPLETE = 0.85
# XML copies of .dsx files that are in other folders.
XML_COPIES = "converted-xml"


@dataclass(frozen=True)
class Pair:
    """A file that DataStage wrote, and the export of the job that wrote it."""

    project: str
    export: str
    output: str
    diff: tuple[str, ...] = ("--unordered",)
    run: tuple[str, ...] = ()
    # The project that has the inputs, where this one does not.
    inputs: str | None = None
    # The job's name for the file, where it was published under another.
    written: str | None = None
    # Where the rows are known to differ: why, and the totals that `xfm diff` must then give.
    differs: tuple[str, str] | None = None


NO_HEADER = ("--unordered", "--no-header")

PAIRS = [
    Pair("omarashrafhamdy", "Bonus.dsx", "Bonus.txt"),
    Pair("omarashrafhamdy", "Count_Employee_Transactions.dsx", "CountEmployeeTransactions.txt"),
    Pair("omarashrafhamdy", "CustomerMaxProfit.dsx", "MaxProfitCustomerType.txt", diff=()),
    Pair("omarashrafhamdy", "BonusInOneJob.dsx", "CustomerBonusOneJob.txt"),
    Pair(
        "omarashrafhamdy",
        "Retail_Data_Mart.dsx",
        "Retail_Data_Mart.txt",
        differs=(
            "the design has a constraint that was added after the job last ran",
            "110 rows the same, 0 changed, 21 only in DataStage, 0 only in xfm",
        ),
    ),
    Pair("FatmaNabilEbrahim", "CaseStudyQ1.dsx", "RETAIL_DATA_MART.txt"),
    Pair("FatmaNabilEbrahim", "CaseStudyQ1Test.dsx", "RETAIL_DATA_MART.txt"),
    Pair("FatmaNabilEbrahim", "CaseStudyQ1Test.dsx", "regected_rows.txt", ("--unordered", "--skip", "0")),
    Pair("FatmaNabilEbrahim", "CaseStudyQ2.dsx", "customer_with_bonus.txt", diff=()),
    Pair("FatmaNabilEbrahim", "CaseStudyQ2.dsx", "profit.txt"),
    Pair("FatmaNabilEbrahim", "CaseStudyQ2.dsx", "caseStudyQ2.txt"),
    Pair("Dina-Hosny", "RETAIL_DATA_MART_Job.dsx", "RETAIL_DATA_MART.txt"),
    Pair("Dina-Hosny", "Count_Customer_Transactions_Job.dsx", "Count_Customers_Transactions.txt"),
    Pair("Dina-Hosny", "ACTIVATIONSALES_DATA_MART_Job.dsx", "ACTIVATIONSALES_DATA_MART.txt", diff=("--no-header",)),
    Pair("Dina-Hosny", "Bouns_Program_Job.dsx", "Bouns_Program.txt", diff=NO_HEADER),
    Pair("MahmoudHatem96", "Case_Study.dsx", "Retail_Data_Mart.txt", run=("--now", "2024-04-02 12:00:00")),
    Pair("MahmoudHatem96", "Case_Study.dsx", "Activation_Sales_Data_Mart.txt"),
    Pair("israa-aly", "CaseStudyQ1.dsx", "RetailDataMart.txt", written="RetaillDataMart"),
    Pair("abdullahasm99", "RETAIL_DATA_MART.dsx", "Retail_Data_Mart.txt", inputs="omarashrafhamdy"),
]


def run(xfm: Path, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([xfm, *arguments], capture_output=True, text=True, timeout=120, check=False)


def import_jobs(xfm: Path, export: Path, folder: Path) -> list[Job]:
    report = folder / "report.json"
    result = run(xfm, "import", export, "--out-dir", folder, "--report", report)
    if result.returncode != 0:
        raise SystemExit(f"{export} does not import:\n{result.stderr}")
    jobs: list[Job] = json.loads(report.read_text())["jobs"]
    return jobs


def check_coverage(xfm: Path, exports: Path, scratch: Path) -> list[str]:
    """Imports each file by itself, so that no job is helped by another export."""
    failures: list[str] = []
    jobs: list[Job] = []
    trials: list[tuple[Path, str | None]] = []
    scripts: dict[Path, dict[str, str]] = {}
    files = sorted(path for path in exports.rglob("*") if path.suffix in {".dsx", ".xml", ".isx", ".json", ".zip"})
    for number, export in enumerate(files):
        folder = scratch / str(number)
        imported = import_jobs(xfm, export, folder)
        scripts[export] = {path.name: path.read_text() for path in folder.glob("*.xfm")}
        complete = [folder / job["script"] for job in imported if job["status"] == "complete"]
        if complete and (result := run(xfm, "check", *complete)).returncode != 0:
            failures.append(f"a complete job of {export} does not compile:\n{result.stderr}")
        if export.parent.name != XML_COPIES:
            jobs += imported
            trials += [(script, trial_run(xfm, script)) for script in complete]

    failures += [f"{script.name} fails on made-up rows:\n{problem}" for script, problem in trials if problem]
    print(f"{sum(problem is None for _, problem in trials)} of {len(trials)} complete jobs run on made-up rows")
    for copy in exports.glob(f"{XML_COPIES}/*.xml"):
        if not any(scripts[copy] == scripts[dsx] for dsx in exports.glob(f"*/{copy.stem}.dsx")):
            failures.append(f"{copy.name} gives other scripts than its .dsx")

    with_transformer = [job for job in jobs if job["transformers"]]
    parallel = [job for job in jobs if job["status"] != "skipped"]
    print(
        f"{len(files)} files; {sum(job['status'] == 'complete' for job in parallel)} of {len(parallel)} jobs complete"
    )
    for what, part, whole, least in [
        (
            "Transformers converted",
            sum(job["transformers_converted"] for job in jobs),
            sum(job["transformers"] for job in jobs),
            LEAST_TRANSFORMERS_CONVERTED,
        ),
        (
            "jobs with a Transformer complete",
            sum(job["status"] == "complete" for job in with_transformer),
            len(with_transformer),
            LEAST_JOBS_COMPLETE,
        ),
    ]:
        print(f"{part} of {whole} {what} ({part / whole:.1%})")
        if part < least * whole:
            failures.append(f"fewer than {least:.0%} of {what}")
    return failures


def writes(script: Path, output: str) -> bool:
    return any(line.startswith("target ") and f'/{output}"' in line for line in script.read_text().splitlines())


def check_pair(xfm: Path, exports: Path, pair: Pair, folder: Path) -> str | None:
    """Gives what is wrong, if anything."""
    [project] = exports.glob(f"{pair.project}*")
    [inputs] = exports.glob(f"{pair.inputs or pair.project}*")
    scripts = [folder / job["script"] for job in import_jobs(xfm, project / pair.export, folder)]
    theirs, ours = project / "data" / pair.output, folder / (pair.written or pair.output)
    scripts = [script for script in scripts if writes(script, ours.name)]
    if len(scripts) != 1:
        return f"{len(scripts)} scripts write it"
    for path in (inputs / "data").iterdir():
        if path.name != pair.output:
            shutil.copyfile(path, folder / path.name)
    if (result := run(xfm, "run", scripts[0], *pair.run)).returncode != 0:
        return result.stderr
    result = run(xfm, "diff", theirs, ours, *pair.diff)
    totals = result.stdout.replace(str(theirs), "DataStage").replace(str(ours), "xfm")
    is_expected = result.returncode == 0 if pair.differs is None else pair.differs[1] in totals
    return None if is_expected else totals + result.stderr


def main() -> int:
    xfm, exports = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        failures = check_coverage(xfm, exports, Path(name))
        for number, pair in enumerate(PAIRS):
            title = f"{pair.project} {pair.export} {pair.output}"
            problem = check_pair(xfm, exports, pair, Path(name) / f"pair-{number}")
            if problem is not None:
                failures.append(f"{title}: {problem}")
            else:
                print(f"{title}: {f'differs, since {pair.differs[0]}' if pair.differs else 'the same rows'}")
    for failure in failures:
        print(f"FAILED {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
