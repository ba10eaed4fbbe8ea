"""Sentic LSTM (Ma, Peng and Cambria 2018). docs/tuning.md says how settings were chosen."""

from dataclasses import replace
from typing import Any

from experiments.specification import (
    BEST,
    MAIN,
    TRAINING,
    Claim,
    Experiment,
    Paper,
    Rival,
    Variant,
    baselines,
)

MODEL = Variant("sentic:SenticLSTM", about="our Sentic LSTM")
_PLAIN = MODEL.but("no concepts; target and sentence attention", knowledge="none")
_NO_SENTENCE_ATTENTION = _PLAIN.but(
    sentence_attention="none", learning_rate=0.002, epochs=150, patience=8
)
_VARIANTS = {
    "senticnet": MODEL.but("SenticNet 6 in place of ConceptNet", concepts="senticnet"),
    "token-table": MODEL.but("MiniLM's word-piece vectors in place of GloVe", vectors="static"),
    "td-lstm": _NO_SENTENCE_ATTENTION.but("no concepts and no attention", target_attention=False),
    "lstm-ta": _NO_SENTENCE_ATTENTION.but("no concepts; target attention only"),
    "lstm-ta-sa": _PLAIN,
    "memory-network": _PLAIN.but("no concepts; a memory network", sentence_attention="memory"),
    "concepts-as-input": MODEL.but("concepts as more input to a plain LSTM", knowledge="input"),
    "concept-attention": MODEL.but("concepts as input, after attention", knowledge="attention"),
    "recall-lstm": MODEL.but("concepts added to the LSTM's memory", knowledge="recall"),
    "shuffled-concepts": MODEL.but("each concept gets another's vector", shuffle_concepts=True),
}
_ON_SENTIHOOD = {"learning_rate": 0.003, "batch_size": 32, "averaging": 3}
_METRICS = ("strict_accuracy", "aspect_macro_f1", "aspect_micro_f1", "sentiment_accuracy")
_AREAS = "LOCATION1 is cheap and close to the tube, but LOCATION2 feels unsafe at night"


def _experiment(
    corpus: str, protocol: str, about: str, others: dict[str, Variant], **more: Any
) -> Experiment:
    plan = Experiment(corpus, protocol, _METRICS, {MAIN: MODEL, **others}, "SAMPLE_ASPECTS")
    return replace(plan, about=about, inputs={"vectors": "glove", "concepts": "conceptnet"}, **more)


def _on_four_aspects(f1: float, sentiment: float) -> dict[str, dict[str, float]]:
    return {"sentihood-4": {"aspect_macro_f1": f1, "sentiment_accuracy": sentiment}}


def _table(rows: dict[str, tuple[float, ...]]) -> dict[str, dict[str, float]]:
    return {variant: dict(zip(_METRICS, row, strict=True)) for variant, row in rows.items()}


PAPER = Paper(
    name="sentic",
    title="Sentic LSTM",
    citation="Ma, Peng and Cambria 2018",
    model=MODEL,
    defaults="sentic.settings:DEFAULTS",
    experiments={
        "sentihood": _experiment(
            "SENTIHOOD",
            "aspects-ma",
            "Answers about London's neighbourhoods (SentiHood), with the paper's 12 aspects.",
            _VARIANTS | baselines(C=3.0, balanced=True),
            tuned=_ON_SENTIHOOD,
        ),
        "sentihood-4": _experiment(
            "SENTIHOOD_4",
            "aspects-sun",
            "SentiHood's four commonest aspects, scored as in later work (Sun et al. 2019).",
            {BEST: MODEL.at_its_best(), "defaults": MODEL.by_default()} | baselines(balanced=True),
            tuned=_ON_SENTIHOOD,
            examples=((_AREAS, "LOCATION1"), (_AREAS, "LOCATION2")),
        ),
        "semeval2015": _experiment(
            "SEMEVAL2015",
            "aspects-ma",
            "Sentences from restaurant reviews (SemEval-2015), with 13 aspects.",
            _VARIANTS | baselines(C=3.0, balanced=True),
        ),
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
    rivals=(
        Rival("BERT-pair", "Sun et al. 2019", _on_four_aspects(87.9, 93.6)),
        Rival("QACG-BERT", "NLP-progress", _on_four_aspects(89.7, 93.8)),
    ),
    claims=(
        Claim("target attention beats averaging", "lstm-ta", "td-lstm"),
        Claim("sentence attention helps", "lstm-ta-sa", "lstm-ta"),
        Claim("sentence attention beats a memory network", "lstm-ta-sa", "memory-network"),
        Claim("commonsense concepts help", MAIN, "lstm-ta-sa"),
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
        "a syntactic parser and AffectiveSpace, of which no copy could be found, so a verdict on "
        "concepts is about our substitute only.",
        "SemEval-2015's opinions with no target (NULL) are dropped, and equal targets in a "
        "sentence are merged, which leaves 542 of 761 test rows. It has no validation part, so a "
        "tenth of its training sentences is held out to choose the epoch.",
        "We report the mean over seeds; the paper reports its best run on validation data.",
        TRAINING + "The authors trained for 10 epochs with Adam at 0.001 and batches of 16.",
    ),
)
