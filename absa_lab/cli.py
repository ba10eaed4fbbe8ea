"""The `absa-lab` command. Each command imports its work late, so that --help is quick."""

import atexit
import gc
import os
import signal
import sys
import warnings
from importlib import util
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Context, Option

from absa_core.errors import DataWarning, InputError
from absa_core.ownership import blaming_users_code
from experiments.papers import PAPERS, select

app = typer.Typer(
    help="CBSA, LCR-Rot and Sentic LSTM: reproduce the papers, or use them on your own reviews.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


ModelFolder = Annotated[Path, Argument(metavar="DIR", help="A saved model.")]
_FORMATS = (
    "CSV, TSV, xlsx, JSON, JSON Lines, plain lines, a doccano or Label Studio export, SemEval XML, "
    "SentiHood JSON, a $T$ or triplet file, a folder for each class, or - for standard input."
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
        help="glove, static, a hub model's token table, or a text file of word vectors.",
    ),
]
Code = Annotated[
    str | None,
    Option(metavar="FILE.py[:CLASS]", help="Your code, if the model is of your own class."),
]
Jobs = Annotated[int | None, Option(min=1, help="[default: one for each core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")]
_LIST_OPTIONS = ("--only", "--variant", "--map")


@app.command()
def reproduce(
    only: Annotated[
        list[str] | None, Option(metavar="EXPERIMENT...", help="Such as lcr-rot/laptops, or cbsa.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every baseline and ablation too.")] = False,
    variant: Annotated[list[str] | None, Option(metavar="NAME...", help="Only these.")] = None,
    seeds: Annotated[int | None, Option(min=1, help="[default: 1; with --all, 10 or 3]")] = None,
    jobs: Jobs = None,
    out: Annotated[Path, Option(file_okay=False, help="For records, models, reports.")] = Path(
        "runs"
    ),
    data_dir: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="Corpora; also ABSA_LAB_DATA.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail rather than use a stand-in.")] = False,
    vectors: Vectors = None,
    scheduler: Scheduler = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs and their time.")] = False,
) -> None:
    """Train the papers' models and print our figures beside theirs."""
    select(only or (), variant or (), everything)
    _require_extra("reproduce")
    if data_dir:
        os.environ["ABSA_LAB_DATA"] = str(data_dir.resolve())
    from absa_lab.commands import reproduce
    from experiments.runner.planning import Plan

    plan = Plan(only or (), variant or (), everything, seeds, vectors, strict)
    reproduce.run(plan, out, jobs, scheduler, dry_run)


@app.command()
def report(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="The --out of reproduce or compare.")
    ] = Path("runs"),
) -> None:
    """Rebuild the tables and report.html from run records, with no training."""
    _require_extra("reproduce")
    from absa_lab.commands import reproduce

    reproduce.rebuild(folder)


@app.command()
def analyse(
    file: File,
    out: Annotated[Path, Option(metavar="REPORT", help="An .html page, an .xlsx or a .json.")],
    model: Annotated[Path, Option(metavar="DIR", help="A saved lcr-rot model.")],
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Compare by it; dates go by month. Once for each column."),
    ] = None,
    topics: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your topics, such as an edited REPORT.topics.csv."),
    ] = None,
    text_column: Column = "text",
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Find what unlabelled reviews praise and complain about."""
    from absa_lab.commands import analyse

    options = {"by": by or (), "text_column": text_column, "encoding": encoding}
    analyse.run(file, model, topics, out, overwrite, options)


@app.command()
def train(
    context: Context,
    model: Annotated[str, Argument(help=f"{', '.join(PAPERS)}, or your own FILE.py:CLASS.")],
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
    concepts: Annotated[
        str | None, Option(metavar="NAME|FILE", help="sentic: senticnet, conceptnet or a file.")
    ] = None,
    text_column: Column = "text",
    label_column: Column = "label",
    target_column: Column = "target",
    aspect_column: Column = "aspect",
    occurrence_column: Column = "occurrence",
    start_column: Column = "start",
    end_column: Column = "end",
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model on your own labelled reviews."""
    from absa_core.serving.manifest import check_destination
    from absa_core.storage.drafts import claim
    from absa_lab.models import checked_maker

    names = [
        "epochs",
        "patience",
        "seed",
        "units",
        "batch_size",
        "max_length",
        "vectors",
        "encoder",
        "concepts",
    ]
    given = {name: context.params[name] for name in names if context.params[name] is not None}
    make = checked_maker(model, best, given)
    with claim(out), blaming_users_code():
        check_destination(out, overwrite)
        source = _source(context, file)
        from absa_lab.commands import train

        train.run(make(), source, out, overwrite, tagger)


@app.command()
def predict(
    context: Context,
    folder: ModelFolder,
    file: OptionalFile = None,
    text: Text = None,
    target: Target = None,
    out: Annotated[
        Path | None, Option(help="A .csv, .tsv, .xlsx or .jsonl. [default: CSV on standard output]")
    ] = None,
    targets: Annotated[
        Path | None, Option(metavar="FILE", help="Terms or topics, for rows with no target.")
    ] = None,
    code: Code = None,
    text_column: Column = "text",
    target_column: Column = "target",
    aspect_column: Column = "aspect",
    occurrence_column: Column = "occurrence",
    start_column: Column = "start",
    end_column: Column = "end",
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Add a prediction, probabilities and a status to each row."""
    from absa_lab.commands.writers import claimed_output

    suffixes = (".csv", ".tsv", ".xlsx", ".jsonl")
    with claimed_output(out, overwrite, suffixes, [file, targets]), blaming_users_code():
        source = _source(context, file).or_text(text, target)
        from absa_lab.commands import predict

        predict.run(folder, code, source, out, targets)


@app.command()
def evaluate(
    context: Context,
    folder: ModelFolder,
    file: File,
    as_json: Json = False,
    renames: Annotated[
        list[str] | None,
        Option("--map", metavar="YOURS=ITS...", help="The model's name for a label: 0=negative."),
    ] = None,
    code: Code = None,
    text_column: Column = "text",
    label_column: Column = "label",
    target_column: Column = "target",
    aspect_column: Column = "aspect",
    occurrence_column: Column = "occurrence",
    start_column: Column = "start",
    end_column: Column = "end",
    encoding: Encoding = None,
) -> None:
    """Score a saved model on labelled reviews."""
    pairs = [pair.partition("=") for given in renames or () for pair in _pairs(given)]
    if not all(old.strip() and new.strip() for old, _, new in pairs):
        raise InputError("--map takes your label and the model's, as in --map 0=negative")
    source = _source(context, file)
    from absa_lab.commands import evaluate

    with blaming_users_code():
        evaluate.run(folder, code, source, {old: new for old, _, new in pairs}, as_json)


@app.command()
def explain(
    context: Context,
    folder: ModelFolder,
    out: Annotated[Path, Option(metavar="PAGE.html")],
    file: OptionalFile = None,
    text: Text = None,
    target: Target = None,
    limit: Annotated[int, Option(min=1, max=10_000, help="The most cards to show.")] = 200,
    code: Code = None,
    text_column: Column = "text",
    label_column: Column = "label",
    target_column: Column = "target",
    aspect_column: Column = "aspect",
    occurrence_column: Column = "occurrence",
    start_column: Column = "start",
    end_column: Column = "end",
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Write one HTML page that shades each review's words by attention."""
    from absa_lab.commands.writers import claimed_output

    with claimed_output(out, overwrite, (".html", ".htm"), [file]), blaming_users_code():
        source = _source(context, file).or_text(text, target)
        from absa_lab.commands import explain

        explain.run(folder, code, source, out, limit)


@app.command()
def export(
    folder: ModelFolder, out: Annotated[Path, Option(metavar="DIR", help="A new folder.")]
) -> None:
    """Write a model as ONNX, with what feeds it, to serve without absa-lab or TensorFlow."""
    from absa_lab.commands import export

    export.run(folder, out)


@app.command()
def compare(
    context: Context,
    file: File,
    models: Annotated[
        list[str],
        Option(
            "--model",
            metavar="NAME|FILE.py:CLASS",
            help="Once for each: lcr-rot, lcr-rot/td-lstm, tfidf-linear, mine.py:Mine and so on.",
        ),
    ],
    test: Annotated[
        Path | None, Option(metavar="FILE", help="[default: a fifth of FILE's texts]")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="NAME", help="What the others are set against. [default: first]")
    ] = None,
    seeds: Annotated[int, Option(min=1, max=1000)] = 3,
    out: Annotated[Path, Option(file_okay=False, help="For records and tables.")] = Path(
        "comparison"
    ),
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    text_column: Column = "text",
    label_column: Column = "label",
    target_column: Column = "target",
    aspect_column: Column = "aspect",
    occurrence_column: Column = "occurrence",
    start_column: Column = "start",
    end_column: Column = "end",
    encoding: Encoding = None,
) -> None:
    """Train several models on your reviews, and say which differences are real."""
    source = _source(context, file)
    from absa_lab.comparing import compare

    options: dict[str, Any] = {
        "reference": reference,
        "seeds": seeds,
        "out": out,
        "jobs": jobs,
        "scheduler": scheduler,
    }
    columns: dict[str, Any] = {
        f"{role}_column": name for role, name in vars(source.columns).items()
    }
    compare(file, models, test=test, encoding=encoding, **options, **columns).print()


@app.command()
def bench(
    only: Annotated[
        list[str] | None,
        Option(
            metavar="SUITE...",
            help="models, other-inputs, training, attention, cw2vec, interfaces, encoder-pass; "
            "reproduce and encoders run only if named.",
        ),
    ] = None,
    repeats: Annotated[int, Option(min=1, help="Turns for each; attention takes 3x.")] = 3,
    out: Annotated[Path, Option(file_okay=False, help="For bench.json and the plot.")] = Path(
        "runs"
    ),
    as_json: Json = False,
) -> None:
    """Time our models against stock Keras, PyTorch and gensim, side by side."""
    _require_extra("bench")
    from experiments.bench import suites

    suites.run(only or (), repeats, out, as_json)


def _require_extra(name: str) -> None:
    if not util.find_spec("matplotlib"):
        raise InputError(f"in the clone, first run: pip install --no-compile '.[{name}]'")


def _pairs(given: str) -> list[str]:
    return given.split(",") if given.count("=") > 1 else [given]


def _source(context: Context, file: Path | None) -> Any:
    from absa_core.readers import Columns
    from absa_lab.commands.source import InputFile

    named = {k.removesuffix("_column"): v for k, v in context.params.items() if "_column" in k}
    return InputFile(file, context.params["encoding"], Columns(**named))


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleaned up
    atexit.register(gc.freeze)  # or Python would walk every object once more on its way out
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
            print("Stopped. No half-written file is left.", file=sys.stderr)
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
