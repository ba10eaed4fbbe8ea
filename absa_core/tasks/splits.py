"""Validation data that shares no text with the training data."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from absa_core.tasks.base import Task
from absa_core.tasks.labels import label_key
from absa_core.tasks.records import Labelled
from absa_core.text import text_key


def hold_out(
    data: Labelled, task: type[Task], fraction: float, seed: int
) -> tuple[list[int], list[int]]:
    """The training and validation rows. Copies of a text stay together.

    Every class and aspect is trained on, so one with few texts gives none away.
    """
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, record in enumerate(data.records):
        rows_of[text_key(record.text)].append(row)
    strata: dict[Any, list[list[int]]] = defaultdict(list)
    for rows in rows_of.values():
        strata[task.stratum([data.labels[row] for row in rows])].append(rows)

    random, drawn = np.random.default_rng(seed), []
    for _, texts in sorted(strata.items()):
        count = min(round(fraction * len(texts)), len(texts) - 1)
        drawn += [texts[chosen] for chosen in random.permutation(len(texts))[:count]]

    def names(rows: Sequence[int]) -> set[tuple[str, str]]:
        used = task.names_in([data.labels[row] for row in rows])
        return {(field, label_key(name)) for field, found in used.items() for name in set(found)}

    held = {row for rows in drawn for row in rows}
    trained = names([row for row in range(len(data)) if row not in held])
    for rows in drawn:
        if not names(rows) <= trained:
            trained |= names(rows)
            held -= set(rows)
    return [row for row in range(len(data)) if row not in held], sorted(held)
