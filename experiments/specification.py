"""What a file in `experiments/papers/` says about its paper.

Classes and corpora are given by name, so that checking a request imports none of them.
"""

from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

MAIN, BEST = "paper", "best"  # the variants that the report leads with
MANY_SEEDS, FEW_SEEDS = 10, 3  # of `reproduce --all`
CLASSIC, NEURAL = "experiments.baselines.classic:", "experiments.baselines.neural:"
TRAINING = (
    "Training: {optimizer} at {learning_rate}, batches of {batch_size} bucketed by length, "
    "{stopping}, weights averaged over {averaging:g} epochs, dropout "
    "{dropout} before the classifier and {input_dropout} on each distinct word's features. "
)


@dataclass(frozen=True)
class Variant:
    estimator: str  # "module:Class"
    settings: dict[str, Any] = field(default_factory=dict)
    about: str = ""  # what the tables say that it is
    from_best: bool = False  # whether the settings change the estimator's best, or its defaults
    seeds: int | None = None  # in place of what `Paper.seeds` would choose
    as_is: bool = False  # whether it takes neither the experiment's inputs nor its tuned settings

    def make(self) -> Any:
        kind = resolve_name(self.estimator)
        return (kind.best if self.from_best else kind)(**self.settings)

    def but(self, about: str = "", estimator: str = "", **settings: Any) -> Variant:
        return replace(
            self,
            about=about or self.about,
            estimator=estimator or self.estimator,
            settings=self.settings | settings,
        )

    def by_default(self) -> Variant:
        return replace(self, about="what absa-lab train gives with no options", as_is=True)

    def at_its_best(self) -> Variant:
        return replace(self, about="the same network on a pretrained encoder", from_best=True)


BASELINES = {
    "majority": Variant(CLASSIC + "Majority", about="always the commonest label"),
    "tfidf-linear": Variant(CLASSIC + "TfidfLinear", about="a linear SVM on word counts (TF-IDF)"),
}


def baselines(**tfidf_settings: Any) -> dict[str, Variant]:
    return BASELINES | {"tfidf-linear": BASELINES["tfidf-linear"].but(**tfidf_settings)}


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
        about: a sentence on the data, for the report.
        inputs: the settings that give the inputs nearest to the paper's. If one cannot be had, the
            estimator's default serves.
        tuned: settings that were chosen on this corpus's validation data.
        tuned_apart: by variant, those that were chosen for it alone.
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
    about: str = ""
    inputs: dict[str, str] = field(default_factory=dict)
    tuned: dict[str, Any] = field(default_factory=dict)
    tuned_apart: dict[str, dict[str, Any]] = field(default_factory=dict)
    headline: tuple[str, ...] = (MAIN, *BASELINES)
    kept_models: dict[str, str] = field(default_factory=lambda: {MAIN: "", BEST: "-best"})
    watched: tuple[str, ...] = ()

    def estimator(self, name: str, inputs: dict[str, str]) -> Any:
        """A variant on these inputs and as tuned, unless it has its own settings or an encoder."""
        variant = self.variants[name]
        estimator = variant.make()
        settings = estimator.get_params(deep=False)
        if variant.as_is or settings.get("encoder"):
            return estimator
        changes = self.tuned | self.tuned_apart.get(name, {}) | inputs
        free = settings.keys() - variant.settings.keys()
        return estimator.set_params(**{name: changes[name] for name in free & changes.keys()})


@dataclass(frozen=True)
class Claim:
    """The variant `better` scores above `worse`, or with `tie` about the same."""

    text: str
    better: str
    worse: str
    size: float | None = None  # if None, the difference of the published figures, where known
    tie: bool = False


class Rival(NamedTuple):
    """A model that we do not run, with its published figures by experiment and metric."""

    name: str
    source: str
    figures: dict[str, dict[str, float]]
    fine_tuned: bool = True  # whether it is a pretrained encoder, trained further


@dataclass(frozen=True)
class Paper:
    """
    Attributes:
        name: what the command line calls its model.
        title, citation: what the report calls it, and its authors and year.
        defaults: "module:NAME" of its `Settings`, so that a bad option is refused at once.
        published: the figure for each experiment, variant and metric.
        no_figure: what the tables say where it has none.
        claims: each is judged over the experiments `claims_on`, by each of `claims_by`.
        departures: sentences, in which `{units}` or `{vectors}` is filled from a run's record.
        studies: a module with `run(folder, experiments)`, `claims(studies)` and `tables(studies)`,
            for claims that need no test score.
    """

    name: str
    model: Variant
    experiments: dict[str, Experiment]
    title: str = ""
    citation: str = ""
    defaults: str | None = None
    published: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    no_figure: str = "not in the paper"
    rivals: tuple[Rival, ...] = ()
    claims: tuple[Claim, ...] = ()
    claims_on: tuple[str, ...] = ()
    claims_by: tuple[str, ...] = ()
    departures: tuple[str, ...] = ()
    studies: str | None = None

    def seeds(self, experiment: str, variant: str) -> int:
        """Many for the rows of a plain run and those behind a claim, and few for the rest."""
        plan = self.experiments[experiment]
        claimed = {name for claim in self.claims for name in (claim.better, claim.worse)}
        matters = (plan.stand_in and variant in plan.headline) or (
            experiment in self.claims_on and variant in claimed
        )
        return plan.variants[variant].seeds or (MANY_SEEDS if matters else FEW_SEEDS)
