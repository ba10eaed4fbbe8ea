"""A 100-d concept space from SenticNet (Cambria et al. 2020), in place of AffectiveSpace.

AffectiveSpace is a reduced concept-by-property matrix. Ours is built the same way from what
SenticNet has: each concept's affect values, its two moods and its five related concepts.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from absa_core.features import Source, WordTable, standardised
from absa_core.storage.files import cached_folder, checksum, file_checksum, package_file
from absa_core.text import fold

SIZE = 100
VERSION = 1  # goes up when the same file would give another space
_FILES = {"en": "senticnet6.py", "zh": "babel/senticnet_cn.py"}
_ENTRY = re.compile(r"""senticnet\[['"](.+?)['"]\] = \[(.*)\]\s*$""")


class Concept(NamedTuple):
    name: str
    affect: list[float]  # four dimensions, then the polarity
    moods: list[str]
    related: list[str]


@cache
def senticnet_source(language: str) -> Source:
    path = package_file("senticnet", _FILES[language])
    key = checksum([VERSION, SIZE, file_checksum(path)])

    def build(folder: Path) -> None:
        concept_space(list(read_concepts(path))).save(folder)

    load = cache(lambda: WordTable.load(cached_folder(f"senticnet-{key}", build)))
    return Source("SenticNet 6" if language == "en" else "BabelSenticNet", key, lambda _: load())


def read_concepts(path: Path) -> Iterator[Concept]:
    """Reads the module as text: importing it takes 13 s and 2.7 GB."""
    with path.open(encoding="utf-8") as lines:
        for match in filter(None, map(_ENTRY.match, lines)):
            values = [fold(value.strip("'\"")) for value in match[2].split(", ")]
            polarity = next(v for v in values[6:8] if v not in ("positive", "negative"))
            affect = [float(value) for value in (*values[:4], polarity)]
            yield Concept(fold(match[1]), affect, values[4:6], values[-5:])


def concept_space(concepts: list[Concept], size: int = SIZE) -> WordTable:
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    def weighted(rows: list[list[str]]) -> sparse.csr_array:
        return TfidfVectorizer(analyzer=list, dtype=np.float32).fit_transform(rows)

    properties = sparse.hstack(
        [
            sparse.csr_array(np.array([concept.affect for concept in concepts], np.float32)) / 2,
            weighted([concept.moods for concept in concepts]) / 2,
            weighted([[concept.name, *concept.related] for concept in concepts]),
        ],
        format="csr",
    )
    u, s, _ = randomized_svd(properties, size, n_iter=3, random_state=0)
    # With full singular values, the few affect columns would drown the related concepts.
    table = standardised(u * np.sqrt(s)).astype(np.float16)
    return WordTable([concept.name for concept in concepts], table)
