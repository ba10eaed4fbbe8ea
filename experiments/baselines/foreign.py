"""Lets the runner use any object with `fit` and `predict`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from absa_core.errors import InputError
from absa_core.features import Source
from absa_core.ownership import describe
from absa_core.tasks.base import UNKNOWN
from absa_core.tasks.kinds import task_for
from absa_core.tasks.records import Pair, Record


@dataclass(repr=False, eq=False)
class Foreign(BaseEstimator):
    """`model` is given texts, or `(text, target)` pairs where the data has targets.

    Each of its settings called `seed` or `random_state` gets the run's seed.
    """

    behaviour: ClassVar[int] = 1

    model: Any
    seed: int = 0

    def __sklearn_clone__(self) -> Self:
        return type(self)(clone(self.model, safe=False), self.seed)

    def sources(self, language: str) -> dict[str, Source]:
        return {}

    def fit(self, X: list[Record], y: list[Any], **unused: Any) -> Self:
        self.task_ = task_for(type(X[0])).learn(y)
        self.paired_ = any(record.mentions for record in X)
        self.model_ = clone(self.model, safe=False)
        for name in getattr(self.model_, "get_params", dict)():
            if name.split("__")[-1] in ("seed", "random_state"):
                self.model_.set_params(**{name: self.seed})
        known = self._one_hot(y)
        self.shares_ = known.mean(axis=0)
        try:
            self.model_.fit(self._rows(X), list(self.task_.decode(known)))  # each spelt one way
        except Exception as error:
            given = "(text, target) pairs" if self.paired_ else "texts"
            raise InputError(
                f"{type(self.model).__name__} could not be fitted on {given}: {describe(error)}"
            ) from error
        return self

    def predict_proba(self, X: list[Record]) -> np.ndarray:
        """Its labels, as near certainties. A missed aspect gets its usual polarity as runner-up."""
        labels = self.task_.checked(self.model_.predict(self._rows(X)), len(X))
        return 0.99 * self._one_hot(labels) + 0.01 * self.shares_

    def _rows(self, records: list[Record]) -> list[Any]:
        return [Pair.of(record) if self.paired_ else record.text for record in records]

    def _one_hot(self, labels: list[Any]) -> np.ndarray:
        numbers = self.task_.encode(labels)
        if (numbers == UNKNOWN).any():
            new = self.task_.unknown_names(labels)["classes"][0]
            raise InputError(f"it predicted {new!r}, but the labels are {self.task_.classes}")
        return np.eye(len(self.task_.classes))[numbers]
