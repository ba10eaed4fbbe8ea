"""A saved model's model.json, and the checks that need nothing slow to be imported."""

from pathlib import Path
from typing import Any

from absa_core.errors import InputError
from absa_core.storage.files import file_checksum, read_json

FORMAT = 3
MANIFEST = "model.json"


def check_destination(folder: Path, overwrite: bool) -> None:
    """Only an empty folder, or on request one that holds just a saved model, may be replaced."""
    if Path.cwd().is_relative_to(folder.resolve()):  # which would be replaced under the user's feet
        raise InputError(f"{folder} is or holds the current folder: name a new one inside it")
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not overwrite:
        raise InputError(
            f"{folder} already exists: choose another name, or use --overwrite (in Python, "
            "overwrite=True)"
        )
    try:
        strangers = sorted(set(_files(folder)) - set(read_manifest(folder)["files"]))
    except InputError:
        raise InputError(f"{folder} is not a saved model, so it is not overwritten") from None
    if strangers:
        raise InputError(f"{folder} also holds {strangers[0]}, so it is not overwritten")


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        hint = f". Try {folder / 'model'}" * (folder / "model" / MANIFEST).is_file()
        raise InputError(f"{folder} is not a saved model: it has no {MANIFEST}{hint}")
    try:
        manifest = read_json(folder / MANIFEST)
        newer = manifest["format"] > FORMAT
        if not newer:
            manifest["kind"], manifest["files"] = str(manifest["kind"]), dict(manifest["files"])
    except ValueError, KeyError, TypeError:
        raise InputError(f"{folder} is damaged: {MANIFEST} cannot be read") from None
    if newer:
        raise InputError(
            f"{folder} has format {manifest['format']}, and this absa-lab reads up to {FORMAT}: "
            "upgrade absa-lab"
        )
    return manifest


def verify(folder: Path, manifest: dict[str, Any]) -> None:
    present = set(_files(folder))
    for name, expected in manifest["files"].items():
        if name not in present or file_checksum(folder / name) != expected:
            raise InputError(f"{folder} is damaged: {name} is missing or has changed")


def checksums(folder: Path) -> dict[str, str]:
    return {name: file_checksum(folder / name) for name in _files(folder)}


def _files(folder: Path) -> list[str]:
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if path != MANIFEST)
