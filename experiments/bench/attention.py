"""What sparse attention costs: the layer against Keras's, and CBSA with it against dense CBSA."""

from collections.abc import Callable, Mapping
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from absa_core import backend
from experiments.bench.timing import own_process, seconds, with_range
from experiments.bench.workloads import Work
from experiments.report.grid import Grid

LENGTHS = (64, 100, 256, 512, 1024, 2048, 4096)
WORDS_IN_A_BATCH = 4096
FEATURES, HEADS = 256, 4
STOCK = "keras MultiHeadAttention"


def measure(repeats: int = 5, turns: int = 15) -> dict[str, Any]:
    return {"layer": measure_layer(repeats), "model": _apart(_model, turns)}


def measure_layer(repeats: int) -> list[dict[str, Any]]:
    return _apart(_layer, repeats)


def _apart(function: Callable[[int], Any], repeats: int) -> Any:
    with own_process() as process:
        return process.submit(function, repeats).result()


def _in_turn(actions: Mapping[str, Callable[[], Any]], repeats: int) -> dict[str, dict[str, list]]:
    """Seconds, and the megabytes that TensorFlow held at the peak beyond what it held before."""
    import tensorflow as tf

    memory = tf.config.experimental
    found: dict[str, dict[str, list]] = {name: {"seconds": [], "megabytes": []} for name in actions}
    for repeat in range(repeats + 1):
        for name, action in actions.items():
            memory.reset_memory_stats("CPU:0")
            before, taken = memory.get_memory_info("CPU:0")["current"], seconds(action)
            if repeat:  # the first turn warms up
                found[name]["seconds"].append(taken)
                found[name]["megabytes"].append(
                    (memory.get_memory_info("CPU:0")["peak"] - before) / 2**20
                )
    return found


def _layer(repeats: int) -> list[dict[str, Any]]:
    backend.start(threads_an_operation=0)
    import keras
    import tensorflow as tf

    from cbsa.layers import SparseSelfAttention

    sparse = SparseSelfAttention(HEADS)
    stock = keras.layers.MultiHeadAttention(HEADS, FEATURES // HEADS, use_bias=False)

    def both_ways(layer: Any, call: Callable[[Any, Any], Any]) -> Callable[..., Any]:
        def gradients(x: Any, mask: Any) -> Any:
            with tf.GradientTape() as tape:
                tape.watch(x)
                loss = tf.nn.l2_loss(call(x, mask))
            return tape.gradient(loss, [x, *layer.trainable_weights])

        call(tf.ones((1, 1, FEATURES)), tf.ones((1, 1), bool))
        signature = [tf.TensorSpec((None, None, FEATURES)), tf.TensorSpec((None, None), bool)]
        return tf.function(gradients, input_signature=signature, autograph=False)

    functions = {
        "sparse": both_ways(sparse, lambda x, mask: sparse(x, mask=mask)),
        STOCK: both_ways(stock, lambda x, mask: stock(x, x, attention_mask=mask[:, None])),
    }
    rows = []
    for words in LENGTHS:
        batch = WORDS_IN_A_BATCH // words
        x, mask = tf.random.normal((batch, words, FEATURES)), tf.ones((batch, words), bool)
        actions = {name: partial(f, x, mask) for name, f in functions.items()}
        rows.append({"words": words, "batch": batch, **_in_turn(actions, repeats)})
    return rows


def _model(repeats: int) -> dict[str, dict[str, list]]:
    """An epoch of CBSA with each pattern."""
    from experiments.bench.ours import Contender

    actions = {}
    for pattern in ("sparse", "dense"):
        work = Work("cbsa, hotel", pattern=pattern)
        actions[pattern] = partial(Contender(work, "").train, work.batches)
    return _in_turn(actions, repeats)


def table(measured: list[dict[str, Any]]) -> Grid:
    rows = []
    for row in measured:
        ours, stock = row["sparse"], row[STOCK]
        ratios = np.divide(stock["seconds"], ours["seconds"]).tolist()
        times = [f"{1000 * median(f['seconds']):,.0f}" for f in (ours, stock)]
        sizes = [f"{median(f['megabytes']):,.0f}" for f in (ours, stock)]
        rows.append(
            [f"{row['batch']} × {row['words']:,}", *times, with_range(ratios, 2, "x"), *sizes]
        )
    header = [
        "texts × words",
        "ours (ms)",
        "Keras (ms)",
        "speed-up (range)",
        "ours (MB)",
        "Keras (MB)",
    ]
    return Grid("Sparse attention against MultiHeadAttention, forward and backward", header, rows)
