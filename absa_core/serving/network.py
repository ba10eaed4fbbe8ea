"""A Keras model, and the ONNX graph that predicts for it without TensorFlow."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from absa_core import backend
from absa_core.serving.runtime import Arrays, open_session

SCORES, PROBABILITIES, ATTENTION = "scores", "probabilities", "attention/"  # the graph's outputs


class Network:
    """The Keras model is built only when it is asked for. From then on, its weights count.

    Args:
        build: makes the Keras model.
        converts: False for a user's own layers, which may not convert. TensorFlow runs those.
    """

    def __init__(self, build: Callable[[], Any], seed: int, converts: bool = True) -> None:
        self.build, self.seed, self.converts = build, seed, converts
        self._weights: Arrays = {}
        self._session: Any = None

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: vars(self)[name] for name in vars(self).keys() & {"graph", "build", "seed"}}
        return kept | {"converts": self.converts, "_weights": self.weights(), "_session": None}

    def restore(self, weights: Arrays) -> None:
        """Before the Keras model is built."""
        # safetensors writes an array's memory as it lies, whatever its order.
        self._weights = {name: np.asarray(w, order="C") for name, w in weights.items()}

    @cached_property
    def model(self) -> Any:
        backend.start()
        with backend.seeded(self.seed):
            model = self.build()
        if self._weights:
            variables = named_weights(model)
            if odd := sorted(variables.keys() ^ self._weights.keys()):
                raise ValueError(f"only one of them has the weight {odd[0]}")
            for name, variable in variables.items():
                variable.assign(self._weights[name])
        return model

    @cached_property
    def scorer(self) -> Any:
        """The model's layers, wired to do less work, and without the softmax. Training uses it."""
        model = self.model  # which starts TensorFlow
        from absa_core.layers.rewiring import on_distinct_words, scores_of

        return on_distinct_words(scores_of(model))

    @cached_property
    def graph(self) -> bytes:
        """It names the weights and does not hold them, so one graph serves every epoch."""
        model = self._wired(attention=True)
        from absa_core.serving.converting import to_onnx

        return to_onnx(model, named_weights(self.model))

    def weights(self) -> Arrays:
        if "model" in vars(self) or not self._weights:
            # Keras's `fit` may have changed them. A memoryview reads a tensor without a copy.
            now = {
                name: np.asarray(memoryview(variable.value.value()))
                for name, variable in named_weights(self.model).items()
            }
            if not all(np.array_equal(w, self._weights.get(name, ())) for name, w in now.items()):
                self._weights, self._session = {n: w.copy() for n, w in now.items()}, None
        return self._weights

    def runner(self, attention: bool = False) -> tuple[list[str], Callable[[Arrays], Arrays]]:
        """The inputs' names, and what gives the outputs from them with the weights of now."""
        if not self.converts:
            return list(self.scorer.input), self._traced(attention)
        weights = self.weights()
        session = self._session = self._session or open_session(self.graph, weights)
        wanted = [x.name for x in session.get_outputs()] if attention else [SCORES, PROBABILITIES]
        return [x.name for x in session.get_inputs()], lambda inputs: dict(
            zip(wanted, session.run(wanted, inputs), strict=True)
        )

    @cached_property
    def _traced(self) -> Callable[[bool], Callable[[Arrays], Arrays]]:
        return cache(lambda attention: backend.trace(self._wired(attention)))

    def _wired(self, attention: bool) -> Any:
        model = self.model
        from absa_core.layers.rewiring import on_distinct_words, with_outputs

        return on_distinct_words(with_outputs(model, attention))


def named_weights(model: Any) -> dict[str, Any]:
    """By path. Keras numbers unnamed layers anew in each process, so they count by their order."""
    weights, uses = {}, Counter[str]()
    for weight in model.weights:
        path = re.sub(r"_\d+(?=/|$)", "", weight.path)
        weights[path + f"#{uses[path]}" * bool(uses[path])] = weight
        uses[path] += 1
    return weights
