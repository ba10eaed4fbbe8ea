"""One label for each row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from absa_core.errors import InputError
from absa_core.tasks.base import UNKNOWN, Task, limited
from absa_core.tasks.labels import in_sklearn_order, label_index, label_key
from absa_core.tasks.records import is_blank


@dataclass(frozen=True)
class Classes(Task):
    protocol = "classes"
    lead_metrics = ("macro_f1",)

    @staticmethod
    def problem(label: Any) -> str:
        return "is blank" if is_blank(label) else "is a dict" if isinstance(label, Mapping) else ""

    @classmethod
    def stratum(cls, labels: list[Any]) -> tuple[str, ...]:
        return tuple(sorted(set(map(label_key, labels))))

    @classmethod
    def learn(cls, labels: list[Any]) -> Self:
        classes = in_sklearn_order(limited(labels, "labels"))
        if len(classes) < 2:
            raise InputError(f"every row has the label {classes[0]!r}: at least two are needed")
        return cls(classes)

    def encode(self, labels: list[Any]) -> np.ndarray:
        index = label_index(self.classes)
        number = {label: index.get(label_key(label), UNKNOWN) for label in set(labels)}
        return np.array([number[label] for label in labels], np.int32)

    def decode(self, probabilities: np.ndarray) -> np.ndarray:
        return self.array[self.choose(probabilities)]

    def quality(self, scores: np.ndarray, gold: np.ndarray) -> float:
        return float(np.mean(scores.argmax(-1) == gold))
