"""The packed time loop, for training on TensorFlow.

The loop gives the numbers of `keras.layers.RNN` with less work:

- the input projection runs before the loop, once for each distinct word;
- sequences are sorted by length and the batch shrinks as they end, so padding costs nothing;
- the recurrent weight's gradient is one large product after the loop, not one for each step;
- the directions are independent loops, which TensorFlow runs on different cores.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

Tensor = Any
Step = Callable[..., tuple[Tensor, Tensor]]


def run_packed(
    rnns: list[keras.layers.RNN], inputs: Tensor, rows: Tensor | None, mask: Tensor
) -> list[Tensor]:
    """Each RNN's output (batch, time, units); see `Recurrence` for the arguments."""
    shape = tf.shape(mask)
    if rows is None:
        inputs = tf.reshape(inputs, (-1, inputs.shape[-1]))
        rows = tf.reshape(tf.range(shape[0] * shape[1]), shape)

    # The packed order is every first word, longest sequence first, then every second word, ...
    present = tf.cast(mask, tf.int32)
    lengths = tf.reduce_sum(present, axis=1)
    rank = tf.math.invert_permutation(tf.argsort(lengths, direction="DESCENDING", stable=True))
    steps = tf.range(tf.maximum(tf.reduce_max(lengths), 1))
    sizes = tf.reduce_sum(tf.cast(lengths > steps[:, None], tf.int32), axis=1)
    starts = tf.cumsum(sizes, exclusive=True)
    words = tf.cast(tf.where(mask), tf.int32)
    flat_words = words[:, 0] * shape[1] + words[:, 1]
    word_rows = tf.gather_nd(tf.cast(rows, tf.int32), words)

    outputs = []
    for rnn in rnns:
        cell = rnn.cell
        step_of = tf.cumsum(present, axis=1, exclusive=True, reverse=rnn.go_backwards)
        place = tf.gather(starts, tf.gather_nd(step_of, words)) + tf.gather(rank, words[:, 0])
        order = tf.math.invert_permutation(place)
        states = _scan(
            cell.step,
            tf.cast(cell.recurrent_kernel, inputs.dtype),
            cell.project(inputs),
            tf.gather(word_rows, order),
            sizes,
        )
        # Padding reads a row of zeros, put after the last word's.
        sources = tf.scatter_nd(flat_words[:, None], place - tf.size(place), [tf.size(mask)])
        padded = gather(
            tf.pad(states, ((0, 1), (0, 0))),
            tf.reshape(sources + tf.size(place), shape),
            [tf.pad(tf.gather(flat_words, order), [(0, 1)])],
        )
        outputs.append(tf.ensure_shape(padded, (None, None, cell.units)))
    return outputs


def gather(rows: Tensor, sources: Tensor, copies: Sequence[Tensor]) -> Tensor:
    """See `absa_core.layers.rearrange`."""

    @tf.custom_gradient
    def take(rows: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        def gradient(d_taken: Tensor) -> Tensor:
            flat = tf.reshape(d_taken, (-1, tf.shape(rows)[1]))
            return tf.add_n([tf.gather(flat, tf.reshape(places, [-1])) for places in copies])

        return tf.gather(rows, sources), gradient

    return take(rows)


def _scan(
    step: Step, kernel: Tensor, tables: tuple[Tensor, ...], rows: Tensor, sizes: Tensor
) -> Tensor:
    """The packed states (words, units), with a gradient for the kernel and the tables."""

    @tf.custom_gradient
    def scan(kernel: Tensor, *tables: Tensor) -> tuple[Tensor, Callable[[Tensor], list[Tensor]]]:
        states, history = _forward(step, kernel, tables, rows, sizes)
        return states, functools.partial(
            _backward, step, kernel, tables, rows, sizes, states, history
        )

    return scan(kernel, *tables)


def _per_step(sizes: Tensor, width: int, dtype: tf.DType) -> tf.TensorArray:
    return tf.TensorArray(
        dtype,
        tf.size(sizes),
        element_shape=(None, width),
        infer_shape=False,
        clear_after_read=False,
    )


def _split(packed: Tensor, sizes: Tensor) -> tf.TensorArray:
    shape = (None, *packed.shape[1:])
    steps = tf.TensorArray(packed.dtype, tf.size(sizes), element_shape=shape, infer_shape=False)
    return steps.split(packed, tf.cast(sizes, tf.int64))


def _loop(body: Callable[..., tuple], steps: Tensor, carried: tuple, kept: list) -> list:
    """Runs `body(t, carried, kept) -> (carried, kept)`; the carried rows may change in number."""
    free_rows = tuple(tf.TensorShape((None, state.shape[1])) for state in carried)
    return tf.while_loop(
        lambda t, *_: t < steps,
        lambda t, carried, kept: (t + 1, *body(t, carried, kept)),
        (0, carried, kept),
        shape_invariants=(tf.TensorShape(()), free_rows, [None] * len(kept)),
        parallel_iterations=1,
    )[-1]


def _forward(
    step: Step, kernel: Tensor, tables: tuple[Tensor, ...], rows: Tensor, sizes: Tensor
) -> tuple[Tensor, list[tf.TensorArray]]:
    """The states, and each step's arguments."""
    units, dtype = kernel.shape[0], kernel.dtype
    rows_at = _split(rows, sizes)

    def body(t: Tensor, state: tuple, kept: list) -> tuple:
        now = rows_at.read(t)
        h, c = (tf.slice(part, (0, 0), (tf.size(now), units)) for part in state)
        gates, *terms = (tf.gather(table, now) for table in tables)
        arguments = (gates + tf.matmul(h, kernel), c, *terms)
        h, c = step(*arguments)
        return (h, c), [a.write(t, x) for a, x in zip(kept, (h, *arguments), strict=True)]

    zeros = tf.zeros((sizes[0], units), dtype)
    widths = (units, kernel.shape[1], units, *(table.shape[1] for table in tables[1:]))
    kept = [_per_step(sizes, width, dtype) for width in widths]
    states, *history = _loop(body, tf.size(sizes), (zeros, zeros), kept)
    return states.concat(), history


def _backward(
    step: Step,
    kernel: Tensor,
    tables: tuple[Tensor, ...],
    rows: Tensor,
    sizes: Tensor,
    states: Tensor,
    history: list[tf.TensorArray],
    d_states: Tensor,
) -> list[Tensor]:
    """Back-propagation through time. TensorFlow differentiates the cell's own `step`."""
    units, dtype = kernel.shape[0], kernel.dtype
    d_states_at = _split(tf.ensure_shape(d_states, (None, units)), sizes)
    transposed = tf.transpose(kernel)

    def body(done: Tensor, d_state: tuple, kept: list) -> tuple:
        t = tf.size(sizes) - 1 - done
        arguments = [argument.read(t) for argument in history]
        with tf.GradientTape() as tape:
            tape.watch(arguments)
            state = step(*arguments)
        # Going back in time, sequences join the batch.
        joining = tf.zeros((tf.shape(arguments[0])[0] - tf.shape(d_state[0])[0], units), dtype)
        d_h, d_c = (tf.concat((part, joining), axis=0) for part in d_state)
        d_gates, d_c, *d_terms = tape.gradient(state, arguments, (d_h + d_states_at.read(t), d_c))
        kept = [a.write(t, d) for a, d in zip(kept, (d_gates, *d_terms), strict=True)]
        return (tf.matmul(d_gates, transposed), d_c), kept

    none = tf.zeros((0, units), dtype)
    kept = [_per_step(sizes, table.shape[1], dtype) for table in tables]
    d_packed = [d.concat() for d in _loop(body, tf.size(sizes), (none, none), kept)]

    # A word's predecessor stands one step's size earlier; first words have none.
    earlier = tf.range(sizes[0], tf.size(rows)) - tf.repeat(sizes[:-1], sizes[1:])
    d_kernel = tf.matmul(tf.gather(states, earlier), d_packed[0][sizes[0] :], transpose_a=True)
    # A sum over sorted words is twice as fast as an unsorted one.
    order = tf.argsort(rows, stable=True)
    words, distinct = tf.gather(rows, order), tf.shape(tables[0])[0]
    return [d_kernel, *(tf.sparse.segment_sum(d, order, words, distinct) for d in d_packed)]


def is_compiling() -> bool:
    """Whether XLA is, which cannot take a batch that shrinks."""
    return tf.__internal__.get_enclosing_xla_context() is not None
