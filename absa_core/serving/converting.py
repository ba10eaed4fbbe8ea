"""From a Keras model to an ONNX graph, through tf2onnx.

`model.export(format="onnx")` takes five times as long, since it copies the weights into the graph
and simplifies it many times over. ONNX Runtime does its own simplifying.
"""

import threading
from collections.abc import Mapping
from typing import Any

import keras
import onnx
import tensorflow as tf
from tf2onnx.tfonnx import process_tf_graph

from absa_core.backend import no_native_logs
from absa_core.serving.runtime import weight_slot

OPSET = 18
_CONVERTING = threading.Lock()  # tf2onnx keeps a graph's functions in a global


def to_onnx(model: keras.Model, weights: Mapping[str, keras.Variable]) -> bytes:
    """Its inputs and outputs have the model's names, and each weight has a `weight_slot`."""
    specs = {name: tf.TensorSpec(x.shape, x.dtype) for name, x in (model.input | weights).items()}

    def call(given: dict[str, Any]) -> dict[str, Any]:
        with keras.StatelessScope([(weight, given[name]) for name, weight in weights.items()]):
            return model({name: given[name] for name in model.input})

    graph = tf.function(call, autograph=False).get_concrete_function(specs).graph
    inputs = {x.name: name for x, name in zip(graph.inputs, sorted(specs), strict=True)}
    outputs = {x.name: name for x, name in zip(graph.outputs, sorted(model.output), strict=True)}
    with _CONVERTING, no_native_logs(), tf.Graph().as_default() as plain:
        tf.import_graph_def(graph.as_graph_def(add_shapes=True), name="")
        converted = process_tf_graph(
            plain,
            opset=OPSET,
            input_names=list(inputs),
            output_names=list(outputs),
            tensors_to_rename=inputs | outputs,
        ).make_model("absa-lab")
    result = converted.graph
    for node in result.node:
        if node.op_type == "Loop":
            _stop_carrying_constants(node)
        if node.op_type == "Identity":  # tf2onnx leaves a second input on those around an RNN
            del node.input[1:]
    for given in [given for given in result.input if given.name in weights]:
        result.input.remove(given)
    result.initializer.extend(weight_slot(name, w.numpy()) for name, w in weights.items())
    return converted.SerializeToString()


def _stop_carrying_constants(loop: onnx.NodeProto) -> None:
    """TensorFlow hands all that a loop reads from step to step, which ONNX Runtime would copy."""
    body = loop.attribute[0].g
    copy_of = {node.output[0]: node.input[0] for node in body.node if node.op_type == "Identity"}
    outer = {}
    # The body takes a count, a condition and the carried values, and gives the last two back.
    for place in reversed(range(2, len(body.input))):
        name = body.output[place - 1].name
        while name in copy_of:
            name = copy_of[name]
        if name == body.input[place].name:
            outer[name] = loop.input[place]
            del body.input[place], body.output[place - 1], loop.input[place], loop.output[place - 2]
    for node in body.node:
        node.input[:] = [outer.get(name, name) for name in node.input]
