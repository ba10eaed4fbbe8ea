"""Encoders whose top layers learn, on a tiny BERT with random weights."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import tiny_encoder
from helpers import KINDS, TINY, sample
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file
from sklearn.linear_model import LogisticRegression

from absa_core.errors import InputError
from absa_core.features import featuriser
from absa_core.features.encoders.pieces import Passage
from absa_core.tagging.tagger import tagged_parts, targets_by_text
from absa_core.tasks.records import TargetedReview
from absa_core.text.tokens import tokens_around
from absa_core.tuning.examples import Examples
from absa_core.tuning.model import tuning_model
from lcr_rot import LCRRot

TUNED = TINY | {"encoder_layers": (2, 3), "encoder_tuned": 2, "encoder_rank": 4, "encoder_bits": 32}
THOROUGH = {"encoder_rank": 15, "encoder_epochs": 25, "encoder_learning_rate": 0.003}
TEXT = "the soup was lovely , but the waiter was rude"


def fit(folder, **settings):
    data = sample("lcr-rot")
    return LCRRot(**TUNED | settings, encoder=folder).fit(data.records, data.labels)


@pytest.fixture(scope="module")
def model(encoder_folder):
    model = fit(encoder_folder, encoder_prompt=False, encoder_learning_rate=0.01)
    return model.fit_tagger(sample("lcr-rot").records)


def raw_features(encoder, text):
    passage = Passage.of(tokens_around(text, (), 99), False)
    return dict(encoder.extractor.features([passage]))[passage][:-1]


def test_features_match_a_numpy_bert_with_the_adapters_added(model, encoder_folder, tmp_path):
    encoder = model.features_["encoder"]
    merged = shutil.copytree(encoder_folder, tmp_path / "merged")
    weights, learnt = load_file(merged / "model.safetensors"), encoder.adapters.weights
    for name in {name[:-2] for name in learnt}:
        change = (np.float32(learnt[f"{name}.A"]) @ np.float32(learnt[f"{name}.B"])).T
        parts = [".query", ".key", ".value"] if name.endswith("self") else [""]
        for part, rows in zip(parts, np.split(change, len(parts)), strict=True):
            weights[f"{name}{part}.weight"] += rows
    save_file(weights, merged / "model.safetensors")
    expected, frozen = (
        tiny_encoder.states(folder, ["[CLS]", *TEXT.split(), "[SEP]"])[1:, 1:-1].mean(axis=0)
        for folder in (merged, encoder_folder)
    )
    assert_allclose(raw_features(encoder, TEXT), expected, atol=0.02)
    assert abs(expected - frozen).max() > 0.3
    assert {name.split(".")[2] for name in learnt} == {"1", "2"}


def test_keras_trains_the_function_that_onnx_runs(model):
    encoder, texts = model.features_["encoder"], [TEXT, "the soup"]
    rows = [tokens_around(text, [(4, 8)], 99) for text in texts]
    inputs, *_ = Examples(encoder, rows, np.zeros(2, int), []).batch(np.arange(2), shards=1)
    network, _ = tuning_model(encoder, (encoder.size,), rank=4)
    (classifier,) = [w for w in network.trainable_weights if w.shape == (encoder.size,) * 2]
    classifier.assign(np.eye(encoder.size))
    found = network({name: array[0] for name, array in inputs.items()})["rows"]
    expected = [encoder.lookup(encoder.entries(tokens))[1] for tokens in rows]
    assert_allclose(found, expected, atol=0.01)


def fit_of_a_line(features, labels):
    return LogisticRegression().fit(features, labels).score(features, labels)


def test_tuning_teaches_the_encoder_the_labels(encoder_folder):
    data, fits = sample("lcr-rot"), []
    for layers in (0, 2):
        model = LCRRot(**TUNED | THOROUGH | {"encoder_tuned": layers}, encoder=encoder_folder)
        model.prepare(data.records, data.labels)
        first_words = model.keras_inputs(data.records)["target_encoder"][:, 0]
        fits.append(fit_of_a_line(first_words, data.labels))
    assert fits[1] > fits[0] + 0.1


def test_a_reviews_targets_and_tags_share_one_window(model):
    rows = [TargetedReview.of("the qzx soup was rude", t) for t in ("qzx soup", "rude")]
    tagged = [found[1:] for found in tagged_parts(model.reading_, targets_by_text(rows))]
    given = Examples(model.features_["encoder"], model.reading_.read(rows), np.r_[2, 0], tagged)
    x, y, weights = given.batch(np.arange(1), shards=2)
    assert len(given.all) == 1 and y["rows"][0].tolist() == [2, 0]
    assert y["tags"][0].tolist() == [0, 0, 1, 1, 1, 2, 0, 1, 0]  # "qzx" is three pieces
    assert_allclose(3 * weights["tags"][0], [0, 3, 1, 1, 1, 3, 3, 3, 0])
    assert_allclose(6 * x["shares"][0], [[0, 0, 1, 1, 1, 3, 0, 0, 0], [0] * 7 + [6, 0]])
    assert weights["rows"].tolist() == [[1, 1], [0, 0]] and not weights["tags"][1].any()


def test_a_tuned_model_saves_only_the_change_and_loads(model, tmp_path):
    model.save(tmp_path / "m")
    assert load_file(tmp_path / "m/encoder/adapters.safetensors").keys() == (
        model.features_["encoder"].adapters.weights.keys()
    )
    rows = sample("lcr-rot").records[:20]
    assert_array_equal(LCRRot.load(tmp_path / "m").predict_proba(rows), model.predict_proba(rows))


@pytest.mark.parametrize("name", ["cbsa", "sentic"])
def test_every_model_can_tune_its_encoder_in_eight_bits(name, encoder_folder):
    data, settings = sample(name), TUNED | {"encoder_bits": 8, "encoder_epochs": 1, "epochs": 1}
    extra = {"knowledge": "none"} if name == "sentic" else {}
    model = KINDS[name](**settings | extra, encoder=encoder_folder).fit(data.records, data.labels)
    encoder = model.features_["encoder"]
    exact = raw_features(replace(encoder, centres=None), TEXT)
    assert 0 < abs(raw_features(encoder, TEXT) - exact).max() < 0.08
    assert all(weight.any() for weight in encoder.adapters.weights.values())


def test_seeds_share_the_frozen_layers_and_a_seed_repeats_itself(encoder_folder, computed):
    first = fit(encoder_folder, encoder_epochs=1, epochs=1)
    computed.clear()
    again, other = (fit(encoder_folder, encoder_epochs=1, epochs=1, seed=s) for s in (0, 1))
    sums = [one.features_["encoder"].adapters.checksum for one in (first, again, other)]
    assert sums[0] == sums[1] != sums[2]
    # The frozen layers take lists of pieces, and the tuned ones arrays of states.
    assert computed and not any(isinstance(window, list) for window in computed)


def test_features_on_disk_train_the_same_model(encoder_folder, monkeypatch):
    rows = sample("lcr-rot").records[:30]
    settings = {"encoder_tuned": 0, "epochs": 2, "input_dropout": 0, "adversarial": 0}
    in_memory = fit(encoder_folder, **settings).predict_proba(rows)
    monkeypatch.setattr(featuriser, "TEXTS_IN_MEMORY", 37)
    assert_allclose(fit(encoder_folder, **settings).predict_proba(rows), in_memory, atol=1e-4)


def test_one_pass_serves_the_tagger_and_all_of_a_reviews_targets(model, computed):
    text = "Sadly the soup was lovely, but the waiter was rude"
    (opinions,) = model.predict_opinions([text], search=lambda text: [(10, 14), (35, 41)])
    assert len(opinions) > 1 and len(computed) == 2  # the frozen layers, and the tuned ones
    given = [TargetedReview(text, opinion.start, opinion.end) for opinion in opinions]
    assert_allclose([o.probabilities for o in opinions], model.predict_proba(given), atol=1e-6)


def test_a_rate_that_diverges_is_named(encoder_folder, monkeypatch):
    monkeypatch.setattr("absa_core.tuning.model.FEATURE_SIZE", np.inf)
    with pytest.raises(InputError, match="lower encoder_learning_rate"):
        fit(encoder_folder, encoder_epochs=1)
