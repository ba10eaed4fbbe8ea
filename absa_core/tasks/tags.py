"""A tag for each word: B begins a target, I goes on with it, and O is outside."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from absa_core.tasks.base import UNKNOWN, Task
from absa_core.text import Span
from absa_core.text.parts import WORDS_IN_A_PART

OUTSIDE, BEGIN, INSIDE = range(3)


@dataclass(frozen=True)
class Tags(Task):
    """A row's label is a list of tag numbers, one for each word."""

    classes: list[Any] = field(default_factory=lambda: ["O", "B", "I"])

    @staticmethod
    def names_in(labels: list[Any]) -> dict[str, list[Any]]:
        return {"classes": [tag for row in labels for tag in set(row)]}

    @property
    def shape(self) -> tuple[int, ...]:
        return (WORDS_IN_A_PART, len(self.classes))

    def encode(self, labels: list[Any]) -> np.ndarray:
        return np.array(
            [row + [UNKNOWN] * (WORDS_IN_A_PART - len(row)) for row in labels], np.int32
        )

    def for_loss(self, numbers: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
        return super().for_loss(numbers[:, :words], words)

    def quality(self, scores: np.ndarray, gold: np.ndarray) -> float:
        """The F1 of exact spans."""
        found, true = (
            {(row, *span) for row, tags in enumerate(rows) for span in tagged_ranges(tags)}
            for rows in (scores.argmax(-1) * (gold != UNKNOWN), gold)
        )
        return 2 * len(found & true) / max(len(found) + len(true), 1)


def tags_of(words: Sequence[Span], targets: Iterable[Span]) -> list[int]:
    """
    >>> tags_of([(0, 3), (4, 8), (9, 12)], [(4, 12)])
    [0, 1, 2]
    """
    tags = [OUTSIDE] * len(words)
    for start, end in sorted(targets):
        inside = [place for place, (a, b) in enumerate(words) if a < end and b > start]
        for place in inside:
            tags[place] = BEGIN if place == inside[0] else INSIDE
    return tags


def tagged_ranges(tags: np.ndarray) -> list[tuple[int, int]]:
    """The first and last word of each target. An I with no B before it begins one too.

    >>> tagged_ranges(np.array([1, 2, 1, 0, 2]))
    [(0, 1), (2, 2), (4, 4)]
    """
    ranges: list[tuple[int, int]] = []
    for place in np.flatnonzero(tags > OUTSIDE).tolist():
        goes_on = tags[place] == INSIDE and ranges and ranges[-1][1] == place - 1
        ranges.append((ranges.pop()[0] if goes_on else place, place))
    return ranges
