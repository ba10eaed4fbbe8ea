"""What the models of targets share: they can learn to find the targets too."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from absa_core.errors import InputError, RowError
from absa_core.estimator import TextEstimator, describe_problems, warn
from absa_core.records import AspectReview, Review, Span, TargetedReview, parse_rows
from absa_core.tagging.tagger import TargetTagger
from absa_core.tagging.tags import sentences


@dataclass(frozen=True)
class Opinion:
    """A target that was found, where it first stands, and what `predict` says of it."""

    target: str
    start: int
    end: int
    label: Any
    probabilities: np.ndarray = field(compare=False)  # as `predict_proba` gives them


class Found(NamedTuple):
    """A record made from a text or a sentence of it, and where in the text that starts."""

    record: TargetedReview | AspectReview
    offset: int = 0

    @property
    def span(self) -> Span:
        start, end = self.record.mentions[0]
        return self.offset + start, self.offset + end


class TargetedEstimator(TextEstimator):
    """
    Attributes:
        tagger_: the `TargetTagger` that `fit_tagger` trained, or None. It is saved with the model,
            and `fit` drops it.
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

    def find_targets(self, texts: Any) -> list[list[Found] | RowError]:
        """For each text, the rows that `predict` would take, or why it cannot be read.

        A model that learnt from single sentences is misled by more, so it gets the target's own.
        """
        if self.tagger_ is None:
            raise InputError("this model has no tagger: call fit_tagger, or give the targets")
        split = sentences if self.tagger_.outputs_.by_sentence else lambda text: [(0, text)]
        reviews = parse_rows(Review, texts)
        passages = [split(r.text) if isinstance(r, Review) else [] for r in reviews]
        tagged = iter(self.tagger_.find([text for own in passages for _, text in own]))
        results: list[list[Found] | RowError] = []
        for review, own in zip(reviews, passages, strict=True):
            outcomes = [next(tagged) for _ in own]
            problems = [o for o in [review, *outcomes] if isinstance(o, RowError)]
            found = [
                Found(record, offset)
                for (offset, text), spans in zip(own, outcomes, strict=True)
                if not isinstance(spans, RowError)
                for record in self.record_type.at(text, spans)
            ]
            results.append(problems[0] if len(problems) >= len(own) else found)
        return results

    def predict_opinions(self, texts: Any) -> list[list[Opinion]]:
        """Finds each text's targets and scores them. An unreadable text gets a warning and none."""
        results = self.find_targets(texts)
        if problems := describe_problems(results):
            warn(f"not read, so given no opinions: {problems}")
        found = [[] if isinstance(own, RowError) else own for own in results]
        probabilities = self.predict_proba([one.record for own in found for one in own])
        labels = np.array(self.outputs_.decode(probabilities), object).tolist()
        scores = zip(labels, probabilities, strict=True)
        return [[Opinion(f.record.target, *f.span, *next(scores)) for f in own] for own in found]
