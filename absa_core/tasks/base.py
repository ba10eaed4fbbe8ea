"""What every task offers, so that no other code has to ask which one it has."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from absa_core.errors import InputError, listed, warn
from absa_core.tasks.labels import MAX_CLASSES, distinct_labels, label_index, label_key

UNKNOWN = -1  # the number of a label that was not in training, and of padding


@dataclass(frozen=True)
class Task:
    """Stands between the user's labels and a model's scores.

    Attributes:
        classes: the labels, in the order of the scores' last axis.
    """

    protocol: ClassVar[str]  # a key of `experiments.evaluation.metrics.PROTOCOLS`
    lead_metrics: ClassVar[tuple[str, ...]]
    unit: ClassVar[str] = "rows"

    classes: list[Any]

    # ---- Labels

    @classmethod
    def checked(cls, y: Any, rows: int) -> list[Any]:
        labels = np.asarray(y, object).ravel().tolist()
        if len(labels) != rows:
            raise InputError(f"there are {rows} rows but {len(labels)} labels")
        for index, label in enumerate(labels):
            if problem := cls.problem(label):
                raise InputError(f"the label at index {index} {problem}")
        return labels

    @staticmethod
    def problem(label: Any) -> str:
        raise NotImplementedError

    @staticmethod
    def names_in(labels: list[Any]) -> dict[str, list[Any]]:
        """Each use of a name in the labels, under the field that lists such names."""
        return {"classes": labels}

    @staticmethod
    def renamed(label: Any, names: Mapping[str, Any]) -> Any:
        return names.get(label_key(label), label)

    @classmethod
    def stratum(cls, labels: list[Any]) -> tuple[str, ...]:
        """Validation texts are drawn evenly from each stratum."""
        return ()

    @classmethod
    def learn(cls, labels: list[Any]) -> Self:
        raise NotImplementedError

    def unknown_names(self, labels: list[Any]) -> dict[str, list[Any]]:
        """The uses of names that were not in training, by field."""
        known = {field: label_index(getattr(self, field)) for field in self.names_in([])}
        return {
            field: [name for name in names if label_key(name) not in known[field]]
            for field, names in self.names_in(labels).items()
        }

    def check_names(self, labels: list[Any], advice: str) -> None:
        """A few unknown labels are a model's errors. Many are another way of naming its labels."""
        for what, unknown in self.unknown_names(labels).items():
            new, own = listed(distinct_labels(unknown)), ", ".join(map(str, getattr(self, what)))
            if unknown and 2 * len(unknown) >= len(self.names_in(labels)[what]):
                raise InputError(f"its {what} {new} are not among the model's: {own}. {advice}")
            if unknown:
                warn(f"{what} that were not in training count as errors: {new}")

    def extended(self, labels: list[Any]) -> Self:
        """With whatever else occurs in `labels` added at the end."""
        new = self.unknown_names(labels).items()
        return replace(self, **{f: getattr(self, f) + limited(names, f) for f, names in new})

    # ---- Numbers

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one row's scores."""
        return (len(self.classes),)

    @property
    def array(self) -> np.ndarray:
        """The classes, each with its own type."""
        return np.array(self.classes, object if len(set(map(type, self.classes))) > 1 else None)

    def encode(self, labels: list[Any]) -> np.ndarray:
        """Class numbers."""
        raise NotImplementedError

    def for_loss(self, numbers: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
        """The class numbers of a batch that is `words` long, and each one's weight in the loss."""
        return np.maximum(numbers, 0), (numbers != UNKNOWN).astype(np.float32)

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """The predicted class numbers."""
        return probabilities.argmax(-1)

    def polarities(self, probabilities: np.ndarray) -> np.ndarray | None:
        """The best class other than "none", where that is a measure of its own."""
        return None

    def decode(self, probabilities: np.ndarray) -> Any:
        raise NotImplementedError

    def quality(self, scores: np.ndarray, gold: np.ndarray) -> float:
        """What the epoch is chosen by, from 0 to 1."""
        raise NotImplementedError

    # ---- Answers in a table

    @property
    def score_names(self) -> list[str]:
        return list(map(str, self.classes))

    def confidence(self, probabilities: np.ndarray) -> dict[Any, float]:
        """The probability of each of one row's answers, by what it is about."""
        return {"": float(probabilities.max())}

    def can_answer(self, aspect: str) -> bool:
        return True

    def answer(self, label: Any, aspect: str) -> tuple[str, dict[str, Any]]:
        """A prediction as a cell's text, and its classes by what each is about."""
        return str(label), {"": label}

    def detections(self, gold: np.ndarray, found: np.ndarray) -> dict[str, tuple]:
        """For each table of figures: its rows' names, and which truly have and were given each."""
        is_class = np.eye(len(self.classes), dtype=bool)
        return {"per_class": (self.classes, is_class[gold.ravel()], is_class[found.ravel()])}


def limited(labels: list[Any], what: str) -> list[Any]:
    """The distinct ones."""
    names = distinct_labels(labels)
    if len(names) > MAX_CLASSES:
        raise InputError(
            f"{len(names):,} different {what}, and the limit is {MAX_CLASSES}: "
            "is this the right column?"
        )
    return names
