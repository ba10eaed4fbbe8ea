"""CBSA (Cao and Pan 2022). docs/tuning.md says how settings were chosen on validation data."""

from typing import Any

from experiments.specification import (
    BEST,
    CLASSIC,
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

MODEL = Variant("cbsa:CBSA", about="our CBSA")
_PATTERNS = {
    "dense": "every word attends to every word",
    "local": "attention to near words only",
    "strided": "attention to every sixteenth word only",
    "per-head": "local and strided attention in separate heads",
}
# A tenth of the reviews is too few to choose an epoch by, so the epochs are fixed.
_TUNED = {
    "units": 64,
    "learning_rate": 0.003,
    "batch_size": 32,
    "input_dropout": 0.2,
    "word_dropout": 0.4,
    "adversarial": 0.02,
    "epochs": 8,
    "patience": 0,
    "validation_fraction": 0.0,
}
_LIGHTER: dict[str, Any] = {"learning_rate": 0.005, "word_dropout": 0.2, "adversarial": 0.0}
_VARIANTS = {
    "defaults": MODEL.by_default(),
    BEST: MODEL.at_its_best(),
    "svm": Variant(CLASSIC + "VectorSVM", about="an SVM on the mean of the word vectors"),
    "cnn": MODEL.but("a convolutional network", NEURAL + "CNN", learning_rate=0.0015),
    "lstm": MODEL.but("a one-way LSTM, with no attention", NEURAL + "LSTM", **_LIGHTER),
    "bilstm": MODEL.but("a two-way LSTM, with no attention", NEURAL + "BiLSTM", **_LIGHTER),
    "word2vec": MODEL.but("word2vec in place of stroke vectors", vectors="skip-gram"),
    **{name: MODEL.but(about, pattern=name) for name, about in _PATTERNS.items()},
    **{f"heads-{n}": MODEL.but(f"attention heads: {n}, not 4", heads=n) for n in (1, 2, 8)},
}


def _experiment(corpus: str, about: str, others: dict[str, Variant], *examples: str) -> Experiment:
    metrics = ("macro_f1", "accuracy", "precision", "recall")
    variants = {MAIN: MODEL, **others, **baselines(balanced=True)}
    return Experiment(
        corpus, "classes", metrics, variants, "SNOWNLP", examples, about, tuned=_TUNED
    )


PAPER = Paper(
    name="cbsa",
    title="CBSA",
    citation="Cao and Pan 2022",
    model=MODEL,
    defaults="cbsa.settings:DEFAULTS",
    experiments={
        "hotel": _experiment(
            "HOTEL",
            "Chinese hotel reviews, of which each seed draws a tenth to test on, as in the paper. "
            "The corpus repeats itself, so many test reviews are also in training.",
            {},
        ),
        # Variants are compared without duplicates, where remembering a review earns nothing.
        "hotel-dedup": _experiment(
            "HOTEL_DEDUP",
            "The hotel reviews without their duplicates. Each seed draws a tenth to test on.",
            _VARIANTS,
            "位置还算方便，但是房间太旧，前台态度也很差，不会再来了。",
        ),
    },
    no_figure="tables not found",
    rivals=(
        Rival("NBSVM", "ktrain's examples", {"hotel": {"accuracy": 91.6}}, fine_tuned=False),
        Rival("BERT", "ktrain's examples", {"hotel": {"accuracy": 92.7}}),
    ),
    claims=(
        Claim("cw2vec beats word2vec", MAIN, "word2vec", size=0.3),
        Claim("a CNN beats an SVM", "cnn", "svm"),
        Claim("an LSTM beats an SVM", "lstm", "svm"),
        Claim("a BiLSTM beats an SVM", "bilstm", "svm"),
        Claim("attention beats the plain BiLSTM", MAIN, "bilstm", size=5.0),
        Claim("sparse attention scores as dense does", MAIN, "dense", tie=True),
        *(Claim(f"4 heads beat {n}", MAIN, f"heads-{n}") for n in (1, 2, 8)),
    ),
    claims_on=("hotel-dedup",),
    claims_by=("macro_f1",),
    studies="experiments.evaluation.cbsa_studies",
    departures=(
        "The corpus copy has 5,916 of the paper's 6,000 reviews. The paper's result tables could "
        "not be found, so only its claims can be compared.",
        "Vectors: {vectors}, with the hotel corpus taken out, centred and scaled to one length. "
        "N-grams are averaged, not summed, and updated once for each block of text.",
        "The paper does not give these: {units} units, mean pooling, the stop words, and a limit "
        "of {max_length} words, which keeps a longer review's start and end.",
        TRAINING + "Whole words are dropped at {word_dropout}, and vectors are pushed "
        "adversarially by {adversarial} of their length. No reviews are held out, so these models' "
        "probabilities are not calibrated.",
    ),
)
