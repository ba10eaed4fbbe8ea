"""Prediction through ONNX Runtime, and `absa-lab export`."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import KINDS, TINY, sample
from numpy.testing import assert_allclose

from absa_core.errors import InputError
from absa_core.serving.runtime import open_session
from absa_core.storage.files import file_checksum, read_json
from absa_lab import load
from absa_lab.feed import Feed

ROWS = {
    "cbsa": ["好", "房间很干净，但是早餐不好。" * 9],
    "lcr-rot": [["soup", "soup"], ["the soup was cold, " * 9 + "but I love the bus", "bus"]],
    "sentic": [["Ashby", "Ashby"], ["rents are cheap in Ashby, but Ashby is not safe", "Ashby"]],
}
# Importing one of these then fails. They are slow to import, and an export does not ask for them.
WITHOUT = (
    "import sys; sys.modules |= dict.fromkeys('tensorflow keras sklearn scipy onnx'.split())\n"
)
SERVE = """
sys.path.insert(0, "code")
import json, onnxruntime, absa_lab.feed
feed = absa_lab.feed.Feed(".")
session = onnxruntime.InferenceSession("model.onnx")
assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == feed.labels
assert "served" in absa_lab.__file__
(found,) = session.run(None, feed.inputs(json.loads(sys.argv[1])))
print(json.dumps(found.tolist()))
"""


def python(code, *arguments, folder=None):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert not done.returncode, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *(("cbsa", {"pattern": p}) for p in ("sparse", "per-head", "local", "strided", "dense")),
        *(("lcr-rot", {"rotation": r}) for r in ("full", "reversed", "contexts-only", "none")),
        *(("sentic", {"knowledge": k}) for k in ("sentic", "recall", "attention")),
    ],
)
def test_the_graph_gives_what_the_keras_model_gives(tables, name, settings):
    concepts = {"concepts": tables.concepts} if name == "sentic" else {}
    model = KINDS[name](**TINY, **settings, **concepts, vectors=tables.vectors)
    data = sample(name).take(range(60))
    model.prepare(data.records, data.labels)
    for rows in (ROWS[name][:1], ROWS[name] + data.records):
        assert_allclose(
            model.predict_proba(rows), model.model_(model.keras_inputs(rows)), atol=1e-6
        )


def test_a_change_to_the_keras_weights_reaches_predict_save_and_pickle(saved, tmp_path):
    model, rows = load(saved["lcr-rot"]), ROWS["lcr-rot"]
    bias = model.model_.get_layer("classifier").bias
    assert model.predict_proba(rows)[:, 0].max() < 0.99
    bias.assign_add([50, 0, 0])
    model.save(tmp_path / "again")
    for changed in (model, load(tmp_path / "again"), pickle.loads(pickle.dumps(model))):
        assert changed.predict_proba(rows)[:, 0].min() > 0.99


@pytest.mark.parametrize("name", KINDS)
def test_predict_and_explain_need_no_tensorflow(saved, name, tmp_path):
    text, target = (ROWS[name][1], "") if name == "cbsa" else ROWS[name][1]
    options = [saved[name], "--text", text, *["--target", target] * bool(target)]
    command = WITHOUT + "from absa_lab.cli import main; main()"
    assert ",ok" in python(command, "predict", *options)
    python(command, "explain", *options, "--out", tmp_path / "page.html")


def test_a_released_model_is_converted_once_and_its_folder_is_left_alone(tmp_path):
    released = Path(__file__).parent / "released/format-1/models/lcr-rot"
    folder = shutil.copytree(released, tmp_path / "old")
    before = sorted(folder.rglob("*"))
    load(folder)
    python(WITHOUT + "import absa_lab; absa_lab.load(sys.argv[1])", folder)
    assert sorted(folder.rglob("*")) == before


def test_a_released_model_opens_with_no_cache_to_write_to(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ABSA_LAB_CACHE", str(tmp_path / "file/cache"))
    model = load(Path(__file__).parent / "released/format-1/models/lcr-rot")
    assert model.predict_with_status(ROWS["lcr-rot"][:1])[1] == ["ok"]


def test_a_graph_cannot_take_a_file_for_a_weight(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("weights").write_bytes(bytes(1 << 20))
    network = load(saved["lcr-rot"]).predictor_.network
    assert (
        onnx.load_from_string(network.graph).graph.initializer[-1].external_data[0].value
        == "weights"
    )
    with pytest.raises(ValueError, match="refuses"):
        open_session(network.graph, {})


def test_a_broken_graph_is_named_as_damage(saved, tmp_path):
    folder = shutil.copytree(saved["cbsa"], tmp_path / "model")
    (folder / "weights.onnx").write_text("not a graph")
    manifest = read_json(folder / "model.json")
    manifest["files"]["weights.onnx"] = file_checksum(folder / "weights.onnx")
    (folder / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="damaged"):
        load(folder)


@pytest.mark.parametrize("name", KINDS)
def test_an_export_gives_the_same_probabilities_by_itself(absa_lab, fitted, saved, name):
    absa_lab("export", saved[name], "--out", "served")
    found = json.loads(python(WITHOUT + SERVE, json.dumps(ROWS[name]), folder="served"))
    assert_allclose(np.array(found), fitted[name].predict_proba(ROWS[name]), atol=1e-6)
    assert "already exists" in absa_lab("export", saved[name], "--out", "served", fails=True).err
    assert "MIT" in Path("served/code/LICENSE").read_text()
    assert Feed("served").aspects == getattr(fitted[name], "aspects_", None)
    for rows, message in (([], "no rows"), ([""], "empty text")):
        with pytest.raises(ValueError, match=message):
            Feed("served").inputs(rows)


def test_an_export_replaces_neither_the_current_folder_nor_part_of_the_model(absa_lab, saved):
    for out in (".", saved["cbsa"] / "served"):
        assert "name a new one" in absa_lab("export", saved["cbsa"], "--out", out, fails=True).err
