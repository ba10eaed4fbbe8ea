"""The time and memory of `make reproduce`, once its downloads and vectors are in the cache."""

import subprocess
import tempfile
import time
from contextlib import suppress
from typing import Any

import psutil

from experiments.bench.timing import COMMAND
from experiments.report.grid import Grid


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as out:
        start, peak = time.perf_counter(), 0
        command = [*COMMAND, "reproduce", "--strict", "--out", out]
        child = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while child.poll() is None:
            with suppress(psutil.Error):  # a process has just ended
                found = [p.memory_full_info() for p in (child, *child.children(recursive=True))]
                peak = max(peak, sum(getattr(one, "pss", one.rss) for one in found))
            time.sleep(1)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        return {"seconds": time.perf_counter() - start, "megabytes": peak / 2**20}


def table(result: dict[str, Any]) -> Grid:
    row = [f"{result['seconds']:.0f}", f"{result['megabytes']:,.0f}"]
    return Grid("make reproduce", ["seconds", "peak MB, of all its processes together"], [row])
