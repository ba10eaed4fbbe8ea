from dataclasses import dataclass
from numbers import Integral, Real

from absa_core.settings import NetworkSettings, Settings, TrainingSettings

ROTATIONS = ("full", "reversed", "contexts-only", "none")


@dataclass(frozen=True, kw_only=True)
class LCRRotSettings(NetworkSettings):
    """
    Attributes:
        rotation: which attention steps run; see `RotatoryAttention`.
        hops: how many times the attention rotates.
        target_lstm: if False, the target is the mean of its word vectors (an ablation).
    """

    units: int = 300
    max_length: int = 80
    input_dropout: float = 0.2
    rotation: str = "full"
    hops: int = 1
    target_lstm: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_choice("rotation", ROTATIONS)
        self.check_range(Integral, 1, 20, "hops")


@dataclass(frozen=True, kw_only=True)
class LCRRotTraining(TrainingSettings):
    """
    Attributes:
        distractors: the share of training rows that get a copy with clauses about other targets
            added, from the training data.
    """

    learning_rate: float = 3e-3
    averaging: float = 3.0
    adversarial: float = 0.05
    distractors: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range(Real, 0, 1, "distractors")


DEFAULTS = Settings(network=LCRRotSettings(), training=LCRRotTraining())
BEST = {
    "units": 64,
    "learning_rate": 1e-3,
    "batch_size": 32,
    "patience": 2,
    "input_dropout": 0.1,
    "adversarial": 0.025,
    "distractors": 0.5,
}
