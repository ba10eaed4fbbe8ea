"""Progress bars, on standard error, and only where a person is watching."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

Item = TypeVar("Item")

console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def progress_bar(remaining: ProgressColumn | None = None, shown: bool = True) -> Progress:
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
        disable=not (shown and console.is_terminal) or multiprocessing.parent_process() is not None,
    )


def track[Item](items: Sequence[Item], description: str) -> Iterator[Item]:
    with progress_bar() as bar:
        yield from bar.track(items, description=description)


@contextmanager
def counter(unit: str) -> Iterator[Callable[[int], None]]:
    """For a stream, whose length is not known."""
    columns = TextColumn(f"{{task.completed:,.0f}} {unit}"), TimeElapsedColumn()
    hidden = not console.is_terminal or sys.stdout.isatty()  # it would mix with the rows
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=hidden
    ) as bar:
        task = bar.add_task(unit, total=None)
        yield lambda count: bar.advance(task, count)
