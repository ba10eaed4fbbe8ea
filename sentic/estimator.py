"""Sentic LSTM on raw text."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from absa_core.explanation import Explanation
from absa_core.features import Feature, Source, vector_source
from absa_core.tagging.targeted import TargetedEstimator
from absa_core.tasks.aspects import Aspects
from absa_core.tasks.records import AspectReview
from absa_core.text.tokens import Tokens
from sentic import settings
from sentic.conceptnet import conceptnet_source
from sentic.concepts import Concepts
from sentic.senticnet import senticnet_source

KNOWLEDGE_BASES = {"senticnet": senticnet_source, "conceptnet": conceptnet_source}


class SenticLSTM(TargetedEstimator):
    """Which aspects of a target a review speaks of, and how, in English or Chinese.

    A row is `(text, target)`, or just a text if the aspects are the whole review's. A label is a
    dict such as `{"price": "negative"}`, and may be empty. `predict_proba` gives (rows, aspects,
    classes), where class 0 is "none". Its settings are those of `SenticFeatures`,
    `SenticSettings` and `TrainingSettings`.
    """

    record_type, task_type = AspectReview, Aspects
    defaults, BEST = settings.DEFAULTS, settings.BEST
    task_: Aspects

    @property
    def aspects_(self) -> list[Any]:
        return self.task_.aspects

    def build_model(self, features: Mapping[str, int], aspects: int, classes: int) -> Any:
        from sentic.model import sentic_model

        return sentic_model(features, aspects, classes, self.settings.network)

    def sources(self, language: str) -> dict[str, Source]:
        sources, concepts = super().sources(language), self.settings.features.concepts
        if self.settings.network.knowledge != "none":
            named = KNOWLEDGE_BASES.get(concepts) if isinstance(concepts, str) else None
            sources["concepts"] = named(language) if named else vector_source(concepts, language)
        return sources

    def features_from(self, loaded: Mapping[str, Any], language: str) -> Mapping[str, Feature]:
        if "concepts" not in loaded:
            return loaded
        shuffle_seed = self.seed if self.settings.features.shuffle_concepts else None
        return {**loaded, "concepts": Concepts(loaded["concepts"], language, shuffle_seed)}

    def learn_task(self, labels: list[Any]) -> Aspects:
        return replace(Aspects.learn(labels), none_weight=self.settings.network.none_weight)

    def views(self, tokens: Tokens, attention: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        views = super().views(tokens, attention)
        if "target_attention" in views:
            views["target"] = views.pop("target_attention")
        for beta in attention.values():
            if beta.shape == (len(self.aspects_), len(tokens.words)):
                views |= {f"aspect: {a}": row for a, row in zip(self.aspects_, beta, strict=True)}
        return views

    def explain(self, X: Any) -> list[Explanation]:
        return [replace(one, concepts=self._concepts(one.words)) for one in super().explain(X)]

    def describe_input(self, X: Any) -> list[str]:
        found = [self._concepts(t.words) for t in self.reading_.read(X) if isinstance(t, Tokens)]
        words = np.mean([bool(concepts) for row in found for concepts in row])
        rows = np.mean([any(row) for row in found])
        return [
            *super().describe_input(X),
            f"{words:.0%} of words and {rows:.0%} of rows get a concept",
        ]

    def _concepts(self, words: list[str]) -> list[Any]:
        concepts = self.predictor_.featuriser.features.get("concepts")
        return list(concepts.entries(Tokens(words))) if concepts else [()] * len(words)
