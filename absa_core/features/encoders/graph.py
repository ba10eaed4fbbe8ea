"""A BERT-like encoder as an ONNX graph (Devlin et al. 2019), straight from the hub's weights.

A batch holds windows of one length. So there is no padding and no mask, and a window's numbers are
the same to the last bit whatever is beside it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from absa_core.features.encoders.weights import EncoderWeights
from absa_core.serving.runtime import open_session, weight_slot

_RUNTIMES_OWN = {"FastGelu", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}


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
        inputs = [
            helper.make_tensor_value_info("pieces", TensorProto.INT64, ["windows", "length"]),
            helper.make_tensor_value_info("positions", TensorProto.INT64, ["length"]),
        ]
        results = [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in outputs]
        graph = helper.make_graph(self.nodes, "encoder", inputs, results, self.constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return open_session(model.SerializeToString(), self.weights)


# Adds x W + b to a graph, given x, W, b and whether x comes from the GELU
type Product = Callable[[Graph, str, np.ndarray, np.ndarray, bool], str]


def float_product(g: Graph, x: str, W: np.ndarray, b: np.ndarray, after_gelu: bool) -> str:
    return g.op("Add", g.op("MatMul", x, W), b)


def add_encoder(g: Graph, w: EncoderWeights, layers: int, product: Product) -> list[str]:
    """The states (windows, length, features) after each layer."""

    def dense(x: str, *names: str, after_gelu: bool = False) -> str:
        W, b = (np.concatenate([w[f"{n}.{part}"] for n in names]) for part in ("weight", "bias"))
        return product(g, x, W.T, b, after_gelu)

    def added_and_normalised(x: str, y: str, name: str) -> str:
        scale, shift = w[f"{name}.LayerNorm.weight"], w[f"{name}.LayerNorm.bias"]
        return g.op("LayerNormalization", g.op("Add", x, y), scale, shift, epsilon=w.epsilon)

    words = g.op("Gather", w["embeddings.word_embeddings.weight"], "pieces")
    h = added_and_normalised(words, g.op("Gather", w.positions, "positions"), "embeddings")
    states = []
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        qkv = dense(h, *(f"{layer}.attention.self.{name}" for name in ("query", "key", "value")))
        q, k, v = g.op("Split", qkv, outputs=3, num_outputs=3, axis=-1)
        mixed = g.op("MultiHeadAttention", q, k, v, num_heads=w.heads)
        attended = dense(mixed, f"{layer}.attention.output.dense")
        h = added_and_normalised(h, attended, f"{layer}.attention.output")
        wide = g.op(w.gelu, dense(h, f"{layer}.intermediate.dense"))
        narrow = dense(wide, f"{layer}.output.dense", after_gelu=True)
        h = added_and_normalised(h, narrow, f"{layer}.output")
        states.append(h)
    return states
