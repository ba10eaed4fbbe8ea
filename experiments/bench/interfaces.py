"""What a user waits for: start-up, one text, and the command line on small and large files."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from experiments.bench.timing import megabytes, own_process, seconds
from experiments.bench.workloads import MAIN, Work
from experiments.report.grid import Grid

FILE_ROWS = (2_000, 20_000)
_COMMAND = [sys.executable, "-P", "-c", "from absa_lab.cli import main; main()"]


def measure(repeats: int) -> dict[str, Any]:
    quick = {
        "--help": ["--help"],
        "a bad option": ["train", "cbsa", "x", "--out", "y", "--units", "0"],
    }
    results: dict[str, Any] = {
        "start": {
            name: median(_command(*words)[0] for _ in range(repeats))
            for name, words in quick.items()
        },
        "models": {},
    }
    for workload in MAIN:
        with tempfile.TemporaryDirectory() as scratch:
            with own_process() as process:
                found = process.submit(_one_text, workload, Path(scratch)).result()
            found["files"] = [
                _command("predict", f"{scratch}/model", f"{scratch}/{rows}.csv", must_succeed=True)
                for rows in FILE_ROWS
            ]
        results["models"][workload] = found
    return results


def _command(*words: str, must_succeed: bool = False) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    child = subprocess.Popen(
        [*_COMMAND, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert not (must_succeed and child.returncode), f"absa-lab {' '.join(words)} failed"
    return time.perf_counter() - start, megabytes(usage)


def _one_text(workload: str, folder: Path) -> dict[str, Any]:
    """Also leaves a model and input files in the folder. Speed does not need trained weights."""
    work = Work(workload)
    work.estimator.save(folder / "model")
    for rows in FILE_ROWS:
        with (folder / f"{rows}.csv").open("w", encoding="utf-8", newline="") as file:
            records = islice(cycle(work.records), rows)
            cells = ([r.text, r.target, getattr(r, "start", "")] for r in records)
            csv.writer(file).writerows([["text", "target", "start"], *cells])
    model = type(work.estimator).load(folder / "model")
    first, *later = (seconds(model.predict, [record]) for record in work.records[:201])
    return {
        "first": first,
        "median": median(later),
        "slow": quantiles(later, n=20)[-1],
    }


def table(results: dict[str, Any]) -> Grid:
    rows = [
        [
            workload.split(",")[0],
            f"{1000 * f['median']:.1f} / {1000 * f['slow']:.1f}",
            f"{f['first']:.1f}",
            *(f"{taken:.1f} s, {peak:,.0f} MB" for taken, peak in f["files"]),
        ]
        for workload, f in results["models"].items()
    ]
    files = [f"absa-lab predict, {rows:,} rows" for rows in FILE_ROWS]
    header = [
        "model",
        "one text: median / 95th percentile (ms)",
        "first call (s)",
        *files,
    ]
    start = "; ".join(f"{name} takes {taken:.2f} s" for name, taken in results["start"].items())
    return Grid("Python and the command line", header, rows, [f"On the command line, {start}."])
