"""Finds an encoder's files, on the hub or in a folder, and says exactly which ones they are."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from absa_core.errors import InputError, UnavailableError
from absa_core.storage.files import checksum, file_checksum, read_json
from absa_core.storage.hub import HUB_NAME, SMALL_ENCODERS, hub_file, revision_of

NAMED = {"fast": SMALL_ENCODERS, "strong": SMALL_ENCODERS | {"en": "FacebookAI/roberta-large"}}
FILES = ("config.json", "tokenizer.json", "model.safetensors")
KINDS = ("bert", "distilbert", "roberta", "xlm-roberta")
_SUPPORTED = {"hidden_act": "gelu", "activation": "gelu", "position_embedding_type": "absolute"}


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: str  # the hub's commit, or a checksum of a folder's files
    folder: Path
    depth: int
    on_hub: bool

    def check_supported(self) -> None:
        config = read_json(self.folder / FILES[0])
        for name, ours in _SUPPORTED.items():
            if config.get(name, ours) != ours:
                raise InputError(f"{self.name} has {name} {config[name]!r}; we run only {ours!r}")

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
    config = hub_file(name, FILES[0], revision)
    return Checkpoint(name, revision_of(config), config.parent, _depth(config, name), on_hub=True)


def folder_checkpoint(folder: Path, name: str | None = None, revision: str = "") -> Checkpoint:
    for file in FILES:
        if not (folder / file).is_file():
            raise InputError(f"{folder} has no {file}: an encoder needs {', '.join(FILES)}")
    depth, folder = _depth(folder / FILES[0], str(folder)), folder.resolve()
    revision = revision or checksum([file_checksum(folder / file) for file in FILES])
    return Checkpoint(name or folder.name, revision, folder, depth, on_hub=False)


def _depth(path: Path, name: str) -> int:
    try:
        config = dict(read_json(path))
        if config.get("model_type") in KINDS:
            return int(config.get("num_hidden_layers") or config["n_layers"])
    except ValueError, KeyError, TypeError:
        raise InputError(f"{name}: its {path.name} cannot be read") from None
    raise InputError(
        f"{name} is of type {config.get('model_type')!r}; an encoder must be one of "
        f"{', '.join(KINDS)}"
    )
