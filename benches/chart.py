"""Turn the results of compare.py into the chart and the table of docs/performance.md."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

PEERS = {"polars": "Polars", "duckdb": "DuckDB", "gawk": "gawk", "miller": "Miller"}
WIDTH, LABELS, VALUES, TOP, ROW = 720, 100, 130, 44, 24

Result = dict[str, Any]


def chart(results: list[Result]) -> str:
    """A bar for each workload, as long as its speed-up."""
    unit = (WIDTH - LABELS - VALUES) / max(result["speedup"] for result in results)
    bottom = TOP + ROW * len(results)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 24}" font-family="sans-serif">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{LABELS}" y="24" font-size="15" font-weight="bold">Speed of xfm, against the fastest peer</text>',
        '<g font-size="13">',
    ]
    for place, result in enumerate(results):
        y, length = TOP + ROW * place, result["speedup"] * unit
        value = f"{result['speedup']:.1f}× {PEERS[result['fastest_peer']]}"
        parts += [
            f'<text x="{LABELS - 8}" y="{y + 14}" text-anchor="end">{result["name"]}</text>',
            f'<rect x="{LABELS}" y="{y}" width="{length:.0f}" height="{ROW - 6}" fill="#3572b0"/>',
            f'<text x="{LABELS + length + 6:.0f}" y="{y + 14}">{value}</text>',
        ]
    level = f"{LABELS + unit:.0f}"
    parts += [
        f'<path d="M{level} {TOP - 6}V{bottom}" stroke="#222" stroke-dasharray="3"/>',
        f'<text x="{level}" y="{bottom + 15}" text-anchor="middle">the peer</text>',
        "</g></svg>",
    ]
    return "\n".join(parts) + "\n"


def table(results: list[Result]) -> str:
    def seconds(result: Result, engine: str) -> str:
        timing = result["engines"].get(engine)
        return f"{timing['median_s']:#.3g}" if timing else ""

    def row(result: Result) -> list[str]:
        memory = result["engines"]["xfm"]["peak_rss_mib"]
        times = [seconds(result, engine) for engine in [*PEERS, "xfm"]]
        return [result["name"], *times, f"{result['speedup']:.2f}×", f"{memory:.0f}" if memory else ""]

    heading = ["Workload", *PEERS.values(), "xfm", "Speed-up", "xfm's peak MiB"]
    rule = ["---"] + ["---:"] * (len(heading) - 1)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [heading, rule, *map(row, results)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the file that compare.py --json wrote")
    results = json.loads(parser.parse_args().results.read_text())["workloads"]
    results.sort(key=lambda result: -result["speedup"])
    docs = Path(__file__).resolve().parent.parent / "docs"
    (docs / "images/speed.svg").write_text(chart(results))
    page = docs / "performance.md"
    page.write_text(re.sub(r"\| Workload \| Polars .*\n(\|.*\n)*", table(results), page.read_text()))


if __name__ == "__main__":
    main()
