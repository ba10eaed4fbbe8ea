"""LCR-Rot on raw text."""

import numpy as np

from absa_core.batching import Batch
from absa_core.records import Labelled, TargetedReview
from absa_core.tagging import TargetedEstimator
from absa_core.tokens import Tokens, tokens_around
from lcr_rot.distractors import with_distractors
from lcr_rot.settings import LCRRotSettings


class LCRRot(LCRRotSettings, TargetedEstimator):
    """The sentiment of one target in a review, in English or Chinese.

    A row is `(text, target)`, or `(text, target, occurrence)` where the target is there twice, or
    a DataFrame row with those columns. The arguments are `LCRRotSettings`'s.
    """

    record_type = TargetedReview
    behaviour = 1

    def _tokens(self, record: TargetedReview) -> Tokens:
        return tokens_around(record.text, record.mentions, self.max_length)

    def _more_training_rows(self, data: Labelled) -> Labelled:
        if not self.distractors:
            return super()._more_training_rows(data)
        return with_distractors(data, self.distractors, self.language_)

    def _network(self) -> type:
        from lcr_rot.model import LCRRotModel

        return LCRRotModel

    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        start, end, length = batch.bounds()
        return (
            batch.part(0 * start, start).inputs("left_")
            | batch.part(start, end).inputs("target_")
            | batch.part(end, length).inputs("right_")
        )

    def _views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        start, end, length = tokens.target[0], tokens.target[-1] + 1, len(tokens.words)

        def placed(name: str, first: int, last: int) -> np.ndarray:
            return np.pad(attention[name][: last - first], (first, length - last))

        return {
            "left context": placed("left", 0, start),
            "right context": placed("right", end, length),
            "target, seen from the left": placed("target_left", start, end),
            "target, seen from the right": placed("target_right", start, end),
        }
