"""Lets a package's settings and layers be imported without its estimator and scikit-learn."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_attribute(module: str, attribute: str) -> Callable[[str], Any]:
    """A module-level `__getattr__` that imports `attribute` when it is first asked for."""

    def get(name: str) -> Any:
        if name != attribute:
            raise AttributeError(name)
        return getattr(import_module(module), name)

    return get
