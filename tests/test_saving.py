"""The saved-model folder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
from helpers import KINDS, sample
from numpy.testing import assert_allclose

from absa_core.errors import InputError
from absa_core.storage.files import atomic, file_checksum, read_json
from cbsa import CBSA
from lcr_rot import LCRRot

RELEASED = Path(__file__).parent / "released"
ROWS = {
    "cbsa": ["客房间很干净，但是早餐不好"],
    "lcr-rot": [["the unmet pasta was cold but tasty", "pasta"]],
    "sentic": [["Ashby is cheap but Ashby is not safe at night", "Ashby"]],
}
PREDICT = """
import json, pathlib, socket, sys
socket.socket.connect = None  # any use of the network fails
from absa_lab.models import saved_class
rows = json.loads(sys.argv[1])
load = lambda name: saved_class(folder := pathlib.Path("moved", name)).load(folder)
print(json.dumps({name: load(name).predict_proba(r).tolist() for name, r in rows.items()}))
"""


def test_moved_models_predict_the_same_offline_in_a_new_process(fitted, saved, tmp_path):
    for name, folder in saved.items():
        shutil.copytree(folder, tmp_path / "moved" / name)
    nowhere = {name: str(tmp_path / "none") for name in ("ABSA_LAB_CACHE", "HF_HOME", "HOME")}
    command = [sys.executable, "-c", PREDICT, json.dumps(ROWS)]
    result = subprocess.run(command, cwd=tmp_path, env=os.environ | nowhere, capture_output=True)
    assert result.stderr.decode() == ""  # no TensorFlow noise either
    for name, probabilities in json.loads(result.stdout).items():
        assert_allclose(probabilities, fitted[name].predict_proba(ROWS[name]), atol=1e-6)


@pytest.mark.parametrize(
    "folder", sorted(RELEASED.glob("format-*/models/*/")), ids=lambda p: p.name
)
def test_models_of_released_formats_still_open(folder):
    expected = read_json(folder.with_suffix(".json"))
    model = KINDS[folder.name].load(folder)
    assert_allclose(model.predict_proba(expected["rows"]), expected["probabilities"], atol=1e-5)


def test_the_keras_model_saves_on_its_own(fitted, tmp_path):
    model = fitted["sentic"]
    inputs = model._inputs(
        model._encode(model._read_all(sample("sentic").records[:4])).batch(np.arange(4))
    )
    model.model_.save(tmp_path / "m.keras")
    assert_allclose(
        keras.saving.load_model(tmp_path / "m.keras")(inputs), model.model_(inputs), atol=1e-6
    )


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


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interrupted_write_leaves_what_was_there(tmp_path, error):
    (tmp_path / "out").write_text("before")
    with pytest.raises(type(error)), atomic(tmp_path / "out") as draft:
        draft.write_text("half")
        raise error
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("out", "before")]
