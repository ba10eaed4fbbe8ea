"""From a request to `absa-lab reproduce` to a list of runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from absa_core.errors import UnavailableError
from absa_core.storage.downloads import require_corpus
from experiments import corpora
from experiments.corpora import Corpus
from experiments.papers import PAPERS, select
from experiments.runner.runs import Run, runs_of
from experiments.specification import MAIN, Experiment

STAND_IN = "stand-in"


@dataclass
class Plan:
    """
    Attributes:
        seeds: by default 1, or for `everything` as many as `Paper.seeds` says.
        vectors: replaces GloVe.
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
        corpus, (paper, own_name) = corpora.named(experiment.corpus), name.split("/")
        if not self._is_available(corpus):
            if experiment.stand_in is None:
                return
            name, corpus = f"{paper}/{STAND_IN}", corpora.named(experiment.stand_in)
            experiment = replace(experiment, inputs={})
        estimators, sources, inputs = {}, [], self._inputs(experiment, corpus.language)
        for variant in (variant for variant in experiment.variants if variant in wanted):
            with self._unless_missing():  # an encoder has no stand-in, so its variant is left out
                estimator = experiment.estimator(variant, inputs)
                sources += estimator.sources(corpus.language).values()
                estimators[variant] = estimator
        for source in filter(lambda source: source.stand_in, sources):
            self._note_missing(source.stand_in)
            name += f" ({STAND_IN})" * (STAND_IN not in name)
        for variant, estimator in estimators.items():
            seeds = PAPERS[paper].seeds(own_name, variant) if self.everything else 1
            yield from runs_of(name, experiment, corpus, variant, estimator, self.seeds or seeds)

    def _inputs(self, experiment: Experiment, language: str) -> dict[str, str]:
        """Those of the paper's inputs that can be had, after any that the user gave."""
        found = {"vectors": self.vectors} if self.vectors and language == "en" else {}
        for role, name in experiment.inputs.items():
            if role not in found:
                with self._unless_missing():
                    experiment.estimator(MAIN, found | {role: name}).sources(language)
                    found[role] = name
        return found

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
