"""train, predict, evaluate and explain."""

import csv
import datetime
import json
import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from helpers import KINDS, sample, sample_path, write

from absa_core.storage.drafts import claim
from absa_lab.commands import predict
from lcr_rot import LCRRot

pytestmark = pytest.mark.filterwarnings("always::absa_core.errors.DataWarning")


@pytest.fixture(autouse=True)
def loaded_once(fitted, monkeypatch):
    """Loading has tests of its own, and tracing each model again would take a minute in all."""
    for name, kind in KINDS.items():
        monkeypatch.setattr(kind, "load", lambda folder, name=name: fitted[name])


def test_help_and_bad_options_import_nothing_slow():
    code = """
import sys
from absa_lab import cli
bad = ["train cbsa x --out y --units 0", "reproduce --only x", "predict m --out a.doc"]
for words in ["--help", *bad]:
    sys.argv = ["absa-lab", *words.split()]
    try:
        cli.main()
    except SystemExit as stop:
        assert bool(stop.code) == (words != "--help")
assert not {"tensorflow", "sklearn", "numpy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_train_reports_its_data_and_its_baselines(absa_lab, tables):
    lines = sample_path("lcr-rot").read_text("utf-8").replace("text,", "review,", 1).splitlines()
    file = write("a.csv", "\n".join([*lines, lines[1], "no such thing here,tea,Positive"]))
    options = ["--vectors", tables.vectors, "--units", 4, "--epochs", 2, "--patience", 0]
    result = absa_lab("train", "lcr-rot", file, "--out", "m", "--text-column", "review", *options)
    assert "a.csv, row 402: target not found" in result.err
    for expected in (
        "neutral 80",
        "1 rows repeat",
        "majority",
        "LOST to the tfidf-linear",
        "epoch 2",
    ):
        assert expected in result.out
    assert json.loads(Path("m/model.json").read_text())["settings"]["units"] == 4
    assert "already exists" in absa_lab("train", "lcr-rot", file, "--out", "m", fails=True).err


def test_predict_keeps_every_row_and_column_in_order(absa_lab, saved, monkeypatch):
    monkeypatch.setattr("absa_lab.commands.finding.ROWS_AT_ONCE", 2)
    file = write(
        "a.csv",
        "id,text,target,status\n007,good tea,tea,a\nNA,tea or tea,tea,b\n3,the steak,tea,c\n"
        "4,,tea,d\n5,bad, bad tea,tea,e\n6,good tea,tea,f\n",
    )
    rows = absa_lab("predict", saved["lcr-rot"], file).rows
    assert list(rows[0]) == [
        *("id", "text", "target", "status"),
        *("prediction", "p_negative", "p_neutral", "p_positive", "model_status"),
    ]
    assert [row["id"] for row in rows] == ["007", "NA", "3", "4", "5", "6"]
    causes = [row["model_status"].split(":")[0] for row in rows]
    assert causes == [
        "ok",
        "ambiguous target",
        "target not found in the text",
        "empty text",
        "bad row",
        "ok",
    ]
    assert [bool(row["prediction"] or row["p_neutral"]) for row in rows] == [
        c == "ok" for c in causes
    ]
    (alone,) = absa_lab("predict", saved["lcr-rot"], "--text", "good tea", "--target", "tea").rows
    assert float(alone["p_neutral"]) == pytest.approx(float(rows[5]["p_neutral"]), abs=1e-5)


def test_users_text_stays_text_in_spreadsheets_and_pages(absa_lab, saved):
    file = write("a.csv", 'id,text\n007,=1+1\n-5,"<svg onload=alert(1)>房间很好"\n')
    for out in ("out.csv", "out.xlsx", "out.jsonl"):
        absa_lab("predict", saved["cbsa"], file, "--out", out)
    rows = list(csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1][:2] == ["007", "'=1+1"] and rows[2][0] == "-5"
    cells = openpyxl.load_workbook("out.xlsx").active[2][:2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("007", "s"), ("=1+1", "s")]
    assert json.loads(Path("out.jsonl").read_text("utf-8").splitlines()[0])["text"] == "=1+1"
    absa_lab("explain", saved["cbsa"], file, "--out", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert "&lt;svg onload" in page and "<svg" not in page and "head 2" in page


def test_numbers_and_dates_keep_their_type(absa_lab, saved):
    book, row = openpyxl.Workbook(), ["很好", -12.5, datetime.datetime(2020, 5, 1), "007"]
    book.active.append(["text", "price", "day", "id"])
    book.active.append(row)
    book.save("a.xlsx")
    absa_lab("predict", saved["cbsa"], "a.xlsx", "--out", "b.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("b.xlsx").active[2][:4]] == row
    given = {"text": "很好", "id": 7, "tags": ["a"]}
    absa_lab("predict", saved["cbsa"], write("a.jsonl", json.dumps(given)), "--out", "b.jsonl")
    assert json.loads(Path("b.jsonl").read_text("utf-8")).items() >= given.items()


def test_a_list_of_targets_is_found_and_summarised(absa_lab, saved):
    terms = write("terms.txt", "battery\nBattery life\nscreen\n")
    file = write("a.txt", "Great battery life, dim screen, tiny screen\nNothing to see\n")
    result = absa_lab("predict", saved["lcr-rot"], file, "--targets", terms)
    assert [row["found_target"] for row in result.rows] == ["Battery life", "screen", "screen", ""]
    assert "no listed target" in result.rows[3]["status"] and "\nscreen: " in result.err
    assert len(absa_lab("predict", saved["sentic"], file, "--targets", terms).rows) == 3
    assert "--targets" in absa_lab("predict", saved["lcr-rot"], file, fails=True).err


def test_a_row_can_ask_about_one_aspect(absa_lab, saved):
    file = write(
        "a.csv", "text,target,aspect\nAshby is cheap,Ashby,Price\nAshby is cheap,Ashby,view\n"
    )
    asked, unknown = absa_lab("predict", saved["sentic"], file).rows
    assert asked["prediction"] == max(
        ("none", "negative", "positive"), key=lambda c: float(asked[f"p_price_{c}"])
    )
    assert unknown["status"].startswith("unknown aspect")


@pytest.mark.parametrize("name", KINDS)
def test_evaluate_and_explain(absa_lab, fitted, saved, name):
    data = sample(name)
    result = absa_lab("evaluate", saved[name], sample_path(name), "--json")
    figures = json.loads(result.out)
    assert figures["rows_seen_in_training"] == len(data) and "also in training" in result.err
    if name != "sentic":
        assert figures["accuracy"] == pytest.approx(
            100 * fitted[name].score(data.records, data.labels)
        )
    supports = [figures["per_class"][label]["support"] for label in figures["classes"]]
    assert supports == list(map(sum, figures["confusion_matrix"]))
    assert "Confusion matrix" in absa_lab("evaluate", saved[name], sample_path(name)).out
    absa_lab("explain", saved[name], sample_path(name), "--out", "page.html", "--limit", 9)
    assert Path("page.html").read_text("utf-8").count('class="card"') == 9


def test_evaluate_gives_the_accuracy_on_mixed_sentences_where_there_are_any(absa_lab, saved):
    mixed = "tasty soup but rude staff"
    rows = f"text,target,label\nnice pasta,pasta,positive\n{mixed},soup,positive\n"
    plain = absa_lab("evaluate", saved["lcr-rot"], write("a.csv", rows), "--json")
    assert "mixed" not in plain.out
    file = write("b.csv", f"{rows}{mixed},staff,negative\n")
    figures = json.loads(absa_lab("evaluate", saved["lcr-rot"], file, "--json").out)
    right = [
        r["prediction"] == r["label"] for r in absa_lab("predict", saved["lcr-rot"], file).rows
    ]
    assert (figures["mixed_rows"], figures["mixed_accuracy"]) == (2, 50 * sum(right[1:]))


def test_output_never_replaces_the_input_or_is_left_half_written(absa_lab, saved):
    file = write("a.csv", "text\n很好\n" + "x" * 4_000_000)
    assert (
        "also the input"
        in absa_lab("predict", saved["cbsa"], file, "--out", file, "--overwrite", fails=True).err
    )
    file = write("b.csv", "text\n" + "很好\n" * 50 + "x" * 4_000_000)
    write("old.csv", "mine")
    assert (
        "already exists"
        in absa_lab("predict", saved["cbsa"], file, "--out", "old.csv", fails=True).err
    )
    assert (
        "line 52"
        in absa_lab(
            "predict", saved["cbsa"], file, "--out", "old.csv", "--overwrite", fails=True
        ).err
    )
    assert Path("old.csv").read_text() == "mine" and len(list(Path().iterdir())) == 3


def test_evaluate_refuses_other_names_for_the_labels_and_takes_a_mapping(absa_lab, saved):
    text = sample_path("cbsa").read_text("utf-8")
    file = write("a.csv", text.replace("negative", "0").replace("positive", "1"))
    refused = absa_lab("evaluate", saved["cbsa"], file, fails=True).err
    assert "a.csv: its classes 0, 1 are not among" in refused and "--map" in refused
    mapped = absa_lab("evaluate", saved["cbsa"], file, "--map", "0=negative", "1=positive")
    assert mapped.out == absa_lab("evaluate", saved["cbsa"], sample_path("cbsa")).out


def test_a_long_review_is_written_once_however_many_targets_it_has(absa_lab, saved):
    review = "The tea was good. " * 2000
    files = write("a.txt", review), "--targets", write("terms.txt", "tea\n")
    result = absa_lab("predict", saved["lcr-rot"], *files)
    assert [row["text"] for row in result.rows] == [review] + [predict.AS_ABOVE] * 1999
    assert result.rows[-1]["found_start"] == str(review.rindex("tea"))


@pytest.mark.parametrize(
    "command",
    [
        "predict m --text 好 --out out.csv",
        "explain m --text 好 --out out.html",
        "train cbsa a.csv --out out",
    ],
)
def test_a_second_command_is_kept_from_the_same_output(absa_lab, command):
    with claim(Path(command.split()[-1])):
        second = subprocess.run(
            [sys.executable, "-c", "from absa_lab.cli import main; main()", *command.split()],
            capture_output=True,
            text=True,
        )
    assert second.returncode and "is being written by another command" in second.stderr


def test_stopping_the_tagger_keeps_the_classifier(absa_lab, tables, monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(LCRRot, "fit_tagger", stop)
    options = "--vectors", tables.vectors, "--units", 4, "--epochs", 1, "--tagger"
    result = absa_lab(
        "train", "lcr-rot", sample_path("lcr-rot"), "--out", "m", *options, fails=True
    )
    assert "m holds the classifier" in result.err
    assert json.loads(Path("m/model.json").read_text())["best_epoch"] == 1


def test_training_in_a_new_process_shows_none_of_tensorflows_logs(tables, tmp_path):
    options = [
        "--out",
        tmp_path / "m",
        "--vectors",
        tables.vectors,
        "--units",
        "4",
        "--epochs",
        "1",
    ]
    command = [sys.executable, "-c", "from absa_lab.cli import main; main()", "train", "lcr-rot"]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    done = subprocess.run(
        [*command, sample_path("lcr-rot"), *options], env=plain, capture_output=True
    )
    assert not done.returncode and b".cc:" not in done.stderr
