"""The built-in samples, tiny vectors, and the mark for tests that need a corpus."""

import os
import zlib
from pathlib import Path

import numpy as np
import pytest

from absa_core.readers import Reader, open_table
from absa_core.storage.downloads import manifest
from absa_core.storage.files import read_json, shipped
from absa_core.text import tokenise
from absa_core.text.tokens import Tokens
from cbsa import CBSA
from experiments.evaluation.metrics import Predictions
from experiments.runner.store import pack
from lcr_rot import LCRRot
from sentic import SenticLSTM

TINY = {"units": 8, "epochs": 3, "batch_size": 32, "learning_rate": 0.02}
SAMPLES = {"cbsa": "reviews-zh.csv", "lcr-rot": "targets.csv", "sentic": "aspects.csv"}
KINDS = {"cbsa": CBSA, "lcr-rot": LCRRot, "sentic": SenticLSTM}


def sample_path(model):
    return shipped(f"samples/{SAMPLES[model]}")


def sample(model):
    with open_table(sample_path(model)) as table:
        return Reader(table, KINDS[model].record_type).labelled()


def write_vectors(path, words, size):
    """Each word's vector depends on that word alone."""
    lines = (
        " ".join([word, *map("{:.3f}".format, _random(word).normal(scale=0.5, size=size))])
        for word in sorted(words)
    )
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return str(path)


def _random(word):
    return np.random.default_rng(zlib.crc32(word.encode()))


def check_behaviour(name, model, records):
    """Records are reused while `behaviour` stands, so the numbers must stand too."""
    known, key = read_json(Path(__file__).parent / "behaviour.json"), f"{name} {model.behaviour}"
    found = _numbers(model, records[:3]).ravel()[:6].astype(float).round(5).tolist()
    assert key in known, f'add this line to tests/behaviour.json: "{key}": {found},'
    message = f"the numbers changed: raise {type(model).__name__}.behaviour"
    np.testing.assert_allclose(found, known[key], atol=5e-4, err_msg=message)


def _numbers(model, rows):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    tokens = [Tokens(tokenise(text), text=text) for text in rows]  # for a tagger
    return model.predictor_.scores(model.featuriser.encode(tokens)) / 10


def fake_record(seed, right, test="0", test_texts=None):
    """Of a run whose test rows are `right` or not."""
    rows = np.arange(len(right))
    packed = pack(Predictions(np.ones_like(rows), right.astype(int), rows, [0, 1]))
    split = {"data": {"test": test}, "first_split": {"test": "0"}, "test_texts": test_texts}
    return {"seed": seed, "protocol": "classes", "predictions": packed, **split}


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def needs_corpus(*corpora):
    root = Path(os.environ.get("ABSA_LAB_DATA", "/nowhere"))
    files = [root / name / entry["file"] for name in corpora for entry in manifest()[name]["files"]]
    return pytest.mark.skipif(
        not all(map(Path.exists, files)), reason=f"needs {', '.join(corpora)} in ABSA_LAB_DATA"
    )
