"""An encoder as an ONNX graph, straight from the hub's weights.

A batch holds windows of one length. So there is no padding and no mask, and a window's numbers are
the same to the last bit whatever is beside it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from absa_core.features.encoders.adapters import Adapters
from absa_core.features.encoders.layer import encoder_layer
from absa_core.features.encoders.weights import EncoderWeights
from absa_core.serving.runtime import open_session, weight_slot

_RUNTIMES_OWN = {"FastGelu", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
# A graph starts from the pieces and their positions, or from the states of the layers below it.
_INPUTS = {
    "pieces": (TensorProto.INT64, ["windows", "length"]),
    "positions": (TensorProto.INT64, ["length"]),
    "states": (TensorProto.FLOAT, ["windows", "length", "features"]),
}


class Graph:
    """Collects operations. A value is known by its name, and an array becomes a weight."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.weights: dict[str, np.ndarray] = {}
        self.constants: list[Any] = []

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        names = [f"{kind} {len(self.nodes)}.{number}" for number in range(outputs)]
        domain = "com.microsoft" if kind in _RUNTIMES_OWN else None
        given = list(map(self._name, inputs))
        self.nodes.append(helper.make_node(kind, given, names, domain=domain, **attributes))
        return names[0] if outputs == 1 else names

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        name, array = f"weight {len(self.constants)}", np.asarray(value)
        if array.size > 2:
            self.weights[name] = array
        self.constants.append(
            weight_slot(name, array) if array.size > 2 else numpy_helper.from_array(array, name)
        )
        return name

    def session(self, outputs: list[str]) -> Any:
        used = {name for node in self.nodes for name in node.input}
        inputs = [helper.make_tensor_value_info(n, *_INPUTS[n]) for n in _INPUTS if n in used]
        results = [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in outputs]
        graph = helper.make_graph(self.nodes, "encoder", inputs, results, self.constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return open_session(model.SerializeToString(), self.weights)


# Adds x W + b to a graph, given x, W, b and whether x comes from the GELU
type Product = Callable[[Graph, str, np.ndarray, np.ndarray, bool], str]


def float_product(g: Graph, x: str, W: np.ndarray, b: np.ndarray, after_gelu: bool) -> str:
    return g.op("Add", g.op("MatMul", x, W), b)


@dataclass(frozen=True)
class OnnxOperations:
    g: Graph
    w: EncoderWeights
    product: Product
    adapters: Adapters | None = None

    def states(self, last: int) -> list[str]:
        """Those that the first layer takes, and those after each layer up to `last`.

        With adapters, the first layer is the first that has them.
        """
        states = ["states" if self.adapters else self.embedded()]
        for number in range(self.adapters.frozen if self.adapters else 0, last):
            states.append(encoder_layer(self, states[-1], number))
        return states

    def embedded(self) -> str:
        words = self.g.op("Gather", self.w["embeddings.word_embeddings.weight"], "pieces")
        places = self.g.op("Gather", self.w.positions, "positions")
        return self.added_and_normalised(words, places, "embeddings")

    def dense(self, x: str, name: str, after_gelu: bool = False) -> str:
        W, b = self.w.product(name)
        W = W + self.adapters.change(name) if self.adapters else W
        return self.product(self.g, x, W, b, after_gelu)

    def attention(self, query_key_value: str) -> str:
        q, k, v = self.g.op("Split", query_key_value, outputs=3, num_outputs=3, axis=-1)
        return self.g.op("MultiHeadAttention", q, k, v, num_heads=self.w.heads)

    def gelu(self, x: str) -> str:
        return self.g.op(self.w.gelu, x)

    def added_and_normalised(self, x: str, y: str, name: str) -> str:
        total, weights = self.g.op("Add", x, y), self.w.normalisation(name)
        return self.g.op("LayerNormalization", total, *weights, epsilon=self.w.epsilon)
