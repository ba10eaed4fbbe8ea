"""What tuning changes in an encoder: low-rank adapters (Hu et al. 2022) on its top layers."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from absa_core.serving.runtime import Arrays

FILE = "adapters.safetensors"


@dataclass(frozen=True, eq=False)
class Adapters:
    """A product's matrix W becomes W + A B, where A and B are thin.

    Attributes:
        frozen: how many layers lie below them, unchanged.
        weights: A and B in float16, as "<the product's name>.A" and ".B". Before tuning, none.
    """

    frozen: int
    weights: Arrays = field(default_factory=dict)

    def change(self, name: str) -> np.ndarray | float:
        if not self.weights:
            return 0.0
        A, B = (self.weights[f"{name}.{part}"].astype(np.float32) for part in "AB")
        return A @ B

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256(str(self.frozen).encode())
        for name in sorted(self.weights):
            digest.update(self.weights[name].tobytes())
        return digest.hexdigest()

    def save(self, folder: Path) -> None:
        from safetensors.numpy import save

        (folder / FILE).write_bytes(save(self.weights))

    @classmethod
    def load(cls, folder: Path, frozen: int) -> Self:
        from safetensors.numpy import load_file

        return cls(frozen, load_file(folder / FILE))
