"""Sentic LSTM on raw text."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from absa_core.batching import Batch, Encoded
from absa_core.errors import RowError
from absa_core.explanation import Explanation
from absa_core.outputs import AspectLabels
from absa_core.records import AspectReview, Labelled
from absa_core.tagging import TargetedEstimator
from absa_core.tokens import Tokens, tokens_around
from absa_core.vectors import Source, vector_source
from sentic.concepts import MAX_CONCEPTS, ConceptFinder
from sentic.senticnet import senticnet_source
from sentic.settings import SenticSettings


class SenticLSTM(SenticSettings, TargetedEstimator):
    """Which aspects of a target a review speaks of, and how, in English or Chinese.

    A row is `(text, target)`, or just a text if the aspects are the whole review's. A label is a
    dict such as `{"price": "negative"}`, and may be empty. `predict_proba` gives (rows, aspects,
    classes), where class 0 is "none". The arguments are `SenticSettings`'s.
    """

    record_type = AspectReview
    outputs_type = AspectLabels
    outputs_: AspectLabels
    behaviour = 1

    @property
    def aspects_(self) -> list[Any]:
        return self.outputs_.aspects

    def sources(self, language: str) -> dict[str, Source]:
        sources = super().sources(language)
        if self.knowledge != "none":
            named = self.concepts == "senticnet"
            sources["concepts"] = (
                senticnet_source(language) if named else vector_source(self.concepts, language)
            )
        return sources

    def describe_input(self, X: Any) -> list[str]:
        found = [self.finder_.find(t.words) for t in self._read_all(X) if isinstance(t, Tokens)]
        words = np.mean([bool(concepts) for row in found for concepts in row])
        rows = np.mean([any(row) for row in found])
        return [
            *super().describe_input(X),
            f"{words:.0%} of words and {rows:.0%} of rows get a concept",
        ]

    def _tokens(self, record: AspectReview) -> Tokens:
        tokens = tokens_around(record.text, record.mentions, self.max_length)
        if record.mentions:
            return tokens
        if self.needs_target:
            raise RowError("no target")
        return replace(tokens, target=range(len(tokens.words)))

    @property
    def needs_target(self) -> bool:
        return hasattr(self, "outputs_") and self.outputs_.needs_target

    def _outputs(self, data: Labelled) -> AspectLabels:
        return replace(AspectLabels.learn(data), none_weight=self.none_weight)

    def _network(self) -> type:
        from sentic.model import SenticModel

        return SenticModel

    @cached_property
    def finder_(self) -> ConceptFinder:
        return ConceptFinder(getattr(self.tables_.get("concepts"), "words", []), self.language_)

    @cached_property
    def swapped_(self) -> dict[str, str]:
        """For the control: the concept whose vector each concept gets."""
        names = sorted(self.finder_.concepts) if self.shuffle_concepts else []
        order = np.random.default_rng(self.seed).permutation(len(names))
        return {name: names[other] for name, other in zip(names, order, strict=True)}

    def _encode(self, tokens: Sequence[Tokens]) -> Encoded:
        """A distinct "word" is here a word with the concepts that it has at that position."""
        entries = self.tables_["vectors"].entries
        texts = [list(zip(entries(t), self.finder_.find(t.words), strict=True)) for t in tokens]
        return Encoded.of(texts, [t.target for t in tokens], self._lookup)

    def _lookup(self, entries: list[tuple[Any, tuple[str, ...]]]) -> np.ndarray:
        """Each row is the word's vector, then four concept vectors."""
        words = self.tables_["vectors"].lookup([word for word, _ in entries])
        if self.knowledge == "none":
            return words
        padded = (name for _, found in entries for name in (*found, *[""] * 4)[:MAX_CONCEPTS])
        concepts = self.tables_["concepts"].lookup([self.swapped_.get(c, c) for c in padded])
        return np.hstack([words, concepts.reshape(len(entries), -1)], dtype=words.dtype)

    def _inputs(self, batch: Batch) -> dict[str, np.ndarray]:
        inputs = batch.inputs() | {"target": batch.target}
        if self.knowledge != "none":
            words, concepts = np.hsplit(inputs["vectors"], [self.tables_["vectors"].size])
            inputs |= {"vectors": words, "concepts": concepts.reshape(len(words), MAX_CONCEPTS, -1)}
        return inputs

    def _views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        aspects = zip(self.aspects_, attention.get("aspects", []), strict=False)
        return {"target": attention["target"]} | {f"aspect: {a}": beta for a, beta in aspects}

    def _explain(self, tokens: Tokens, batch: Batch) -> Explanation:
        explanation = super()._explain(tokens, batch)
        return replace(explanation, concepts=self.finder_.find(explanation.words))
