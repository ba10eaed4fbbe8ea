"""From the rows given to `fit` to those that it trains and validates on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from absa_core.errors import InputError, describe_problems, warn
from absa_core.features.batching import Encoded
from absa_core.features.reading import Reading
from absa_core.tasks.base import Task
from absa_core.tasks.records import Labelled, parse_rows
from absa_core.text.tokens import Tokens


class Examples(NamedTuple):
    texts: Encoded
    labels: np.ndarray  # class numbers


@dataclass(frozen=True)
class Usable(Labelled):
    """Rows that can be read, with their tokens and their places among the rows given."""

    tokens: list[Any]
    places: list[int]

    @classmethod
    def of(cls, reading: Reading, task: type[Task], X: Any, y: Any) -> Self:
        records = parse_rows(reading.record_type, X)
        labels, read = task.checked(y, len(records)), reading.read(records)
        rows = [row for row, tokens in enumerate(read) if isinstance(tokens, Tokens)]
        problems = describe_problems(read)
        if len(rows) <= len(records) / 2:
            raise InputError(f"only {len(rows)} of {len(records)} rows can be used. {problems}")
        if problems:
            warn(f"left out of training: {problems}")
        return cls(records, labels, read, list(range(len(records)))).take(rows)

    def take(self, indices: Iterable[int]) -> Self:
        indices = list(indices)
        return type(self)(*([column[i] for i in indices] for column in vars(self).values()))

    def __add__(self, more: Self) -> Self:
        return type(self)(*(vars(self)[name] + column for name, column in vars(more).items()))
