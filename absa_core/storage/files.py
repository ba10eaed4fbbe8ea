"""Where files live, and their checksums."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import resources, util
from pathlib import Path
from typing import Any

from absa_core.errors import InputError, UnavailableError
from absa_core.storage.drafts import atomic, claim


def shipped(name: str) -> Path:
    """A file of the project's `data/` folder."""
    return Path(str(resources.files("absa_lab_data"))) / name


def package_file(package: str, name: str) -> Path:
    """A data file of another package, found without importing (and so running) that package."""
    spec = util.find_spec(package)
    if spec is None or spec.origin is None:
        raise UnavailableError(f"the package {package} is not installed: pip install {package}")
    return Path(spec.origin).parent / name


def cache_folder() -> Path:
    """The folder for downloads and trained vectors. It may not exist yet."""
    import platformdirs

    return Path(os.environ.get("ABSA_LAB_CACHE") or platformdirs.user_cache_dir("absa-lab"))


def writable_cache(name: str) -> Path:
    folder = cache_folder() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cannot write to the cache {folder} ({error.strerror}): "
            "set ABSA_LAB_CACHE to a folder that you can write to"
        ) from None
    return folder


def built_folder(name: str) -> Path:
    return cache_folder() / "built" / name


def cached_folder(name: str, build: Callable[[Path], object]) -> Path:
    """A folder in the cache that `build` fills, once, even if several processes ask at a time."""
    folder = built_folder(name)
    if not folder.exists():
        with claim(writable_cache("built") / name, wait=True):
            if not folder.exists():
                with atomic(folder) as draft:
                    draft.mkdir()
                    build(draft)
    return folder


def cached_bytes(name: str, make: Callable[[], bytes]) -> bytes:
    """For what prediction needs. It must work with no cache to write to, if more slowly."""
    make = cache(make)
    with suppress(InputError, OSError):
        folder = cached_folder(name, lambda draft: (draft / "bytes").write_bytes(make()))
        return (folder / "bytes").read_bytes()
    return make()


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum(value: Any) -> str:
    """A short digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
