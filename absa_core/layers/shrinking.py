"""The time loop of prediction, in operations that ONNX has too.

As in packed.py, each distinct word is projected once, and the batch shrinks as its sequences end.
"""

from typing import Any

import keras
import tensorflow as tf

Tensor = Any


def run_shrinking(
    rnns: list[keras.layers.RNN], words: Tensor, rows: Tensor, mask: Tensor
) -> list[Tensor]:
    """Each RNN's output (batch, time, units); see `Recurrence` for the arguments."""
    batch, time = tf.unstack(tf.shape(rows))
    present = tf.cast(mask, tf.int32)
    lengths = tf.reduce_sum(present, axis=1)
    rank = _placed(tf.range(batch), tf.math.top_k(lengths, batch).indices)
    sizes = tf.reduce_sum(tf.cast(lengths > tf.range(time)[:, None], tf.int32), axis=1)
    # Padding takes the steps after a sequence's last word, whose states are zeros.
    idle = lengths[:, None] + tf.cumsum(1 - present, axis=1, exclusive=True)
    outputs = []
    for rnn in rnns:
        step_of = tf.cumsum(present, axis=1, exclusive=True, reverse=rnn.go_backwards)
        places = tf.where(mask, step_of, idle) * batch + rank[:, None]
        by_step = tf.reshape(_placed(rows, places), (time, batch))
        states = _scan(rnn.cell, words, by_step, sizes)
        outputs.append(tf.gather(tf.reshape(states, (-1, rnn.cell.units)), places))
    return outputs


def _placed(values: Tensor, places: Tensor) -> Tensor:
    """The values in one row, each at its place."""
    flat = tf.reshape(values, [-1])
    return tf.tensor_scatter_nd_update(flat, tf.reshape(places, (-1, 1)), flat)


def _scan(cell: Any, words: Tensor, rows: Tensor, sizes: Tensor) -> Tensor:
    """(time, batch, units), given `rows` (time, batch) and how many of them each step reads."""
    tables, kernel = cell.project(words), tf.cast(cell.recurrent_kernel, words.dtype)
    time, batch = tf.unstack(tf.shape(rows))
    zeros = tf.zeros((batch, cell.units), words.dtype)

    def body(t: Tensor, h: Tensor, c: Tensor, states: tf.TensorArray) -> tuple:
        size = tf.gather(sizes, t)
        gates, *terms = (tf.gather(table, tf.gather(rows, t)[:size]) for table in tables)
        h, c = cell.step(gates + tf.matmul(h[:size], kernel), c[:size], *terms)
        return t + 1, h, c, states.write(t, tf.concat((h, zeros[size:]), axis=0))

    start = (0, zeros, zeros, tf.TensorArray(words.dtype, time, element_shape=zeros.shape))
    any_rows = tf.TensorShape((None, cell.units))
    shapes = (tf.TensorShape(()), any_rows, any_rows, None)
    *_, states = tf.while_loop(lambda t, *_: t < time, body, start, shapes, maximum_iterations=time)
    return states.stack()
