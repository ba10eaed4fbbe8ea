"""Every public layer passes the shared check, and gives the same numbers on every back end."""

import os
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec

import keras
import numpy as np
import pytest
from keras import ops

from absa_core.testing import as_model, check_layer, example_batch
from absa_lab import layers
from absa_lab.layers import (
    AspectAttention,
    AspectClassifier,
    AttentionPooling,
    BilinearAttention,
    ConceptPooling,
    LSTMCell,
    MaskedSelfAttention,
    MeanPooling,
    PooledSparseSelfAttention,
    RecallCell,
    Recurrence,
    RotatoryAttention,
    SenticCell,
    SparseSelfAttention,
    masked_mean,
)


def with_query(layer, x, mask):
    return layer(x, x[:, 0], mask=mask)


def three_parts(layer, x, mask):
    return layer([x, ops.tanh(x), -x], mask=[mask] * 3)


def summaries(layer, x, mask):
    return layer(ops.stack([x[:, 0], -x[:, 0]], axis=1))


LAYERS = {
    "pooling": (lambda: AttentionPooling(4), None),
    "mean": (MeanPooling, None),
    "dense-mask": (lambda: MaskedSelfAttention(2, 1, 3), None),
    "concepts": (
        lambda: ConceptPooling(attend=True),
        lambda layer, x, mask: layer(x[:, 0], -x[:, 0]),
    ),
    "lstm": (lambda: Recurrence(LSTMCell(3)), None),
    "sentic": (lambda: Recurrence(SenticCell(3, 2)), None),
    "recall": (lambda: Recurrence(RecallCell(3, 2), "backward"), None),
    "sparse": (lambda: SparseSelfAttention(2, 1, 3), None),
    "pooled": (lambda: PooledSparseSelfAttention(2, 1, 3, "per-head"), None),
    "bilinear": (BilinearAttention, with_query),
    "rotatory": (lambda: RotatoryAttention(hops=2), three_parts),
    "aspects": (lambda: AspectAttention(3, 4), with_query),
    "classifier": (lambda: AspectClassifier(3), summaries),
}


@pytest.mark.parametrize("name", LAYERS)
def test_the_contract(name):
    make, call = LAYERS[name]
    check_layer(make(), call)


@pytest.mark.parametrize("paper", ["cbsa", "lcr_rot", "sentic"])
def test_each_layer_imports_from_its_paper_and_from_one_place(paper):
    package = import_module(paper)
    found = [getattr(package, name) for name in package.__all__]
    own = [kind for kind in found if isinstance(kind, type) and issubclass(kind, keras.Layer)]
    assert len(own) >= 2 and all(getattr(layers, kind.__name__) is kind for kind in own)


class IgnoresTheMask(keras.layers.Layer):
    def call(self, x, mask=None):
        return ops.mean(x, axis=1)


class DividesByZero(keras.layers.Layer):
    def call(self, x, mask=None):
        words = ops.cast(mask, x.dtype)[..., None]
        return ops.sum(x * words, axis=1) / ops.sum(words, axis=1)


class HasNoSlopeAtZero(keras.layers.Layer):
    def call(self, x, mask=None):
        return ops.sqrt(masked_mean(x, mask) ** 2)


class ForgetsASetting(keras.layers.Layer):
    def __init__(self, scale=1.0, **kwargs):
        super().__init__(**kwargs)
        self.scale = scale

    def call(self, x, mask=None):
        return masked_mean(x, mask) * self.scale

    def get_config(self):
        return {"name": self.name}


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (IgnoresTheMask(), "padding: it changes"),
        (DividesByZero(), "empty row"),
        (HasNoSlopeAtZero(), "gradients"),
        (ForgetsASetting(2.0), "config"),
    ],
)
def test_the_contract_catches_real_mistakes(layer, message):
    with pytest.raises(AssertionError, match=message):
        check_layer(layer)


@pytest.fixture(scope="module")
def saved_layers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layers")
    for name, (make, call) in LAYERS.items():
        model = as_model(make(), call)
        model.save(folder / f"{name}.keras")
        np.savez(folder / name, *keras.tree.flatten(model(example_batch())))
    return folder


LOAD_AND_COMPARE = """
import pathlib, sys, keras, numpy as np
import absa_lab.layers
from absa_core.testing import _check_gradients, _run, example_batch
for path in pathlib.Path(sys.argv[1]).glob("*.keras"):
    model = keras.saving.load_model(path)
    expected = np.load(path.with_suffix(".npz")).values()
    for one, other in zip(_run(model, example_batch()), expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5, err_msg=path.name)
    if keras.backend.backend() != "tensorflow":
        _check_gradients(model, example_batch())
    print(keras.backend.backend(), path.stem)
"""


@pytest.mark.parametrize("backend", ["tensorflow", "jax", "torch"])
def test_saved_layers_give_the_same_numbers_in_a_new_process(saved_layers, backend):
    if backend != "tensorflow" and not (find_spec(backend) and os.environ.get("CI")):
        pytest.skip(f"slow, and needs {backend}: install it and set CI=true")
    result = subprocess.run(
        [sys.executable, "-c", LOAD_AND_COMPARE, saved_layers],
        env=os.environ | {"KERAS_BACKEND": backend},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert sorted(result.stdout.splitlines()) == sorted(f"{backend} {name}" for name in LAYERS)
