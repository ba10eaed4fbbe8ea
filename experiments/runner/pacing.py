"""How long runs will take, going by our recorded ones."""

import datetime
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from rich.progress import ProgressColumn, Task
from rich.text import Text

from absa_core.storage.files import read_json
from experiments.runner.runs import Run

COMMITTED = Path(str(resources.files("absa_lab_results")))
UNKNOWN_SECONDS = 30.0


def committed(name: str, default: Any) -> Any:
    return read_json(COMMITTED / name) if (COMMITTED / name).exists() else default


@cache
def recorded_seconds() -> dict[str, float]:
    return committed("seconds.json", {})


def seconds(run: Run) -> float:
    """What this run took on one core when we recorded it."""
    return recorded_seconds().get(f"{run.experiment} {run.variant}", UNKNOWN_SECONDS)


def in_good_order(runs: list[Run]) -> list[Run]:
    """The quickest kept model first, for an early result; then the longest, so no core idles."""
    ordered = sorted(runs, key=lambda run: (run.seed, -seconds(run)))
    if kept := [index for index, run in enumerate(ordered) if run.keeps_model]:
        ordered.insert(0, ordered.pop(kept[-1]))
    return ordered


def clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


class TimeLeft(ProgressColumn):
    """Counts down between results. Our recorded pace gives way to this machine's as they come."""

    def __init__(self, jobs: int) -> None:
        super().__init__()
        self.jobs = jobs
        self.completed, self.expected = -1.0, 0.0

    def render(self, task: Task) -> Text:
        total, elapsed = task.total or 1, task.elapsed or 0
        if task.completed != self.completed:
            self.completed, share = task.completed, task.completed / total
            pace = (elapsed + (1 - share) * total / self.jobs) / total
            self.expected = elapsed + pace * (total - task.completed)
        return Text(clock(max(self.expected - elapsed, 0)), style="progress.remaining")
