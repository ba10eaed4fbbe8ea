"""Clocks, memory and the machine."""

import multiprocessing
import platform
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from absa_core import backend

COMMAND = [sys.executable, "-P", "-c", "from absa_lab.cli import main; main()"]


def seconds(action: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def own_process() -> ProcessPoolExecutor:
    """Keeps a contender's threads, settings and memory apart from the others'."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def megabytes() -> float:
    """This process's peak resident memory."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def with_range(values: list[float], digits: int = 2, unit: str = "") -> str:
    middle = f"{median(values):.{digits}f}{unit}"
    return middle + f" ({min(values):.{digits}f}–{max(values):.{digits}f})" * (len(values) > 1)


def machine() -> dict[str, Any]:
    from joblib import cpu_count

    with own_process() as process:
        gflops = process.submit(_product_rate).result()
    info = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    names = (line.split(": ")[1] for line in info if line.startswith("model name"))
    return {
        "processor": next(names, platform.machine()),
        "cores": cpu_count(),
        "gflops": gflops,
    }


def _product_rate() -> float:
    """The better of NumPy's and TensorFlow's, on all cores."""
    backend.start(threads_an_operation=0)
    import tensorflow as tf

    square = np.ones((2048, 2048), np.float32)
    products = [(tf.matmul, tf.constant(square))] * 8 + [(np.matmul, square)] * 8
    return 2 * 2048**3 / min(seconds(product, x, x) for product, x in products) / 1e9
