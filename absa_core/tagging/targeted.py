"""What the models of targets share: they can learn to find the targets too."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from absa_core.errors import InputError, RowError
from absa_core.estimator import TextEstimator, describe_problems, warn
from absa_core.records import AspectReview, Review, Span, TargetedReview, parse_rows
from absa_core.tagging.tagger import TargetTagger


@dataclass(frozen=True)
class Opinion:
    """A target that was found, where it first stands, and what `predict` says of it."""

    target: str
    start: int
    end: int
    label: Any
    probabilities: np.ndarray


class TargetedEstimator(TextEstimator):
    """
    Attributes:
        tagger_: the `TargetTagger` that `fit_tagger` trained, or None. It is saved with the model.
    """

    record_type: ClassVar[type[TargetedReview] | type[AspectReview]]
    tagger_type = TargetTagger
    tagger_: TargetTagger | None = None

    @property
    def needs_target(self) -> bool:
        return True

    def fit_tagger(
        self,
        X: Any,
        untargeted: Iterable[str] = (),
        on_epoch: Callable[[TargetTagger], None] | None = None,
    ) -> Self:
        """After `fit`, learns to find targets, from rows like `fit`'s and texts that have none.

        `X` should hold every target of each of its texts.
        """
        check_is_fitted(self, "model_")
        targets: dict[str, set[Span]] = {text: set() for text in untargeted}
        for record in parse_rows(self.record_type, X):
            if isinstance(record, TargetedReview | AspectReview):
                targets.setdefault(record.text, set()).update(record.mentions)
        tagger = TargetTagger(vectors=self.tables_["vectors"], seed=self.seed, epochs=self.epochs)
        self.tagger_ = tagger.fit_spans(targets, on_epoch)
        return self

    def predict_opinions(self, texts: Any) -> list[list[Opinion]]:
        """Finds each text's targets and scores them. An unreadable text gets a warning and none."""
        if self.tagger_ is None:
            raise InputError("this model has no tagger: call fit_tagger, or give the targets")
        reviews: list[Any] = parse_rows(Review, texts)
        found = self.tagger_.find(reviews)
        if problems := describe_problems(found):
            warn(f"not read, so given no opinions: {problems}")
        rows = [
            (index, record)
            for index, spans in enumerate(found)
            if not isinstance(spans, RowError)
            for record in self.record_type.at(reviews[index].text, spans)
        ]
        probabilities = self.predict_proba([record for _, record in rows])
        labels = np.array(self.outputs_.decode(probabilities), object).tolist()
        opinions: list[list[Opinion]] = [[] for _ in reviews]
        for (index, record), label, scores in zip(rows, labels, probabilities, strict=True):
            opinions[index].append(Opinion(record.target, *record.mentions[0], label, scores))
        return opinions
