from dataclasses import dataclass
from numbers import Integral

from absa_core.errors import InputError
from absa_core.settings import NetworkSettings, Settings, TrainingSettings

PATTERNS = ("sparse", "per-head", "local", "strided", "dense")


@dataclass(frozen=True, kw_only=True)
class CBSASettings(NetworkSettings):
    """
    Attributes:
        heads, c, k, pattern: see `MaskedSelfAttention`.
    """

    max_length: int = 200
    heads: int = 4
    c: int = 4
    k: int = 16
    pattern: str = "sparse"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range(Integral, 1, 1024, "heads", "k")
        self.check_range(Integral, 0, 1024, "c")
        self.check_choice("pattern", PATTERNS)
        if 2 * self.units % self.heads:
            raise InputError(f"{self.heads} heads cannot share 2 x {self.units} units evenly")


DEFAULTS = Settings(network=CBSASettings(), training=TrainingSettings(word_dropout=0.1))
BEST = {"units": 64, "learning_rate": 1e-3, "batch_size": 32, "patience": 2}
