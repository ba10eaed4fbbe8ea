"""The `absa-lab` command. Each command imports its work late, so that --help is quick."""

import os
import signal
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from absa_core.errors import DataWarning, InputError

app = typer.Typer(
    help="CBSA, LCR-Rot and Sentic LSTM: reproduce the papers, or use them on your own reviews.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Model(StrEnum):
    cbsa = "cbsa"
    lcr_rot = "lcr-rot"
    sentic = "sentic"


ModelFolder = Annotated[Path, Argument(metavar="DIR", help="A saved model.")]
_FORMATS = (
    "CSV, TSV, xlsx, JSON Lines, plain lines, SemEval XML, SentiHood JSON, a $T$ file, a folder "
    "for each class, or - for standard input."
)
File = Annotated[Path, Argument(metavar="FILE", help=_FORMATS)]
OptionalFile = Annotated[Path | None, Argument(metavar="[FILE]", help=_FORMATS)]
Column = Annotated[str, Option(metavar="NAME")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The file's, if it is misread.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is at --out.")]
Text = Annotated[str | None, Option(help="One review, instead of a file.")]
Target = Annotated[str | None, Option(help="The target in --text.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Vectors = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="A hub model's token table; a GloVe, word2vec or fastText text file; or static.",
    ),
]
_LIST_OPTIONS = ("--only", "--variant")


@app.command()
def reproduce(
    only: Annotated[
        list[str] | None, Option(metavar="EXPERIMENT...", help="Such as lcr-rot/laptops, or cbsa.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every baseline and ablation too.")] = False,
    variant: Annotated[list[str] | None, Option(metavar="NAME...", help="Only these.")] = None,
    seeds: Annotated[int | None, Option(min=1, help="[default: 1; with --all, 5 or 3]")] = None,
    jobs: Annotated[int | None, Option(min=1, help="[default: one for each core]")] = None,
    out: Annotated[Path, Option(file_okay=False, help="For records, models, reports.")] = Path(
        "runs"
    ),
    data_dir: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="Corpora; also ABSA_LAB_DATA.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail rather than use a stand-in.")] = False,
    vectors: Vectors = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs and their time.")] = False,
) -> None:
    """Train the papers' models and print our figures beside theirs."""
    from experiments.catalog import select

    select(only or (), variant or (), everything)
    if data_dir:
        os.environ["ABSA_LAB_DATA"] = str(data_dir.resolve())
    from experiments.commands import reproduce
    from experiments.planning import Plan

    plan = Plan(only or (), variant or (), everything, seeds, vectors, strict)
    reproduce.run(plan, out, jobs, scheduler, dry_run)


@app.command()
def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="A reproduce --out.")] = Path("runs"),
) -> None:
    """Rebuild the tables and report.html from run records, with no training."""
    from experiments.commands import reproduce

    reproduce.rebuild(folder)


@app.command()
def train(
    model: Annotated[
        Model, Argument(help="cbsa: whole reviews; lcr-rot: targets; sentic: aspects.")
    ],
    file: File,
    out: Annotated[Path, Option(metavar="DIR", help="Where to save the model.")],
    best: Annotated[
        bool, Option("--best", help="Our most accurate settings, with --encoder strong.")
    ] = False,
    epochs: Annotated[int | None, Option(help="The most passes over the data.")] = None,
    patience: Annotated[int | None, Option(help="Epochs without a gain; 0: never stop.")] = None,
    seed: int | None = None,
    units: Annotated[int | None, Option(help="LSTM units in each direction.")] = None,
    batch_size: int | None = None,
    max_length: Annotated[int | None, Option(help="Words read of each review.")] = None,
    vectors: Vectors = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME|DIR", help="fast, strong, a hub model or a folder."),
    ] = None,
    tagger: Annotated[
        bool | None,
        Option(help="Also learn to find targets in bare text.  [default: with an encoder]"),
    ] = None,
    concepts: Annotated[str | None, Option(metavar="FILE", help="sentic: concept vectors.")] = None,
    text_column: Column = "text",
    label_column: Column = "label",
    target_column: Column = "target",
    aspect_column: Column = "aspect",
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model on your own labelled reviews."""
    from absa_core.saving import check_destination
    from experiments.models import checked_variant

    variant = checked_variant(
        model.value,
        best,
        epochs=epochs,
        patience=patience,
        seed=seed,
        units=units,
        batch_size=batch_size,
        max_length=max_length,
        vectors=vectors,
        encoder=encoder,
        concepts=concepts,
    )
    if tagger and model is Model.cbsa:
        raise InputError("cbsa takes no --tagger: it scores whole reviews")
    check_destination(out, overwrite)
    from experiments.commands import train
    from experiments.commands.source import InputFile

    source = InputFile.of(file, encoding, text_column, target_column, aspect_column, label_column)
    train.run(variant.make(), source, out, overwrite, tagger)


@app.command()
def predict(
    folder: ModelFolder,
    file: OptionalFile = None,
    text: Text = None,
    target: Target = None,
    out: Annotated[
        Path | None, Option(help="A .csv, .tsv, .xlsx or .jsonl. [default: CSV on standard output]")
    ] = None,
    targets: Annotated[
        Path | None, Option(metavar="FILE", help="Terms, one a line, for rows with no target.")
    ] = None,
    text_column: Column = "text",
    target_column: Column = "target",
    aspect_column: Column = "aspect",
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Add a prediction, probabilities and a status to each row."""
    from experiments.commands.writers import check_output

    check_output(out, overwrite, (".csv", ".tsv", ".xlsx", ".jsonl"), [file, targets])
    from experiments.commands.source import InputFile

    source = InputFile.of(file, encoding, text_column, target_column, aspect_column).or_text(
        text, target
    )
    from experiments.commands import predict

    predict.run(folder, source, out, targets)


@app.command()
def evaluate(
    folder: ModelFolder,
    file: File,
    as_json: Json = False,
    text_column: Column = "text",
    label_column: Column = "label",
    target_column: Column = "target",
    aspect_column: Column = "aspect",
    encoding: Encoding = None,
) -> None:
    """Score a saved model on labelled reviews."""
    from experiments.commands.source import InputFile

    source = InputFile.of(file, encoding, text_column, target_column, aspect_column, label_column)
    from experiments.commands import evaluate

    evaluate.run(folder, source, as_json)


@app.command()
def explain(
    folder: ModelFolder,
    out: Annotated[Path, Option(metavar="PAGE.html")],
    file: OptionalFile = None,
    text: Text = None,
    target: Target = None,
    limit: Annotated[int, Option(min=1, max=10_000, help="The most rows to show.")] = 200,
    text_column: Column = "text",
    target_column: Column = "target",
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Write one HTML page that shades each review's words by attention."""
    from experiments.commands.writers import check_output

    check_output(out, overwrite, (".html", ".htm"), [file])
    from experiments.commands.source import InputFile

    source = InputFile.of(file, encoding, text_column, target_column).or_text(text, target)
    from experiments.commands import explain

    explain.run(folder, source, out, limit)


@app.command()
def bench(
    only: Annotated[
        list[str] | None,
        Option(
            metavar="SUITE...",
            help="models, other-inputs, attention, cw2vec, interfaces; encoders runs only "
            "if named.",
        ),
    ] = None,
    repeats: Annotated[int, Option(min=1, help="Turns for each; attention takes 3x.")] = 3,
    out: Annotated[Path, Option(file_okay=False, help="For bench.json and the plot.")] = Path(
        "runs"
    ),
    as_json: Json = False,
) -> None:
    """Time our models against stock Keras, PyTorch and gensim, side by side."""
    from experiments.bench import suites

    suites.run(only or (), repeats, out, as_json)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleaned up
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    show_warning = warnings.showwarning

    def show(message: Any, category: type[Warning], *details: Any, **more: Any) -> None:
        if category is DataWarning:
            print(f"warning: {message}", file=sys.stderr)
        else:
            show_warning(message, category, *details, **more)

    warnings.showwarning = show
    try:
        app(spread_lists(sys.argv[1:]), prog_name="absa-lab")
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGINT:
            print("Stopped. No half-written file is left; finished runs are kept.", file=sys.stderr)
        raise
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {where}{error.strerror or error}")


def spread_lists(arguments: list[str]) -> list[str]:
    """Rewrites `--only a b` as `--only a --only b`, the one form that Typer reads."""
    spread: list[str] = []
    for argument in arguments:
        if len(spread) > 1 and spread[-2] in _LIST_OPTIONS and not argument.startswith("-"):
            spread.append(spread[-2])
        spread.append(argument)
    return spread
