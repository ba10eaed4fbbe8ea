"""Finds an encoder's files, on the hub or in a folder, and says exactly which ones they are."""

from dataclasses import dataclass
from functools import cache
from importlib import util
from pathlib import Path

from absa_core.errors import InputError, UnavailableError
from absa_core.storage.files import checksum, file_checksum, read_json
from absa_core.storage.hub import HUB_NAME, SMALL_ENCODERS, hub_file, revision_of

NAMED = {"fast": SMALL_ENCODERS, "strong": SMALL_ENCODERS | {"en": "FacebookAI/roberta-large"}}
FILES = ("config.json", "tokenizer.json", "model.safetensors")
KINDS = ("bert", "distilbert", "roberta", "xlm-roberta")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: str  # the hub's commit, or a checksum of a folder's files
    folder: Path
    depth: int
    on_hub: bool

    def fetch(self) -> None:
        """Downloads the large files, which planning a run does not need."""
        for file in FILES if self.on_hub else ():
            hub_file(self.name, file, self.revision)


def find_checkpoint(setting: str, language: str) -> Checkpoint:
    if setting in NAMED:
        return hub_checkpoint(NAMED[setting][language])
    folder = Path(setting).expanduser()
    if folder.is_dir():
        return folder_checkpoint(folder)
    if not HUB_NAME.fullmatch(setting):
        raise InputError(
            f"no encoder called {setting!r}. Choose fast, strong, a hub model (owner/name) or a "
            "folder that holds one"
        )
    try:
        return hub_checkpoint(setting)
    except UnavailableError as error:
        raise UnavailableError(f"there is no folder {setting}; {error}") from None


@cache
def hub_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    _require_keras_hub()
    config = hub_file(name, FILES[0], revision)
    return Checkpoint(name, revision_of(config), config.parent, _depth(config, name), on_hub=True)


def folder_checkpoint(folder: Path, name: str | None = None, revision: str = "") -> Checkpoint:
    _require_keras_hub()
    for file in FILES:
        if not (folder / file).is_file():
            raise InputError(f"{folder} has no {file}: an encoder needs {', '.join(FILES)}")
    depth, folder = _depth(folder / FILES[0], str(folder)), folder.resolve()
    revision = revision or checksum([file_checksum(folder / file) for file in FILES])
    return Checkpoint(name or folder.name, revision, folder, depth, on_hub=False)


def _depth(path: Path, name: str) -> int:
    try:
        config = dict(read_json(path))
        # keras-hub would build whatever class a "registered_name" names.
        if config.get("model_type") in KINDS and "registered_name" not in config:
            return int(config.get("num_hidden_layers") or config["n_layers"])
    except ValueError, KeyError, TypeError:
        raise InputError(f"{name}: its {path.name} cannot be read") from None
    raise InputError(
        f"{name} is of type {config.get('model_type')!r}; an encoder must be one of "
        f"{', '.join(KINDS)}"
    )


def _require_keras_hub() -> None:
    if util.find_spec("keras_hub") is None:
        raise UnavailableError(
            "an encoder needs keras-hub: in the clone, run make encoders, or "
            "pip install '.[encoders]'"
        )
