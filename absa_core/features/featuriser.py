"""Turns rows into arrays."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, chain
from typing import Any

import numpy as np

from absa_core.features.base import Feature
from absa_core.features.batching import FIRST_WORD, Encoded
from absa_core.features.disk_table import DiskTable
from absa_core.features.reading import Reading
from absa_core.text.tokens import Tokens

WORD_FEATURES = ("encoder", "vectors")  # side by side, in this order, they stand for a word
TEXTS_IN_MEMORY = 6000


@dataclass(frozen=True)
class Featuriser:
    """
    Attributes:
        features: what gives each word its numbers, by name: "vectors", "encoder", "concepts".
    """

    reading: Reading
    features: Mapping[str, Feature]

    @property
    def sizes(self) -> dict[str, int]:
        return {name: feature.size for name, feature in self.features.items()}

    @property
    def rows_at_once(self) -> int:
        return min(feature.rows_at_once for feature in self.features.values())

    def encode(self, texts: Sequence[Tokens]) -> Encoded:
        """Words whose features are all the same share a row of the tables."""
        features = list(self.features.values())
        entries = [list(chain.from_iterable(map(f.entries, texts))) for f in features]
        distinct, rows = _numbered(list(zip(*entries, strict=True)) if entries[1:] else entries[0])
        dtype = min((feature.dtype for feature in features), key=lambda kind: kind().itemsize)
        tables = {}
        for index, (name, feature) in enumerate(self.features.items()):
            own, places = _numbered([word[index] for word in distinct] if entries[1:] else distinct)
            tables[name] = np.zeros((FIRST_WORD + len(distinct), feature.size), dtype)
            if own:
                found = feature.lookup(own).astype(dtype, copy=False)
                np.take(found, places, axis=0, out=tables[name][FIRST_WORD:], mode="clip")
        return Encoded.of(tables, rows + FIRST_WORD, texts)

    def encode_many(self, texts: Sequence[Tokens]) -> Encoded:
        """For training. With an encoder each word has a row of its own, so many go to the disk."""
        if "encoder" not in self.features or len(texts) <= TEXTS_IN_MEMORY:
            return self.encode(texts)
        tables = {name: DiskTable(size, np.float16) for name, size in self.sizes.items()}
        rows = []
        for some in batched(texts, TEXTS_IN_MEMORY, strict=False):
            found = self.encode(some)
            rows.append(found.rows[:-1] + len(tables["encoder"]))
            for name, table in tables.items():
                table.append(found.tables[name])
        return Encoded.of(tables, np.concatenate(rows), texts)


def _numbered(items: Sequence[Hashable]) -> tuple[list[Any], np.ndarray]:
    """The distinct items, and each item's place among them."""
    place = {item: number for number, item in enumerate(dict.fromkeys(items))}
    return list(place), np.fromiter(map(place.__getitem__, items), np.int32, len(items))
