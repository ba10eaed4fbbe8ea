"""Runs an encoder's layers through XLA, on every core. It needs TensorFlow."""

import functools
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import tensorflow as tf

from absa_core.layers import Tensor


class Devices:
    """Lends each thread a device of its own: a GPU if there is any, or else a core."""

    def __init__(self) -> None:
        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        self.count = len(devices)
        self.free: queue.LifoQueue[str] = queue.LifoQueue()  # the last one has compiled the most
        for device in reversed(devices):
            self.free.put(device.name)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        name = self.free.get()
        try:
            with tf.device(name):
                yield
        finally:
            self.free.put(name)


def compiled_alike(layers: Sequence[keras.Layer]) -> list[Callable[..., Tensor]]:
    """Frozen layers that differ only in their weights, through one function that XLA compiles."""

    def call(weights: tuple[list, list], x: Tensor, **options: Tensor) -> Tensor:
        return layers[0].stateless_call(*weights, x, **options)[0]

    compiled = tf.function(call, jit_compile=True, autograph=False)
    graphs: dict[tuple, Any] = {}
    tracing = threading.Lock()

    def run(weights: tuple[list, list], x: Tensor, **options: Tensor) -> Tensor:
        with tracing:
            if (shape := tuple(x.shape)) not in graphs:
                graphs[shape] = compiled.get_concrete_function(weights, x, **options)
        return graphs[shape](weights, x, **options)

    variables = [(layer.trainable_variables, layer.non_trainable_variables) for layer in layers]
    return [functools.partial(run, tf.nest.map_structure(tf.identity, v)) for v in variables]
