"""`absa-lab export`: a folder that scores reviews where absa-lab is not installed."""

import shutil
from importlib import resources
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

from absa_core.errors import InputError
from absa_core.ownership import OUR_PACKAGES
from absa_core.serving.manifest import read_manifest
from absa_core.serving.standalone import standalone
from absa_core.storage.drafts import atomic, claim
from absa_lab.models import load

# What reading a text takes, beside our own code
LIBRARIES = (
    "filelock ftfy numpy onnxruntime opencc platformdirs py3langid rich rjieba safetensors "
    "simplemma tokenizers"
)
FOR_AN_ENCODER = " huggingface-hub ml-dtypes onnx"


def run(folder: Path, out: Path) -> None:
    if (manifest := read_manifest(folder)).get("needs_code"):
        raise InputError(
            f"{folder} holds your own {manifest['kind']}, and only our classes can be exported. "
            "In Python, its model_.export(folder) writes the network alone"
        )
    if out.resolve() == Path.cwd() or out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{out} is the current folder, or inside the model's: name a new one")
    with claim(out):
        if out.exists() and not (out.is_dir() and not any(out.iterdir())):
            raise InputError(f"{out} already exists: choose another name")
        model = load(folder)
        with atomic(out.resolve()) as draft:
            _write(model, draft)
    print(f"Wrote {out}: model.onnx is the network, and code/ makes its inputs from text.")


def _write(model: Any, folder: Path) -> None:
    model.save(folder / "model")
    (folder / "model.onnx").write_bytes(standalone(model.predictor_.network, model.task_))
    for package in (*OUR_PACKAGES, "absa_lab_data"):
        litter = shutil.ignore_patterns("__pycache__", "samples")
        shutil.copytree(str(resources.files(package)), folder / "code" / package, ignore=litter)
    licence = max(d.read_text("licenses/LICENSE") or "" for d in distributions(name="absa-lab"))
    (folder / "code" / "LICENSE").write_text(licence, encoding="utf-8")
    names = (LIBRARIES + FOR_AN_ENCODER * ("encoder" in model.features_)).split()
    pins = "".join(f"{name}=={version(name)}\n" for name in sorted(names))
    (folder / "requirements.txt").write_text(pins, encoding="utf-8")
