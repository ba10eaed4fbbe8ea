"""LCR-Rot on raw text."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from absa_core.tagging.targeted import TargetedEstimator
from absa_core.tasks.records import Labelled, TargetedReview
from absa_core.text.tokens import Tokens
from lcr_rot import settings
from lcr_rot.distractors import with_distractors


class LCRRot(TargetedEstimator):
    """The sentiment of one target in a review, in English or Chinese.

    A row is `(text, target)`, or `(text, target, occurrence)` where the target is there twice, or
    a DataFrame row with those columns. Its settings are those of `FeatureSettings`,
    `LCRRotSettings` and `LCRRotTraining`.
    """

    record_type = TargetedReview
    defaults, BEST = settings.DEFAULTS, settings.BEST

    def build_model(self, features: Mapping[str, int], classes: int) -> Any:
        from lcr_rot.model import lcr_rot_model

        return lcr_rot_model(features, classes, self.settings.network)

    def extra_rows(self, data: Labelled, language: str) -> Labelled | None:
        share = self.settings.training.distractors
        return with_distractors(data, share, language) if share else None

    def views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        start, end, length = tokens.target[0], tokens.target[-1] + 1, len(tokens.words)
        places = {
            "left": ("left context", 0, start),
            "right": ("right context", end, length),
            "target_left": ("target, seen from the left", start, end),
            "target_right": ("target, seen from the right", start, end),
        }
        return {
            title: np.pad(attention[name][: last - first], (first, length - last))
            for name, (title, first, last) in places.items()
            if name in attention
        } or super().views(tokens, attention)
