"""One review's card: the model's answers, the file's labels beside them, and its attention."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from absa_core.tasks.labels import NONE, label_key

RIGHT, WRONG, UNKNOWN_LABEL = "right", "wrong", "not one of the model's labels"
_ASPECT = "aspect: "  # starts the name of an aspect's attention


class Answer(NamedTuple):
    about: str  # an aspect, or nothing if the answer is about the whole row
    prediction: str
    confidence: float | None
    label: str  # the file's, if it has one
    outcome: str


@dataclass
class Card:
    """
    Attributes:
        found: an `Explanation`, as a dict.
        labels: the file's label under each aspect that its rows name, or else under "".
        classes: the model's labels.
    """

    title: str
    found: dict[str, Any]
    language: str
    text: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    classes: list[Any] = field(default_factory=list)

    @property
    def answers(self) -> list[Answer]:
        predicted, confidence = self.found["prediction"], self.found.get("confidence", {})
        if not self.found["words"]:
            return []
        if not isinstance(predicted, Mapping):
            return [self._answer("", predicted, confidence.get(""), self.labels.get("", ""))]
        # As in training and `evaluate`, an aspect that a labelled target omits is "none".
        labels = {label_key(aspect): label for aspect, label in self.labels.items()}
        omitted = NONE if any(labels.values()) else ""
        shown = [a for a in confidence or predicted if a in predicted or label_key(a) in labels]
        return [
            self._answer(
                a, predicted.get(a, NONE), confidence.get(a), labels.get(label_key(a), omitted)
            )
            for a in shown
        ] or [self._answer("any aspect", NONE, min(confidence.values(), default=None), omitted)]

    def _answer(self, about: str, prediction: Any, confidence: float | None, label: str) -> Answer:
        outcome = RIGHT if label_key(label) == label_key(prediction) else WRONG
        if label_key(label) not in map(label_key, self.classes):
            outcome = UNKNOWN_LABEL if label else ""
        return Answer(about, str(prediction), confidence, label, outcome)

    @property
    def certainty(self) -> float:
        """That of its least certain answer. A card with no answer sorts last."""
        return min((answer.confidence or 0 for answer in self.answers), default=2)

    @property
    def is_wrong(self) -> bool:
        return any(answer.outcome == WRONG for answer in self.answers)

    @property
    def combined(self) -> list[float]:
        """The mean attention behind its answers, apart from that within the target."""
        answered = {_ASPECT + answer.about for answer in self.answers}
        views = self.found["attention"]
        used = [w for name, w in views.items() if name in answered or not name.startswith(_ASPECT)]
        beyond = [w for w in used if np.delete(w, self.found["target"]).any()]
        weights = np.array(beyond or list(views.values()))
        # Each counts by the words that it covers, or a context of one word would outshine the rest.
        return np.average(weights, 0, np.count_nonzero(weights, axis=1).clip(1)).tolist()
