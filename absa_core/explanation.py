"""What `explain` returns."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass
class Explanation:
    """One row's prediction and attention. A row that cannot be scored has only a status.

    Attributes:
        confidence: the probability of the predicted class, for each aspect, or else under "".
        words: the words that the model read.
        target: the positions of the target's words.
        attention: for each view (a head, a context, an aspect), a weight for every word.
        concepts: for Sentic LSTM, the concepts that each word set off.
    """

    status: str
    prediction: Any = None
    probabilities: np.ndarray | None = None
    words: list[str] = field(default_factory=list)
    target: list[int] = field(default_factory=list)
    attention: dict[str, np.ndarray] = field(default_factory=dict)
    concepts: list[tuple[str, ...]] = field(default_factory=list)
    confidence: dict[Any, float] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        """In types that JSON can hold."""
        return json.loads(json.dumps(vars(self), default=lambda array: array.tolist()))
