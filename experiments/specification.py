"""What a file in `experiments/papers/` says about its paper.

Classes and corpora are given by name, so that checking a request imports none of them.
"""

from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any

MAIN, BEST = "paper", "best"  # the variants that the report leads with
CLASSIC, NEURAL = "experiments.baselines.classic:", "experiments.baselines.neural:"
TRAINING = (
    "Training: {optimizer} at {learning_rate}, batches of {batch_size} bucketed by length, at most "
    "{epochs} epochs (patience {patience}), weights averaged over {averaging:g} epochs, dropout "
    "{dropout} before the classifier and {input_dropout} on each distinct word's features. "
)


@dataclass(frozen=True)
class Variant:
    estimator: str  # "module:Class"
    settings: dict[str, Any] = field(default_factory=dict)
    from_best: bool = False  # whether the settings change the estimator's best, or its defaults

    def make(self) -> Any:
        kind = resolve_name(self.estimator)
        return (kind.best if self.from_best else kind)(**self.settings)

    def but(self, estimator: str | None = None, **settings: Any) -> "Variant":
        return replace(
            self, estimator=estimator or self.estimator, settings=self.settings | settings
        )

    def at_its_best(self) -> "Variant":
        return replace(self, from_best=True)


BASELINES = {
    "majority": Variant(CLASSIC + "Majority"),
    "tfidf-linear": Variant(CLASSIC + "TfidfLinear"),
}


@dataclass(frozen=True)
class Experiment:
    """
    Attributes:
        corpus: a name in `experiments.corpora`, or "module:NAME".
        protocol: a key of `experiments.evaluation.metrics.PROTOCOLS`.
        metrics: those that the tables show; the first leads.
        stand_in: the corpus to use if that one cannot be had. With one, the experiment is part of
            a plain `absa-lab reproduce`.
        examples: our own sentences, whose attention the report shows.
        headline: the variants that a plain `absa-lab reproduce` runs.
        kept_models: the variants whose model of seed 0 is saved, each with its folder's suffix.
        watched: the variants whose test score is noted after every epoch, for the report alone.
    """

    corpus: str
    protocol: str
    metrics: tuple[str, ...]
    variants: dict[str, Variant]
    stand_in: str | None = None
    examples: tuple[Any, ...] = ()
    headline: tuple[str, ...] = (MAIN, *BASELINES)
    kept_models: dict[str, str] = field(default_factory=lambda: {MAIN: "", BEST: "-best"})
    watched: tuple[str, ...] = (MAIN,)


@dataclass(frozen=True)
class Claim:
    """The variant `better` scores above `worse`, or with `tie` about the same."""

    text: str
    better: str
    worse: str
    size: float | None = None  # if None, the difference of the published figures, where known
    tie: bool = False


@dataclass(frozen=True)
class Paper:
    """
    Attributes:
        name: what the command line calls its model.
        defaults: "module:NAME" of its `Settings`, so that a bad option is refused at once.
        published: the figure for each experiment, variant and metric. Under "fine-tuned" stand
            those of a fine-tuned encoder, with its name as "model".
        claims: each is tested on each of the experiments `claims_on`, by each of `claims_by`.
        departures: sentences, in which `{units}` or `{vectors}` is filled from a run's record.
        studies: a module with `run(folder, experiments)`, `claims(studies)` and `tables(studies)`,
            for claims that need no test score.
    """

    name: str
    model: Variant
    experiments: dict[str, Experiment]
    defaults: str | None = None
    published: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    claims: tuple[Claim, ...] = ()
    claims_on: tuple[str, ...] = ()
    claims_by: tuple[str, ...] = ()
    departures: tuple[str, ...] = ()
    studies: str | None = None
