"""A 100-d concept space from ConceptNet 4, the nearest thing to AffectiveSpace that can be had.

AffectiveSpace is a reduced matrix of concepts by properties, such as IsA/food, from ConceptNet and
WordNet-Affect. This one lacks only the second.
"""

import gzip
import pickle
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import InputError
from absa_core.features import Source, WordTable, standardised
from absa_core.features.downloaded import downloaded_source
from absa_core.text import fold

SIZE = 100
VERSION = 1  # goes up when the same file would give another space


@cache
def conceptnet_source(language: str) -> Source:
    if language != "en":
        raise InputError("conceptnet has English concepts only; use senticnet")
    return downloaded_source(
        "ConceptNet 4", "conceptnet", VERSION, lambda path: concept_space(*read_matrix(path))
    )


def read_matrix(path: Path) -> tuple[list[str], Any]:
    """The concepts, and how strongly each has each property, as a sparse array."""
    from scipy import sparse

    with gzip.open(path) as file:
        state = _MatrixUnpickler(file, encoding="latin1").load()
    values, rows, columns = state["lists"]
    return state["row_labels"].names, sparse.csr_array((values, (rows, columns)))


def concept_space(concepts: list[str], matrix: Any, size: int = SIZE) -> WordTable:
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    # Without this, a few much-described concepts, such as "person", would take most dimensions.
    columns, rows = (sparse.linalg.norm(matrix, axis=axis).clip(1e-9) ** -0.5 for axis in (0, 1))
    u, s, _ = randomized_svd((matrix * rows[:, None] * columns).tocsr(), size, random_state=0)
    names = [fold(concept).replace(" ", "_") for concept in concepts]
    return WordTable(names, standardised(u * s).astype(np.float16))


class _Labels:
    def __setstate__(self, names: list[Any]) -> None:
        self.names = names


class _MatrixUnpickler(pickle.Unpickler):
    """The file is a pickle. Its two classes get harmless stand-ins, and any other is refused."""

    def find_class(self, module: str, name: str) -> Any:
        stand_ins = {
            "divisi2.sparse._matrix_from_state": dict,
            "csc_utils.ordered_set.OrderedSet": _Labels,
        }
        if f"{module}.{name}" not in stand_ins:
            raise InputError(f"ConceptNet's file asks for {module}.{name}, which is refused")
        return stand_ins[f"{module}.{name}"]
