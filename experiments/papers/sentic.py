"""Sentic LSTM (Ma, Peng and Cambria 2018). docs/tuning.md says how settings were chosen."""

from experiments.specification import (
    BASELINES,
    BEST,
    MAIN,
    TRAINING,
    Claim,
    Experiment,
    Paper,
    Variant,
)

MODEL = Variant("sentic:SenticLSTM")
_PLAIN = MODEL.but(knowledge="none")
_VARIANTS = {
    "td-lstm": _PLAIN.but(target_attention=False, sentence_attention="none", learning_rate=0.002),
    "lstm-ta": _PLAIN.but(sentence_attention="none", learning_rate=0.002),
    "lstm-ta-sa": _PLAIN,
    "memory-network": _PLAIN.but(sentence_attention="memory"),
    "concepts-as-input": MODEL.but(knowledge="input"),
    "concept-attention": MODEL.but(knowledge="attention"),
    "recall-lstm": MODEL.but(knowledge="recall"),
    "shuffled-concepts": MODEL.but(shuffle_concepts=True),
}
_METRICS = ("strict_accuracy", "aspect_macro_f1", "aspect_micro_f1", "sentiment_accuracy")
_AREAS = "LOCATION1 is cheap and close to the tube, but LOCATION2 feels unsafe at night"


def _experiment(
    corpus: str, protocol: str, others: dict[str, Variant], *examples: tuple[str, str]
) -> Experiment:
    variants = {MAIN: MODEL, **others, **BASELINES}
    return Experiment(corpus, protocol, _METRICS, variants, "SAMPLE_ASPECTS", examples)


def _table(rows: dict[str, tuple[float, ...]]) -> dict[str, dict[str, float]]:
    return {variant: dict(zip(_METRICS, row, strict=True)) for variant, row in rows.items()}


PAPER = Paper(
    name="sentic",
    model=MODEL,
    defaults="sentic.settings:DEFAULTS",
    experiments={
        "sentihood": _experiment("SENTIHOOD", "aspects-ma", _VARIANTS),
        "sentihood-4": _experiment(
            "SENTIHOOD_4",
            "aspects-sun",
            {BEST: MODEL.at_its_best()},
            (_AREAS, "LOCATION1"),
            (_AREAS, "LOCATION2"),
        ),
        "semeval2015": _experiment("SEMEVAL2015", "aspects-ma", _VARIANTS),
    },
    published={
        "sentihood": _table(
            {
                "td-lstm": (50.83, 58.17, 55.78, 81.82),
                "lstm-ta": (52.02, 61.07, 59.02, 84.29),
                "lstm-ta-sa": (66.42, 76.69, 76.64, 86.75),
                "memory-network": (60.14, 70.19, 68.37, 83.36),
                "concepts-as-input": (64.76, 76.33, 76.08, 88.7),
                "concept-attention": (65.12, 76.4, 76.46, 87.98),
                "recall-lstm": (64.66, 75.61, 75.91, 86.85),
                MAIN: (67.43, 78.18, 77.66, 89.32),
            }
        ),
        "sentihood-4": {
            "fine-tuned": {
                "model": "BERT-pair",
                "aspect_macro_f1": 87.9,
                "sentiment_accuracy": 93.6,
            }
        },
        "semeval2015": _table(
            {
                "td-lstm": (65.49, 70.56, 69.0, 68.57),
                "lstm-ta": (66.42, 71.71, 70.06, 69.24),
                "lstm-ta-sa": (63.46, 70.73, 66.18, 74.28),
                "memory-network": (48.33, 52.73, 51.39, 69.07),
                "concepts-as-input": (65.68, 74.46, 70.71, 76.13),
                "concept-attention": (67.34, 74.36, 71.78, 73.1),
                "recall-lstm": (66.05, 72.9, 69.66, 74.11),
                MAIN: (67.34, 76.44, 73.82, 76.47),
            }
        ),
    },
    claims=(
        Claim("target attention beats averaging", "lstm-ta", "td-lstm"),
        Claim("sentence attention helps", "lstm-ta-sa", "lstm-ta"),
        Claim("sentence attention beats a memory network", "lstm-ta-sa", "memory-network"),
        Claim("knowledge (here SenticNet 6) helps", MAIN, "lstm-ta-sa"),
        Claim("the Sentic cell beats concepts as input", MAIN, "concepts-as-input"),
        Claim("the Sentic cell beats attention over concepts", MAIN, "concept-attention"),
        Claim("the Sentic cell beats Recall LSTM", MAIN, "recall-lstm"),
        Claim("real concepts beat shuffled ones (our control)", MAIN, "shuffled-concepts"),
    ),
    claims_on=("sentihood", "semeval2015"),
    claims_by=("aspect_micro_f1", "sentiment_accuracy"),
    departures=(
        "Vectors: {vectors}. The paper used 150-d skip-gram vectors from Yelp and Amazon reviews.",
        "Concepts: {concepts}, found by matching words and their dictionary forms. The paper used "
        "AffectiveSpace and a syntactic parser. SenticNet 6 has no properties such as KindOf-food, "
        "so a verdict on knowledge is about SenticNet 6 only.",
        "We report the mean over seeds; the paper reports its best run on validation data.",
        TRAINING + "The authors trained for 10 epochs with Adam at 0.001 and batches of 16.",
    ),
)
