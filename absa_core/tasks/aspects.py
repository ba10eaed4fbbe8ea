"""A polarity for each aspect of a row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from absa_core.errors import InputError
from absa_core.tasks.base import UNKNOWN, Task, limited
from absa_core.tasks.labels import NONE, label_index, label_key
from absa_core.tasks.records import is_blank


@dataclass(frozen=True)
class Aspects(Task):
    """A row's label is {aspect: polarity}. Class 0 is "none", for the aspects that it omits."""

    protocol = "aspects-ma"
    lead_metrics = ("aspect_micro_f1", "sentiment_accuracy")
    unit = "targets"

    aspects: list[Any] = field(default_factory=list)
    none_weight: float = 1.0

    @staticmethod
    def problem(label: Any) -> str:
        if not isinstance(label, Mapping):
            return "must be a dict such as {'price': 'negative'}"
        return "has a blank in it" if any(map(is_blank, [*label, *label.values()])) else ""

    @staticmethod
    def names_in(labels: list[Any]) -> dict[str, list[Any]]:
        return {
            "classes": [polarity for row in labels for polarity in row.values()],
            "aspects": [aspect for row in labels for aspect in row],
        }

    @staticmethod
    def renamed(label: Any, names: Mapping[str, Any]) -> Any:
        return {Task.renamed(a, names): Task.renamed(p, names) for a, p in label.items()}

    @classmethod
    def learn(cls, labels: list[Any]) -> Self:
        names = cls.names_in(labels)
        polarities = [p for p in limited(names["classes"], "labels") if label_key(p) != NONE]
        if not polarities:
            raise InputError("no row has an aspect with a label other than none")
        return cls([NONE, *polarities], limited(names["aspects"], "aspects"))

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.aspects), len(self.classes))

    def encode(self, labels: list[Any]) -> np.ndarray:
        columns, classes = label_index(self.aspects), label_index(self.classes)
        numbers = np.zeros((len(labels), len(self.aspects)), np.int32)
        for row, opinions in enumerate(labels):
            for aspect, polarity in opinions.items():
                if (column := columns.get(label_key(aspect))) is not None:
                    numbers[row, column] = classes.get(label_key(polarity), UNKNOWN)
        return numbers

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        return (probabilities * np.r_[self.none_weight, np.ones(len(self.classes) - 1)]).argmax(-1)

    def polarities(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities[..., 1:].argmax(-1) + 1

    def decode(self, probabilities: np.ndarray) -> list[dict[Any, Any]]:
        return [
            {aspect: self.classes[n] for aspect, n in zip(self.aspects, row, strict=True) if n}
            for row in self.choose(probabilities).tolist()
        ]

    def quality(self, scores: np.ndarray, gold: np.ndarray) -> float:
        """The mean of the F1 of aspect detection and the accuracy of polarity."""
        found, present = scores.argmax(-1) != 0, gold != 0
        f1 = 2 * (found & present).sum() / max(found.sum() + present.sum(), 1)
        return float(f1 + (self.polarities(scores) == gold).sum() / max(present.sum(), 1)) / 2

    @property
    def score_names(self) -> list[str]:
        return [f"{aspect}_{name}" for aspect in self.aspects for name in self.classes]

    def confidence(self, probabilities: np.ndarray) -> dict[Any, float]:
        chosen = probabilities[np.arange(len(self.aspects)), self.choose(probabilities)]
        return dict(zip(self.aspects, chosen.tolist(), strict=True))

    def can_answer(self, aspect: str) -> bool:
        return not aspect or label_key(aspect) in label_index(self.aspects)

    def answer(self, label: Any, aspect: str) -> tuple[str, dict[str, Any]]:
        if not aspect:
            return "; ".join(f"{a}: {polarity}" for a, polarity in label.items()) or NONE, label
        ours = self.aspects[label_index(self.aspects)[label_key(aspect)]]
        return str(label.get(ours, NONE)), {ours: label.get(ours, NONE)}

    def detections(self, gold: np.ndarray, found: np.ndarray) -> dict[str, tuple]:
        per_aspect = self.aspects, gold != 0, found != 0
        return super().detections(gold, found) | {"per_aspect": per_aspect}
