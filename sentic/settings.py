from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from absa_core.settings import FeatureSettings, NetworkSettings, Settings, TrainingSettings

KNOWLEDGE = ("sentic", "recall", "sentic-recall", "input", "attention", "none")
SENTENCE_ATTENTION = ("aspect", "memory", "none")
MAX_CONCEPTS = 4  # at one word


@dataclass(frozen=True, kw_only=True)
class SenticFeatures(FeatureSettings):
    """
    Attributes:
        concepts: "senticnet", "conceptnet", or a file of concept vectors such as AffectiveSpace.
        shuffle_concepts: gives each concept another one's vector, as a control.
    """

    concepts: Any = "senticnet"
    shuffle_concepts: bool = False


@dataclass(frozen=True, kw_only=True)
class SenticSettings(NetworkSettings):
    """The defaults are the paper's full model; the other choices are the rows of its tables.

    Attributes:
        knowledge: how concepts enter: through the "sentic", "recall" or "sentic-recall" cell, as
            more "input", as input weighted by "attention" from the word, or "none".
        target_attention: if False, the target's states are averaged.
        sentence_attention: one for each "aspect", a four-hop "memory" network, or "none".
        none_weight: `predict` weighs the probability of "none" by this. Below 1 it finds more
            aspects, and more that are not there. The probabilities stay as they are.
    """

    units: int = 50
    input_dropout: float = 0.45
    knowledge: str = "sentic"
    target_attention: bool = True
    sentence_attention: str = "aspect"
    attention_units: int = 50
    none_weight: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_choice("knowledge", KNOWLEDGE)
        self.check_choice("sentence_attention", SENTENCE_ATTENTION)
        self.check_range(Integral, 1, 4096, "attention_units")
        self.check_range(Real, 0.01, 100, "none_weight")


DEFAULTS = Settings(
    SenticFeatures(), SenticSettings(), TrainingSettings(learning_rate=5e-3, epochs=40, patience=5)
)
BEST = {
    "learning_rate": 4e-3,
    "patience": 3,
    "input_dropout": 0.2,
    "adversarial": 0.05,
    "none_weight": 0.5,
}
