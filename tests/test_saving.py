"""The saved-model folder."""

import copy
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, sample
from numpy.testing import assert_allclose

import absa_lab
from absa_core.errors import InputError
from absa_core.storage.drafts import atomic, write_text
from absa_core.storage.files import file_checksum, read_json
from cbsa import CBSA
from lcr_rot import LCRRot
from sentic import SenticLSTM

RELEASED = Path(__file__).parent / "released"
ROWS = {
    "cbsa": ["客房间很干净，但是早餐不好"],
    "lcr-rot": [["the unmet pasta was cold but tasty", "pasta"]],
    "sentic": [["Ashby is cheap but Ashby is not safe at night", "Ashby"]],
}
PREDICT = """
import json, socket, sys
socket.socket.connect = None  # any use of the network fails
import absa_lab
rows = json.loads(sys.argv[1])
load = lambda name: absa_lab.load(f"moved/{name}")
print(json.dumps({name: load(name).predict_proba(r).tolist() for name, r in rows.items()}))
"""


def test_moved_models_predict_the_same_offline_in_a_new_process(
    fitted, saved, stroke_vectors, tmp_path
):
    for name, folder in saved.items():
        shutil.copytree(folder, tmp_path / "moved" / name)
    rows = {"strokes": [["房间很好", "房间"], ["早餐太差", "早餐"]]} | ROWS
    on_strokes = LCRRot(**TINY, vectors=stroke_vectors).fit(rows["strokes"], ["good", "bad"])
    on_strokes.save(tmp_path / "moved/strokes")
    models = fitted | {"strokes": on_strokes}
    nowhere = {name: str(tmp_path / "none") for name in ("ABSA_LAB_CACHE", "HF_HOME", "HOME")}
    command = [sys.executable, "-c", PREDICT, json.dumps(rows)]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | nowhere, capture_output=True)
    assert result.stderr.decode() == ""  # no TensorFlow noise either
    for name, probabilities in json.loads(result.stdout).items():
        assert_allclose(probabilities, models[name].predict_proba(rows[name]), atol=1e-6)


@pytest.mark.parametrize(
    "folder",
    sorted(RELEASED.glob("format-*/models/*/")),
    ids=lambda folder: f"{folder.parts[-3]} {folder.name}",
)
def test_models_of_released_formats_still_open(folder, tmp_path):
    expected, opened = read_json(folder.with_suffix(".json")), absa_lab.load(folder)
    opened.save(tmp_path / "again")
    for model in (opened, absa_lab.load(tmp_path / "again")):
        classes = model.classes_.tolist()
        order = list(map(classes.index, expected.get("classes", classes)))
        probabilities = model.predict_proba(expected["rows"])[..., order]
        assert_allclose(probabilities, expected["probabilities"], atol=1e-4)
        if "opinions" in expected:
            found = model.predict_opinions(expected["texts"])
            opinions = [[[o.target, o.start, o.end, o.label] for o in row] for row in found]
            assert opinions == expected["opinions"]


def test_settings_changed_after_fit_do_not_spoil_the_saved_model(fitted, tmp_path):
    model = copy.copy(fitted["lcr-rot"]).set_params(units=3, rotation="none", max_length=2)
    model.save(tmp_path / "model")
    found = LCRRot.load(tmp_path / "model").predict_proba(ROWS["lcr-rot"])
    assert_allclose(found, fitted["lcr-rot"].predict_proba(ROWS["lcr-rot"]), atol=1e-6)


def test_a_path_among_the_settings_is_saved_even_if_unused(tables, tmp_path):
    data, paths = sample("sentic").take(range(40)), {k: Path(v) for k, v in vars(tables).items()}
    model = SenticLSTM(**TINY | paths | {"epochs": 1}, knowledge="none")
    model.fit(data.records, data.labels).save(tmp_path / "model")
    assert SenticLSTM.load(tmp_path / "model").concepts == tables.concepts


def edit_manifest(folder, **changes):
    (folder / "model.json").write_text(json.dumps(read_json(folder / "model.json") | changes))


def plant_a_pickle(folder):
    np.save(folder / "seen.npy", np.array([print], object), allow_pickle=True)
    files = read_json(folder / "model.json")["files"]
    edit_manifest(folder, files=files | {"seen.npy": file_checksum(folder / "seen.npy")})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda f: (f / "weights.safetensors").write_bytes(b"cut"),
            "weights.safetensors is missing or has changed",
        ),
        (lambda f: (f / "vectors/table.npy").unlink(), "table.npy is missing"),
        (lambda f: (f / "model.json").write_text("{"), "damaged"),
        (lambda f: (f / "model.json").unlink(), "not a saved model"),
        (lambda f: edit_manifest(f, format=99), "upgrade absa-lab"),
        (lambda f: edit_manifest(f, kind="CBSA"), "holds a CBSA"),
        (lambda f: edit_manifest(f, settings={"colour": 1}), "damaged"),
        (plant_a_pickle, "damaged"),
    ],
)
def test_a_damaged_or_newer_folder_gets_a_clear_message(saved, tmp_path, damage, message):
    damage(folder := Path(shutil.copytree(saved["lcr-rot"], tmp_path / "model")))
    with pytest.raises(InputError, match=message):
        LCRRot.load(folder)


def test_nothing_is_overwritten_unasked_and_only_a_model_ever_is(fitted, tmp_path):
    fitted["lcr-rot"].save(tmp_path / "model")
    with pytest.raises(InputError, match="already exists"):
        fitted["cbsa"].save(tmp_path / "model")
    fitted["cbsa"].save(tmp_path / "model", overwrite=True)
    CBSA.load(tmp_path / "model").save(tmp_path / "model", overwrite=True)
    (tmp_path / "model/notes.txt").write_text("mine")
    for folder in (tmp_path / "model", tmp_path):
        with pytest.raises(InputError, match="not overwritten"):
            fitted["cbsa"].save(folder, overwrite=True)


def test_the_current_folder_is_not_replaced_by_a_model(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="current folder"):
        fitted["cbsa"].save(".")


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_write_leaves_what_was_there(tmp_path, error):
    (tmp_path / "out").write_text("before")
    with pytest.raises(type(error)), atomic(tmp_path / "out") as draft:
        draft.write_text("half")
        raise error
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out", "before")]


def test_the_draft_of_a_killed_writer_is_cleared_by_the_next(tmp_path):
    code = """
import os, pathlib
from absa_core.storage.drafts import atomic
with atomic(pathlib.Path("out")) as draft:
    draft.write_text("half")
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert list(tmp_path.glob(".out*/*/out"))
    write_text(tmp_path / "other", "whole")
    assert [path.name for path in tmp_path.iterdir()] == ["other"]
