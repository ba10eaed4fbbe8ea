"""The runner: records, resuming, stand-ins, jobs and the cluster."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import TINY, sample_path

from absa_core.errors import UnavailableError
from absa_core.storage.files import read_json
from absa_core.tasks.records import Labelled
from experiments import corpora, papers
from experiments.papers.sentic import MODEL
from experiments.runner import cluster, planning, scheduling
from experiments.runner.executing import execute
from experiments.runner.planning import Plan
from experiments.specification import BASELINES, Claim, Experiment, Paper, Variant
from sentic import SenticLSTM

NAME = "sentic/sentihood"


@pytest.fixture
def small(monkeypatch, tables):
    """Makes one experiment tiny, and puts it on the built-in sample."""

    def change(corpus="SAMPLE_ASPECTS", **settings):
        given = TINY | vars(tables) | settings
        paper = MODEL.but(**{name: value for name, value in given.items() if value is not None})
        variants = {"paper": paper, **BASELINES}
        experiment = replace(
            papers.EXPERIMENTS[NAME],
            corpus=corpus,
            variants=variants,
            inputs={},
            watched=("paper",),
        )
        monkeypatch.setitem(papers.EXPERIMENTS, NAME, experiment)

    change()
    return change


def paper_runs(**options):
    return Plan([NAME], ["paper"], **options).runs()


def test_a_run_is_recorded_reported_and_resumed(absa_lab, small):
    first = absa_lab("reproduce", "--only", NAME, "--jobs", 1)
    assert "67.43" in first.out and "Departures" in first.out
    summary = read_json(Path("runs/summary.json"))
    assert {row["variant"] for row in summary} == {"paper", *BASELINES}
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


def test_a_damaged_model_is_trained_again_and_a_lost_index_is_rebuilt(absa_lab, small):
    command = "reproduce", "--only", NAME, "--variant", "paper", "--jobs", 1
    absa_lab(*command)
    Path("runs/records/current.json").write_text("")
    assert "67.43" in absa_lab("report", "runs").out
    Path("runs/models/sentic-sentihood/weights.safetensors").write_text("cut")
    assert "with 0 already recorded" in absa_lab(*command).err
    assert SenticLSTM.load("runs/models/sentic-sentihood").aspects_[0] == "general"


def test_a_report_never_averages_seeds_of_other_data(absa_lab, small, monkeypatch):
    command = "reproduce", "--only", NAME, "--variant", "majority", "--jobs", 1
    absa_lab(*command, "--seeds", 3)
    split = corpora.SAMPLE_ASPECTS.split(0)
    shorter = replace(split, train=split.train.take(range(99)))
    monkeypatch.setattr(corpora, "SAMPLE_ASPECTS", corpora.Corpus((), lambda seed: shorter))
    absa_lab(*command, "--seeds", 1)
    absa_lab("report", "runs")
    assert {row["runs"] for row in read_json(Path("runs/summary.json"))} == {1}


def test_a_new_paper_needs_only_its_specification(absa_lab, monkeypatch):
    variants = {"paper": BASELINES["tfidf-linear"], "majority": BASELINES["majority"]}
    experiment = Experiment(
        "SAMPLE_TARGETS",
        "classes",
        ("accuracy",),
        variants,
        headline=tuple(variants),
        kept_models={},
    )
    paper = Paper(
        name="new",
        model=Variant("lcr_rot:LCRRot"),
        experiments={"sample": experiment},
        published={"sample": {"paper": {"accuracy": 12.34}}},
        claims=(Claim("words help", "paper", "majority"),),
        claims_on=("sample",),
        claims_by=("accuracy",),
    )
    monkeypatch.setitem(papers.PAPERS, "new", paper)
    monkeypatch.setitem(papers.EXPERIMENTS, "new/sample", experiment)
    absa_lab("reproduce", "--only", "new/sample", "--seeds", 3, "--jobs", 1)
    page = Path("runs/report.html").read_text("utf-8")
    assert "12.34" in page and "words help" in page


def test_workers_end_when_their_parent_is_killed(tmp_path):
    (tmp_path / "slow.py").write_text("""
import os, pathlib, time
class Slow:
    def fit(self, X, y):
        pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(600)
    predict = fit
""")
    code = (
        f"import absa_lab; absa_lab.compare({str(sample_path('cbsa'))!r}, ['slow.py:Slow'], jobs=2)"
    )
    parent = subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path)
    while len(found := list(tmp_path.glob("*.pid"))) < 2 and parent.poll() is None:
        time.sleep(0.1)
    workers = [psutil.Process(int(path.stem)) for path in found]
    parent.kill()
    parent.wait()
    _, left = psutil.wait_procs(workers, timeout=5)
    assert len(workers) == 2 and all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)


def test_whatever_can_change_a_result_changes_its_key(small, monkeypatch, tables, tmp_path):
    keys = [run.key for run in paper_runs(seeds=2)]
    (tmp_path / "v.txt").write_text(
        Path(tables.vectors).read_text("utf-8") + "new" + " 1" * 16, "utf-8"
    )
    small(vectors=None)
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
    finished = scheduling.run_here(runs, tmp_path, jobs=2)
    assert {run.name: record["predictions"] for run, record, _ in finished} == predictions


def test_a_run_that_fails_on_a_worker_sends_back_its_own_error(small):
    (run,) = Plan([NAME], ["majority"]).runs()
    broken = replace(run, plan=replace(run.plan, protocol="unheard-of"))
    with pytest.raises(KeyError, match="unheard-of") as caught:
        cluster._execute_apart(scheduling.parcel_of(broken), {})
    assert "executing.py" in caught.value.__notes__[0]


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
                list, cluster.run_on_cluster(runs, tmp_path, client.scheduler.address)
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
    assert {run.name: record["predictions"] for run, record, _ in finished} == predictions
    (model,) = [folder for *_, folder in finished if folder]
    assert SenticLSTM.load(model).aspects_[0] == "general"
    built = tmp_path.glob("*/unused/*/*")  # the data and vectors came with the tasks
    assert all(path.name.startswith("languages-") for path in built)
