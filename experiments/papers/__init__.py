"""One specification for each paper. Each module here defines a `PAPER`, and is found by itself."""

from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from absa_core.errors import InputError
from experiments.specification import Experiment, Paper

PAPERS: dict[str, Paper] = {
    paper.name: paper
    for module in iter_modules(__path__)
    for paper in [import_module(f"{__name__}.{module.name}").PAPER]
}
EXPERIMENTS = {
    f"{paper.name}/{name}": experiment
    for paper in PAPERS.values()
    for name, experiment in paper.experiments.items()
}


def published(experiment: str) -> dict[str, dict[str, Any]]:
    """By variant and metric. A stand-in has a name of its own, and so finds none."""
    paper, _, name = experiment.partition("/")
    return PAPERS[paper].published.get(name, {}) if paper in PAPERS else {}


def select(only: Sequence[str], variants: Sequence[str], everything: bool) -> dict[str, Experiment]:
    """The experiments asked for, by their names or by their paper's."""
    check_names("experiment", only, [*EXPERIMENTS, *PAPERS])
    chosen = {
        name: experiment
        for name, experiment in EXPERIMENTS.items()
        if name in only
        or ((everything or experiment.stand_in) and (not only or name.split("/")[0] in only))
    }
    offered = dict.fromkeys(name for experiment in chosen.values() for name in experiment.variants)
    check_names("variant", variants, list(offered))
    return chosen


def check_names(kind: str, names: Sequence[str], valid: Sequence[str]) -> None:
    for name in names:
        if name not in valid:
            raise InputError(f"no {kind} called {name!r}. Choose from: {', '.join(valid)}")
