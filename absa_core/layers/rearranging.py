"""Moves rows about, with a quick gradient."""

from collections.abc import Sequence

import keras
from keras import ops

from absa_core.layers.pooling import Tensor


def rearrange(rows: Tensor, sources: Tensor, copies: Sequence[Tensor]) -> Tensor:
    """`ops.take(rows, sources, axis=0)`, for a caller who knows where each row goes.

    The gradient of `take` is a scattered sum, which on TensorFlow takes eight times as long as
    another `take`. Each of `copies` holds, for every row, a place of it in the flattened
    `sources`. Places that none of them names must have no gradient.

    >>> order = ops.array([2, 0, 1])
    >>> tuple(rearrange(ops.ones((3, 5)), order, [ops.argsort(order)]).shape)
    (3, 5)
    """
    if keras.backend.backend() != "tensorflow":
        return ops.take(rows, sources, axis=0)
    from absa_core.layers.packed import gather

    return gather(rows, sources, copies)
