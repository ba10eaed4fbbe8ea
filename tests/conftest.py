"""Tests use the built-in samples, tiny vectors and a cache of their own: no network."""

import csv
import sys
from types import SimpleNamespace

import pytest
import tiny_encoder
from helpers import SAMPLES, TINY, sample, write_vectors
from hypothesis import settings

from absa_core.features.encoders.transformer import Transformer
from absa_core.text import tokenise
from absa_lab import cli
from cbsa import CBSA
from cbsa.cleaning import clean
from cbsa.cw2vec import Cw2vec
from lcr_rot import LCRRot
from sentic import SenticLSTM

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABSA_LAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    texts = [record.text for name in SAMPLES for record in sample(name).records]
    words = {word for text in texts for word in tokenise(text)} | {"unmet"}
    concepts = ["cheap", "safe", "rent", "bus", "long_time", "night", "满意"]
    return SimpleNamespace(
        vectors=write_vectors(folder / "vectors.txt", words, 16),
        concepts=write_vectors(folder / "concepts.txt", concepts, 4),
    )


@pytest.fixture(scope="session")
def stroke_vectors():
    sentences = [clean(record.text) for record in sample("cbsa").records]
    return Cw2vec(size=16, min_count=1, epochs=20).train(sentences)


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    texts = [record.text for name in SAMPLES for record in sample(name).records]
    texts.append("The soup was lovely, but the waiter was rude, I felt")
    words = {word for text in texts for word in tokenise(text)}
    pieces = {piece for word in words for piece in ([word] if word.isascii() else word)}
    return tiny_encoder.write_encoder(tmp_path_factory.mktemp("encoder"), pieces)


@pytest.fixture
def computed(monkeypatch):
    """Every window that goes through an encoder's layers."""
    windows, states = [], Transformer.states
    monkeypatch.setattr(
        Transformer, "states", lambda self, new: windows.extend(new) or states(self, new)
    )
    return windows


@pytest.fixture(scope="session")
def fitted(tables, stroke_vectors):
    """One small model of each kind, with unusual settings. Do not change them."""
    estimators = {
        "cbsa": CBSA(**TINY, vectors=stroke_vectors, heads=2, c=1, k=3, max_length=60),
        "lcr-rot": LCRRot(**TINY, vectors=tables.vectors, hops=2),
        "sentic": SenticLSTM(**TINY, **vars(tables), attention_units=5),
    }
    return {
        name: e.fit(sample(name).records, sample(name).labels) for name, e in estimators.items()
    }


@pytest.fixture(scope="session")
def saved(fitted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, estimator in fitted.items():
        estimator.save(folder / name)
    return {name: folder / name for name in fitted}


@pytest.fixture
def absa_lab(monkeypatch, capsys, tmp_path):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["absa-lab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        out, err = capsys.readouterr()
        code = stopped.value.code
        assert bool(code) == fails, (code, err)
        return SimpleNamespace(
            out=out,
            err=err + (code if isinstance(code, str) else ""),
            rows=list(csv.DictReader(out.splitlines(keepends=True))),
        )

    return run
