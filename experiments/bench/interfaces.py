"""What a user waits for: one text, and the command line on small and large files."""

import csv
import json
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from absa_core.features.encoders.cache import LIMIT_VARIABLE
from absa_core.tasks.records import MAX_CHARACTERS
from experiments import corpora
from experiments.bench.timing import COMMAND, own_process, seconds
from experiments.bench.workloads import MAIN, Work
from experiments.report.grid import Grid
from lcr_rot import LCRRot

FILE_ROWS = (2_000, 20_000)
LONG_REVIEWS = (MAX_CHARACTERS // 10, MAX_CHARACTERS)
FINDER = "lcr-rot with the fast encoder and a tagger"
# A child's peak memory counts its parent's, so a small process starts each command.
_STARTER = f"""
import json, os, subprocess, sys, time
start = time.perf_counter()
os.environ["{LIMIT_VARIABLE}"] = "0"
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, failed, usage = os.wait4(child.pid, 0)
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([time.perf_counter() - start, megabytes]))
sys.exit(bool(failed))
"""


def measure(repeats: int) -> dict[str, Any]:
    results: dict[str, Any] = {"import": [], "models": {}}
    for name in (*MAIN, FINDER):
        with tempfile.TemporaryDirectory() as scratch:
            with own_process() as process:
                found = process.submit(_prepare, name, Path(scratch)).result()
            predict, text = [*COMMAND, "predict", f"{scratch}/model"], found.pop("options")
            found["text"] = []
            for _ in range(repeats):
                results["import"].append(_timed(sys.executable, "-c", "import tensorflow"))
                found["text"].append(_timed(*predict, *text))
            files = sorted(Path(scratch).glob("*.csv"), key=lambda path: path.stat().st_mtime_ns)
            found["files"] = {path.stem: _timed(*predict, str(path)) for path in files}
        results["models"][name.split(",")[0]] = found
    results["help"] = median(_timed(*COMMAND, "--help")[0] for _ in range(repeats))
    return results


def _timed(*command: str) -> list[float]:
    """Seconds and peak megabytes."""
    return json.loads(subprocess.check_output([sys.executable, "-c", _STARTER, *command]))


def _prepare(name: str, folder: Path) -> dict[str, Any]:
    """Leaves a model and input files in the folder, and times one text in Python."""
    if name == FINDER:  # what it finds decides its work, so this one is trained
        data = corpora.RESTAURANTS.split(0).train.take(range(1500))
        model: Any = LCRRot.best(encoder="fast", epochs=3).fit(data.records, data.labels)
        model.fit_tagger(data.records)
        rows: list[Any] = list(dict.fromkeys(r.text for r in corpora.MAMS.split(0).train.records))
        table, options = [["text"], *([text] for text in rows)], ["--text", rows[0]]
    else:
        work = Work(name)
        model, rows = work.estimator, work.records
        cells = ([r.text, r.target, getattr(r, "start", "")] for r in rows)
        table = [["text", "target", "start"], *cells]
        options = ["--text", rows[0].text, *["--target", rows[0].target] * bool(rows[0].target)]
    model.save(folder / "model")
    files = {f"{count:,} rows": list(islice(cycle(table[1:]), count)) for count in FILE_ROWS}
    for length in LONG_REVIEWS if name == FINDER else ():
        files[f"one review of {length:,} characters"] = [[" ".join(rows)[:length]]]
    for title, lines in files.items():
        with (folder / f"{title}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([table[0], *lines])
    model = type(model).load(folder / "model")
    predict = model.predict_opinions if name == FINDER else model.predict
    return {"options": options, "python": median(seconds(predict, [row]) for row in rows[-200:])}


def table(results: dict[str, Any]) -> Grid:
    tensorflow, rows = median(taken for taken, _ in results["import"]), []
    for name, found in results["models"].items():
        taken, peak = (median(column) for column in zip(*found["text"], strict=True))
        rows.append([name, "one text, in Python", f"{found['python']:.4f}", "", ""])
        rows.append(
            ["", "predict --text", f"{taken:.2f}", f"{taken / tensorflow:.0%}", f"{peak:.0f}"]
        )
        for title, (taken, peak) in found["files"].items():
            rows.append(["", f"predict, {title}", f"{taken:.1f}", "", f"{peak:,.0f}"])
    header = ["model", "work", "seconds", "of TensorFlow's import", "peak MB"]
    note = f"`import tensorflow` takes {tensorflow:.1f} s, and --help {results['help']:.2f} s."
    return Grid("Python and the command line", header, rows, [note])
