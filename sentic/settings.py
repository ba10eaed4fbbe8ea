from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

from absa_core.settings import Settings

KNOWLEDGE = ("sentic", "recall", "input", "attention", "none")
SENTENCE_ATTENTION = ("aspect", "memory", "none")


@dataclass(kw_only=True, repr=False, eq=False)
class SenticSettings(Settings):
    """The defaults are the paper's full model; the other choices are the rows of its tables.

    Attributes:
        concepts: "senticnet", or a file of concept vectors such as AffectiveSpace.
        knowledge: how concepts enter: through the "sentic" or "recall" cell, as more "input", as
            input weighted by "attention" from the word, or "none".
        shuffle_concepts: gives each concept another one's vector, as a control.
        target_attention: if False, the target's states are averaged.
        sentence_attention: one for each "aspect", a four-hop "memory" network, or "none".
        none_weight: `predict` weighs the probability of "none" by this. Below 1 it finds more
            aspects, and more that are not there. The probabilities stay as they are.
    """

    BEST: ClassVar = {
        "learning_rate": 4e-3,
        "patience": 3,
        "input_dropout": 0.2,
        "adversarial": 0.05,
        "none_weight": 0.5,
    }

    units: int = 50
    input_dropout: float = 0.45
    learning_rate: float = 5e-3
    epochs: int = 40
    patience: int = 5
    concepts: Any = "senticnet"
    knowledge: str = "sentic"
    shuffle_concepts: bool = False
    target_attention: bool = True
    sentence_attention: str = "aspect"
    attention_units: int = 50
    none_weight: float = 1.0

    def check(self) -> None:
        super().check()
        self._check_choice("knowledge", KNOWLEDGE)
        self._check_choice("sentence_attention", SENTENCE_ATTENTION)
        self._check_range(Integral, 1, 4096, "attention_units")
        self._check_range(Real, 0.01, 100, "none_weight")
