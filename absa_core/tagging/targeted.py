"""What the models of targets share: they can learn to find the targets too."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from absa_core.errors import InputError, RowError, describe_problems, warn
from absa_core.estimator import TextEstimator
from absa_core.tagging.tagger import TargetTagger
from absa_core.tasks.records import Record, Review, parse_rows
from absa_core.text import Span


@dataclass(frozen=True)
class Opinion:
    """A target that was found, where it first stands, and what `predict` says of it."""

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
        targets: dict[str, set[Span]] = {text: set() for text in untargeted}
        for record in parse_rows(self.record_type, X):
            if not isinstance(record, RowError):
                targets.setdefault(record.text, set()).update(record.mentions)
        tagger = TargetTagger(self.predictor_.featuriser, seed=self.seed)
        self.tagger_ = tagger.fit(targets, self.settings.training.epochs, on_epoch)
        return self

    def find_targets(self, texts: Any) -> list[list[Record] | RowError]:
        """For each text, the rows that `predict` would take, or why it cannot be read."""
        if self.tagger_ is None:
            raise InputError("this model has no tagger: call fit_tagger, or give the targets")
        results: list[Any] = parse_rows(Review, texts)
        places = [place for place, review in enumerate(results) if isinstance(review, Review)]
        found = self.tagger_.find([results[place].text for place in places])
        for place, spans in zip(places, found, strict=True):
            text = results[place].text
            results[place] = (
                spans if isinstance(spans, RowError) else self.record_type.at(text, spans)
            )
        return results

    def predict_opinions(self, texts: Any) -> list[list[Opinion]]:
        """Finds each text's targets and scores them. An unreadable text gets a warning and none."""
        results = self.find_targets(texts)
        if problems := describe_problems(results):
            warn(f"not read, so given no opinions: {problems}")
        found = [[] if isinstance(own, RowError) else own for own in results]
        probabilities = self.predict_proba([record for own in found for record in own])
        labels = np.array(self.task_.decode(probabilities), object).tolist()
        scores = zip(labels, probabilities, strict=True)
        return [[Opinion(r.target, *r.mentions[0], *next(scores)) for r in own] for own in found]
