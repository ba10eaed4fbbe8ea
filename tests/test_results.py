"""The committed results, and the docs that quote them."""

import runpy
from pathlib import Path

import pytest

from absa_core.storage.files import read_json
from experiments.papers import EXPERIMENTS
from experiments.report.summary import Results
from experiments.runner.runs import settings_of
from experiments.runner.store import Store

ROOT = Path(__file__).parents[1]
RELEASED = sorted(ROOT.glob("tests/released/format-*/runs"))


@pytest.fixture(scope="module")
def records():
    return Store(ROOT / "results").current()


def test_committed_records_are_of_todays_models_and_settings_or_the_readme_says_so(records):
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    for record in records:
        plan, variant = EXPERIMENTS[record["experiment"]], record["variant"]
        estimator = plan.estimator(variant, {})
        if record["behaviour"] != estimator.behaviour:
            assert f"recorded with version {record['versions']['absa-lab']}" in readme
            estimator = plan.variants[variant].make()  # it had no settings for single corpora
        assert record["settings"].items() <= settings_of(estimator).items()


def test_the_committed_summary_comes_from_the_records(records):
    assert read_json(ROOT / "results/summary.json") == Results(records).summary()


def test_the_tables_in_the_docs_come_from_the_results():
    pages = runpy.run_path(str(ROOT / "scripts/update_docs.py"))["updated_pages"]()
    stale = [page.name for page, text in pages.items() if page.read_text("utf-8") != text]
    assert not stale, "run: make tables"


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.parent.name)
def test_run_records_of_released_formats_still_open(folder):
    expected = read_json(folder / "summary.json")
    assert expected and Results(Store(folder).current()).summary() == expected
