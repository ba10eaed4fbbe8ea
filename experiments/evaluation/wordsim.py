"""How well word vectors rank Chinese word pairs by similarity."""

from collections.abc import Callable, Container, Sequence

import numpy as np
from scipy.stats import spearmanr

from absa_core.storage.downloads import corpus_file

Lookup = Callable[[Sequence[str]], np.ndarray]
_FILES = {"wordsim-240": "240.txt", "wordsim-296": "297.txt"}


def cosines(lookup: Lookup, pairs: Sequence[Sequence[str]]) -> np.ndarray:
    a, b = (lookup([pair[side] for pair in pairs]) for side in (0, 1))
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


def wordsim(lookups: dict[str, Lookup], known: Container[str]) -> dict[str, dict[str, float]]:
    """Spearman's correlation × 100, on the pairs whose words are both known."""
    scores = {}
    for name, file in _FILES.items():
        lines = corpus_file("wordsim-zh", file).read_text("utf-8").splitlines()
        # The 296 pairs are the 297 without OPEC, which is not Chinese.
        pairs = [line.split() for line in lines if line.strip() and "OPEC" not in line]
        pairs = [pair for pair in pairs if pair[0] in known and pair[1] in known]
        rated = [float(pair[2]) for pair in pairs]
        scores[name] = {"pairs": len(pairs)} | {
            kind: 100 * float(spearmanr(cosines(lookup, pairs), rated).statistic)
            for kind, lookup in lookups.items()
        }
    return scores
