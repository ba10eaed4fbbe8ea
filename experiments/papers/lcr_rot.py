"""LCR-Rot (Zheng and Xia 2018). docs/tuning.md says how settings were chosen on validation data."""

from dataclasses import replace
from typing import Any

from experiments.specification import (
    BEST,
    MAIN,
    NEURAL,
    TRAINING,
    Claim,
    Experiment,
    Paper,
    Rival,
    Variant,
    baselines,
)

AUTHORS = "authors"
MODEL = Variant("lcr_rot:LCRRot", about="our LCR-Rot")
_BEST = MODEL.at_its_best()
_UNDISTRACTED = _BEST.but(distractors=0.0)  # a tweet has one target, and MAMS has others already
_ABLATIONS = {
    "no-attention": MODEL.but("three means in place of attention", rotation="none"),
    "no-target-attention": MODEL.but("attention to the contexts only", rotation="contexts-only"),
    "no-target-lstm": MODEL.but("the target as its mean word vector", target_lstm=False),
    "reversed": MODEL.but("the two attention steps swapped", rotation="reversed"),
    "hops-3": MODEL.but("the attention repeated three times", hops=3),
}
_AUTHORS_RECIPE = MODEL.but(
    "the network and training of the authors' code, at its last epoch",
    NEURAL + "AuthorsLCRRot",
    optimizer="sgd",
    learning_rate=0.033,  # their 0.1, on a loss that is a third of Keras's
    batch_size=25,
    epochs=50,
    patience=0,
    validation_fraction=0.0,
    input_dropout=0.5,
    averaging=0,
    adversarial=0,
)
_VARIANTS = {
    MAIN: MODEL,
    BEST: _BEST,
    AUTHORS: replace(_AUTHORS_RECIPE, seeds=5),
    "token-table": MODEL.by_default().but(
        "what absa-lab train gives with no options: MiniLM's word-piece vectors in place of GloVe"
    ),
    **_ABLATIONS,
    "td-lstm": MODEL.but("two LSTMs that meet at the target (Tang et al. 2016)", NEURAL + "TDLSTM"),
    "atae-lstm": MODEL.but(
        "an LSTM with attention from the target (Wang et al. 2016)",
        NEURAL + "ATAELSTM",
        learning_rate=0.001,
    ),
    "ian": MODEL.but("sentence and target attend to each other (Ma et al. 2017)", NEURAL + "IAN"),
}
_SMALLER_ENCODERS = {
    "fast-encoder": _BEST.but("the same network on the encoder MiniLM", encoder="fast"),
    "base-encoder": _BEST.but(
        "the same network on the encoder roberta-base", encoder="FacebookAI/roberta-base"
    ),
}
_METRICS = ("accuracy", "macro_f1", "mixed_accuracy")
_GLOVE = {"vectors": "glove"}
_DINNER = "The lamb curry was wonderful, but our waiter was slow and rude."


def _for_epochs(epochs: int) -> dict[str, Any]:
    """A tenth of the sentences is too few to choose an epoch by, so the epochs are fixed."""
    return {"epochs": epochs, "batch_size": 64, "patience": 0, "validation_fraction": 0.0}


def _rivals_epochs(*epochs: int) -> dict[str, dict[str, Any]]:
    names = ("td-lstm", "atae-lstm", "ian")
    return {name: {"epochs": count} for name, count in zip(names, epochs, strict=True)}


def _of_the_paper(corpus: str, about: str, others: dict[str, Variant], **more: Any) -> Experiment:
    plan = Experiment(corpus, "classes", _METRICS, _VARIANTS | others, "SAMPLE_TARGETS")
    return replace(plan, about=about, inputs=_GLOVE, watched=(AUTHORS,), **more)


def _bare(corpus: str, domain: str) -> Experiment:
    about = f"SemEval-2014's {domain} sentences with no target marked: the model must find them."
    return Experiment(corpus, "opinions", ("span_f1", "opinion_f1"), {BEST: _BEST}, about=about)


def _accuracies(*figures: float) -> dict[str, dict[str, float]]:
    corpora = ("restaurants", "laptops", "twitter", "mams")
    return {name: {"accuracy": figure} for name, figure in zip(corpora, figures, strict=False)}


_EXPERIMENTS = {
    "restaurants": _of_the_paper(
        "RESTAURANTS",
        "Sentences from restaurant reviews (SemEval-2014), without the label conflict.",
        _SMALLER_ENCODERS | baselines(),
        tuned_apart=_rivals_epochs(8, 7, 9),
        tuned=_for_epochs(6),
        examples=((_DINNER, "lamb curry"), (_DINNER, "waiter")),
    ),
    "laptops": _of_the_paper(
        "LAPTOPS",
        "Sentences from laptop reviews (SemEval-2014), without the label conflict.",
        baselines(balanced=True),
        tuned_apart=_rivals_epochs(10, 7, 11),
        tuned=_for_epochs(8),
    ),
    "twitter": _of_the_paper(
        "TWITTER",
        "Tweets about people, products and companies, with one target each (Dong et al. 2014).",
        {BEST: _UNDISTRACTED} | baselines(C=0.3),
        tuned_apart=_rivals_epochs(5, 7, 5),
        tuned=_for_epochs(4),
        metrics=_METRICS[:2],
    ),
    "mams": Experiment(
        "MAMS",
        "classes",
        _METRICS[:2],
        {MAIN: MODEL, BEST: _UNDISTRACTED.but(adversarial=0.04, input_dropout=0.2)}
        | _ABLATIONS
        | baselines(C=0.3),
        about="Restaurant sentences whose targets differ in sentiment, so that the target decides "
        "the label (MAMS, Jiang et al. 2019).",
        inputs=_GLOVE,
        tuned=_for_epochs(5),
    ),
    "arts": Experiment(
        "ARTS",
        "robustness",
        ("ars", "accuracy"),
        {MAIN: MODEL, BEST: _BEST.but(distractors=1.0)} | baselines(),
        about="The restaurant test sentences, rewritten to flip or add opinions (ARTS, Xing et al. "
        "2020).",
        inputs=_GLOVE,
        tuned=_for_epochs(6),
    ),
    "restaurants-bare": _bare("RESTAURANTS_BARE", "restaurant"),
    "laptops-bare": _bare("LAPTOPS_BARE", "laptop"),
}
RE_RUN = Rival(
    "LCR-Rot, re-run under the authors' protocol",
    "github.com/SijanC147/MSc-Report",
    _accuracies(80.11, 73.04, 71.86),
    fine_tuned=False,
)

PAPER = Paper(
    name="lcr-rot",
    title="LCR-Rot",
    citation="Zheng and Xia 2018",
    model=MODEL,
    defaults="lcr_rot.settings:DEFAULTS",
    experiments=_EXPERIMENTS,
    published={
        "restaurants": {
            MAIN: {"accuracy": 81.34},
            "td-lstm": {"accuracy": 75.63},
            "atae-lstm": {"accuracy": 77.2},
            "ian": {"accuracy": 78.6},
        },
        "laptops": {
            MAIN: {"accuracy": 75.24},
            "td-lstm": {"accuracy": 68.13},
            "atae-lstm": {"accuracy": 68.7},
            "ian": {"accuracy": 72.1},
        },
        "twitter": {MAIN: {"accuracy": 72.69}, "td-lstm": {"accuracy": 70.8}},
        "arts": {"td-lstm": {"ars": 30.18}},
    },
    rivals=(
        RE_RUN,
        Rival("feature SVM", "Song et al. 2019", _accuracies(80.16, 70.49, 63.4), fine_tuned=False),
        Rival("BERT-SPC", "Song et al. 2019", _accuracies(84.46, 78.99, 73.55)),
        Rival("RoBERTa", "Papers with Code", _accuracies(87.37, 83.78)),
        Rival("LSA on DeBERTa-v3-large", "Papers with Code", _accuracies(90.33, 86.21)),
        Rival("BERT", "Jiang et al. 2019", {"mams": {"accuracy": 82.22}}),
        Rival("CapsNet-BERT", "Jiang et al. 2019", {"mams": {"accuracy": 83.39}}),
        Rival("BERT-PT", "Xing et al. 2020", {"arts": {"ars": 59.29}}),
        Rival("NADS on DualGCN", "Cao et al. 2022", {"arts": {"ars": 66.16}}),
    ),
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
        "Vectors: {vectors}. The paper used 300-d GloVe, and the authors' code GloVe 42B.",
        "Each corpus's number of epochs was fixed on validation data, and the last one counts. The "
        "authors' code reports its best epoch on the test set.",
        TRAINING + "Word vectors are pushed adversarially by {adversarial} of their length. The "
        "paper used SGD with momentum, L2 and uniform initial weights.",
    ),
)
