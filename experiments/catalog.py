"""Every experiment: a corpus, a protocol, and estimators with their settings.

Classes and corpora are given by name, so that checking a request imports none of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from absa_core.errors import InputError


@dataclass(frozen=True)
class Variant:
    estimator: str  # "module:Class"
    settings: dict[str, Any] = field(default_factory=dict)
    from_best: bool = False  # whether the settings change the estimator's best, or its defaults

    def make(self) -> Any:
        kind = resolve_name(self.estimator)
        return (kind.best if self.from_best else kind)(**self.settings)

    def but(self, estimator: str | None = None, **settings: Any) -> "Variant":
        return Variant(estimator or self.estimator, self.settings | settings, self.from_best)


@dataclass(frozen=True)
class Experiment:
    corpus: str  # a name in `experiments.corpora`
    protocol: str  # a key of `experiments.metrics.PROTOCOLS`
    metrics: tuple[str, ...]  # those that the tables show; the first leads
    variants: dict[str, Variant]
    stand_in: str | None = None  # a corpus; with one, the experiment is part of a plain run
    examples: tuple[Any, ...] = ()  # our own sentences, whose attention the report shows


_CLASSIC, _NEURAL = "experiments.baselines.classic:", "experiments.baselines.neural:"
BASELINES = {
    "majority": Variant(_CLASSIC + "Majority"),
    "tfidf-linear": Variant(_CLASSIC + "TfidfLinear"),
}
HEADLINE = ("paper", *BASELINES)  # what a plain `absa-lab reproduce` runs

# The estimators' defaults, and any settings here, were chosen on validation data: docs/tuning.md.

CBSA = Variant("cbsa:CBSA")
_CBSA_VARIANTS = {
    "svm": Variant(_CLASSIC + "VectorSVM"),
    "cnn": CBSA.but(_NEURAL + "CNN", learning_rate=0.0015),
    "lstm": CBSA.but(_NEURAL + "LSTM", learning_rate=0.0015),
    "bilstm": CBSA.but(_NEURAL + "BiLSTM"),
    "word2vec": CBSA.but(vectors="skip-gram"),
    **{name: CBSA.but(pattern=name) for name in ("dense", "local", "strided", "per-head")},
    **{f"heads-{count}": CBSA.but(heads=count) for count in (1, 2, 8)},
}

LCR_ROT = Variant("lcr_rot:LCRRot")
_LCR_ROT_VARIANTS = {
    "no-attention": LCR_ROT.but(rotation="none"),
    "no-target-attention": LCR_ROT.but(rotation="contexts-only"),
    "no-target-lstm": LCR_ROT.but(target_lstm=False),
    "reversed": LCR_ROT.but(rotation="reversed"),
    "hops-3": LCR_ROT.but(hops=3),
    "td-lstm": LCR_ROT.but(_NEURAL + "TDLSTM"),
    "atae-lstm": LCR_ROT.but(_NEURAL + "ATAELSTM", learning_rate=0.001),
    "ian": LCR_ROT.but(_NEURAL + "IAN"),
}
# What might explain our gap to the paper, tried where it is widest
_LCR_ROT_CAUSES = {
    "roberta-table": LCR_ROT.but(vectors="FacebookAI/roberta-base"),
    "paper-optimiser": LCR_ROT.but(
        optimizer="sgd", learning_rate=0.033, batch_size=25, averaging=0, adversarial=0
    ),
}

SENTIC = Variant("sentic:SenticLSTM")
_PLAIN = SENTIC.but(knowledge="none")
_SENTIC_VARIANTS = {
    "td-lstm": _PLAIN.but(target_attention=False, sentence_attention="none", learning_rate=0.002),
    "lstm-ta": _PLAIN.but(sentence_attention="none", learning_rate=0.002),
    "lstm-ta-sa": _PLAIN,
    "memory-network": _PLAIN.but(sentence_attention="memory"),
    "concepts-as-input": SENTIC.but(knowledge="input"),
    "concept-attention": SENTIC.but(knowledge="attention"),
    "recall-lstm": SENTIC.but(knowledge="recall"),
    "shuffled-concepts": SENTIC.but(shuffle_concepts=True),
}


# Past the papers: the same networks on a frozen encoder
BEST_CBSA, BEST_LCR_ROT, BEST_SENTIC = (
    Variant(paper.estimator, from_best=True) for paper in (CBSA, LCR_ROT, SENTIC)
)
_SMALLER_ENCODERS = {
    "fast-encoder": BEST_LCR_ROT.but(encoder="fast"),
    "base-encoder": BEST_LCR_ROT.but(encoder="FacebookAI/roberta-base"),
}
# A tweet has one target, and a MAMS sentence has others already.
_UNDISTRACTED = BEST_LCR_ROT.but(distractors=0.0)


def _cbsa(corpus: str, others: dict[str, Variant], *examples: str) -> Experiment:
    metrics = ("macro_f1", "accuracy", "precision", "recall")
    variants = {"paper": CBSA, **others, **BASELINES}
    return Experiment(corpus, "classes", metrics, variants, "SNOWNLP", examples)


def _lcr_rot(corpus: str, others: dict[str, Variant], *examples: tuple[str, str]) -> Experiment:
    metrics = ("accuracy", "macro_f1")
    variants = {"paper": LCR_ROT, "best": BEST_LCR_ROT, **_LCR_ROT_VARIANTS, **others, **BASELINES}
    return Experiment(corpus, "classes", metrics, variants, "SAMPLE_TARGETS", examples)


def _lcr_rot_only(best: Variant) -> dict[str, Variant]:
    return {"paper": LCR_ROT, "best": best, **BASELINES}


def _sentic(
    corpus: str, protocol: str, others: dict[str, Variant], *examples: tuple[str, str]
) -> Experiment:
    metrics = ("strict_accuracy", "aspect_macro_f1", "aspect_micro_f1", "sentiment_accuracy")
    variants = {"paper": SENTIC, **others, **BASELINES}
    return Experiment(corpus, protocol, metrics, variants, "SAMPLE_ASPECTS", examples)


_DINNER = "The lamb curry was wonderful, but our waiter was slow and rude."
_AREAS = "LOCATION1 is cheap and close to the tube, but LOCATION2 feels unsafe at night"
_OPINIONS = ("span_f1", "opinion_f1")

EXPERIMENTS = {
    "cbsa/hotel": _cbsa("HOTEL", {}),
    # Variants are compared without duplicates, where remembering a review earns nothing.
    "cbsa/hotel-dedup": _cbsa(
        "HOTEL_DEDUP",
        {"best": BEST_CBSA, **_CBSA_VARIANTS},
        "位置还算方便，但是房间太旧，前台态度也很差，不会再来了。",
    ),
    "lcr-rot/restaurants": _lcr_rot(
        "RESTAURANTS", _SMALLER_ENCODERS, (_DINNER, "lamb curry"), (_DINNER, "waiter")
    ),
    "lcr-rot/laptops": _lcr_rot("LAPTOPS", _LCR_ROT_CAUSES),
    "lcr-rot/twitter": _lcr_rot("TWITTER", {"best": _UNDISTRACTED}),
    "lcr-rot/mams": Experiment(
        "MAMS",
        "classes",
        ("accuracy", "macro_f1"),
        _lcr_rot_only(_UNDISTRACTED.but(adversarial=0.04, input_dropout=0.2)),
    ),
    "lcr-rot/arts": Experiment(
        "ARTS", "robustness", ("ars", "accuracy"), _lcr_rot_only(BEST_LCR_ROT.but(distractors=1.0))
    ),
    "lcr-rot/restaurants-bare": Experiment(
        "RESTAURANTS_BARE", "opinions", _OPINIONS, {"best": BEST_LCR_ROT}
    ),
    "lcr-rot/laptops-bare": Experiment(
        "LAPTOPS_BARE", "opinions", _OPINIONS, {"best": BEST_LCR_ROT}
    ),
    "sentic/sentihood": _sentic("SENTIHOOD", "aspects-ma", _SENTIC_VARIANTS),
    "sentic/sentihood-4": _sentic(
        "SENTIHOOD_4",
        "aspects-sun",
        {"best": BEST_SENTIC},
        (_AREAS, "LOCATION1"),
        (_AREAS, "LOCATION2"),
    ),
    "sentic/semeval2015": _sentic("SEMEVAL2015", "aspects-ma", _SENTIC_VARIANTS),
}


def select(only: Sequence[str], variants: Sequence[str], everything: bool) -> dict[str, Experiment]:
    """The experiments asked for, by their names or by their paper's."""
    papers = dict.fromkeys(name.split("/")[0] for name in EXPERIMENTS)
    _check_names("experiment", only, [*EXPERIMENTS, *papers])
    chosen = {
        name: experiment
        for name, experiment in EXPERIMENTS.items()
        if name in only
        or ((everything or experiment.stand_in) and (not only or name.split("/")[0] in only))
    }
    offered = dict.fromkeys(name for experiment in chosen.values() for name in experiment.variants)
    _check_names("variant", variants, list(offered))
    return chosen


def _check_names(kind: str, names: Sequence[str], valid: Sequence[str]) -> None:
    for name in names:
        if name not in valid:
            raise InputError(f"no {kind} called {name!r}. Choose from: {', '.join(valid)}")
