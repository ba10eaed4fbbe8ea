"""The CBSA paper's claims that need no test score: its vectors, and what attention costs."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import UnavailableError
from absa_core.features.strokes import ngrams
from absa_core.progress import console
from absa_core.storage.drafts import write_text
from absa_core.storage.files import read_json
from absa_core.text import han_key
from cbsa import CBSA
from cbsa.pretraining import METHODS, pretrained_source
from experiments.bench import attention
from experiments.evaluation.statistics import Interval, mean_interval
from experiments.evaluation.wordsim import cosines, wordsim
from experiments.report.grid import Grid

EXAMPLES = [
    "房间 客房",
    "干净 整洁",
    "酒店 饭店",
    "蜡烛 燃烧",
    "淋浴 洗澡",
    "已经 自己",
    "太太 大大",
]
SIMILAR_PAIRS = 3000
VERSION = 2  # goes up when a study would write other figures


def run(folder: Path, experiments: Collection[str]) -> None:
    """Each study is repeated only if what it depends on has changed."""
    if "cbsa/hotel-dedup" not in experiments:
        return
    key = [VERSION, CBSA.behaviour, *(pretrained_source(method).checksum for method in METHODS)]
    for name, study in (("vectors", _vectors), ("attention", attention.measure)):
        path = folder / f"{name}.json"
        if path.exists() and read_json(path)["key"] == key:
            continue
        console.print(f"Study: {name}")
        try:
            write_text(path, json.dumps({"key": key, **study()}, ensure_ascii=False) + "\n")
        except UnavailableError as error:
            console.print(f"Left out: {error}")


def claims(studies: dict[str, Any]) -> Iterator[tuple[str, str, str, float | None, Interval]]:
    """Where, the claim, its measure, its size, and what was measured."""
    if "vectors" in studies:
        gain = Interval(*studies["vectors"]["similar_strokes"]["gain"])
        yield (
            "cbsa/vectors",
            "cw2vec brings similarly written words closer",
            "cosine × 100",
            2,
            gain,
        )
    # The paper's 210 s and 200 MB are of its own machine and padding, so we judge the share saved.
    timed = studies.get("attention", {}).get("model", {})
    for what, unit in (("time", "seconds"), ("memory", "megabytes")) if "dense" in timed else ():
        saved = 100 * (1 - np.divide(timed["sparse"][unit], timed["dense"][unit]))
        text, measure = f"sparse attention saves {what}", f"% of dense attention's {what}"
        yield "cbsa/hotel", text, measure, None, mean_interval(saved.tolist())


def tables(studies: dict[str, Any]) -> Iterator[Grid]:
    if not (study := studies.get("vectors")):
        return
    rows = [
        [f"{name}, Spearman × 100 ({f['pairs']} pairs known)", *(f"{f[m]:.1f}" for m in METHODS)]
        for name, f in study["wordsim"].items()
    ]
    similar = study["similar_strokes"]
    pairs = {f"mean of {similar['pairs']} similarly written pairs": similar} | study["examples"]
    rows += [[f"cosine: {name}", *(f"{f[m]:.2f}" for m in METHODS)] for name, f in pairs.items()]
    note = "The wordsim rows give the agreement with people's ratings of word pairs. "
    note += "On Chinese Wikipedia, the cw2vec paper reports 50.4 and 52.7, against 44.2 and 44.4."
    yield Grid("cbsa/vectors", ["measure", "cw2vec", "word2vec"], rows, [note])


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

    counter = TfidfVectorizer(analyzer=ngrams, use_idf=False, binary=True, dtype=np.float32)
    grams = counter.fit_transform(words)
    chosen = np.random.default_rng(0).choice(len(words), SIMILAR_PAIRS, replace=False)
    overlap = (grams[chosen] @ grams.T).toarray()
    overlap[np.arange(len(chosen)), chosen] = 0
    return [(words[a], words[b]) for a, b in zip(chosen, overlap.argmax(axis=1), strict=True)]
