"""`absa-lab explain`: one page of reviews, shaded by attention."""

from pathlib import Path

from absa_core.readers import Row
from absa_core.serving.manifest import read_manifest
from absa_core.storage.drafts import write_text
from absa_core.tasks.records import AspectReview, Record
from absa_lab.commands.finding import Finder
from absa_lab.commands.source import InputFile, say
from absa_lab.models import saved_class
from experiments.report.pages import render

SHOWN_CHARACTERS = 2000


def run(folder: Path, code: str | None, source: InputFile, out: Path, limit: int) -> None:
    kind = saved_class(folder, code)
    chosen: dict[Record | Exception | int, tuple[Row, Record | Exception]] = {}
    more = False
    with source.open(kind.record_type) as reader:
        Finder.check_early(reader, read_manifest(folder))
        model = kind.load(folder)
        for index, (row, record, _) in enumerate(Finder(reader, model).items(limit + 1)):
            # A target's aspects may be on several rows, and one card shows them all.
            key = record if isinstance(record, AspectReview) else index
            if more := len(chosen) == limit and key not in chosen:
                break
            chosen.setdefault(key, (row, record))
    explanations = model.explain([record for _, record in chosen.values()])
    cards = [
        explanation.as_dict()
        | {
            "title": f"{reader.table.unit} {row.number}",
            "text": reader.cell(row, "text")[:SHOWN_CHARACTERS].replace("\0", " "),
        }
        for (row, _), explanation in zip(chosen.values(), explanations, strict=True)
    ]
    page = render(
        "explain.html",
        model=kind.__name__,
        source="one text" if source.given else Path(reader.table.name).name,
        language=model.language_,
        cards=cards,
        more=more,
    )
    write_text(out, page)
    say(f"Wrote {out} (rows: {len(cards):,})" + ("; --limit shows more" if more else ""))
