from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

from absa_core.settings import Settings

ROTATIONS = ("full", "reversed", "contexts-only", "none")


@dataclass(kw_only=True, repr=False, eq=False)
class LCRRotSettings(Settings):
    """
    Attributes:
        rotation: which attention steps run; see `RotatoryAttention`.
        hops: how many times the attention rotates.
        target_lstm: if False, the target is the mean of its word vectors (an ablation).
        distractors: the share of training rows that get a copy with clauses about other targets
            added, from the training data.
    """

    BEST: ClassVar = {
        "units": 64,
        "learning_rate": 1e-3,
        "batch_size": 32,
        "patience": 2,
        "input_dropout": 0.1,
        "adversarial": 0.025,
        "distractors": 0.5,
    }

    units: int = 300
    max_length: int = 80
    input_dropout: float = 0.2
    adversarial: float = 0.05
    learning_rate: float = 3e-3
    averaging: float = 3.0
    rotation: str = "full"
    hops: int = 1
    target_lstm: bool = True
    distractors: float = 0.0

    def check(self) -> None:
        super().check()
        self._check_choice("rotation", ROTATIONS)
        self._check_range(Integral, 1, 20, "hops")
        self._check_range(Real, 0, 1, "distractors")
