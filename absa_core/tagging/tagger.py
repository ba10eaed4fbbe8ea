"""Finds the targets in a text."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from absa_core import backend
from absa_core.errors import InputError, RowError
from absa_core.features.encoders.cache import storing_features
from absa_core.features.featuriser import WORD_FEATURES, Featuriser
from absa_core.serving.predictor import Predictor
from absa_core.settings import TrainingSettings
from absa_core.tasks.records import Review
from absa_core.tasks.splits import hold_out
from absa_core.tasks.tags import WORDS_IN_A_PART, Tags, tagged_ranges, tags_of
from absa_core.text import Span, is_word, tokenise
from absa_core.text.plain import plain
from absa_core.text.sentences import sentences
from absa_core.text.tokens import Tokens
from absa_core.training.preparing import Examples, Usable

_SENTENCE_ENDS = frozenset(".!?;。")


class TargetTagger:
    """Tags the words of targets. A model trains its own, on its own features, in `fit_tagger`.

    Attributes:
        history_, best_epoch_: as an estimator's.
    """

    behaviour = 2
    learnt = ("history_", "best_epoch_")

    def __init__(self, featuriser: Featuriser, units: int = 100, seed: int = 0) -> None:
        features = {n: f for n, f in featuriser.features.items() if n in WORD_FEATURES}
        self.featuriser = Featuriser(featuriser.reading, features)
        self.units, self.seed = units, seed
        self.predictor_ = Predictor(self.featuriser, Tags(), partial(_build, units), seed)
        self.history_: list[dict[str, Any]] = []

    def fit(
        self,
        targets: Mapping[str, Collection[Span]],
        epochs: int,
        on_epoch: Callable[[Self], None] | None,
    ) -> Self:
        """Takes each text with all of its targets."""
        backend.start()
        from absa_core.training.trainer import Trainer

        if not any(targets.values()):
            raise InputError("the tagger learns from rows of (text, target), and there are none")
        parts = [
            (Review(text), tags_of(words, spans), tokens, 0)
            for text, spans in targets.items()
            if not self.featuriser.reading.problem(text)
            for tokens, words in self._parts(text)
        ]
        data = Usable(*map(list, zip(*parts, strict=True)))
        s = TrainingSettings(learning_rate=3e-3, epochs=epochs, seed=self.seed)
        with storing_features():
            training, held = (
                Examples(self.featuriser.encode(part.tokens), Tags().encode(part.labels))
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
            for part in self._parts(text)
        ]
        size = self.featuriser.rows_at_once
        for chunk in (parts[start : start + size] for start in range(0, len(parts), size)):
            scores = self.predictor_.scores(self.featuriser.encode([part[1] for part in chunk]))
            for (spans, tokens, words), tags in zip(chunk, np.argmax(scores, -1), strict=True):
                for first, last in tagged_ranges(tags[: len(words)]):
                    if any(map(is_word, tokens.words[first : last + 1])):
                        spans.append((words[first][0], words[last][1]))
        return found

    def _parts(self, text: str) -> Iterator[tuple[Tokens, list[Span]]]:
        """Stretches short enough to tag, each with its words' places in the text as typed."""
        review = plain(text)
        whole = [(0, len(review.text))]
        for start, end in sentences(review.text) if self.featuriser.reading.by_sentence else whole:
            passage = review.text[start:end]
            words = tokenise(passage)
            spans, first = Tokens(words, text=passage).spans(), 0
            while first < len(words):
                stop = min(first + WORDS_IN_A_PART, len(words))
                if stop < len(words):  # at the end of a sentence, where there is one
                    ends = (p for p in range(stop, first + 1, -1) if words[p - 1] in _SENTENCE_ENDS)
                    stop = next(ends, stop)
                part = Tokens(words[first:stop], text=passage[spans[first][0] : spans[stop - 1][1]])
                yield part, [review.outward((start + a, start + b)) for a, b in spans[first:stop]]
                first = stop


def _build(units: int, features: Mapping[str, int], words: int, tags: int) -> Any:
    from absa_core.tagging.model import tagger_model

    return tagger_model(features, tags, units)
