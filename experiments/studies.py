"""The CBSA paper's claims that need no test score: its vectors, and what attention costs."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import UnavailableError
from absa_core.files import read_json, write_text
from absa_core.progress import console
from absa_core.text import han_key
from cbsa import CBSA
from cbsa.pretraining import METHODS, pretrained_source
from cbsa.strokes import ngrams
from experiments.bench import attention
from experiments.statistics import mean_interval
from experiments.wordsim import cosines, wordsim

EXAMPLES = [
    "房间 客房",
    "干净 整洁",
    "酒店 饭店",
    "蜡烛 燃烧",
    "淋浴 洗澡",
    "已经 自己",
    "太太 大大",
]
SIMILAR_PAIRS = 500


def run(folder: Path) -> None:
    """Each study is repeated only if what it depends on has changed."""
    key = [CBSA.behaviour, *(pretrained_source(method).checksum for method in METHODS)]
    for name, study in (("vectors", _vectors), ("attention", attention.measure)):
        path = folder / f"{name}.json"
        if path.exists() and read_json(path)["key"] == key:
            continue
        console.print(f"Study: {name}")
        try:
            write_text(path, json.dumps({"key": key, **study()}, ensure_ascii=False) + "\n")
        except UnavailableError as error:
            console.print(f"Left out: {error}")


def _vectors() -> dict[str, Any]:
    tables: dict[str, Any] = {method: pretrained_source(method).load([]) for method in METHODS}
    lookups = {method: table.lookup for method, table in tables.items()}
    known = tables["skip-gram"].row_of
    pairs = _similarly_written(
        [w for w in tables["cw2vec"].words if len(han_key(w)) == len(w) == 2]
    )
    similar = {method: cosines(lookup, pairs) for method, lookup in lookups.items()}
    gain = mean_interval((100 * (similar["cw2vec"] - similar["skip-gram"])).tolist())
    return {
        "wordsim": wordsim(lookups, known),
        "similar_strokes": {"pairs": len(pairs), "gain": gain}
        | {method: float(values.mean()) for method, values in similar.items()},
        "examples": {
            pair: {
                method: float(cosines(lookup, [pair.split()])[0])
                for method, lookup in lookups.items()
            }
            for pair in EXAMPLES
            if all(word in known for word in pair.split())
        },
    }


def _similarly_written(words: list[str]) -> list[tuple[str, str]]:
    """Random words, each with the word that shares most of its stroke n-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    grams = TfidfVectorizer(analyzer=ngrams, use_idf=False, binary=True).fit_transform(words)
    chosen = np.random.default_rng(0).choice(len(words), SIMILAR_PAIRS, replace=False)
    overlap = (grams[chosen] @ grams.T).toarray()
    overlap[np.arange(len(chosen)), chosen] = 0
    return [(words[a], words[b]) for a, b in zip(chosen, overlap.argmax(axis=1), strict=True)]
