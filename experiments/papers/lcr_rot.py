"""LCR-Rot (Zheng and Xia 2018). docs/tuning.md says how settings were chosen on validation data."""

from experiments.specification import (
    BASELINES,
    BEST,
    MAIN,
    NEURAL,
    TRAINING,
    Claim,
    Experiment,
    Paper,
    Variant,
)

MODEL = Variant("lcr_rot:LCRRot")
_BEST = MODEL.at_its_best()
_UNDISTRACTED = _BEST.but(distractors=0.0)  # a tweet has one target, and MAMS has others already
_VARIANTS = {
    MAIN: MODEL,
    BEST: _BEST,
    "no-attention": MODEL.but(rotation="none"),
    "no-target-attention": MODEL.but(rotation="contexts-only"),
    "no-target-lstm": MODEL.but(target_lstm=False),
    "reversed": MODEL.but(rotation="reversed"),
    "hops-3": MODEL.but(hops=3),
    "td-lstm": MODEL.but(NEURAL + "TDLSTM"),
    "atae-lstm": MODEL.but(NEURAL + "ATAELSTM", learning_rate=0.001),
    "ian": MODEL.but(NEURAL + "IAN"),
}
_SMALLER_ENCODERS = {
    "fast-encoder": _BEST.but(encoder="fast"),
    "base-encoder": _BEST.but(encoder="FacebookAI/roberta-base"),
}
# What might explain our gap to the paper, tried where it is widest
_CAUSES = {
    "roberta-table": MODEL.but(vectors="FacebookAI/roberta-base"),
    "paper-optimiser": MODEL.but(
        optimizer="sgd", learning_rate=0.033, batch_size=25, averaging=0, adversarial=0
    ),
}
_METRICS, _OPINIONS = ("accuracy", "macro_f1"), ("span_f1", "opinion_f1")
_DINNER = "The lamb curry was wonderful, but our waiter was slow and rude."


def _of_the_paper(
    corpus: str, others: dict[str, Variant], *examples: tuple[str, str]
) -> Experiment:
    variants = _VARIANTS | others | BASELINES
    return Experiment(corpus, "classes", _METRICS, variants, "SAMPLE_TARGETS", examples)


def _beside(best: Variant) -> dict[str, Variant]:
    return {MAIN: MODEL, BEST: best, **BASELINES}


_EXPERIMENTS = {
    "restaurants": _of_the_paper(
        "RESTAURANTS", _SMALLER_ENCODERS, (_DINNER, "lamb curry"), (_DINNER, "waiter")
    ),
    "laptops": _of_the_paper("LAPTOPS", _CAUSES),
    "twitter": _of_the_paper("TWITTER", {BEST: _UNDISTRACTED}),
    "mams": Experiment(
        "MAMS", "classes", _METRICS, _beside(_UNDISTRACTED.but(adversarial=0.04, input_dropout=0.2))
    ),
    "arts": Experiment(
        "ARTS", "robustness", ("ars", "accuracy"), _beside(_BEST.but(distractors=1.0))
    ),
    "restaurants-bare": Experiment("RESTAURANTS_BARE", "opinions", _OPINIONS, {BEST: _BEST}),
    "laptops-bare": Experiment("LAPTOPS_BARE", "opinions", _OPINIONS, {BEST: _BEST}),
}

PAPER = Paper(
    name="lcr-rot",
    model=MODEL,
    defaults="lcr_rot.settings:DEFAULTS",
    experiments=_EXPERIMENTS,
    published={
        "restaurants": {
            "fine-tuned": {"model": "BERT-SPC", "accuracy": 84.46},
            MAIN: {"accuracy": 81.34},
            "td-lstm": {"accuracy": 75.63},
            "atae-lstm": {"accuracy": 77.2},
            "ian": {"accuracy": 78.6},
        },
        "laptops": {
            "fine-tuned": {"model": "BERT-SPC", "accuracy": 78.99},
            MAIN: {"accuracy": 75.24},
            "td-lstm": {"accuracy": 68.13},
            "atae-lstm": {"accuracy": 68.7},
            "ian": {"accuracy": 72.1},
        },
        "twitter": {
            "fine-tuned": {"model": "BERT-SPC", "accuracy": 73.55},
            MAIN: {"accuracy": 72.69},
            "td-lstm": {"accuracy": 70.8},
        },
        "mams": {"fine-tuned": {"model": "BERT", "accuracy": 82.22}},
        "arts": {"fine-tuned": {"model": "BERT-PT", "ars": 59.29}, "td-lstm": {"ars": 30.18}},
    },
    claims=(
        Claim("LCR-Rot beats TD-LSTM", MAIN, "td-lstm"),
        Claim("LCR-Rot beats ATAE-LSTM", MAIN, "atae-lstm"),
        Claim("LCR-Rot beats IAN", MAIN, "ian"),
        Claim("attention helps", MAIN, "no-attention"),
        Claim("attending to the target helps", MAIN, "no-target-attention"),
        Claim("an LSTM beats the target's mean vector", MAIN, "no-target-lstm"),
        Claim("the order of the two steps matters", MAIN, "reversed"),
        Claim("three hops beat one (Wallaart and Frasincar)", "hops-3", MAIN),
    ),
    claims_on=("restaurants", "laptops", "twitter"),
    claims_by=("accuracy",),
    departures=(
        "Vectors: {vectors}. The paper used 300-d GloVe.",
        "A tenth of the training sentences chooses the epoch. The authors' code reports its best "
        "epoch on the test set.",
        TRAINING + "Word vectors are pushed adversarially by {adversarial} of their length. The "
        "paper used SGD with momentum, L2 and uniform initial weights.",
    ),
)
