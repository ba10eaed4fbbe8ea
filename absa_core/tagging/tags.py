"""Between targets' spans and a tag for each word: B begins a target, and I goes on with it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from absa_core.labels import NONE
from absa_core.outputs import AspectLabels
from absa_core.records import Labelled, Span
from absa_core.tokens import tokens_around

WORDS_IN_A_PART = 64
_SENTENCE_ENDS = frozenset(".!?;。")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])(?<!\b[DMS][rst]\.)\s+|(?<=[。！？])")


@dataclass(frozen=True)
class Tags(AspectLabels):
    """A label is {position: tag}: each position is an aspect, and other words have none."""

    by_sentence: bool = False  # whether at least four training texts in five were one sentence

    @classmethod
    def learn(cls, data: Labelled) -> Self:
        single = np.mean([len(sentences(record.text)) == 1 for record in data.records])
        return cls([NONE, "B", "I"], list(range(WORDS_IN_A_PART)), by_sentence=bool(single >= 0.8))

    def quality(self, scores: np.ndarray, gold: np.ndarray) -> float:
        """The F1 of exact spans."""
        found, true = (
            {(row, *span) for row, tags in enumerate(rows) for span in tagged_ranges(tags)}
            for rows in (scores.argmax(-1), gold)
        )
        return 2 * len(found & true) / max(len(found) + len(true), 1)


def tags_of(words: Sequence[Span], targets: Iterable[Span]) -> dict[int, str]:
    """
    >>> tags_of([(0, 3), (4, 8), (9, 12)], [(4, 12)])
    {1: 'B', 2: 'I'}
    """
    tags: dict[int, str] = {}
    for start, end in sorted(targets):
        inside = [place for place, (a, b) in enumerate(words) if a < end and b > start]
        tags |= {place: "B" if place == inside[0] else "I" for place in inside}
    return tags


def tagged_ranges(tags: np.ndarray) -> list[tuple[int, int]]:
    """The first and last word of each target. An I with no B before it begins one too.

    >>> tagged_ranges(np.array([1, 2, 1, 0, 2]))
    [(0, 1), (2, 2), (4, 4)]
    """
    ranges: list[tuple[int, int]] = []
    for place in np.flatnonzero(tags).tolist():
        goes_on = tags[place] == 2 and ranges and ranges[-1][1] == place - 1
        ranges.append((ranges.pop()[0] if goes_on else place, place))
    return ranges


def sentences(text: str) -> list[tuple[int, str]]:
    """Each sentence, with where it starts.

    >>> sentences("Dr. Li came.  It cost 2.50! 很好。不错。")
    [(0, 'Dr. Li came.  '), (14, 'It cost 2.50! '), (28, '很好。'), (31, '不错。')]
    """
    edges = [0, *(match.end() for match in _BETWEEN_SENTENCES.finditer(text)), len(text)]
    return [(a, text[a:b]) for a, b in pairwise(edges) if a < b] or [(0, text)]


def parts_of(text: str) -> Iterator[tuple[str, list[Span]]]:
    """Stretches short enough to tag, each with its words' places in the whole text.

    A long text is cut at the end of a sentence, where there is one.
    """
    tokens = tokens_around(text, (), len(text))
    spans, first = tokens.spans(), 0
    while first < len(spans):
        last = min(first + WORDS_IN_A_PART, len(spans)) - 1
        if last < len(spans) - 1:
            ends = (p for p in range(last, first, -1) if tokens.words[p] in _SENTENCE_ENDS)
            last = next(ends, last)
        yield text[spans[first][0] : spans[last][1]], spans[first : last + 1]
        first = last + 1
