"""Features on disk, under a size limit. The oldest go first; processes may share the file."""

import math
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar

from absa_core.errors import InputError
from absa_core.storage.files import cache_folder, writable_cache

LIMIT_VARIABLE, DEFAULT_GIGABYTES = "ABSA_LAB_FEATURES_GB", 5.0
_STORING = ContextVar("storing", default=False)
_REMEMBERED: ContextVar[dict[bytes, bytes] | None] = ContextVar("remembered", default=None)


@contextmanager
def storing_features() -> Iterator[None]:
    """Features give away most of a text, so they are stored only inside this: for training."""
    token = _STORING.set(True)
    try:
        yield
    finally:
        _STORING.reset(token)


@contextmanager
def remembering_features() -> Iterator[None]:
    """Inside this, they stay in memory: a tagger and a classifier then share the encoder's pass."""
    token = _REMEMBERED.set({})
    try:
        yield
    finally:
        _REMEMBERED.reset(token)


def forget_predicted_features() -> None:
    """Version 0.1 kept the features of predicted reviews too, in a file of another name."""
    for path in cache_folder().glob("features/features.sqlite*"):
        with suppress(OSError):
            path.unlink()


class FeatureCache:
    def __init__(self) -> None:
        forget_predicted_features()
        self.path, self.stores = cache_folder() / "features" / "training.sqlite", _STORING.get()
        self.remembered = _REMEMBERED.get()
        setting = os.environ.get(LIMIT_VARIABLE) or str(DEFAULT_GIGABYTES)
        try:
            self.limit = math.floor(float(setting) * 1e9)
        except ValueError, OverflowError:
            raise InputError(f"{LIMIT_VARIABLE} must be a number, not {setting!r}") from None

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        keys, remembered = list(keys), self.remembered or {}
        found = {key: remembered[key] for key in keys if key in remembered}
        if self.limit <= 0 or not self.path.exists():
            return found
        with self._open() as database:
            query = "SELECT key, value FROM features WHERE key = ?"
            wanted = (key for key in keys if key not in found)
            rows = (row for key in wanted for row in database.execute(query, (key,)))
            return found | dict(rows)

    def put(self, values: dict[bytes, bytes]) -> None:
        if self.remembered is not None:
            self.remembered.update(values)
        if self.limit <= 0 or not self.stores:
            return
        if not self.path.exists():
            (writable_cache("features") / self.path.name).touch(mode=0o600)
        with self._open() as database, database:
            database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", values.items())
            used = (
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
            oldest = "DELETE FROM features WHERE rowid = (SELECT min(rowid) FROM features)"
            while database.execute(used).fetchone()[0] > self.limit:
                if not database.execute(oldest).rowcount:
                    break

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=600)) as database:
                if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    database.execute("PRAGMA auto_vacuum = FULL")
                    database.execute("CREATE TABLE IF NOT EXISTS features (key UNIQUE, value)")
                yield database
        except sqlite3.Error as error:
            raise InputError(
                f"{self.path}: {error}. It is only a cache: delete it, or set {LIMIT_VARIABLE}=0"
            ) from None
