"""Scores settings on validation data, and appends each trial to results/tuning.jsonl.

    python scripts/tune.py lcr-rot/laptops,lcr-rot/twitter paper "" "learning_rate=0.005 seed=1"

No test set is scored. Every hotel review is some seed's test row, so CBSA is tuned on the other
labelled hotel reviews of the shopping corpus.
"""

import json
import sys
import time
from ast import literal_eval
from contextlib import suppress
from pathlib import Path
from typing import Any

from absa_core.readers.chinese_reviews import shopping_reviews
from absa_core.tasks.kinds import task_for
from absa_core.tasks.records import Labelled, Review
from absa_core.tasks.splits import hold_out
from experiments import corpora
from experiments.evaluation.metrics import PROTOCOLS, Predictions
from experiments.papers import EXPERIMENTS
from experiments.runner.runs import settings_of, tables_of
from lcr_rot.distractors import with_distractors

LOG = Path(__file__).parents[1] / "results" / "tuning.jsonl"
HELD_OUT = 0.25  # a tenth would be too few rows to tell settings apart


def tuning_data(corpus: corpora.Corpus, seed: int) -> tuple[Labelled, Labelled]:
    if corpus.language == "zh":
        hotels = [review for review in shopping_reviews() if review.category == "酒店"]
        data = Labelled([Review(r.text) for r in hotels], [r.label for r in hotels])
    else:
        split = corpus.split(seed)
        if split.validation:
            return split.train, split.validation
        data = split.train
    kept, held = hold_out(data, task_for(type(data.records[0])), HELD_OUT, seed)
    return data.take(kept), data.take(held)


def with_rewritings(held: Labelled) -> tuple[Labelled, list[int]]:
    """Each row, and in its group a copy with clauses from other held-out rows."""
    copies = with_distractors(held, 1, "en")
    both = Labelled(held.records + copies.records, held.labels + copies.labels)
    return both, [hash(record.text[: record.end]) for record in both.records]


def trial(name: str, variant: str, changes: dict[str, Any]) -> dict[str, Any]:
    experiment, seed = EXPERIMENTS[name], changes.pop("seed", 0)
    corpus = corpora.named(experiment.corpus)
    estimator = experiment.estimator(variant, experiment.inputs).set_params(**changes)
    if "seed" in estimator.get_params():
        estimator.set_params(seed=seed)
    train, held = tuning_data(corpus, seed)
    groups: list[Any] = [record.text for record in held.records]
    if experiment.protocol == "robustness":  # ARTS has no validation part, so we make a likeness
        held, groups = with_rewritings(held)
    start = time.perf_counter()
    estimator.fit(train.records, train.labels, validation_data=(held.records, held.labels))
    probabilities = estimator.predict_proba(held.records)
    predictions = Predictions.of(estimator.task_, probabilities, held.labels, groups)
    scores = PROTOCOLS[experiment.protocol](predictions)
    tables = tables_of(estimator, corpus.language)
    history = getattr(estimator, "history_", [])
    return {
        "experiment": name,
        "variant": variant,
        "seed": seed,
        "changes": changes,
        "validation": {metric: round(scores[metric], 2) for metric in experiment.metrics},
        "lowest_loss": min((round(e["validation_loss"], 4) for e in history), default=None),
        "epochs": [getattr(estimator, "best_epoch_", None), len(history)],
        "seconds": round(time.perf_counter() - start),
        "by_epoch": [[round(e[f"validation_{n}"], 4) for n in ("score", "loss")] for e in history],
        "settings": settings_of(estimator),
        "tables": [table["name"] for table in tables.values()],
    }


def parse(text: str) -> dict[str, Any]:
    changes = dict(pair.split("=", 1) for pair in text.split())
    for name, value in changes.items():
        with suppress(ValueError, SyntaxError):  # anything else is a name
            changes[name] = literal_eval(value)
    return changes


if __name__ == "__main__":
    names, variant, *trials = sys.argv[1:]
    for text in trials:
        for name in names.split(","):
            result = trial(name, variant, parse(text))
            with LOG.open("a", encoding="utf-8") as log:
                print(json.dumps(result), file=log)
            print(*list(result.values())[:9], flush=True)
