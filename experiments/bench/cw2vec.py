"""Our cw2vec against gensim's FastText over the same stroke strings. Each runs once."""

import time
from importlib import import_module, util
from typing import Any

from absa_core.features.strokes import LONGEST, SHORTEST, strokes
from absa_core.progress import console
from absa_core.readers.chinese_reviews import shopping_reviews
from cbsa.cleaning import clean
from cbsa.cw2vec import Cw2vec
from experiments.bench.timing import megabytes, own_process
from experiments.evaluation.wordsim import wordsim
from experiments.report.grid import Grid


def measure() -> dict[str, Any]:
    results = {}
    if not (has_peer := bool(util.find_spec("gensim"))):
        console.print("gensim is not installed, so cw2vec is timed alone: scripts/install-gensim")
    for name in ("ours", "gensim FastText")[: 1 + has_peer]:
        with own_process() as process:
            results[name] = process.submit(_train, name).result()
    return results


def _train(name: str) -> dict[str, Any]:
    from collections import Counter

    from joblib import cpu_count

    s = Cw2vec()
    sentences = [clean(review.text) for review in shopping_reviews()]
    spelled = [list(map(strokes, sentence)) for sentence in sentences]
    gensim: Any = None if name == "ours" else import_module("gensim")  # before the clock starts
    start = time.perf_counter()
    if name == "ours":
        lookup: Any = s.train(sentences).lookup
    else:
        model = gensim.models.FastText(
            spelled,
            sg=1,
            vector_size=s.size,
            window=s.window,
            negative=s.negatives,
            epochs=s.epochs,
            min_count=s.min_count,
            sample=s.subsample,
            alpha=s.learning_rate,
            min_n=SHORTEST,
            max_n=LONGEST,
            workers=cpu_count(),
        )

        def lookup(words: list[str]) -> Any:
            return model.wv[list(map(strokes, words))]

    taken = time.perf_counter() - start
    counts = Counter(word for sentence in sentences for word in sentence)
    scores = wordsim({"score": lookup}, {word for word, n in counts.items() if n >= s.min_count})
    return {
        "seconds": taken,
        "megabytes": megabytes(),
        "words": counts.total(),
        "epochs": s.epochs,
    } | {test: figures["score"] for test, figures in scores.items()}


def table(results: dict[str, Any]) -> Grid:
    slowest, ours = max(f["seconds"] for f in results.values()), results["ours"]
    rows = [
        [
            name,
            f"{f['seconds']:.0f}",
            f"{slowest / f['seconds']:.1f}x",
            f"{f['megabytes']:,.0f}",
            f"{f['wordsim-240']:.1f}",
            f"{f['wordsim-296']:.1f}",
        ]
        for name, f in results.items()
    ]
    note = f"{ours['epochs']} epochs over {ours['words']:,} words, compiling and set-up included."
    return Grid(
        "cw2vec", ["", "seconds", "speed", "peak MB", "wordsim-240", "wordsim-296"], rows, [note]
    )
