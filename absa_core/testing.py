"""The contract that every layer here is held to. Call it on a layer of your own."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops, tree
from numpy.testing import assert_allclose

from absa_core.layers import Tensor

type Call = Callable[[keras.Layer, Tensor, Tensor], Any]


@contextmanager
def _without_keras_hints() -> Iterator[None]:
    """Keras warns of two things that the checks do on purpose: pass a mask, and score one word."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(does not support masking|softmax over axis)")
        yield


@_without_keras_hints()
def check_layer(layer: keras.Layer, call: Call | None = None, features: int = 8) -> None:
    """Checks shapes, padding, gradients, config, saving and mixed precision, on any back end.

    Args:
        layer: takes a sequence (batch, time, features) and `mask=`, and returns one or more
            tensors whose first axis is the batch.
        call: for another signature, a function of (layer, sequence, mask) that calls the layer.

    Raises:
        AssertionError: with the name of the check that failed.

    >>> from absa_core.layers import AttentionPooling
    >>> check_layer(AttentionPooling(4))
    """
    inputs = example_batch(features)
    model = as_model(layer, call, features)
    outputs = _run(model, inputs)
    _check_shapes(model, outputs)
    _check_padding(model, inputs, outputs)

    try:
        twin = as_model(type(layer).from_config(layer.get_config()), call, features)
        twin.set_weights(model.get_weights())
    except (TypeError, ValueError, NotImplementedError) as error:
        raise AssertionError(f"config: get_config does not rebuild the layer: {error}") from error
    _check_same("config: the rebuilt layer behaves differently", _run(twin, inputs), outputs)
    _check_gradients(twin, inputs)

    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "layer.keras"))
        loaded = keras.saving.load_model(path, {type(layer).__name__: type(layer)})
    _check_same("saving: the loaded layer behaves differently", _run(loaded, inputs), outputs)

    try:
        half = type(layer).from_config({**layer.get_config(), "dtype": "mixed_float16"})
        half_model = as_model(half, call, features)
        half_model.set_weights(model.get_weights())
        rough = _run(half_model, inputs)
    except Exception as error:  # each back end has its own error for mixed types
        raise AssertionError(f"mixed precision: {error}") from error
    _check_same("mixed precision: far from float32", rough, outputs, tolerance=0.03)


def passes(check: Callable[..., None], *arguments: Any) -> bool:
    """Runs a check, and prints what it found instead of raising.

    >>> passes(assert_allclose, 1.0, 1.0)
    Passed.
    True
    """
    fault = _fault(check, *arguments)
    print(f"Failed: {fault}" if fault else "Passed.")
    return not fault


def fails_on_purpose(check: Callable[..., None], *arguments: Any) -> None:
    """For a lesson's deliberate mistake: prints how the check caught it, or raises if it did not.

    >>> fails_on_purpose(lambda: assert_allclose(1.0, 2.0, err_msg="wrong sum"))
    Deliberate mistake, caught as expected: wrong sum
    """
    fault = _fault(check, *arguments)
    if not fault:
        raise AssertionError("this deliberate mistake should fail its check, but it passed")
    print(f"Deliberate mistake, caught as expected: {fault}")


def mark_exercise(check: Callable[..., None], *arguments: Any) -> None:
    """For a student's answer: prints whether it passes the check, and lets the lesson go on.

    >>> mark_exercise(lambda: assert_allclose(1.0, 2.0, err_msg="wrong sum"))
    Exercise for you, not solved yet: wrong sum
    """
    fault = _fault(check, *arguments)
    print(f"Exercise for you, not solved yet: {fault}" if fault else "Exercise solved.")


@_without_keras_hints()
def _fault(check: Callable[..., None], *arguments: Any) -> str:
    """The first line of the check's complaint, or "" if it has none."""
    try:
        check(*arguments)
    except AssertionError as error:
        lines = [line for line in str(error).splitlines() if line]
        from_numpy = str(error).startswith("\n")  # which puts a heading above the message
        return next(iter(lines[from_numpy:]), "the check failed")
    return ""


def example_batch(features: int = 8) -> list[np.ndarray]:
    """A sequence and its mask: a full row, two padded with noise, and one that is all padding."""
    sequence = np.random.default_rng(0).normal(size=(4, 9, features)).astype("float32")
    return [sequence, np.arange(9) < np.array([[9], [5], [1], [0]])]


def as_model(layer: keras.Layer, call: Call | None = None, features: int = 8) -> keras.Model:
    """A model from (sequence, mask) to a list of the layer's outputs."""
    sequence, mask = keras.Input((None, features)), keras.Input((None,), dtype="bool")
    outputs = call(layer, sequence, mask) if call else layer(sequence, mask=mask)
    return keras.Model([sequence, mask], tree.flatten(outputs))


def _run(model: keras.Model, inputs: list[np.ndarray]) -> list[np.ndarray]:
    return [ops.convert_to_numpy(output) for output in tree.flatten(model(inputs))]


def _check_same(message: str, actual: list, expected: list, tolerance: float = 1e-5) -> None:
    for one, other in zip(actual, expected, strict=True):
        assert_allclose(
            one, other, atol=tolerance, rtol=tolerance, equal_nan=False, err_msg=message
        )


def _check_shapes(model: keras.Model, outputs: list[np.ndarray]) -> None:
    for declared, output in zip(model.outputs, outputs, strict=True):
        sizes = zip(declared.shape, output.shape, strict=False)
        fits = len(declared.shape) == output.ndim and all(a in (None, b) for a, b in sizes)
        assert fits, f"shapes: declared {declared.shape}, but computed {output.shape}"
        assert np.isfinite(output).all(), "padding: NaN or infinity; is an empty row handled?"


def _check_padding(model: keras.Model, inputs: list[np.ndarray], outputs: list) -> None:
    sequence, mask = inputs
    for row, length in enumerate(mask.sum(axis=1)):
        if length:
            alone = _run(model, [sequence[None, row, :length], mask[None, row, :length]])
            pairs = zip(outputs, alone, strict=True)
            padded = [output[row:][tuple(map(slice, one.shape))] for output, one in pairs]
            _check_same("padding: it changes the output", padded, alone)


def _check_gradients(model: keras.Model, inputs: list[np.ndarray]) -> None:
    """Takes one step with a layer in front, so that the gradient of the input is checked too."""
    sequence, mask = (keras.Input(x.shape[1:], dtype=x.dtype) for x in inputs)
    front = keras.layers.Dense(sequence.shape[-1], kernel_initializer="identity")
    trained = keras.Model([sequence, mask], tree.flatten(model([front(sequence), mask]))[0])
    trained.compile(keras.optimizers.SGD(1.0), "mse", run_eagerly=True)
    before = trained.get_weights()
    trained.train_on_batch(inputs, np.ones_like(_run(trained, inputs)[0]))
    for weight, old in zip(trained.weights, before, strict=True):
        assert np.isfinite(weight.numpy()).all(), f"gradients: not finite for {weight.path}"
        moved = not weight.trainable or (weight.numpy() != old).any()
        assert moved or weight.ndim == 0, f"gradients: none reach {weight.path}"
