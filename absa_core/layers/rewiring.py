"""A model's own layers, wired again to do less work or to show their attention.

A batch repeats its words about three times over. Layers that look at one word at a time can run on
a table of the distinct words instead, and so can the first half of a `Recurrence`.
"""

import inspect
from collections.abc import Callable
from typing import Any

import keras
from keras import ops, tree

from absa_core.errors import InputError
from absa_core.features.batching import PADDING, prefixes
from absa_core.layers.ends import Probabilities
from absa_core.layers.pooling import Pooling, Tensor
from absa_core.layers.recurrence import Recurrence
from absa_core.serving.network import ATTENTION, PROBABILITIES, SCORES


def scores_of(model: keras.Model) -> keras.Model:
    """The model without its softmax."""
    is_named = isinstance(getattr(model, "input", None), dict) and prefixes(model.input)
    if not (is_named and isinstance(model.layers[-1], Probabilities)):
        raise InputError(
            "build_model must return a keras.Model from the inputs of a TextInput to the output "
            "of a Probabilities layer"
        )
    return keras.Model(model.input, model.layers[-1].input)


def on_distinct_words(model: keras.Model) -> keras.Model:
    """The same function with the same weights, except that dropout treats a word's copies alike.

    Each feature becomes a table (distinct words, size), and each mask holds the words' rows in it.
    """
    inputs = dict(model.input)
    rows_of: dict[int, Tensor] = {}  # for each tensor that is a table, by id
    masks: dict[int, Tensor] = {}
    parts = prefixes(inputs)
    for prefix in parts:
        rows = inputs[f"{prefix}mask"] = keras.Input((None,), dtype="int32", name=f"{prefix}mask")
        masks[id(rows)] = ops.not_equal(rows, PADDING)
    for name, words in model.input.items():
        if words.ndim == 3 and (fitting := [prefix for prefix in parts if name.startswith(prefix)]):
            inputs[name] = keras.Input(words.shape[2:], name=name)
            rows_of[id(inputs[name])] = inputs[f"{max(fitting, key=len)}mask"]
    kept = [inputs.copy()]  # an id is a tensor's own only while the tensor lives

    def ordinary(x: Any) -> Any:
        return ops.take(x, rows_of[id(x)], axis=0) if id(x) in rows_of else masks.get(id(x), x)

    def call(layer: keras.Layer, *args: Any, **kwargs: Any) -> Any:
        tensors = filter(keras.backend.is_keras_tensor, tree.flatten([args, kwargs]))
        rows, *others = (rows_of.get(id(x)) for x in tensors)
        if rows is not None and all(other is rows for other in others) and _is_wordwise(layer):
            kept.append(table := layer(*args, **kwargs))
            rows_of[id(table)] = rows
            return table
        kwargs = tree.map_structure(ordinary, kwargs)
        if type(layer) is Recurrence and len(args) == 1 and rows is not None:
            return layer(*args, **kwargs | {"rows": rows})
        return layer(*tree.map_structure(ordinary, args), **kwargs)

    return _rewired(model, call, inputs)


def with_outputs(model: keras.Model, attention: bool) -> keras.Model:
    """Its scores and probabilities by name, and on request the weights of its attention layers."""
    scorer, found = _asking_for_attention(scores_of(model)) if attention else (scores_of(model), {})
    outputs = {SCORES: scorer.output, PROBABILITIES: model.layers[-1](scorer.output)}
    named = {ATTENTION + name: weights for name, weights in found.items()}
    return keras.Model(scorer.input, outputs | named)


def _asking_for_attention(model: keras.Model) -> tuple[keras.Model, dict[str, Tensor]]:
    """With the weights of each layer that takes `return_attention_scores`, by name."""
    found: dict[str, Tensor] = {}

    def call(layer: keras.Layer, *args: Any, **kwargs: Any) -> Any:
        can_tell = "return_attention_scores" in inspect.signature(layer.call).parameters
        if not can_tell or kwargs.get("return_attention_scores"):
            return layer(*args, **kwargs)
        output, weights = _AskingForWeights(layer)(*args, **kwargs)
        found.update(weights if isinstance(weights, dict) else {layer.name: weights})
        return output

    return _rewired(model, call), found


class _AskingForWeights(Pooling):
    """A layer of its own, since Keras expects as many outputs from each call of one layer."""

    def __init__(self, layer: keras.Layer) -> None:
        super().__init__()
        self.layer, self.built = layer, True

    def call(self, *args: Any, **kwargs: Any) -> Any:
        return self.layer(*args, **kwargs | {"return_attention_scores": True})

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        return self.layer.compute_output_spec(*args, **kwargs | {"return_attention_scores": True})


def _is_wordwise(layer: Any) -> bool:
    return (
        getattr(layer, "wordwise", False)
        or type(layer) is keras.layers.Dense
        or (type(layer) is keras.layers.Dropout and layer.noise_shape is None)
        or (type(layer) is keras.layers.Concatenate and layer.axis == -1)
    )


def _rewired(model: keras.Model, call: Callable[..., Any], inputs: Any = None) -> keras.Model:
    twin = keras.models.clone_model(model, inputs, lambda layer: layer, call)
    # `summary` shows each layer's latest call, which should be an ordinary one.
    keras.models.clone_model(model, clone_function=lambda layer: layer)
    return twin
