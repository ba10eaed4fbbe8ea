"""Writes a file or folder whole or not at all, and by one writer at a time.

The work goes on in a hidden folder beside its destination. The writer holds a lock in it, which the
system releases if the writer is killed. A folder whose lock is free is therefore litter.
"""

import errno
import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from absa_core.errors import InputError

_SUFFIX = ".absa-draft"


@contextmanager
def claim(path: Path, wait: bool = False) -> Iterator[Path]:
    """Keeps other writers from `path`, and yields the folder for its drafts. It can be nested."""
    from filelock import Timeout

    path = path.resolve()
    digest = hashlib.sha256(bytes(path)).hexdigest()[:8]
    folder = path.with_name(f".{path.name[:40]}.{digest}{_SUFFIX}")
    lock = _lock_in(folder)
    if lock.is_locked:
        yield folder
        return
    made = [parent for parent in path.parents if not parent.exists()]
    for other in path.parent.glob(f".*{_SUFFIX}"):
        _remove_if_abandoned(other)
    try:
        _acquire(lock, wait)
    except Timeout:
        raise InputError(f"{path} is being written by another command: choose another") from None
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from None
    try:
        yield folder
    finally:
        _remove(folder)
        lock.release()
        for parent in made:
            with suppress(OSError):  # as it should, unless nothing was written
                parent.rmdir()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a path to make a file or folder at; it replaces `path` only if the block succeeds."""
    with claim(path, wait=True) as folder, tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, path.name)
        try:
            yield draft
            if draft.is_dir() and path.is_dir():  # a rename cannot replace a full folder
                (folder / "previous").mkdir()
                path.rename(folder / "previous" / path.name)
            draft.replace(path)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EFBIG):
                error.filename = str(path)
            raise
        finally:
            _put_back(folder)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _lock_in(folder: Path) -> Any:
    from filelock import FileLock

    return FileLock(folder / "lock", is_singleton=True)


def _acquire(lock: Any, wait: bool) -> None:
    """A writer that finishes takes the lock's folder away, so one that waited makes it again."""
    while not lock.is_locked:
        try:
            lock.acquire(blocking=wait)
        except FileNotFoundError as error:
            if Path(error.filename or "").name != Path(lock.lock_file).name:
                raise  # the folder itself cannot be made


def _remove_if_abandoned(folder: Path) -> None:
    lock = _lock_in(folder)
    if not lock.is_locked:
        with suppress(OSError), lock.acquire(blocking=False):  # Timeout is an OSError
            _remove(folder)


def _remove(folder: Path) -> None:
    _put_back(folder)
    shutil.rmtree(folder, ignore_errors=True)


def _put_back(folder: Path) -> None:
    """A folder that was moved aside returns, if its replacement never arrived."""
    for previous in folder.glob("previous/*"):
        if not (folder.parent / previous.name).exists():
            previous.rename(folder.parent / previous.name)
    shutil.rmtree(folder / "previous", ignore_errors=True)
