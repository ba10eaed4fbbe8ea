"""Whether our optimiser and weight averaging earn their place beside Keras's own."""

from statistics import median
from typing import Any

from experiments.bench.timing import own_process, seconds, with_range
from experiments.bench.workloads import MAIN, Work
from experiments.report.grid import Grid

OURS, ADAM, EMA = "ours", "with keras.optimizers.Adam", "with use_ema"


def measure(repeats: int) -> dict[str, Any]:
    results = {}
    for workload in MAIN:
        with own_process() as process:
            results[workload] = process.submit(_measure, workload, repeats).result()
    return results


def _measure(workload: str, repeats: int) -> dict[str, list[float]]:
    from experiments.bench.ours import Contender  # isort: skip  # it starts TensorFlow

    import keras

    from absa_core.training.fused_adam import FusedAdam

    work = Work(workload)
    contenders = {name: Contender(work, "") for name in (OURS, ADAM, EMA)}
    rate = work.estimator.learning_rate
    contenders[ADAM].trainer.compile(keras.optimizers.Adam(rate))
    contenders[EMA].trainer.compile(FusedAdam(rate, use_ema=True))
    contenders[EMA].trainer.callbacks = [keras.callbacks.SwapEMAWeights(swap_on_epoch=True)]
    found: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(repeats + 1):
        for name, contender in contenders.items():
            found[name].append(seconds(contender.train, work.batches))
    return {name: taken[1:] for name, taken in found.items()}  # the first turn warms up


def table(results: dict[str, Any]) -> Grid:
    rows = [
        [
            workload,
            f"{median(found[OURS]):.2f}",
            *(
                with_range([b / a for a, b in zip(found[OURS], found[name], strict=True)], 2, "x")
                for name in (ADAM, EMA)
            ),
        ]
        for workload, found in results.items()
    ]
    header = ["workload", "our epoch (s)", f"time {ADAM}", f"time {EMA}"]
    return Grid("Our optimiser and averaging, against Keras's", header, rows)
