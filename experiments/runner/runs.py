"""One training of one estimator, and all that its result depends on."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from absa_core.ownership import is_ours
from absa_core.settings import FeatureSettings
from absa_core.storage.downloads import corpus_checksums
from absa_core.storage.files import checksum
from experiments.corpora import Corpus, Split
from experiments.runner.user_code import Code
from experiments.specification import Experiment

# These count by the content that they lead to, in "tables", and not by where it was found.
_SOURCE_SETTINGS = ("concepts", *vars(FeatureSettings()))


@dataclass(frozen=True)
class Run:
    experiment: str
    variant: str
    seed: int
    estimator: Any
    split: Split
    language: str
    plan: Experiment
    setup: dict[str, Any]  # what all seeds share

    @property
    def name(self) -> str:
        return f"{self.experiment} {self.variant}, seed {self.seed}"

    @property
    def key(self) -> str:
        return checksum([self.setup, self.split.checksums, self.seed])

    @property
    def keeps_model(self) -> bool:
        return self.variant in self.plan.kept_models and self.seed == 0

    def has_setup_of(self, record: dict[str, Any]) -> bool:
        """A setting that is newer than the record does not count while at its default."""
        defaults = _for_json(getattr(self.estimator, "default_params", dict)())
        added = {name: defaults[name] for name in defaults.keys() & self.setup["settings"]}
        then = record | {"settings": added | record["settings"]}
        return all(then.get(name) == value for name, value in self.setup.items())


def runs_of(
    name: str, plan: Experiment, corpus: Corpus, variant: str, estimator: Any, seeds: int
) -> Iterator[Run]:
    setup = {
        "estimator": type(estimator).__name__,
        "behaviour": estimator.behaviour,
        "code": None if is_ours(type(estimator)) else Code(type(estimator)).checksum,
        "settings": settings_of(estimator),
        "tables": tables_of(estimator, corpus.language),
        "files": {source: corpus_checksums(source) for source in corpus.sources},
        # Other seeds may draw other splits, but all of them change when this one does.
        "first_split": corpus.split(0).checksums,
        "protocol": plan.protocol,
    }
    for seed in range(seeds):
        seeded = clone(estimator)
        if "seed" in seeded.get_params(deep=False):
            seeded.set_params(seed=seed)
        yield Run(name, variant, seed, seeded, corpus.split(seed), corpus.language, plan, setup)


def settings_of(estimator: Any) -> dict[str, Any]:
    given = estimator.get_params(deep=False)
    return _for_json(
        {n: value for n, value in given.items() if n not in ("seed", *_SOURCE_SETTINGS)}
    )


def tables_of(estimator: Any, language: str) -> dict[str, dict[str, str]]:
    sources = estimator.sources(language)
    return {role: {"name": s.name, "checksum": s.checksum} for role, s in sources.items()}


def _for_json(settings: dict[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(settings, default=lambda value: Code(value).checksum))
