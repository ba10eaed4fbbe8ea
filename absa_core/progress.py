"""Progress bars, on standard error, and only where a person is watching."""

import multiprocessing
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

Item = TypeVar("Item")

console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def progress_bar(remaining: TimeRemainingColumn | None = None) -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("left:"),
        remaining or TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=600,
        disable=not console.is_terminal or multiprocessing.parent_process() is not None,
    )


def track(items: Sequence[Item], description: str) -> Iterator[Item]:
    with progress_bar() as bar:
        yield from bar.track(items, description=description)
