"""Validation data that shares no text with the training data."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from absa_core.labels import label_key
from absa_core.records import Labelled
from absa_core.text import text_key


def hold_out(data: Labelled, fraction: float, seed: int) -> tuple[list[int], list[int]]:
    """The training and validation rows. Copies of a text stay together; every class is trained on.

    Texts are drawn class by class, so a class with few of them gives none away.
    """
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, record in enumerate(data.records):
        rows_of[text_key(record.text)].append(row)
    strata: dict[Any, list[Sequence[int]]] = defaultdict(list)
    for rows in rows_of.values():
        labels = [data.labels[row] for row in rows]
        classes = () if isinstance(labels[0], dict) else sorted(set(map(label_key, labels)))
        strata[tuple(classes)].append(rows)

    random = np.random.default_rng(seed)
    held: set[int] = set()
    for _, texts in sorted(strata.items()):
        count = min(round(fraction * len(texts)), len(texts) - 1)
        for chosen in random.permutation(len(texts))[:count]:
            held.update(texts[chosen])
    return [row for row in range(len(data)) if row not in held], sorted(held)
