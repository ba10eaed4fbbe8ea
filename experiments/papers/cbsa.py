"""CBSA (Cao and Pan 2022). docs/tuning.md says how settings were chosen on validation data."""

from experiments.specification import (
    BASELINES,
    BEST,
    CLASSIC,
    MAIN,
    NEURAL,
    TRAINING,
    Claim,
    Experiment,
    Paper,
    Variant,
)

MODEL = Variant("cbsa:CBSA")
_VARIANTS = {
    BEST: MODEL.at_its_best(),
    "svm": Variant(CLASSIC + "VectorSVM"),
    "cnn": MODEL.but(NEURAL + "CNN", learning_rate=0.0015),
    "lstm": MODEL.but(NEURAL + "LSTM", learning_rate=0.0015),
    "bilstm": MODEL.but(NEURAL + "BiLSTM"),
    "word2vec": MODEL.but(vectors="skip-gram"),
    **{name: MODEL.but(pattern=name) for name in ("dense", "local", "strided", "per-head")},
    **{f"heads-{count}": MODEL.but(heads=count) for count in (1, 2, 8)},
}


def _experiment(corpus: str, others: dict[str, Variant], *examples: str) -> Experiment:
    metrics = ("macro_f1", "accuracy", "precision", "recall")
    variants = {MAIN: MODEL, **others, **BASELINES}
    return Experiment(corpus, "classes", metrics, variants, "SNOWNLP", examples)


PAPER = Paper(
    name="cbsa",
    model=MODEL,
    defaults="cbsa.settings:DEFAULTS",
    experiments={
        "hotel": _experiment("HOTEL", {}),
        # Variants are compared without duplicates, where remembering a review earns nothing.
        "hotel-dedup": _experiment(
            "HOTEL_DEDUP", _VARIANTS, "位置还算方便，但是房间太旧，前台态度也很差，不会再来了。"
        ),
    },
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
        TRAINING + "Whole words are dropped at {word_dropout}. A tenth of the training texts "
        "chooses the epoch.",
    ),
)
