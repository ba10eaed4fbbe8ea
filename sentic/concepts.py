"""Finds a knowledge base's concepts in a sentence."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from absa_core.features import Feature
from absa_core.text import fold
from absa_core.text.tokens import Tokens
from sentic.settings import MAX_CONCEPTS

MAX_WORDS = 4  # in one concept
_ARTICLES = frozenset(["a", "an", "the"])


class Concepts(Feature):
    """The vectors of the concepts that cover a word, in a row, and zeros where it has under four.

    With a `shuffle_seed`, each concept gets another's vector.
    """

    def __init__(self, vectors: Any, language: str, shuffle_seed: int | None = None) -> None:
        self.vectors, self.swapped = vectors, {}
        self.finder = ConceptFinder(getattr(vectors, "row_of", {}), language)
        if shuffle_seed is not None:
            names = self.finder.in_order
            order = np.random.default_rng(shuffle_seed).permutation(len(names))
            self.swapped = {name: names[other] for name, other in zip(names, order, strict=True)}

    @property
    def size(self) -> int:
        return MAX_CONCEPTS * self.vectors.size

    def entries(self, tokens: Tokens) -> list[tuple[str, ...]]:
        return self.finder.find(tokens.words)

    def lookup(self, words: Sequence[tuple[str, ...]]) -> np.ndarray:
        names = (name for found in words for name in (*found, *[""] * MAX_CONCEPTS)[:MAX_CONCEPTS])
        return self.vectors.lookup([self.swapped.get(n, n) for n in names]).reshape(len(words), -1)


class ConceptFinder:
    """Matches concepts of one to four words, as written or by their dictionary forms.

    >>> finder = ConceptFinder(["wait", "long_time", "wait_long_time"], "en")
    >>> finder.find(["waited", "a", "long", "time"])[2]
    ('wait_long_time', 'long_time')
    """

    def __init__(self, concepts: Collection[str], language: str) -> None:
        self.concepts, self.in_order = concepts, sorted(concepts)
        self.joiner = "_" if language == "en" else ""
        self.forms = _english_forms if language == "en" else _as_written
        self.goes_on = lru_cache(1 << 17)(self._goes_on)

    def __reduce__(self) -> tuple:
        return type(self), (self.concepts, "en" if self.joiner else "zh")

    def _goes_on(self, start: str) -> bool:
        """Whether a longer concept starts with these words. Most words are dismissed by this."""
        after = bisect_right(self.in_order, start := start + self.joiner)
        return after < len(self.in_order) and self.in_order[after].startswith(start)

    def find(self, words: Sequence[str]) -> list[tuple[str, ...]]:
        """For each position, the concepts that cover it, longest first."""
        forms = list(map(self.forms, words))
        found: list[tuple[str, ...]] = [()] * len(words)
        phrases = []
        for start, options in enumerate(forms):
            for form in options:
                if form in self.concepts:
                    found[start] = (form,)
                    break
            if any(map(self.goes_on, options)):
                phrases += self._phrases(forms, start)
        for length, start, concept in sorted(phrases):
            for position in range(start, start + length):
                found[position] = (concept, *found[position])[:MAX_CONCEPTS]
        return found

    def _phrases(self, forms: list[tuple[str, ...]], start: int) -> list[tuple[int, int, str]]:
        """(length, start, concept) for each concept of several words that starts here."""
        phrases = []
        begun = list(filter(self.goes_on, forms[start]))
        for length, options in enumerate(forms[start + 1 : start + MAX_WORDS], start=2):
            longer = [part + self.joiner + form for part in begun for form in options]
            for concept in longer:
                if concept in self.concepts:
                    phrases.append((length, start, concept))
                    break
            # SenticNet mostly leaves articles out: "wait a long time" is wait_long_time.
            begun = list(filter(self.goes_on, longer)) + begun * (options[0] in _ARTICLES)
            if not begun:
                break
        return phrases


def _as_written(word: str) -> tuple[str, ...]:
    return (word,)


@lru_cache(maxsize=1 << 17)
def _english_forms(word: str) -> tuple[str, ...]:
    import simplemma

    return tuple(dict.fromkeys([word, fold(simplemma.lemmatize(word, lang="en"))]))
