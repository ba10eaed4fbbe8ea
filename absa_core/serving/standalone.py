"""A network as one ONNX file with its weights, for any program that has ONNX Runtime."""

import json
from dataclasses import asdict
from typing import Any

from absa_core.errors import InputError, describe_problems
from absa_core.serving.network import PROBABILITIES, Network
from absa_core.serving.predictor import Predictor
from absa_core.serving.runtime import Arrays
from absa_core.tasks.base import Task


def standalone(network: Network, task: Task) -> bytes:
    """Its one output is the probabilities, and its metadata has the labels as JSON."""
    import onnx

    model = onnx.load_from_string(network.graph)
    graph, weights = model.graph, network.weights()
    for slot in (slot for slot in graph.initializer if slot.name in weights):
        slot.CopyFrom(onnx.numpy_helper.from_array(weights[slot.name], slot.name))
    for given in graph.input:
        if (name := _public(given.name)) != given.name:
            graph.node.insert(0, onnx.helper.make_node("Identity", [name], [given.name]))
            given.name = name
    for output in [output for output in graph.output if output.name != PROBABILITIES]:
        graph.output.remove(output)
    facts = {name: json.dumps(value, ensure_ascii=False) for name, value in asdict(task).items()}
    onnx.helper.set_model_props(model, facts)
    return model.SerializeToString()


def standalone_inputs(predictor: Predictor, X: Any) -> Arrays:
    read: list[Any] = predictor.featuriser.reading.read(X)
    if not read:
        raise InputError("there are no rows")
    if problems := describe_problems(read):
        raise InputError(f"cannot be read: {problems}")
    names, _ = predictor.network.runner()
    batch = predictor.featuriser.encode(read).batch(slice(None))
    return {_public(name): array for name, array in batch.inputs(names, distinct=True).items()}


def _public(name: str) -> str:
    """In this graph, a mask holds each word's row in the tables."""
    return name.replace("mask", "words")
