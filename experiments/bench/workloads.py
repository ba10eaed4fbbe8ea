"""The work that every contender is given: the same texts, batches and sizes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from absa_core.features.batching import (
    Encoded,
    default_batch_size,
    prediction_batches,
    training_batches,
)
from absa_core.features.reading import Reading
from absa_core.readers.chinese_reviews import shopping_reviews
from absa_core.tasks.records import Labelled, Review
from absa_core.text.tokens import Tokens
from experiments import corpora
from experiments.papers import PAPERS


@dataclass(frozen=True)
class Workload:
    model: str
    corpus: Callable[[], Labelled]
    rows: int = 2048
    settings: dict[str, Any] = field(default_factory=dict)


def _training_part(corpus: corpora.Corpus) -> Callable[[], Labelled]:
    return lambda: corpus.split(0).train


def _shopping(joined: int = 1) -> Labelled:
    reviews = shopping_reviews()
    starts = range(0, len(reviews) - joined, joined)
    texts = [Review("".join(r.text for r in reviews[i : i + joined])) for i in starts]
    return Labelled(texts, [index % 2 for index in range(len(texts))])  # labels cost no time


_RESTAURANTS = _training_part(corpora.RESTAURANTS)
MAIN = {
    "cbsa, hotel": Workload("cbsa", _training_part(corpora.HOTEL)),
    "lcr-rot, restaurants": Workload("lcr_rot", _RESTAURANTS),
    "sentic, sentihood": Workload("sentic", _training_part(corpora.SENTIHOOD), 3752),
}
OTHERS = {
    "lcr-rot, tweets": Workload("lcr_rot", _training_part(corpora.TWITTER), 512),
    "lcr-rot, mams": Workload("lcr_rot", _training_part(corpora.MAMS), 512),
    "cbsa, shopping": Workload("cbsa", _shopping, 4096),
    "cbsa, 1,000 words": Workload(
        "cbsa", lambda: _shopping(80), 32, {"max_length": 1000, "batch_size": 8}
    ),
    "lcr-rot, batch 1": Workload("lcr_rot", _RESTAURANTS, 32, {"batch_size": 1}),
    "cbsa, batch 256": Workload("cbsa", _shopping, 1024, {"batch_size": 256}),
}
# A small file gets small batches, so what is done once a step counts for more.
SMALL = {
    "lcr-rot, 400 rows": Workload("lcr_rot", _RESTAURANTS, 400, {"batch_size": 8}),
    "sentic, 400 rows": Workload(
        "sentic", _training_part(corpora.SENTIHOOD), 400, {"batch_size": 8}
    ),
}


class Work:
    """A workload, read and encoded."""

    def __init__(self, name: str, **settings: Any) -> None:
        workload = (MAIN | OTHERS | SMALL)[name]
        self.model = workload.model
        recipe = PAPERS[workload.model.replace("_", "-")].model
        self.estimator = recipe.but(validation_fraction=0, **workload.settings | settings).make()
        data = workload.corpus()
        self.size = self.estimator.batch_size or default_batch_size(len(data))
        self.estimator.batch_size = self.size
        # Runs of 16 rows, so that a sentence's targets stay together as they do in a whole corpus.
        runs = np.random.default_rng(0).permutation(-(-len(data) // 16))
        order = np.argsort(runs[np.arange(len(data)) // 16], kind="stable")[: workload.rows]
        data = data.take(order)
        e = self.estimator
        read = Reading.learn(data.records, e.record_type, e.max_length, e.cleaner()).read(
            data.records
        )
        data = data.take(row for row, tokens in enumerate(read) if isinstance(tokens, Tokens))
        self.records = data.records
        self.examples, _ = e.prepare(data.records, data.labels)
        self.data, self.labels = self.examples
        self.features, self.featuriser, self.task = e.features_, e.predictor_.featuriser, e.task_
        self.batches = training_batches(self.data.lengths, self.size, np.random.default_rng(0))
        self.prediction_batches = list(prediction_batches(self.data.lengths))
        # As in `fit`, an epoch ends with scoring a ninth as many rows as it trained on.
        self.held = replace(self.data, starts=self.data.starts[::9], lengths=self.data.lengths[::9])
        self.held_batches = [9 * rows for rows in prediction_batches(self.held.lengths)]

    def encode_raw_text(self) -> Encoded:
        return self.featuriser.encode(self.featuriser.reading.read(self.records))

    def table(self) -> np.ndarray:
        """The peers' frozen embedding; for Sentic LSTM, each word with its mean concept vector."""
        if self.model != "sentic":
            return self.data.tables["vectors"]
        words = self.data.tables["vectors"]
        concepts = self.data.tables["concepts"].reshape(len(words), 4, -1)
        counts = concepts.any(axis=2).sum(axis=1, keepdims=True, dtype=np.float32)
        return np.hstack([words, concepts.sum(axis=1) / np.maximum(counts, 1)])

    def peer_inputs(self, texts: np.ndarray, length: int | None = None) -> list[np.ndarray]:
        """Word numbers, padded with 0 to the batch's longest text or to `length`."""
        batch = self.data.batch(texts)
        arrays = [batch.rows] + [batch.target.astype(np.int32)] * (self.model == "sentic")
        if self.model == "lcr_rot":
            arrays = [batch.part(name).rows for name in ("left", "target", "right")]
        if length:
            # The papers pad targets to the longest target, not to the longest text.
            lengths = [length, 20, length] if self.model == "lcr_rot" else [length] * len(arrays)
            pairs = zip(arrays, lengths, strict=True)
            arrays = [np.pad(a, ((0, 0), (0, max(n - a.shape[1], 0)))) for a, n in pairs]
        return arrays

    def operations(self, training: bool) -> float:
        """Floating-point operations in the large products that our formulation cannot avoid."""
        units, width = self.estimator.units, self.table().shape[1]
        gates = (5 if self.model == "sentic" else 4) * units
        attention = {"cbsa": 2 * (2 * units) ** 2, "sentic": 4 * units**2}.get(self.model, 0)
        inputs = map(self.peer_inputs, self.batches if training else self.prediction_batches)
        parts = 3 if self.model == "lcr_rot" else 1
        distinct = sum(len(np.unique(rows)) for arrays in inputs for rows in arrays[:parts])
        by_word = float(self.data.lengths.sum()) * (2 * units * gates + attention)
        by_distinct_word = distinct * 2.0 * width * gates
        return 2 * (3 * by_word + 2 * by_distinct_word if training else by_word + by_distinct_word)
