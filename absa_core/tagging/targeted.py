"""What the models of targets share: they can learn to find the targets too."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import batched
from typing import Any, Self

import numpy as np

from absa_core.errors import InputError, RowError, describe_problems, warn
from absa_core.estimator import TextEstimator
from absa_core.features.encoders.cache import remembering_features
from absa_core.tagging.tagger import TargetTagger, targets_by_text
from absa_core.tasks.records import Record, Review, parse_rows
from absa_core.text import Span

TEXTS_AT_ONCE = 512  # whose features are in memory together

type Search = Callable[[str], list[Span]]


@dataclass(frozen=True)
class Opinion:
    """A target that was found, where it first stands, and what `predict` says of it.

    A model that was taught whole reviews gives one with no `target` where it finds none.
    """

    target: str
    start: int
    end: int
    label: Any
    probabilities: np.ndarray = field(compare=False)  # as `predict_proba` gives them


class TargetedEstimator(TextEstimator):
    """
    Attributes:
        tagger_: the `TargetTagger` that `fit_tagger` trained, or None. It is saved with the model,
            and `fit` drops it.
    """

    tagger_: TargetTagger | None = None

    def fit_tagger(
        self,
        X: Any,
        untargeted: Iterable[str] = (),
        on_epoch: Callable[[TargetTagger], None] | None = None,
    ) -> Self:
        """After `fit`, learns to find targets, from rows like `fit`'s and texts that have none.

        `X` should hold every target of each of its texts.
        """
        self.check_fitted()
        records = [*map(Review, untargeted), *parse_rows(self.record_type, X)]
        targets = targets_by_text(records)
        tagger = TargetTagger(self.predictor_.featuriser, seed=self.seed)
        self.tagger_ = tagger.fit(targets, self.settings.training.epochs, on_epoch)
        return self

    def find_targets(self, texts: Any, search: Search | None = None) -> list[Any]:
        """For each text, the rows that `predict` would take, or why it cannot be read."""
        if not (self.tagger_ or search):
            raise InputError("this model has no tagger: call fit_tagger, or give the targets")
        results: list[Any] = parse_rows(Review, texts)
        given = {i: review.text for i, review in enumerate(results) if isinstance(review, Review)}
        found: list[Any] = (
            self.tagger_.find(list(given.values()))
            if self.tagger_
            else [self.reading_.problem(text) or [] for text in given.values()]
        )
        for (place, text), spans in zip(given.items(), found, strict=True):
            if not isinstance(spans, RowError):
                spans = self.record_type.at(text, _joined(search(text), spans) if search else spans)
            results[place] = spans
        return results

    def predict_opinions(self, texts: Any, search: Search | None = None) -> list[list[Opinion]]:
        """Finds each text's targets and scores them. An unreadable text gets a warning and none.

        `search` gives more targets in a text, as (start, end). With it, no tagger is needed.
        """
        reviews, opinions, results = parse_rows(Review, texts), [], []
        for some in map(list, batched(reviews, TEXTS_AT_ONCE, strict=False)):
            with self.sharing_a_pass():
                results += self.find_targets(some, search)
                opinions += self._scored(some, results[-len(some) :])
        if problems := describe_problems(results):
            warn(f"not read, so given no opinions: {problems}")
        return opinions

    def _scored(self, reviews: list[Any], found: list[Any]) -> list[list[Opinion]]:
        named: list[list[tuple[str, Span, Record]]] = []
        for review, own in zip(reviews, found, strict=True):
            records = [] if isinstance(own, RowError) else own or self.as_a_whole(review.text)
            named.append([(r.target if own else "", r.mentions[0], r) for r in records])
        probabilities = self.predict_proba([record for own in named for *_, record in own])
        labels = np.array(self.task_.decode(probabilities), object).tolist()
        scores: Iterator[tuple[Any, np.ndarray]] = zip(labels, probabilities, strict=True)
        return [[Opinion(name, *span, *next(scores)) for name, span, _ in own] for own in named]

    def as_a_whole(self, text: str) -> list[Record]:
        """The row that asks for a whole review's sentiment, or none if the model cannot give it."""
        whole = [(0, len(text))] * self.reading_.whole_reviews
        return list(self.record_type.at(text, whole))

    def sharing_a_pass(self) -> AbstractContextManager[None]:
        """Inside this, `predict` reuses the encoder's work for `find_targets`, if the model can."""
        return remembering_features() if self.reading_.in_parts else nullcontext()


def _joined(first: list[Span], second: list[Span]) -> list[Span]:
    """Those of the second that overlap none of the first are added."""
    taken = {place for span in first for place in range(*span)}
    return sorted(first + [span for span in second if taken.isdisjoint(range(*span))])
