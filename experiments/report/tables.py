"""The tables of scores."""

from collections import defaultdict
from typing import Any

from experiments.papers import EXPERIMENTS, published
from experiments.report.grid import Blank, Grid
from experiments.report.names import inputs_of, metric_name, paper_of, variant_name, variant_of
from experiments.report.summary import Results
from experiments.specification import BASELINES, BEST, MAIN, Rival

NOT_RUN, NOTHING_TO_SUBTRACT = Blank("not run"), Blank("–")


def headline(results: Results, recorded: list[dict[str, Any]] | None = None) -> Grid:
    """Each paper's own model, beside the published figure, the baselines and `recorded` runs."""
    ours = {(r["experiment"], r["metric"]): r for r in recorded or [] if r["variant"] == MAIN}
    rows = []
    for row in results.leading():
        experiment, metric = key = row["experiment"], row["metric"]
        others = [
            f"{results.row(experiment, name, metric)['mean']:.2f}"
            if results.of(experiment, name)
            else NOT_RUN
            for name in BASELINES
        ]
        others.append(spread(ours[key]) if key in ours else NOT_RUN)
        rows.append([experiment, metric_name(metric), spread(row), *_against(row), *others])
    header = ["experiment", "metric", "ours", "published", "difference", "majority", "TF-IDF"]
    notes = [
        f"Inputs: {_inputs_by_paper(results, MAIN)}.",
        "± is the standard deviation over seeds. The baselines are the commonest label (majority), "
        "and a linear model on word counts (TF-IDF). A dash means that there is no published "
        "figure to subtract.",
    ]
    if any((row["experiment"], row["metric"]) in ours for row in results.leading()):
        notes.append(
            "Our recorded runs may have had other inputs than yours: results/report.html in the "
            "project names theirs."
        )
    grid = Grid("Test scores, in percent", [*header, "our recorded runs"], rows, notes)
    return grid.without_empty_columns()


def past_the_papers(results: Results) -> Grid:
    """Each `best` variant, beside ours on static vectors and the strongest fine-tuned encoder."""
    rows = []
    for experiment, (first, *_) in results.having(BEST).items():
        strongest = {
            metric: f"{figure:.2f} ({rival.name})"
            for rival, metric, figure in sorted(_rivals(experiment), key=lambda found: found[2])
            if rival.fine_tuned
        }
        for metric in [m for m in first["metrics"] if m in strongest] or first["metrics"][:2]:
            ours = (
                spread(results.row(experiment, name, metric))
                if results.of(experiment, name)
                else NOT_RUN
                for name in (BEST, MAIN)
            )
            theirs = strongest.get(metric, Blank("none known"))
            rows.append([experiment, metric_name(metric), *ours, theirs])
    header = ["ours on an encoder", "ours on static vectors", "strongest published, fine-tuned"]
    note = f"Inputs of those on an encoder, which is frozen: {_inputs_by_paper(results, BEST)}."
    return Grid("Past the papers", ["experiment", "metric", *header], rows, [note])


def other_models(results: Results) -> Grid:
    rows = [
        [experiment, rival.name + ", fine-tuned" * rival.fine_tuned, metric_name(metric), *cells]
        for experiment in results.having(MAIN)
        for rival, metric, figure in _rivals(experiment)
        for cells in [
            (f"{figure:.2f}", spread(results.row(experiment, MAIN, metric)), rival.source)
        ]
    ]
    header = ["experiment", "model", "metric", "published", "ours on static vectors", "source"]
    return Grid("Other published figures", header, rows)


def scores(results: Results, experiment: str) -> Grid:
    """Each variant's seeds and scores, with any published figure in round brackets."""
    variants = results.runs[experiment]
    first, rows = next(iter(variants.values()))[0], []
    for variant, records in variants.items():
        found = [results.row(experiment, variant, metric) for metric in first["metrics"]]
        cells = [spread(r) + (f" ({r['published']:.2f})" if r["published"] else "") for r in found]
        rows.append([variant, str(len(records)), *cells])
    header = ["variant", "seeds", *map(metric_name, first["metrics"])]
    note = "There are {train:,} training and {test:,} test rows.".format(**first["rows"])
    return Grid(experiment, header, rows, [note])


def variants(results: Results, experiment: str) -> Grid:
    """`scores`, with what each variant is, and how far it is from the paper's own model."""
    grid, own = scores(results, experiment), results.of(experiment, MAIN)
    metric = next(iter(results.runs[experiment].values()))[0]["metrics"][0]
    grid.header.insert(1, "what it is")
    grid.header.append(f"{metric_name(metric)} minus {variant_name(experiment, MAIN)}")
    for row in grid.rows:
        variant, gap = (
            variant_of(experiment, row[0]),
            results.difference(experiment, row[0], MAIN, metric),
        )
        row.insert(1, variant.about if variant else Blank("a variant of an earlier version"))
        if row[0] == MAIN or not gap:
            row.append(
                NOTHING_TO_SUBTRACT if row[0] == MAIN or not own else Blank("run on other inputs")
            )
        else:
            row.append(str(gap.interval()) if len(gap.by_seed) > 1 else Blank("one seed"))
    grid = grid.without_empty_columns()
    sentences = [EXPERIMENTS[experiment].about if experiment in EXPERIMENTS else "", *grid.notes]
    if own and inputs_of(own[0]):
        sentences.append(f"Inputs, unless a row names others: {inputs_of(own[0])}.")
    if not published(experiment).keys().isdisjoint(results.runs[experiment]):
        sentences.append("Published figures are in round brackets.")
    if " minus " in grid.header[-1]:
        sentences.append("The last column has a 95% interval, over the seeds that both rows have.")
    grid.notes = [" ".join(filter(None, sentences))]
    return grid


def spread(row: dict[str, Any]) -> str:
    return f"{row['mean']:.2f}" + (f" ± {row['std']:.2f}" if row["std"] else "")


def _against(row: dict[str, Any]) -> list[str]:
    if row["published"] is not None:
        return [f"{row['published']:.2f}", f"{row['mean'] - row['published']:+.2f}"]
    paper = paper_of(row["experiment"]) if row["experiment"] in EXPERIMENTS else None
    return [Blank(paper.no_figure if paper else "none for a stand-in"), NOTHING_TO_SUBTRACT]


def _rivals(experiment: str) -> list[tuple[Rival, str, float]]:
    paper = paper_of(experiment)
    return [
        (rival, metric, figure)
        for rival in (paper.rivals if paper else ())
        for metric, figure in rival.figures.get(experiment.partition("/")[2], {}).items()
    ]


def _inputs_by_paper(results: Results, variant: str) -> str:
    users: dict[str, list[str]] = defaultdict(list)
    for experiment, (first, *_) in results.having(variant).items():
        users[inputs_of(first) or "none"].append(experiment)

    def named(experiments: list[str]) -> str:
        """By its paper, unless that paper's experiments differ."""
        elsewhere = [paper_of(e) for e in results.having(variant) if e not in experiments]
        names = (e if paper_of(e) in elsewhere else e.split("/")[0] for e in experiments)
        return ", ".join(dict.fromkeys(names))

    return "; ".join(f"{inputs} ({named(experiments)})" for inputs, experiments in users.items())
