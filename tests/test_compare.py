"""Other people's models and corpora: compare, and a model of one's own in the other commands."""

import json
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import sample_path, write
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from absa_core.errors import InputError
from absa_core.storage.files import read_json
from absa_lab import compare, load

CONSTANT = """
from my_answer import ANSWER

class Constant:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return [ANSWER] * len(X)
"""
MINE = """
import keras
from absa_lab.layers import Pooling, masked_softmax, weighted_sum
from cbsa import CBSA, cbsa_model

class Sharp(Pooling):
    def __init__(self, sharpness, **kwargs):
        super().__init__(**kwargs)
        self.sharpness, self.score = sharpness, keras.layers.Dense(1)

    def build(self, shape):
        self.score.build(shape)

    def call(self, h, mask=None, return_attention_scores=False):
        weights = masked_softmax(self.sharpness * self.score(h)[..., 0], mask)
        pooled = weighted_sum(weights, h)
        return (pooled, weights) if return_attention_scores else pooled

class Mine(CBSA):
    sharpness: float = 2.0
    units: int = 4
    epochs: int = 2
    vectors: str = {vectors!r}

    def build_model(self, features, classes):
        attention = Sharp(self.sharpness, name="sharp")
        return cbsa_model(features, classes, self.settings.network, attention)
"""


@pytest.fixture(autouse=True)
def own_imports(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    for name in ("mine", "my_answer"):
        sys.modules.pop(name, None)


def accuracy(variant):
    rows = read_json(Path("comparison/summary.json"))
    return next(r["mean"] for r in rows if (r["variant"], r["metric"]) == (variant, "accuracy"))


def test_models_are_set_against_a_reference_by_every_metric(absa_lab):
    models = "--model", "tfidf-linear", "--model", "majority", "--reference", "majority"
    result = absa_lab("compare", sample_path("lcr-rot"), *models, "--seeds", 2, "--jobs", 1)
    gaps = {row["metric"]: row for row in read_json(Path("comparison/differences.json"))}
    assert list(gaps) == ["accuracy", "macro_f1", "precision", "recall"]
    gap = gaps["accuracy"]
    assert gap["mean"] == pytest.approx(accuracy("tfidf-linear") - accuracy("majority"), abs=0.02)
    assert gap["low"] < gap["mean"] < gap["high"]
    assert "minus majority" in result.out and "toprule" in Path("comparison/tables.tex").read_text()
    assert absa_lab("report", "comparison").out == result.out
    assert "holds a comparison" in absa_lab("reproduce", "--out", "comparison", fails=True).err


def test_any_estimator_is_scored_on_a_data_frame_as_scikit_learn_would_score_it():
    frame = pd.read_csv(sample_path("cbsa")).rename(columns={"text": "review"})
    train, test = frame[:100], frame[100:]
    bayes = make_pipeline(CountVectorizer(analyzer="char"), MultinomialNB())
    compare(train, {"bayes": bayes}, test=test, seeds=1, jobs=1, text_column="review")
    expected = bayes.fit(train.review, train.label).score(test.review, test.label)
    assert accuracy("bayes") == pytest.approx(100 * expected, abs=0.01)


def test_a_users_code_counts_in_the_key_with_the_files_that_it_imports(absa_lab):
    def run():
        sys.modules.pop("my_answer", None)  # as in a new process
        options = "--model", "mine.py:Constant", "--seeds", 1, "--jobs", 1
        said = absa_lab("compare", sample_path("lcr-rot"), *options).err
        return "with 1 already recorded" in said, accuracy("Constant")

    write("mine.py", CONSTANT)
    write("my_answer.py", "ANSWER = 'neutral'")
    _, neutral = run()
    assert run() == (True, neutral)
    write("my_answer.py", "ANSWER = 'positive'")
    recorded, positive = run()
    assert not recorded and positive > neutral
    write("mine.py", CONSTANT.replace("[ANSWER]", "['neutral']"))
    assert run() == (False, neutral)


def test_one_file_can_hold_several_models():
    write("mine.py", CONSTANT + "class Other(Constant): pass")
    write("my_answer.py", "ANSWER = 'neutral'")
    found = compare(sample_path("lcr-rot"), ["mine.py:Other", "mine.py:Constant"], seeds=1, jobs=1)
    assert [row["variant"] for row in found.summary[::4]] == ["Other", "Constant"]


def test_a_users_layer_gives_the_same_figures_in_other_processes(tables):
    write("mine.py", MINE.format(vectors=tables.vectors))
    here, there = (
        compare(sample_path("cbsa"), ["mine.py:Mine"], seeds=2, jobs=jobs, out=str(jobs)).summary
        for jobs in (1, 2)
    )
    assert here == there and here[0]["variant"] == "Mine"


def test_a_users_model_is_saved_and_opens_only_with_its_code(absa_lab, tables):
    write("mine.py", MINE.format(vectors=tables.vectors))
    absa_lab("train", "mine.py:Mine", sample_path("cbsa"), "--out", "m")
    write("m/mine.py", "raise SystemExit('the folder was run')")
    assert "--code" in absa_lab("predict", "m", "--text", "很好", fails=True).err
    model, code = load("m", code="mine.py"), ("--code", "mine.py")
    (row,) = absa_lab("predict", "m", "--text", "很好", *code).rows
    assert_allclose(float(row["p_positive"]), model.predict_proba(["很好"])[0, 1], atol=1e-5)
    assert model.sharpness == 2 and list(model.explain(["房间很好"])[0].attention) == ["sharp"]
    figures = absa_lab("evaluate", "m", sample_path("cbsa"), "--json", *code).out
    assert json.loads(figures)["rows"] == 160
    absa_lab("explain", "m", "--text", "房间很好", "--out", "a.html", *code)
    assert "sharp" in Path("a.html").read_text("utf-8")
    write("mine.py", Path("mine.py").read_text().replace("(self.sharpness *", "(-self.sharpness *"))
    assert "Mine has changed" in absa_lab("predict", "m", "--text", "很好", *code, fails=True).err


@pytest.mark.parametrize(
    ("code", "model", "message"),
    [
        ("class A:\n  pass\n oops", "mine.py:A", r"mine.py, line 3"),
        ("x = 1\n1 / 0", "mine.py:A", r"mine.py, line 2: ZeroDivisionError"),
        ("class A: pass", "mine.py:B", "has no B. It defines: A"),
        ("class A: pass", "mine.py:A", "needs the methods fit and predict"),
        (CONSTANT, "mine.py:Constant", "it predicted 'maybe'"),
        ("", "lcr_rot", "no model called 'lcr_rot'. Choose from"),
    ],
)
def test_a_mistake_in_a_users_model_is_named(code, model, message):
    write("mine.py", code)
    write("my_answer.py", "ANSWER = 'maybe'")
    with pytest.raises(InputError, match=message):
        compare(sample_path("cbsa"), [model], seeds=1, jobs=1)
