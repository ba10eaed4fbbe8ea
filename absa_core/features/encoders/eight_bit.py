"""An encoder's matrix products in 8-bit integers, which are at least twice as fast as floats.

Each piece's state is rounded on a scale of its own. ONNX Runtime's usual way has one scale for the
whole batch, which would make a text's features depend on the others.
"""

from collections.abc import Iterable

import numpy as np

from absa_core.features.encoders.graph import Graph, OnnxOperations, float_product
from absa_core.features.encoders.weights import EncoderWeights

LARGEST_WEIGHT = 63  # with more, two products can overflow AVX2's 16-bit sum
LOWEST_GELU = -0.17
CENTRES_A_LAYER = 3


def input_means(w: EncoderWeights, layers: int, pieces: list[int]) -> np.ndarray:
    """For each product in turn, but those after a GELU, its mean input on these pieces.

    A few of an encoder's features are always huge. Taking their mean off leaves a finer scale.
    """
    g, given = Graph(), []

    def noting(g: Graph, x: str, W: np.ndarray, b: np.ndarray, after_gelu: bool) -> str:
        given.extend([] if after_gelu else [x])
        return float_product(g, x, W, b, after_gelu)

    OnnxOperations(g, w, noting).states(layers)
    found = g.session(given).run(None, {"pieces": [pieces], "positions": np.arange(len(pieces))})
    return np.array([x[0, 1:-1].mean(axis=0) for x in found])


class EightBitProduct:
    def __init__(self, means: Iterable[np.ndarray]) -> None:
        self.means = iter(means)

    def __call__(self, g: Graph, x: str, W: np.ndarray, b: np.ndarray, after_gelu: bool) -> str:
        if after_gelu:  # which is hardly ever negative, so most steps lie above zero
            zero, steps = 15, 240
            largest, least = g.op("ReduceMax", x, [-1]), -LOWEST_GELU * steps / zero
        else:
            zero, steps, mean = 128, 127, next(self.means)
            x, b = g.op("Sub", x, mean), b + mean @ W
            largest, least = g.op("ReduceMax", g.op("Abs", x), [-1]), 1e-6
        scale = g.op("Max", largest, np.float32(least))
        step, zero_point = np.float32(1 / steps), np.uint8(zero)
        rounded = g.op("QuantizeLinear", g.op("Div", x, scale), step, zero_point)
        W_step = np.maximum(np.abs(W).max(axis=0), 1e-12) / LARGEST_WEIGHT
        W_rounded = np.rint(W / W_step).astype(np.int8)
        product = g.op("MatMulIntegerToFloat", rounded, W_rounded, step, W_step, zero_point)
        return g.op("Add", g.op("Mul", product, scale), b)
