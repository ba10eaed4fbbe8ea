"""CBSA on raw text."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from absa_core.estimator import TextEstimator
from absa_core.features import Source
from absa_core.tasks.records import Review
from absa_core.text.tokens import Tokens
from cbsa import settings
from cbsa.cleaning import clean
from cbsa.pretraining import METHODS, pretrained_source


class CBSA(TextEstimator):
    """The sentiment of a whole review, in Chinese or English. A row is a string.

    Its settings are those of `FeatureSettings`, `CBSASettings` and `TrainingSettings`. `vectors`
    may also be "cw2vec", which is what "auto" means for Chinese, or "skip-gram", which is
    word2vec on the same unlabelled reviews.
    """

    record_type = Review
    defaults, BEST = settings.DEFAULTS, settings.BEST

    def build_model(self, features: Mapping[str, int], classes: int) -> Any:
        from cbsa.model import cbsa_model

        return cbsa_model(features, classes, self.settings.network)

    def vector_source(self, vectors: Any, language: str) -> Source:
        if vectors in ("auto", "static") and language == "zh":
            vectors = "cw2vec"
        if vectors in METHODS:
            return pretrained_source(vectors)
        return super().vector_source(vectors, language)

    def cleaner(self) -> Callable[[str], list[str]] | None:
        # An encoder needs the punctuation and stop words to follow a sentence.
        return None if self.settings.features.encoder else clean

    def views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        heads = enumerate(
            np.atleast_2d(attention["attention"]) if "attention" in attention else [], 1
        )
        return {f"head {n}": weights for n, weights in heads} or super().views(tokens, attention)
