"""What an encoder costs: from training rows to test predictions, with no features in the cache."""

import os
import tempfile
import time
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import DataWarning
from absa_core.features.encoders.checkpoint import find_checkpoint
from absa_core.progress import console
from absa_core.storage.files import cache_folder
from experiments import corpora
from experiments.bench.timing import megabytes, own_process
from experiments.bench.transformers_peer import fine_tuned_labels, has_bfloat16
from experiments.evaluation.statistics import scores_of
from experiments.papers import EXPERIMENTS
from experiments.report.grid import Grid
from experiments.report.names import metric_name
from experiments.runner.executing import execute
from experiments.runner.runs import runs_of

FINE_TUNED, RESTAURANTS = "fine-tuned", "lcr-rot/restaurants"
PEER = "base-encoder"  # the variant whose encoder is fine-tuned
CONTENDERS = [
    *product(["cbsa/hotel-dedup", "sentic/sentihood-4"], ["paper", "best"]),
    *product([RESTAURANTS], ["tfidf-linear", "paper", "fast-encoder", PEER, "best", FINE_TUNED]),
]


def measure() -> list[dict[str, Any]]:
    results = []
    for contender in CONTENDERS:
        with tempfile.TemporaryDirectory() as scratch, own_process() as process:
            results.append(process.submit(_run, *contender, scratch).result())
        console.print("{experiment} {variant}: {seconds:.0f} s".format(**results[-1]))
    return results


def _run(name: str, variant: str, scratch: str) -> dict[str, Any]:
    experiment = EXPERIMENTS[name]
    corpus = corpora.named(experiment.corpus)
    split = corpus.split(0)
    estimator = experiment.variants[PEER if variant == FINE_TUNED else variant].make()
    encoder = getattr(estimator, "encoder", None)
    if checkpoint := encoder and find_checkpoint(encoder, corpus.language):
        checkpoint.fetch()
    static = experiment.variants["paper"].make()
    for source in () if variant == FINE_TUNED else static.sources(corpus.language).values():
        source.load([])  # downloads, and vectors that are trained once, are not timed
    (cache_folder() / "built").mkdir(parents=True, exist_ok=True)
    Path(scratch, "built").symlink_to(cache_folder() / "built")
    os.environ["ABSA_LAB_CACHE"] = scratch

    warnings.simplefilter("ignore", DataWarning)  # the run records have them
    start = time.perf_counter()
    if checkpoint and variant == FINE_TUNED:
        labels = fine_tuned_labels(checkpoint.folder, split.train, split.test)
        right = np.array(labels) == split.test.labels
        score = 100 * float(right.mean())
    else:
        plan = replace(experiment, kept_models={}, watched=())
        (run,) = runs_of(name, plan, corpus, variant, estimator, seeds=1)
        score = scores_of(execute(run))[experiment.metrics[0]]
    return {
        "experiment": name,
        "variant": variant,
        "encoder": checkpoint and checkpoint.name,
        "precision": "bfloat16" if has_bfloat16() else "float32",
        "rows": len(split.train),
        "score": score,
        "seconds": time.perf_counter() - start,
        "megabytes": megabytes(),
    }


def table(results: list[dict[str, Any]]) -> Grid:
    rows = [
        [
            r["experiment"],
            r["variant"],
            r["encoder"] or "",
            metric_name(EXPERIMENTS[r["experiment"]].metrics[0]),
            f"{r['score']:.2f}",
            f"{r['seconds']:,.0f}",
            f"{r['megabytes']:,.0f}",
        ]
        for r in results
    ]
    header = ["experiment", "variant", "encoder", "metric", "seed 0", "seconds", "peak MB"]
    note = (
        "One run each, from the training rows to the test predictions, with loading, compiling and "
        f"features included. Fine-tuning ran in {results[0]['precision']}."
    )
    return Grid("Accuracy against time", header, rows, [note])
