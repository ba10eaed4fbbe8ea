"""The three models by their command-line names, and the class that opens a saved one."""

from dataclasses import fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from absa_core.errors import InputError
from absa_core.saving import read_manifest
from experiments.catalog import Variant

MODELS = {
    "cbsa": ("cbsa:CBSA", "cbsa.settings:CBSASettings"),
    "lcr-rot": ("lcr_rot:LCRRot", "lcr_rot.settings:LCRRotSettings"),
    "sentic": ("sentic:SenticLSTM", "sentic.settings:SenticSettings"),
}


def checked_variant(model: str, best: bool, **options: Any) -> Variant:
    """The model with those options that were given, checked before anything slow is imported."""
    estimator, settings = MODELS[model]
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - {field.name for field in fields(resolve_name(settings))}:
        raise InputError(f"{model} takes no --{name}")
    resolve_name(settings)(**given).check()
    return Variant(estimator, given, best)


def saved_class(folder: Path) -> Any:
    kind = read_manifest(folder)["kind"]
    for estimator, _ in MODELS.values():
        if estimator.endswith(f":{kind}"):
            return resolve_name(estimator)
    raise InputError(f"{folder} holds a {kind!r}, which the command line does not know")
