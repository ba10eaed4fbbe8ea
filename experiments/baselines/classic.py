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

from absa_core.features import Source
from absa_core.features.base import mean_of_rows
from absa_core.tasks.kinds import task_for
from absa_core.tasks.records import Record
from absa_core.text import fold, main_language
from absa_core.text.plain import plain
from absa_core.text.tokens import Tokens, tokens_around
from cbsa import CBSA
from cbsa.cleaning import clean

NEAR = 4  # words on each side of a target that get features of their own


class Classic(BaseEstimator):
    """One scikit-learn classifier for the label, or one for each aspect. Rows are records."""

    behaviour: ClassVar[int] = 2

    def sources(self, language: str) -> dict[str, Source]:
        return {}

    def fit(self, X: list[Record], y: list[Any], **unused: Any) -> Self:
        self.task_ = task_for(type(X[0])).learn(y)
        self.language_ = main_language([record.text for record in X])
        features = self._learn_features(X)
        self.classifiers_ = [
            (self._classifier() if len(set(labels)) > 1 else DummyClassifier()).fit(
                features, labels
            )
            for labels in self.task_.encode(y).reshape(len(y), -1).T
        ]
        return self

    def predict_proba(self, X: list[Record]) -> np.ndarray:
        """An SVM's margins through a softmax: in the right order, but not calibrated."""
        features = self._features(X)
        result = np.zeros((len(X), len(self.classifiers_), len(self.task_.classes)))
        for column, classifier in enumerate(self.classifiers_):
            if isinstance(classifier, DummyClassifier):
                probabilities = classifier.predict_proba(features)
            else:
                margins = classifier.decision_function(features)
                probabilities = softmax(
                    np.c_[-margins, margins] if margins.ndim == 1 else margins, 1
                )
            result[:, column, classifier.classes_] = probabilities
        return result.reshape(len(X), *self.task_.shape)

    def _classifier(self) -> Any:
        return DummyClassifier()

    def _learn_features(self, records: list[Record]) -> Any:
        return self._features(records)

    def _features(self, records: list[Record]) -> Any:
        return np.zeros((len(records), 1))


class Majority(Classic):
    """Always the commonest label, or each aspect's commonest."""


@dataclass(repr=False, eq=False)
class TfidfLinear(Classic):
    """A linear SVM on TF-IDF: Chinese character 1-3-grams or English word 1-2-grams.

    The words around a target count again, as separate features.

    Attributes:
        C: how closely it fits the training rows.
        balanced: whether a rare class weighs as much as a common one.
    """

    C: float = 1.0
    balanced: bool = False

    def _classifier(self) -> Any:
        weights = "balanced" if self.balanced else None
        return LinearSVC(C=self.C, class_weight=weights, max_iter=5000, random_state=0)

    def _learn_features(self, records: list[Record]) -> Any:
        whole = _characters if self.language_ == "zh" else _words
        targeted = any(record.mentions for record in records)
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
        source = self.sources(self.language_)["vectors"]
        self.table_ = source.load([Tokens(_cleaned(record)) for record in records])
        return self._features(records)

    def _features(self, records: list[Record]) -> Any:
        row_of: dict[str, int] = {}
        texts = [[row_of.setdefault(w, len(row_of)) for w in _cleaned(r)] for r in records]
        return mean_of_rows(self.table_.lookup(list(row_of)), texts)


def _cleaned(record: Record) -> list[str]:
    return clean(plain(record.text).text)


def _characters(record: Record) -> list[str]:
    text = "".join(fold(plain(record.text).text).split())
    return [text[i : i + n] for n in (1, 2, 3) for i in range(len(text) - n + 1)]


def _words(record: Record) -> list[str]:
    return _with_pairs(tokens_around(record.text, (), len(record.text)).words)


def _near_target(record: Record) -> list[str]:
    tokens = tokens_around(record.text, record.mentions, len(record.text))
    near = sorted({p + step for p in tokens.target for step in range(-NEAR, NEAR + 1)})
    return _with_pairs([tokens.words[p] for p in near if 0 <= p < len(tokens.words)])


def _with_pairs(words: list[str]) -> list[str]:
    return words + [f"{a} {b}" for a, b in pairwise(words)]
