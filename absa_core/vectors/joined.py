"""Two kinds of vectors side by side, such as an encoder's and static ones."""

import json
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from absa_core.files import checksum, read_json
from absa_core.tokens import Tokens
from absa_core.vectors.base import Source, WordVectors


class Joined(WordVectors):
    """The first part sets the number type, and how many texts are looked up together."""

    def __init__(self, *parts: WordVectors) -> None:
        self.parts, self.table, self.rows_at_once = parts, parts[0].table, parts[0].rows_at_once

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def entries(self, tokens: Tokens) -> Sequence[Hashable]:
        return list(zip(*(part.entries(tokens) for part in self.parts), strict=True))

    def lookup(self, words: Sequence[Any]) -> np.ndarray:
        found: list[np.ndarray] = []
        for index, part in enumerate(self.parts):
            row_of: dict[Hashable, int] = {}
            rows = [row_of.setdefault(entry[index], len(row_of)) for entry in words]
            vectors = part.lookup(list(row_of))
            found.append(vectors.astype(found[0].dtype)[rows] if found else vectors[rows])
        return np.hstack(found)

    def save(self, folder: Path) -> None:
        kinds = [type(part).__name__ for part in self.parts]
        (folder / "parts.json").write_text(json.dumps(kinds), encoding="utf-8")
        for index, part in enumerate(self.parts):
            (folder / str(index)).mkdir()
            part.save(folder / str(index))

    @classmethod
    def load(cls, folder: Path) -> Self:
        kinds = enumerate(read_json(folder / "parts.json"))
        return cls(*(cls.kinds[kind].load(folder / str(index)) for index, kind in kinds))


def joined_source(*sources: Source) -> Source:
    return Source(
        ", with ".join(source.name for source in sources),
        checksum([source.checksum for source in sources]),
        lambda texts: Joined(*(source.load(texts) for source in sources)),
        "\n".join(source.stand_in for source in sources if source.stand_in),
        any(source.learns_from_text for source in sources),
    )
