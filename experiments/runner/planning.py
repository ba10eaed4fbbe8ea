"""From a request to `absa-lab reproduce` to a list of runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from absa_core.errors import UnavailableError
from absa_core.storage.downloads import require_corpus
from experiments import corpora
from experiments.corpora import Corpus
from experiments.papers import select
from experiments.runner.runs import Run, runs_of
from experiments.specification import Experiment

STAND_IN = "stand-in"
HEADLINE_SEEDS, OTHER_SEEDS = 5, 3  # of `--all`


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
        wanted = self.variants or (experiment.variants if self.everything else experiment.headline)
        if experiment.variants.keys().isdisjoint(wanted):
            return
        corpus = corpora.named(experiment.corpus)
        if not self._is_available(corpus):
            if experiment.stand_in is None:
                return
            name, corpus = f"{name.split('/')[0]}/{STAND_IN}", corpora.named(experiment.stand_in)
        estimators, sources = {}, []
        for variant in (variant for variant in experiment.variants if variant in wanted):
            with self._unless_missing():  # an encoder has no stand-in, so its variant is left out
                estimator = self._with_vectors(experiment.variants[variant].make(), corpus)
                sources += estimator.sources(corpus.language).values()
                estimators[variant] = estimator
        for source in filter(lambda source: source.stand_in, sources):
            self._note_missing(source.stand_in)
            name += f" ({STAND_IN})" * (STAND_IN not in name)
        for variant, estimator in estimators.items():
            is_headline = variant in experiment.headline and experiment.stand_in
            seeds = (HEADLINE_SEEDS if is_headline else OTHER_SEEDS) if self.everything else 1
            yield from runs_of(name, experiment, corpus, variant, estimator, self.seeds or seeds)

    def _with_vectors(self, estimator: Any, corpus: Corpus) -> Any:
        settings = estimator.get_params(deep=False)
        is_default = settings.get("vectors") == "auto" and not settings.get("encoder")
        if self.vectors and corpus.language == "en" and is_default:
            return estimator.set_params(vectors=self.vectors)
        return estimator

    def _is_available(self, corpus: Corpus) -> bool:
        with self._unless_missing():
            for source in corpus.sources:
                require_corpus(source)
            return True
        return False

    @contextmanager
    def _unless_missing(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError as error:
            self._note_missing(str(error))

    def _note_missing(self, reason: str) -> None:
        if self.strict:
            raise UnavailableError(reason)
        self.missing |= dict.fromkeys(reason.splitlines())
