"""Finds the targets in a text."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from absa_core import backend
from absa_core.errors import InputError, RowError
from absa_core.features.encoders.cache import storing_features
from absa_core.features.featuriser import WORD_FEATURES, Featuriser
from absa_core.features.reading import Reading
from absa_core.serving.predictor import Predictor
from absa_core.settings import TrainingSettings
from absa_core.tasks.records import Record, Review, is_whole
from absa_core.tasks.splits import hold_out
from absa_core.tasks.tags import Tags, tagged_ranges, tags_of
from absa_core.text import Span, is_word
from absa_core.text.function_words import FUNCTION_WORDS
from absa_core.text.parts import parts_of
from absa_core.text.tokens import Tokens
from absa_core.training.preparing import Examples, Usable

CLEAN_SHARE = 0.9

type Targets = Mapping[str, Collection[Span]]  # each text with all of its targets


class TargetTagger:
    """Tags the words of targets. A model trains its own, on its own features, in `fit_tagger`.

    Attributes:
        history_, best_epoch_: as an estimator's.
        trims_: whether it takes punctuation and function words off the ends of what it finds. It
            does, unless the targets that it learnt from often have them, as with pronouns.
    """

    behaviour = 2
    learnt = ("history_", "best_epoch_", "trims_")
    trims_ = False

    def __init__(self, featuriser: Featuriser, units: int = 100, seed: int = 0) -> None:
        features = {n: f for n, f in featuriser.features.items() if n in WORD_FEATURES}
        self.featuriser = Featuriser(featuriser.reading, features)
        self.units, self.seed = units, seed
        self.predictor_ = Predictor(self.featuriser, Tags(), partial(_build, units), seed)
        self.history_: list[dict[str, Any]] = []

    def fit(
        self,
        targets: Targets,
        epochs: int,
        on_epoch: Callable[[Self], None] | None,
    ) -> Self:
        backend.start()
        from absa_core.training.trainer import Trainer

        if not any(targets.values()):
            raise InputError("the tagger learns from rows of (text, target), and there are none")
        tagged = tagged_parts(self.featuriser.reading, targets)
        parts = [(Review(text), tags, tokens, 0) for text, tokens, tags in tagged]
        data = Usable(*map(list, zip(*parts, strict=True)))
        ends = [
            _trimmed(tokens.words, first, last) == range(first, last + 1)
            for tokens, tags in zip(data.tokens, data.labels, strict=True)
            for first, last in tagged_ranges(np.array(tags))
        ]
        self.trims_ = sum(ends) >= CLEAN_SHARE * len(ends)
        s = TrainingSettings(learning_rate=3e-3, epochs=epochs, seed=self.seed)
        with storing_features():
            training, held = (
                Examples(self.featuriser.encode_many(part.tokens), Tags().encode(part.labels))
                for part in map(data.take, hold_out(data, Tags, s.validation_fraction, s.seed))
            )
        self.best_epoch_ = Trainer(self.predictor_, training, s).train(
            held if len(held.labels) else None, self.history_, lambda: on_epoch and on_epoch(self)
        )
        return self

    def find(self, texts: Sequence[str]) -> list[list[Span] | RowError]:
        """Each text's targets, in order, or why it cannot be read."""
        found: list[Any] = [self.featuriser.reading.problem(text) or [] for text in texts]
        parts = [
            (spans, *part)
            for text, spans in zip(texts, found, strict=True)
            if spans == []
            for part in parts_of(text, self.featuriser.reading.by_sentence)
        ]
        size = self.featuriser.rows_at_once
        for chunk in (parts[start : start + size] for start in range(0, len(parts), size)):
            scores = self.predictor_.scores(self.featuriser.encode([part[1] for part in chunk]))
            for (spans, tokens, words), tags in zip(chunk, np.argmax(scores, -1), strict=True):
                for first, last in tagged_ranges(tags[: len(words)]):
                    kept = range(first, last + 1)
                    kept = _trimmed(tokens.words, first, last) if self.trims_ else kept
                    if any(is_word(tokens.words[place]) for place in kept):
                        spans.append((words[kept[0]][0], words[kept[-1]][1]))
        return found


def tagged_parts(reading: Reading, targets: Targets) -> Iterator[tuple[str, Tokens, list[int]]]:
    """Each part of each text that can be read, after that text, and with its words' tags."""
    for text, spans in targets.items():
        for tokens, words in () if reading.problem(text) else parts_of(text, reading.by_sentence):
            yield text, tokens, tags_of(words, spans)


def targets_by_text(records: Iterable[Record | RowError]) -> dict[str, set[Span]]:
    """A row about a whole review marks no target in it."""
    targets: dict[str, set[Span]] = {}
    for record in records:
        if not isinstance(record, RowError):
            marked = () if is_whole(record) else record.mentions
            targets.setdefault(record.text, set()).update(marked)
    return targets


def _trimmed(words: list[str], first: int, last: int) -> range:
    """Without the punctuation and function words at its ends, but a bracket's end stays.

    >>> _trimmed(["the", "pie", "(", "hot", ")", ","], 0, 5)
    range(1, 5)
    """
    named = [
        p for p in range(first, last + 1) if is_word(words[p]) and words[p] not in FUNCTION_WORDS
    ]
    if not named:
        return range(0)
    closes = "(" in words[named[0] : named[-1]] and ")" in words[named[-1] : last + 1][1:2]
    return range(named[0], named[-1] + 1 + closes)


def _build(units: int, features: Mapping[str, int], words: int, tags: int) -> Any:
    from absa_core.tagging.model import tagger_model

    return tagger_model(features, tags, units)
