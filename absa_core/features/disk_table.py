"""A table of features that is too large to keep in memory."""

import tempfile
import weakref
from typing import Any

import numpy as np

from absa_core.storage.files import writable_cache


class DiskTable:
    """Rows are appended, and then read as an array's are. Its nameless file goes with it."""

    def __init__(self, width: int, dtype: Any) -> None:
        self.shape, self.dtype = (0, width), dtype
        # The usual temporary folder may itself be in memory.
        self.file = tempfile.TemporaryFile(dir=writable_cache("features"))  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def __len__(self) -> int:
        return self.shape[0]

    def append(self, rows: np.ndarray) -> None:
        self.file.write(np.ascontiguousarray(rows, self.dtype).data)
        self.file.flush()
        self.shape = (len(self) + len(rows), self.shape[1])

    def __getitem__(self, rows: Any) -> np.ndarray:
        # Mapped anew each time, or all that has been read would count as this process's memory.
        return np.array(np.memmap(self.file, self.dtype, "r", shape=self.shape)[rows])
