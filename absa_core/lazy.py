"""Lets a package name its classes without importing Keras or scikit-learn, which take seconds."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(modules: dict[str, list[str]]) -> tuple[Callable[[str], Any], list[str]]:
    """A package's `__getattr__` and `__all__`, given the names that each module holds."""
    home = {name: module for module, names in modules.items() for name in names}

    def get(name: str) -> Any:
        if name not in home:
            raise AttributeError(name)
        return getattr(import_module(home[name]), name)

    return get, list(home)
