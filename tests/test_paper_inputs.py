"""GloVe and ConceptNet, and what serves when they cannot be had."""

import gzip
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import needs_corpus

from absa_core.errors import InputError, UnavailableError
from absa_core.features import downloaded, sources, vector_source
from absa_core.features.glove import glove_source, murmur_hash
from absa_core.storage.downloads import corpus_checksums, corpus_file
from absa_core.storage.files import cache_folder
from experiments.papers import PAPERS
from experiments.runner.planning import Plan
from experiments.specification import MANY_SEEDS
from sentic.conceptnet import conceptnet_source, read_matrix

WHEEL = cache_folder() / "glove" / next(iter(corpus_checksums("glove")))  # the user's own cache
STANFORDS = Path(os.environ.get("ABSA_LAB_DATA", ""), "glove/glove.840B.300d.subset.txt.gz")


def test_words_are_hashed_as_in_spacy():
    assert murmur_hash(b"coffee") == 3197928453018144401  # the example in spaCy's manual


@pytest.mark.skipif(
    not (WHEEL.exists() and STANFORDS.exists()),
    reason="needs GloVe in the cache, and part of Stanford's file in ABSA_LAB_DATA",
)
def test_spacys_table_is_glove_840b(monkeypatch):
    monkeypatch.setenv("ABSA_LAB_DATA", str(WHEEL.parents[1]))
    ours = vector_source("glove", "en").load([])
    with gzip.open(STANFORDS, "rt", encoding="utf-8") as lines:
        theirs = {word: row for word, *row in map(str.split, lines) if word in ours.row_of}
    errors = abs(ours.lookup(list(theirs)) - np.array(list(theirs.values()), float)).max(axis=1)
    assert len(theirs) > 6800 and np.mean(errors < 2e-3) > 0.99  # ours are 16-bit numbers


@needs_corpus("conceptnet")
def test_conceptnet_is_read_whole_and_related_concepts_lie_close():
    concepts, matrix = read_matrix(corpus_file("conceptnet", "conceptnet_en.gz"))
    assert (len(concepts), matrix.shape[1], matrix.nnz) == (22_144, 115_821, 450_404)
    price, cost, pizza, salad = (
        conceptnet_source("en").load([]).lookup(["price", "cost", "pizza", "salad"])
    )
    assert len(price) == 100 and min(price @ cost, pizza @ salad) > 3 * abs(price @ pizza)


def test_conceptnets_pickle_can_name_no_other_code(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(pickle.dumps(os.getcwd, protocol=2)))
    with pytest.raises(InputError, match="getcwd, which is refused"):
        read_matrix(tmp_path / "a.gz")


@needs_corpus("sentihood")
def test_without_its_downloads_a_paper_runs_on_the_default_inputs(monkeypatch, tables):
    def missing(corpus, name):
        raise UnavailableError(f"Save {name}")

    monkeypatch.setattr(downloaded, "corpus_file", missing)
    monkeypatch.setattr(downloaded, "built_folder", lambda name: Path("/nowhere"))
    monkeypatch.setattr(sources, "_default_source", lambda _: vector_source(tables.vectors, "en"))
    glove_source.cache_clear()
    conceptnet_source.cache_clear()
    plan = Plan(["sentic/sentihood"], ["paper"])
    (run,) = plan.runs()
    assert [table["name"] for table in run.setup["tables"].values()] == [
        "vectors.txt",
        "SenticNet 6",
    ]
    assert run.experiment == "sentic/sentihood" and len(plan.missing) == 2
    with pytest.raises(UnavailableError):
        Plan(["sentic/sentihood"], ["paper"], strict=True).runs()


def test_the_papers_inputs_go_only_to_variants_that_name_none():
    plan = PAPERS["sentic"].experiments["sentihood"]
    found = {name: plan.estimator(name, plan.inputs) for name in plan.variants}
    names = ("paper", "token-table", "senticnet")
    assert [(found[name].vectors, found[name].concepts) for name in names] == [
        ("glove", "conceptnet"),
        ("static", "conceptnet"),
        ("glove", "senticnet"),
    ]
    assert (
        PAPERS["sentic"].experiments["sentihood-4"].estimator("best", plan.inputs).vectors
        == "static"
    )


def test_both_sides_of_every_claim_get_the_same_many_seeds():
    seeds = {
        paper.seeds(corpus, variant)
        for paper in PAPERS.values()
        for claim in paper.claims
        for corpus in paper.claims_on
        for variant in (claim.better, claim.worse)
    }
    assert seeds == {MANY_SEEDS}
