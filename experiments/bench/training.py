"""Whether our optimiser earns its place beside Keras's own."""

from statistics import median
from typing import Any

from experiments.bench.timing import own_process, seconds, with_range
from experiments.bench.workloads import MAIN, SMALL, Work
from experiments.report.grid import Grid

OURS, ADAM = "FusedAdam", "keras.optimizers.Adam"


def measure(repeats: int) -> dict[str, Any]:
    results = {}
    for workload in MAIN | SMALL:
        with own_process() as process:
            results[workload] = process.submit(_measure, workload, repeats).result()
    return results


def _measure(workload: str, repeats: int) -> dict[str, list[float]]:
    from experiments.bench.ours import Contender  # isort: skip  # it starts TensorFlow

    import keras

    work = Work(workload)
    contenders = {name: Contender(work, "") for name in (OURS, ADAM)}
    contenders[ADAM].trainer.compile(keras.optimizers.Adam)
    found: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(repeats + 1):
        for name, contender in contenders.items():
            found[name].append(seconds(contender.train, work.batches))
    return {name: taken[1:] for name, taken in found.items()}  # the first turn warms up


def table(results: dict[str, Any]) -> Grid:
    rows = [
        [
            workload,
            *(f"{median(found[name]):.2f}" for name in (OURS, ADAM)),
            with_range([b / a for a, b in zip(found[OURS], found[ADAM], strict=True)], 2, "x"),
        ]
        for workload, found in results.items()
    ]
    header = ["workload", f"{OURS} (s)", f"{ADAM} (s)", "speed-up (range)"]
    return Grid("An epoch with our optimiser, and with Keras's", header, rows)
