"""From a name on the command line to an estimator: one of ours, or one in a user's file."""

import sys
from collections.abc import Callable
from importlib import util
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from absa_core.errors import InputError
from absa_core.ownership import blaming_users_code
from absa_core.serving.manifest import read_manifest
from experiments.papers import PAPERS, check_names
from experiments.specification import BASELINES, Variant

# The first experiment that has a variant gives its settings.
NAMED: dict[str, Variant] = {name: paper.model for name, paper in PAPERS.items()} | BASELINES
for _paper in PAPERS.values():
    for _experiment in _paper.experiments.values():
        for _name in _experiment.variants.keys() - BASELINES:
            NAMED.setdefault(f"{_paper.name}/{_name}", _experiment.variants[_name])


def estimator_named(name: str) -> Any:
    """Ours by its name, or `FILE.py:NAME` of a class, an estimator or a function that makes one."""
    if ".py" not in name:
        check_names("model", [name], [*sorted(NAMED, key=lambda n: ("/" in n, n)), "FILE.py:CLASS"])
        return NAMED[name].make()
    return instance_of(_from_file(name), name)


def instance_of(thing: Any, name: str) -> Any:
    if isinstance(thing, type) or (callable(thing) and not hasattr(thing, "fit")):
        try:
            with blaming_users_code():
                thing = thing()
        except TypeError as error:
            raise InputError(f"{name} must be callable with no arguments: {error}") from None
    if not (hasattr(thing, "fit") and hasattr(thing, "predict")):
        raise InputError(f"{name} is not an estimator: it needs the methods fit and predict")
    return thing


def checked_maker(name: str, best: bool, options: dict[str, Any]) -> Callable[[], Any]:
    """For `train`. A paper's options are checked now, before anything slow is imported."""

    def check(known: Any) -> None:
        for option in options.keys() - known:
            raise InputError(f"{name} takes no --{option.replace('_', '-')}")

    def make() -> Any:
        estimator = estimator_named(name)
        if not hasattr(estimator, "build_model"):
            raise InputError(f"{name} cannot be saved: to train, subclass one of our estimators")
        check(estimator.get_params())
        estimator = type(estimator).best() if best else estimator
        estimator.set_params(**options).check()
        return estimator

    if name in PAPERS and (defaults := PAPERS[name].defaults):
        check(resolve_name(defaults).flat())
        resolve_name(defaults).but(**options)
    return make


def saved_class(folder: Path, code: str | None = None) -> Any:
    """Only code that the user names is run, and never any that the folder names."""
    kind = read_manifest(folder)["kind"]
    if code:
        found = _from_file(code if ".py:" in code else f"{code}:{kind}")
        found = found if isinstance(found, type) else type(instance_of(found, code))
        if not hasattr(found, "load"):
            raise InputError(f"{code} is not a subclass of one of our estimators")
        return found
    for variant in NAMED.values():
        if variant.estimator.endswith(f":{kind}") and not read_manifest(folder).get("needs_code"):
            return resolve_name(variant.estimator)
    raise InputError(
        f"{folder} holds a {kind}, which is not one of ours. Name the file that defines it with "
        "--code FILE.py (in Python, code=), if you trust that file"
    )


def load(folder: str | Path, code: str | Path | None = None) -> Any:
    """Opens any saved model. For one of your own class, `code` is the file that defines it."""
    return saved_class(Path(folder), str(code) if code else None).load(folder)


def _from_file(name: str) -> Any:
    file, _, attribute = name.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f"{name}: name the class too, as in {Path(name).name}:Mine")
    module = _run_file(Path(file))
    if not hasattr(module, attribute):
        own = [
            n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise InputError(f"{file} has no {attribute}. It defines: {', '.join(own) or 'nothing'}")
    return getattr(module, attribute)


def _run_file(path: Path) -> ModuleType:
    """As it is on disk now. Python's byte-code cache can miss an edit made within a second."""
    from absa_core import backend

    if not path.is_file():
        raise InputError(f"{path}: no such file")
    path, source = path.resolve(), path.read_bytes()
    if b"keras" in source or b"layers" in source:
        backend.start()  # with our defaults, before the file imports it
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # last, so that the user's files hide no library
    found = util.find_spec(path.stem) if path.stem.isidentifier() else None
    is_free = found and found.origin and Path(found.origin).resolve() == path
    module = ModuleType(path.stem if is_free else f"users_{path.stem}".replace(".", "_"))
    module.__spec__ = util.spec_from_file_location(module.__name__, path)
    module.__file__, sys.modules[module.__name__] = str(path), module
    try:
        code = compile(source, path, "exec")
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    with blaming_users_code():
        exec(code, vars(module))
    return module
