"""The runner: records, resuming, stand-ins, jobs and the cluster."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY

from absa_core.errors import UnavailableError
from absa_core.storage.files import read_json
from absa_core.tasks.records import Labelled
from experiments import catalog, planning, scheduling
from experiments.runner.executing import execute
from experiments.runner.planning import Plan
from experiments.runner.store import Store
from sentic import SenticLSTM

NAME = "sentic/sentihood"


@pytest.fixture
def small(monkeypatch, tables):
    """Makes one experiment tiny, and puts it on the built-in sample."""

    def change(corpus="SAMPLE_ASPECTS", **settings):
        paper = catalog.SENTIC.but(**TINY | vars(tables) | settings)
        variants = {"paper": paper, **catalog.BASELINES}
        experiment = replace(catalog.EXPERIMENTS[NAME], corpus=corpus, variants=variants)
        monkeypatch.setitem(catalog.EXPERIMENTS, NAME, experiment)

    change()
    return change


def paper_runs(**options):
    return Plan([NAME], ["paper"], **options).runs()


def test_a_run_is_recorded_reported_and_resumed(absa_lab, small):
    first = absa_lab("reproduce", "--only", NAME, "--jobs", 1)
    assert "67.43" in first.out and "Departures" in first.out
    summary = read_json(Path("runs/summary.json"))
    assert {row["variant"] for row in summary} == set(catalog.HEADLINE)
    assert list(summary[0]) == [
        "experiment",
        "variant",
        "metric",
        "mean",
        "std",
        "runs",
        "published",
    ]
    assert SenticLSTM.load("runs/models/sentic-sentihood").aspects_[0] == "general"

    (record,) = Path("runs/records").glob("*/paper-*/*.json")
    assert "Ashby" not in record.read_text() and "get a concept" in record.read_text()
    next(Path("runs/records").glob("*/majority-*/*.json")).write_text('{"cut')
    assert (
        "Runs: 3, with 2 already recorded" in absa_lab("reproduce", "--only", NAME, "--jobs", 1).err
    )
    Path("runs/report.html").unlink()
    absa_lab("report", "runs")
    assert read_json(Path("runs/summary.json")) == summary and Path("runs/report.html").exists()
    dry = absa_lab(
        "reproduce", "--only", NAME, "--variant", "paper", "majority", "--seeds", 2, "--dry-run"
    )
    assert "Runs: 4, with 2 already recorded" in dry.err


def test_whatever_can_change_a_result_changes_its_key(small, monkeypatch, tables, tmp_path):
    keys = [run.key for run in paper_runs(seeds=2)]
    (tmp_path / "v.txt").write_text(
        Path(tables.vectors).read_text("utf-8") + "new" + " 1" * 16, "utf-8"
    )
    small(vectors="auto")
    keys.append(paper_runs(vectors=str(tmp_path / "v.txt"))[0].key)
    small()
    (run,) = paper_runs()
    assert run.key == keys[0]
    keys.append(replace(run, split=replace(run.split, train=run.split.train.take(range(50)))).key)
    small(dropout=0.1)
    keys.append(paper_runs()[0].key)
    monkeypatch.setattr(SenticLSTM, "behaviour", -1)
    keys.append(paper_runs()[0].key)
    assert len(set(keys)) == 6


def test_shuffled_test_labels_change_neither_the_epoch_nor_the_weights(small, tmp_path):
    (run,) = paper_runs()
    test = run.split.test
    shuffled = Labelled(test.records, list(np.random.default_rng(0).permutation(test.labels)))
    one = execute(run, tmp_path / "one")
    other = execute(replace(run, split=replace(run.split, test=shuffled)), tmp_path / "other")
    assert (
        one["best_epoch"] == other["best_epoch"] and one["test_by_epoch"] != other["test_by_epoch"]
    )
    assert len({(tmp_path / n / "weights.safetensors").read_bytes() for n in ("one", "other")}) == 1


def test_a_missing_corpus_gives_a_named_stand_in_or_with_strict_an_error(
    absa_lab, small, monkeypatch
):
    def missing(corpus):
        raise UnavailableError("Save the corpus as this file")

    monkeypatch.setattr(planning, "require_corpus", missing)
    small(corpus="SENTIHOOD")
    command = ["reproduce", "--only", NAME, "sentic/semeval2015", "--variant", "majority"]
    result = absa_lab(*command)
    assert "Save the corpus as this file" in result.err and "model-labelled" in result.out
    rows = read_json(Path("runs/summary.json"))
    assert {(row["experiment"], row["published"]) for row in rows} == {("sentic/stand-in", None)}
    assert "Save the corpus" in absa_lab(*command, "--strict", fails=True).err


@pytest.fixture
def expected(small):
    """Runs, and the predictions that they give in this process."""
    runs = Plan([NAME], ["paper", "tfidf-linear"], seeds=2).runs()
    return runs, {run.name: execute(run)["predictions"] for run in runs}


def test_results_do_not_depend_on_jobs(expected, tmp_path):
    runs, predictions = expected
    finished = scheduling.run_here(runs, Store(tmp_path), jobs=2)
    assert {run.name: record["predictions"] for run, record in finished} == predictions


def test_a_cluster_that_loses_a_worker_loses_no_run(expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    runs, predictions = expected
    local = ["--host", "127.0.0.1", "--no-dashboard"]

    def dask(folder, *words):
        (tmp_path / folder).mkdir()
        command = [
            sys.executable,
            "-m",
            "dask",
            *words,
            *local,
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        environment = os.environ | {"ABSA_LAB_CACHE": str(tmp_path / folder / "unused")}
        return subprocess.Popen(
            command, cwd=tmp_path / folder, env=environment, stderr=subprocess.DEVNULL
        )

    file = tmp_path / "scheduler.json"
    processes = {
        "scheduler": dask("scheduler", "scheduler", "--port", "0", "--scheduler-file", file)
    }
    try:
        for name in ("a", "b"):
            options = ["--scheduler-file", file, "--name", name, "--nthreads", "1", "--no-nanny"]
            processes[name] = dask(name, "worker", *options)
        with distributed.Client(scheduler_file=str(file)) as client, ThreadPoolExecutor() as pool:
            client.wait_for_workers(2, timeout=60)
            work = pool.submit(
                list, scheduling.run_on_cluster(runs, Store(tmp_path), client.scheduler.address)
            )
            busy = []
            while not busy and not work.done():
                time.sleep(0.1)
                busy = [
                    w
                    for w, keys in client.processing().items()
                    if any("execute" in k for k in keys)
                ]
            processes[client.scheduler_info()["workers"][busy[0]]["name"]].kill()
            finished = work.result(timeout=120)
    finally:
        for process in processes.values():
            process.kill()
            process.wait()
    assert len(finished) == len(runs)
    assert {run.name: record["predictions"] for run, record in finished} == predictions
    assert (tmp_path / "models/sentic-sentihood/model.json").exists()
    assert not list(tmp_path.glob("*/unused"))  # the vectors came with the tasks
