"""Tells which texts a model was trained on, from their hashes alone."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from absa_core.text import han_key, text_key


def hashes(records: Sequence[Any], key: Callable[[str], str] = text_key) -> np.ndarray:
    keys = (key(getattr(record, "text", "")).encode() for record in records)
    return np.frombuffer(b"".join(hashlib.blake2b(k, digest_size=8).digest() for k in keys), "<u8")


def were_seen(records: Sequence[Any], seen: np.ndarray, by_opening: bool) -> np.ndarray:
    """A Chinese model of format 1 knows its texts only `by_opening`."""
    return np.isin(hashes(records, han_key if by_opening else text_key), seen)
