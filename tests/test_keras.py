"""The papers' models are ordinary Keras."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import KINDS, sample
from numpy.testing import assert_allclose

from absa_core.errors import InputError
from absa_core.layers.rewiring import on_distinct_words, scores_of
from absa_core.settings import NetworkSettings
from absa_lab.layers import AttentionPooling, LSTMCell, PooledSparseSelfAttention, Recurrence
from experiments.baselines.networks import ian

each_model = pytest.mark.parametrize("name", KINDS)


@each_model
def test_the_keras_model_gives_the_estimators_probabilities(fitted, name):
    estimator, rows = fitted[name], sample(name).records[:20]
    found = estimator.model_.predict(estimator.keras_inputs(rows), batch_size=8, verbose=0)
    assert_allclose(found, estimator.predict_proba(rows), atol=1e-5)


def test_labels_that_the_model_does_not_know_are_refused(fitted):
    with pytest.raises(InputError, match="'cost' is not among the model's aspects"):
        fitted["sentic"].keras_labels([{"cost": "negative"}])


@each_model
def test_the_summary_has_every_shape(fitted, name):
    lines = []
    fitted[name].model_.summary(print_fn=lines.append, line_length=160)
    assert "classifier" in "".join(lines) and "?" not in "".join(lines)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@each_model
def test_a_model_can_be_drawn(fitted, name, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython", None)  # Keras hands it the SVG, which it refuses
    keras.utils.plot_model(fitted[name].model_, tmp_path / "a.svg", show_shapes=True)
    assert "Recurrence" in (tmp_path / "a.svg").read_text()


def test_rewiring_knows_no_tensor_by_the_id_of_a_dead_one(monkeypatch):
    model = ian({"vectors": 4}, 3, NetworkSettings(units=2))  # its inputs' names overlap
    made, make = [], keras.Input
    monkeypatch.setattr(keras, "Input", lambda *a, **k: made.append(make(*a, **k)) or made[-1])
    rewired = on_distinct_words(scores_of(model))
    assert set(map(id, made)) == set(map(id, rewired.input.values()))


@each_model
def test_an_exported_model_takes_any_batch(fitted, name, tmp_path):
    estimator, rows = fitted[name], sample(name).records
    estimator.model_.export(tmp_path / "exported", verbose=False)
    exported = tf.saved_model.load(tmp_path / "exported")
    for batch in (rows[:1], rows[1:9]):
        found = exported.serve(estimator.keras_inputs(batch))
        assert_allclose(found, estimator.predict_proba(batch), atol=1e-5)


@pytest.mark.parametrize("pooling", [lambda: AttentionPooling(4), PooledSparseSelfAttention])
def test_layers_stack_in_sequential_and_ignore_an_embeddings_padding(pooling):
    embedding = keras.layers.Embedding(5, 4, mask_zero=True)
    model = keras.Sequential([embedding, Recurrence(LSTMCell(4)), pooling(), keras.layers.Dense(2)])
    assert_allclose(model(np.array([[1, 2, 0, 0]])), model(np.array([[1, 2]])), atol=1e-6)


@pytest.fixture(scope="module")
def files(fitted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("keras")
    for name, estimator in fitted.items():
        data = sample(name).take(range(16))
        estimator.model_.save(folder / f"{name}.keras")
        np.savez(
            folder / name,
            labels=estimator.keras_labels(data.labels),
            expected=estimator.predict_proba(data.records),
            **estimator.keras_inputs(data.records),
        )
    return folder


LOAD_AND_TRAIN = """
import pathlib, sys, keras, numpy as np
import absa_lab.layers
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.keras")):
    model, x = keras.saving.load_model(path), dict(np.load(path.with_suffix(".npz")))
    y, expected = x.pop("labels"), x.pop("expected")
    optimizer, loss = keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy"
    model.compile(optimizer, loss, jit_compile=sys.argv[2] == "XLA")
    np.testing.assert_allclose(model.predict(x, verbose=0), expected, atol=1e-5)
    before = model.evaluate(x, y, verbose=0)
    model.fit(x, y, epochs=10, callbacks=[keras.callbacks.TerminateOnNaN()], verbose=0)
    assert model.evaluate(x, y, verbose=0) < before
    print(keras.backend.backend(), path.stem)
"""


@pytest.mark.parametrize("way", ["tensorflow graph", "tensorflow XLA", "jax XLA", "torch eager"])
def test_keras_files_predict_and_train_on_every_back_end(files, way):
    backend, mode = way.split()
    if way != "tensorflow graph" and not (find_spec(backend) and os.environ.get("CI")):
        pytest.skip(f"slow, and needs {backend}: install it and set CI=true")
    result = subprocess.run(
        [sys.executable, "-c", LOAD_AND_TRAIN, files, mode],
        env=os.environ | {"KERAS_BACKEND": backend},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == [f"{backend} {name}" for name in KINDS]
