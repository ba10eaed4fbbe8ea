"""What the report calls things, and what each name means."""

from experiments.papers import EXPERIMENTS, PAPERS
from experiments.runner.store import RunRecord
from experiments.specification import MAIN, Paper, Variant

METRICS = {
    "accuracy": ("accuracy", "the share of test rows that get the right label"),
    "precision": ("precision", "the share of a class's predictions that are right, averaged"),
    "recall": ("recall", "the share of a class's rows that are found, averaged"),
    "macro_f1": ("macro-F1", "each class's harmonic mean of precision and recall, averaged"),
    "mixed_accuracy": ("mixed accuracy", "accuracy on sentences whose targets differ in sentiment"),
    "strict_accuracy": ("strict accuracy", "the share of targets whose aspects are all right"),
    "aspect_macro_f1": ("aspect macro-F1", "how well aspects are found, averaged over targets"),
    "aspect_micro_f1": ("aspect micro-F1", "how well aspects are found, each counting once"),
    "sentiment_accuracy": ("sentiment accuracy", "the share of true aspects with the right label"),
    "span_f1": ("target F1", "how well the targets are found"),
    "opinion_f1": ("target and polarity F1", "how well targets are found with the right label"),
    "ars": ("robustness (ARS)", "the share of sentences that are right in all their rewritings"),
}


def metric_name(metric: str) -> str:
    return METRICS[metric][0]


def paper_of(experiment: str) -> Paper | None:
    return PAPERS.get(experiment.partition("/")[0])


def title_of(paper: Paper) -> str:
    return paper.title or paper.name


def variant_of(experiment: str, name: str) -> Variant | None:
    """A stand-in has the variants of its paper's experiments."""
    paper = paper_of(experiment)
    plans = [EXPERIMENTS.get(experiment), *(paper.experiments.values() if paper else ())]
    return next((plan.variants[name] for plan in plans if plan and name in plan.variants), None)


def variant_name(experiment: str, name: str) -> str:
    """Never just "paper", which would read as the published figure."""
    paper = paper_of(experiment)
    return f"our {title_of(paper)}" if paper and name == MAIN else name


def inputs_of(record: RunRecord) -> str:
    return " and ".join(table["name"] for table in record["tables"].values())
