"""Between the user's labels and a model's scores: one label a row, or one for each aspect."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from absa_core.errors import InputError
from absa_core.labels import MAX_CLASSES, NONE, distinct_labels, label_index, label_key
from absa_core.records import AspectReview, Labelled, is_blank


@dataclass(frozen=True)
class Outputs:
    classes: list[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one row's scores."""
        return (len(self.classes),)

    @property
    def array(self) -> np.ndarray:
        """The classes, each with its own type."""
        return np.array(self.classes, object if len(set(map(type, self.classes))) > 1 else None)

    @classmethod
    def checked(cls, y: Any, rows: int) -> list[Any]:
        labels = np.asarray(y, object).ravel().tolist()
        if len(labels) != rows:
            raise InputError(f"there are {rows} rows but {len(labels)} labels")
        for index, label in enumerate(labels):
            if problem := cls._problem(label):
                raise InputError(f"the label at index {index} {problem}")
        return labels

    @staticmethod
    def _problem(label: Any) -> str:
        raise NotImplementedError

    @classmethod
    def learn(cls, data: Labelled) -> Self:
        raise NotImplementedError

    def extended(self, labels: list[Any]) -> Self:
        """With whatever else occurs in `labels` added at the end."""
        raise NotImplementedError

    def encode(self, labels: list[Any]) -> np.ndarray:
        """Class numbers. A label that was not in training is -1, which no prediction equals."""
        raise NotImplementedError

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """The predicted class numbers."""
        return probabilities.argmax(-1)

    def decode(self, probabilities: np.ndarray) -> Any:
        raise NotImplementedError

    def quality(self, scores: np.ndarray, gold: np.ndarray) -> float:
        """What the epoch is chosen by, from 0 to 1."""
        raise NotImplementedError

    def right(self, probabilities: np.ndarray, labels: list[Any]) -> np.ndarray:
        """Whether each row's prediction is its label."""
        raise NotImplementedError


@dataclass(frozen=True)
class SingleLabel(Outputs):
    @staticmethod
    def _problem(label: Any) -> str:
        return "is blank" if is_blank(label) else "is a dict" if isinstance(label, Mapping) else ""

    @classmethod
    def learn(cls, data: Labelled) -> Self:
        classes = _limited(distinct_labels(data.labels), "labels")
        if len(classes) < 2:
            raise InputError(f"every row has the label {classes[0]!r}: at least two are needed")
        return cls(classes)

    def extended(self, labels: list[Any]) -> Self:
        return replace(self, classes=_extended(self.classes, labels, "labels"))

    def encode(self, labels: list[Any]) -> np.ndarray:
        index = label_index(self.classes)
        number = {label: index.get(label_key(label), -1) for label in set(labels)}
        return np.array([number[label] for label in labels], np.int32)

    def decode(self, probabilities: np.ndarray) -> np.ndarray:
        return self.array[self.choose(probabilities)]

    def quality(self, scores: np.ndarray, gold: np.ndarray) -> float:
        return float(np.mean(scores.argmax(-1) == gold))

    def right(self, probabilities: np.ndarray, labels: list[Any]) -> np.ndarray:
        return self.choose(probabilities) == self.encode(labels)


@dataclass(frozen=True)
class AspectLabels(Outputs):
    """A row's label is {aspect: polarity}. Class 0 is "none", for the aspects that it omits."""

    aspects: list[Any] = field(default_factory=list)
    needs_target: bool = True  # no training row was about its whole text
    none_weight: float = 1.0

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.aspects), len(self.classes))

    @staticmethod
    def _problem(label: Any) -> str:
        if not isinstance(label, Mapping):
            return "must be a dict such as {'price': 'negative'}"
        return "has a blank in it" if any(map(is_blank, [*label, *label.values()])) else ""

    @classmethod
    def learn(cls, data: Labelled) -> Self:
        aspects = _limited(distinct_labels(a for row in data.labels for a in row), "aspects")
        named = distinct_labels(p for row in data.labels for p in row.values())
        polarities = _limited([p for p in named if label_key(p) != NONE], "labels")
        if not polarities:
            raise InputError("no row has an aspect with a label other than none")
        targeted = all(r.mentions for r in data.records if isinstance(r, AspectReview))
        return cls([NONE, *polarities], aspects, targeted)

    def extended(self, labels: list[Any]) -> Self:
        classes = _extended(self.classes, [p for row in labels for p in row.values()], "labels")
        aspects = _extended(self.aspects, [a for row in labels for a in row], "aspects")
        return replace(self, classes=classes, aspects=aspects)

    def encode(self, labels: list[Any]) -> np.ndarray:
        columns, classes = label_index(self.aspects), label_index(self.classes)
        numbers = np.zeros((len(labels), len(self.aspects)), np.int32)
        for row, opinions in enumerate(labels):
            for aspect, polarity in opinions.items():
                if (column := columns.get(label_key(aspect))) is not None:
                    numbers[row, column] = classes.get(label_key(polarity), -1)
        return numbers

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        return (probabilities * np.r_[self.none_weight, np.ones(len(self.classes) - 1)]).argmax(-1)

    def decode(self, probabilities: np.ndarray) -> list[dict[Any, Any]]:
        return [
            {aspect: self.classes[n] for aspect, n in zip(self.aspects, row, strict=True) if n}
            for row in self.choose(probabilities).tolist()
        ]

    def quality(self, scores: np.ndarray, gold: np.ndarray) -> float:
        """The mean of the F1 of aspect detection and the accuracy of polarity."""
        found, present = scores.argmax(-1) != 0, gold != 0
        f1 = 2 * (found & present).sum() / max(found.sum() + present.sum(), 1)
        right = scores[..., 1:].argmax(-1) + 1 == gold
        return float(f1 + right.sum() / max(present.sum(), 1)) / 2

    def right(self, probabilities: np.ndarray, labels: list[Any]) -> np.ndarray:
        def keys(row: Mapping) -> set[tuple[str, str]]:
            return {(label_key(a), label_key(p)) for a, p in row.items() if label_key(p) != NONE}

        pairs = zip(self.decode(probabilities), labels, strict=True)
        return np.array([keys(predicted) == keys(gold) for predicted, gold in pairs])


def _extended(known: list[Any], seen: list[Any], what: str) -> list[Any]:
    index = label_index(known)
    return known + _limited([x for x in distinct_labels(seen) if label_key(x) not in index], what)


def _limited(names: list[Any], what: str) -> list[Any]:
    if len(names) > MAX_CLASSES:
        raise InputError(
            f"{len(names):,} different {what}, and the limit is {MAX_CLASSES}: "
            "is this the right column?"
        )
    return names
