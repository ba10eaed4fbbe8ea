"""Labels are the user's own. Spellings that differ by case, spaces, "." or ".0" are one label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

NONE = "none"  # the label of an aspect that a review does not speak of
MAX_CLASSES = 100

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def label_key(label: Any) -> str:
    """
    >>> label_key("Positive. "), label_key(1.0), label_key("+1")
    ('positive', '1', '1')
    """
    key = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split()).replace("−", "-")
    key = key.rstrip(".。") or key
    return f"{float(key.replace(',', '.')) + 0:.15g}" if _NUMBER.fullmatch(key) else key


def distinct_labels(labels: Iterable[Any]) -> list[Any]:
    """The commonest spelling of each label; numbers in order of size, then names."""
    spelling: dict[str, Any] = {}
    for label, _ in Counter(labels).most_common():
        label = label.item() if hasattr(label, "item") else label
        key = label_key(label)
        if isinstance(label, str):
            label = key if _NUMBER.fullmatch(label.strip()) else label.strip()
        spelling.setdefault(key, label)
    order = sorted(spelling, key=lambda k: (0, float(k), k) if _NUMBER.fullmatch(k) else (1, 0, k))
    return [spelling[key] for key in order]


def label_index(labels: Iterable[Any]) -> dict[str, int]:
    return {label_key(label): index for index, label in enumerate(labels)}


def in_sklearn_order(labels: list[Any]) -> list[Any]:
    """As `np.unique` sorts them, which scikit-learn's metrics take for granted.

    >>> in_sklearn_order(["bad", "Good"]), in_sklearn_order(["2", "10"]), in_sklearn_order([10, 2])
    (['Good', 'bad'], ['10', '2'], [2, 10])
    """
    return sorted(labels, key=str if any(isinstance(label, str) for label in labels) else None)
