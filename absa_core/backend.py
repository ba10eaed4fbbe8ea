"""Starts TensorFlow quietly, and only when a Keras model is needed: importing it takes seconds."""

import os
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

_SEEDING = threading.RLock()


@cache
def start(threads_an_operation: int = 1) -> None:
    """Imports TensorFlow and Keras with our defaults; variables that the user set are kept."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "1")  # reuses a step's many small buffers
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # or one worker takes all a GPU has
    # oneDNN keeps buffers for each shape that it meets, and our batches have thousands of shapes.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    with no_native_logs():
        import keras
        import tensorflow as tf

        # The products of a time step are too small to share out, so cores take whole operations
        # instead. Sums then come to the same bits on any number of cores.
        with suppress(RuntimeError):  # the user has already started TensorFlow
            tf.config.threading.set_intra_op_parallelism_threads(threads_an_operation)
        tf.config.list_logical_devices()
    if keras.backend.backend() != "tensorflow":
        raise RuntimeError("The layers run on any back end, but the estimators need TensorFlow's.")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds the layers that are made inside, and then gives the caller's random numbers back.

    Keras draws each layer's seed from Python's `random`.
    """
    with _SEEDING:
        state = random.getstate()
        random.seed(int(seed))
        try:
            yield
        finally:
            random.setstate(state)


def trace(model: Any) -> Callable[..., Any]:
    """A Keras model's named outputs from one graph, for any batch size and length."""
    import tensorflow as tf

    signature = tf.nest.map_structure(lambda x: tf.TensorSpec(x.shape, x.dtype), model.input)
    traced = tf.function(lambda x: model(x), input_signature=[signature], autograph=False)
    # One graph, made at the first call. Through `traced`, each new model would log a "retracing".
    graph = cache(traced.get_concrete_function)
    return lambda inputs: {name: found.numpy() for name, found in graph()(inputs).items()}


@contextmanager
def no_native_logs() -> Iterator[None]:
    """Parts of TensorFlow's C++ write to stderr whatever its log level is."""
    saved = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
