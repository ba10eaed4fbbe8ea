"""Baselines with no neural network. They take the rows and labels of any of the three tasks."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import SVC, LinearSVC

from absa_core.estimator import main_language
from absa_core.outputs import AspectLabels, SingleLabel
from absa_core.records import Labelled, Record, Review
from absa_core.text import fold
from absa_core.tokens import Tokens, tokens_around
from absa_core.vectors import Source
from absa_core.vectors.base import mean_of_rows
from cbsa import CBSA
from cbsa.cleaning import clean

NEAR = 4  # words on each side of a target that get features of their own


class Classic(BaseEstimator):
    """One scikit-learn classifier for the label, or one for each aspect. Rows are records."""

    behaviour: ClassVar[int] = 1

    def sources(self, language: str) -> dict[str, Source]:
        return {}

    def fit(self, X: list[Record], y: list[Any], **unused: Any) -> Self:
        kind = AspectLabels if isinstance(y[0], dict) else SingleLabel
        self.outputs_ = kind.learn(Labelled(X, y))
        features = self._learn_features(X)
        self.classifiers_ = [
            (self._classifier() if len(set(labels)) > 1 else DummyClassifier()).fit(
                features, labels
            )
            for labels in self.outputs_.encode(y).reshape(len(y), -1).T
        ]
        return self

    def predict_proba(self, X: list[Record]) -> np.ndarray:
        """An SVM's margins through a softmax: in the right order, but not calibrated."""
        features = self._features(X)
        result = np.zeros((len(X), len(self.classifiers_), len(self.outputs_.classes)))
        for column, classifier in enumerate(self.classifiers_):
            if isinstance(classifier, DummyClassifier):
                probabilities = classifier.predict_proba(features)
            else:
                margins = classifier.decision_function(features)
                probabilities = softmax(
                    np.c_[-margins, margins] if margins.ndim == 1 else margins, 1
                )
            result[:, column, classifier.classes_] = probabilities
        return result.reshape(len(X), *self.outputs_.shape)

    def _classifier(self) -> Any:
        return DummyClassifier()

    def _learn_features(self, records: list[Record]) -> Any:
        return self._features(records)

    def _features(self, records: list[Record]) -> Any:
        return np.zeros((len(records), 1))


class Majority(Classic):
    """Always the commonest label, or each aspect's commonest."""


class TfidfLinear(Classic):
    """A linear SVM on TF-IDF: Chinese character 1-3-grams or English word 1-2-grams.

    The words around a target count again, as separate features.
    """

    def _classifier(self) -> Any:
        return LinearSVC(random_state=0)

    def _learn_features(self, records: list[Record]) -> Any:
        whole = _characters if main_language(records) == "zh" else _words
        targeted = any(map(_spans, records))
        self.vectoriser_ = make_union(
            *(
                TfidfVectorizer(analyzer=analyser, sublinear_tf=True, dtype=np.float32)
                for analyser in [whole, _near_target][: 1 + targeted]
            )
        )
        return self.vectoriser_.fit_transform(records)

    def _features(self, records: list[Record]) -> Any:
        return self.vectoriser_.transform(records)


@dataclass(repr=False, eq=False)
class VectorSVM(Classic):
    """The CBSA paper's SVM: an RBF kernel on the mean of a review's word vectors."""

    C: float = 3.0
    vectors: Any = "auto"

    def sources(self, language: str) -> dict[str, Source]:
        return CBSA(vectors=self.vectors).sources(language)

    def _classifier(self) -> Any:
        return SVC(C=self.C)

    def _learn_features(self, records: list[Record]) -> Any:
        source = self.sources(main_language(records))["vectors"]
        self.table_ = source.load([Tokens(clean(record.text)) for record in records])
        return self._features(records)

    def _features(self, records: list[Record]) -> Any:
        row_of: dict[str, int] = {}
        texts = [[row_of.setdefault(w, len(row_of)) for w in clean(r.text)] for r in records]
        return mean_of_rows(self.table_.lookup(list(row_of)), texts)


def _spans(record: Record) -> tuple[tuple[int, int], ...]:
    return () if isinstance(record, Review) else record.mentions


def _characters(record: Record) -> list[str]:
    text = "".join(fold(record.text).split())
    return [text[i : i + n] for n in (1, 2, 3) for i in range(len(text) - n + 1)]


def _words(record: Record) -> list[str]:
    return _with_pairs(tokens_around(record.text, (), len(record.text)).words)


def _near_target(record: Record) -> list[str]:
    tokens = tokens_around(record.text, _spans(record), len(record.text))
    near = sorted({p + step for p in tokens.target for step in range(-NEAR, NEAR + 1)})
    return _with_pairs([tokens.words[p] for p in near if 0 <= p < len(tokens.words)])


def _with_pairs(words: list[str]) -> list[str]:
    return words + [f"{a} {b}" for a, b in pairwise(words)]
