"""Tells when a user's code has changed, and carries it to other processes."""

import hashlib
import io
import pickle
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from absa_core import backend
from absa_core.ownership import OUR_PACKAGES, is_installed, is_users_module

_BOOKKEEPING = {"_abc_impl", "__dict__", "__weakref__", "__slotnames__", "__module__"}
_BOOKKEEPING |= {"__annotate_func__", "__annotations_cache__", "__firstlineno__"}


class Code(cloudpickle.Pickler):
    """The user's code that a value leads to: as it stands in memory, and in the files it imports.

    Attributes:
        checksum: of both. Libraries count by their version.
        files: the content of each of those files, by its path from its folder on `sys.path`.
    """

    def __init__(self, value: Any) -> None:
        super().__init__(stream := io.BytesIO())
        self.files: dict[tuple[Path, Path], bytes] = {}
        self.modules: set[str] = set()
        self._names: set[str] = set()
        try:
            self.dump(value)
        except pickle.PicklingError, TypeError, RecursionError:
            stream.write(uuid.uuid4().bytes)  # it cannot be told from any other, so it always runs
        contents = b"\0".join(sorted(self.files.values()))
        self.checksum = hashlib.sha256(stream.getvalue() + contents).hexdigest()[:16]

    def reducer_override(self, value: Any) -> Any:
        """What is written is only ever hashed, so a list of facts can stand for each thing."""
        if isinstance(value, CodeType):
            self._follow(value.co_names)
            return list, (), None, iter([value.co_code, value.co_names, value.co_consts])
        if isinstance(value, cached_property):
            return list, (), None, iter([value.func])
        if value is list or not isinstance(value, type | FunctionType | ModuleType):
            return NotImplemented
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
        if is_users_module(module, getattr(sys.modules.get(module), "__file__", None)):
            self.modules.add(module)
            self._follow([module])
            return list, (), None, iter(_parts(value))
        version = getattr(sys.modules.get(module.split(".")[0]), "__version__", "")
        return list, (), None, iter([f"{module} {getattr(value, '__qualname__', '')} {version}"])

    def _follow(self, names: Any) -> None:
        """Any name in the code may be that of a module, which a function imports when it runs."""
        for name in {name.split(".")[0] for name in names} - self._names - OUR_PACKAGES:
            self._names.add(name)
            spec = (
                PathFinder.find_spec(name) if name.isidentifier() and name != "__main__" else None
            )
            if spec is None or name in sys.stdlib_module_names:
                continue
            for place in spec.submodule_search_locations or [spec.origin or ""]:
                if not is_installed(place):
                    for path in [Path(place), *Path(place).rglob("*.py")]:
                        self._read(Path(place).parent, path)

    def _read(self, root: Path, path: Path) -> None:
        if path.suffix == ".py" and not is_installed(str(path)):
            self.files[root, path.relative_to(root)] = source = path.read_bytes()
            try:
                self._follow(_names_in(compile(source, path, "exec")))
            except SyntaxError, ValueError:
                return  # nothing can import it


def _names_in(code: CodeType) -> list[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _parts(value: type | FunctionType | ModuleType) -> list[Any]:
    if isinstance(value, FunctionType):
        used = {name: value.__globals__.get(name) for name in _names_in(value.__code__)}
        return [value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__, used]
    if isinstance(value, ModuleType):
        return [item for item in vars(value).items() if not item[0].startswith("__")]
    return [value.__bases__, *(item for item in vars(value).items() if item[0] not in _BOOKKEEPING)]


class Parcel:
    """A value with the user's code that it needs, for a process that may have none of it."""

    def __init__(self, value: Any, code: Code) -> None:
        self.files = code.files
        self.starts_backend = bool(code.modules) and "keras" in sys.modules
        modules = [sys.modules[name] for name in code.modules if name in sys.modules]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            self.content = cloudpickle.dumps(value)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        if self.starts_backend:
            backend.start()  # before the user's layers import Keras with other defaults
        before = sys.path.copy()
        with tempfile.TemporaryDirectory() as scratch:
            for (_, name), source in self.files.items():
                sys.modules.pop(
                    ".".join(name.with_suffix("").parts).removesuffix(".__init__"), None
                )
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(source)
            # The files' own folders are better where they exist, for any data beside the code.
            at_hand = all(
                (r / n).is_file() and (r / n).read_bytes() == s for (r, n), s in self.files.items()
            )
            sys.path[:0] = {str(root) if at_hand else scratch for root, _ in self.files}
            try:
                yield pickle.loads(self.content)
            finally:
                sys.path[:] = before
