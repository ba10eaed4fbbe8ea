"""The three estimators on raw text."""

import inspect
import pickle
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import KINDS, TINY, check_behaviour, sample
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score

from absa_core.errors import DataWarning, InputError
from absa_core.text import text_key
from absa_core.training.calibration import log_loss
from absa_core.training.trainer import Trainer
from cbsa import CBSA
from experiments.papers import EXPERIMENTS
from experiments.specification import BASELINES
from lcr_rot import LCRRot
from lcr_rot.distractors import with_distractors
from sentic import SenticLSTM

SHORT = {"cbsa": "房间很好", "lcr-rot": ("good tea", "tea"), "sentic": ("Ashby is cheap", "Ashby")}
LONG = {
    "cbsa": "早餐太差，房间很吵。" * 5000,
    "lcr-rot": ("it was so slow " * 3000 + "tea", "tea"),
    "sentic": ("rent is high " * 4000 + "Ashby", "Ashby"),
}
each_model = pytest.mark.parametrize("name", KINDS)


@each_model
def test_training_lowers_the_loss_and_keeps_the_best_epoch(fitted, name):
    model, data = fitted[name], sample(name)
    assert model.history_[-1]["loss"] < model.history_[0]["loss"]
    held = data.take(model.validation_rows_)
    score = model.task_.quality(model.predict_proba(held.records), model.task_.encode(held.labels))
    assert score == max(epoch["validation_score"] for epoch in model.history_)
    trained = {
        text_key(r.text) for i, r in enumerate(data.records) if i not in model.validation_rows_
    }
    assert trained.isdisjoint(text_key(record.text) for record in held.records)


@each_model
def test_a_long_neighbour_changes_nothing_and_its_cut_is_reported(fitted, name):
    model = fitted[name]
    together, statuses = model.predict_with_status([LONG[name], SHORT[name]])
    assert_allclose(together[1], model.predict_proba([SHORT[name]])[0], atol=1e-5)
    assert_allclose(together.sum(axis=-1), 1)
    assert statuses[0].startswith(f"ok: cut to {model.max_length} of") and statuses[1] == "ok"


@each_model
def test_no_length_or_batch_size_needs_another_session(fitted, name, monkeypatch):
    model = fitted[name]
    model.predict([SHORT[name]])
    monkeypatch.setattr("absa_core.serving.network.open_session", None)
    assert len(model.predict([LONG[name], SHORT[name], SHORT[name]])) == 3


@each_model
def test_an_unscored_row_gets_no_label_and_no_credit(fitted, name):
    model = fitted[name]
    with pytest.warns(DataWarning, match="empty text"):
        label, missing = model.predict([SHORT[name], ""])
        first_class = {} if name == "sentic" else model.classes_[0]
        assert missing is None and model.score([SHORT[name], ""], [label, first_class]) == 0.5


@each_model
def test_a_fitted_model_can_travel_between_processes(fitted, name):
    copy = pickle.loads(pickle.dumps(fitted[name]))
    assert_array_equal(copy.predict_proba([SHORT[name]]), fitted[name].predict_proba([SHORT[name]]))


@each_model
def test_explanations_agree_with_predictions(fitted, name):
    rows = sample(name).records[:3]
    explanations = fitted[name].explain(rows)
    assert_allclose(
        [e.probabilities for e in explanations], fitted[name].predict_proba(rows), atol=1e-5
    )
    for explanation in explanations:
        assert len(explanation.attention) == {"cbsa": 2, "lcr-rot": 4, "sentic": 5}[name]
        for weights in explanation.attention.values():
            assert len(weights) == len(explanation.words)
        target, last = explanation.target, len(explanation.words) - 1
        for view, weights in explanation.attention.items():
            is_empty = {"left context": 0 in target, "right context": last in target}.get(view)
            assert weights.sum() == pytest.approx(0 if is_empty else 1, abs=1e-4)


def test_each_target_gets_its_own_scores_wherever_it_stands(fitted):
    text = "Lovely screen, dreadful keyboard"
    targets = ["screen", "keyboard", "Lovely", text]
    probabilities = fitted["lcr-rot"].predict_proba([(text, target) for target in targets])
    assert np.isfinite(probabilities).all() and len(np.unique(probabilities[:, 0].round(5))) == 4
    frame = pd.DataFrame({"target": targets, "id": range(4), "text": text})
    assert_array_equal(fitted["lcr-rot"].predict_proba(frame), probabilities)


def test_rows_that_cannot_be_scored_say_why_and_get_no_confident_label(fitted):
    rows = ["！！！", "😀", "", None, float("nan"), "The room was lovely", "很好"]
    probabilities, statuses = fitted["cbsa"].predict_with_status(rows)
    causes = [status.split(":")[0] for status in statuses]
    assert causes == ["no words in the text"] * 2 + ["empty text"] * 3 + ["wrong language", "ok"]
    assert np.isnan(probabilities[:6]).all()
    with pytest.warns(DataWarning, match=r"wrong language' \(index 5\)"):
        assert (fitted["cbsa"].predict_proba(rows)[:6] == 0.5).all()


def test_a_word_first_met_at_prediction_gets_its_vector(fitted):
    known, unknown = fitted["lcr-rot"].predict_proba([("unmet tea", "tea"), ("zzzz tea", "tea")])
    assert abs(known - unknown).max() > 1e-4
    assert "客房间" not in fitted["cbsa"].features_["vectors"].row_of
    assert fitted["cbsa"].features_["vectors"].lookup(["客房间"]).any()


def test_concepts_reach_the_sentic_cell(fitted):
    (explanation,) = fitted["sentic"].explain([("Ashby rents are cheaper", "Ashby")])
    assert explanation.concepts == [(), ("rent",), (), ("cheap",)]
    inputs = fitted["sentic"].keras_inputs([("Ashby rents", "Ashby")])
    without, with_one = inputs["concepts"][0]
    assert with_one[:4].any() and not with_one[4:].any() and not without.any()
    blind = inputs | {"concepts": 0 * inputs["concepts"]}
    assert np.abs(fitted["sentic"].model_(inputs) - fitted["sentic"].model_(blind)).max() > 1e-4


def test_the_same_seed_gives_the_same_weights_and_another_does_not(fitted):
    model, data = fitted["sentic"], sample("sentic")
    for seed in (0, 1):
        again = clone(model).set_params(seed=seed).fit(data.records, data.labels)
        pairs = zip(again.model_.get_weights(), model.model_.get_weights(), strict=True)
        assert all(np.array_equal(*pair) for pair in pairs) == (seed == 0)


def test_weights_are_averaged(fitted):
    model, data = fitted["cbsa"], sample("cbsa")
    plain = clone(model).set_params(averaging=0).fit(data.records, data.labels)
    for ours, theirs in zip(model.history_, plain.history_, strict=True):
        # The average never feeds back into training.
        assert ours["loss"] == pytest.approx(theirs["loss"], abs=1e-5)
        assert abs(ours["validation_loss"] - theirs["validation_loss"]) > 1e-5


def test_scikit_learn_can_search_and_cross_validate(tables):
    data = sample("cbsa")
    texts, labels = [r.text for r in data.records], [int(y == "positive") for y in data.labels]
    grid, model = (
        {"learning_rate": [0, 0.02]},
        CBSA(**TINY | {"epochs": 10}, vectors=tables.vectors),
    )
    one_split = [(np.arange(0, len(texts), 3),) * 2]
    search = GridSearchCV(
        model, grid, cv=one_split, scoring="neg_log_loss", refit=False, error_score="raise"
    )
    assert search.fit(texts, labels).best_params_ == {"learning_rate": 0.02}

    data = sample("sentic")
    model = SenticLSTM(**TINY, **vars(tables))
    rows = [(record.text, record.target) for record in data.records]
    (score,) = cross_val_score(model, rows, data.labels, cv=[np.split(np.arange(len(rows)), [150])])
    assert score == model.fit(rows[:150], data.labels[:150]).score(rows[150:], data.labels[150:])


@pytest.mark.parametrize("names", [("bad", "Good"), ("2", "10"), (2, 10)])
def test_classes_are_in_the_order_that_scikit_learn_takes_for_granted(stroke_vectors, names):
    data = sample("cbsa")
    texts, labels = [r.text for r in data.records], [names[y == "positive"] for y in data.labels]
    model = CBSA(**TINY | {"epochs": 8}, vectors=stroke_vectors).fit(texts, labels)
    assert model.classes_.tolist() == np.unique(labels).tolist()
    area = roc_auc_score(labels, model.predict_proba(texts)[:, 1])
    assert area == get_scorer("roc_auc")(model, texts, labels) > 0.6


def test_early_stopping_stops_and_goes_back_to_the_best_epoch(stroke_vectors):
    data, weights = sample("cbsa"), []
    opposite = [{"positive": "negative", "negative": "positive"}[y] for y in data.labels]
    model = CBSA(**TINY | {"epochs": 40}, vectors=stroke_vectors, patience=3).fit(
        data.records,
        data.labels,
        validation_data=(data.records, opposite),  # so that learning makes the score worse
        on_epoch=lambda model: weights.append(model.model_.get_layer("lstm").get_weights()[0]),
    )
    assert model.best_epoch_ + 3 <= len(model.history_) < 12
    kept = model.model_.get_layer("lstm").get_weights()[0]
    assert [np.array_equal(kept, w) for w in weights].index(True) + 1 == model.best_epoch_


def test_a_validation_label_that_was_not_in_training_is_no_class_at_all(tables):
    data, model = sample("lcr-rot"), LCRRot(**TINY | {"epochs": 1}, vectors=tables.vectors)
    rows, labels = data.records[:64], data.labels[:64]
    held = data.records[64:120], data.labels[64:120]
    temperature = model.fit(rows, labels, held).model_.layers[-1].temperature.numpy()
    with pytest.warns(DataWarning, match="not in training.*mixed"):
        model.fit(rows, labels, (held[0] + rows[:20], held[1] + ["mixed"] * 20))
    assert model.model_.layers[-1].temperature.numpy() == pytest.approx(temperature, abs=1e-3)


def test_ten_chinese_rows_with_a_class_of_one_train_until_the_last_epoch(tables):
    rows = [(f"{thing}的服务{how}", "服务") for thing in ("酒店", "餐厅") for how in "好差棒行慢"]
    labels = [1, 5, 1.0, 1, 5, 1, 5, 1, 3, 5]
    model = LCRRot(
        **TINY | {"epochs": 60}, vectors=tables.vectors, patience=0, validation_fraction=0
    )
    model.fit(rows, labels)
    assert model.classes_.tolist() == [1, 3, 5] and model.language_ == "zh"
    assert model.best_epoch_ == len(model.history_) == 60 and model.score(rows, labels) > 0.5


def test_aspects_of_whole_reviews_and_a_model_that_predicts_one_class(tables):
    texts = [record.text for record in sample("cbsa").records]
    labels = [{"服务": "好"} if n % 10 == 0 else {} for n in range(len(texts))]
    with pytest.warns(DataWarning, match="one class"):
        model = SenticLSTM(**TINY, **vars(tables)).fit(texts, labels)
    assert model.predict_proba(["很满意"]).shape == (1, 1, 2)


@pytest.mark.parametrize(
    ("model", "X", "y", "message"),
    [
        (CBSA(), ["好", "差"], ["a", " "], "index 1 is blank"),
        (CBSA(), ["好", "差"], ["a", "A"], "at least two"),
        (CBSA(), ["好", "差"], ["a"], "2 rows but 1 labels"),
        (CBSA(), "好", ["a"], "not one string"),
        (CBSA(pattern="x"), [], [], "one of sparse, per-head"),
        (CBSA(units=5), [], [], "cannot share"),
        (LCRRot(), ["good tea", "bad tea"], [1, 0], "no target"),
        (LCRRot(), ("good tea", "tea"), [1, 0], "not one row"),
        (SenticLSTM(), ["good tea"], ["positive"], "must be a dict"),
    ],
)
def test_bad_training_input_names_the_cause(model, X, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, y)


VARIANTS = [
    ("cbsa", "cbsa/hotel-dedup", ["svm", "cnn", "lstm", "bilstm"]),
    ("lcr-rot", "lcr-rot/laptops", ["no-target-lstm", "td-lstm", "atae-lstm", "ian", "authors"]),
    (
        "sentic",
        "sentic/sentihood",
        ["td-lstm", "memory-network", "concept-attention", "recall-lstm", "shuffled-concepts"],
    ),
]


@pytest.mark.parametrize(
    ("name", "experiment", "variant"), [(n, e, v) for n, e, variants in VARIANTS for v in variants]
)
def test_baselines_and_ablations_train_and_ignore_padding(tables, name, experiment, variant):
    model, data = EXPERIMENTS[experiment].variants[variant].make(), sample(name).take(range(64))
    small = TINY | vars(tables) | {"epochs": 1} | ({"word_dropout": 0.1} if name == "cbsa" else {})
    model.set_params(**{key: value for key, value in small.items() if key in model.get_params()})
    model.fit(data.records, data.labels)
    shortest = int(np.argmin([len(record.text) for record in data.records]))
    together = model.predict_proba(data.records)
    assert_allclose(model.predict_proba([data.records[shortest]])[0], together[shortest], atol=1e-5)
    check_behaviour(f"{name} {variant}", model, data.records)


@each_model
def test_the_same_behaviour_version_gives_the_same_numbers(fitted, name):
    data = sample(name)
    check_behaviour(name, fitted[name], data.records)
    linear = BASELINES["tfidf-linear"].make().fit(data.records, data.labels)
    check_behaviour(f"{name} tfidf-linear", linear, data.records)


def test_the_adversary_pushes_each_word_uphill_by_a_share_of_its_length(tables):
    model, data = LCRRot(**TINY, vectors=tables.vectors, adversarial=0.1), sample("lcr-rot")
    examples, _ = model.prepare(data.records[:64], data.labels[:64])
    (encoded, labels), true = examples, examples.texts.tables["vectors"].copy()
    trainer = Trainer(model.predictor_, examples, model.settings.training)
    trainer.fit(epochs=3)
    pushes = trainer.model.pushes["vectors"].numpy()
    assert_allclose(np.linalg.norm(pushes, axis=1), 0.1 * np.linalg.norm(true, axis=1), atol=1e-4)
    assert_array_equal(encoded.tables["vectors"], true)
    pushed, scores = replace(encoded, tables={"vectors": true + pushes}), model.predictor_.scores
    assert log_loss(scores(pushed), labels) > log_loss(scores(encoded), labels)


def test_distractors_keep_the_target_and_its_label_and_come_only_from_training_rows(tables):
    data = sample("lcr-rot")
    copies = with_distractors(data, 0.5, "en")
    assert 0.35 < len(copies) / len(data) < 0.65
    originals = {
        (r.text[: r.end], r.start, label)
        for r, label in zip(data.records, data.labels, strict=True)
    }
    for record, label in zip(copies.records, copies.labels, strict=True):
        assert (record.text[: record.end], record.start, label) in originals
        assert re.search(", (and|but) ", record.text[record.end :])

    model = LCRRot(**TINY, vectors=tables.vectors, distractors=0.5)
    (_, labels), (_, held) = model.prepare(data.records, data.labels)
    kept = data.take(np.setdiff1d(range(len(data)), model.validation_rows_))
    assert len(held) == len(model.validation_rows_)
    assert len(labels) == len(kept) + len(with_distractors(kept, 0.5, "en"))


def test_a_lower_none_weight_finds_more_aspects_from_the_same_probabilities(tables, tmp_path):
    probabilities, data = np.array([[[0.6, 0.1, 0.3]] * 4]), sample("sentic").take(range(64))
    model = SenticLSTM(**TINY | vars(tables) | {"epochs": 1}, none_weight=0.4)
    model.fit(data.records, data.labels).save(tmp_path / "model")
    task = SenticLSTM.load(tmp_path / "model").task_
    assert task.choose(probabilities).tolist() == [[2] * 4]
    assert not replace(task, none_weight=1).choose(probabilities).any()


def test_an_unfitted_model_tells_its_settings_and_the_rows_that_it_would_leave_out():
    assert inspect.signature(LCRRot).parameters["hops"].default == 1
    problems = LCRRot().training_problems([("good tea", "tea"), ("good tea", "cake")])
    assert list(map(str, problems)) == ["None", "target not found in the text"]


def test_best_settings_can_be_overridden():
    model = clone(LCRRot.best(encoder="fast", units=8))
    assert (model.encoder, model.vectors, model.units, model.distractors) == (
        "fast",
        "static",
        8,
        0.5,
    )
