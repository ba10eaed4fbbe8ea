from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar

from absa_core.errors import InputError
from absa_core.settings import Settings

PATTERNS = ("sparse", "per-head", "local", "strided", "dense")


@dataclass(kw_only=True, repr=False, eq=False)
class CBSASettings(Settings):
    """
    Attributes:
        vectors: also "cw2vec", which is what "auto" means for Chinese, and "skip-gram", which is
            gensim's word2vec on the same unlabelled reviews.
        heads, c, k, pattern: see `SparseSelfAttention`.
    """

    BEST: ClassVar = {"units": 64, "learning_rate": 1e-3, "batch_size": 32, "patience": 2}

    max_length: int = 200
    word_dropout: float = 0.1
    heads: int = 4
    c: int = 4
    k: int = 16
    pattern: str = "sparse"

    def check(self) -> None:
        super().check()
        self._check_range(Integral, 1, 1024, "heads", "k")
        self._check_range(Integral, 0, 1024, "c")
        self._check_choice("pattern", PATTERNS)
        if 2 * self.units % self.heads:
            raise InputError(f"{self.heads} heads cannot share 2 x {self.units} units evenly")
