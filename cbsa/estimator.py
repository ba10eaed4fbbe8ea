"""CBSA on raw text."""

import numpy as np

from absa_core.estimator import TextEstimator
from absa_core.records import Review
from absa_core.tokens import Tokens, tokens_around
from absa_core.vectors import Source
from cbsa.cleaning import clean
from cbsa.pretraining import METHODS, pretrained_source
from cbsa.settings import CBSASettings


class CBSA(CBSASettings, TextEstimator):
    """The sentiment of a whole review, in Chinese or English.

    A row is a string. The arguments are `CBSASettings`'s.
    """

    record_type = Review
    behaviour = 1

    def _static_source(self, language: str) -> Source:
        method = (
            "cw2vec" if self.vectors in ("auto", "static") and language == "zh" else self.vectors
        )
        return pretrained_source(method) if method in METHODS else super()._static_source(language)

    def _tokens(self, record: Review) -> Tokens:
        if self.encoder:  # which needs the punctuation and stop words to follow a sentence
            return tokens_around(record.text, (), self.max_length)
        words = clean(record.text)
        if len(words) <= self.max_length:
            return Tokens(words)
        return Tokens(words[: self.max_length], total=len(words))

    def _network(self) -> type:
        from cbsa.model import CBSAModel

        return CBSAModel

    def _views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {f"head {n}": weights for n, weights in enumerate(attention["heads"], start=1)}
