"""Carries out one run. It needs nothing but the run itself, so it can be on any machine."""

import gc
import platform
import time
import warnings
from contextlib import nullcontext
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from sklearn.base import clone

from absa_core.errors import DataWarning, InputError, naming
from absa_core.features.encoders.cache import storing_features
from absa_core.ownership import blaming_users_code
from experiments.evaluation import opinions
from experiments.evaluation.metrics import PROTOCOLS, Predictions
from experiments.runner.runs import Run, tables_of
from experiments.runner.store import FORMAT, pack

_LIBRARIES = "absa-lab tensorflow tensorflow-cpu keras onnxruntime numpy scikit-learn numba rjieba"


def execute(run: Run, model_folder: Path | None = None) -> dict[str, Any]:
    """Trains, scores on the test set and returns the record."""
    gc.collect()  # the last run's model and graphs refer to each other
    start = time.perf_counter()
    if tables_of(run.estimator, run.language) != run.setup["tables"]:
        raise InputError(f"{run.name}: its vectors changed after the run was planned; start again")
    estimator, split = clone(run.estimator), run.split
    groups, protocol = split.test_groups(), PROTOCOLS[run.plan.protocol]
    is_watched, is_public = run.variant in run.plan.watched, bool(run.setup["files"])

    def predict() -> Predictions:
        if split.tagging:
            return opinions.predictions(estimator, split.test, groups)
        probabilities = estimator.predict_proba(split.test.records)
        return Predictions.of(estimator.task_, probabilities, split.test.labels, groups)

    # Only to report what choosing the epoch on test data would add. Training never sees it.
    test_by_epoch: list[dict[str, float]] = []

    def watch(_: Any) -> None:
        if is_watched:
            test_by_epoch.append(protocol(predict()))

    with (
        warnings.catch_warnings(record=True) as caught,
        storing_features() if is_public else nullcontext(),
        naming(run.name),
        blaming_users_code(),
    ):
        warnings.simplefilter("always", DataWarning)
        validation = split.validation and (split.validation.records, split.validation.labels)
        estimator.fit(
            split.train.records, split.train.labels, validation_data=validation, on_epoch=watch
        )
        if split.tagging:
            estimator.fit_tagger(*split.tagging)
        predictions = predict()
    notes = [str(w.message) for w in caught if w.category is DataWarning]
    if run.keeps_model:
        notes += estimator.describe_input(split.train.records + split.test.records)
    if model_folder:
        estimator.save(model_folder)
    return {
        "format": FORMAT,
        "experiment": run.experiment,
        "variant": run.variant,
        "seed": run.seed,
        "key": run.key,
        **run.setup,
        "data": split.checksums,
        "rows": {"train": len(split.train), "test": len(split.test)},
        "notes": list(dict.fromkeys(split.notes + notes)),
        "metrics": list(run.plan.metrics),
        "predictions": pack(predictions),
        "test_texts": split.text_numbers,
        "history": getattr(estimator, "history_", []),
        "best_epoch": getattr(estimator, "best_epoch_", None),
        "test_by_epoch": test_by_epoch,
        "examples": [
            explanation.as_dict()
            for explanation in (estimator.explain(run.plan.examples) if run.keeps_model else [])
        ],
        "seconds": time.perf_counter() - start,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **_versions()},
    }


def _versions() -> dict[str, str]:
    return {n: found.version for n in _LIBRARIES.split() for found in distributions(name=n)}
