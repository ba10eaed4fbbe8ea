"""Features on disk, under a size limit. The oldest go first; processes may share the file."""

import math
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from absa_core.errors import InputError
from absa_core.files import writable_cache

LIMIT_VARIABLE, DEFAULT_GIGABYTES = "ABSA_LAB_FEATURES_GB", 5.0


class FeatureCache:
    def __init__(self) -> None:
        setting = os.environ.get(LIMIT_VARIABLE) or str(DEFAULT_GIGABYTES)
        try:
            self.limit = math.floor(float(setting) * 1e9)
        except (ValueError, OverflowError):
            raise InputError(f"{LIMIT_VARIABLE} must be a number, not {setting!r}") from None

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        if self.limit <= 0:
            return {}
        with self._open() as database:
            query = "SELECT key, value FROM features WHERE key = ?"
            return dict(row for key in keys for row in database.execute(query, (key,)))

    def put(self, values: dict[bytes, bytes]) -> None:
        if self.limit <= 0:
            return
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
        path = writable_cache("features") / "features.sqlite"
        if not path.exists():
            path.touch(mode=0o600)  # features tell much of the text that they came from
        try:
            with closing(sqlite3.connect(path, timeout=600)) as database:
                if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    database.execute("PRAGMA auto_vacuum = FULL")
                    database.execute("CREATE TABLE IF NOT EXISTS features (key UNIQUE, value)")
                yield database
        except sqlite3.Error as error:
            raise InputError(
                f"{path}: {error}. It is only a cache: delete it, or set {LIMIT_VARIABLE}=0"
            ) from None
