"""From a request to a list of runs, each with a key that covers all that its result depends on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import clone

from absa_core.downloads import corpus_checksums, require_corpus
from absa_core.errors import UnavailableError
from absa_core.files import checksum
from absa_core.settings import TABLE_SETTINGS
from experiments import corpora
from experiments.catalog import HEADLINE, Experiment, select
from experiments.corpora import Corpus, Split

STAND_IN = "stand-in"
HEADLINE_SEEDS, OTHER_SEEDS = 5, 3  # of `--all`
NO_EFFECT = [("none_weight", 1), ("distractors", 0)]  # so they are no part of a record's key


@dataclass(frozen=True)
class Run:
    experiment: str
    variant: str
    seed: int
    estimator: Any
    split: Split
    language: str
    protocol: str
    metrics: tuple[str, ...]
    examples: tuple[Any, ...]
    setup: dict[str, Any]  # what all seeds share: estimator, behaviour, settings, inputs

    @property
    def name(self) -> str:
        return f"{self.experiment} {self.variant}, seed {self.seed}"

    @property
    def key(self) -> str:
        return checksum([self.setup, self.split.checksums, self.seed])

    @property
    def keeps_model(self) -> bool:
        return self.variant in ("paper", "best") and self.seed == 0


@dataclass
class Plan:
    """
    Attributes:
        seeds: by default 1, or for `everything` 5 for the rows of a plain run and 3 for the rest.
        vectors: replaces the default English word vectors.
        missing: why each stand-in was needed; filled in by `runs`.
    """

    only: Sequence[str] = ()
    variants: Sequence[str] = ()
    everything: bool = False
    seeds: int | None = None
    vectors: str | None = None
    strict: bool = False
    missing: dict[str, None] = field(default_factory=dict)

    def runs(self) -> list[Run]:
        runs: dict[str, Run] = {}
        for name, experiment in select(self.only, self.variants, self.everything).items():
            for run in self._runs_of(name, experiment):
                runs.setdefault(run.name, run)  # experiments may share one stand-in
        return list(runs.values())

    def _runs_of(self, name: str, experiment: Experiment) -> Iterator[Run]:
        wanted = self.variants or (experiment.variants if self.everything else HEADLINE)
        if experiment.variants.keys().isdisjoint(wanted):
            return
        corpus = getattr(corpora, experiment.corpus)
        if not self._is_available(corpus):
            if experiment.stand_in is None:
                return
            name, corpus = f"{name.split('/')[0]}/{STAND_IN}", getattr(corpora, experiment.stand_in)
        estimators = {
            variant: self._with_vectors(recipe.make(), corpus)
            for variant, recipe in experiment.variants.items()
            if variant in wanted
        }
        estimators = {v: e for v, e in estimators.items() if self._has_encoder(e, corpus)}
        sources = [s for e in estimators.values() for s in e.sources(corpus.language).values()]
        for source in filter(lambda source: source.stand_in, sources):
            self._note_missing(source.stand_in)
            name += f" ({STAND_IN})" * (STAND_IN not in name)

        for variant, estimator in estimators.items():
            setup = setup_of(estimator, corpus)
            is_headline = variant in HEADLINE and experiment.stand_in
            default = HEADLINE_SEEDS if is_headline else OTHER_SEEDS
            for seed in range(self.seeds or (default if self.everything else 1)):
                seeded, split = clone(estimator), corpus.split(seed)
                if "seed" in seeded.get_params():
                    seeded.set_params(seed=seed)
                yield Run(
                    experiment=name,
                    variant=variant,
                    seed=seed,
                    estimator=seeded,
                    split=split,
                    language=corpus.language,
                    protocol=experiment.protocol,
                    metrics=experiment.metrics,
                    examples=experiment.examples,
                    setup=setup,
                )

    def _with_vectors(self, estimator: Any, corpus: Corpus) -> Any:
        settings = estimator.get_params()
        is_default = settings.get("vectors") == "auto" and not settings.get("encoder")
        if self.vectors and corpus.language == "en" and is_default:
            return estimator.set_params(vectors=self.vectors)
        return estimator

    def _is_available(self, corpus: Corpus) -> bool:
        try:
            for source in corpus.sources:
                require_corpus(source)
        except UnavailableError as error:
            self._note_missing(str(error))
            return False
        return True

    def _has_encoder(self, estimator: Any, corpus: Corpus) -> bool:
        """An encoder has no stand-in, so without it, its variant is left out."""
        try:
            if getattr(estimator, "encoder", None):
                estimator.sources(corpus.language)
        except UnavailableError as error:
            self._note_missing(str(error))
            return False
        return True

    def _note_missing(self, reason: str) -> None:
        if self.strict:
            raise UnavailableError(reason)
        self.missing |= dict.fromkeys(reason.splitlines())


def settings_of(estimator: Any) -> dict[str, Any]:
    """All but the seed and the tables, which count by content and not by where they were found."""
    return {
        name: value
        for name, value in estimator.get_params().items()
        if name not in ("seed", *TABLE_SETTINGS) and (name, value) not in NO_EFFECT
    }


def setup_of(estimator: Any, corpus: Corpus) -> dict[str, Any]:
    return {
        "estimator": type(estimator).__name__,
        "behaviour": estimator.behaviour,
        "settings": settings_of(estimator),
        "tables": tables_of(estimator, corpus.language),
        "files": {source: corpus_checksums(source) for source in corpus.sources},
    }


def tables_of(estimator: Any, language: str) -> dict[str, dict[str, str]]:
    sources = estimator.sources(language)
    return {role: {"name": s.name, "checksum": s.checksum} for role, s in sources.items()}
