"""From a Python iterator of batches to the `tf.data` pipeline that `fit` takes."""

from collections.abc import Iterator
from typing import Any

import tensorflow as tf


def dataset_of(batches: Iterator[Any], specs: Any, count: int) -> tf.data.Dataset:
    """`specs` has a `tf.TensorSpec` wherever a batch has an array."""
    flat = tf.nest.flatten(specs)

    @tf.autograph.experimental.do_not_convert
    def next_batch(_: Any) -> Any:
        kinds = [spec.dtype for spec in flat]
        arrays = tf.numpy_function(lambda: tf.nest.flatten(next(batches)), [], kinds)
        shaped = map(tf.ensure_shape, arrays, (spec.shape for spec in flat), strict=True)
        return tf.nest.pack_sequence_as(specs, list(shaped))

    options = tf.data.Options()
    options.autotune.enabled = False  # `fit` would wait up to a minute for its thread to wake
    # `from_generator` would make the whole process's malloc return memory at once, and slowly.
    return tf.data.Dataset.range(count).map(next_batch).prefetch(2).with_options(options)
