"""The three estimators on raw text."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import KINDS, TINY, check_behaviour, sample
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

from absa_core.training.calibration import log_loss
from absa_core.errors import DataWarning, InputError
from absa_core.text import text_key
from absa_core.training import Trainer
from cbsa import CBSA
from experiments.papers import BASELINES, EXPERIMENTS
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
    score = model.outputs_.quality(
        model.predict_proba(held.records), model.outputs_.encode(held.labels)
    )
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
def test_no_length_or_batch_size_is_traced_again(fitted, name, monkeypatch):
    model = fitted[name]
    model.predict([SHORT[name]])
    monkeypatch.setattr(model.model_, "forward", None)  # tracing would call it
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
            assert round(float(weights.sum()), 4) in (0, 1)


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
    assert "客房间" not in fitted["cbsa"].tables_["vectors"].row_of
    assert fitted["cbsa"].tables_["vectors"].lookup(["客房间"]).any()


def test_concepts_reach_the_sentic_cell(fitted):
    (explanation,) = fitted["sentic"].explain([("Ashby rents are cheaper", "Ashby")])
    assert explanation.concepts == [(), ("rent",), (), ("cheap",)]
    with_one, without = fitted["sentic"]._lookup([("rents", ("rent",)), ("rents", ())])
    assert with_one[16:20].any() and not with_one[20:].any() and not without[16:].any()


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
        assert ours["loss"] == theirs["loss"]  # the average never feeds back into training
        assert abs(ours["validation_loss"] - theirs["validation_loss"]) > 1e-5


def test_scikit_learn_can_search_and_cross_validate(tables):
    data = sample("cbsa")
    texts, labels = [r.text for r in data.records], [int(y == "positive") for y in data.labels]
    quick = TINY | {"epochs": 1, "vectors": tables.vectors}
    search = GridSearchCV(CBSA(**quick), {"c": [1]}, cv=2, scoring="roc_auc", error_score="raise")
    assert set(search.fit(texts, labels).predict(texts)) <= {0, 1}
    data = sample("sentic")
    model = SenticLSTM(**quick, concepts=tables.concepts)
    rows = [(record.text, record.target) for record in data.records]
    assert (cross_val_score(model, rows, data.labels, cv=2, error_score="raise") >= 0).all()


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
        (SenticLSTM(), ["good tea"], ["positive"], "must be a dict"),
    ],
)
def test_bad_training_input_names_the_cause(model, X, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, y)


VARIANTS = [
    ("cbsa", "cbsa/hotel-dedup", ["svm", "cnn", "lstm", "bilstm"]),
    ("lcr-rot", "lcr-rot/laptops", ["no-target-lstm", "td-lstm", "atae-lstm", "ian"]),
    (
        "sentic",
        "sentic/sentihood",
        ["td-lstm", "memory-network", "concept-attention", "shuffled-concepts"],
    ),
]


@pytest.mark.parametrize(
    ("name", "experiment", "variant"), [(n, e, v) for n, e, variants in VARIANTS for v in variants]
)
def test_baselines_and_ablations_train_and_ignore_padding(tables, name, experiment, variant):
    model, data = EXPERIMENTS[experiment].variants[variant].make(), sample(name).take(range(64))
    small = TINY | vars(tables) | {"epochs": 1}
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
    (encoded, labels), _ = model._prepare(data.records[:64], data.labels[:64], None)
    true = encoded.table.copy()
    model._build()
    trainer = Trainer(model.model_, model, model._inputs, encoded, labels)
    for _ in range(3):
        trainer.run_epoch(trainer.batches())
    pushes = np.linalg.norm(trainer.adversary.table - true, axis=1)
    assert_allclose(pushes, 0.1 * np.linalg.norm(true, axis=1), atol=1e-4)
    assert_array_equal(encoded.table, true)
    pushed = replace(encoded, table=trainer.adversary.table)
    assert log_loss(model._scores(pushed), labels) > log_loss(model._scores(encoded), labels)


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
    (_, labels), (_, held) = model._prepare(data.records, data.labels, None)
    kept = data.take(np.setdiff1d(range(len(data)), model.validation_rows_))
    assert len(held) == len(model.validation_rows_)
    assert len(labels) == len(kept) + len(with_distractors(kept, 0.5, "en"))


def test_a_lower_none_weight_finds_more_aspects_from_the_same_probabilities(tables, tmp_path):
    probabilities, data = np.array([[[0.6, 0.1, 0.3]] * 4]), sample("sentic").take(range(64))
    model = SenticLSTM(**TINY | vars(tables) | {"epochs": 1}, none_weight=0.4)
    model.fit(data.records, data.labels).save(tmp_path / "model")
    outputs = SenticLSTM.load(tmp_path / "model").outputs_
    assert outputs.choose(probabilities).tolist() == [[2] * 4]
    assert not replace(outputs, none_weight=1).choose(probabilities).any()


def test_best_settings_can_be_overridden():
    model = clone(LCRRot.best(encoder="fast", units=8))
    assert (model.encoder, model.vectors, model.units, model.distractors) == (
        "fast",
        "static",
        8,
        0.5,
    )
