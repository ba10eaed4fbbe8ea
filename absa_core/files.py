"""Where files live, and how they are written: whole or not at all."""

import errno
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import resources, util
from pathlib import Path
from typing import Any

from absa_core.errors import InputError, UnavailableError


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


def check_writable(path: Path) -> None:
    """Fails now, and not after the work, if nothing could be made at `path`."""
    parent = next(parent for parent in path.absolute().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=parent).close()
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from None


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


def cached_folder(name: str, build: Callable[[Path], None]) -> Path:
    """A folder in the cache that `build` fills, once, even if several processes ask at a time."""
    from filelock import FileLock

    folder = cache_folder() / "built" / name
    if not folder.exists():
        with FileLock(writable_cache("built") / f"{name}.lock"):
            if not folder.exists():
                with atomic(folder) as draft:
                    draft.mkdir()
                    build(draft)
    return folder


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a path to make a file or folder at; it replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{path.name[:40]}.", dir=path.parent))
    draft, previous = scratch / path.name, scratch / f"{path.name[:40]}.previous"
    try:
        yield draft
        if draft.is_dir() and path.is_dir():  # a rename cannot replace a full folder
            path.rename(previous)
        draft.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG):
            error.filename = str(path)
        raise
    finally:
        if previous.exists() and not path.exists():
            previous.rename(path)
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum(value: Any) -> str:
    """A short digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
